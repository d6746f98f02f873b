"""list, explain, test and doctor."""

import os
import re
from pathlib import Path

import pytest
from cli_harness import metric, topdown_share, write_table


def names(tool, *arguments):
    return tool("list --raw-dump", *arguments).stdout.split()


@pytest.mark.parametrize("selector, present, absent", [
    ("sw", "page-faults", "CPUs_utilized"), ("tool", "memory_rss", "page-faults"),
    ("metric", "CPUs_utilized", "page-faults"), ("metricgroup", "Footprint", "CPUs_utilized"),
    ("hw --cpu-model skylakex", "instructions", "page-faults"),
    ("cache --cpu-model skylakex", "l1-dcache-load-misses", "instructions")])
def test_selectors(tool, selector, present, absent):
    listed = [name.lower() for name in names(tool, selector)]
    assert present.lower() in listed and absent.lower() not in listed


def test_globs_and_words(tool):
    assert names(tool, "m??or-*") == ["major-faults", "minor-faults"]
    assert "net_tx_bytes" in names(tool, "tx_bytes")
    assert tool("list no-such-thing").stderr.startswith("hwmetric: nothing matches; ")


@pytest.fixture
def table(tmp_path):
    return ["--events-path", write_table(
        tmp_path / "t.json",
        {"EventName": "mine.new", "Unit": "software", "ConfigCode": "2",
         "BriefDescription": "In brief", "PublicDescription": "At length"},
        {"EventName": "mine.old", "Unit": "software", "ConfigCode": "2", "Deprecated": "1"},
        metric("inner", "mine.new * 2"), metric("absent", r"nowhere@event\=1@"),
        metric("outer", "inner / duration_time", MetricThreshold="outer > 5", MetricGroup="A;B",
               ScaleUnit="100%", BriefDescription="The outer one"))]


@pytest.mark.parametrize("flag, present, absent", [
    ("", "In brief", "At length"), ("--no-desc", "mine.new", "In brief"),
    ("-v", "At length", "config=2"), ("--details", "config=2", "mine.old"),
    ("--deprecated", "mine.old", "At length"), ("--unit tool", "", "mine.new")])
def test_list_flags(tool, table, flag, present, absent):
    text = tool("list", table, flag, "mine.*").stdout
    assert present in text and absent not in text


def test_list_json_has_perfs_keys_and_an_entry_for_each_group(tool, table):
    listed = tool.listed(table, "outer")
    assert [item["MetricGroup"] for item in listed] == ["A", "B"]
    assert listed[0].items() >= {
        "MetricName": "outer", "MetricExpr": "inner / duration_time", "ScaleUnit": "100%",
        "MetricThreshold": "outer > 5", "BriefDescription": "The outer one"}.items()
    assert all(isinstance(value, str) for item in tool.listed() for value in item.values())


def test_list_to_a_file(tool):
    assert tool("list sw -o out").stdout == "" and Path("out").read_text() == tool("list sw").stdout


def test_list_marks_what_cannot_be_measured(tool, table):
    assert "needs the PMU nowhere" in " ".join(tool("list absent", table).stdout.split())


@pytest.mark.parametrize("model", ["skylakex", "alderlake", "amdzen4", "GenuineIntel-6-8F-4"])
def test_list_for_another_cpu(tool, model):
    assert {"TopdownL1", "TopdownL2"} <= set(names(tool, "metricgroup --cpu-model", model))


def test_an_unknown_model_gets_the_nearest(tool):
    assert "did you mean amdzen4" in tool("list --cpu-model amdzen4x", status=22).stderr


def test_explain_unfolds_the_formula(tool, table):
    text = tool("explain outer", table).stdout
    for part in ("The outer one", "inner / duration_time", "inner = mine.new * 2", "config=",
                 "outer > 5", "t.json:6"):
        assert part in text


def test_explain_unfolds_the_formula_that_is_measured(tool, tmp_path):
    write_table(tmp_path / "t.json", metric("outer", "2 * inner"),
                metric("inner", "no_such_event", FallbackExpr="3 * innermost"),
                metric("innermost", "faults"))
    text = tool("explain outer --events-path t.json").stdout
    assert "inner = 3 * innermost\n    innermost = faults" in text and "no_such_event" not in text


