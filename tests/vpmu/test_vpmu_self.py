"""`test --hardware` on the real drivers: it passes with the right tables, and fails with wrong."""

import json

import pytest

TEST = "hwmetric test --hardware --format=json"
RDPMC = "/sys/bus/event_source/devices/cpu/rdpmc"
LEVEL_1 = {"topdown.retiring", "topdown.bad_speculation", "topdown.frontend_bound",
           "topdown.backend_bound", "topdown.sum"}
EXACT = {"counts.instructions", "counts.branches", "clocks.cycles", "clocks.ipc"}
# The emulator has no caches or TLBs.
NOT_MODELLED = {"misses.l1", "misses.l2", "misses.llc", "misses.dtlb", "misses.itlb"}


def as_user(options):
    return f"su user -c '{TEST} {options}'"


def with_table(options, *entries):
    return f"echo '{json.dumps(entries)}' >table.json; {TEST} --events-path table.json {options}"


def event(name, code, umask=0):
    return {"EventName": name, "EventCode": hex(code), "UMask": hex(umask)}


def bandwidth(bytes_for_branch):
    """The stream has a branch for each line, which stands in for a memory controller."""
    return with_table("--only bandwidth", {
        "MetricName": "memory_bandwidth_read", "ScaleUnit": "1MB/s",
        "MetricExpr": f"branches:u * {bytes_for_branch} / 1e6 / duration_time"})


# Each machine is booted once. Top-down is slow to emulate, so several wrong codes share a run.
COMMANDS = {
    "sapphirerapids": {
        "right": as_user(""),
        "branches": with_table("--only counts", event("BR_INST_RETIRED.ALL_BRANCHES", 0xc0)),
        "cycles": with_table("--only clocks", event("CPU_CLK_UNHALTED.REF_TSC", 0x3c)),
        "slots": with_table("--only slots", event("TOPDOWN.MEMORY_BOUND_SLOTS", 0xa4, 0x02)),
        "no-rdpmc": f"echo 0 >{RDPMC}; {TEST} --only rdpmc; echo 1 >{RDPMC}",
        "bandwidth": bandwidth(64),
        "low-bandwidth": bandwidth(16),
    },
    "sapphirerapids-vm": {"right": as_user("--only counts,clocks,topdown")},
    "skylakex": {
        "right": as_user("--only counts,clocks,multiplexing,topdown"),
        "cycles": with_table("--only clocks", event("CPU_CLK_UNHALTED.THREAD_P", 0xc0)),
    },
    "skylakex-vm": {
        "right": as_user("--only counts,clocks,topdown"),
        "top-down": with_table("--only topdown", event("IDQ_UOPS_NOT_DELIVERED.CORE", 0xc2, 0x02)),
    },
    "alderlake": {
        "right": as_user("--only counts,clocks,topdown"),
        "one-type": f"taskset 1 {TEST} --only counts",
        "branches": with_table("--only counts", {
            **event("BR_INST_RETIRED.ALL_BRANCHES", 0xc5), "Unit": "cpu_atom"}),
    },
    "amdzen4": {
        "right": as_user("--only counts,clocks,multiplexing,rdpmc,topdown"),
        "instructions": with_table("--only counts,clocks", event("ex_ret_instr", 0x76)),
        "top-down": with_table("--only topdown,misses",
                               event("ex_no_retire.load_not_complete", 0xd6, 0x02),
                               event("ex_ret_brn", 0xc3)),
    },
}


@pytest.fixture(scope="module")
def steps(emulator):
    booted = {}

    def of(machine):
        if machine not in booted:
            booted[machine] = emulator.boot(machine, COMMANDS[machine])
        return booted[machine]

    return of


def checks(step, result):
    rows = [json.loads(line) for line in step.output.splitlines()]
    assert rows[0]["kind"] == "header", step.output
    assert step.status == any(row["result"] == "fail" for row in rows[1:]), step.output
    return [row for row in rows[1:] if row["result"] == result]


def failed_names(step):
    return {row["name"] for row in checks(step, "fail") if row["check"] not in NOT_MODELLED}


