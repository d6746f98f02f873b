"""Groups that take turns in a command whose children come and go."""

import pytest
from pytest import approx

from vpmu_steps import STAT

REQUEST = "-M TopdownL1,TopdownL2 -e instructions:u,branches:u,cache-misses:u"
NINE = ",".join(f"r{code:x}c4:u" for code in range(1, 10))


def children(count, milliseconds):
    return f"sh -c 'for i in $(seq {count}); do kinds memory:{milliseconds}; done'"


# These two kernels lose the time that an ending child's groups have waited for a turn.
@pytest.fixture(scope="module", params=["7.3", "6.1"])
def steps(emulator, request):
    return emulator.boot("skylakex", kernel=request.param, commands={
        "truth": f"{STAT} -e instructions:u,branches:u {children(12, 40)}",
        "total": f"{STAT} {REQUEST} {children(12, 40)}",
        "intervals": f"{STAT} {REQUEST} -I 100 --summary {children(12, 40)}",
        "short": f"{STAT} {REQUEST} --save run.hwm taskset 1 {children(60, 1)}",
        "report": "hwmetric report --format=json run.hwm",
        "brief truth": f"{STAT} -e instructions:u {children(60, 1)}",
        "profile": f"hwmetric profile --format=json -e instructions:u,{NINE} {children(12, 40)}",
    })


def codes(step):
    return [row["reason_code"] for row in step.rows(kind="note")]


@pytest.mark.parametrize("name", ["total", "intervals"])
def test_no_time_is_lost_with_a_child(steps, name):
    for event, tolerance in (("instructions:u", 0.03), ("branches:u", 0.15)):
        assert steps[name].values(event)[-1] == approx(steps["truth"].value(event), rel=tolerance)


def test_children_that_end_within_a_rotation_are_pointed_out(steps):
    assert "uneven_turns" in codes(steps["short"])
    assert "uneven_turns" not in codes(steps["total"])
    assert "other users" not in steps["short"].output
    assert steps["report"].rows() == steps["short"].rows()


def test_a_profile_loses_no_time_with_a_child(steps):
    assert steps["profile"].value("instructions:u", kind="total") == \
        approx(steps["truth"].value("instructions:u"), rel=0.04)


def test_what_fits_the_counters_stays_exact(steps):
    row = steps["brief truth"].row("instructions:u")
    assert (row["coverage"], row["low"]) == (1, None)
