"""Events that are counted in two groups, and codes that share a counter."""

import statistics

import pytest
from fake_machine import lasting
from fake_models import ALDER_LAKE, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4
from phased import Work
from plans import groups_of, raw
from pytest import approx

WATCHED = SKYLAKE_X.but(watchdog=True).with_pmu("cpu", held_fixed=0b10)
FIRST_LEVEL = {"IDQ_UOPS_NOT_DELIVERED.CORE", "UOPS_ISSUED.ANY", "UOPS_RETIRED.RETIRE_SLOTS"}


def places(plan, name):
    return [place for place, group in enumerate(groups_of(plan)) if name in group]


def popular(lab, count, formula):
    """Options for so many metrics of one formula."""
    formulas = {f"m{i}": formula for i in range(count)}
    return f"{lab.formulas(**formulas)} -M {','.join(formulas)}"


@pytest.mark.parametrize("target", ["", "-C 0"])
def test_spare_counters_make_some_events_exact(lab, target):
    run = lab.stat(SKYLAKE_X, f"{target} -e {raw(5)}")
    rows = [run.row(name) for name in raw(5).split(",")]
    assert [row["value"] for row in rows] == approx([1e6] * 5)
    assert [row["coverage"] for row in rows] == [1, 1, 1, 0.5, 0.5]
    assert [row["low"] is None for row in rows] == [True, True, True, False, False]


def test_the_spare_counter_goes_to_what_most_metrics_need(lab):
    plan = lab.plan(SKYLAKE_X, f"-e {raw(15)} {popular(lab, 1, 'r5d')}")
    assert len(plan["groups"]) == 4 and places(plan, "r5d") == [0, 2]


def test_a_ratio_is_copied_whole_or_not_at_all(lab):
    options = popular(lab, 2, "r51 / r52")
    plan = lab.plan(SKYLAKE_X, f"-e {raw(7)} {options}")
    assert len(places(plan, "r51")) == len(places(plan, "r52")) == 1
    run = lab.stat(SKYLAKE_X, f"-e {raw(6)} {options}")
    assert (run.row("m0")["coverage"], run.row("m0")["together"]) == (1, True)


@pytest.mark.parametrize("metrics, groups, turns", [(1, 4, [0]), (30, 5, [0, 2])])
def test_a_further_group_is_made_only_for_what_many_metrics_need(lab, metrics, groups, turns):
    plan = lab.plan(SKYLAKE_X, f"-e {raw(16)} {popular(lab, metrics, 'r51 + r52 + r53 + r54')}")
    assert (len(plan["groups"]), places(plan, "r51")) == (groups, turns)


@pytest.mark.parametrize("options", ["--passes", "--metric-no-group", "--metric-no-merge"])
def test_some_options_count_each_event_once(lab, options):
    plan = lab.plan(SKYLAKE_X, f"{popular(lab, 1, raw(5).replace(',', ' + '))} {options}")
    assert [len(places(plan, name)) for name in raw(5).split(",")] == [1] * 5


def test_a_large_plan_for_cpus_gets_no_more_descriptors(lab):
    assert len(sum(groups_of(lab.plan(SKYLAKE_X, f"-a -e {raw(41)}")), [])) == 41
    assert len(sum(groups_of(lab.plan(SKYLAKE_X, f"-e {raw(41)} -- true")), [])) > 41


def test_the_first_level_shares_a_group_though_its_clocks_do_not_fit(lab):
    options = f"-M TopdownL1,TopdownL2 -e {raw(9)}"
    plan = lab.plan(WATCHED, f"{options} -- true")
    first, second = [place for place, group in enumerate(groups_of(plan))
                     if FIRST_LEVEL & set(group)]
    assert all(places(plan, name) == [first, second] for name in FIRST_LEVEL)
    assert second - first == len(plan["groups"]) // 2
    assert lab.stat(WATCHED, options).metrics()["tma_backend_bound"] == approx(40)


def test_the_first_level_is_gathered_from_a_group_of_one(lab):
    machine = ZEN_4.but(threads=1).with_pmu("cpu", general=5)
    run = lab.stat(machine, "-e instructions -M TopdownL1 --metric-no-threshold")
    assert run.row("smt_contention")["together"]


