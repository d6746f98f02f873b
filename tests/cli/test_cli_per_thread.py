"""--per-thread gives each thread its own row, those that have ended included."""

import json
import os
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from cli_harness import json_lines, metric, started, wait_until, words, write_table
from pytest import approx

GETPPID = "syscalls:sys_enter_getppid"
# Each thread starts the next, and waits for it.
PAGES = [1000, 2000, 3000, 4000]
NESTED = " thread 1 ".join(f"touch {pages}" for pages in PAGES)
START_UP = 200  # faults

pytestmark = pytest.mark.usefixtures("final_counts")


def by_bucket(rows, name, **fields):
    return {row["bucket"]: row for row in rows.named(name, **fields)}


def assert_own_faults(rows, truth=PAGES, **fields):
    found = sorted(rows.named("page-faults", **fields), key=lambda row: row["value"])
    assert [row["reason"] for row in found] == [None] * len(truth), rows
    assert [row["value"] - START_UP / 2 for row in found] == approx(truth, abs=START_UP / 2)


@pytest.mark.parametrize("options", ["", "-r 3", "--timeout 60000", "--warmup 1",
                                     "-e {cs,task-clock,minor-faults}"])
def test_each_thread_of_a_command(hw, workload, options):
    assert_own_faults(hw.stat("--per-thread -e page-faults", options, workload(NESTED)))


def test_a_user_has_them_too(unprivileged, public_folder):
    assert_own_faults(unprivileged.stat("--per-thread -e page-faults --",
                                        public_folder / "workload", NESTED))


def test_child_processes_have_rows_under_their_last_names(hw, workload):
    rows = hw.stat("--per-thread -e page-faults -- sh -c",
                   [f"{workload.path} touch 1000; {workload.path} touch 2000; :"])
    assert [row["bucket"].rpartition("-")[0] for row in rows.named("page-faults")] == \
        ["sh", "workload", "workload"]
    assert_own_faults(rows, [0, 1000, 2000])


def test_without_inheritance_there_is_one_row(hw, workload):
    assert_own_faults(hw.stat("--per-thread -i -e page-faults", workload(NESTED)), PAGES[:1])


@pytest.mark.parametrize("way, threads", [("burst 500", 500), ("chain 2", 100), ("churn 2", 100)])
def test_many_short_threads(tracing, build, way, threads):
    rows = tracing.stat(f"--per-thread -e {GETPPID} --", build / "tests/cli/threads", way)
    counted = Counter((row["value"], row["reason"]) for row in rows.named(GETPPID) if row["value"])
    assert counted == {(10, None): threads}


def test_intervals_add_up_to_the_total(hw, workload):
    rows = hw.stat("--per-thread -e page-faults -I 10 --summary",
                   workload(NESTED.replace("thread", "sleep 30 thread") + " sleep 30"))
    assert_own_faults(rows, time=None)
    for bucket, total in by_bucket(rows, "page-faults", time=None).items():
        assert sum(row["value"] or 0 for row in rows.named("page-faults", bucket=bucket)
                   if row["time"]) == total["value"]


def test_a_late_start_leaves_out_earlier_work_and_threads(tracing, workload, tmp_path):
    steps = "getppid 1 thread 1 getppid 20 wait 0 getppid 300 thread 1 getppid 4000"
    with tracing.session(f"--per-thread -D -1 -o rows -e {GETPPID}", workload(steps),
                         stdin=subprocess.PIPE) as session:
        session.process.stdout.readline()
        session.tell("enable")
        session.result()
    rows = [row for row in json_lines(Path("rows").read_text()) if row.get("name") == GETPPID]
    assert [(row["value"], row["reason"]) for row in rows if row["value"]] == \
        [(300, None), (4000, None)]


def test_a_thread_that_still_runs_is_marked(tracing, workload):
    with workload.paused("wait 0 getppid 5 thread 1 wait 0 getppid 70 wait 0") as task:
        with tracing.session(f"--per-thread -e {GETPPID} -p {task.pid}") as session:
            task.resume()
            time.sleep(0.01)  # its youth
            session.tell("ping")
            session.tell("ping")
            task.resume()
            rows = session.stop()
    assert [(row["value"], row["reason_code"]) for row in rows.named(GETPPID)] == \
        [(5, None), (70, "thread_start")]


