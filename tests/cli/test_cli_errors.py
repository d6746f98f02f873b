"""Exit statuses, and what a mistake on the command line is told."""

import os
import re
import signal

import pytest

COMMANDS = ["stat", "list", "explain", "report", "compare", "doctor", "test"]


@pytest.mark.parametrize("mode", ["", "-I 10", "-r 2", "-n", "--quiet", "--save r"])
@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -9 $$", 128 + signal.SIGKILL)])
def test_the_status_is_the_workloads(hw, mode, script, status):
    assert hw("stat", mode, "-- sh -c", [script], status=None).returncode == status


@pytest.mark.parametrize("arguments, status, message", [
    ("-e page-fault", 129, "unknown event 'page-fault'; did you mean page-faults?"),
    ("-M CPU_utilized", 2, "unknown metric or group 'CPU_utilized'; did you mean CPUs_utilized?"),
    ("-M Footprnt", 2, "did you mean Footprint?"),
    ("-e cs/", 129, "\n  cs/\n     ^\n"),
    ("-e {cs,faults", 129, "\n  {cs,faults\n            ^\n"),
    ("--bogus", 129, "--bogus"),
    ("-I soon", 129, "soon"),
    ("-I -5", 129, "-5"),
    ("-D x", 129, "--delay takes milliseconds, a time such as 1.5s, or -1, not 'x'"),
    ("--format=xml", 129, "--format takes text, perf, json or csv, not 'xml'"),
    ("--per-cache=L9", 129, "from L1 to L4, not 'L9'"),
    ("--control pipe:3", 129, "--control takes fd:N[,ACK] or fifo:PATH[,ACK], not 'pipe:3'"),
    ("--filter x", 129, "--filter must follow an -e that names a tracepoint"),
    ("--iostat", 129, "perf's --iostat is not supported"),
    ("--pfm-events x", 129, "perf's --pfm-events is not supported"),
    ("--bpf-attr-map x", 129, "perf's --bpf-attr-map is not supported"),
    ("-x, -j", 22, "choose one of -x, -j and --format"),
    ("-I 10 -r 2", 22, "-I cannot be used with -r"),
    ("--interval-count 2", 22, "--interval-count needs -I"),
    ("--table", 22, "--table needs -r"),
    ("--all-user --all-kernel", 22, "cannot be used together"),
    ("-o f --log-fd 1", 22, "-o and --log-fd cannot be used together"),
    ("-G a --for-each-cgroup b", 22, "-G and --for-each-cgroup cannot be used together"),
    ("--save f -o f", 22, "--save and -o name the same file"),
    ("--metric-only -e faults", 22, "--metric-only has no metrics to show"),
    ("-p 99999999", 1, "there is no process 99999999"),
    ("-t 99999999", 1, "there is no thread 99999999"),
    ("--log-fd 77", 1, "--log-fd 77: Bad file descriptor"),
    ("-o no/such", 1, "cannot write no/such: No such file or directory"),
    ("--save no/such", 1, "cannot write no/such: No such file or directory"),
    ("--pre false", 1, "the --pre command ended with status 1"),
    ("-e software/config=999/", 1, "nothing that was asked for can be measured"),
])
def test_a_mistake_is_named_and_nothing_is_started(hw, arguments, status, message):
    done = hw("stat", arguments, "-- touch started", status=status)
    assert message in done.stderr and done.stderr.startswith("hwmetric: ")
    assert not done.stdout and not os.path.exists("started")


def test_a_cpu_that_is_not_there_is_told_with_those_that_are(hw):
    with open("/sys/devices/system/cpu/online") as online:
        assert hw("stat -C 20480 true", status=129).stderr == \
            f"hwmetric: CPU 20480 is not online; the online CPUs are {online.read()}"


@pytest.mark.parametrize("program, cause", [("./absent", "No such file or directory"),
                                            ("/dev/null", "Permission denied")])
def test_a_command_that_cannot_run_gives_no_counts(hw, program, cause):
    assert hw("stat", program, status=1).stderr == f"hwmetric: cannot run {program}: {cause}\n"


def test_a_mistake_overwrites_no_output(hw, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("kept")
    hw("stat -o a --save b -e nonsense true", status=129)
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text() == "kept"


def test_an_unknown_command_gets_the_nearest(tool):
    assert tool("stta", status=129).stderr == \
        "hwmetric: unknown command 'stta'; did you mean stat?\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(tool, command):
    assert f"\n  {command} " in tool("--help").stdout
    assert tool(command, "--help").stdout.startswith(f"Usage: hwmetric {command}")


def test_version(tool):
    assert re.match(r"hwmetric \d+\.\d+\.\d+", tool("--version").stdout)
