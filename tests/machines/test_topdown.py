"""Top-down from the built-in tables: the values, the tree and its verdicts, and --drill."""

import errno

import pytest
from fake_machine import lasting
from fake_models import (ALDER_LAKE, NEOVERSE_N2, SAPPHIRE_RAPIDS, SAPPHIRE_RAPIDS_GUEST,
                         SKYLAKE_X, ZEN_4, of_slots)
from pytest import approx


def tma(**values):
    return {f"tma_{name}": value for name, value in values.items()}


GOLDEN_COVE = (
    tma(frontend_bound=19, bad_speculation=11, backend_bound=40, retiring=30),
    tma(fetch_latency=12, fetch_bandwidth=7, branch_mispredicts=8, machine_clears=3,
        memory_bound=28, core_bound=12, heavy_operations=5, light_operations=25))
SKYLAKE = (
    tma(frontend_bound=20, bad_speculation=10, backend_bound=40, retiring=30),
    tma(fetch_latency=12, fetch_bandwidth=8, branch_mispredicts=7.5, machine_clears=2.5,
        memory_bound=30, core_bound=10, heavy_operations=5, light_operations=25))
GRACEMONT = (
    tma(frontend_bound=25, bad_speculation=10, backend_bound=35, retiring=30),
    tma(ifetch_latency=15, ifetch_bandwidth=10, branch_mispredicts=7, machine_clears=3,
        core_bound=5, resource_bound=30))
ZEN = (
    dict(frontend_bound=20, bad_speculation=10, backend_bound=35, smt_contention=5, retiring=30),
    dict(frontend_bound_latency=12, frontend_bound_bandwidth=8, bad_speculation_mispredicts=7.5,
         bad_speculation_pipeline_restarts=2.5, backend_bound_memory=26.25, backend_bound_cpu=8.75,
         retiring_fastpath=27, retiring_microcode=3))
NEOVERSE = (dict(frontend_bound=19.5, bad_speculation=12, backend_bound=38.5, retiring=30),)

# Before r0p3, two of the stall events count one slot too many in each cycle.
EARLY_N2 = NEOVERSE_N2.but(cpuid="0x00000000410fd490").with_pmu(
    "armv8_pmuv3_0", rates={0x3f: 8e9, 0x3e: 4e9})

LEVELS = {
    "sapphirerapids": (SAPPHIRE_RAPIDS, "cpu", GOLDEN_COVE),
    "skylakex": (SKYLAKE_X, "cpu", SKYLAKE),
    "skylakex-smt": (SKYLAKE_X.but(threads=2), "cpu", SKYLAKE),
    "alderlake-p": (ALDER_LAKE, "cpu_core", GOLDEN_COVE),
    "alderlake-e": (ALDER_LAKE, "cpu_atom", GRACEMONT),
    "zen4": (ZEN_4, "cpu", ZEN),
    "zen4-smt": (ZEN_4.but(threads=2), "cpu", ZEN),
    "n2": (NEOVERSE_N2, "armv8_pmuv3_0", NEOVERSE),
    "n2-r0p0": (EARLY_N2, "armv8_pmuv3_0", NEOVERSE),
}


@pytest.mark.parametrize("target", ["", "-a"])
@pytest.mark.parametrize("model", LEVELS)
def test_each_level(lab, model, target):
    machine, pmu, levels = LEVELS[model]
    for level, want in enumerate(levels, 1):
        assert lab.stat(machine, f"{target} -M TopdownL{level}").metrics(pmu=pmu) == approx(want)


@pytest.mark.parametrize("options", [
    "", "--metric-no-group", "--metric-no-merge", "--metric-no-threshold", "--all-thresholds",
    "--time-scaling", "--passes", "-e branches,branch-misses,r11,r12,r13,r14,r15,r16,r17"])
@pytest.mark.parametrize("model", ["sapphirerapids", "skylakex", "alderlake-e", "zen4"])
def test_neither_the_plan_nor_more_metrics_change_a_steady_value(lab, model, options):
    machine, pmu, (first, second) = LEVELS[model]
    got = lab.stat(machine, f"-M TopdownL1,TopdownL2 {options}").metrics(pmu=pmu)
    want = {**first, **second}
    assert {name: got[name] for name in want} == approx(want, rel=1e-5)


@pytest.mark.parametrize("model", LEVELS)
def test_the_default_set_has_level_1(lab, model):
    machine, pmu, levels = LEVELS[model]
    got = lab.stat(machine, "").metrics(pmu=pmu)
    assert {name: got.get(name) for name in levels[0]} == approx(levels[0], rel=1e-5)


