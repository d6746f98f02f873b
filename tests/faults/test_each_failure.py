"""Each allocation and each system call of a stat, profile or top run fails in turn."""

import itertools
import json
import os
import subprocess

import pytest

from shimmed import Shimmed, json_rows

STAT = ["stat", "--format=json", "-e", "{task-clock,page-faults},duration_time"]
EVENTS = ["task-clock", "page-faults", "duration_time"]
FAULTS = ["allocation", "exhaustion", "call", "interruption", "child-call"]
DROP_IN = [{"EventName": "own_faults", "Unit": "software", "ConfigCode": "2"},
           {"MetricName": "doubled", "MetricExpr": "2 * own_faults"}]
# Under AddressSanitizer each object is an allocation, which makes too many for a quick test.
QUICK_STEPS = 80
TOUCHED = 50
# In bytes. What the loader keeps of elfutils varies with how far the run got.
LOADER_SLACK = 1024
NEVER = 2**31 - 1


def values(text, names, may_lack):
    """The values of the rows, which must be those named. One that is absent must say why."""
    rows = [row for row in json_rows(text) if row["kind"] in ("event", "metric")]
    assert sorted(row["name"] for row in rows) == sorted(names)
    for row in rows:
        assert row["value"] is not None or (may_lack and row["reason"]), row
    return {row["name"]: row["value"] for row in rows if row["value"] is not None}


def check_counts(text, names, may_lack):
    found = values(text, names, may_lack)
    assert all(value > 0 for value in found.values()), found
    return found


def check_plain(shimmed, run, may_lack):
    check_counts(run.stderr, EVENTS, may_lack)


def check_intervals(shimmed, run, may_lack):
    # A sleeping workload may not be counted at all in an interval.
    values((shimmed.folder / "result").read_text(), EVENTS * 2, True)


def check_saved(shimmed, run, may_lack):
    report = subprocess.run([shimmed.program, "report", "--format=json", shimmed.folder / "result"],
                            capture_output=True, text=True)
    assert report.returncode == 0 and "damaged" not in report.stderr, report.stderr
    assert values(report.stdout, EVENTS, may_lack) == check_counts(run.stderr, EVENTS, may_lack)


def check_drop_in(shimmed, run, may_lack):
    found = check_counts(run.stderr, ["own_faults", "doubled"], may_lack)
    assert found.get("doubled", 0) == 2 * found.get("own_faults", 0)


def check_profile_rows(text, may_lack):
    """The faults of `touch` are in its row or, if it could not be named, a note says so."""
    rows = json_rows(text)
    faults = {row["bucket"]: row["value"] for row in rows if row.get("name") == "page-faults"}
    if faults.get("touch") != TOUCHED:
        assert may_lack, faults
        assert [row for row in rows if row.get("reason_code") not in (None, "few_samples")], faults


def check_profile(shimmed, run, may_lack):
    check_profile_rows(run.stderr, True)
    report = subprocess.run([shimmed.program, "report", "--format=json", shimmed.folder / "result"],
                            capture_output=True, text=True)
    assert report.returncode == 0 and "damaged" not in report.stderr, report.stderr
    check_profile_rows(report.stdout, may_lack or run.failed)
    assert (shimmed.folder / "page").read_text().endswith("</html>\n")


def check_top(shimmed, run, may_lack):
    """The row is this process's. If its files cannot be read, it is taken to have ended."""
    uses = [row["value"] for row in json_rows(run.stdout) if row.get("name") == "CPUs_utilized"]
    assert len(uses) == 1 or (may_lack and not uses), run.stdout
    assert all(0 <= use < 2 * os.cpu_count() for use in uses), uses


