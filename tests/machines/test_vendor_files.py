"""The files of Intel, Arm and perf as drop-ins, compiled in, and through get-catalog."""

import os
import subprocess
import sys

import pytest
from fake_models import NEOVERSE_N2, SKYLAKE_X
from pytest import approx
from vendor_files import (INTEL_TREE, PERF_LIST, arm_file, intel_events, intel_metric,
                          intel_metrics, write)


def values(lab, machine, path, names):
    return lab.stat(machine, f"--events-path {path} -a -M {names}").metrics()


@pytest.mark.parametrize("path", [".", "ABC", "ABC/metrics"])
def test_each_folder_of_intel_s(lab, path):
    write(lab.folder / "intel", INTEL_TREE)
    assert values(lab, SKYLAKE_X, f"intel/{path}", "thrice,cost") == pytest.approx(
        {"thrice": 3, "cost": 4.5})
    lab.stat(SKYLAKE_X, f"--events-path intel/{path} -M only_hbm", status=2)
    assert "0 faults, 0 warnings" in lab.run(SKYLAKE_X, f"test intel/{path}").said


def test_intel_s_estimate_stands_in_for_a_latency(lab):
    write(lab.folder, {name: text for name, text in INTEL_TREE.items() if "latency" not in name})
    run = lab.stat(SKYLAKE_X, "--events-path . -a -M cost,thrice")
    assert run.metrics()["cost"] == 7 and "with Intel's estimates" in run.said


def test_a_later_layer_keeps_the_latency(lab):
    below = lab.table({"EventName": "OWN.LOADS", "EventCode": 81, "RetirementLatencyMean": 6},
                      {"MetricName": "cost", "MetricExpr": "OWN.LOADS:R * cycles / cycles"})
    write(lab.folder, {"abc_core.json": intel_events(("OWN.LOADS", "0x51"))})
    assert lab.stat(SKYLAKE_X, f"{below}:abc_core.json -a -M cost").metrics() == {"cost": 6}


def test_intel_s_files_for_another_cpu_give_a_warning(lab):
    write(lab.folder, INTEL_TREE | {"mapfile.csv": INTEL_TREE["mapfile.csv"].replace("55", "8F")})
    assert "is for the CPU GenuineIntel-6-8F" in lab.stat(
        SKYLAKE_X, "--events-path ABC -a -M thrice").said


@pytest.mark.parametrize("event, constant, formula", [
    ("E.X:c1:e1", "20", "E.X@cmask\\=1\\,edge\\=1@ * 20"),
    ("E.X:u0x80:SUP", "HYPERTHREADING_ON", "E.X@umask\\=0x80@k * #smt_on"),
    ("UNC_CHA_X:c1:filter1=0x40432", "CHAS_PER_SOCKET", "thresh\\=1\\,config1\\=0x4043200000000@"),
    ("UNC_CHA_X:one_unit", "SOCKET_COUNT",
     "(UNC_CHA_X / aggr_nr(UNC_CHA_X)) * (aggr_nr(UNC_CHA_X) / source_count(UNC_CHA_X))"),
    ("PERF_METRICS.RETIRING", "DURATIONTIMEINMILLISECONDS",
     "topdown-retiring * (1000 * duration_time)"),
    ("E.X:percore", "1", "needs Intel's E.X:percore"),
    ("E.X", "NEW_CONSTANT", "needs Intel's NEW_CONSTANT")])
def test_aliases(lab, event, constant, formula):
    write(lab.folder, {"m.json": intel_metrics(
        intel_metric("m", "a * b", {"a": event}, {"b": constant}))})
    assert formula in lab.run(SKYLAKE_X, "explain --events-path m.json m").said


@pytest.mark.parametrize("limit, verdict", [(29, "bad"), (31, "good")])
def test_intel_s_tree_and_thresholds(lab, limit, verdict):
    node = {"Category": "TMA", "UnitOfMeasure": "percent"}
    write(lab.folder, {"m.json": intel_metrics(
        intel_metric("Top", "100 * ( 0.6 * a / a )", {"a": "cycles"}, **node),
        intel_metric("Low", "100 * ( ( 0.6 * c / c ) / 2 )", {"c": "cycles"}, **node, Level=2,
                     ParentCategory="Top", BaseFormula="tma_top / 2", Threshold={
                         "Formula": f"a > {limit} && metric_Top(%) > 50",
                         "ThresholdMetrics": [{"Alias": "a", "Value": "metric_Low(%)"}]}))})
    row = lab.stat(SKYLAKE_X, "--events-path m.json -a -M tma_top_group").row("tma_low")
    assert (row["value"], row["unit"], row["threshold"]) == (pytest.approx(30), "%", verdict)
    said = lab.run(SKYLAKE_X, "explain --events-path m.json tma_low").said
    assert "Formula tma_top / 2 " in said and "level 2: tma_top > tma_low" in said


