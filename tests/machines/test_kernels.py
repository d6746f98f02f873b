"""Encodings, ids and PMUs as the kernel's drivers have them, in old kernels and in guests."""

import errno
import json

import pytest
from fake_machine import Machine, Pmu
from fake_models import (ALDER_LAKE, CYCLES, INTEL_FIXED, INTEL_LEGACY, NEOVERSE_N2,
                         NO_PMU, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4, golden_cove, uncore, x86_core)
from pytest import approx


def on_kernel(machine, release):
    return machine.but(files={"proc/sys/kernel/osrelease": release})


def codes(run):
    return {event["code"] for event in run.opened}


# Its kernel knows the fixed top-down counters only by the general counters' codes.
SKYMONT = x86_core(
    "cpu_atom", 10, cpus=(1,), general=8, legacy=INTEL_LEGACY,
    fixed={**INTEL_FIXED, 0x73: 4, 0x19c: 5, 0x2c2: 6},
    refused={code: errno.EINVAL for code in (0x500, 0x600, 0x700)},
    rates={CYCLES: 1e9, 0x73: 0.8e9, 0x19c: 2e9, 0x2c2: 2.4e9, 0x2a4: 2.8e9})
LUNAR_LAKE = Machine("GenuineIntel-6-BD-1", pmus=(golden_cove("cpu_core", cpus=(0,)), SKYMONT))
ATOM = "-a --cputype atom"


@pytest.mark.parametrize("model", ["BD", "C6", "CC"])
def test_e_core_top_down_needs_no_pseudo_codes(lab, model):
    run = lab.stat(LUNAR_LAKE.but(cpuid=f"GenuineIntel-6-{model}-1"), f"{ATOM} -M TopdownL1")
    assert run.metrics() == approx({"tma_bad_speculation": 10, "tma_frontend_bound": 25,
                                    "tma_retiring": 30, "tma_backend_bound": 35})


@pytest.mark.parametrize("umask, counter, code", [(5, 4, 0x73), (6, 5, 0x19c), (7, 6, 0x2c2)])
def test_a_pseudo_code_in_a_drop_in(lab, umask, counter, code):
    table = lab.table({"EventName": "theirs", "UMask": hex(umask), "Unit": "cpu_atom",
                       "Counter": f"Fixed counter {counter}"})
    assert codes(lab.stat(LUNAR_LAKE, f"{table} {ATOM} -e theirs")) == {code}


def test_event_0_on_a_general_counter_is_no_pseudo_code(lab):
    table = lab.table({"EventName": "pipes", "EventCode": "0", "UMask": "0x7"})
    assert codes(lab.stat(ZEN_4, f"{table} -e pipes")) == {0x700}


def test_e_core_top_down_leaves_the_general_counters_free(lab):
    terms = ["r73", "r19c", "r2c2", *(f"r{code}" for code in range(51, 59))]
    table = lab.table({"MetricName": "wide", "Unit": "cpu_atom", "MetricExpr": " + ".join(terms)})
    [group] = lab.plan(LUNAR_LAKE, f"{table} {ATOM} -M wide")["groups"]
    assert len(group["events"]) == 11


@pytest.mark.parametrize("release, code", [("5.10.0-28-amd64", 0x1c0), ("5.18.1", 0x100),
                                           ("7.3.0", 0x100)])
def test_the_code_of_precise_instructions_goes_by_the_kernel(lab, release, code):
    machine = on_kernel(SAPPHIRE_RAPIDS.but(cpuid="GenuineIntel-6-6A-6"), release)
    assert codes(lab.stat(machine, "-e inst_retired.prec_dist")) == {code}


IDS = {"0x00000000410fd841": "neoverse-v3", "0x00000000410fd830": "neoverse-v3",
       "0x000000006d0fd490": "neoverse-n2-v2", "AuthenticAMD-26-D0-0": "amdzen5",
       "AuthenticAMD-26-D7-1": "amdzen5", "AuthenticAMD-26-D8-0": "amdzen6",
       "AuthenticAMD-26-50-0": "amdzen6", "AuthenticAMD-25-30-1": "amdzen3",
       "AuthenticAMD-25-61-2": "amdzen4", "AuthenticAMD-23-31-0": "amdzen2"}


@pytest.mark.parametrize("cpuid", IDS)
def test_the_built_in_table_of_a_cpu(lab, cpuid):
    metric = "retiring" if cpuid.startswith("0x") else "ipc"
    assert f"/{IDS[cpuid]}/" in lab.run(NO_PMU, f"explain --cpu-model {cpuid} {metric}").raw


