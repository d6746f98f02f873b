"""Ordinary situations in which a top-down can go wrong on the real drivers."""

import json
import re

import pytest
from pytest import approx

from vpmu_steps import STAT

L1 = f"{STAT} -M TopdownL1"
L2 = f"{STAT} -M TopdownL1,TopdownL2"
NINE = ",".join(f"r{code:x}c4" for code in range(1, 10))


def bursts(kind, first="memory"):
    """50 ms of one kind of work, then 50 ms of another in a thousand bursts."""
    return f"kinds {first}:50 $(yes {kind}:0.05 sleep:0.1 | head -1000)"


def in_cgroup(command):
    return f"sh -c 'echo $$ >/sys/fs/cgroup/app/cgroup.procs; exec \"$@\"' sh {command}"


@pytest.fixture(scope="module")
def golden_cove(emulator):
    return emulator.boot("sapphirerapids", add=[emulator.compile("stretches.c")], commands={
        "prepare": "mkdir /sys/fs/cgroup/app",
        "stretches": "stretches -M TopdownL1,TopdownL2",
        "estimates": "stretches -M TopdownL1,TopdownL2,Default2,Default3",
        "skew": f"stretches -e instructions:u,{NINE}",
        "skew pinned": f"stretches -e instructions:uD,{NINE}",
        "truth": f"{STAT} -e r19c,r10a4,r2a4,r1c2,r1a4 {bursts('latency')}",
        "bursts": f"{L2} {bursts('latency')}",
        "cgroup": f"{L2} -a -G app {in_cgroup(bursts('latency'))}",
        "intervals": f"{L1} -I 100 {bursts('latency')}",
        "core bursts": f"{L2} {bursts('core')}",
        "heavy truth": f"{STAT} -e r1c2,r1a4 {bursts('heavy', 'light')}",
        "heavy bursts": f"{L2} {bursts('heavy', 'light')}",
        "fractions": "hwmetric stat -e slots,topdown-retiring kinds light:1",
        "turns": f"{L1} -C 0 -e {NINE} taskset 1 kinds memory:900 latency:300",
        "modes": "hwmetric stat -M TopdownL1:u,TopdownL1:k kinds memory:50",
    })


def share(step, event):
    return 100 * step.value(event) / step.value("r1a4")


def test_a_short_stretch_does_not_inherit_the_top_down_of_a_long_one(golden_cove):
    step = golden_cove["stretches"]
    assert step.value("tma_memory_bound", stretch="long") == approx(96, abs=2)
    assert step.value("tma_fetch_latency", stretch="short") == approx(95, abs=3)
    assert step.value("tma_backend_bound", stretch="short") == approx(0, abs=1)


def test_the_library_gives_an_estimate_its_interval(golden_cove):
    row, = golden_cove["estimates"].rows(name="tma_memory_bound", stretch="long")
    assert 50 < row["low"] < 96 < row["high"] < 150


@pytest.mark.parametrize("name, event", [("skew", "instructions:u"),
                                         ("skew pinned", "instructions:uD")])
def test_the_skew_between_enables_is_not_scaled_up(golden_cove, name, event):
    assert 100_000 <= golden_cove[name].value(event) < 101_000


@pytest.mark.parametrize("name", ["bursts", "cgroup"])
def test_short_bursts_are_not_rounded_away(golden_cove, name):
    truth, step = golden_cove["truth"], golden_cove[name]
    assert share(truth, "r19c") > 35
    assert step.value("tma_frontend_bound") == approx(share(truth, "r19c"), abs=2)
    assert step.value("tma_memory_bound") == approx(share(truth, "r10a4"), abs=2)


def test_intervals_of_short_bursts(golden_cove):
    assert min(golden_cove["intervals"].values("tma_frontend_bound")[1:-1]) > 55


def test_bursts_that_differ_only_at_level_2(golden_cove):
    assert golden_cove["core bursts"].value("tma_core_bound") > 15
    assert golden_cove["heavy bursts"].value("tma_heavy_operations") == approx(
        share(golden_cove["heavy truth"], "r1c2"), abs=2)


def test_the_fractions_themselves_come_with_a_warning(golden_cove):
    assert "8-bit fractions" in " ".join(golden_cove["fractions"].output.split())


def test_fractions_survive_a_thousand_turns_on_a_cpu(golden_cove):
    step = golden_cove["turns"]
    assert step.value("tma_backend_bound") == approx(54, abs=2)
    assert step.value("tma_frontend_bound") == approx(19, abs=2)


def test_each_mode_has_a_tree_of_its_own(golden_cove):
    output = golden_cove["modes"].output
    assert output.count(" Top-down") == 2 and "adds up" not in output


@pytest.fixture(scope="module")
def skylake(emulator):
    gaps = {f"gaps {idle}": f"{L1} -a kinds -r 20 memory:5 sleep:{idle}" for idle in (7, 19, 27)}
    return emulator.boot("skylakex", commands={
        **gaps,
        "saved": f"{L2} -a --save run.hwm kinds -r 20 memory:5 sleep:19",
        "report": "hwmetric report --format=json run.hwm",
        "plan": f"{L2} -a --dry-run",
        "siblings": f"{L1} -a -A taskset 1 kinds memory:100",
        "verdicts": "hwmetric stat -M TopdownL1 -a -A taskset 1 kinds memory:200",
    })


