"""The workload starts as it would have without hwmetric."""

import json
import os
import re
import signal
import subprocess

import pytest
from cli_harness import CPUS, words

MANY = ",".join(f"software/config=2,config1={i},name=e{i}/" for i in range(40))


def unusual_caller():
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1, signal.SIGTERM})
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.sched_setaffinity(0, CPUS[-1:])
    os.umask(0o027)


@pytest.mark.parametrize("caller", [None, unusual_caller])
@pytest.mark.parametrize("options", ["", "-I 1000 -o out --save saved", "-r 2 --pre true"])
def test_signals_and_affinity(hw, caller, options):
    probe = words("grep -E '^(SigBlk|SigIgn|Cpus_allowed|Umask)' /proc/self/status")
    alone = subprocess.check_output(probe, preexec_fn=caller, text=True)
    measured = hw("stat", options, "--", probe, preexec_fn=caller).stdout
    assert measured == alone * (2 if "-r" in options else 1)


def test_an_ignored_sigchld_does_not_lose_the_status(hw):
    done = hw("stat sh -c 'exit 5'", status=None,
              preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert done.returncode == 5


def test_descriptors(hw):
    os.mkfifo("ctl")
    with open("extra", "w") as extra:
        options = {"pass_fds": [extra.fileno()]}
        alone = subprocess.check_output(["ls", "/proc/self/fd"], text=True, **options)
        assert hw("stat -o out --save saved --control fifo:ctl ls /proc/self/fd",
                  **options).stdout == alone


def test_a_closed_standard_input_stays_closed(hw):
    done = hw.after("exec <&-")("stat -o out sh -c 'test -e /proc/$$/fd/0 || echo closed'")
    assert done.stdout == "closed\n"


def test_the_environment(hw):
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "de_DE.UTF-8", "HWMETRIC_EVENTS_PATH": ""}
    assert hw("stat env", env=environment).stdout.splitlines() == \
        [f"{name}={value}" for name, value in environment.items()]


def test_options_after_the_command_are_its_own(hw):
    assert hw("stat echo -a --help -- -r").stdout == "-a --help -- -r\n"


def test_the_soft_descriptor_limit_is_raised_and_given_back(hw):
    done = hw.after("ulimit -Sn 32")("stat -x, -e", MANY, "sh -c 'ulimit -Sn'")
    assert done.stdout == "32\n"
    assert len(re.findall(r"^[1-9]\d*,,e\d+", done.stderr, re.MULTILINE)) == 40


def test_past_the_hard_limit_the_number_that_is_named_is_enough(hw):
    message = hw.after("ulimit -n 32")("stat -e", MANY, "touch started", status=1).stderr
    assert "the limit is 32" in message and not os.path.exists("started")
    enough = re.search(r"'(ulimit -n \d+)'", message)[1]
    assert hw.after(enough).stat("-e", MANY, "true").value("e39") > 0


def assert_descriptors_are_as_planned(hw, options, watchers=1):
    """`watchers` count nothing: one event tells whether descendants outlive a command."""
    planned = json.loads(hw("stat --dry-run -j -o /dev/stdout", options, "true").stdout)
    # A file of /proc that hwmetric has open for a moment can be gone before ls looks at it.
    held = hw("stat", options, "sh -c 'ls -l /proc/$PPID/fd; :'").stdout
    assert planned["descriptors"] == held.count("[perf_event]") - watchers > 0


@pytest.mark.parametrize("options, watchers", [
    ("-e user_time,system_time", 1), ("-e memory_rss", 1), ("-e wall_user_time", 1),
    ("-i -e cs,memory_rss,user_time,duration_time", 0)])
def test_a_plan_counts_the_descriptors_of_tool_events(hw, options, watchers):
    assert_descriptors_are_as_planned(hw, options, watchers)


def test_a_plan_counts_those_of_cpus_and_cgroups(system_wide, cgroup):
    names = ",".join(cgroup(name).name for name in "ab")
    for options in "-e cs,user_time,memory_rss", f"-e cs,user_time --for-each-cgroup {names}":
        assert_descriptors_are_as_planned(system_wide, f"-a {options}", watchers=0)


def test_the_limit_that_is_named_leaves_room_for_tool_events(hw):
    options = f"-e {MANY},user_time,memory_rss"
    message = hw.after("ulimit -n 32")("stat", options, "true", status=1).stderr
    enough = re.search(r"'(ulimit -n \d+)'", message)[1]
    assert_descriptors_are_as_planned(hw.after(enough), options)
