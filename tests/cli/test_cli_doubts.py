"""CPU times against the clock and each other. The kernel's are right, so recordings are spoilt."""

import json
import os
import signal
import time
from pathlib import Path

import pytest
from cli_harness import (Rows, count_lines, json_lines, metric, started, wait_until, words,
                         write_table)

SECOND = 10**9
ONLINE = os.sysconf("SC_NPROCESSORS_ONLN")
TIMES = "-e task-clock,user_time,system_time"


def doubts(rows):
    return {row["name"].removesuffix(":u"): row["reason_code"] for row in rows
            if row.get("value") is not None and row["reason_code"]}


@pytest.fixture
def replay(hw):
    """Reports a recording of these snapshots: (time, task-clock, user, system), in seconds."""
    def replay(*snapshots, options="", form="--format json", **more):
        hw(f"stat --save run.hwm {TIMES} {options} true")
        lines = json_lines(Path("run.hwm").read_text())
        made = []
        for snapshot in snapshots:
            now, clock, user, system = (int(value * SECOND) for value in snapshot)
            made.append({"time": now, "cells": [0, clock, clock, clock, 0, now, now, user, system],
                         "ends_run": "-r" in options or snapshot is snapshots[-1], **more})
        assert len(lines[-2]["cells"]) == len(made[0]["cells"])
        header = Path("run.hwm").read_text().splitlines()[0]
        Path("run.hwm").write_text("\n".join([header, *map(json.dumps, made + lines[-1:]), ""]))
        text = hw(f"report {form} run.hwm").stdout
        return Rows(json_lines(text)) if "--format json" in form else text

    return replay


def test_every_cpu_may_be_busy(replay):
    assert doubts(replay((1, ONLINE, ONLINE, 0))) == {}


def test_more_cpu_time_than_there_was(replay):
    assert doubts(replay((1, 2 * ONLINE, 2 * ONLINE, 0))) == {
        "task-clock": "exceeds_clock", "user_time": "exceeds_clock"}


def test_user_and_system_time_share_the_cpus(replay):
    assert doubts(replay((1, ONLINE, ONLINE, ONLINE))) == {
        "user_time": "exceeds_clock", "system_time": "exceeds_clock"}


def test_a_reading_that_was_held_up_explains_it(replay):
    assert doubts(replay((1, 2 * ONLINE, 2 * ONLINE, 0), lag=SECOND)) == {}


@pytest.mark.parametrize("clock, user", [(100, 0), (10, 90)])
def test_times_that_do_not_add_up_to_task_clock(replay, clock, user):
    assert doubts(replay((100, clock, user, 1))) == dict.fromkeys(
        ["task-clock", "user_time", "system_time"], "times_disagree")


def test_a_short_run_is_within_a_tick(replay):
    assert doubts(replay((0.001, 0.001, 0.01, 0))) == {}


def test_time_that_arrives_late_spoils_intervals_but_not_the_total(replay):
    late = [(100, 100, 0, 0), (101, 101, 101, 0)]
    rows = replay(*late, options="-I 60000", form="--format json --summary")
    by_time = {when: doubts(row for row in rows if row.get("time") == when)
               for when in (100, 101, None)}
    assert by_time[100]["user_time"] == "times_disagree" and by_time[None] == {}
    assert by_time[101]["user_time"] in ("exceeds_clock", "times_disagree")


def test_a_mean_has_the_doubt_of_any_run(replay):
    rows = replay((1, 2 * ONLINE, 0, 0), (9, 1, 1, 0), options="-r 2")
    assert doubts(rows) == {"task-clock": "exceeds_clock"}


def test_text_marks_the_count_and_a_metric_inherits_it(replay):
    write_table(Path("mine.json"), metric("seconds_used", r"task\-clock / 1e9"))
    text = replay((1, 2 * ONLINE, 1, 0), form="-v --events-path mine.json -M seconds_used")
    marked = [line for line in text.splitlines() if line.rstrip(")").endswith("in doubt")]
    assert len(marked) == 2 and "task-clock" in marked[0] and "seconds_used" in marked[1]


@pytest.mark.parametrize("options", ["", "-r 20", "-i"])
def test_no_false_alarm_on_a_short_run(hw, options):
    assert doubts(json_lines(hw(f"stat --format json {TIMES} {options} true").stderr)) == {}


def test_no_false_alarm_when_hwmetric_is_held_up(hw, build):
    command = words([build / "hwmetric"], f"stat --format json -o out -I 10 {TIMES} --",
                    "sh -c 'while [ ! -e done ]; do :; done'")
    with started(command) as process:
        wait_until(lambda: count_lines(Path("out")))
        for _ in range(5):
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.1)
            process.send_signal(signal.SIGCONT)
            time.sleep(0.02)
        Path("done").touch()
        assert process.wait(60) == 0
    assert doubts(json_lines(Path("out").read_text())) == {}


def test_a_count_that_lacks_a_set_uid_descendant(hw, set_uid):
    live = hw.stat("--save run.hwm -e page-faults,duration_time sh -c",
                   [f"{set_uid} touch 50000; true"])
    assert doubts(live) == {"page-faults": "incomplete"}
    assert doubts(json_lines(hw("report --format json run.hwm").stdout)) == doubts(live)