def test_a_guest_without_slots_uses_general_counters(lab):
    run = lab.stat(SAPPHIRE_RAPIDS_GUEST, "-M TopdownL1")
    assert run.metrics() == approx(GOLDEN_COVE[0])
    assert "general counters" in run.said


@pytest.mark.parametrize("cause", [errno.EACCES, errno.EINVAL, errno.EOPNOTSUPP])
def test_refused_any_thread_events_give_an_approximation(lab, cause):
    machine = SKYLAKE_X.but(threads=2).with_pmu("cpu", refused={0x20003c: cause, 0x20010d: cause})
    run = lab.stat(machine, "-M TopdownL1")
    assert run.metrics() == approx(SKYLAKE[0])
    assert "approximate" in run.said


STALE = SAPPHIRE_RAPIDS.with_pmu("cpu", rates=of_slots(
    {0x8000: 20, 0x8200: 2, 0x8300: 68, 0x8400: 1, 0x8600: 1, 0x8700: 60}))


def test_a_task_does_not_rely_on_the_fractions(lab):
    assert lab.stat(STALE, "-M TopdownL1,TopdownL2").metrics() == approx(
        {**GOLDEN_COVE[0], **GOLDEN_COVE[1]})


def test_a_later_layer_does_not_bring_the_fractions_back(lab):
    table = lab.table({"MetricName": "tma_backend_bound", "ScaleUnit": "100%",
                       "MetricExpr": r"topdown\-be\-bound / slots"})
    run = lab.stat(STALE, f"{table} -M tma_backend_bound")
    assert run.metrics() == approx(tma(backend_bound=40)) and "earlier table" in run.said
    assert lab.stat(STALE, f"{table} -a -M tma_backend_bound").metrics() == approx(
        tma(backend_bound=68))


def test_a_formula_with_no_way_round_the_fractions_has_a_warning(lab):
    table = lab.formulas(mine=r"topdown\-be\-bound / slots")
    assert "8-bit fractions" in lab.stat(STALE, f"{table} -M mine").said
    assert "8-bit fractions" not in lab.stat(STALE, f"{table} -a -M mine").said


def test_half_the_core_is_not_taken_for_a_thread_whose_sibling_is_idle(lab):
    machine = SKYLAKE_X.but(threads=2).with_pmu("cpu", rates={0x20003c: 2e9, 0x20010d: 1e8})
    assert lab.stat(machine, "-a -A -M TopdownL1").metrics(bucket="CPU0") == approx(SKYLAKE[0])


def test_slot_events_that_all_read_zero_are_absent(lab):
    machine = NEOVERSE_N2.with_pmu("armv8_pmuv3_0", rates=dict.fromkeys(range(0x3a, 0x40), 0))
    run = lab.stat(machine, "-M TopdownL1 -e cycles")
    assert set(run.metrics().values()) == {None} and run.counts()["cycles"] == 2e9
    assert "does not count" in run.row("retiring")["reason"]


def test_the_tree(lab):
    output = lab.text(SAPPHIRE_RAPIDS, "-M TopdownL1,TopdownL2").output
    nodes = [line for line in output.splitlines() if line.lstrip().startswith("tma_")]
    assert [(len(line) - len(line.lstrip()), *line.split()) for line in nodes] == [
        (3, "tma_backend_bound", "40.0%", "*"),
        (5, "tma_memory_bound", "28.0%", "*"),
        (5, "tma_core_bound", "12.0%", "*"),
        (3, "tma_retiring", "30.0%"),
        (5, "tma_light_operations", "25.0%"),
        (5, "tma_heavy_operations", "5.0%"),
        (3, "tma_frontend_bound", "19.0%", "*"),
        (5, "tma_fetch_latency", "12.0%", "*"),
        (5, "tma_fetch_bandwidth", "7.0%"),
        (3, "tma_bad_speculation", "11.0%"),
        (5, "tma_branch_mispredicts", "8.0%"),
        (5, "tma_machine_clears", "3.0%")]
    assert output.isascii() and "\x1b" not in output


@pytest.mark.parametrize("model", LEVELS)
def test_the_tree_fits_80_columns(lab, model):
    machine, _, levels = LEVELS[model]
    output = lab.text(machine, f"--topdown --td-level {len(levels)}").output
    assert max(len(line) for line in output.splitlines() if "truncate" not in line) <= 80


