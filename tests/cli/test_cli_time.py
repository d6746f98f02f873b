"""Where the time went, on the real kernel.

A busy machine changes the truth, so shares are held against the accounts that the workload keeps.
"""

import csv
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from cli_harness import CPUS, Rows, json_lines, metric, started, wait_until, write_table
from pytest import approx

TOP = ("running", "waiting_for_cpu", "blocked")
CAUSES = ("blocked_on_disk", "blocked_on_lock", "blocked_on_ipc", "sleeping", "blocked_unknown")
TIME = "-M TopdownL0"


def findings(rows):
    return [row for row in rows if row["kind"] == "bottleneck"]


def path_of(rows):
    [finding] = findings(rows)
    return finding["path"]


class Run:
    """Times are in nanoseconds."""

    def __init__(self, hw, *command, **options):
        done = hw("stat --format=json -e wall_time", TIME, "--", *command, **options)
        self.rows = Rows(json_lines(done.stderr))
        self.wall = self.rows.values("wall_time")[0]
        self.elapsed, self.on_cpu, self.queued = map(int, done.stdout.split() or (0, 0, 0))
        assert sum(map(self.rows.value, TOP)) == approx(100)
        assert sum(map(self.rows.value, CAUSES)) == approx(self.rows.value("blocked"))

    def time(self, node):
        return self.rows.value(node) / 100 * self.wall

    def has(self, node, truth):
        """Within 5 points of its interval, and of the time that the accounts leave out."""
        row = self.rows.one(node)
        low, high = (row["value"],) * 2 if row["low"] is None else (row["low"], row["high"])
        slack = 5 + 100 * abs(self.wall - self.elapsed) / self.wall
        return low - slack <= 100 * truth / self.wall <= high + slack

    def is_blocked_on(self, cause):
        return max(CAUSES, key=self.rows.value) == cause


@pytest.fixture(params=["hw", "unprivileged"])
def anyone(request):
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("needs schedstat")
    return request.getfixturevalue(request.param)


@pytest.fixture
def waits(public_folder):
    return public_folder / "waits"


def test_a_spinner_under_two_shells(anyone, waits):
    run = Run(anyone, ["sh", "-c", f"sh -c '{waits} spin 400; true'; true"])
    assert run.has("running", run.on_cpu) and run.has("waiting_for_cpu", run.queued), run.rows
    assert run.has("blocked", 0), run.rows


def test_sleep(anyone):
    run = Run(anyone, "sleep 0.5")
    assert path_of(run.rows) == ["blocked", "sleeping"]
    assert run.time("sleeping") == approx(0.5e9, rel=0.1)


def test_a_loop_of_fsync(anyone, waits):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o777)
        run = Run(anyone, waits, "fsync 500", cwd=folder)
    blocked = run.elapsed - run.on_cpu - run.queued
    if blocked < 0.15 * run.elapsed:
        pytest.skip("fsync hardly waits here")
    assert run.has("blocked_on_disk", blocked) and run.is_blocked_on("blocked_on_disk"), run.rows


def test_cat_on_a_slow_pipe(anyone):
    reading, writing = os.pipe()
    command = ["sh", "-c", "echo; exec cat"]
    with anyone.start("stat --format=json", TIME, command, stdin=reading) as process:
        os.close(reading)
        process.stdout.readline()
        subprocess.run(["sleep", "0.5"], stdout=writing, check=True)
        os.close(writing)
        assert path_of(json_lines(process.communicate()[1])) == ["blocked", "blocked_on_ipc"]


def test_in_a_pipeline_the_slow_end_has_the_time(anyone):
    assert path_of(Run(anyone, ["sh", "-c", "sleep 0.5 | cat"]).rows) == ["blocked", "sleeping"]


def test_a_wait_on_a_held_lock(anyone, waits):
    run = Run(anyone, waits, "held-lock 500")
    assert path_of(run.rows) == ["blocked", "blocked_on_lock"]
    assert run.has("blocked_on_lock", run.elapsed - run.on_cpu - run.queued), run.rows


def test_four_threads_that_queue_for_one_lock_show(anyone, waits):
    run = Run(anyone, waits, "four-on-one-lock 500")
    assert run.is_blocked_on("blocked_on_lock"), run.rows
    assert run.rows.value("blocked_on_lock") > run.rows.value("running")


