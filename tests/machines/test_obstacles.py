"""What cannot be measured has no number, and stat and doctor say why."""

import errno

import pytest
from fake_machine import lasting
from fake_models import (ALDER_LAKE, CYCLES, GOLDEN_COVE_RATES, INSTRUCTIONS, NEOVERSE_N2, NO_PMU,
                         SAPPHIRE_RAPIDS, SAPPHIRE_RAPIDS_GUEST, SKYLAKE_X, ZEN_4, uncore)
from pytest import approx


def test_an_unsupported_input_is_named(lab):
    table = lab.formulas(rest="max(1 - r51 / r52, 0)", fine="r52")
    run = lab.stat(ZEN_4.with_pmu("cpu", refused={0x51: errno.ENOENT}), f"{table} -M rest,fine")
    assert run.metrics() == {"rest": None, "fine": 1e6}
    assert "r51" in run.row("rest")["reason"]


def test_inputs_that_never_ran_give_no_remainder(lab):
    table = lab.formulas(rest="1 - r51 - r52 - r53")
    row = lab.stat(ZEN_4.with_pmu("cpu", seized_at=0), f"{table} -M rest").row("rest")
    assert row["value"] is None and "never ran" in row["reason"]


def test_a_count_of_zero_is_a_count(lab):
    run = lab.stat(ZEN_4.with_pmu("cpu", rates={0x51: 0}), "-e r51")
    assert run.counts() == {"r51": 0} and "does not count" not in run.said


@pytest.mark.parametrize("options", ["-e cycles", "-a -e cycles", ""])
def test_a_pmu_that_counts_nothing(lab, options):
    machine = SAPPHIRE_RAPIDS_GUEST.with_pmu("cpu", rates={CYCLES: 0, INSTRUCTIONS: 0})
    assert "read zero while the workload ran" in lab.text(machine, options).said


def test_a_pmu_that_reads_only_zeros_gives_no_top_down(lab):
    machine = SAPPHIRE_RAPIDS_GUEST.with_pmu("cpu", rates=dict.fromkeys(GOLDEN_COVE_RATES, 0))
    reasons = [row["reason"] for row in lab.stat(machine, "-M TopdownL1").rows
               if row["kind"] == "metric"]
    assert len(reasons) == 4 and all("PMU does not count" in reason for reason in reasons)


def test_guests_are_left_out_where_they_own_the_counters(lab):
    machine = SKYLAKE_X.but(files={"sys/module/kvm_intel/parameters/enable_mediated_pmu": "Y"})
    run = lab.stat(machine, "-a -M TopdownL1,TopdownL2")
    assert all(event["host_only"] for event in run.opened) and "virtual machines" in run.said
    assert not any(event["host_only"] for event in lab.stat(SKYLAKE_X, "-a -e cycles").opened)


def test_a_missing_pmu_stops_only_its_metric(lab):
    run = lab.stat(SKYLAKE_X, "-a -M tma_retiring,memory_bandwidth_read")
    assert run.metrics() == approx({"tma_retiring": 30, "memory_bandwidth_read": None})
    assert "imc" in run.row("memory_bandwidth_read")["reason"].lower()


def test_an_uncore_metric_for_a_task(lab):
    run = lab.stat(SAPPHIRE_RAPIDS, "-M tma_retiring,memory_bandwidth_read")
    reason = run.row("memory_bandwidth_read")["reason"]
    assert "whole machine" in reason and "-a" in reason


def test_an_unprivileged_user_counts_user_mode(lab):
    run = lab.stat(SAPPHIRE_RAPIDS.but(privileged=False), "-e cycles,instructions:k,msr/tsc/")
    assert list(run.counts().values()) == [1.5e9, None, None]
    assert run.said.count("counting user mode only") == 1
    for name in ("instructions:k", "msr/tsc/"):
        assert "root" in run.row(name)["reason"]


def test_modifiers_of_a_metric_reach_its_events(lab):
    table = lab.formulas(work="instructions")
    assert sorted(lab.stat(ZEN_4, f"{table} -M work:u,work:k").metrics().values()) == [
        0.75e9, 2.25e9]


DENIALS = {
    "paranoid-3": (SKYLAKE_X.but(privileged=False, paranoid=3), "perf_event_paranoid=2"),
    "paranoid-4": (SKYLAKE_X.but(privileged=False, paranoid=4), "perf_event_paranoid=2"),
    "seccomp-eperm": (SKYLAKE_X.but(blocked=errno.EPERM), "--cap-add PERFMON"),
    "seccomp-enosys": (SKYLAKE_X.but(blocked=errno.ENOSYS), "--cap-add PERFMON"),
    "no-pmu": (NO_PMU, "virtual"),
}


@pytest.mark.parametrize("case", DENIALS)
def test_a_denial_has_its_own_fix_and_starts_nothing(lab, case):
    machine, fix = DENIALS[case]
    run = lab.text(machine, "-r 1000 -M TopdownL1", status=1)
    assert {other for _, other in DENIALS.values() if other in run.said} == {fix}
    assert run.said.count("hwmetric:") == 1 and run.milliseconds == 0
    assert fix in lab.run(machine, "doctor").said