@pytest.mark.parametrize("idle", [7, 19, 27])
def test_idle_gaps_do_not_tear_a_group_apart(skylake, idle):
    """The groups take turns, so this is an estimate, with an interval of up to 5 points."""
    row = skylake[f"gaps {idle}"].row("tma_backend_bound")
    assert row["value"] == approx(68, abs=7)
    assert (row["low"] or row["value"]) - 3 < 68 < (row["high"] or row["value"]) + 3


def test_beside_the_watchdog_the_clock_of_a_core_takes_no_general_counter(skylake):
    groups = json.loads(skylake["plan"].output)["groups"]
    assert {event["encoding"] for group in groups for event in group["events"]
            if event["purpose"] == "clock"} == {"cpu/config=0x200300/"}
    assert skylake["report"].rows(kind="metric") == skylake["saved"].rows(kind="metric")


def test_a_busy_thread_beside_an_idle_sibling(skylake):
    step = skylake["siblings"]
    assert step.value("tma_backend_bound", bucket="CPU0") == approx(70, abs=3)
    assert skylake["verdicts"].output.count("Bottleneck: ") == 1


HALVES = "sh -c 'taskset 1 kinds memory:200 & sleep 0.1; taskset -p 4 $! >/dev/null; wait'"
# Each run of this goes to the other core type.
FLIP = "sh -c 'if rm flip; then m=1; else touch flip; m=4; fi 2>&-; exec taskset $m kinds {}'"


@pytest.fixture(scope="module")
def hybrid(emulator):
    passes = {f"passes {run}": f"{L2} --passes kinds memory:20 latency:20" for run in range(8)}
    return emulator.boot("alderlake", cpus=4, commands={
        **passes,
        "passes flip": f"{L2} --passes {FLIP.format('memory:20 latency:20')}",
        "drill": f"hwmetric stat --drill {FLIP.format('memory:50')}",
        "brief visit": "hwmetric profile --format=json taskset 1 sh -c "
                       "'exec taskset 4 kinds memory:50'",
        "halves": f"hwmetric stat -e instructions {HALVES}",
        "halves turns": f"hwmetric stat -e instructions,{NINE} {HALVES}",
        "one type": f"hwmetric stat --cputype core -e instructions {HALVES}",
        "default2": f"{STAT} -M Default2 taskset 1 kinds memory:50",
        "verdict": "taskset 4 hwmetric stat -M TopdownL1 taskset 1 kinds memory:200",
    })


def test_passes_on_different_core_types_are_not_mixed(hybrid):
    measured = 0
    for name in [f"passes {run}" for run in range(8)] + ["passes flip"]:
        # The flip itself begins on a P-core.
        for row in hybrid[name].rows(name="tma_backend_bound")[name == "passes flip":]:
            assert row["reason"] or row["value"] == approx(34, abs=4), hybrid[name].output
            measured += not row["reason"]
    assert measured


def test_a_drill_keeps_its_path_from_one_core_type_to_the_other(hybrid):
    output = " ".join(hybrid["drill"].output.split())
    assert "%) > tma_memory_bound" in output or "%) > tma_resource_bound" in output, output


def test_a_core_type_with_no_samples_is_not_taken_for_one_that_does_not_count(hybrid):
    assert not hybrid["brief visit"].rows(reason_code="pmu_silent")
    assert hybrid["brief visit"].rows(bucket="memory", name="insn_per_cycle")


@pytest.mark.parametrize("name, types", [("halves", 2), ("halves turns", 2), ("one type", 1)])
def test_the_time_on_each_core_type(hybrid, name, types):
    output = hybrid[name].output
    shares = (re.findall(r"/instructions/.*\((\d+)% of the time here", output)
              or re.findall(r"(\d+)% of the time on cpu_", output))
    assert [int(share) for share in shares] == approx([50] * types, abs=5)


def test_a_core_type_keeps_a_metric_that_the_other_lacks(hybrid):
    assert hybrid["default2"].value("l1d_miss_rate", pmu="cpu_core") is not None
    assert hybrid["default2"].row("l1d_miss_rate", pmu="cpu_atom")["reason"]


def test_a_verdict_is_for_the_core_type_where_the_work_ran(hybrid):
    output = hybrid["verdict"].output
    assert output.count("Bottleneck: ") == 1 and "Bottleneck: tma_backend_bound" in output


@pytest.fixture(scope="module")
def zen(emulator):
    return emulator.boot("amdzen4", commands={
        "level 1": f"{L1} kinds memory:50",
        "watchdog elsewhere": "echo 1 >/proc/sys/kernel/watchdog_cpumask; taskset 1 "
                              f"{L1} -e r1c4 taskset 2 kinds memory:200",
        "starved": "echo 0-1 >/proc/sys/kernel/watchdog_cpumask; "
                   "hwmetric stat -C 1 -e r1c4:D,r2c4:D -o /dev/null sleep 0.4 & sleep 0.1; "
                   "taskset 1 hwmetric stat -M TopdownL1 taskset 2 kinds memory:200; wait",
    })


def test_level_1_is_one_group_beside_the_watchdog_with_smt_off(zen):
    assert {row["coverage"] for row in zen["level 1"].rows(kind="metric")} == {1}
    assert zen["level 1"].value("smt_contention") == approx(0, abs=0.1)


def test_a_plan_leaves_room_for_a_watchdog_on_other_cpus(zen):
    assert zen["watchdog elsewhere"].value("backend_bound") == approx(71, abs=2)


def test_no_verdict_from_a_sliver_of_the_run(zen):
    output = " ".join(zen["starved"].output.split())
    assert "Bottleneck" not in output and "was counted for only" in output, output
