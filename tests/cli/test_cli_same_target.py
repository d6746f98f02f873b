"""Tool events cover the tasks and the time that perf events do, and a note says what escapes."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from cli_harness import CPUS, PAGE, started
from pytest import approx

TIMES = "-e task-clock,user_time,system_time"
MB = 1000000
HOLD = f"touch {100 * MB // PAGE}"


def cpu_ms(rows):
    return sum(filter(None, rows.values("user_time") + rows.values("system_time"))) / 1e6


def clock_ms(rows):
    return sum(filter(None, rows.values("task-clock")))


def assert_agree(rows, at_least):
    """For a target that is at rest whenever counting starts or stops."""
    assert clock_ms(rows) >= at_least
    assert cpu_ms(rows) == approx(clock_ms(rows), rel=0.02, abs=1)


def has_note(rows, words):
    return any(words in note for note in rows.notes)


def shell(script):
    return started(["sh", "-c", script], stdin=subprocess.PIPE)


def step(process):
    """Lets a shell past a `read`, and returns its next line."""
    process.stdin.write("\n")
    process.stdin.flush()
    return process.stdout.readline()


@pytest.fixture
def any_user(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("any_user", ["hw", "unprivileged"], indirect=True)
def test_a_childs_time_arrives_in_the_interval_in_which_it_ran(any_user, public_folder):
    rows = any_user.stat(TIMES, "-I 7 --", public_folder / "workload", "children 1 spin 200")
    columns = [rows.values(name) for name in ("task-clock", "user_time", "system_time")]
    errors = sorted(abs((clock or 0) - (user + system) / 1e6)
                    for clock, user, system in zip(*columns, strict=True) if clock)
    # Ticks would put every interval off. A stall between the two reads puts off only two.
    assert errors[len(errors) // 4] < 0.5
    assert_agree(rows, 190)


@pytest.mark.parametrize("options, script", [
    ("", "{w} spin 100 & exec {w} linger 0"),
    ("", "setsid -f {w} spin 100 | cat"),
    ("-r 2", "{w} children 3 spin 35"),
    ("-i", "{w} spin 50; exec {w} spin 100"),
    ("--per-thread", "{w} thread 1 spin 100"),
], ids=["unreaped", "orphan", "repeats", "no inheritance", "per thread"])
def test_the_times_of_a_command_add_up_to_its_task_clock(hw, workload, options, script):
    rows = hw.stat(TIMES, options, "sh -c", [script.format(w=workload.path)])
    assert_agree(rows, 90)
    assert not has_note(rows, "set-uid") and not has_note(rows, "from /proc")


@pytest.mark.parametrize("target", ["-p", "-t", "--per-thread -p"])
def test_the_times_of_a_process_that_ends(hw, workload, target):
    with shell(f"echo; read x; {workload.path} spin 100") as task:
        task.stdout.readline()
        with hw.session(TIMES, target, str(task.pid), "-- sleep 60") as session:
            step(task)
            task.wait()
            assert_agree(session.stop(), 90)


def test_a_live_childs_time_counts_only_while_counting_is_on(hw, workload):
    steps = "children 1 spin 100 wait 0 spin 200 wait 0 spin 300 wait 0"
    with hw.session(TIMES, "-D -1", workload(steps), stdin=subprocess.PIPE) as session:
        session.process.stdout.readline()
        for command in ("enable", "disable"):
            session.tell(command)
            step(session.process)
        rows = session.stop()
    assert_agree(rows, 90)
    assert not has_note(rows, "set-uid")


@pytest.mark.parametrize("script, larger, smaller", [
    ("{w} spin 300", "user_time", "system_time"),
    ("dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none", "system_time", "user_time")])
def test_the_split_follows_the_children_of_a_process(hw, workload, script, larger, smaller):
    with shell(f"echo; read x; {script.format(w=workload.path)}; echo; read x") as task:
        task.stdout.readline()
        with hw.session(TIMES, f"-p {task.pid}") as session:
            step(task)
            rows = session.stop()
    assert rows.value(larger) > 2 * rows.value(smaller)


def test_the_times_of_a_cgroup_are_those_on_the_chosen_cpus(hw, cgroup, workload):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    group = cgroup("a")
    runs = "".join(f"taskset -c {cpu} {workload.path} spin 100; " for cpu in CPUS[:2])
    with shell(f"read x; {runs} echo; read x") as task:
        group.adopt(task.pid)
        with hw.session(TIMES, f"-C {CPUS[0]} -G", group.name) as session:
            step(task)
            assert_agree(session.stop(), 90)


def test_memory_includes_an_orphan(hw, workload):
    script = f"exec 3<&0; setsid -f {workload.path} {HOLD} wait 0 <&3; exec sleep 60"
    with hw.session("-e memory_rss sh -c", [script], stdin=subprocess.PIPE) as session:
        orphan = int(session.process.stdout.readline())
        session.tell("disable")
        os.kill(orphan, signal.SIGKILL)
        assert session.stop().value("memory_rss") == approx(100 * MB, rel=0.1)


@pytest.mark.parametrize("option, holders", [("", 1), ("--children", 2)])
def test_the_memory_of_a_process_includes_the_children_that_are_counted(
        hw, workload, option, holders):
    hold = f"{workload.path} {HOLD} wait 0 sleep 60000 </dev/null &"
    with shell(f"{hold} read x; {hold} wait") as task:
        task.stdout.readline()
        with hw.session(f"-e memory_rss -p {task.pid}", option) as session:
            step(task)
            assert session.stop().value("memory_rss") == approx(holders * 100 * MB, rel=0.1)


def test_the_memory_of_the_machine_is_absent_for_a_user_who_cannot_read_it_all(unprivileged):
    if os.geteuid() and Path("/proc/1").stat().st_uid == os.geteuid():
        pytest.skip("needs a process of another user")
    rows = unprivileged.stat("-a -e memory_rss true")
    assert rows.value("memory_rss") is None and has_note(rows, "only root")


@pytest.mark.parametrize("any_user", ["hw", "unprivileged"], indirect=True)
def test_descendants_that_outlive_the_command_get_a_note(any_user):
    lasting = any_user("stat -e task-clock sh -c", ["sleep 60 >/dev/null 2>&1 & echo $!"])
    os.kill(int(lasting.stdout), signal.SIGKILL)
    assert "still running" in lasting.stderr
    assert "still running" not in any_user("stat -e task-clock sh -c", ["true & wait"]).stderr


@pytest.mark.parametrize("option", ["", "--children"])
def test_existing_descendants_are_counted_or_said_to_be_left_out(hw, workload, option):
    with workload.paused("children 1 children 1 wait 0 touch 5000 spin 100 wait 0") as task, \
            hw.session(TIMES, f"-e page-faults -p {task.pid}", option) as session:
        task.resume()
        rows = session.stop()
    assert has_note(rows, "--children") == (not option)
    if option:
        assert rows.value("page-faults") == approx(5000, abs=50)
        assert_agree(rows, 90)
    else:
        assert not rows.value("page-faults") and cpu_ms(rows) == 0


def test_an_earlier_child_that_is_reaped_adds_no_time(hw, workload):
    child = f"{workload.path} wait 0 {HOLD} spin 200"
    with shell(f"{child}; echo; read x") as task:
        task.stdout.readline()
        with hw.session(TIMES, f"-p {task.pid}") as session:
            step(task)
            rows = session.stop()
    assert_agree(rows, 0)
    assert not has_note(rows, "set-uid")


def test_hwmetric_is_not_one_of_the_children(hw):
    script = '"$@" stat --per-thread -e task-clock --timeout 10 -p $$ {}; true'
    for option in ("", "--children"):
        said = hw.under(["sh", "-c", script.format(option), "sh"])().stderr
        assert "--children" not in said and "hwmetric-" not in said


def test_children_needs_a_process(tool):
    assert "needs -p or -t" in tool("stat --children true", status=22).stderr


def test_a_short_set_uid_descendant_gets_a_note(hw, set_uid):
    rows = hw.stat("-e page-faults sh -c", [f"{set_uid} touch 50000; true"])
    assert rows.value("page-faults") < 1000 and has_note(rows, "set-uid")


@pytest.mark.parametrize("script", ["{} spin 300; echo; read x", "exec {} spin 300 wait 0"],
                         ids=["child", "itself"])
def test_a_set_uid_program_under_an_attached_process_gets_a_note(hw, set_uid, script):
    with shell("echo; read x; " + script.format(set_uid)) as task:
        task.stdout.readline()
        with hw.session(TIMES, f"-p {task.pid}") as session:
            step(task)
            rows = session.stop()
    assert has_note(rows, "set-uid") and cpu_ms(rows) >= 250


def test_the_times_of_a_set_uid_command_are_not_lost(hw, set_uid):
    assert cpu_ms(hw.stat(TIMES, set_uid, "spin 200")) >= 190


def test_a_cgroup_pattern_keeps_its_case(hw, cgroup):
    lower, _ = cgroup("web1"), cgroup("WEB2")
    said = hw("stat -e cpu-clock --for-each-cgroup", lower.name[:-1] + ".*", "true").stderr
    assert "web1" in said and "WEB2" not in said