@pytest.mark.parametrize("case, message", [
    ("paranoid-3", "perf_event_paranoid is 3"), ("seccomp-eperm", "seccomp"),
    ("no-pmu", "no hardware counters")])
def test_a_denial_is_told_once_however_many_runs(lab, case, message):
    run = lab.run(DENIALS[case][0], "stat -r 20 -e cycles,duration_time true")
    assert run.said.count(message) == 1


def test_whole_cpus_need_a_lower_paranoia(lab):
    run = lab.text(SKYLAKE_X.but(privileged=False, paranoid=1), "-a -e cycles", status=1)
    assert "perf_event_paranoid=0" in run.said


def test_sparse_cpu_numbers(lab):
    run = lab.stat(ZEN_4.but(cores=8, offline=(1, 3, 5, 7)), "-a -A -e cycles")
    assert {row["bucket"]: row["value"] for row in run.select("cycles")} == {
        "CPU0": 2e9, "CPU2": 2e9, "CPU4": 2e9, "CPU6": 2e9}


def test_counting_goes_on_when_a_cpu_goes_offline(lab):
    run = lab.intervals(ZEN_4.but(offline_at={1: 20}), "-a -e cycles", 3)
    assert [row["value"] for row in run.select("cycles")] == [8e7, 4e7, 4e7]
    assert run.said.count("CPU 1 went offline") == 1


def test_an_unknown_cpu_has_the_legacy_events(lab):
    run = lab.stat(SKYLAKE_X.but(cpuid="GenuineIntel-99-1-0"), "", lasting(500))
    assert run.counts()["instructions"] == approx(1.1e9)
    assert "no table for this CPU" in run.said


DIAGNOSES = {
    "healthy": (SAPPHIRE_RAPIDS, [
        "8 CPUs, 4 cores, 2 sockets", "sapphirerapids (built in)", "imc (2)",
        "cpu: 8 general counters run at once", "NMI watchdog off"]),
    "hybrid": (ALDER_LAKE, ["cpu_core: 8 general", "cpu_atom: 6 general"]),
    "guest": (SAPPHIRE_RAPIDS_GUEST, ["4 general counters run at once; the table says 8",
                                      "Fewer counters"]),
    "watchdog": (ZEN_4.but(watchdog=True).with_pmu("cpu", held={0: 1}), [
        "5 general counters", "kernel.nmi_watchdog=0"]),
    "unprivileged": (ZEN_4.but(privileged=False), [
        "Your own processes: yes. Their time in the kernel: no. Whole CPUs: no.",
        "6 general counters", "perf_event_paranoid=1"]),
    "unknown": (SKYLAKE_X.but(cpuid="GenuineIntel-99-1-0"), ["No table matches this CPU"]),
}


@pytest.mark.parametrize("case", DIAGNOSES)
def test_doctor(lab, case):
    machine, phrases = DIAGNOSES[case]
    said = lab.run(machine, "doctor").said
    assert [phrase for phrase in phrases if phrase not in said] == [], said


def silenced(machine, pmu, codes=None):
    rates = next(each.rates for each in machine.pmus if each.name == pmu)
    return machine.but(read_takes=5).with_pmu(pmu, rates=dict.fromkeys(codes or rates, 0))


@pytest.mark.parametrize("machine, pmu", [
    (silenced(ZEN_4, "cpu"), "cpu"),
    (silenced(ZEN_4.but(privileged=False), "cpu"), "cpu"),
    (silenced(ALDER_LAKE, "cpu_atom"), "cpu_atom"),
    (silenced(NEOVERSE_N2, "armv8_pmuv3_0", range(0x3a, 0x40)), "armv8_pmuv3_0")])
def test_doctor_finds_a_pmu_that_reads_only_zeros(lab, machine, pmu):
    said = lab.run(machine, "doctor").said
    assert said.count("This PMU does not count") == 1 and f"of {pmu} read zero" in said


@pytest.mark.parametrize("options", ["", "-a", "-a -A", "-r 2", "--passes"])
@pytest.mark.parametrize("machine", [SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4, NEOVERSE_N2],
                         ids=lambda machine: machine.cpuid)
def test_stat_says_the_same_of_it(lab, machine, options):
    pmu = machine.pmus[0].name
    silent = silenced(machine, pmu).but(read_takes=0).with_pmu(pmu, other_rate=0)
    rows = lab.stat(silent, f"-M TopdownL1 {options}", lasting(100)).rows
    assert {(row["value"], row["reason_code"]) for row in rows if row["kind"] == "metric"} == {
        (None, "pmu_silent")}


@pytest.mark.parametrize("machine", [ZEN_4, ALDER_LAKE, NEOVERSE_N2, SAPPHIRE_RAPIDS])
def test_doctor_finds_no_fault_with_a_pmu_that_counts(lab, machine):
    assert "does not count" not in lab.run(machine.but(read_takes=5), "doctor").said


def test_doctor_names_a_driver_that_is_not_loaded(lab):
    assert "sudo modprobe amd_uncore" in lab.run(ZEN_4, "doctor").said
    loaded = ZEN_4.plus(uncore("amd_umc_0", 30, (0,)))
    assert "amd_uncore" not in lab.run(loaded, "doctor").said
    assert "modprobe" not in lab.run(NO_PMU, "doctor").said
