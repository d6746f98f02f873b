"""Counts of work whose size is known, and the default set."""

import os

import pytest
from cli_harness import Workload, metric, write_table
from pytest import approx


def added_faults(hw, workload, steps, options="-e page-faults"):
    """How many more faults there are with the steps' last number than with 0."""
    base = steps.rsplit(" ", 1)[0] + " 0"
    more, fewer = (hw.stat(options, workload(each)).value("page-faults") for each in (steps, base))
    return more - fewer


@pytest.mark.parametrize("place", ["", "children 1", "thread 1", "children 1 children 1"])
def test_each_new_page_is_one_fault(hw, workload, place):
    assert added_faults(hw, workload, f"{place} touch 10000") == approx(10000, rel=0.01)


@pytest.mark.parametrize("place", ["", "children 1"])
def test_an_unprivileged_user_counts_the_same(unprivileged, public_folder, place):
    workload = Workload(public_folder / "workload")
    assert added_faults(unprivileged, workload, f"{place} touch 10000") == approx(10000, rel=0.01)


def test_an_unprivileged_user_is_told_once_that_only_user_mode_counts(unprivileged):
    notes = unprivileged.stat("-r 20 -e page-faults true").notes
    assert notes == ["counting user mode only, as kernel.perf_event_paranoid is 2"]


def test_an_event_that_needs_privilege_is_named_and_the_rest_count(unprivileged):
    rows = unprivileged.stat("-e page-faults,page-faults:k true")
    assert rows.value("page-faults") > 0
    assert rows.value("page-faults:k") is None
    assert "CAP_PERFMON" in rows.one("page-faults:k")["reason"]


def test_counting_whole_cpus_without_privilege_names_the_fix(unprivileged):
    message = unprivileged("stat -a -e cs true", status=1).stderr
    assert "perf_event_paranoid is 2" in message and "CAP_PERFMON" in message


def test_no_inherit_leaves_children_out(hw, workload):
    assert added_faults(hw, workload, "children 1 touch 10000", "-i -e page-faults") < 50


def test_a_group_read_while_the_workload_forks_loses_nothing(hw, workload):
    group = "{page-faults,minor-faults,major-faults,cs,migrations,task-clock,cpu-clock,faults}"
    base = hw.stat("-e page-faults", workload("children 200 touch 0")).value("page-faults")
    rows = hw.stat("-I 1 --summary -e", group, workload("children 200 touch 200"))
    *intervals, total = rows.named("page-faults")
    assert total["value"] - base == approx(40000, rel=0.03)
    assert sum(row["value"] or 0 for row in intervals) == total["value"]
    assert all(row["reason"].startswith("idle") for row in intervals if row["reason"])


def test_user_and_kernel_mode_add_up(system_wide, workload):
    rows = system_wide.stat("-e faults:u,faults:k,page-faults", workload("touch 1000"))
    user, kernel, both = (row["value"] for row in rows if row["kind"] == "event")
    assert user > 1000 > kernel and user + kernel == both


@pytest.mark.parametrize("flag, counted", [("--all-user", 1000), ("--all-kernel", 0)])
def test_one_mode_for_all_events(system_wide, workload, flag, counted):
    rows = system_wide.stat(flag, "-e page-faults", workload("touch 1000"))
    assert rows[1]["value"] == approx(counted, abs=200)


def test_spellings_of_an_event_agree(hw, workload):
    rows = hw.stat("-e page-faults,faults,PAGE-FAULTS,software/config=2,name=mine/",
                   workload("touch 100"))
    assert [row["value"] for row in rows if row["kind"] == "event"] == [rows.value("mine")] * 4


def test_the_default_set_has_finite_software_metrics(hw):
    rows = hw.stat("-- ls -R /usr/include", status=None)
    assert rows.value("CPUs_utilized") > 0
    if not os.geteuid():  # these happen in the kernel
        assert rows.value("cs_per_second") >= 0 and rows.value("migrations_per_second") >= 0
    seconds = rows.value("task-clock") / 1000
    assert rows.value("page_faults_per_second") == approx(rows.value("page-faults") / seconds)


def test_without_a_pmu_the_default_set_says_why_in_one_line(hw, without_pmu):
    text = hw("stat true").stderr
    assert text.count("no hardware counters") == 1 and "not supported" not in text


@pytest.mark.parametrize("request_", ["-M TopdownL1", "--topdown", "-e cycles"])
def test_without_a_pmu_the_workload_is_not_started_in_vain(hw, without_pmu, request_):
    message = hw("stat", request_, "touch started", status=1).stderr
    assert "exposes no hardware counters" in message and "What works" in message
    assert not os.path.exists("started")


def test_a_member_that_cannot_be_opened_leaves_its_group_counting(hw):
    events = "-e {page-faults,software/config=999,name=absent/,task-clock}"
    rows = hw.stat(events, "true")
    assert rows.value("page-faults") > 0 and rows.value("task-clock") > 0
    assert rows.value("absent") is None
    text = hw("stat -v", events, "true").stderr
    assert "<not supported>" in text and rows.one("absent")["reason"] in text


@pytest.mark.parametrize("formula", ["max(1 - A / faults, 0)", "min(A, 1)", "1 if A else 2", "-A"])
def test_absence_passes_through_a_formula_and_names_its_cause(hw, tmp_path, formula):
    table = write_table(tmp_path / "t.json",
                        {"EventName": "absent", "Unit": "software", "ConfigCode": "999"},
                        metric("bad", formula.replace("A", "absent")), metric("ok", "faults"))
    rows = hw.stat("--events-path", table, "-M ok,bad true")
    assert rows.value("ok") > 0 and rows.value("bad") is None
    assert "absent" in rows.one("bad")["reason"]


def test_a_metric_names_the_pmu_that_it_lacks(hw, tmp_path):
    table = write_table(tmp_path / "t.json", metric("bad", r"nowhere@event\=1@"))
    rows = hw.stat("--events-path", table, "-M CPUs_utilized,bad true")
    assert rows.value("CPUs_utilized") > 0
    assert "needs the PMU nowhere" in rows.one("bad")["reason"]


def test_a_set_uid_workload_gives_a_reason_and_no_count(hw, set_uid):
    row = hw.stat("-e page-faults", set_uid, "touch 1000").one("page-faults")
    assert row["value"] is None and "set-uid" in row["reason"]


def test_a_set_uid_program_further_on_is_noticed(hw, set_uid):
    assert "set-uid" in hw("stat -- env", set_uid, "spin 300").stderr
