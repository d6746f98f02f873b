"""`test --hardware` on arm64, as far as a guest that counts instructions and cycles can judge."""

import json

import pytest

from guest_boot import boot

pytestmark = pytest.mark.slow

TEST = "hwmetric test --hardware --format=json"
WRONG = json.dumps([{"EventName": "INST_RETIRED", "EventCode": "0x21"}])  # that of BR_RETIRED


@pytest.fixture(scope="module")
def steps(image):
    kernels, files = image
    return boot(kernels[-1], files, {
        "right": "sysctl -q kernel.perf_event_paranoid=2 kernel.perf_user_access=1;"
                 f"su nobody -c '{TEST} --only software,counts,clocks,multiplexing,rdpmc'",
        "wrong": f"echo '{WRONG}' >/tmp/wrong.json; {TEST} --only counts /tmp/wrong.json",
        "denied": f"sysctl -q kernel.perf_event_paranoid=3; su nobody -c '{TEST}'",
        "routines": "routines",
    })


def checks(step):
    rows = [json.loads(line) for line in step.output.splitlines()]
    return {(row["check"], row["name"]): row for row in rows[1:]}


@pytest.mark.parametrize("check, name", [
    ("software.page_faults", "page-faults"),
    ("clocks.cycles", "CPU_CYCLES"),
    ("clocks.ipc", "ipc"),
    ("multiplexing", "instructions"),
    ("rdpmc", "instructions"),
])
def test_a_check_passes(steps, check, name):
    assert checks(steps["right"])[check, name]["result"] == "pass", steps["right"].output


@pytest.mark.parametrize("name", ["instructions", "INST_RETIRED"])
def test_the_instruction_count_is_exact(steps, name):
    row = checks(steps["right"])["counts.instructions", name]
    assert (row["result"], row["values"][0]["value"]) == ("pass", 10_000_000)


def test_a_wrong_code_fails_by_name(steps):
    rows = checks(steps["wrong"])
    assert steps["wrong"].status == 1
    assert rows["counts.instructions", "INST_RETIRED"]["result"] == "fail"
    assert rows["counts.instructions", "instructions"]["result"] == "pass"


def test_a_user_who_may_not_count_is_told_why_all_is_skipped(steps):
    rows = checks(steps["denied"])
    assert ("topdown", None) in rows
    assert all(row["result"] == "skip" and "perf_event_paranoid is 3" in row["reason"]
               for row in rows.values()), steps["denied"].output


def test_the_other_routines_make_their_turns(steps):
    seed = 5
    for _ in range(1000):
        seed = (seed * 6364136223846793005 + 1) % 2**64
    assert steps["routines"].value("seed") == seed
    assert steps["routines"].value("link") == 3 * 16 % 7