@pytest.mark.parametrize("machine", COMMANDS)
def test_the_exact_and_top_down_checks_pass_on_each_core_type(steps, machine):
    step = steps(machine)["right"]
    assert failed_names(step) == set(), step.output
    for pmu in ["cpu_core", "cpu_atom"] if machine == "alderlake" else ["cpu"]:
        passed = {row["check"] for row in checks(step, "pass") if row["pmu"] == pmu}
        assert passed >= EXACT | LEVEL_1 | {"topdown.fetch_latency"}, step.output
        assert pmu == "cpu_atom" or passed >= {"topdown.memory_bound", "topdown.core_bound"}


@pytest.mark.parametrize("machine", COMMANDS)
def test_counts_are_exact(steps, machine):
    counts = {(row["check"], row["values"][0]["value"])
              for row in checks(steps(machine)["right"], "pass") if "counts." in row["check"]}
    assert counts == {("counts.instructions", 10_000_000), ("counts.branches", 3_000_000)}


@pytest.mark.parametrize("machine, check", [
    ("sapphirerapids", "multiplexing"),
    ("skylakex", "multiplexing"),
    ("amdzen4", "multiplexing"),
    ("sapphirerapids", "clocks.reference_cycles"),
    ("sapphirerapids", "misses.branch"),
    ("sapphirerapids", "rdpmc"),
    ("amdzen4", "rdpmc"),
    ("sapphirerapids", "slots"),
])
def test_a_further_check_passes(steps, machine, check):
    assert check in {row["check"] for row in checks(steps(machine)["right"], "pass")}


@pytest.mark.parametrize("machine, step, names", [
    ("sapphirerapids", "branches", {"BR_INST_RETIRED.ALL_BRANCHES"}),
    ("sapphirerapids", "cycles", {"CPU_CLK_UNHALTED.REF_TSC"}),
    ("sapphirerapids", "slots", {"tma_memory_bound"}),
    ("skylakex", "cycles", {"CPU_CLK_UNHALTED.THREAD_P"}),
    ("amdzen4", "instructions", {"ex_ret_instr", "ipc"}),
    ("amdzen4", "top-down", {"backend_bound_memory", "backend_bound_cpu",
                             "branch_misprediction_ratio"}),
])
def test_a_wrong_code_fails_what_uses_it_and_nothing_else(steps, machine, step, names):
    assert failed_names(steps(machine)[step]) == names


def test_a_failed_metric_comes_with_its_events(steps):
    failed = {row["name"]: row for row in checks(steps("skylakex-vm")["top-down"], "fail")}
    assert any("IDQ_UOPS_NOT_DELIVERED.CORE" in name
               for name in failed["tma_frontend_bound"]["events"])
    assert "tma_retiring" not in failed


def test_a_wrong_code_for_one_core_type_fails_there(steps):
    failed = checks(steps("alderlake")["branches"], "fail")
    assert [(row["name"], row["pmu"]) for row in failed] == [
        ("BR_INST_RETIRED.ALL_BRANCHES", "cpu_atom")]


def test_a_core_type_outside_the_affinity_is_skipped(steps):
    step = steps("alderlake")["one-type"]
    assert {row["pmu"] for row in checks(step, "pass")} == {"cpu_core"}
    assert [(row["pmu"], row["reason"]) for row in checks(step, "skip")] == [
        ("cpu_atom", "this process may not run on any CPU of this type")]


def test_rdpmc_is_skipped_where_it_is_turned_off(steps):
    skipped = checks(steps("sapphirerapids")["no-rdpmc"], "skip")
    assert ["not read in user space" in row["reason"] for row in skipped] == [True, True]


def test_bandwidth_is_held_against_the_bytes_streamed(steps):
    right, wrong = (steps("sapphirerapids")[name] for name in ("bandwidth", "low-bandwidth"))
    assert [row["name"] for row in checks(right, "pass")] == ["memory_bandwidth_read"]
    assert failed_names(wrong) == {"memory_bandwidth_read"}