def test_a_renamed_node_is_in_its_group_once(lab):
    older, newer = (lab.table({"MetricName": name, "MetricExpr": "cycles", "MetricGroup": "G"})
                    for name in ("tma_dram_bound", "tma_l3_miss_bound"))
    assert list(lab.stat(SKYLAKE_X, f"{older} {newer} -a -M G").metrics()) == ["tma_l3_miss_bound"]


@pytest.mark.parametrize("cpuid, revision", [("410fd490", 2), ("410fd493", 3), ("411fd490", 3)])
def test_arm_s_file_is_chosen_by_revision(lab, cpuid, revision):
    write(lab.folder / "arm/data/pmu/cpu/neoverse", {
        "a.json": arm_file(revision=2), "b.json": arm_file(), "c.json": arm_file("0xd4f", 0)})
    said = lab.run(NEOVERSE_N2, f"explain --events-path arm --cpu-model 0x{cpuid} Walks").said
    assert f"{revision} * WALK / WALK" in said


def test_arm_s_file_for_another_core_is_not_used(lab):
    write(lab.folder, {"v2.json": arm_file("0xd4f")})
    assert "it is not used" in lab.stat(NEOVERSE_N2, "--events-path v2.json -M far", status=2).said


def test_the_n2_s_slots_are_not_taken_from_the_wrong_revision(lab):
    document = arm_file(revision=2)
    document["metrics"]["retiring"]["formula"] = "STALL_SLOT / CPU_CYCLES"
    write(lab.folder, {"n2.json": document})
    command = "explain --events-path n2.json --cpu-model 0x410fd49{} Default"
    assert "the later one cannot be measured" in lab.run(NEOVERSE_N2, command.format(3)).said
    assert "the later one cannot be measured" not in lab.run(NEOVERSE_N2, command.format(0)).said


def test_the_drill_follows_arm_s_tree(lab):
    write(lab.folder, {"n2.json": arm_file()})
    said = lab.text(NEOVERSE_N2, "--events-path n2.json --drill").said
    assert "backend_bound (60.0%) > far (80.0%)" in said and "walk_rate" in said
    assert "get-catalog" not in said


def test_perf_s_list(lab):
    write(lab.folder, {"list.json": PERF_LIST})
    run = lab.stat(SKYLAKE_X, "--events-path list.json -a -M lpm_b,CPUs_utilized")
    assert run.metrics()["lpm_twice"] == 200 and run.metrics()["CPUs_utilized"] != 77
    assert 0x51 in {event["code"] & 0xff for event in run.opened}
    assert "0 faults, 0 warnings" in lab.run(SKYLAKE_X, "test list.json").said


@pytest.mark.parametrize("document, message", [
    (intel_metrics(intel_metric("m", "a / z", {"a": "E"})), ":6: m: the Formula has 'z'"),
    (intel_metrics(intel_metric("m", "", {})), ":6: m: Formula is missing"),
    (intel_metrics(intel_metric("m", "a", {}, Events=[{"Name": "E"}])),
     "m: item 1 of Events: Alias is missing"),
    ({"Data": {"E.X": {"MEAN": "slow"}}}, ":3: E.X: MEAN is 'slow'"),
    (arm_file(events={"E": {"code": "many"}}), ":9: E: code is 'many'"),
    (arm_file(part="N2"), ":2: product_configuration: part_num must be a number"),
    (arm_file(groups={}), "decision_tree: far leads to 'Walks'"),
    ([PERF_LIST[1] | {"Encoding": "none"}], ":2: listed.one: Encoding is 'none'"),
    ([{"name": "CPI", "expression": "[cycles] / [instructions]"}], "PerfSpect's metrics"),
    ("cpu/event=0x51,umask=0x01,name='A.B'/,\n", "PerfSpect's events"),
    ("SHORT Loads\n\nEVENTSET\nPMC0 LOADS\n", "a performance group of LIKWID's")])
