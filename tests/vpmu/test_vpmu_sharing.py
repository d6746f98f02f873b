"""Two tools count at once, and each gets the right values."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

from vpmu_mix import INSTRUCTIONS_PER_MS, LEVEL_1, level_1, mix, user_instructions
from vpmu_steps import STAT, Step

MS = 300
OURS = f"{STAT} -M TopdownL1,TopdownL2 -e instructions:u"
# Only events, as an older perf has no metrics for these machines.
PERF_EVENTS = "instructions:u,cycles:u,branch-misses:u,branches:u,cache-misses:u,cache-references:u"
PERFS = f"perf stat -x, -e {PERF_EVENTS}"
TOOLS = {"hwmetric -p": f"{OURS} -p $work", "hwmetric -C": f"{OURS} -C 0",
         "perf -p": f"{PERFS} -p $work", "perf -C": f"{PERFS} -C 0"}
# The first of a pair is counting when the second starts.
PAIRS = [("hwmetric -p", "hwmetric -p"), ("hwmetric -p", "hwmetric -C"),
         ("hwmetric -C", "hwmetric -p"), ("hwmetric -C", "hwmetric -C"),
         ("hwmetric -p", "perf -p"), ("hwmetric -C", "perf -C"), ("perf -C", "hwmetric -C")]


def find_perf():
    """Some distributions' perf is a script that picks a program by the running kernel."""
    path = shutil.which("perf")
    if path and Path(path).read_bytes().startswith(b"\x7fELF"):
        return Path(path)
    return None


def together(first, second):
    """Both attach, in that order, and then the work starts. A line of dashes parts the results.

    The work has CPU 0 to itself, or one tool would count the start of the other.
    """
    return f"""
        taskset -p 2 $$ >/dev/null
        rm -f go; mkfifo go
        taskset 1 sh -c 'read -r _ <go; exec {mix(MS)}' & work=$!
        sleep 0.05
        {first} -o first & tools=$!
        sleep 0.3
        {second} -o second & tools="$tools $!"
        sleep 0.3
        echo >go; wait $work
        kill -INT $tools 2>/dev/null; wait
        cat first; echo ---; cat second"""


def results(step):
    return [Step(step.status, output) for output in step.output.split("---\n")]


@pytest.fixture(scope="module", params=["sapphirerapids", "amdzen4"])
def steps(emulator, request):
    perf = find_perf()
    commands = {(first, second): together(TOOLS[first], TOOLS[second]) for first, second in PAIRS
                if perf or "perf" not in first + second}
    return emulator.boot(request.param, commands, add=[perf] if perf else [])


def check_ours(result, points=2):
    assert level_1(result) == approx(LEVEL_1, abs=points), result.output


def check_ours_or_shut_out(result):
    """The kernel gives a task's groups only the counters that a CPU's groups leave."""
    found = level_1(result)
    assert found == approx({name: LEVEL_1[name] for name in found}, abs=2), result.output
    if len(found) < len(LEVEL_1):
        assert "other users hold the counters" in result.output


def check_perfs(result):
    """Only that each event had a turn: how perf scales it is not ours to judge."""
    counts = {fields[2]: fields[0] for line in result.output.splitlines()
              if len(fields := line.split(",")) > 2}
    assert list(counts) == PERF_EVENTS.split(","), result.output
    assert all(count.isdigit() for count in counts.values()), result.output


@pytest.mark.parametrize("pair", PAIRS, ids=" then ".join)
def test_both_tools_get_their_values(steps, pair):
    if pair not in steps:
        pytest.skip("perf is not installed")
    for tool, result in zip(pair, results(steps[pair])):
        if tool.startswith("perf"):
            check_perfs(result)
        elif tool == "hwmetric -p" and "hwmetric -C" in pair:
            check_ours_or_shut_out(result)
        elif all(each.endswith("-C") for each in pair):
            check_ours(result, points=5)  # a group has a fifth of the time, and few turns with work
        else:
            check_ours(result)


@pytest.mark.parametrize("pair", PAIRS, ids=" then ".join)
def test_our_instruction_count(steps, pair):
    if pair not in steps:
        pytest.skip("perf is not installed")
    truth = MS * INSTRUCTIONS_PER_MS
    for tool, result in zip(pair, results(steps[pair])):
        if not tool.startswith("hwmetric") or (tool == "hwmetric -p" and "hwmetric -C" in pair):
            continue  # the second may be shut out
        row = result.row("instructions:u")
        if all(each.endswith("-C") for each in pair) and row["low"] is not None:
            # The first has the idle time to itself and shares the work, which few slices show.
            assert row["low"] < truth < row["high"], result.output
        else:
            assert user_instructions(result) == approx(truth, rel=0.05), result.output
