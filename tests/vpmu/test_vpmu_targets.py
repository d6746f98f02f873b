"""Each target counts its own work and no other, for root, for a user and through the library."""

import pytest
from pytest import approx

from vpmu_mix import INSTRUCTIONS_PER_MS, LEVEL_1, level_1, mix, user_instructions
from vpmu_steps import STAT

GUESTS = [("sapphirerapids", "7.3"), ("alderlake", "7.3"), ("skylakex", "6.12"), ("amdzen4", "6.1")]
COUNT = f"{STAT} -M TopdownL1 -e instructions:u"
# Work that is no part of the target, and would show in every value.
BYSTANDER = "kinds latency:150"
READS = "syscalls:sys_enter_read"
STRETCH = 100_000  # instructions

# Two threads wait at the start, and then each runs 150 ms of memory-bound work.
THREADS = "kinds -t 2 sleep:200 memory:150 & sleep 0.02; tid=$(ls /proc/$!/task | grep -vx $!)"
MEMORY_BOUND = {"frontend_bound": 0, "bad_speculation": 0, "backend_bound": 72, "retiring": 28}

# The command, the milliseconds of work that its target does, and the top-down of that work.
TARGETS = {
    "task": (f"{BYSTANDER} & {COUNT} {mix(300)}; wait", 300, LEVEL_1),
    "threads": (f"{COUNT} {mix(100, '-t 3')}", 300, LEVEL_1),
    "children": (f"{COUNT} {mix(100, '-f 3')}", 300, LEVEL_1),
    "-p": (f"{BYSTANDER} & {THREADS}; {COUNT} -p $!; wait", 300, MEMORY_BOUND),
    "-t": (f"{THREADS}; {COUNT} -t $tid; wait", 150, MEMORY_BOUND),
    "-a": (f"{COUNT} -a {mix(300)}", 300, LEVEL_1),
    "-C": (f"taskset 2 {COUNT} -C 0 sh -c '{BYSTANDER}; taskset 1 {mix(300)}'", 300, LEVEL_1),
    "cgroup": ("mkdir /sys/fs/cgroup/mine; "
               f"{COUNT} -a --for-each-cgroup mine sh -c "
               f"'{BYSTANDER} & echo $$ >/sys/fs/cgroup/mine/cgroup.procs; exec {mix(300)}'; wait",
               300, LEVEL_1),
    "a user's task": (f"su user -c '{COUNT} {mix(300)}'", 300, LEVEL_1),
    "a user's -p": (f"su user -c '{THREADS}; {COUNT} -p $!; wait'", 300, MEMORY_BOUND),
}
COUNT_READS = f"{STAT} -e {READS} reads 200"
RDPMC = "$(ls /sys/bus/event_source/devices/cpu*/rdpmc | tail -n 1)"
OTHER_COMMANDS = {
    "a user's -a": f"su user -c '{COUNT} -a true'",
    "a user's kernel mode": f"su user -c '{STAT} -e branches:u,branches:k kinds light:1'",
    "rdpmc": COUNT_READS,
    "rdpmc across CPUs": f"{COUNT_READS} move",
    "a user's rdpmc": "su user -c 'reads 200'",
    "rdpmc forbidden": f"echo 0 >{RDPMC}; {COUNT_READS}; echo 1 >{RDPMC}",
}


@pytest.fixture(scope="module", params=GUESTS, ids="-".join)
def guest(request):
    return request.param


@pytest.fixture(scope="module")
def steps(emulator, guest):
    machine, kernel = guest
    commands = {name: command for name, (command, _, _) in TARGETS.items()} | OTHER_COMMANDS
    # Two busy CPUs would each run at half speed, so all starts on the first.
    on_one_cpu = {name: f"taskset -p 1 $$ >/dev/null; {command}"
                  for name, command in commands.items()}
    return emulator.boot(machine, on_one_cpu, kernel=kernel, add=[emulator.compile("reads.c")])


@pytest.mark.parametrize("target", TARGETS)
def test_top_down(steps, guest, target):
    pmu = "cpu_core" if guest[0] == "alderlake" else "cpu"
    truth = TARGETS[target][2]
    assert level_1(steps[target], pmu=pmu) == approx(truth, abs=2), steps[target].output


@pytest.mark.parametrize("target", TARGETS)
def test_instructions(steps, target):
    truth = TARGETS[target][1] * INSTRUCTIONS_PER_MS
    assert user_instructions(steps[target]) == approx(truth, rel=0.03), steps[target].output


def test_a_user_is_told_that_only_user_mode_counts(steps):
    notes = [row["reason"] for row in steps["a user's task"].rows(kind="note")]
    assert any("user mode only" in note for note in notes), notes


def test_a_user_is_refused_the_whole_machine(steps):
    assert steps["a user's -a"].status == 1 and "CAP_PERFMON" in steps["a user's -a"].output


def test_a_users_kernel_mode_event_has_a_reason_and_the_rest_count(steps):
    rows = steps["a user's kernel mode"].rows(kind="event")
    kernel_mode = [row for row in rows if row["name"].endswith("k")]
    assert kernel_mode and all("CAP_PERFMON" in row["reason"] for row in kernel_mode), rows
    assert sum(row["value"] or 0 for row in rows) > 10_000


@pytest.mark.parametrize("way", ["rdpmc", "rdpmc across CPUs", "a user's rdpmc", "rdpmc forbidden"])
def test_the_library_reads_each_stretch_of_work(steps, way):
    """The library's own instructions are counted with the work."""
    stretch = steps[way].row("stretch")
    assert STRETCH <= stretch["least"] <= stretch["most"] < 1.2 * STRETCH


def test_the_library_makes_a_system_call_only_where_it_must(steps, guest):
    assert steps["rdpmc forbidden"].value(READS) > 200
    if guest[0] != "alderlake":  # a thread that moves could ask for a counter that its core lacks
        assert steps["rdpmc forbidden"].value(READS) - steps["rdpmc"].value(READS) >= 200
