"""The 95% intervals of multiplexed values, on work whose true counts are known."""

import os
import re
import statistics
import subprocess
import time

import pytest
from fake_models import SKYLAKE_X, ZEN_4
from phased import FAMILIES, Score, Work, score
from pytest import approx

SEEDS = 25


def stat(lab, work, options=""):
    return lab.run(work.machine, f"stat -o output --format json {work.options(lab)} {options}")


def test_intervals_hold_the_truth_and_are_not_too_wide(lab):
    """With -s this prints the rows of the manual's table."""
    results = {family: score(lab, family, SEEDS) for family in FAMILIES}
    for family, result in results.items():
        print(f"| {family} | {SEEDS} | {len(result.held)} | {result.coverage:.1%} "
              f"| {result.worst_error:.1%} | {statistics.median(result.widths):.1%} "
              f"| {result.excess:.1f} |")
    assert [family for family, result in results.items() if result.coverage < 0.9] == []
    assert statistics.median(result.excess for result in results.values()) <= 3
    assert max(result.excess for result in results.values()) <= 4


def test_a_program_in_step_with_the_rotation_comes_out_right(lab):
    """Left alone, each of the two groups would see only its own phase."""
    machine = SKYLAKE_X.but(turn=4, waits_pass=True, phases=["a"] * 4 + ["b"] * 4,
                            kinds={"a": {0x1001: 2, 0x1501: 2}, "b": {0x1001: 0, 0x1501: 0}})
    events = ",".join(f"r1{i}01" for i in range(8))
    run = lab.run(machine, f"stat -o output --format json -C 0 --timeout 4000 -e {events}")
    for name in ("r1001", "r1501"):
        row = run.row(name)
        assert row["value"] == approx(4e6, rel=0.15) and row["low"] < 4e6 < row["high"]


def test_a_phase_that_was_shared_with_another_tool_has_its_full_weight(lab):
    """Scaling the whole run at once would give 3.33 million."""
    machine = SKYLAKE_X.but(turn=4, waits_pass=True, phases=["a"] * 2000 + ["b"] * 2000,
                            kinds={"a": {0x1001: 0.5}, "b": {0x1001: 1.5}},
                            others=[0] * 2000 + [0, 0, 0, 0, 1, 1, 1, 1] * 250)
    row = lab.run(machine, "stat -o output --format json -C 0 --timeout 4000 -e r1001").row("r1001")
    assert row["value"] == approx(4e6, rel=0.03) and row["low"] < 4e6 < row["high"]


def test_an_exact_value_has_no_interval(lab):
    work = Work.seeded("phases of 1 to 30 ms", 0)
    run = lab.run(work.machine, "stat -o output --format json -a --timeout 900 -e r1001,r1101")
    assert run.row("r1001")["low"] is None and run.row("r1101")["high"] is None
    assert "±" not in lab.text(ZEN_4, "-M TopdownL1").said


def test_an_event_that_is_in_every_group_is_exact(lab):
    work = Work.seeded("phases of 1 to 30 ms", 1)
    row = stat(lab, work).row("cycles", kind="event")
    assert row["value"] == approx(1e7 * work.length) and row["low"] is None


def test_errors_that_two_inputs_share_cancel(lab):
    work = Work.seeded("phases of 1 to 30 ms", 2)
    for rates in work.machine.kinds.values():
        rates[work.codes[1]] = rates[work.codes[0]] / 2
    run = stat(lab, work)
    count, ratio = run.row("r1001"), run.row("near")
    assert ratio["value"] == approx(2)
    assert (ratio["high"] - 2) / 2 < 0.5 * (count["high"] / count["value"] - 1)


@pytest.mark.parametrize("length", [100, 500])
def test_each_printed_interval_has_its_own(lab, length):
    result = Score([], [], [])
    for seed in range(6):
        work = Work.seeded("phases of 1 ms to 1 s", seed)
        rows = stat(lab, work, f"-I {length}").rows[1:]
        for end in range(length, work.length, length):
            result.add([row for row in rows if row["time"] == approx(end / 1000)],
                       work.truth(end - length, end))
    assert len(result.held) > 300 and result.coverage >= 0.9


def test_each_bucket_has_its_own(lab):
    work = Work.seeded("idle gaps", 3)
    work.machine = work.machine.but(cores=2, weights={1: 10})
    run, truth = stat(lab, work, "-A"), work.truth()["r1001"]
    first, second = run.select("r1001")
    assert first["low"] < truth < first["high"] < second["low"] < 10 * truth < second["high"]


def test_repeats_narrow_the_interval(lab):
    result, narrowing = Score([], [], []), []
    for seed in range(6):
        work = Work.seeded("short runs", seed)
        once, often = stat(lab, work).row("r1001"), stat(lab, work, "-r 16")
        result.add(often.rows, work.truth())
        row = often.row("r1001")
        narrowing.append((row["high"] - row["low"]) / (once["high"] - once["low"]))
    assert result.coverage >= 0.9 and statistics.median(narrowing) < 0.4


@pytest.mark.parametrize("options", ["", "-I 300", "-r 3", "-A"])
def test_a_recording_gives_the_same_intervals(lab, options):
    work = Work.seeded("another tool comes and goes", 1)
    live = stat(lab, work, f"--save run.hwm {options}")
    again = lab.run(work.machine, "report run.hwm --format json")
    assert any(row["low"] for row in live.rows[1:]) and again.rows == live.rows


