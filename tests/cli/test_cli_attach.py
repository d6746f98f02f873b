"""-p takes every thread exactly once, however the process goes on making them.

HWMETRIC_ATTACHES sets how many times each case is tried.
"""

import os
import subprocess

import pytest

from cli_harness import started, words

GETPPID = "syscalls:sys_enter_getppid"
# The system call stands first and last, as a thread can be born between any two events.
EVENTS = (f"-e {{{GETPPID},page-faults,cs}} -e task-clock,user_time,system_time "
          f"-e {GETPPID} --filter 'common_pid>0'")
ATTACHES = int(os.environ.get("HWMETRIC_ATTACHES", 3))


@pytest.fixture(scope="module")
def threads(build):
    return build / "tests/cli/threads"


def count(hw, threads, way, *options):
    """The rows, and the true number of calls."""
    with started(words(threads, way), stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        with hw.session(*options, f"-p {process.pid}") as session:
            process.stdin.write("\n")
            process.stdin.flush()
            calls = int(process.stdout.readline())
            return session.stop(), calls


def codes(rows):
    return {row.get("reason_code") for row in rows}


@pytest.mark.parametrize("attach", range(ATTACHES))
@pytest.mark.parametrize("way, options", [
    ("burst 2000", ""), ("churn 2", ""), ("chain 1", ""), ("chain 3", ""),
    ("family 1", "--children"), ("chain 1", "--per-thread"), ("churn 2", "--per-thread")])
def test_no_call_is_lost_or_counted_twice(tracing, threads, way, options, attach, request):
    if "--per-thread" in options:
        request.getfixturevalue("final_counts")
    rows, calls = count(tracing, threads, way, EVENTS, options)
    assert "threads_missed" not in codes(rows)
    assert sum(value or 0 for value in rows.values(GETPPID)) == 2 * calls
    if "--per-thread" in options:
        busy = [row for row in rows.named(GETPPID) if row["value"]]
        assert {(row["value"], row["reason"]) for row in busy} == {(10, None)}
        assert len({row["bucket"] for row in busy}) == calls / 10
        return
    assert None not in rows.values("page-faults") + rows.values("cs")
    # The threads of a chain may be running while the clocks are switched and read.
    times = (rows.value("user_time") + rows.value("system_time")) / 1e6
    assert times == pytest.approx(rows.value("task-clock"), rel=0.2, abs=20)


def test_a_recording_has_the_threads_that_came_during_the_attach(tracing, threads):
    rows, calls = count(tracing, threads, "chain 2", f"-e {GETPPID} --save run.hwm")
    assert rows.value(GETPPID) == tracing.report("run.hwm").value(GETPPID) == calls


def test_a_user_can_attach_to_a_chain(unprivileged, public_folder, threads):
    program = public_folder / "threads"
    program.write_bytes(threads.read_bytes())
    program.chmod(0o755)
    with started(words(program, "chain 1"), stdin=subprocess.PIPE,
                 **unprivileged.options) as process:
        process.stdout.readline()
        rows = unprivileged.stat(f"-e task-clock --timeout 50 -p {process.pid}")
    assert rows.value("task-clock") > 0 and "threads_missed" not in codes(rows)


def test_a_group_is_counted_while_threads_come_and_go(hw, threads):
    with started(words(threads, "churn 3"), stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        for _ in range(5 * ATTACHES):
            rows = hw.stat(f"-e {{task-clock,page-faults,cs}} --timeout 10 -p {process.pid}")
            # On a busy machine, it may get no CPU in that time.
            assert {rows.one(name)["reason_code"] for name in ("task-clock", "page-faults")} \
                <= {None, "idle"}


def test_each_repeat_takes_the_threads_that_there_are_then(hw, workload):
    with workload.paused("wait 0 thread 1 wait 0 spin 60000") as task:
        rows = hw.stat(f"-e task-clock --per-thread -r 2 -p {task.pid}",
                       ["--post", f"echo >/proc/{task.pid}/fd/0; echo >/proc/{task.pid}/fd/0"],
                       "-- sleep 0.3")
    assert any(row["value"] and not row["bucket"].endswith(f"-{task.pid}")
               for row in rows.named("task-clock"))
