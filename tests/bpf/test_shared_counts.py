"""--bpf-counters and :b against ordinary counters.

Both count the same run, so that a busy machine cannot set them apart.
"""

import os
import signal
import subprocess
import sys

import pytest
from pytest import approx

pytestmark = pytest.mark.usefixtures("bpf")
CPUS = os.sysconf("SC_NPROCESSORS_ONLN")
SPIN = "import time\nwhile time.thread_time() < {}: pass"
FORKS = """
import os, threading, time
def spin():
    while time.thread_time() < 0.12: pass
for _ in range(3):
    os.fork()
thread = threading.Thread(target=spin)
thread.start()
spin()
thread.join()
try:
    while True: os.wait()
except ChildProcessError: pass
"""


def python(code, *arguments):
    return [sys.executable, "-S", "-c", code, *arguments]


def assert_agree(shared, ordinary):
    print(f"shared {shared}, ordinary {ordinary}: {shared / ordinary - 1:+.2%}")
    assert shared == approx(ordinary, rel=0.05)


def test_a_workload_that_forks(stat):
    """The outer run counts the inner hwmetric too, so the work is far longer than that."""
    shared, ordinary = stat("--bpf-counters", "-e", "cpu-clock"), stat("-e", "cpu-clock")
    shared.complete(*ordinary.around(*python(FORKS))).assert_shared()
    assert ordinary.value("cpu-clock") >= 1800
    assert_agree(shared.value("cpu-clock"), ordinary.value("cpu-clock"))


def test_the_modifier_shares_one_event(stat):
    run = stat("-e", "cpu-clock:b,cpu-clock,page-faults:b,page-faults").complete(*python(FORKS))
    run.assert_shared()
    for event in ("cpu-clock", "page-faults"):
        assert_agree(run.value(event + ":b"), run.value(event))


def test_no_inherit_leaves_children_out(stat):
    run = stat("-i", "-e", "cpu-clock:b,cpu-clock").complete(*python(
        SPIN.format(0.2) + "\nimport os\nif os.fork(): os.wait()\n" + SPIN.format(0.2)))
    run.assert_shared()
    assert_agree(run.value("cpu-clock:b"), run.value("cpu-clock"))


def test_metrics_work_over_it(stat):
    run = stat("--bpf-counters", "-M", "page_faults_per_second").complete(*python(SPIN.format(0.1)))
    run.assert_shared()
    assert run.value("page_faults_per_second") == approx(
        run.value("page-faults") / run.value("task-clock") * 1000)


def test_a_running_process_with_its_threads_and_children(stat):
    code = """
import os, threading, time
go = threading.Event()
def spin():
    go.wait()
    while time.thread_time() < 0.15: pass
thread = threading.Thread(target=spin)
thread.start()
input("\\n")
go.set()
thread.join()
child = os.fork()
spin()
os.wait() if child else os._exit(0)
input("\\n")
"""
    with subprocess.Popen(python(code), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as target:
        target.stdout.readline()
        run = stat("-p", str(target.pid), "-e", "cpu-clock:b,cpu-clock").start_paused()
        run.tell("enable")
        target.stdin.write(b"\n")
        target.stdout.readline()
        run.end(signal.SIGINT).assert_shared()
        target.stdin.write(b"\n")
    assert run.value("cpu-clock") >= 400
    assert_agree(run.value("cpu-clock:b"), run.value("cpu-clock"))


def test_a_task_that_keeps_its_cpu_shows_in_each_interval(stat):
    run = stat("-I", "100", "-e", "cpu-clock:b,cpu-clock").complete(*python(SPIN.format(0.6)))
    run.assert_shared()
    shared, ordinary = ([row["value"] or 0 for row in run.rows(name=name)]
                        for name in ("cpu-clock:b", "cpu-clock"))
    assert len(shared) == len(ordinary) >= 3
    assert_agree(sum(shared), sum(ordinary))
    assert sorted(abs(a - b) for a, b in zip(shared, ordinary))[len(shared) // 2] < 5


@pytest.mark.parametrize("options", [("-a",), ("-a", "-A"), ("-a", "--per-core"),
                                     ("-a", "--per-socket"), ("-C", "0")], ids=" ".join)
def test_buckets(stat, options):
    run = stat(*options, "-e", "cpu-clock:b,cpu-clock").complete("sleep", "0.4")
    run.assert_shared()
    shared, ordinary = ({row["bucket"]: row["value"] for row in run.rows(name=name)}
                        for name in ("cpu-clock:b", "cpu-clock"))
    assert len(shared) == CPUS if "-A" in options else shared
    assert shared == approx(ordinary, rel=0.05)


# BPF credits a whole turn on the CPU to the cgroup at its end, so a child is moved while stopped.
VISIT_EACH = """
import os, signal, sys, time
for number, path in enumerate(sys.argv[1:]):
    child = os.fork()
    if not child:
        os.kill(os.getpid(), signal.SIGSTOP)
        while time.thread_time() < 0.03 + 0.005 * (number % 4): pass
        os._exit(0)
    os.waitpid(child, os.WUNTRACED)
    with open(path + "/cgroup.procs", "w") as procs: procs.write(str(child))
    os.kill(child, signal.SIGCONT)
    os.wait()
"""


def test_each_of_100_cgroups(stat, cgroups):
    names = [f"c{number}" for number in range(100)]
    for name in names:
        cgroups.make(name)
    options = ("--for-each-cgroup", f"{cgroups.name},{cgroups.name}/c.*", "-e", "cpu-clock")
    shared, ordinary = stat("--bpf-counters", *options), stat(*options)
    shared.complete(*ordinary.around(*python(VISIT_EACH, *(cgroups.path / n for n in names))))
    shared.assert_shared()
    assert len(shared.rows(name="cpu-clock")) == 101
    ratios = sorted(shared.value("cpu-clock", cgroup=row["cgroup"]) / row["value"]
                    for row in ordinary.rows(name="cpu-clock"))
    # On an overloaded machine, one of these brief visits can differ by a few milliseconds.
    assert ratios[2:-2] == approx([1] * 97, rel=0.05)
    assert ratios == approx([1] * 101, rel=0.5)


def clocks(count):
    return "-e", ",".join(f"software/config=0,config1={n},name=clock{n}/" for n in range(count))


@pytest.mark.parametrize("count", [16, 17])
def test_past_16_events_it_falls_back(stat, count):
    run = stat("--bpf-counters", *clocks(count)).complete(*python(SPIN.format(0.2)))
    note = "using ordinary counters: BPF counters serve at most 16 events, and this needs 17"
    assert note in run.text() if count == 17 else "ordinary counters" not in run.text()
    for number in range(count):
        assert run.value(f"clock{number}") == approx(run.value("clock0"), rel=0.05)
    assert run.value("clock0") >= 180e6


def test_an_unprivileged_user_falls_back(unprivileged):
    if unprivileged("-e", "cpu-clock", "true").returncode:
        pytest.skip("unprivileged users may count nothing")
    result = unprivileged("--bpf-counters", "-x,", "-e", "cpu-clock", "true")
    said = " ".join(result.stderr.split())
    assert result.returncode == 0
    assert "using ordinary counters" in said and "needs root" in said
    [row] = [line for line in result.stderr.splitlines() if ",cpu-clock" in line]
    assert float(row.split(",")[0]) > 0
