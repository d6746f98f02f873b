"""What a person reads: it fits 80 columns, says what is missing, and drops nothing unsaid."""

import re

import pytest
from fake_machine import lasting
from fake_models import (ALDER_LAKE, NEOVERSE_N2, NO_PMU, SAPPHIRE_RAPIDS, SAPPHIRE_RAPIDS_GUEST,
                         SKYLAKE_X, ZEN_4)

MACHINES = {"n2": NEOVERSE_N2, "hybrid": ALDER_LAKE, "server": SAPPHIRE_RAPIDS, "zen": ZEN_4}
WATCHED = ZEN_4.but(watchdog=True).with_pmu("cpu", held={0: 1, 1: 1})


def notes(run):
    return {row["reason_code"]: row["reason"] for row in run.rows if row["kind"] == "note"}


@pytest.mark.parametrize("options", ["-M TopdownL1,TopdownL2", "-M TopdownL2,TopdownL1:u",
                                     "--topdown --td-level 2"])
def test_a_level_that_the_cpu_lacks_is_left_out_with_a_note(lab, options):
    live = lab.stat(NEOVERSE_N2, f"{options} --save run.hwm")
    assert len([value for value in live.metrics().values() if value is not None]) == 4
    assert re.match("TopdownL2: left out.*get-catalog", notes(live)["no_table"])
    assert lab.run(NO_PMU, "report --format json run.hwm").rows == live.rows


@pytest.mark.parametrize("metrics", ["TopdownL2", "TopdownL2,TopdownL3", "TopdownL1,TopdownLx"])
def test_with_nothing_else_or_a_slip_it_is_an_error(lab, metrics):
    assert "get-catalog" in lab.run(NEOVERSE_N2, f"stat -M {metrics} true", 2).said


def test_doctor_says_how_deep_the_tables_go(lab):
    assert "the tables have level 1 only" in lab.run(NEOVERSE_N2, "doctor").said
    assert "the tables have levels 1 to 3" in lab.run(SAPPHIRE_RAPIDS, "doctor").said


@pytest.mark.parametrize("arguments, status", [
    ("stat -M tma_dram_bound true", 2), ("stat -e l2_rqsts.miss true", 129),
    ("explain tma_dram_bound", 2), ("list tma_dram_bound", 0),
    ("profile -M tma_dram_bound true", 2)])
def test_an_unknown_vendors_name_points_to_the_catalog(lab, arguments, status):
    assert "get-catalog" in lab.run(ZEN_4, arguments, status).said


def test_so_does_a_drill_that_runs_out_of_levels(lab):
    table = lab.table(*({"MetricName": name, "MetricExpr": f"{share} * cycles / cycles",
                         "MetricGroup": "TopdownL0", "ScaleUnit": "100%"}
                        for name, share in (("running", 1), ("waiting_for_cpu", 0),
                                            ("blocked", 0))))
    assert re.search("To go deeper: .*get-catalog", lab.text(NEOVERSE_N2, f"--drill {table}").said)


@pytest.mark.parametrize("machine, count, options, is_blamed", [
    (WATCHED, 6, "", True), (WATCHED, 5, "", False), (WATCHED, 7, "", False),
    (WATCHED, 6, "--passes", False), (ZEN_4, 6, "", False), (ZEN_4, 7, "", False)])
def test_the_watchdog_is_named_if_it_alone_forces_turns(lab, machine, count, options, is_blamed):
    events = ",".join(f"r{i + 1}" for i in range(count))
    assert ("watchdog" in notes(lab.stat(machine, f"{options} -e {events}"))) == is_blamed


@pytest.mark.parametrize("machine", [ALDER_LAKE, SAPPHIRE_RAPIDS_GUEST, NEOVERSE_N2, NO_PMU],
                         ids=["hybrid", "guest", "n2", "no-pmu"])
def test_every_metric_that_is_asked_for_is_named_in_the_text(lab, machine):
    names = lab.run(machine, "list --raw-dump metric").output.split()
    said = lab.text(machine, "-M " + ",".join(names)).said
    assert len(names) > 50 and [name for name in names if name not in said] == []


def test_four_of_the_five_parts_of_level_1_need_not_add_up(lab):
    run = lab.stat(ZEN_4, "--save run.hwm -M retiring,backend_bound,frontend_bound,smt_contention")
    assert sum(run.metrics().values()) == pytest.approx(90, abs=1)
    assert "bad_sum" not in run.raw
    assert "bad_sum" not in lab.run(NO_PMU, "report --format json run.hwm").raw


@pytest.mark.parametrize("name", ["CPUs_utilized", "page_faults_per_second", "insn_per_cycle",
                                  "memory_bandwidth_read", "branch_miss_rate"])