def test_explain_names_the_events_of_what_cannot_be_measured(tool, tmp_path):
    write_table(tmp_path / "t.json", metric("outer", "inner / faults"),
                metric("inner", "no_such_event + cs"))
    text = tool("explain outer --events-path t.json").stdout
    assert "inner = no_such_event + cs" in text
    assert re.search(r"Events\n  faults .*\n  no_such_event *\n  cs ", text)


def test_explain_gives_the_place_in_the_tree(tool, tmp_path):
    write_table(tmp_path / "t.json", topdown_share("upper", 50),
                topdown_share("middle", 30, "upper", 2), topdown_share("lower", 10, "middle", 3))
    assert re.search(r"upper.*middle.*lower", tool("explain middle --events-path t.json").stdout,
                     re.DOTALL)


def test_explain_for_another_cpu(tool):
    text = tool("explain --cpu-model sapphirerapids tma_memory_bound").stdout
    assert "topdown-mem-bound" in text and "0x87" in text
    assert re.search(r"Defined in\n.*\.json", text)


def test_explain_an_unknown_metric(tool):
    assert "did you mean CPUs_utilized?" in tool("explain CPU_utilized", status=2).stderr


def test_the_compiled_tables_have_no_faults(tool):
    assert re.search(r"[1-9]\d* events, [1-9]\d* metrics: 0 faults", tool("test").stdout)


@pytest.mark.parametrize("entries, message", [
    ([metric("m", "1 +")], "t.json:2: m: unexpected end"),
    ([metric("m", "nonsense / 2")], "t.json:2: m: nonsense is no event, metric or literal"),
    ([metric("m", "cs", MetricThreshold="nonsense > 1")], "t.json:2: m: nonsense is no event"),
    ([metric("m", "cs / 0")], "t.json:2: m: has no value on sample counts: division by zero"),
    ([metric("m", "cs"), metric("m", "faults")], "is defined twice"),
    ([{"EventName": "e", "Unit": "software", "ConfigCode": "2", "DividedBy": "nonsense"}],
     "t.json:2: e: DividedBy names nonsense, which is no event"),
])
def test_a_broken_table_fails(tool, tmp_path, entries, message):
    write_table(tmp_path / "t.json", *entries)
    text = tool("test t.json", status=1).stdout
    assert message in text and ": 1 fault," in text


def test_every_model_of_a_tree_is_checked_and_every_fault_listed(tool, tmp_path):
    write_table(tmp_path / "x86/one/m.json", metric("m", "1 +"))
    (tmp_path / "x86/mapfile.csv").write_text(
        "Invented-1-1,v1,one,core\nInvented-1-2,v1,two,core\n")
    text = tool("test .", status=1).stdout
    assert "one/m.json:2: m:" in text and "mapfile.csv:2: the row points to" in text


def test_a_folder_with_no_tables_fails(tool):
    assert "holds no tables" in tool("test .", status=1).stdout


def test_doctor_describes_the_machine(tool):
    text = tool("doctor").stdout
    for heading in ("CPU", "Tables", "PMUs", "Permissions", "Counters", "NMI watchdog", "Guest",
                    "Container"):
        assert re.search(rf"^{heading}  +\S", text, re.MULTILINE), heading
    assert f"{os.sysconf('SC_NPROCESSORS_ONLN')} CPU" in text


def test_doctor_says_why_there_are_no_counters(hw, without_pmu):
    assert "exposes no hardware counters" in hw("doctor").stdout


def test_doctor_tells_an_unprivileged_user_the_fix(unprivileged):
    text = " ".join(unprivileged("doctor").stdout.split())
    assert "Whole CPUs: no" in text and re.search(r"perf_event_paranoid=\d", text)


def test_doctor_names_the_table_that_matched(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("PERF_CPUID", "Invented-1-1-0")
    write_table(tmp_path / "x86/mine/m.json", metric("m", "cs"))
    (tmp_path / "x86/mapfile.csv").write_text("Invented-1-1,v1,mine,core\n")
    text = tool("doctor --events-path x86").stdout
    assert "Invented-1-1-0" in text and "x86/mine" in text
