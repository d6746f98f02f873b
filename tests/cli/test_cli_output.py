"""The output formats, where they go, and what happens when they cannot be written."""

import csv
import fcntl
import io
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from cli_harness import Rows, csv_lines, json_lines, metric, write_table
from pytest import approx

COLUMNS = ("version kind time bucket cgroup name pmu value unit coverage together threshold spread "
           "runs reason reason_code low high path common_name").split()
PERF_KEYS = ["counter-value", "unit", "event", "event-runtime", "pcnt-running"]


@pytest.fixture
def fixed(tmp_path):
    """Options for metrics whose values are the same in every run."""
    return ["--events-path", write_table(
        tmp_path / "fixed.json",
        metric("big", "1234567.25 * faults / faults", MetricGroup="Fixed"),
        metric("minus", "-2.5 * faults / faults", MetricGroup="Fixed"),
        metric("share", "0.125 * faults / faults", MetricGroup="Fixed", ScaleUnit="100%",
               MetricThreshold="share > 0.1")), "-M", "Fixed"]


def test_results_go_to_standard_error_and_the_workload_keeps_standard_output(hw):
    done = hw("stat -e faults echo hello")
    assert done.stdout == "hello\n" and "Performance counter stats for 'echo hello'" in done.stderr


@pytest.mark.parametrize("flag, separator", [(",", ","), (";", ";"), ("::", "::"), ("\\t", "\t")])
def test_perf_csv_fields(hw, flag, separator):
    clock, faults, absent = csv_lines(hw(
        "stat -x", [flag], "-e task-clock,faults,software/config=999/ true").stderr, separator)
    assert re.fullmatch(r"\d+\.\d\d msec task-clock(:u)? \d+ 100\.00  ", " ".join(clock))
    assert re.fullmatch(r"\d+  faults(:u)? \d+ 100\.00  ", " ".join(faults))
    assert absent[0] == "<not supported>" and len(absent) == 7


def test_perf_csv_metrics(hw, fixed):
    lines = csv_lines(hw("stat -x,", fixed, "true").stderr)
    assert [line[5:] for line in lines] == \
        [["1234567.25", "big"], ["-2.50", "minus"], ["12.5", "%  share"]]
    assert lines[1][:5] == [""] * 5


def test_perf_csv_with_repeats_has_the_spread_before_the_run_time(hw, fixed):
    lines = csv_lines(hw("stat -x, -r 2", fixed, "true").stderr)
    assert [len(line) for line in lines] == [8] * 3 and re.fullmatch(r"\d+\.\d\d%", lines[0][3])


def test_perf_json_keys(hw, fixed):
    first, _, last = json_lines(hw("stat -j", fixed, "true").stderr)
    assert list(first)[:5] == PERF_KEYS and re.fullmatch(r"\d+\.0{6}", first["counter-value"])
    assert (first["metric-value"], first["metric-name"]) == ("1234567.250000", "big")
    assert (last["metric-value"], last["metric-unit"], last["metric-threshold"]) == \
        ("12.500000", "%  share", "bad")


@pytest.mark.parametrize("flag, verdict", [("", "bad"), ("--metric-no-threshold", None)])
def test_events_for_a_threshold_alone_can_be_left_out(hw, tmp_path, flag, verdict):
    write_table(tmp_path / "t.json", metric("m", "duration_time", MetricThreshold="faults > 0"))
    rows = hw.stat("--events-path t.json -M m", flag, "true")
    assert rows.one("m")["threshold"] == verdict


def test_metric_only(hw, fixed):
    assert csv_lines(hw("stat --metric-only -x,", fixed, "true").stderr) == \
        [["big", "minus", "%  share", ""], ["1234567.25", "-2.50", "12.5", ""]]
    (row,) = json_lines(hw("stat --metric-only -j", fixed, "true").stderr)
    assert (row["big"], row["minus"], row["%  share"]) == ("1234567.25", "-2.50", "12.5")
    assert hw.stat("--metric-only", fixed, "true").names("event") == []


def test_counts_follow_metrics_only_when_verbose(hw, fixed):
    assert "faults" not in hw("stat", fixed, "true").stderr
    assert "faults" in hw("stat -v", fixed, "true").stderr


