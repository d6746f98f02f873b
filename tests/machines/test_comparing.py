"""compare, where times are exact and the machine is chosen."""

import json
import shlex

import pytest
from fake_machine import lasting
from fake_models import ALDER_LAKE, INSTRUCTIONS, NO_PMU, SAPPHIRE_RAPIDS, SKYLAKE_X, ZEN_4
from pytest import approx

MANY = "-e r51,r52,r53,r54,r55,r56,r57,r58,r59"
PHASES = SKYLAKE_X.but(rhythm=(1, 1, 5, 1, 1, 1, 9))


def command(milliseconds):
    return shlex.quote(lasting(milliseconds))


def stalling(usual, stall, when):
    """A command that stalls in those runs for which `when`, an expression in the run's n, holds."""
    time = f"$(({when} ? {stall} : {usual}))"
    return shlex.quote(f"echo >>runs; n=$(wc -l <runs); {lasting(time)}")


class Comparison:
    def __init__(self, lab, machine, arguments, status=0):
        outcome = lab.run(machine, f"compare -j -o output {arguments}", status)
        self.whole = json.loads(outcome.output)
        self.said = outcome.said
        self.notes = {note["reason_code"]: note["sides"] for note in self.whole["notes"]}
        self.outcomes = [ruling["outcome"] for ruling in self.whole["conditions"]]
        self.runs = self.whole["b"]["runs"]

    def rows(self, name):
        return [row for row in self.whole["results"] if row["name"] == name]

    def __getitem__(self, name):
        (row,) = self.rows(name)
        return row


def record(lab, machine, name, options, milliseconds=100):
    lab.stat(machine, f"--save {name} {options}", lasting(milliseconds))


@pytest.mark.parametrize("period", [5, 20])
def test_a_command_that_sometimes_stalls_does_not_pass(lab, period):
    sides = f"{command(50)} {stalling(50, 1000, f'n % {period} == 0')}"
    done = Comparison(lab, NO_PMU, f"--fail-if elapsed>5% --max-runs 40 {sides}", status=1)
    assert done["elapsed"]["answer"] != "unchanged" and done["elapsed"]["ratio"] > 1.9
    assert done.notes["outliers"] == ["B"]


def test_an_estimate_past_the_limit_fails_though_it_cannot_be_told(lab):
    sides = f"{command(50)} {stalling(50, 1000, 'n % 5 == 0')}"
    done = Comparison(lab, NO_PMU, f"--fail-if elapsed>5% -r 10 {sides}", status=1)
    assert (done["elapsed"]["answer"], done.outcomes) == ("cannot_tell", ["failed_unsure"])
    assert done["elapsed"]["ratio"] == approx(4.8)


def test_one_slow_run_does_not_hide_a_slowdown(lab):
    said = lab.run(NO_PMU, f"compare {command(10)} {stalling(30, 600, 'n == 4')}").said
    assert "B is 8.7 times slower than A (3.0 to " in said
    assert "mean 87 ms, median 30, range 30 to 600" in said
    assert "B: elapsed: outliers in 1 of 10 runs, as far out as 20.00 times the median" in said


def test_a_speed_up_is_a_factor(lab):
    sides = f"{stalling(170, 190, 'n % 2')} {command(10)}"
    assert "B is 18 times faster than A (17 to 19)" in lab.run(NO_PMU, f"compare {sides}").said
    row = Comparison(lab, NO_PMU, sides)["elapsed"]
    assert -95 < row["low_percent"] < row["change_percent"] < row["high_percent"] < -94


@pytest.mark.parametrize("options, b, runs, answer", [
    ("", 20, 10, "changed"), ("", 10, 30, "unchanged"), ("--min-runs 4", 10, 4, "unchanged"),
    ("--max-time 0.3", 10, 14, "unchanged"), ("-r 3", 10, 3, "unchanged")])
def test_it_takes_more_runs_to_find_no_change(lab, options, b, runs, answer):
    done = Comparison(lab, NO_PMU, f"{options} {command(10)} {command(b)}")
    assert (done.runs, done["elapsed"]["answer"]) == (approx(runs, abs=0.1 * runs), answer)
    assert "limit_reached" not in done.notes


def test_a_limit_that_leaves_it_open_is_named(lab):
    done = Comparison(lab, NO_PMU, f"--max-runs 12 {command(10)} {stalling(5, 15, 'n % 2')}")
    assert done["elapsed"]["answer"] == "cannot_tell" and "--max-runs allows more" in done.said


def test_an_open_bound_is_a_number_for_programs(lab):
    sides = f"-r 2 {stalling(1, 100, 'n % 2')} {command(1000)}"
    assert Comparison(lab, NO_PMU, sides)["elapsed"]["high_percent"] == 1e308
    assert ", +inf]" in lab.run(NO_PMU, f"compare {sides}").said


def test_drift_is_named(lab):
    growing = stalling(0, "100 + n * 2", "1")
    assert Comparison(lab, NO_PMU, f"-r 12 {command(100)} {growing}").notes["drift"] == ["B"]


@pytest.mark.parametrize("machine, options, code", [
    (ZEN_4, "", "other_machine"), (SKYLAKE_X.but(cores=4), "", "other_machine"),
    (SKYLAKE_X, "-a", "other_target"), (SKYLAKE_X, "--all-user", "other_target"),
    (SKYLAKE_X, "--no-inherit", "other_target"), (SKYLAKE_X, "", None)])
def test_a_difference_in_how_it_was_recorded_is_named(lab, machine, options, code):
    record(lab, SKYLAKE_X, "a", "-r 2 -e instructions")
    record(lab, machine, "b", f"-r 2 -e instructions {options}")
    notes = Comparison(lab, NO_PMU, "a b").notes
    assert notes == {"other_time": [], **({code: ["B"]} if code else {})}


