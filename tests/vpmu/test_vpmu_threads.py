"""--per-thread on hardware counters, also where they take turns."""

import json
from collections import defaultdict

import pytest
from pytest import approx

from vpmu_mix import INSTRUCTIONS_PER_MS, LEVEL_1, level_1, mix, user_instructions
from vpmu_steps import STAT, Step

GUESTS = [("alderlake", "7.3"), ("amdzen4", "6.1")]
COUNT = f"{STAT} --per-thread -M TopdownL1 -e instructions:u"
MANY = "-e " + ",".join(f"r{code:x}:u" for code in range(0x101, 0x10d))
MS = 80
THREADS = mix(MS, "-t 3")
# Under a shell, the threads inherit from a task that has itself inherited.
IN_SHELL = f"sh -c '{THREADS}; :'"

COMMANDS = {
    "threads": f"{COUNT} {THREADS}",
    "taking turns": f"{COUNT} {MANY} {IN_SHELL}",
    "passes": f"{COUNT} {MANY} --passes {THREADS}",
    "intervals": f"{COUNT} -I 100 --save saved {IN_SHELL} 2>/dev/null; "
                 "hwmetric report --format=json --total saved",
    "a user's": f"su user -c '{COUNT} {THREADS}'",
    "-p": f"sh -c 'sleep 0.3; exec {THREADS}' & sleep 0.05; {COUNT} -p $!",
}


@pytest.fixture(scope="module", params=GUESTS, ids="-".join)
def guest(request):
    return request.param


@pytest.fixture(scope="module")
def steps(emulator, guest):
    machine, kernel = guest
    return emulator.boot(machine, {name: f"taskset -p 1 $$ >/dev/null; {command}"
                                   for name, command in COMMANDS.items()}, kernel=kernel)


def workers(step):
    """The output for each thread that did a good part of its work."""
    lines = defaultdict(list)
    for row in step.rows():
        lines[row.get("bucket")].append(json.dumps(row))
    threads = [Step(0, "\n".join(own)) for own in lines.values()]
    return [each for each in threads if user_instructions(each) > 0.1 * MS * INSTRUCTIONS_PER_MS]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_thread_has_its_own_work(steps, guest, name):
    pmu = "cpu_core" if guest[0] == "alderlake" else "cpu"
    assert len(workers(steps[name])) == 3, steps[name].output
    for worker in workers(steps[name]):
        share = user_instructions(worker) / (MS * INSTRUCTIONS_PER_MS)
        lacks_start = worker.rows(reason_code="thread_start")
        assert (0.8 if lacks_start else 0.95) < share < 1.05, worker.output
        assert level_1(worker, pmu=pmu) == approx(LEVEL_1, abs=3), worker.output


@pytest.mark.parametrize("name", ["threads", "taking turns", "passes", "a user's"])
def test_only_a_kernel_without_final_counts_leaves_a_doubt(steps, guest, name):
    has_note = bool(steps[name].rows(reason_code="no_final_counts"))
    assert has_note == bool(steps[name].rows(reason_code="thread_start"))
    assert not has_note or guest[1] != "7.3"


def test_groups_did_take_turns(steps):
    for worker in workers(steps["taking turns"]):
        assert min(row["coverage"] or 1 for row in worker.rows(kind="event")) < 0.6
