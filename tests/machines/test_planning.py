"""Groups: what the kernel allows, what the user asks for, and how far to trust the result."""

import errno
from collections import Counter

import pytest
from fake_machine import lasting
from fake_models import ALDER_LAKE, NEOVERSE_N2, NO_PMU, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4
from plans import groups_of, raw
from pytest import approx


def coverage(run, kind):
    return [row["coverage"] for row in run.rows if row["kind"] == kind]


@pytest.mark.parametrize("machine, options", [
    (NEOVERSE_N2, "-M TopdownL1"), (SAPPHIRE_RAPIDS, "-M TopdownL1,TopdownL2"),
    (SKYLAKE_X, "-a -M TopdownL1"), (ZEN_4, "-M TopdownL1"), (ZEN_4, f"-e {raw(6)}"),
    (SKYLAKE_X, f"-e cycles,instructions,ref-cycles,{raw(4)}")])
@pytest.mark.parametrize("target", ["", "-a"])
def test_what_fits_at_once_is_not_multiplexed(lab, machine, options, target):
    run = lab.stat(machine, f"{target} {options}")
    assert set(coverage(run, "event") + coverage(run, "metric")) == {1}


@pytest.mark.parametrize("target, held, cpus", [
    ("", {0: 1, 1: 1}, 1), ("-a", {0: 1, 1: 1}, 2), ("-a", {1: 3}, 2), ("-a --passes", {1: 2}, 2)])
def test_counters_that_others_hold_are_planned_around(lab, target, held, cpus):
    run = lab.stat(ZEN_4.with_pmu("cpu", held=held), f"{target} -e {raw(6)}")
    got = run.counts()
    assert [got[name] for name in raw(6).split(",")] == approx([1e6 * cpus] * 6)


def test_a_different_number_of_counters_held_on_each_of_many_cpus(lab):
    machine = ZEN_4.but(cores=8).with_pmu("cpu", held={2: 1, 3: 1, 4: 2, 5: 3, 6: 4, 7: 5})
    assert list(lab.stat(machine, f"-a -e {raw(6)}").counts().values()) == approx([8e6] * 6)


def test_for_cpus_most_events_are_opened_only_to_be_counted(lab):
    run = lab.stat(SKYLAKE_X, f"-C 0 -e {raw(80)}")
    opens = Counter(event["code"] for event in run.opened)
    assert sum(opens[0x51 + i] == 1 for i in range(80)) >= 75


@pytest.mark.parametrize("refused", [0, 1, 7, 11])
def test_for_cpus_an_event_that_is_refused_late_costs_the_others_nothing(lab, refused):
    names = raw(12).split(",")
    machine = SKYLAKE_X.with_pmu("cpu", refused={0x51 + refused: errno.ENOENT})
    run = lab.stat(machine, f"-C 0 -e {raw(12)}", lasting(1200))
    assert run.row(names.pop(refused))["reason_code"] == "not_supported"
    assert [run.row(name)["value"] for name in names] == approx([1.2e6] * 11, rel=0.01)
    assert min(run.row(name)["coverage"] for name in names) == approx(1 / 3, rel=0.01)


def test_the_watchdog_is_planned_around_and_left_on(lab):
    machine = SKYLAKE_X.but(watchdog=True).with_pmu("cpu", held_fixed=0b10)
    run = lab.stat(machine, "-M TopdownL1")
    assert run.metrics()["tma_backend_bound"] == approx(40)
    assert (run.folder / "proc/sys/kernel/nmi_watchdog").read_text() == "1\n"


def test_a_group_that_the_kernel_refuses_is_split_and_the_rest_stay_together(lab):
    machine = SKYLAKE_X.with_pmu("cpu", general=3)
    assert list(map(len, groups_of(lab.plan(machine, f"-e {raw(4)}")))) == [3, 3]
    assert list(lab.stat(machine, f"-e {raw(4)}").counts().values()) == approx([1e6] * 4)


def test_a_topdown_event_gets_its_leader(lab):
    [group] = lab.plan(SAPPHIRE_RAPIDS, "-e topdown-bad-spec")["groups"]
    assert [event["encoding"] for event in group["events"]] == [
        "cpu/config=0x400/", "cpu/config=0x8100/"]
    assert lab.stat(SAPPHIRE_RAPIDS, "-e topdown-bad-spec").counts() == {"topdown-bad-spec": 1.2e9}