@pytest.mark.parametrize("cpuid, folder", [*IDS.items(), ("AuthenticAMD-23-50-0", "amdzen1")])
def test_a_tree_that_lacks_the_cpu_gives_the_table_of_its_core(lab, cpuid, folder):
    rows = {"neoverse-v3": "0x00000000410fd830", "neoverse-n2-v2": "0x00000000410fd490",
            "amdzen1": "AuthenticAMD-23-[12]?[0-9A-F]", "amdzen2": "AuthenticAMD-23-.+",
            "amdzen3": "AuthenticAMD-25-[245]?[0-9A-F]", "amdzen4": "AuthenticAMD-25-.+",
            "amdzen5": "AuthenticAMD-26-[12467]?[0-9A-F]", "amdzen6": "AuthenticAMD-26-.+"}
    for name in rows:
        (lab.folder / "tree" / name).mkdir(parents=True)
        (lab.folder / "tree" / name / "m.json").write_text(
            json.dumps([{"MetricName": "theirs", "MetricExpr": "1"}]))
    (lab.folder / "tree/mapfile.csv").write_text(
        "".join(f"{pattern},v1,{name},core\n" for name, pattern in rows.items()))
    run = lab.run(NO_PMU, f"explain --events-path tree --cpu-model {cpuid} theirs")
    assert f"tree/{folder}/" in run.raw


def test_cobalt_100_has_the_erratum_of_an_early_n2(lab):
    machine = NEOVERSE_N2.but(cpuid="0x000000006d0fd490").with_pmu(
        "armv8_pmuv3_0", rates={0x3f: 8e9, 0x3e: 4e9})
    assert lab.stat(machine, "-M TopdownL1").metrics() == approx(
        dict(frontend_bound=19.5, bad_speculation=12, backend_bound=38.5, retiring=30))


@pytest.mark.parametrize("stepping", [4, 7])
def test_the_numa_filters_of_skylake_x_are_in_the_upper_half(lab, stepping):
    machine = SKYLAKE_X.but(cpuid=f"GenuineIntel-6-55-{stepping}").plus(
        uncore("uncore_cha_0", 30, (0,)))
    run = lab.stat(machine, "-a -M numa_reads_addressed_to_remote_dram")
    assert {event["config1"] for event in run.opened if event["pmu"] == "uncore_cha_0"} == {
        0x40431 << 32, 0x40432 << 32}


@pytest.mark.parametrize("model, terms, warned", [
    ("skylakex", "config1=0x40431", True), ("cascadelakex", "config1=0x40431", True),
    ("skylakex", "config1=0x4043100000000", False), ("skylakex", "tid_en=1,config1=0x3", False),
    ("icelakex", "config1=0x3", False)])
def test_a_filter_that_the_kernel_drops_gives_a_warning(lab, model, terms, warned):
    escaped = terms.replace("=", r"\=").replace(",", r"\,")
    table = lab.table(
        {"EventName": "filtered", "Unit": "CHA", "EventCode": "0x36", "Filter": terms},
        {"MetricName": "filters", "MetricExpr": rf"cha@event\=0x35\,{escaped}@"})
    said = lab.run(NO_PMU, f"test --cpu-model {model} {table}").said
    for name in ("filtered", "filters"):
        assert (f"{name}: the kernel drops the filter {terms}" in said) == warned
    assert said.count("the kernel drops") == 2 * warned


@pytest.mark.parametrize("caps", ["0x00000000", None])
@pytest.mark.parametrize("midr, width", [
    (0x410fd493, 5), (0x6d0fd490, 5), (0x410fd8e0, 5), (0x411fd401, 8), (0x410fd4f1, 8),
    (0x410fd841, 10), (0x410fd830, 10)])
def test_the_width_of_an_arm_core_in_a_guest(lab, midr, width, caps):
    machine = NEOVERSE_N2.but(cpuid=f"{midr:#018x}").with_pmu(
        "armv8_pmuv3_0", files={"caps/slots": caps})
    table = lab.formulas(width="#slots + 0 * cycles")
    assert lab.stat(machine, f"{table} -M width").metrics() == {"width": width}


def test_the_width_that_the_pmu_gives_comes_first(lab):
    machine = NEOVERSE_N2.with_pmu("armv8_pmuv3_0", files={"caps/slots": "0x00000004"})
    table = lab.formulas(width="#slots + 0 * cycles")
    assert lab.stat(machine, f"{table} -M width").metrics() == {"width": 4}


def test_the_width_of_an_unknown_core_is_not_guessed(lab):
    machine = NEOVERSE_N2.but(cpuid="0x00000000410fd0c1").with_pmu(
        "armv8_pmuv3_0", files={"caps/slots": "0x00000000"})
    table = lab.formulas(width="#slots + 0 * cycles")
    row = lab.stat(machine, f"{table} -e cycles -M width").row("width")
    assert row["value"] is None and "#slots" in row["reason"]


def two_arm_core_types(cpuid, events, **details):
    files = {"format/event": "config:0-15",
             **{f"events/{name}": f"event={code:#06x}" for name, code in events.items()}}
    return Machine(cpuid, pmus=tuple(
        Pmu(name, 8 + cpu, core=True, cpus=(cpu,), files=files, **details)
        for cpu, name in enumerate(["little_pmu", "big_pmu"])))


