"""Numbers that contradict each other are marked, in every format; those that agree are not."""

import csv
import errno
import json
import re

import pytest
from fake_machine import lasting
from fake_models import (ALDER_LAKE, NEOVERSE_N2, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4, of_slots,
                         uncore)
from pytest import approx

LEVELS = "-M TopdownL1,TopdownL2"
# Memory is 117% of a back end of 35%, which leaves -82% for the core.
IMPOSSIBLE = ZEN_4.with_pmu("cpu", rates={0xa2d6: 1.336e9})
# Latency is 60% in a front end of 44%, and the rest is cut off at 0.
LARGE_CHILD = SAPPHIRE_RAPIDS.with_pmu("cpu", rates=of_slots(
    {0x600019c: 61 / 6, 0x19c: 45, 0x2a4: 15, 0x10a4: 10}))
BAD_SUM = ZEN_4.but(threads=2).with_pmu("cpu", rates=of_slots({0x100001ea0: 65}))


def doubts(run, **fields):
    return {row["name"]: row["reason_code"] for row in run.rows
            if row.get("value") is not None and row["reason_code"]
            and all(row[key] == value for key, value in fields.items())}


@pytest.mark.parametrize("options", ["", "-a", "-a --per-socket", "-r 2", "--passes"])
@pytest.mark.parametrize("machine", [
    SAPPHIRE_RAPIDS, SKYLAKE_X, ALDER_LAKE, ZEN_4.with_pmu("cpu", rates={0xc2: 3e8}),
    NEOVERSE_N2.with_pmu("armv8_pmuv3_0", rates={0x21: 3e8})], ids=lambda machine: machine.cpuid)
def test_a_sound_machine_gives_no_doubt(lab, machine, options):
    assert doubts(lab.stat(machine, f"-M TopdownL1,Default {options}", lasting(100))) == {}


@pytest.mark.parametrize("options", ["", "-r 2", "--passes", "-I 60000"])
def test_a_child_that_is_larger_than_its_parent(lab, options):
    run = lab.stat(LARGE_CHILD, f"{LEVELS} {options}")
    assert doubts(run) == {"tma_fetch_latency": "exceeds_parent"}


def test_no_verdict_rests_on_it(lab):
    said = lab.text(LARGE_CHILD, LEVELS).said
    assert "tma_fetch_latency 60.0% in doubt" in said
    assert "Bottleneck: tma_frontend_bound" in said and "> tma_fetch" not in said
    said = lab.text(LARGE_CHILD, "--drill").said
    assert "Path: tma_frontend_bound (44.0%)" in said and "> tma_fetch" not in said


def test_children_that_add_up_to_more_than_their_parent(lab):
    table = lab.table(*(
        {"MetricName": name, "MetricExpr": str(share), "ScaleUnit": "100%", "MetricGroup": groups}
        for name, share, groups in [("whole", 0.4, "Mine;TopdownL1"),
                                    ("one", 0.3, "Mine;TopdownL2;whole_group"),
                                    ("two", 0.3, "Mine;TopdownL2;whole_group"),
                                    ("stalls", 0.9, "Mine;TopdownL3;one_group")]))
    assert doubts(lab.stat(ZEN_4, f"{table} -M Mine")) == {"one": "bad_sum", "two": "bad_sum"}


def test_level_1_that_does_not_add_up(lab):
    run = lab.stat(BAD_SUM, "-M TopdownL1")
    assert doubts(run) == dict.fromkeys(run.metrics(), "bad_sum")


def test_level_1_may_fall_short_by_a_node_that_has_no_value(lab):
    contended = ZEN_4.but(threads=2).with_pmu("cpu", refused={0x1000060a0: errno.ENOENT},
                                              rates=of_slots({0x100001ea0: 10}))
    run = lab.stat(contended, "-M TopdownL1")
    assert run.metrics()["smt_contention"] is None and doubts(run) == {}
    assert sum(filter(None, run.metrics().values())) == approx(70)


def test_each_tree_adds_up_by_itself(lab):
    assert doubts(lab.stat(ZEN_4, "-M TopdownL1:u,TopdownL1:k")) == {}


def test_a_percentage_of_a_steady_clock_is_no_share(lab):
    table = lab.table(*(
        {"MetricName": name, "MetricExpr": formula, "ScaleUnit": "100%", "MetricGroup": "Mine"}
        for name, formula in [("missed", "instructions / cycles"),
                              ("turbo", "2 * cycles / msr@tsc@"),
                              ("busy", r"task\-clock / duration_time")]))
    assert doubts(lab.stat(SAPPHIRE_RAPIDS, f"{table} -M Mine")) == {"missed": "out_of_range"}


ODD = {"backend_bound_memory", "backend_bound_cpu"}