def test_a_command_is_measured_where_the_recording_was(lab):
    record(lab, SAPPHIRE_RAPIDS, "a", "-r 2 -C 1-2 --all-user -e instructions -M TopdownL1")
    done = Comparison(lab, SAPPHIRE_RAPIDS, f"-r 2 a {command(100)}")
    assert {row["answer"] for row in done.whole["results"]} == {"unchanged"}
    assert done["tma_retiring"]["b"] > 0 and "other_target" not in done.notes


def test_options_for_commands_are_not_dropped_in_silence(lab):
    record(lab, SKYLAKE_X, "a", "-r 2 -e instructions")
    assert "nothing_to_run" in Comparison(lab, NO_PMU, "-e cycles a a").notes


def test_every_bucket_is_held_to_a_condition(lab):
    record(lab, SKYLAKE_X, "a", "-r 2 -a -e instructions")
    record(lab, SKYLAKE_X.but(weights={1: 9}), "b", "-r 2 -a -e instructions")
    done = Comparison(lab, NO_PMU, "-A --fail-if instructions>5% a b", status=1)
    assert [(row["bucket"], row["ratio"]) for row in done.rows("instructions")] == [
        ("CPU0", 1), ("CPU1", 9)]
    assert done.outcomes == ["failed", "passed"] and "failed: CPU1 instructions" in done.said
    assert Comparison(lab, NO_PMU, "a b")["instructions"]["ratio"] == 5


def on_p_cores(share):
    return (ALDER_LAKE.with_pmu("cpu_core", task_share=share, rates={INSTRUCTIONS: 1e9})
            .with_pmu("cpu_atom", task_share=1 - share, rates={INSTRUCTIONS: 1e9}))


@pytest.mark.parametrize("share", [0.5, 0])
def test_work_that_moved_between_core_types(lab, share):
    record(lab, on_p_cores(1), "a", "-r 2 -e instructions")
    record(lab, on_p_cores(share), "b", "-r 2 -e instructions")
    apart = Comparison(lab, NO_PMU, "a b")
    assert apart["cpu_core/instructions/"]["ratio"] == approx(share)
    assert apart["cpu_atom/instructions/"]["reason_code"] == "rose_from_zero"
    assert apart.notes["other_core_types"] == ["B"]
    assert "--hybrid-merge" in lab.run(NO_PMU, "compare --fail-if instructions>1% a b", 2).said
    merged = Comparison(lab, NO_PMU, "--hybrid-merge --fail-if instructions>1% a b")
    assert merged["instructions"]["answer"] == "unchanged" and set(merged.notes) == {"other_time"}


@pytest.mark.parametrize("machine, events, option", [
    (ALDER_LAKE, "-e instructions", "--hybrid-merge"), (SKYLAKE_X, MANY, "--no-scale")])
def test_every_side_is_summed_alike(lab, machine, events, option):
    record(lab, machine, "plain", f"-r 2 {events}", 120)
    record(lab, machine, "other", f"-r 2 {events} {option}", 120)
    done = Comparison(lab, machine, f"-r 2 plain other {command(120)}")
    assert [row["ratio"] for row in done.whole["results"]] == approx(
        [1] * len(done.whole["results"]), abs=0.05)


def test_a_core_type_that_neither_side_used_is_passed_over(lab):
    done = Comparison(lab, on_p_cores(1),
                      f"-r 2 -M TopdownL1 --fail-if tma_retiring<5% {command(20)} {command(20)}")
    assert done.outcomes == ["passed"]


def test_single_multiplexed_recordings_are_not_taken_as_exact(lab):
    record(lab, PHASES, "a", MANY, 100)
    record(lab, PHASES.but(rhythm=PHASES.rhythm[::-1]), "alike", MANY, 100)
    record(lab, PHASES, "longer", MANY, 1000)
    alike = Comparison(lab, NO_PMU, "a alike").whole["results"][1:]
    assert any(abs(row["change_percent"]) > 2 for row in alike)
    assert all(row["low_percent"] < 0 < row["high_percent"] for row in alike)
    longer = Comparison(lab, NO_PMU, "--fail-if r51>5% a longer", status=22)
    row = longer["r51"]
    assert 0 < row["low_percent"] < 900 < row["high_percent"] and row["significant"] is None
    assert (row["method"], row["answer"]) == ("counting", "cannot_tell")
    assert longer.notes["multiplexed"] == longer.notes["one_run"] == ["A", "B"]


def test_runs_that_are_all_multiplexed_alike_are_not_taken_as_exact(lab):
    record(lab, PHASES, "a", f"-r 3 {MANY}", 105)
    row = Comparison(lab, NO_PMU, "a a")["r51"]
    assert row["a_stddev"] < 0.01 * row["a"] and row["low_percent"] < -5 < 5 < row["high_percent"]
    assert row["answer"] == "cannot_tell"


def test_passes_are_one_run(lab):
    done = Comparison(lab, SKYLAKE_X, f"-r 2 --passes {MANY} {command(10)} {command(30)}")
    assert (done["elapsed"]["a"], done["r59"]["a"]) == approx((0.01, 1e4))
    assert done["r59"]["ratio"] == approx(3) and not done.notes


def test_a_warm_up_is_in_no_count_and_no_interval(lab):
    script = shlex.split(stalling(100, 5000, "n == 1"))[0]
    warmed = lab.stat(PHASES.but(rhythm=()), f"--warmup 1 -r 2 {MANY}", script)
    plain = lab.stat(PHASES.but(rhythm=()), f"-r 2 {MANY}", lasting(100))
    for key in ("value", "low", "high"):
        assert warmed.row("r51")[key] == approx(plain.row("r51")[key], rel=0.02)
