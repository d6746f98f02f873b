"""Common names: one unit and one meaning on every CPU, whatever the layers say."""

import csv
import json

import pytest
from fake_models import ALDER_LAKE, NEOVERSE_N2, NO_PMU, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4
from pytest import approx

LEVEL_1 = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]
UNITS = {
    "ipc": "per cycle", "frequency": "GHz",
    **dict.fromkeys([*LEVEL_1, "memory_bound", "core_bound"], "%"),
    **{f"{part}_mpki": "MPKI" for part in ("branch", "l1d", "l1i", "l2", "llc", "dtlb", "itlb")},
    "gflops": "GFLOP/s", "memory_bandwidth": "MB/s", "remote_memory_share": "%",
    "package_power": "W",
}
MACHINES = [SAPPHIRE_RAPIDS, SKYLAKE_X, ALDER_LAKE, ZEN_4, NEOVERSE_N2]
NEOVERSE_V3 = NEOVERSE_N2.but(cpuid="0x00000000410fd840").with_pmu(
    "armv8_pmuv3_0", files={"caps/slots": "10"}, rates={
        0x3f: 12e9, 0x3e: 2e9, 0x3d: 10e9, 0x24: 1e9, 0x8164: 9e8, 0x816a: 1e8, 0x8165: 1e8,
        0x4005: 7e8, 0x37: 3e7})


def metric_rows(run):
    return [row for row in run.rows if row["kind"] == "metric"]


def codes(run):
    return {row["reason_code"] for row in run.rows if row["kind"] == "note"}


@pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.cpuid)
def test_overview_has_a_value_or_a_reason_for_each_name(lab, machine):
    rows = metric_rows(lab.stat(machine, "-a -M Overview"))
    assert {row["name"]: row["unit"] for row in rows} == UNITS
    assert all(row["common_name"] == row["name"] for row in rows)
    assert all(row["value"] is not None or row["reason"] for row in rows)


def test_values(lab):
    machine = ZEN_4.with_pmu("cpu", rates={0x1f03: 8e9, 0x82: 6e6, 0x83: 3e6})
    values = lab.stat(machine, "-M ipc,branch_mpki,l1i_mpki,memory_bound,gflops").metrics()
    assert values == approx({"ipc": 1.5, "branch_mpki": 1, "l1i_mpki": 3, "gflops": 8,
                             "memory_bound": 26.25}, rel=0.01)
    values = lab.stat(NEOVERSE_V3, "-M memory_bound,core_bound").metrics()
    assert values == approx({"memory_bound": 45, "core_bound": 5}, rel=0.01)


def test_reasons(lab):
    run = lab.stat(ALDER_LAKE, "-M core_bound")
    assert run.row("core_bound", pmu="cpu_core")["value"] is not None
    assert run.row("core_bound", pmu="cpu_atom")["reason_code"] == "cpu_lacks"
    run = lab.stat(ZEN_4.but(cpuid="AcmeChips-7-2A-0"), "-M Overview")
    assert run.row("ipc")["value"] == approx(1.5, rel=0.01)
    assert run.row("retiring")["reason_code"] == "no_formula"
    run = lab.stat(NO_PMU, "-a -M package_power,cpus_utilized")
    assert run.row("package_power")["reason_code"] in ("no_pmu", "no_driver")
    assert "no hardware counters" in lab.stat(NO_PMU, "-M ipc", status=1).said


def test_vendors_rows_keep_their_names_and_carry_the_common_one(lab):
    run = lab.stat(ALDER_LAKE, "-M TopdownL1,TopdownL2")
    assert run.row("tma_core_bound", pmu="cpu_core")["common_name"] == "core_bound"
    assert run.row("tma_core_bound", pmu="cpu_atom")["common_name"] is None
    assert run.row("tma_retiring", pmu="cpu_atom")["common_name"] == "retiring"
    assert lab.stat(NEOVERSE_N2, "-M retiring").row("retiring")["unit"] == "percent of slots"
    rows = list(csv.DictReader(lab.text(ZEN_4, "--format csv -M TopdownL2").output.splitlines()))
    assert list(rows[0])[-1] == "common_name"
    assert {row["name"]: row["common_name"] for row in rows if row["common_name"]} == {
        "backend_bound_memory": "memory_bound", "backend_bound_cpu": "core_bound"}


@pytest.mark.parametrize("groups", ["Overview,TopdownL1", "TopdownL1,Overview"])
def test_a_name_has_one_row(lab, groups):
    assert lab.stat(ZEN_4, f"-M {groups}").row("retiring")["reason"] is None


@pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.cpuid)
def test_a_share_is_of_1_in_a_formula(lab, machine):
    table = lab.formulas(stored="100 * common_retiring")
    run = lab.stat(machine, f"{table} -M stored,retiring -M typed=100*retiring")
    theirs = [row["value"] for row in run.select("retiring")]
    for name in ("stored", "typed"):
        assert [row["value"] for row in run.select(name)] == approx(theirs) and min(theirs) > 1
    assert "common_scale" not in codes(run)


@pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.cpuid)
def test_a_stored_formula_keeps_the_scale_of_the_cpus_table(lab, machine):
    run = lab.stat(machine, f"{lab.formulas(mine='retiring')} -M mine,retiring")
    scale = 1 if machine is NEOVERSE_N2 else 100
    assert [scale * row["value"] for row in run.select("mine")] == approx(
        [row["value"] for row in run.select("retiring")])
    assert ("common_scale" in codes(run)) == (machine is NEOVERSE_N2)


def test_a_stored_formula_sees_another_files_metric(lab):
    first = lab.formulas(ipc="cycles / instructions")
    second = lab.formulas(mine="ipc", theirs="common_ipc")
    run = lab.stat(ZEN_4, f"{first} {second} -M mine,theirs")
    assert run.metrics() == approx({"mine": 2 / 3, "theirs": 1.5})


def test_no_layer_changes_a_common_name(lab):
    before = lab.stat(SAPPHIRE_RAPIDS, "-M Overview").metrics()
    layer = lab.table({"MetricName": "tma_retiring", "MetricExpr": "instructions / cycles"},
                      {"MetricName": "tma_info_thread_clks", "MetricExpr": "2 * cycles"},
                      {"MetricName": "mine", "MetricExpr": "cycles", "CommonName": "gflops"},
                      {"EventName": "L2_LINES_IN.ALL", "EventCode": "0xc0"})
    assert lab.stat(SAPPHIRE_RAPIDS, f"{layer} -M Overview").metrics() == approx(before, rel=0.01)
    run = lab.stat(SAPPHIRE_RAPIDS, f"{layer} -M tma_retiring,tma_info_thread_ipc,mine")
    assert [row["common_name"] for row in metric_rows(run)] == [None] * 3


def test_a_layer_that_takes_the_name(lab):
    run = lab.stat(ZEN_4, f"{lab.formulas(ipc='cycles / instructions')} -M ipc --save saved")
    for run in run, lab.run(NO_PMU, "report --format json saved"):
        assert [(row["name"], row["common_name"], row["value"]) for row in metric_rows(run)] == [
            ("ipc", None, approx(2 / 3)), ("common_ipc", "ipc", approx(1.5))]
        assert "redefined" in codes(run)
    run = lab.stat(ZEN_4, f"{lab.formulas(ipc='2 * ex_ret_instr / ls_not_halted_cyc / 2')} -M ipc")
    assert [row["common_name"] for row in metric_rows(run)] == ["ipc"]


def test_common_rows_keep_the_rules_of_the_tree(lab):
    run = lab.stat(ZEN_4.with_pmu("cpu", rates={0xa2d6: 8e8}), "-M Overview")
    assert run.row("memory_bound")["reason_code"] == "exceeds_parent"
    run = lab.stat(ZEN_4.with_pmu("cpu", rates={0x100001ea0: 1e9}), "-M Overview")
    assert run.row("backend_bound")["reason"] is None  # the sibling may have the rest


@pytest.mark.parametrize("metrics, names", [("Overview", UNITS), ("TopdownL1", LEVEL_1)])
def test_intel_compares_with_amd(lab, metrics, names):
    intel = lab.stat(SAPPHIRE_RAPIDS, f"-a -M {metrics} --save intel")
    amd = lab.stat(ZEN_4, f"-a -M {metrics} --save amd")
    results = json.loads(lab.run(NO_PMU, "compare --format json intel amd").output)["results"]
    rows = {row["name"]: row for row in results if row["common_name"]}
    assert sorted(rows) == sorted(names)
    for side, run in ("a", intel), ("b", amd):
        assert {name: row[side] for name, row in rows.items()} == approx(
            {row["common_name"]: row["value"] for row in metric_rows(run) if row["common_name"]})


