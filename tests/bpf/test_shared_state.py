"""What concurrent runs of --bpf-counters hold in the kernel."""

import os
import random
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from pytest import approx

from stat_runs import wait_for

pytestmark = pytest.mark.usefixtures("bpf")
CPUS = os.sysconf("SC_NPROCESSORS_ONLN")


@pytest.fixture
def shared(stat):
    """The clock ignores config1, which makes it an event that nobody else is sharing."""
    event = f"software/config=0,config1={random.getrandbits(60)},name=clock/"
    return lambda *options: stat("--bpf-counters", "-e", event, *options)


def descriptors(run):
    folder = Path(f"/proc/{run.process.pid}")
    found = []
    for fd in (folder / "fd").iterdir():
        with suppress(FileNotFoundError):  # a file that the run was just reading
            info = (folder / "fdinfo" / fd.name).read_text()
            found.append((os.readlink(fd), dict(re.findall(r"(\w+):\s+(\S+)", info))))
    return found


def objects(run):
    return {(kind, info[kind + "_id"]) for _, info in descriptors(run)
            for kind in ("map", "prog", "link") if kind + "_id" in info}


def counter_maps(run):
    """The maps that outlive their creator's descriptor, with their room for counters."""
    perf_event_array, preserve_elements = "4", 1 << 11
    assert not any("perf_event" in target for target, _ in descriptors(run))
    return {(info["map_id"], int(info["max_entries"])) for _, info in descriptors(run)
            if info.get("map_type") == perf_event_array
            and int(info["map_flags"], 16) & preserve_elements}


def exists(kind, number):
    bpftool = shutil.which("bpftool") or pytest.skip("bpftool is not installed")
    return not subprocess.run([bpftool, kind, "show", "id", number], capture_output=True).returncode


def test_three_runs_hold_one_counter_a_cpu(shared):
    runs = [shared("-a").start_paused(), shared("-C", "0").start_paused(),
            shared("-p", str(os.getpid())).start_paused()]
    [(_, room)] = counter_maps(runs[0])
    assert CPUS <= room <= os.sysconf("SC_NPROCESSORS_CONF")
    assert counter_maps(runs[0]) == counter_maps(runs[1]) == counter_maps(runs[2])


def test_runs_that_start_together_share(shared):
    runs = [shared("-a") for _ in range(4)]
    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(lambda run: run.start_paused(), runs))
    assert len(set().union(*map(counter_maps, runs))) == 1


def test_100_cgroups_need_no_more_counters_than_one(shared, cgroups):
    for number in range(100):
        cgroups.make(f"c{number}")
    one, hundred = (shared("--for-each-cgroup", f"{cgroups.name}/{pattern}").start_paused()
                    for pattern in ("c0", "c.*"))
    assert len(counter_maps(one)) == 1
    assert counter_maps(hundred) == counter_maps(one)
    assert len(descriptors(hundred)) == len(descriptors(one))


def test_the_others_go_on_when_the_creator_is_killed(shared, stat):
    creator = shared("-a").start_paused()
    maps = counter_maps(creator)
    with subprocess.Popen(["sh", "-c", "read -r go; while :; do :; done"],
                          stdin=subprocess.PIPE, bufsize=0) as target:
        try:
            where = ("-p", str(target.pid))
            runs = [shared(*where), shared(*where), stat(*where, "-e", "cpu-clock")]
            for run in runs:
                run.start_paused().tell("enable")
            creator.end(signal.SIGKILL)
            assert counter_maps(shared("-a").start_paused()) == maps
            target.stdin.write(b"\n")
            ticks = Path(f"/proc/{target.pid}/stat")
            wait_for(lambda: int(ticks.read_text().split()[13]) >= 30, "the target to run")
            target.send_signal(signal.SIGSTOP)
            os.waitpid(target.pid, os.WUNTRACED)
            for run in runs:
                run.end(signal.SIGINT).assert_shared()
        finally:
            target.kill()
    values = [run.value("clock") / 1e6 for run in runs[:2]]
    print(values, runs[2].value("cpu-clock"))
    assert values == [approx(runs[2].value("cpu-clock"), rel=0.05)] * 2


@pytest.mark.parametrize("last_signal", [signal.SIGINT, signal.SIGKILL])
def test_the_last_one_out_leaves_nothing(shared, last_signal):
    first, last = shared("-a").start_paused(), shared("-p", str(os.getpid())).start_paused()
    held = objects(first) | objects(last)
    [(counters, _)] = counter_maps(first)
    first.end(signal.SIGKILL)
    assert exists("map", counters)
    last.end(last_signal)
    for item in held:  # the kernel frees them a little later
        wait_for(lambda: not exists(*item), f"{item} to go")