def test_a_run_too_short_to_rotate(lab):
    groups = lab.plan(ZEN_4, "-M TopdownL2")["groups"]
    said = lab.text(ZEN_4, "-M TopdownL2", lasting(1)).said
    assert f"too short for {len(groups)} groups" in said and "--passes" in said


def test_a_group_that_is_starved_later_shows_in_the_coverage(lab):
    row = lab.stat(ZEN_4.with_pmu("cpu", seized_at=250), "-a -e r51").row("r51")
    assert (row["value"], row["coverage"]) == approx((2e6, 0.25))


def test_a_pinned_event_that_never_has_its_counter_has_no_value(lab):
    row = lab.stat(ZEN_4.with_pmu("cpu", seized_at=0), "-a -e r51:D").row("r51:D")
    assert row["value"] is None and "CPU 0" in row["reason"]


@pytest.mark.parametrize("machine", [SAPPHIRE_RAPIDS, SKYLAKE_X, ALDER_LAKE, NEOVERSE_N2])
@pytest.mark.parametrize("target", ["", "-a"])
def test_nothing_is_pinned_that_the_user_did_not_pin(lab, machine, target):
    run = lab.stat(machine, f"{target} -ddd -e {raw(9)}")
    assert run.opened and not [event for event in run.opened if event["pinned"]]


def test_an_event_with_a_fixed_counter_is_counted_all_the_time(lab):
    run = lab.stat(SAPPHIRE_RAPIDS, f"-a -e instructions,topdown-retiring,{raw(24)}")
    assert run.row("r51")["coverage"] == approx(1 / 3, abs=0.01)
    assert run.row("instructions")["coverage"] == run.row("topdown-retiring")["coverage"] == 1


def test_written_groups_stay_as_written(lab):
    plan = lab.plan(ZEN_4, "-e '{r51,r52},{r53,r51}'")
    assert groups_of(plan) == [["r51", "r52"], ["r53", "r51"]]


def test_a_written_group_that_is_too_large_says_so(lab):
    run = lab.stat(SKYLAKE_X, f"-e '{{{raw(5)}}}'")
    assert run.row("r55")["value"] is None and ":W" in run.row("r55")["reason"]


def test_a_weak_group_is_split(lab):
    run = lab.stat(SKYLAKE_X, f"-e '{{{raw(5)}}}:W'")
    assert list(run.counts().values()) == approx([1e6] * 5)


def test_metrics_share_events_unless_told_not_to(lab):
    table = lab.formulas(a="r51 / r52", b="r51 / r53")
    assert sorted(sum(groups_of(lab.plan(ZEN_4, f"{table} -M a,b")), [])) == ["r51", "r52", "r53"]
    apart = groups_of(lab.plan(ZEN_4, f"{table} -M a,b --metric-no-merge"))
    assert sorted(sum(apart, [])) == ["r51", "r51", "r52", "r53"]
    alone = groups_of(lab.plan(ZEN_4, f"{table} -M a,b --metric-no-group"))
    assert sorted(alone) == [["r51"], ["r52"], ["r53"]]


@pytest.mark.parametrize("options, threshold_counted", [
    ("", True), ("--metric-no-threshold", False), (f"-e {raw(3)}", False),
    (f"-e {raw(3)} --all-thresholds", True)])
def test_events_for_thresholds_are_counted_only_where_they_are_free(lab, options,
                                                                    threshold_counted):
    plan = lab.plan(SKYLAKE_X, f"-M tma_retiring {options}")
    assert ("UOPS_RETIRED.MACRO_FUSED" in sum(groups_of(plan), [])) == threshold_counted


@pytest.mark.parametrize("target", ["", "-a"])
def test_the_first_level_of_top_down_is_counted_in_one_group(lab, target):
    machine = ZEN_4.but(threads=1).with_pmu("cpu", general=5)
    run = lab.stat(machine, f"{target} -M TopdownL1,TopdownL2 -e {raw(5)}")
    level = ("frontend_bound", "bad_speculation", "backend_bound", "retiring", "smt_contention")
    assert [name for name in level if not run.row(name)["together"]] == []
    assert run.row("retiring")["coverage"] < 0.5