APPLE = two_arm_core_types("0x00000000611f0221", {"cycles": 0x02, "instructions": 0x8c},
                           fixed={0x02: 0, 0x8c: 1}, rates={0x02: 2e9, 0x8c: 3e9})


def test_apple_numbers_its_events_in_its_own_way(lab):
    run = lab.stat(APPLE, "-C 1 -e cpu-cycles,instructions")
    assert run.counts() == approx({"big_pmu/cpu-cycles/": 2e9, "big_pmu/instructions/": 3e9})


def test_the_clock_that_scales_apple_s_groups(lab):
    wanted = set(range(0x51, 0x5d))
    run = lab.stat(APPLE, "-C 1 -e " + ",".join(f"r{code:x}" for code in wanted))
    assert codes(run) - wanted and codes(run) - wanted <= {0x02, 0x8c}


@pytest.mark.parametrize("release, legacy", [("5.15.0", {}), ("6.6.0", {5: 0x22})])
def test_legacy_events_on_two_arm_core_types(lab, release, legacy):
    machine = two_arm_core_types("0x00000000410fd034", {"br_mis_pred": 0x10}, legacy=legacy)
    assert codes(lab.stat(on_kernel(machine, release), "-C 1 -e branch-misses")) == {
        legacy.get(5, 0x10)}


# Each socket has memory controllers of its own, where Intel has one PMU for the same one of each.
EPYC = ZEN_4.but(sockets=2).plus(*(
    uncore(f"amd_umc_{number}", 20 + number, (number // 2 * 2,), {"format/rdwrmask": "config:8-9"},
           other_rate=10.0 ** number) for number in range(4)))


@pytest.mark.parametrize("event", ["umc_cas_cmd.all", "amd_umc/event=0xa/"])
@pytest.mark.parametrize("target, want", [("-a", 1111), ("-C 1", 11), ("-C 2,3", 1100),
                                          ("-C 1,3", 1111)])
def test_the_instances_of_other_sockets_are_left_out(lab, event, target, want):
    assert lab.stat(EPYC, f"{target} -e {event}").counts() == approx({event: want})


def test_only_the_instances_that_are_read_are_sources(lab):
    table = lab.formulas(sources="source_count(umc_cas_cmd.all) + 0 * cycles")
    assert lab.stat(EPYC, f"{table} -C 3 -M sources").metrics() == {"sources": 2}


def test_an_instance_of_another_socket_is_absent_with_the_reason(lab):
    run = lab.stat(EPYC, "-C 3 -e cycles,amd_umc_0/event=0xa/")
    row = run.row("amd_umc_0/event=0xa/")
    assert row["value"] is None and "other CPUs" in row["reason"]
    assert {event["pmu"] for event in run.opened} == {"cpu"}


def test_a_pmu_that_lists_its_cpus(lab):
    machine = NEOVERSE_N2.but(cores=4).plus(
        uncore("arm_dsu_0", 20, (0,), {"associated_cpus": "0-1"}, other_rate=1),
        uncore("arm_dsu_1", 21, (2,), {"associated_cpus": "2-3"}, other_rate=10))
    assert list(lab.stat(machine, "-C 3 -e arm_dsu/event=1/").counts().values()) == approx([10])


@pytest.mark.parametrize("machine, event, module", [
    (ZEN_4, "umc_cas_cmd.all", "amd_uncore"), (SKYLAKE_X, "unc_m_cas_count.rd", "intel_uncore"),
    (ZEN_4.plus(uncore("amd_df", 20, (0,))), "umc_cas_cmd.all", None),
    (SKYLAKE_X.plus(uncore("uncore_cha_0", 20, (0,))), "unc_m_cas_count.rd", None),
    (ZEN_4.but(pmus=()), "umc_cas_cmd.all", None)])
def test_a_driver_that_is_not_loaded(lab, machine, event, module):
    reason = lab.stat(machine, f"-a -e cpu-clock,{event}").row(event)["reason"]
    assert f"modprobe {module}" in reason if module else "modprobe" not in reason


@pytest.mark.parametrize("machine, pmu", [(SAPPHIRE_RAPIDS, "cpu"), (ALDER_LAKE, "cpu_core")])
def test_smi_cost_sets_the_file_of_the_core_pmu_and_puts_it_back(lab, machine, pmu):
    machine = machine.with_pmu(pmu, files={"freeze_on_smi": "0"}).with_pmu(
        "msr", files={"events/aperf": "event=0x01", "events/smi": "event=0x04"})
    path = f"bus/event_source/devices/{pmu}/freeze_on_smi"
    run = lab.stat(machine, "--smi-cost", f'cp "$SYSFS_PATH/{path}" during')
    assert (lab.folder / "during").read_text() == "1\n"
    assert (run.folder / "sys" / path).read_text() == "0\n"