def test_a_bad_file(lab, document, message):
    write(lab.folder, {"bad.json": document})
    said = lab.stat(NEOVERSE_N2, "--events-path bad.json -e cs", status=22).said
    assert "bad.json" in said and message in said


def test_the_tables_running_out_names_get_catalog(lab):
    assert "get-catalog" in lab.stat(SKYLAKE_X, "-M tma_x87_use", status=2).said
    assert "get-catalog" in lab.stat(SKYLAKE_X, "-e l2_rqsts.all_pf", status=129).said
    assert "get-catalog" in lab.run(SKYLAKE_X, "doctor").said


def get_catalog(root, lab, *arguments, status=0):
    environment = os.environ | SKYLAKE_X.install(lab.folder / f"machine{next(lab.serial)}")
    done = subprocess.run([root / "scripts/get-catalog", "--to", "the tables", *arguments],
                          cwd=lab.folder, env=environment | {"HWMETRIC": str(lab.program)},
                          capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr


def test_get_catalog_installs_each_source_beside_the_others(root, lab):
    write(lab.folder / "intel", INTEL_TREE)
    write(lab.folder, {"arm/data/pmu/cpu/n/n2.json": arm_file(), "list.json": PERF_LIST,
                       "perf": "#!/bin/sh\n[ $1 = list ] && cat list.json || echo perf\n"})
    (lab.folder / "perf").chmod(0o755)
    subprocess.run("git init -q && git add . && git -c user.name=a -c user.email=a commit -qm a",
                   shell=True, cwd=lab.folder / "intel", check=True)
    get_catalog(root, lab, "--from-perf=./perf", f"file://{lab.folder}/intel", "arm")
    assert values(lab, SKYLAKE_X, "'the tables'", "cost,lpm_a") == {"cost": 4.5, "lpm_twice": 200}
    assert values(lab, NEOVERSE_N2, "'the tables'", "far") == {"far": 80}
    lab.stat(NEOVERSE_N2, "--events-path 'the tables' -M lpm_a", status=2)

    write(lab.folder, {"arm/data/pmu/cpu/n/n2.json": arm_file(groups={})})
    assert "leads to 'Walks'" in get_catalog(root, lab, "arm", status=1)
    assert values(lab, NEOVERSE_N2, "'the tables'", "far") == {"far": 80}
    (lab.folder / "empty").mkdir()
    assert "holds no tables" in get_catalog(root, lab, "empty", status=1)


@pytest.mark.slow
def test_compiled_in(root, tmp_path):
    write(tmp_path / "intel", INTEL_TREE)
    write(tmp_path / "arm", {"n2.json": arm_file()})
    build = tmp_path / "build"
    subprocess.run(["meson", "setup", build, root, "-Dauto_features=disabled", "-Dbuildtype=plain",
                    f"-Dcatalog={tmp_path}/intel:{tmp_path}/arm"], check=True, stdout=sys.stderr)
    subprocess.run(["ninja", "-C", build, "hwmetric"], check=True, stdout=sys.stderr)
    for model, name, wanted in (("ABC", "cost", "OWN.LOADS:R"), ("0x410fd493", "far", "level 2")):
        said = subprocess.check_output([build / "hwmetric", "explain", "--events-path", "",
                                        "--cpu-model", model, name], text=True)
        assert wanted in said and "Here it is measured" not in said and "Cannot" not in said


@pytest.mark.parametrize("target", ["-a", "-C 0", "-a --per-core"])
def test_intel_s_number_of_cpus_is_of_the_bucket(lab, target):
    write(lab.folder, {"m.json": intel_metrics(intel_metric(
        "each", "a / b", {"a": "CPU_CLK_UNHALTED.THREAD"},
        {"b": "system.sockets[0].cpus.count * system.socket_count"}))})
    [one] = lab.stat(SKYLAKE_X, "-C 0 -e cycles").counts().values()
    rows = lab.stat(SKYLAKE_X, f"--events-path m.json {target} -M each").select("each")
    assert rows and [row["value"] for row in rows] == approx([one] * len(rows), rel=0.01)