def test_a_thread_that_outlives_the_command_is_in_no_other_row(hw, workload):
    script = f"{workload.path} touch 3000 wait 0 >ready <&3 2>&- & " \
             "while ! read line <ready; do :; done 2>&-"
    read, write = os.pipe()
    try:
        rows = hw.stat("--per-thread -e page-faults -- sh -c", [f"exec 3<&0; {script}"], stdin=read)
    finally:
        os.close(read)
        os.close(write)
    shell, child = rows.named("page-faults")
    assert shell["value"] < START_UP and not shell["reason"]
    assert (child["value"], child["reason_code"]) == (None, "thread_not_apart")


def test_times_and_metrics_are_each_threads_own(hw, workload, tmp_path):
    write_table(tmp_path / "t.json", metric("twice", "2 * faults"))
    rows = hw.stat("--per-thread -e task-clock,user_time,system_time,page-faults -M twice",
                   "--events-path t.json", workload("thread 1 spin 40 thread 1 spin 120"))
    clocks = by_bucket(rows, "task-clock")
    _, less, more = sorted(row["value"] for row in clocks.values())
    assert less >= 38 and more >= 114
    for bucket, clock in clocks.items():
        times = rows.value("user_time", bucket=bucket) + rows.value("system_time", bucket=bucket)
        assert times / 1e6 == approx(clock["value"], rel=0.02, abs=1)
        assert rows.value("twice", bucket=bucket) == 2 * rows.value("page-faults", bucket=bucket)


@pytest.mark.parametrize("options", ["", "-r 2", "-I 10 --summary"])
def test_a_report_equals_the_run(hw, workload, options):
    live = hw.stat("--per-thread --save saved -e page-faults,user_time", options,
                   workload(NESTED + " sleep 25"))
    assert hw.report("saved") == live
    whole = hw.report("saved --total --per-machine").one("page-faults")
    assert whole["value"] == approx(sum(live.values("page-faults", time=None)), abs=len(PAGES))
    assert not whole["reason"]


def test_with_few_descriptors_each_value_is_right_or_marked(hw, workload):
    events = "page-faults,minor-faults,major-faults,alignment-faults,emulation-faults,task-clock"
    rows = hw.after("ulimit -n 52").stat(
        f"--per-thread -e {events}", workload("touch 1000 thread 1 touch 2000 sleep 20"))
    first, second = rows.named("page-faults")
    assert first["reason"] or 1000 <= first["value"] <= 1000 + START_UP
    assert second["reason"] or 2000 <= second["value"] <= 2000 + START_UP


def test_ended_threads_give_their_descriptors_back(hw, build):
    with started(words(build / "tests/cli/threads", "churn 1"), stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        with hw.session(f"--per-thread -e page-faults,task-clock -p {process.pid}") as session:
            descriptors = Path(f"/proc/{session.process.pid}/fd")
            before = len(os.listdir(descriptors))
            process.stdin.write("\n")
            process.stdin.flush()
            process.stdout.readline()
            wait_until(lambda: len(os.listdir(descriptors)) <= before)
            assert len(session.stop().named("task-clock")) >= 50


def test_a_comparison_matches_threads_between_runs(hw, workload):
    shown = hw("compare --per-thread -r 4 -e page-faults --format=json",
               workload.line("thread 1 touch 1000"), workload.line("thread 1 touch 2000"))
    rows = json.loads(shown.stdout)["results"]
    assert len([row for row in rows if "page-faults" in row["name"]]) == 2


def test_events_that_new_threads_lack_get_a_note(hw, workload):
    rows = hw.stat("--per-thread -e page-faults,memory_rss,voluntary_switches",
                   workload("thread 1 sleep 5"))
    assert [row["reason_code"] for row in rows.named("voluntary_switches")] == ["thread_shared"]
    assert [note for note in rows.notes if "voluntary_switches" in note and "no value of" in note]