def test_four_spinners_on_one_cpu(anyone, waits):
    run = Run(anyone, f"taskset -c {CPUS[0]}", waits, "four-spinners 500")
    assert path_of(run.rows)[0] == "waiting_for_cpu"
    assert run.has("running", run.on_cpu / 4) and run.has("blocked", 0), run.rows


def test_one_busy_thread_among_sixteen_idle_ones(anyone, waits):
    run = Run(anyone, waits, "busy-among-idle 500")
    assert run.has("blocked", 0), run.rows
    assert run.time("parallelism") * 100 == approx(run.on_cpu, abs=0.05 * run.wall)


def test_threads_that_poll_do_not_hide_a_busy_one(hw, waits):
    run = Run(hw, f"taskset -c {CPUS[0]}", waits, "busy-among-pollers 600")
    assert run.time("running") > 0.6 * run.on_cpu and run.has("blocked", 0), run.rows


def test_brief_threads_of_a_running_process_have_their_cpu_time(hw, waits):
    with started([waits, "brief-threads", "60000"]) as process:
        rows = hw.stat(TIME, "-e task-clock,threads_running_time --timeout 400 -p", process.pid)
    milliseconds = rows.values("threads_running_time")[0] / 1e6
    assert milliseconds == approx(rows.value("task-clock"), rel=0.1, abs=15)


def test_idle_threads_do_not_hide_one_that_sleeps(anyone, waits):
    assert path_of(Run(anyone, waits, "asleep-among-idle 500").rows) == ["blocked", "sleeping"]


def test_spinning_for_30_percent_and_sleeping_for_70(anyone, waits):
    run = Run(anyone, waits, "duty-cycle 500")
    assert run.has("running", run.on_cpu) and run.has("waiting_for_cpu", run.queued), run.rows
    assert run.has("sleeping", run.elapsed - run.on_cpu - run.queued), run.rows


def test_a_spinner_under_a_quota(hw, waits, quota):
    run = Run(hw, ["sh", "-c", f"echo $$ >{quota}/cgroup.procs; exec {waits} spin 1000"])
    assert path_of(run.rows)[0] == "waiting_for_cpu" and run.has("running", run.on_cpu), run.rows
    counted = dict(map(str.split, (quota / "cpu.stat").read_text().splitlines()))
    throttled = int(counted.get("throttled_time") or 1000 * int(counted["throttled_usec"]))
    assert run.time("throttled") == approx(min(throttled, run.queued), abs=0.25e9)
    assert run.time("throttled") > 0


def test_what_is_sampled_has_an_interval_and_what_is_exact_has_none(hw, waits):
    rows = Run(hw, waits, "duty-cycle 200").rows
    assert rows.one("sleeping")["low"] <= rows.value("sleeping") <= rows.one("sleeping")["high"]
    if any(row.get("reason_code") == "seen_late" for row in rows):
        pytest.skip("the machine is too busy")
    assert rows.one("running")["low"] is None and rows.one("parallelism")["low"] is None


def test_a_recording_keeps_each_interval_with_its_bounds_and_verdict(hw):
    live = hw.stat("--save saved -I 100 --summary sleep 0.45")
    assert hw.report("saved") == live
    assert len(findings(live)) == len(live.values("sleeping")) > 2
    assert any(row["low"] is not None for row in live.named("sleeping"))


def test_each_thread_has_its_own_time(hw, waits):
    with started([waits, "held-lock", "60000"]) as process:
        tasks = Path(f"/proc/{process.pid}/task")
        wait_until(lambda: [") S " in (task / "stat").read_text()
                            for task in tasks.iterdir()] == [True, True])
        rows = hw.stat(TIME, "-e wall_time,duration_time --per-thread --timeout 200 -p",
                       process.pid)
    assert sorted(row["path"][1] for row in findings(rows)) == ["blocked_on_lock", "sleeping"]
    assert rows.values("wall_time") == approx([rows.values("duration_time")[0]] * 2, rel=0.01)


def test_each_thread_that_a_command_starts_has_its_own_verdict(anyone, waits):
    rows = anyone.stat(TIME, "--per-thread", waits, "held-lock 600")
    assert sorted(row["path"][1] for row in findings(rows)) == ["blocked_on_lock", "sleeping"]


