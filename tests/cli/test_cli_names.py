"""A thread's, cgroup's or metric's name stays text in every format, whatever it holds."""

import csv
import html
import io
import json
import os
from pathlib import Path

import pytest
from cli_harness import json_lines, metric, write_table

# As given; as JSON has it; as the formats for people and spreadsheets have it.
NAMES = {
    "quote": (b'a"b\\', 'a"b\\', 'a"b\\'),
    "comma": (b"a,b", "a,b", "a,b"),
    "markup": (b"<script>", "<script>", "<script>"),
    "escape": (b"a\x1b[2Jb", "a\x1b[2Jb", r"a\x1b[2Jb"),
    "not-utf-8": (b"a\xffb", "a\ufffdb", r"a\xffb"),
    "formula": (b"=1+1", "=1+1", "=1+1"),
    "accent": ("é".encode(), "é", "é"),
}


def check_every_format(hw, arguments, in_json, in_text):
    hw("stat --save saved", arguments)
    for form in ("-j", "--format=json"):
        rows = json_lines(hw("stat", form, arguments).stderr)
        assert any(in_json in str(value) for row in rows for value in row.values()), rows
    for form, width in (("-x,", None), ("--format=csv", 20)):
        lines = hw("stat", form, arguments).stderr.splitlines(keepends=True)
        rows = list(csv.reader(io.StringIO("".join(line for line in lines if line[0] != "#"))))
        cells = [cell for row in rows for cell in row]
        assert any(in_text in cell for cell in cells), rows
        assert not any(cell.startswith("=") for cell in cells)
        assert {len(row) for row in rows} == {width or len(rows[0])}
    text = hw("stat", arguments).stderr
    assert in_text in text and "\033" not in text
    hw("report saved --html page")
    page = Path("page").read_text(encoding="utf-8")
    assert "<script" not in page and "\033" not in page
    assert in_text in html.unescape(page) or in_json in html.unescape(page)


@pytest.mark.parametrize("kind", NAMES)
def test_a_thread(hw, workload, tmp_path, kind):
    given, *shown = NAMES[kind]
    link = tmp_path / os.fsdecode(given)
    link.symlink_to(workload.path)
    with type(workload)(link).paused("wait 0") as task:
        check_every_format(hw, ["-e", "faults", "--per-thread", "-p", task.pid, "true"], *shown)


@pytest.mark.parametrize("kind", NAMES)
def test_a_cgroup(hw, cgroup, kind):
    given, *shown = NAMES[kind]
    parent = cgroup(os.fsdecode(given)).path.parent.name
    check_every_format(hw, f"-e cs --for-each-cgroup {parent}/.* true", *shown)


@pytest.mark.parametrize("kind", [kind for kind in NAMES if kind != "not-utf-8"])
def test_a_metric(hw, tmp_path, kind):
    given, in_json, in_text = NAMES[kind]
    table = write_table(tmp_path / "t.json", metric(given.decode(), "faults", MetricGroup="Odd"))
    options = ["--events-path", table, "-M", "Odd"]
    check_every_format(hw, [*options, "true"], in_json, in_text)
    assert in_json in [item.get("MetricName") for item in hw.listed(options[:2], "metric")]
    assert "\033" not in hw("list --details metric", options[:2]).stdout
    compared = json.loads(hw("compare -j -r 2", options, "true true").stdout)
    assert in_json in [row["name"] for row in compared["results"]]
    markdown = hw("compare --markdown -r 2", options, "true true").stdout
    assert "<script" not in markdown and in_text in html.unescape(markdown)