def test_two_turns_lower_the_error(lab):
    """The same work, and one event's error with one turn in a rotation and with two."""
    errors = {1: [], 2: []}
    for seed in range(40):
        work = Work.seeded("phases of 1 to 30 ms", seed)
        machine = work.machine.but(turn=4)
        for turns, others in ((1, 23), (2, 22)):
            run = lab.run(machine, f"stat -o output --format json -a -e r1001,{raw(others)} "
                                   f"--timeout {work.length}")
            assert run.row("r1001")["coverage"] == approx(turns / 6, abs=0.03)
            errors[turns].append(abs(run.row("r1001")["value"] / work.truth()["r1001"] - 1))
    assert statistics.mean(errors[2]) < 0.85 * statistics.mean(errors[1])


@pytest.mark.parametrize("options", ["", "-I 300", "-r 2", "-a --per-core"])
def test_a_recording_with_second_turns_gives_the_same_rows(lab, options):
    live = lab.stat(WATCHED, f"-M TopdownL1,TopdownL2 -e {raw(9)} --save run.hwm {options}",
                    lasting(900))
    assert lab.run(WATCHED, "report run.hwm --format json").rows == live.rows


@pytest.mark.parametrize("machine, generic, named", [
    (ZEN_4, "cycles", "ls_not_halted_cyc"), (ZEN_4, "branches", "ex_ret_brn"),
    (SAPPHIRE_RAPIDS, "cycles", "CPU_CLK_UNHALTED.THREAD"),
    (SAPPHIRE_RAPIDS, "branches:u", "BR_INST_RETIRED.ALL_BRANCHES:u"),
    (ALDER_LAKE, "cpu_core/branches/", "cpu_core/BR_INST_RETIRED.ALL_BRANCHES/")])
def test_a_generic_event_shares_the_counter_of_its_like(lab, machine, generic, named):
    alone = lab.stat(machine, f"-e {named}").row(named)["value"]
    for events in (f"{generic},{named}", f"{named},{generic}"):
        assert len(sum(groups_of(lab.plan(machine, f"-e {events}")), [])) == 1
        live = lab.stat(machine, f"-e {events} --save run.hwm")
        assert live.row(generic)["value"] == live.row(named)["value"] == alone
        assert lab.run(machine, "report run.hwm --format json").rows == live.rows


@pytest.mark.parametrize("events", ["cycles:u,ls_not_halted_cyc", "'{cycles,ls_not_halted_cyc}'",
                                    "branches,r1c2"])
def test_events_that_differ_or_were_written_as_a_group_keep_their_counters(lab, events):
    assert len(sum(groups_of(lab.plan(ZEN_4, f"-e {events}")), [])) == 2


def test_a_recording_of_branches_gives_a_formula_its_event(lab):
    live = lab.stat(ZEN_4, "-e branches --save run.hwm")
    again = lab.run(ZEN_4, "report run.hwm --format json -M 'twice = 2 * ex_ret_brn'")
    assert again.row("twice")["value"] == 2 * live.row("branches")["value"]


def test_unscaled_metrics_rest_on_like_times(lab):
    machine = ZEN_4.but(threads=1).with_pmu("cpu", general=5)
    truth = lab.stat(machine, "-M TopdownL1").metrics()["backend_bound"]
    for target in ("", "-a"):
        row = lab.stat(machine, f"{target} -M TopdownL1,TopdownL2 --no-scale",
                       lasting(1200)).row("backend_bound")
        assert (row["value"], row["reason_code"]) == (approx(truth), None)


def test_a_report_without_scaling_doubts_a_metric_over_unlike_times(lab):
    table = lab.formulas(like="r51 / r52", unlike="r51 / cycles")
    lab.stat(SKYLAKE_X, f"{table} -M like,unlike -e {raw(8)} --save run.hwm")
    run = lab.run(SKYLAKE_X, "report run.hwm --no-scale --format json")
    assert [run.row(name)["reason_code"] for name in ("like", "unlike")] == [None, "unscaled"]


def test_the_event_that_tells_the_core_type_counts_for_the_request_too(lab):
    machine, events = ALDER_LAKE, f"-e 'instructions,{raw(20)},{{r71}},{{r72}}'"
    assert any(group["pinned"] for group in lab.plan(machine, f"{events} -- true")["groups"])
    live = lab.stat(machine, f"{events} --save run.hwm")
    assert live.row("cpu_core/instructions/")["coverage"] == 1
    assert lab.run(machine, "report run.hwm --format json").rows == live.rows