def test_a_child_s_time_runs_from_its_birth_to_its_end(hw):
    live = hw.stat(TIME, "-e wall_time --per-thread --save saved",
                   ["sh", "-c", "sleep 0.5; /bin/true; sleep 0.5; true"])
    assert hw.report("saved") == live and "waits_for_uncounted" in codes(live)
    sleeps = [row["value"] for row in live.named("sleeping") if row["bucket"].startswith("sleep")]
    lives = [row["value"] for row in live.named("wall_time") if row["bucket"].startswith("sleep")]
    asleep = [share / 100 * life for share, life in zip(sleeps, lives)]
    assert asleep == approx([0.5e9] * 2, rel=0.3)


def test_a_process_that_has_ended_takes_no_more_time(hw):
    with started(["cat"], stdin=subprocess.PIPE) as process:
        rows = hw.stat(TIME, "-e wall_time,duration_time -p", process.pid,
                       ["sh", "-c", f"sleep 0.1; kill {process.pid}; sleep 0.6"])
    assert rows.values("wall_time")[0] < rows.values("duration_time")[0] - 0.3e9
    assert "ended_early" in codes(rows)


@pytest.mark.parametrize("script", ["sleep 0.4; true", "sleep 0.4 & wait"])
def test_a_wait_for_a_child_that_is_not_counted_is_said_to_be_one(hw, script):
    rows = hw.stat(TIME, "-i", ["sh", "-c", script])
    assert path_of(rows) == ["blocked", "blocked_unknown"] and "waits_for_uncounted" in codes(rows)
    assert "waits_for_uncounted" not in codes(hw.stat(TIME, ["sh", "-c", script]))


def test_a_stopped_program_is_said_to_be(hw):
    with started(["sleep", "60"]) as process:
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        rows = hw.stat(TIME, "--timeout 100 -p", process.pid)
        process.kill()
    assert path_of(rows) == ["blocked", "blocked_unknown"] and "stopped" in codes(rows)


def test_a_frozen_spinner_does_not_wait_for_the_disk(hw, as_root, waits):
    if not os.access("/sys/fs/cgroup/freezer/tasks", os.W_OK):
        pytest.skip("needs the freezer of cgroups version 1")
    folder = Path(f"/sys/fs/cgroup/freezer/hwmetric-{os.getpid()}")
    state = folder / "freezer.state"
    folder.mkdir()
    try:
        with started([waits, "spin", "60000"]) as process:
            (folder / "cgroup.procs").write_text(str(process.pid))
            state.write_text("FROZEN")
            try:
                wait_until(lambda: state.read_text() == "FROZEN\n")
                rows = hw.stat(TIME, "--timeout 100 -p", process.pid)
            finally:
                state.write_text("THAWED")
    finally:
        folder.rmdir()
    assert rows.value("blocked_on_disk") == 0 and "stopped" in codes(rows)


def test_an_orphan_s_mode_is_not_taken_from_its_parents(hw, waits):
    rows = Run(hw, ["sh", "-c", f"({waits} spin 600 &) | cat"]).rows
    assert rows.one("running_user")["high"] > 0.75 * rows.value("running")


def test_the_default_set_leads_with_it_but_not_in_the_formats_of_perf(hw):
    text = hw("stat sleep 0.3").stderr
    assert text.index("Where the time went") < text.index("Bottleneck: blocked > sleeping")
    assert text.index("Bottleneck") < text.index("task-clock")
    for form in ("-x,", "-j"):
        assert "sleeping" not in hw("stat", form, "--save saved true").stderr
    hw("stat --save saved true")
    assert "sleeping" not in hw("report -x, saved").stdout


def drilled(hw, form):
    done = hw("stat --drill", form, ["sh", "-c", "echo ran; sleep 0.3"])
    assert done.stdout == "ran\n"
    return done.stderr


def test_a_drill_ends_at_a_wait_and_its_verdict_is_data(hw):
    assert path_of(json_lines(drilled(hw, "--format=json"))) == ["blocked", "sleeping"]
    assert json_lines(drilled(hw, "-j"))[-1]["path"] == ["blocked", "sleeping"]
    assert path_of(csv.DictReader(drilled(hw, "--format=csv").splitlines())) == "blocked > sleeping"
    assert re.search(r"\n,,bottleneck,,,[\d.]+,blocked > sleeping\n\Z", drilled(hw, "-x,"))