@pytest.mark.parametrize("options", ["", "-I 60000"])
def test_text_marks_each_row(lab, options):
    output = lab.text(IMPOSSIBLE, f"{LEVELS} {options}").output
    assert set(re.findall(r"(\w*bound\w*)[ \d.%±-]+out of range", output)) == ODD
    assert "in doubt: backend_bound_" in output


@pytest.mark.parametrize("options", ["", "-I 60000"])
def test_columns_have_a_question_mark(lab, options):
    output = lab.text(IMPOSSIBLE, f"{LEVELS} --metric-only {options}").output
    assert sorted(re.findall(r"(\S+) ±\S+\?", output)) == ["-81.9", "116.9"]
    assert "in doubt: backend_bound_" in output


def test_our_formats_have_the_code(lab):
    assert doubts(lab.stat(IMPOSSIBLE, LEVELS)) == dict.fromkeys(ODD, "out_of_range")
    rows = csv.DictReader(lab.text(IMPOSSIBLE, f"{LEVELS} --format csv").output.splitlines())
    assert {row["name"] for row in rows if row["reason_code"] == "out_of_range"} == ODD


def test_perfs_json_has_the_code(lab):
    rows = lab.text(IMPOSSIBLE, f"{LEVELS} -j").rows
    assert {row["metric-name"] for row in rows if row.get("metric-doubt") and row["reason"]} == ODD


@pytest.mark.parametrize("form", ["-x,", "-x, --metric-only", "-j --metric-only", "-x, -I 60000"])
def test_a_format_with_no_field_for_it_keeps_its_layout(lab, form):
    def layout(run):
        return [re.sub(r"-?[\d.]+", "0", line) for line in run.output.splitlines()
                if not line.startswith(("# started", "# in doubt"))]

    run = lab.text(IMPOSSIBLE, f"{LEVELS} {form}")
    assert layout(run) == layout(lab.text(ZEN_4, f"{LEVELS} {form}"))
    [comment] = re.findall(r"^# in doubt.*", run.raw, re.M)
    assert set(re.findall(r"backend\w+", comment)) == ODD
    assert (comment in run.output) == form.startswith("-x")


def test_json_on_standard_error_stays_json(lab):
    run = lab.run(IMPOSSIBLE, f"stat {LEVELS} -j --metric-only -- sh -c '{lasting(1000)}'")
    [row] = map(json.loads, run.raw.splitlines())
    assert any("in doubt" in note and "backend_bound_cpu" in note for note in row["notes"])


def test_a_recording_and_its_page(lab):
    lab.intervals(IMPOSSIBLE, f"{LEVELS} --save run.hwm", 3)
    assert set(doubts(lab.run(ZEN_4, "report --format json run.hwm"))) == ODD
    page = lab.run(ZEN_4, "report --html /dev/stdout run.hwm").raw
    assert page.count("In doubt: ") == page.count("Ringed points") == 2
    assert "Bottleneck: backend_bound.<" in page


def test_a_sum_that_lacks_an_instance_has_no_value(lab):
    machine = SAPPHIRE_RAPIDS.with_pmu("uncore_imc_1", refused={0xcf05: errno.EINVAL})
    assert lab.stat(machine, "-a -e cycles -M memory_bandwidth_read").metrics() == {
        "memory_bandwidth_read": None}


def busy(lab, tsc):
    return lab.table({"MetricName": "busy", "Unit": "cpu_core", "MetricExpr": f"cycles / {tsc}"})


@pytest.mark.parametrize("target", ["", "-a", "-C 1-2", "-a --per-socket"])
def test_inputs_that_cover_different_cpus(lab, target):
    row = lab.stat(ALDER_LAKE, f"{busy(lab, 'msr@tsc@')} -M busy {target}").row("busy")
    assert row["reason_code"] == "different_cpus" and "cpu=cpu_core" in row["reason"]


@pytest.mark.parametrize("tsc, target", [
    (r"msr@tsc\,cpu\=cpu_core@", "-a"), ("msr@tsc@", "-C 0-1"), ("msr@tsc@", "-a -A")])
def test_inputs_that_cover_the_same_cpus(lab, tsc, target):
    run = lab.stat(ALDER_LAKE, f"{busy(lab, tsc)} -M busy {target}")
    assert doubts(run) == {} and run.select("busy")[0]["value"] == approx(1)


def with_nodes(machine, *nodes):
    folder = "sys/devices/system/node"
    return machine.but(files={f"{folder}/online": f"0-{len(nodes) - 1}", **{
        f"{folder}/node{node}/cpulist": cpus for node, cpus in enumerate(nodes)}})


CLUSTERED = with_nodes(SAPPHIRE_RAPIDS, "0-1", "2-3", "4-5", "6-7")
BANDWIDTH = "-a -M memory_bandwidth_read"


