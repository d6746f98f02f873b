"""--per-process sums the threads of each process, those that have ended included."""

import os

import pytest
from cli_harness import Rows, json_lines, started, wait_until
from pytest import approx

START_UP = 250  # faults

pytestmark = pytest.mark.usefixtures("final_counts")


def two_children(workload):
    """The first touches 3,000 pages in two threads, and the second 500."""
    return ["sh", "-c", f"{workload.path} touch 1000 thread 1 touch 2000; "
                        f"{workload.path} touch 500; :"]


def assert_faults(rows, names, truth):
    found = rows.named("page-faults")
    assert [row["bucket"].rpartition("-")[0] for row in found] == names
    assert [row["reason"] for row in found] == [None] * len(truth)
    assert [row["value"] - START_UP / 2 for row in found] == approx(truth, abs=START_UP / 2)


@pytest.mark.parametrize("options", ["", "-r 3", "--timeout 60000", "--warmup 1"])
def test_children_that_have_ended(hw, workload, options):
    rows = hw.stat("--per-process -e page-faults --sort page-faults", options, "--",
                   two_children(workload))
    assert_faults(rows, ["workload", "workload", "sh"], [3000, 500, 0])


@pytest.mark.parametrize("recorded", ["--per-process", "--per-thread"])
def test_a_recording_gives_the_same(hw, workload, recorded):
    hw.stat(recorded, "-e page-faults --save run.hwm --", two_children(workload))
    report = hw("report --format json --per-process --top 2 run.hwm").stdout
    assert_faults(Rows(json_lines(report)), ["workload", "workload"], [3000, 500])


def test_a_recording_of_the_whole_cannot_be_split(hw):
    hw.stat("-e page-faults --save run.hwm true")
    assert "--per-process" in hw("report --per-process run.hwm", status=22).stderr


def test_running_processes(hw, workload):
    with started(workload("thread 1 spin 60000")[1:]) as busy, \
            started(workload("sleep 60000")[1:]) as idle:
        wait_until(lambda: len(os.listdir(f"/proc/{busy.pid}/task")) == 2)
        rows = hw.stat(f"--per-process -e task-clock -M TopdownL0 --timeout 400 "
                       f"-p {busy.pid},{idle.pid}")
    paths = {row["bucket"]: row["path"] for row in rows if row["kind"] == "bottleneck"}
    assert paths[f"workload-{idle.pid}"] == ["blocked", "sleeping"]
    assert paths[f"workload-{busy.pid}"][0] in ("running", "waiting_for_cpu")
    assert len(paths) == 2


def test_every_process_of_the_machine(system_wide, workload):
    with started(workload("thread 1 spin 60000")[1:]) as busy:
        wait_until(lambda: len(os.listdir(f"/proc/{busy.pid}/task")) == 2)
        rows = system_wide.stat("-a --per-process -e task-clock --timeout 300")
    own, = rows.named("task-clock", bucket=f"workload-{busy.pid}")
    assert 30 < own["value"] < 400
    assert "rows_of_start" in [row["reason_code"] for row in rows if row["kind"] == "note"]


def test_threads_are_no_process(hw):
    assert "only part of a process" in hw("stat --per-process -t 1 true", status=22).stderr