def node(name, percent, group="TopdownL0", threshold=0.1):
    return metric(name, f"{percent / 100} * faults / faults", ScaleUnit="100%", MetricGroup=group,
                  MetricThreshold=f"{name} > {threshold}")


@pytest.mark.parametrize("running, blocked, path", [
    (90, 10, ["running", "back"]), (6, 94, ["blocked"]), (50.5, 49.5, ["blocked"])])
def test_the_pipeline_is_the_answer_only_if_running_is(hw, monkeypatch, running, blocked, path):
    monkeypatch.setenv("PERF_CPUID", "Invented-1-1-0")
    table = write_table(
        Path("tree.json"), node("running", running), node("blocked", blocked),
        node("waiting_for_cpu", 0), node("back", 70, "TopdownL1"), node("front", 30, "TopdownL1"))
    rows = hw.stat("--events-path", table, "-M running,blocked,waiting_for_cpu,TopdownL1",
                   ["sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"])
    assert path_of(rows) == path


def test_compare_sees_a_wait_go(hw):
    done = hw("compare -w 0 -r 3 -M sleeping --fail-if 'sleeping<50%' 'sleep 0.2' true", status=1)
    assert "sleeping" in done.stdout


def test_a_listing_does_not_call_it_unmeasurable(tool):
    entries = [entry for entry in tool.listed("metric") if entry.get("MetricName") == "sleeping"]
    assert entries and not any("Unavailable" in entry for entry in entries)
    assert "Cannot be measured" not in tool("explain blocked_on_lock").stdout


@pytest.fixture
def with_pressure(system_wide):
    try:
        Path("/proc/pressure/cpu").read_text()
    except OSError:
        pytest.skip("needs pressure stall information")
    return system_wide


def codes(rows):
    return [row["reason_code"] for row in rows if row["kind"] == "note"]


def test_the_machine_gets_pressure_and_is_told_so(with_pressure):
    rows = with_pressure.stat("-a", TIME, "sleep 0.1")
    assert sum(map(rows.value, TOP)) == approx(100) and "from_pressure" in codes(rows)
    assert rows.one("sleeping")["reason_code"] == "wrong_target"


def test_the_machine_s_total_is_not_taken_for_one_cpu_s(with_pressure):
    if os.cpu_count() < 2:
        pytest.skip("needs two CPUs")
    rows = with_pressure.stat("-a -A", TIME, "sleep 0.05")
    assert rows.one("running")["reason_code"] == "all_cpus" and path_of(rows) == []


def test_an_empty_cgroup_is_idle(with_pressure, cgroup):
    group = cgroup("empty")
    if not (group.path / "cpu.pressure").exists():
        pytest.skip("needs cgroups of version 2")
    rows = with_pressure.stat(TIME, "-G", group.name, "sleep 0.05")
    assert rows.value("running") == 0 and findings(rows)[0]["reason_code"] == "idle"


def test_without_pressure_the_rest_stands(with_pressure, after_mounting):
    hidden = after_mounting("mount -t tmpfs none /proc/pressure")
    rows = hidden.stat("-a -M TopdownL0,Pressure sleep 0.05")
    assert rows.one("waiting_for_cpu")["reason_code"] == "no_pressure"
    assert rows.one("cpu_pressure")["reason_code"] == "no_pressure"
    assert rows.value("parallelism") >= 0


def test_a_set_uid_program_s_waits_are_said_to_be_hidden(unprivileged, set_uid):
    os.chown(set_uid, 1, 1)
    os.chmod(set_uid, 0o4755)
    rows = unprivileged.stat(TIME, "--", Path(set_uid), "sleep 300")
    assert path_of(rows) == ["blocked", "blocked_unknown"] and "needs_privilege" in codes(rows)


def test_switches_and_disk_bytes_are_those_of_the_command(hw):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        script = ("for i in 1 2 3 4 5; do sleep 0.01; done; "
                  f"dd if=/dev/zero of={folder}/file bs=1M count=4 status=none")
        rows = hw.stat("-e voluntary_switches,disk_write_bytes", ["sh", "-c", script])
    assert rows.value("voluntary_switches") >= 5
    written = rows.value("disk_write_bytes")
    assert not written or written == approx(4 << 20, rel=0.25)  # none, if that is in memory
