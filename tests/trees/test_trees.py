"""Random trees of tasks under random options. Each value is right, or says why it is not.

HWMETRIC_TREE_SEEDS chooses other cases: a range such as 0-999, or one seed.
"""

import os
import signal
from collections import Counter

import pytest
from cli_harness import bare
from tree_cases import STAGES, random_case
from tree_runs import GETPPID, run_case

MS = 10**6
TICK = 10**9 // os.sysconf("SC_CLK_TCK")


def seeds():
    first, _, last = os.environ.get("HWMETRIC_TREE_SEEDS", "0-39").partition("-")
    return range(int(first), int(last or first) + 1)


@pytest.fixture(scope="module", params=seeds())
def case(request):
    return random_case(request.param)


@pytest.fixture(scope="module")
def outcome(case, programs, tree_cgroup, tmp_path_factory):
    if case.target == "cgroup" and not tree_cgroup:
        pytest.skip("needs a version 2 cgroup that can be written and counted")
    return run_case(case, programs, tmp_path_factory.mktemp("tree"), tree_cgroup)


@pytest.fixture(autouse=True)
def show_the_case(outcome):
    print(outcome.command, f"the tree: {outcome.tree}", outcome.said, *outcome.notes, sep="\n")


def tid_of(row):
    return int(row["bucket"].rpartition("-")[2])


def code_of(row):
    """To say that the target was idle is to say that the count is 0."""
    return None if row["reason_code"] == "idle" else row["reason_code"]


def tasks_by_row(case, outcome):
    """Each run of a series has other ids, so there the rows are taken together."""
    if case.buckets != "--per-thread" or case.timing == "-r":
        return {None: case.covered()}
    return {outcome.tids[task]: [task] for task in case.covered() if task in outcome.tids}


def lacks_final_counts(outcome):
    return any("does not give the counts" in note for note in outcome.notes)


def check(case, outcome, events, quantity, margins, unit=1):
    """The sum of the events is the truth, at each checkpoint and in each thread's row.

    margins(truth, tasks) gives how far below and above it that may be.
    """
    for checkpoint in outcome.checkpoints:
        rows = [row for row in checkpoint.rows
                if row["kind"] == "event" and bare(row["name"]) in events]
        if checkpoint is outcome.checkpoints[-1]:
            assert rows, "there is no total"
        for tid, tasks in tasks_by_row(case, outcome).items():
            own_rows = [row for row in rows if tid is None or tid_of(row) == tid]
            codes = set(map(code_of, own_rows)) - {None}
            if codes - {"thread_start"}:
                continue
            got = unit * sum(row["value"] or 0 for row in own_rows)
            truth = sum((Counter(checkpoint.truth[task]) for task in tasks), Counter())[quantity]
            below, above = margins(truth, len(tasks))
            if codes:  # it may lack any part of its own work, but has nobody else's
                below = truth
            where = f"tasks {[task.number for task in tasks]}"
            when = "in all" if checkpoint is outcome.checkpoints[-1] else "in the intervals so far"
            assert truth - below <= got <= truth + above, f"{where} {when}: {got} for {truth}"


def test_the_run_ends_well(case, outcome):
    ends_the_command = case.target == "command" and case.timing == "--timeout"
    assert not outcome.ended_early
    assert outcome.status == (128 + signal.SIGTERM if ends_the_command else 0)


def test_system_calls(case, outcome, programs):
    if not programs.can_trace:
        pytest.skip("needs tracepoints")
    check(case, outcome, [GETPPID], "calls", lambda truth, tasks: (0, 0))


def test_page_faults(case, outcome):
    """A command's accounts begin before its exec, and no task's have the faults of its exit."""
    check(case, outcome, ["page-faults"], "faults", lambda truth, tasks: (80 + 20 * tasks,) * 2)


def clock_margins(outcome):
    def margins(truth, tasks):
        margin = 0.05 * truth + 5 * MS * tasks
        return margin, margin + outcome.unaccounted_ns + 2 * TICK

    return margins


def test_task_clock(case, outcome):
    check(case, outcome, ["task-clock"], "ns", clock_margins(outcome), unit=MS)


def test_user_and_system_time(case, outcome):
    """They have task-clock's truth, and its margins."""
    if any("read from /proc" in note for note in outcome.notes):
        pytest.skip("a note says that they cannot be relied on")
    check(case, outcome, ["user_time", "system_time"], "ns", clock_margins(outcome))


def test_the_threads_that_have_rows(case, outcome):
    """With --per-thread: all that did any work, and no stranger."""
    total = outcome.checkpoints[-1]
    rows = total.rows.named("page-faults")
    if case.buckets != "--per-thread":
        assert len(rows) == len({row["bucket"] for row in rows}) > 0
        return
    busy = [task for task in case.covered() if total.truth[task]["calls"]]
    if case.timing == "-r":
        assert len(rows) == len(busy)
        return
    assert {outcome.tids[task] for task in busy} <= set(map(tid_of, rows))
    assert set(map(tid_of, rows)) <= {outcome.tids.get(task) for task in case.covered()}


def test_the_total_needs_no_excuse(case, outcome):
    """But for a thread that was born during the run, and is still there at its end."""
    if lacks_final_counts(outcome):
        pytest.skip("this kernel does not give the counts of a thread that ends")
    last_stage = case.counted_stages[-1] if case.timing == "--timeout" else STAGES - 1
    tids = {outcome.tids.get(task) for task in case.covered()
            if task.last <= last_stage or task in case.attached()}
    rows = outcome.checkpoints[-1].rows.named("page-faults")
    if case.buckets == "--per-thread":
        rows = [row for row in rows if tid_of(row) in tids]
    assert [row for row in rows if code_of(row)] == []