@pytest.mark.parametrize("buckets", ["--per-node", "--per-core"])
def test_a_sockets_count_is_not_passed_off_as_a_smaller_buckets(lab, buckets):
    rows = lab.stat(CLUSTERED, f"{BANDWIDTH} {buckets}").select("memory_bandwidth_read")
    assert [row["reason_code"] for row in rows] == ["whole_socket"] * 2
    lab.stat(CLUSTERED, f"{BANDWIDTH} --save run.hwm")
    report = lab.run(ZEN_4, f"report --format json {buckets} run.hwm")
    assert report.select("memory_bandwidth_read") == rows


@pytest.mark.parametrize("form, mark", [
    ("", r"event=5/ +\(in doubt\)"), ("-x,", r"(?m)^# in doubt: .* of N0"),
    ("-j", '"counter-doubt" ?: "whole_socket"'), ("--format json", '"whole_socket"'),
    ("--format csv", ",whole_socket"), ("--html /dev/stdout", "In doubt: ")])
def test_a_count_in_doubt_is_marked_in_every_format(lab, form, mark):
    lab.stat(CLUSTERED, "-a -e uncore_imc/event=5/ --save run.hwm")
    assert re.search(mark, lab.run(ZEN_4, f"report --per-node run.hwm {form}").raw)
    assert not re.search(mark, lab.run(ZEN_4, f"report --per-socket run.hwm {form}").raw)


@pytest.mark.parametrize("machine, buckets", [
    (CLUSTERED, ""), (CLUSTERED, "--per-socket"), (SAPPHIRE_RAPIDS, "--per-node")])
def test_a_bucket_that_holds_the_socket(lab, machine, buckets):
    assert doubts(lab.stat(machine, f"{BANDWIDTH} {buckets}")) == {}


@pytest.mark.parametrize("pmus", [
    [uncore("memory", 30, (0, 2, 4, 6))],
    [uncore(f"memory_{node}", 30 + node, (2 * node,),
            files={"associated_cpus": f"{2 * node}-{2 * node + 1}"}) for node in range(4)]])
def test_instances_that_can_be_mapped_are_given_by_node(lab, pmus):
    run = lab.stat(CLUSTERED.plus(*pmus), "-a --per-node -e memory/event=1/")
    assert doubts(run) == {}
    assert [row["bucket"] for row in run.rows if row["kind"] == "event"] == ["N0", "N1", "N2", "N3"]


def test_a_report_by_cpu_doubts_what_counts_the_whole_core(lab):
    lab.stat(SKYLAKE_X.but(threads=2), "-a -M TopdownL1 --save run.hwm")
    assert doubts(lab.run(ZEN_4, "report --format json run.hwm")) == {}
    by_cpu = lab.run(ZEN_4, "report -A --format json run.hwm")
    assert doubts(by_cpu, bucket="CPU0", kind="metric") == dict.fromkeys(
        by_cpu.metrics(), "whole_core")
    assert "Bottleneck:" not in lab.run(ZEN_4, "report -A run.hwm").said


def test_a_core_type_that_others_hid_is_a_guess(lab):
    machine = ALDER_LAKE.with_pmu("cpu_core", seized_at=500)
    assert set(doubts(lab.stat(machine, "-e branches")).values()) == {"core_type_unknown"}
    assert doubts(lab.stat(ALDER_LAKE, "-e branches")) == {}


def test_the_time_on_a_core_type_is_a_mean_over_repeats(lab):
    def lines(machine):
        lab.stat(machine, "-r 2 -e branches --save run.hwm", lasting(100))
        return (lab.folder / "run.hwm").read_text().splitlines(keepends=True)

    # The fake kernel is the same in every run, so the second is taken from another recording.
    moved = ALDER_LAKE.with_pmu("cpu_core", task_share=0.1).with_pmu("cpu_atom", task_share=0.9)
    (lab.folder / "both.hwm").write_text("".join(lines(ALDER_LAKE)[:-2] + lines(moved)[-2:]))
    rows = lab.run(ALDER_LAKE, "report -j both.hwm").rows
    assert [row["time-share"] for row in rows] == approx([0.4, 0.6])


@pytest.mark.parametrize("machine", [SAPPHIRE_RAPIDS, ZEN_4], ids=["intel", "amd"])
@pytest.mark.parametrize("target", ["", "-a"])
def test_top_down_can_be_pinned(lab, machine, target):
    run = lab.stat(machine, f"{target} -M TopdownL1:D")
    plain = lab.stat(machine, f"{target} -M TopdownL1")
    assert list(run.metrics().values()) == approx(list(plain.metrics().values()))
    assert any(event["pinned"] for event in run.opened)


@pytest.mark.parametrize("machine, metrics", [(ZEN_4, "TopdownL1:u,TopdownL1:k"),
                                              (ALDER_LAKE, "TopdownL1")])
def test_no_two_columns_have_one_name(lab, machine, metrics):
    output = lab.text(machine, f"-x, --metric-only -M {metrics}").output
    names = output.splitlines()[-2].rstrip(",").split(",")
    assert len(set(names)) == len(names) >= 8
