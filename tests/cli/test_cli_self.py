"""`test --hardware` on this machine's kernel. tests/vpmu has the checks that need a PMU."""

import os

import pytest

from cli_harness import json_lines, metric, write_table

SOFTWARE = "test --hardware --only software"
HARDWARE_FAMILIES = ["counts", "clocks", "multiplexing", "rdpmc", "topdown", "slots", "misses",
                     "bandwidth"]


def checks(tool, *arguments, status=0):
    header, *rows = json_lines(tool(*arguments, "--format=json", status=status).stdout)
    assert header["kind"] == "header"
    return {row["check"]: row for row in rows}


def failed(rows):
    return [row["name"] for row in rows.values() if row["result"] == "fail"]


def test_the_header_is_fit_for_a_bug_report(hw, tmp_path, monkeypatch):
    monkeypatch.setenv("PERF_CPUID", "AuthenticAMD-25-11-1")
    write_table(tmp_path / "mine/more.json", metric("one", "1"))
    header = json_lines(hw(SOFTWARE, "--format=json --events-path mine").stdout)[0]
    assert (header["schema"], header["version"]) == ("hwmetric-test", 1)
    assert (header["cpuid"], header["cpuid_forced"]) == ("AuthenticAMD-25-11-1", True)
    assert header["kernel"] == f"{os.uname().release} {os.uname().machine}"
    assert "amdzen4 (built in)" in header["tables"]
    assert any("mine" in table and "drop-in" in table for table in header["tables"])


def test_the_software_events_pass(hw):
    rows = checks(hw, SOFTWARE)
    for name in ("software.task_clock", "software.page_faults", "software.metric"):
        assert rows[name]["result"] == "pass"
        assert rows[name]["expected"] and rows[name]["got"] and rows[name]["meaning"]
        assert all(value["low"] <= value["value"] <= value["high"]
                   for value in rows[name]["values"])


def test_root_counts_the_context_switches(hw, as_root):
    assert checks(hw, SOFTWARE)["software.context_switches"]["result"] == "pass"


def test_no_privileges_are_needed(unprivileged):
    rows = checks(unprivileged, SOFTWARE)
    assert rows["software.page_faults"]["result"] == "pass"
    assert rows["software.context_switches"]["result"] == "skip"
    assert "kernel mode" in rows["software.context_switches"]["reason"]


def test_without_a_pmu_the_rest_is_skipped_with_the_reason(hw, without_pmu):
    rows = checks(hw, "test --hardware")
    assert {name: (row["result"], row["reason"]) for name, row in rows.items()
            if not name.startswith("software.")} == dict.fromkeys(
        HARDWARE_FAMILIES, ("skip", "this machine exposes no hardware counters"))


@pytest.mark.parametrize("formula", [
    "2 * faults * 1e9 / task\\-clock",
    "faults / alignment\\-faults",  # no value, though every event was counted
])
def test_a_wrong_formula_fails_by_name(hw, tmp_path, formula):
    write_table(tmp_path / "wrong.json", metric("page_faults_per_second", formula))
    rows = checks(hw, SOFTWARE, "wrong.json", status=1)
    assert failed(rows) == ["page_faults_per_second"]
    assert "faults" in rows["software.metric"]["events"][0]


def test_text_says_what_failed_in_80_columns(hw, tmp_path):
    write_table(tmp_path / "wrong.json", metric("page_faults_per_second", "0 * faults"))
    lines = hw(SOFTWARE, "--events-path wrong.json", status=1).stdout.splitlines()
    at = next(n for n, line in enumerate(lines) if line.startswith("FAIL"))
    assert lines[at].startswith("FAIL  software.metric: page_faults_per_second")
    assert [line.split()[0] for line in lines[at + 1:at + 5]] == [
        "expected", "got", "events", "meaning"]
    assert lines[-1] == "Failed: page_faults_per_second"
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("arguments, status, message", [
    ("--hardware --only count", 129, "no family of checks is named 'count'; they are software,"),
    ("--hardware --format csv", 129, "--format takes text or json, not 'csv'"),
    ("--format json", 129, "--format needs --hardware"),
    ("--only counts", 129, "--only needs --hardware"),
    ("--hardware --cpu-model skylake", 22, "takes no --cpu-model"),
    ("--hardware absent.json", None, "absent.json"),
])
def test_bad_options_are_named(tool, arguments, status, message):
    done = tool("test", arguments, status=status)
    assert done.returncode and message in done.stderr
    assert not done.stdout


def test_doctor_points_to_it(tool):
    assert "hwmetric test --hardware" in tool("doctor").stdout
