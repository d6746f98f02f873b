"""The workload is the user's: its signals, its time to end, and its standard input."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest
from cli_harness import (PATIENCE, Rows, always_running, json_lines, topdown_share, wait_until,
                         write_table)

CTRL_C, CTRL_BACKSLASH = b"\x03", b"\x1c"
# Logs each signal, and after the first takes half a second to save its state.
CAREFUL = f"""#!{sys.executable} -S
import os, signal, sys, time
def log(text):
    with open("log", "a") as file:
        print(text, file=file)
got = []
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
    signal.signal(number, lambda number, _: got.append(signal.Signals(number).name))
if "apart" in sys.argv:
    os.setpgid(0, 0)
log("ready")
while not got or "stubborn" in sys.argv and "SIGTERM" not in got:
    time.sleep(0.01)
    if got:
        open("noticed", "w").close()
time.sleep(0.5)
log(" ".join(got + ["saved"]))
"""
UNTIL_TOLD = "until test -e go; do sleep 0.01; done; echo finished >>log"


@pytest.fixture(autouse=True)
def files():
    Path("careful").write_text(CAREFUL)
    Path("careful").chmod(0o755)
    write_table(Path("tree.json"), topdown_share("tma_top", 90),
                topdown_share("tma_below", 80, "tma_top", 2), *always_running())


def log():
    return Path("log").read_text().splitlines() if os.path.exists("log") else []


def default_signals():
    for number in signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def on_terminal(hw, *arguments):
    """Gives the process and its keyboard, once the workload is ready."""
    def take_terminal():
        default_signals()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    master, slave = os.openpty()
    with open(master, "wb", buffering=0) as keyboard, open(slave) as terminal, \
            hw.start(*arguments, stdin=terminal, preexec_fn=take_terminal) as run:
        wait_until(log)
        yield run, keyboard


def ended(run, status):
    text = run.communicate(timeout=PATIENCE)[1]
    assert run.returncode == status, text
    return text


@pytest.mark.parametrize("command", [
    "stat ./careful", "stat -I 10 -o out ./careful", "stat -r 3 ./careful",
    "stat record ./careful", "stat --timeout 600000 ./careful", "stat ./careful apart",
    "stat --drill --events-path tree.json ./careful", "compare ./careful ./careful",
    "stat --pre 'exec ./careful' ./careful"])
def test_ctrl_c_reaches_the_workload_once_and_it_takes_its_time(hw, command):
    with on_terminal(hw, command) as (run, keyboard):
        keyboard.write(CTRL_C)
        ended(run, 128 + signal.SIGINT)
    assert log() == ["ready", "SIGINT saved"]


def test_the_clean_up_is_counted(hw):
    with on_terminal(hw, "stat --format=json -e faults ./careful") as (run, keyboard):
        keyboard.write(CTRL_C)
        rows = Rows(json_lines(ended(run, 128 + signal.SIGINT)))
    assert rows.value("elapsed") > 0.5 and "user" in rows.names("time")


def test_a_second_ctrl_c_insists(hw):
    with on_terminal(hw, "stat -e faults ./careful stubborn") as (run, keyboard):
        keyboard.write(CTRL_C)
        wait_until(Path("noticed").exists)
        time.sleep(0.3)
        assert run.poll() is None
        keyboard.write(CTRL_C)
        assert "faults" in ended(run, 128 + signal.SIGINT)
    assert log() == ["ready", "SIGINT SIGINT SIGTERM saved"]


def test_the_quit_key_is_the_workloads_too(hw):
    with on_terminal(hw, "stat -e faults ./careful") as (run, keyboard):
        keyboard.write(CTRL_BACKSLASH)
        assert "faults" in ended(run, 128 + signal.SIGQUIT)
    assert log() == ["ready", "SIGQUIT saved"]


def test_a_terminal_that_closes_hangs_the_workload_up(hw):
    with on_terminal(hw, "stat -e faults ./careful") as (run, keyboard):
        keyboard.close()
        assert "faults" in ended(run, 128 + signal.SIGHUP)
    assert log() == ["ready", "SIGHUP saved"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_to_us_alone_is_passed_on(hw, number):
    with hw.start("stat -r 2 -e faults ./careful", preexec_fn=default_signals) as run:
        wait_until(log)
        run.send_signal(number)
        assert "faults" in ended(run, 128 + number)
    assert log() == ["ready", f"{number.name} saved"]


def test_sigint_from_a_program_to_the_group_is_not_doubled(hw):
    with hw.start("stat ./careful") as run:
        wait_until(log)
        os.killpg(run.pid, signal.SIGINT)
        ended(run, 128 + signal.SIGINT)
    assert log() == ["ready", "SIGINT saved"]


def test_sigint_to_us_alone_ends_a_placeholder(hw):
    with hw.session("-e faults sleep 600") as session:
        session.process.send_signal(signal.SIGINT)
        assert Rows(json_lines(session.result(128 + signal.SIGINT))).value("faults")


@pytest.mark.slow
def test_sigint_to_us_alone_ends_a_workload_that_has_a_handler(hw):
    with hw.start("stat ./careful") as run:
        wait_until(log)
        run.send_signal(signal.SIGINT)
        ended(run, 128 + signal.SIGINT)
    assert log() == ["ready", "SIGTERM saved"]


def test_under_nohup_a_hangup_means_nothing(hw):
    with hw.under("nohup").session("-e faults sh -c", [UNTIL_TOLD]) as session:
        session.process.send_signal(signal.SIGHUP)
        Path("go").touch()
        session.result(0)
    assert log() == ["finished"]


def test_a_timeout_leaves_time_to_clean_up(hw):
    script = "trap 'sleep 0.5; echo saved >log; exit 3' TERM; while sleep 0.01; do :; done"
    hw("stat --timeout 1000 sh -c", [script], status=143)
    assert log() == ["saved"]


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    with open(reader) as ours, open(writer, "w") as theirs:
        yield ours, theirs


def outlasts_the_message(hw, options, **streams):
    """Gives the message, which must come while the workload runs, and what follows it."""
    with hw.start("stat -I 1 -j -e faults", options, "sh -c", [UNTIL_TOLD], **streams) as run:
        message = next(line for line in run.stderr if line.startswith("hwmetric: "))
        Path("go").touch()
        rest = run.stderr.read()
        assert run.wait(PATIENCE) == 1
    assert log() == ["finished"] and "hwmetric: " not in rest
    return message, rest


def test_a_closed_pipe_leaves_the_workload_and_the_recording_whole(hw, pipe):
    pipe[0].close()
    message, _ = outlasts_the_message(hw, "--log-fd 1 --save saved", stdout=pipe[1])
    assert "cannot write the output: Broken pipe" in message
    assert "cut off" not in hw("report saved").stderr


def test_a_full_disk_under_the_output_leaves_the_workload(hw):
    assert "No space left" in outlasts_the_message(hw, "-o /dev/full")[0]


def test_a_full_disk_under_the_recording_leaves_the_workload_and_the_output(hw):
    message, rest = outlasts_the_message(hw, "--save /dev/full")
    assert "No space left" in message and "counter-value" in rest


@pytest.mark.slow
def test_a_pager_that_waits_leaves_the_workload(hw, pipe):
    message, _ = outlasts_the_message(hw, "--log-fd 1", stdout=pipe[1])
    assert "its reader has taken nothing" in message


@pytest.mark.slow
def test_a_pager_on_standard_error_is_told_at_the_end(hw, pipe):
    with hw.start("stat -I 1 -j sh -c", ["sleep 8; echo finished >log"], stderr=pipe[1]) as run:
        pipe[1].close()
        wait_until(log)
        text = pipe[0].read()
        status = run.wait(PATIENCE)
    if not status:
        pytest.skip("the machine is too busy to have filled the pipe in time")
    assert status == 1 and "its reader has taken nothing" in text.splitlines()[-1]


def test_a_closed_standard_error_leaves_the_workload(hw, pipe):
    pipe[0].close()
    hw("stat -I 1 sh -c", ["sleep 0.3; echo finished >log"], stderr=pipe[1], status=1)
    assert log() == ["finished"]


def test_with_no_workload_a_closed_pipe_ends_the_run(hw, pipe):
    pipe[0].close()
    hw(f"stat -I 1 -e faults -p {os.getpid()}", stderr=pipe[1], status=1)


@pytest.mark.parametrize("options", ["", "-x,", "-j", "--metric-only", "--save saved"])
def test_counting_the_machine_ends_when_its_reader_leaves(system_wide, options):
    with system_wide.start("stat -a -I 10", options) as process:
        assert process.stderr.readline()
        process.stderr.close()
        assert process.wait(PATIENCE) == 1


def test_a_failed_recording_starts_no_more_runs(hw):
    assert hw("stat -r 5 --save /dev/full echo run", status=1).stdout == "run\n"


SERIES = [("stat -r 3 cat", 3), ("stat -r 2 --post 'cat >/dev/null' cat", 2),
          ("stat --drill --events-path tree.json cat", 3),
          ("compare -r 2 -w 1 -o out --show-output cat cat", 6)]


@pytest.mark.parametrize("command, runs", SERIES)
def test_every_run_reads_the_same_file_from_the_same_place(hw, command, runs):
    Path("input").write_text("skipped\nread\n")
    with open("input", "rb", buffering=0) as file:
        file.seek(len("skipped\n"))
        done = hw(command, stdin=file)
    assert done.stdout == "read\n" * runs and "standard input" not in done.stderr


@pytest.mark.parametrize("command, notes", [(command, 1) for command, _ in SERIES]
                         + [("stat cat", 0)])
def test_a_pipe_gets_one_note_if_there_is_a_second_run(hw, command, notes):
    with hw.start(command, stdin=subprocess.PIPE) as run:
        out, err = run.communicate("read\n", timeout=PATIENCE)
    assert out == "read\n" and err.count("standard input cannot be read again") == notes


def test_a_pipe_that_never_held_anything_gets_no_note(hw, pipe):
    pipe[1].close()
    assert "standard input" not in hw("stat -r 2 cat", stdin=pipe[0]).stderr