def test_counts_follow_metrics_only_when_verbose(lab):
    assert "topdown-be-bound" not in lab.text(SAPPHIRE_RAPIDS, "-a -M TopdownL1").said
    assert "topdown-be-bound" in lab.text(SAPPHIRE_RAPIDS, "-v -a -M TopdownL1").said


def shares(retiring, bad, front, back):
    return SAPPHIRE_RAPIDS.with_pmu("cpu", rates=of_slots(
        {0x8000: retiring, 0x2c2: retiring, 0x4a4: bad, 0x19c: front, 0x2a4: back, 0x10ad: 0}))


VERDICTS = {
    "intel": (SAPPHIRE_RAPIDS, 2, ["Bottleneck: tma_backend_bound > tma_memory_bound"]),
    "amd": (ZEN_4, 2, ["Bottleneck: backend_bound > backend_bound_memory"]),
    "arm": (NEOVERSE_N2, 1, ["Bottleneck: backend_bound"]),
    "hybrid": (ALDER_LAKE, 2, ["Bottleneck: tma_backend_bound > tma_memory_bound",
                               "Bottleneck: tma_backend_bound > tma_resource_bound"]),
    "front": (shares(20, 5, 60, 15), 1, ["Bottleneck: tma_frontend_bound"]),
    "close": (shares(24, 5, 35, 36), 1, ["No bottleneck", "too close to call"]),
    "healthy": (shares(85, 5, 5, 5), 1, ["No bottleneck", "over its threshold"]),
    "too-high": (ZEN_4.with_pmu("cpu", rates=of_slots({0x100001ea0: 151})), 1,
                 ["backend_bound 151.0% out of range", "No bottleneck"]),
    "negative": (ZEN_4.with_pmu("cpu", rates=of_slots({0x7aa: 20})), 1,
                 ["bad_speculation -10.0% out of range", "No bottleneck"]),
    "bad-sum": (ZEN_4.but(threads=2).with_pmu("cpu", rates=of_slots({0x100001ea0: 65})), 1,
                ["No bottleneck", "adds up to 130.0%"]),
    "absent": (ZEN_4.with_pmu("cpu", refused={0x7aa: errno.EINVAL}), 1,
               ["No bottleneck", "bad_speculation has no value"]),
}


@pytest.mark.parametrize("case", VERDICTS)
def test_verdict(lab, case):
    machine, level, phrases = VERDICTS[case]
    said = lab.text(machine, f"--topdown --td-level {level}", lasting(5000)).said
    assert [phrase for phrase in phrases if phrase not in said] == [], said
    assert ("Bottleneck:" in said) != ("No bottleneck" in phrases)


def test_drill_follows_only_what_is_over_its_threshold(lab):
    run = lab.text(SAPPHIRE_RAPIDS, "--drill")
    assert "Path: tma_backend_bound (40.0%) > tma_memory_bound (28.0%)" in run.said
    assert "tma_fetch_latency" in run.said and "tma_machine_clears" not in run.said
    assert run.milliseconds == 3000


def test_drill_goes_on_into_a_drop_in_and_names_the_event_to_sample(lab):
    table = lab.table(*(
        {"MetricName": name, "MetricExpr": f"{event} / tma_info_thread_slots", "ScaleUnit": "100%",
         "MetricGroup": f"TopdownL3;tma_L3_group;{parent}_group",
         "MetricThreshold": f"{name} > 0.1",
         "BriefDescription": "A kind of stall. Sample with: SOME.EVENT_PS"}
        for name, event, parent in [("tma_far_bound", "r11", "tma_memory_bound"),
                                    ("tma_microcode", "r12", "tma_heavy_operations")]))
    run = lab.text(SAPPHIRE_RAPIDS.with_pmu("cpu", rates=of_slots({0x11: 20})), f"{table} --drill")
    assert "tma_memory_bound (28.0%) > tma_far_bound (20.0%)" in run.said
    assert "hwmetric profile -e some.event" in run.said
    assert 0x12 not in {event["code"] for event in run.opened}


def test_drill_names_no_child_of_a_level_that_cannot_be_right(lab):
    machine = ZEN_4.with_pmu("cpu", rates={0xa2d6: 1e9})
    assert "Path: backend_bound (35.0%) Share" in lab.text(machine, "--drill").said


def test_drill_stops_where_nothing_is_wrong(lab):
    run = lab.text(shares(60, 12, 12, 16), "--drill")
    assert "Path: none" in run.said and run.milliseconds == 1000