def test_coverage_and_together(lab):
    table = lab.formulas(near="r51 / r52", wide=raw(8).replace(",", " + "))
    run = lab.stat(SKYLAKE_X, f"{table} -M near,wide")
    assert [(row["value"], row["coverage"], row["together"])
            for row in (run.row("near"), run.row("wide"))] == [(1, 0.5, True), (8e6, 0.5, False)]
    assert "50%" in lab.text(SKYLAKE_X, f"{table} -M near,wide").said
    assert "%" not in lab.text(SKYLAKE_X, f"{table} -M near").said


@pytest.mark.parametrize("options, want", [
    ("", [1e6] * 8), ("--passes", [1e6] * 8), ("--time-scaling", [0.5e6] * 4 + [1.5e6] * 4),
    ("--no-scale", [0.25e6] * 4 + [0.75e6] * 4)])
def test_scaling_when_the_load_swings_in_step_with_the_rotation(lab, options, want):
    counts = lab.stat(SKYLAKE_X.but(rhythm=(1.5, 0.5)), f"{options} -e {raw(8)}").counts()
    assert sorted(counts[name] for name in raw(8).split(",")) == approx(want)


def test_every_pass_reads_the_same_standard_input(lab):
    (lab.folder / "input").write_text("read\n")
    with open(lab.folder / "input") as file:
        run = lab.run(SKYLAKE_X, f"stat --quiet --passes -e {raw(12)} cat", stdin=file)
    assert run.output == "read\n" * 3


def test_passes_count_everything_all_the_time(lab):
    run = lab.stat(SKYLAKE_X, f"--passes -e {raw(12)}")
    assert run.milliseconds == 3000 and set(coverage(run, "event")) == {1}
    assert "differ" not in run.said
    groups = lab.plan(SKYLAKE_X, f"--passes -e {raw(12)}")["groups"]
    for number in (1, 2, 3):
        assert {"cpu/config=0x3c/", "cpu/config=0xc0/"} <= {
            event["encoding"] for group in groups if group["pass"] == number
            for event in group["events"]}


@pytest.mark.parametrize("second, warns", [(1019, False), (1030, True)])
def test_passes_that_differ_by_over_2_percent_are_pointed_out(lab, second, warns):
    script = f"if [ -e ran ]; then {lasting(second)}; else touch ran; {lasting(1000)}; fi"
    said = lab.text(SKYLAKE_X, f"--passes -e {raw(8)} --save run.hwm", script).said
    assert ("passes differ" in said, "by 3.0% in instructions" in said) == (warns, warns)
    assert lab.run(SKYLAKE_X, "report run.hwm").said.count("by 3.0% in instructions") == warns


def test_a_dry_run_describes_the_plan_and_runs_nothing(lab):
    run = lab.text(SKYLAKE_X, f"--dry-run -a -M tma_frontend_bound -e {raw(7)}")
    for phrase in ("2 groups in 1 pass, with 20 descriptors", "about 50% of the time",
                   "IDQ_UOPS_NOT_DELIVERED.CORE cpu/config=0x19c/ for tma_frontend_bound"):
        assert phrase in run.said
    assert run.milliseconds == 0


def test_a_dry_run_as_json(lab):
    plan = lab.plan(NEOVERSE_N2, "-a -M TopdownL1")
    [group] = plan["groups"]
    assert (plan["passes"], plan["descriptors"], group["time_share"]) == (1, 14, 1)
    users = {event["name"]: sorted(event["metrics"]) for event in group["events"]}
    assert users["OP_SPEC"] == ["bad_speculation", "retiring"]


@pytest.mark.parametrize("model", ["sapphirerapids", "GenuineIntel-6-8F-8"])
def test_a_dry_run_for_a_cpu_that_is_not_here(lab, model):
    run = lab.run(NO_PMU.but(cpuid=ZEN_4.cpuid), f"stat --dry-run --cpu-model {model} -M TopdownL1")
    assert "topdown-be-bound cpu/config=0x8300/" in run.said
    assert (run.folder / "log").read_text() == ""


def test_the_same_request_gives_the_same_plan(lab):
    first, second = (lab.plan(SKYLAKE_X, "-a -M TopdownL1,TopdownL2") for _ in range(2))
    assert first == second