@pytest.mark.parametrize("order, side", [("intel amd", "b"), ("amd intel", "a")])
def test_each_core_type_compares_with_amd(lab, order, side):
    lab.stat(ALDER_LAKE, "-a -M ipc,tma_retiring --save intel")
    lab.stat(ZEN_4, "-a -M ipc,retiring --save amd")
    results = json.loads(lab.run(NO_PMU, f"compare --format json {order}").output)["results"]
    assert {row["name"]: row[side] for row in results[1:] if row["ratio"]} == approx({
        "ipc [cpu_core]": 1.5, "ipc [cpu_atom]": 1.5,
        "retiring [cpu_core]": 30, "retiring [cpu_atom]": 30})
    assert len(results) == 5


def test_one_vendors_comparison_keeps_its_names(lab):
    lab.stat(SAPPHIRE_RAPIDS, "-M tma_retiring,retiring --save one")
    results = json.loads(lab.run(NO_PMU, "compare --format json one one").output)["results"]
    assert [row["name"] for row in results] == ["elapsed", "tma_retiring", "retiring"]


def test_explain(lab):
    said = lab.run(NO_PMU, "explain --cpu-model neoverse-n2-v2 memory_bandwidth").said
    assert "How CPUs differ" in said and "LL_CACHE_MISS_RD * 64" in said
    assert "lacks writes" in said


def test_drill_goes_to_level_3_on_intel(lab):
    machine = SAPPHIRE_RAPIDS.with_pmu(
        "cpu", rates={0x9000947: 8e8, 0x5000547: 8e8, 0x3000347: 8e8})
    said = lab.text(machine, "--drill").said
    assert "> tma_dram_bound (40.0%)" in said and "mem_load_retired.l3_miss" in said


def test_drill_takes_amds_next_steps(lab):
    said = lab.text(ZEN_4.with_pmu("cpu", rates={0x843: 3e7}), "--drill").said
    assert said.count("Next step:") == 1
    assert "Next step: l1_demand_data_cache_fills_from_near_memory_pti (10.00" in said


def test_drill_follows_arms_tree_to_its_next_steps(lab):
    said = lab.text(NEOVERSE_V3, "--drill").said
    assert "> backend_cache_l2d_bound (87.5%)" in said
    assert "Next step: ll_cache_read_mpki (10.00 MPKI)" in said


def test_drill_takes_the_next_steps_of_a_vendors_file(lab):
    table = lab.table({"MetricName": "mine", "MetricExpr": "r99 / instructions",
                       "MetricGroup": "backend_bound_next", "MetricThreshold": "mine > 0"})
    assert "Next step: mine" in lab.text(NEOVERSE_N2, f"{table} --drill").said


def test_a_core_types_gflops_are_not_taken_for_the_whole(lab):
    lab.stat(ALDER_LAKE, "-a -M gflops --save intel")
    lab.stat(ZEN_4.with_pmu("cpu", rates={0x1f03: 8e9}), "-a -M gflops --save amd")
    results = json.loads(lab.run(NO_PMU, "compare --format json intel amd").output)["results"]
    assert len(results) > 2 and not any(row["ratio"] for row in results[1:])


@pytest.mark.parametrize("asked, is_noted", [
    ("-M frequency", False), ("-M frequency:u", True), ("--all-user -M frequency", True),
    ("-a -M frequency", True)])
def test_cycles_over_a_clock_that_sees_more(lab, asked, is_noted):
    assert ("counted_otherwise" in codes(lab.stat(NEOVERSE_N2, asked))) == is_noted


@pytest.mark.parametrize("machine", [SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4, NEOVERSE_N2],
                         ids=lambda machine: machine.cpuid)
def test_a_recording_gives_ipc_from_any_code_of_its_events(lab, machine):
    live = lab.stat(machine, "-M ipc").metrics()
    lab.stat(machine, "-e cycles,instructions --save counts")
    assert lab.run(NO_PMU, "report --format json -M ipc counts").metrics() == approx(live, rel=0.01)


def test_a_recording_does_not_blame_the_machine_for_what_it_lacks(lab):
    lab.stat(SAPPHIRE_RAPIDS, "-a -M ipc --save one")
    run = lab.run(NO_PMU, "report --format json -M Overview one")
    assert {row["reason_code"] for row in metric_rows(run)} == {None, "not_recorded"}


@pytest.mark.parametrize("formula, is_noted", [("cycles", False), ("instructions", True)])
def test_one_name_for_two_formulas_is_noted(lab, formula, is_noted):
    lab.stat(ZEN_4, "-M mine=cycles --save a")
    lab.stat(ZEN_4, f"-M mine={formula} --save b")
    assert ("other_formula" in lab.run(NO_PMU, "compare --format json a b").output) == is_noted