def test_a_warm_up_leaves_no_slices_behind(lab):
    work = Work.seeded("steady", 4)
    run = lab.run(work.machine, f"stat -o output --format json {work.options(lab)} --warmup 1 "
                                "--save run.hwm -- sleep 60", status=143)
    row = run.row("r1001")
    assert row["low"] < work.truth()["r1001"] < row["high"] < 1.05 * row["value"]
    assert lab.run(work.machine, "report run.hwm --format json").row("r1001") == row


def test_a_threshold_is_decided_only_where_the_interval_decides_it(lab):
    work = Work.seeded("phases of 1 to 30 ms", 5)
    truth = work.truth()["far"]
    table = lab.table(*({"MetricName": name, "MetricExpr": work.formulas()["far"],
                         "MetricThreshold": f"{name} > {truth * factor}"}
                        for name, factor in {"over": 0.5, "open": 1, "under": 2}.items()))
    options = f"{work.options(lab)} {table} -M over,open,under"
    run = lab.run(work.machine, f"stat -o output --format json {options}")
    assert [run.row(name)["threshold"] for name in ("over", "open", "under")] == \
        ["bad", None, "good"]
    assert lab.run(work.machine, f"stat -o output {options}").said.count("may be past") == 1


def test_the_exporter_has_the_intervals(lab):
    program, page = lab.program.with_name("hwmetric-exporter-fake"), lab.folder / "page.prom"
    if not program.exists():
        pytest.skip("the exporter is not built")
    work = Work.seeded("phases of 1 to 30 ms", 0)
    options = work.options(lab).partition(" --timeout")[0].replace(" -a ", " ").split()
    command = [program, *options, "--continuous", "--window", str(work.length), "--textfile", page]
    environment = {**os.environ, **work.machine.install(lab.folder / "machine")}
    with subprocess.Popen(command, cwd=lab.folder, env=environment) as running:
        while running.poll() is None and not (page.exists() and "_low" in page.read_text()):
            time.sleep(0.01)
        running.terminate()

    def series(family, name):
        return float(re.search(rf'^hwmetric_{family}{{\w+="{name}".* (\S+)$', text, re.M)[1])

    text = page.read_text()
    low, value, high = (series(f"metric_{part}", "far") for part in ("low", "value", "high"))
    assert low < value < high
    assert 0.5 < series("event_low_ratio", "r1001") < 1 < series("event_high_ratio", "r1001") < 1.5


def margins(run):
    return [(row["high"] - row["value"]) / abs(row["value"]) for row in run.rows
            if row["kind"] == "event" and row["high"] is not None]


def count_until(lab, options):
    work = Work.seeded("phases of 1 to 30 ms", 0)
    events = ",".join(f"r{code:x}" for code in work.codes)
    return lab.run(work.machine, f"stat -o output --format json -a -e {events} {options}")


def test_precision_goes_on_counting(lab):
    rough, fine = count_until(lab, "--precision 20%"), count_until(lab, "--precision 6%")
    assert max(margins(fine)) <= 0.0601 and fine.milliseconds > 3 * rough.milliseconds
    assert not [row for row in fine.rows if row["kind"] == "note"]


def test_precision_says_when_it_meets_its_limit(lab):
    run = count_until(lab, "--precision 0.1% --timeout 3000")
    assert run.milliseconds == 3000
    assert [row["reason_code"] for row in run.rows if row["kind"] == "note"] == \
        ["precision_not_reached"]


def test_precision_repeats_a_command(lab):
    script = 'truncate -s +$((100 + $(wc -l <runs) % 2 * 10)) "$HWMETRIC_FAKE/clock"; echo >>runs'
    counts = {}
    for precision in ("10%", "2%"):
        (lab.folder / "runs").write_text("")
        counts[precision] = lab.stat(ZEN_4, f"-e cycles --precision {precision}",
                                     script).row("cycles")["runs"]
    assert counts["10%"] == 5 and 20 < counts["2%"] < 30
    limited = lab.stat(ZEN_4, "-e cycles --precision 2% -r 7", script)
    assert limited.row("cycles")["runs"] == 7 and "precision_not_reached" in limited.output


@pytest.mark.parametrize("options, words", [
    ("--precision 1", "such as 1%"), ("--precision 0%", "such as 1%"),
    ("--precision nan%", "such as 1%"), ("--precision 1% -I 100", "cannot be used with -I")])
def test_precision_refuses(lab, options, words):
    status = 129 if "such as" in words else 22
    assert words in lab.text(ZEN_4, options, status=status).said


@pytest.mark.parametrize("held, code", [(300, None), (1500, "long_gap"), (3600, "long_gap")])
def test_a_long_stretch_that_nothing_saw_puts_a_count_in_doubt(lab, held, code):
    machine = SKYLAKE_X.but(turn=4, waits_pass=True, others=[0] * (4000 - held) + [1] * held)
    row = lab.run(machine, "stat -o output --format json -C 0 --timeout 4000 -e r1001").row("r1001")
    assert row["reason_code"] == code and row["value"] == approx(4e6)
    if code:
        assert row["high"] > 1.25 * row["value"]