SCENARIOS = {
    "plain": ([*STAT, "true"], check_plain),
    # This workload outlasts the run, which has to end it.
    "intervals": ([*STAT, "-I", "1", "--interval-count", "2", "-o", "result", "sleep", "1000"],
                  check_intervals),
    "save": ([*STAT, "--save", "result", "true"], check_saved),
    "drop-in": (["stat", "--format=json", "--events-path", "tables", "-M", "doubled", "true"],
                check_drop_in),
    "profile": (["profile", "--format=json", "--all-user", "-e", "page-faults", "-c", "1", "-g",
                 "--save", "result", "--html", "page", "./profiled", "touch", str(TOUCHED)],
                check_profile),
    "top": (["top", "--format=json", "-I", "10", "--interval-count", "1", "-p", str(os.getpid()),
             "-e", "page-faults", "-M", "TopdownL0,CPUs_utilized"], check_top),
}


def check_outcome(shimmed, run, clean, check_result, fault):
    assert run.status >= 0, "it crashed"
    assert not run.report["children"], "the workload was left behind"
    slack = LOADER_SLACK if clean.report["heap_left"] else 0
    assert run.report["heap_left"] <= clean.report["heap_left"] + slack, "memory leaked"
    assert run.report["descriptors_left"] <= clean.report["descriptors_left"], "a descriptor leaked"
    if not run.status:
        check_result(shimmed, run, may_lack=fault in ("call", "child-call"))
        return
    assert fault != "interruption", "an interrupted call was not made again"
    if fault in ("allocation", "exhaustion"):
        assert "memory" in run.stderr, "the message does not give the cause"
    elif run.failed != ("write", 2):
        assert "hwmetric: " in run.stderr, "it failed without a message"


@pytest.fixture
def shimmed(build, tmp_path, monkeypatch, scenario):
    """With a sysfs of one CPU, so that the number of steps does not grow with the machine."""
    files = {"tables/own.json": json.dumps(DROP_IN),
             "sys/devices/system/cpu/online": "0",
             "sys/devices/system/cpu/cpu0/topology/core_id": "0",
             "sys/bus/event_source/devices/software/type": "1"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    if scenario != "profile":  # which needs a ring on each CPU that the workload can run on
        monkeypatch.setenv("SYSFS_PATH", str(tmp_path / "sys"))
    return Shimmed(build, tmp_path)


@pytest.fixture(scope="session")
def profiled(root, tmp_path_factory):
    """Static, so that the steps do not depend on what debug files the machine has."""
    program = tmp_path_factory.mktemp("static") / "profiled"
    if subprocess.run(["cc", "-static", "-g", "-O1", "-pthread", "-D_GNU_SOURCE", "-o", program,
                       root / "tests/cli/profiled.c"], capture_output=True).returncode:
        pytest.skip("there is no static C library")
    return program


@pytest.fixture(params=[pytest.param(name, marks=[pytest.mark.slow] * (name in ("profile", "top")))
                        for name in SCENARIOS])
def scenario(request, tmp_path):
    if request.param == "profile":
        (tmp_path / "profiled").symlink_to(request.getfixturevalue("profiled"))
    return request.param


def fail_in_turn(shimmed, scenario, fault, most_steps):
    words, check_result = SCENARIOS[scenario]
    clean = shimmed.run(*words, fault=fault, step=NEVER)
    assert clean.status == 0, clean.stderr
    check_result(shimmed, clean, may_lack=False)
    stride = 1 + clean.report["steps"] // most_steps if fault in FAULTS[:2] else 1
    wrong = []
    for step in itertools.count(1, stride):
        for name in "result", "page":
            (shimmed.folder / name).unlink(missing_ok=True)
        run = shimmed.run(*words, fault=fault, step=step)
        if not run.failed:
            break
        try:
            check_outcome(shimmed, run, clean, check_result, fault)
        except AssertionError as error:
            what = str(error).partition("\n")[0]
            wrong.append(f"step {step}, {run.failed}, status {run.status}: {what}\n{run.stderr}")
    assert step > 1, "nothing was made to fail"
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_gives_a_message_or_the_result(shimmed, scenario, fault):
    if (scenario, fault) == ("top", "child-call"):
        pytest.skip("top starts no child")
    fail_in_turn(shimmed, scenario, fault, QUICK_STEPS)


@pytest.mark.slow
def test_no_allocation_is_left_out(shimmed, scenario):
    fail_in_turn(shimmed, scenario, "allocation", NEVER)
