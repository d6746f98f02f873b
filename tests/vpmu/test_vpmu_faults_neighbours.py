"""Two users of the same counters, on the real drivers."""

import pytest
from pytest import approx

from vpmu_steps import STAT

MEMORY = "taskset 1 kinds memory"
EIGHT = ",".join(f"r{code:x}c4" for code in range(1, 9))


def beside(first, second):
    """The first run's rows, when the second comes in the middle of it."""
    return f"{first} 2>first & sleep 0.15; {second} >/dev/null 2>&1; wait; cat first"


@pytest.fixture(scope="module")
def steps(emulator):
    dry_run = "hwmetric stat -a --dry-run -M TopdownL1 -ddd"
    busy = "hwmetric stat -a -ddd -o background sleep 0.8"
    return emulator.boot("sapphirerapids", commands={
        "default": beside(f"taskset 1 {STAT} -ddd kinds memory:400", dry_run),
        "pinned": beside(f"{STAT} -e '{{slots,{EIGHT}}}:D' {MEMORY}:400", dry_run),
        "alone": f"{STAT} -e slots {MEMORY}:400",
        "evicted": beside(f"{STAT} -e slots:D {MEMORY}:400",
                          "hwmetric stat -a -e slots:D sleep 0.1"),
        "evicted to the end": beside(f"{STAT} -e slots:D {MEMORY}:400",
                                     "hwmetric stat -a -e slots:D sleep 0.5"),
        "second": f"{busy} & sleep 0.2; {STAT} -a -M TopdownL1 {MEMORY}:300; wait",
        "first": beside(f"{STAT} -a -M TopdownL1 {MEMORY}:500",
                        "hwmetric stat -a -ddd sleep 0.25"),
        "full": f"hwmetric stat -a -e '{{{EIGHT[5:]}}}' -o background sleep 0.8 & sleep 0.2; "
                f"{STAT} -a -e {EIGHT} {MEMORY}:200; wait",
    })


def test_a_trial_leaves_another_run_its_values(steps):
    assert steps["default"].value("tma_backend_bound") == approx(71, abs=2)
    assert not [row for row in steps["default"].rows(kind="event") if row["reason"]]


def test_a_trial_evicts_no_pinned_group(steps):
    assert steps["pinned"].row("slots")["coverage"] > 0.999


@pytest.mark.parametrize("name", ["evicted", "evicted to the end"])
def test_an_evicted_group_has_a_value_with_lower_coverage(steps, name):
    row = steps[name].row("slots:D")
    assert row["value"] == approx(steps["alone"].value("slots"), rel=0.05)
    assert (0.55 < row["coverage"] < 0.85) if name == "evicted" else (0.2 < row["coverage"] < 0.5)


@pytest.mark.parametrize("name", ["first", "second"])
def test_two_top_down_runs_share_the_slots_counter(steps, name):
    assert steps[name].value("tma_backend_bound") == approx(68, abs=4)  # with the tools' work


def test_a_neighbour_that_takes_turns_does_not_shrink_our_groups(steps):
    assert min(row["coverage"] for row in steps["full"].rows(kind="event")) > 0.4
