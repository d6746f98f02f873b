"""What scripts that were written for perf rely on, in our layout and in perf's."""

import json

import pytest

from fake_models import ALDER_LAKE, NO_PMU, SAPPHIRE_RAPIDS, ZEN_4

either_layout = pytest.mark.parametrize("layout", ["", "--format=perf"], ids=["own", "perf"])


def fields(outcome):
    return [line.split(";") for line in outcome.output.splitlines() if ";" in line]


@either_layout
def test_an_event_of_the_machine_is_counted_while_a_command_runs(lab, layout):
    outcome = lab.text(SAPPHIRE_RAPIDS, f"{layout} -e power/energy-pkg/,duration_time")
    assert "stats for 'system wide'" in outcome.output and " 100.00 " in outcome.output
    assert "the whole machine was counted" in outcome.said


def test_so_is_a_metric_but_not_beside_what_follows_the_command(lab):
    alone = lab.stat(SAPPHIRE_RAPIDS, "-M memory_bandwidth_read")
    assert alone.metrics()["memory_bandwidth_read"] == pytest.approx(5120, rel=0.01)
    assert "whole_machine" in [row.get("reason_code") for row in alone.rows]
    mixed = lab.stat(SAPPHIRE_RAPIDS, "-e power/energy-pkg/,cycles")
    assert mixed.row("power/energy-pkg/")["reason_code"] == "wrong_target"


@either_layout
@pytest.mark.parametrize("codes", [[8] * 8, range(1, 9)], ids=["same", "distinct"])
def test_a_written_group_that_does_not_fit_is_not_counted(lab, layout, codes):
    group = ",".join(f"r{code}" for code in codes)
    outcome = lab.text(ZEN_4, f"{layout} -x; -e {{{group}}}")
    assert [row[0] for row in fields(outcome)] == ["<not counted>"] * 6 + ["<not supported>"] * 2


@either_layout
def test_one_that_fits_has_a_counter_for_each_member(lab, layout):
    outcome = lab.text(ZEN_4, f"{layout} -x; --save run.hwm -e {{r8,r8,r8,r8,r8,r8}}")
    assert [(row[0], row[4]) for row in fields(outcome)] == [("1000000", "100.00")] * 6
    assert fields(lab.run(ZEN_4, f"report {layout} -x; run.hwm")) == fields(outcome)
    assert len(lab.plan(ZEN_4, "-e {r8,r8,r8}")["groups"][0]["events"]) == 3


@either_layout
@pytest.mark.parametrize("events, names", [
    ("\"'{faults,migrations}'\"", ["faults", "migrations"]),
    ("'\"faults,cs\"'", ["faults", "cs"]),
    ("\"'cpu/event=1/',cpu/event=2,name='a,b'/\"", ["cpu/event=1/", "a,b"]),
])
def test_quotes_round_a_list_are_passed_over(lab, layout, events, names):
    assert [row[2] for row in fields(lab.text(ZEN_4, f"{layout} -x; -e {events}"))] == names


@either_layout
def test_list_names_an_event_of_sysfs_as_e_takes_it(lab, layout):
    listed = json.loads(lab.run(SAPPHIRE_RAPIDS, f"list {layout} --json pmu").output)
    assert {"power/energy-pkg/", "msr/tsc/", "slots"} <= {entry["EventName"] for entry in listed}


@either_layout
def test_list_without_descriptions_has_perfs_headings(lab, layout):
    assert lab.run(SAPPHIRE_RAPIDS, f"list {layout} --no-desc energy task-clock TopdownL1"
                   ).output == """\
  power/energy-pkg/                                  [Kernel PMU event]

software:
  task-clock

Metric Groups:

TopdownL1:
  tma_backend_bound
  tma_bad_speculation
  tma_frontend_bound
  tma_retiring
"""


UNEVEN = SAPPHIRE_RAPIDS.but(weights={1: 0.5})
PER_CORE = "-a -A -C 0-3 -e cpu/event=0x3c,percore=1/,instructions"


@either_layout
def test_percore_sums_the_threads_of_a_core(lab, layout):
    rows = [row[:2] for row in fields(lab.text(UNEVEN, f"{layout} -x; {PER_CORE}"))]
    assert rows[:4] == [["S0-D0-C0", "3000000000"], ["S0-D0-C1", "4000000000"],
                        ["CPU0", "3000000000"], ["CPU1", "1500000000"]] and len(rows) == 6
    first = lab.text(UNEVEN, f"{layout} -j {PER_CORE}").rows[0]
    assert first["core"] == "S0-D0-C0" and "cpu" not in first
    assert "S0-D0-C1" in lab.text(UNEVEN, f"{layout} {PER_CORE}").output


@either_layout
def test_percore_show_thread_gives_each_cpu_its_cores_sum(lab, layout):
    outcome = lab.text(UNEVEN, f"{layout} -x; --percore-show-thread {PER_CORE}")
    assert [row[:2] for row in fields(outcome)][:5] == [
        ["CPU0", "3000000000"], ["CPU1", "3000000000"], ["CPU2", "4000000000"],
        ["CPU3", "4000000000"], ["CPU0", "3000000000"]]


def test_percore_changes_no_other_sum(lab):
    assert lab.stat(UNEVEN, "-a -C 0-3 -e cpu/event=0x3c,percore,name=c/").counts() == {"c": 7e9}
    assert "takes 0 or 1" in lab.run(UNEVEN, "stat -e cpu/event=1,percore=2/ true", 129).said


PATH = ["running", "tma_backend_bound", "tma_memory_bound"]


def test_a_drills_verdict_is_a_row_of_x(lab):
    lines = lab.text(SAPPHIRE_RAPIDS, "-a --drill -x;").output.splitlines()[2:]
    assert {len(line.split(";")) for line in lines} == {7}
    assert lines[-1].startswith(";;bottleneck;;;") and " > ".join(PATH[1:]) in lines[-1]


def test_a_drill_is_saved_with_its_verdict(lab):
    def path(outcome):
        return [row["path"] for row in outcome.rows if row.get("path")]
    live = path(lab.text(SAPPHIRE_RAPIDS, "-a --drill -j --save drill.hwm"))
    assert "tma_memory_bound" in live[0]
    assert path(lab.run(NO_PMU, "report --format=json drill.hwm")) == live


@either_layout
def test_list_can_keep_to_what_can_be_measured(lab, layout):
    def names(machine, options):
        return set(lab.run(machine, f"list {layout} --raw-dump {options}").output.split())
    everything = names(NO_PMU, "metric metricgroup")
    possible = names(NO_PMU, "--measurable metric metricgroup")
    assert {"CPUs_utilized", "CpuTime"} <= possible
    assert {"tma_retiring", "insn_per_cycle", "TopdownL1"} <= everything - possible
    assert {"tma_retiring", "cycles"} <= names(ALDER_LAKE, "--measurable")
    assert "stalled-cycles-backend" not in names(ALDER_LAKE, "--measurable hw")