def test_our_json_has_a_header_numbers_and_reasons(hw, fixed):
    header, *rows = everything = hw.stat(fixed, "-e software/config=999,name=absent/ true")
    assert (header["schema"], header["version"], header["target"]) == ("hwmetric-stat", 1, "'true'")
    assert all(list(row) == COLUMNS[1:] for row in rows)
    assert all((row["value"] is None) == (row["reason"] is not None) for row in rows)
    share = everything.one("share")
    assert (share["value"], share["unit"], share["threshold"]) == (12.5, "%", "bad")
    assert everything.value("absent") is None


def test_our_csv_has_the_same_columns(hw, fixed):
    reader = csv.DictReader(io.StringIO(hw("stat --format=csv", fixed, "true").stderr))
    assert {row["name"]: row["value"] for row in reader if row["kind"] == "metric"} == \
        {"big": "1234567.25", "minus": "-2.5", "share": "12.5"}
    assert reader.fieldnames == COLUMNS


@pytest.mark.parametrize("flag, text", [("-B", "1,234,567"), ("--no-big-num", "1234567"),
                                        ("", "1234567")])
def test_big_numbers(hw, fixed, flag, text):
    assert text in hw("stat", flag, fixed, "true").stderr


def test_quiet(hw):
    assert hw("stat --quiet true").stderr == ""


@pytest.mark.parametrize("form", ["", "-x,", "-j", "--format=json", "--format=csv"])
def test_hide_zero_events(hw, form):
    text = hw("stat --hide-zero-events -e page-faults,dummy", form, "true").stderr
    assert "page-faults" in text and "dummy" not in text


def test_a_file_is_replaced_unless_appended_to(hw):
    for flag, runs in (("", 1), ("--append", 2), ("", 1)):
        hw("stat -x, -o out -e faults", flag, "true")
        assert re.fullmatch(r"(# started on .*\n\n\d+,,faults.*\n)" * runs, Path("out").read_text())


def test_log_fd(hw):
    with open("log", "w") as log:
        done = hw(f"stat -j --log-fd {log.fileno()} -e faults true", pass_fds=[log.fileno()])
    assert "faults" not in done.stderr and len(json_lines(Path("log").read_text())) == 1


@pytest.fixture(scope="module")
def decimal_comma(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    if not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("needs the sources of the locales (Debian's package 'locales')")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    settings = ["env", f"LOCPATH={folder}", "LC_ALL=de_DE"]
    assert subprocess.check_output([*settings, "locale", "decimal_point"]) == b",\n"
    return settings


@pytest.mark.parametrize("form", ["-j", "-x,", "--format=json", "--format=csv"])
def test_the_locale_changes_no_byte(hw, fixed, decimal_comma, form):
    german = hw.under(decimal_comma)
    live = german("stat --save saved --log-fd 1", form, fixed, "-e task-clock true").stdout
    assert "12.5" in live
    for program in (hw.under("env LC_ALL=C"), german):
        assert program("report saved", form).stdout == live


@pytest.mark.parametrize("options", ["-o /dev/full", "-j -o /dev/full", "--save /dev/full",
                                     "-I 10 -x, -o /dev/full"])
def test_a_full_disk_is_an_error(hw, options):
    assert "cannot write /dev/full: No space left on device" in \
        hw("stat", options, "true", status=1).stderr


@pytest.mark.parametrize("command", ["list", "explain CPUs_utilized", "doctor", "test", "--help",
                                     "--version", "stat --help", "stat --dry-run"])
def test_every_command_notices_a_full_disk(tool, command):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in tool(command, stdout=full, status=1).stderr


def test_a_full_standard_error_shows_in_the_status(hw):
    with open("/dev/full", "w") as full:
        assert hw("stat true", stderr=full, status=None).returncode == 1


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with open(reader) as ours, open(writer, "w") as theirs:
        yield ours, theirs


def test_a_slow_reader_loses_nothing(hw, workload, pipe):
    with hw.start("stat -I 1 --summary --format=json --log-fd 1 -e faults",
                  workload("children 20 touch 100 sleep 3"), stdout=pipe[1]) as run:
        pipe[1].close()
        time.sleep(0.2)  # the pipe fills up
        *intervals, total = Rows(json_lines(pipe[0].read())).values("faults")
        assert run.wait() == 0
    assert sum(filter(None, intervals)) == total == approx(2500, abs=500)