def test_a_formula_that_explain_prints_can_be_pasted(lab, name):
    text = lab.run(SAPPHIRE_RAPIDS, f"explain {name}").output
    formula = " ".join(re.search(r"\nFormula\n(.*?)\n(\n|  where)", text, re.S)[1].split())
    scale = re.search(r"the formula times (\S+)\)", text)
    values = lab.stat(SAPPHIRE_RAPIDS, f"-a -M '{name},own = {formula}'").metrics()
    assert values["own"] * float(scale[1] if scale else 1) == pytest.approx(values[name])


@pytest.mark.parametrize("options", ["", "-ddd", "-M Overview", "-r 2 -M TopdownL1,Overview",
                                     "-a --per-socket", "-I 100000", "-I 100000 -ddd"])
@pytest.mark.parametrize("machine", MACHINES)
def test_text_fits_80_columns(lab, machine, options):
    lines = lab.text(MACHINES[machine], f"-B {options}").output.splitlines()
    # The command is the user's own, and only a terminal gives an odd value's remark a line.
    lines = [line for line in lines if "stats for" not in line and "out of range" not in line]
    assert len(lines) > 10 and [line for line in lines if len(line) > 80] == []


def test_what_tight_rows_leave_out_is_said_once(lab):
    events = ",".join(f"r{i + 1}c4" for i in range(12))
    said = lab.text(ALDER_LAKE, f"-e cycles,{events}").said
    assert said.count("70% of the time on cpu_core, and 30% of the time on cpu_atom") == 1
    assert "(70% of the time here)" in lab.text(ALDER_LAKE, "-e instructions").said


def test_an_interval_has_a_header_and_keeps_the_tree(lab):
    lines = lab.text(SAPPHIRE_RAPIDS, "-I 100000 -M TopdownL1,TopdownL2").output.splitlines()
    assert ["#", "time", "value", "name"] in [line.split() for line in lines]
    nodes = [re.search(r"%  ( *\w+)", line)[1] for line in lines if " % " in line]
    assert nodes[nodes.index("tma_backend_bound") + 1] == "  tma_memory_bound" and len(nodes) == 12
    assert "# bottleneck: tma_backend_bound > tma_memory_bound" in lines


def test_intervals_of_several_rows_stand_apart(lab):
    machine = SKYLAKE_X.but(waits_pass=True)
    for events, gaps in ("cycles", 0), ("cycles,instructions", 2):
        text = lab.run(machine, f"stat -C 0 -I 10 --interval-count 3 -e {events}").output
        assert (text.count("\n\n"), text.count("time")) == (gaps, 1)


def test_compare_names_the_side_that_lacks_a_metric(lab):
    lab.stat(ZEN_4, "-r 2 --save a.hwm -M insn_per_cycle", lasting(10))
    lab.stat(ZEN_4, "-r 2 --save b.hwm -e branches", lasting(10))
    assert re.search("b.hwm cannot give insn_per_cycle: .* is not in the recording",
                     lab.run(ZEN_4, "compare -M insn_per_cycle a.hwm b.hwm", 1).said)
    assert "insn_per_cycle of B" in lab.run(
        ZEN_4, "compare -M 'insn_per_cycle,own = branches' a.hwm b.hwm").said
    said = lab.run(ZEN_4, "compare a.hwm b.hwm").said
    assert "insn_per_cycle: not measured for B" in said and "branches: not measured for A" in said


def test_a_page_says_where_and_when_and_draws_only_what_there_is(lab):
    machine = ZEN_4.but(waits_pass=True, files={"proc/sys/kernel/hostname": "db<1>",
                                                "proc/sys/kernel/osrelease": "6.8.0-own"})
    machine = machine.with_pmu("cpu", rates={0x51: 0, 0x52: 94e3 / 1.1})
    lab.run(machine, "stat -C 0 -I 1000 --interval-count 3 --save run.hwm -e r51,r52 "
                     "-M 'ipc,never = r52 / r51'")
    page = lab.run(NO_PMU, "report run.hwm --html /dev/stdout").output
    assert re.search(r"db&#60;1&#62; &middot; \d{4}-\d\d-\d\d \d\d:\d\d UTC &middot; "
                     r"Linux 6.8.0-own &middot; amdzen4 &middot; AuthenticAMD-25", page)
    assert re.findall(r"<figcaption>(\w+)", page) == ["ipc", "r52"]
    assert "Zero throughout: r51." in page and "No value in any interval: never." in page
    assert ">94k</text>" in page and not re.search(r"\de[+-]\d", page)
