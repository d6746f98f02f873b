"""Reasons and notes are data: programs get codes, and nothing depends on the words."""

import errno
import re

import pytest
from fake_machine import lasting
from fake_models import ALDER_LAKE, NO_PMU, SAPPHIRE_RAPIDS, SAPPHIRE_RAPIDS_GUEST, SKYLAKE_X, ZEN_4

CASES = {
    "no_counters": (NO_PMU, ""),
    "not_supported": (ZEN_4.with_pmu("cpu", refused={0x51: errno.ENOENT}), "-e r51,r52"),
    "never_ran": (ZEN_4.with_pmu("cpu", seized_at=0), "-M TopdownL1"),
    "fallback": (SAPPHIRE_RAPIDS_GUEST, "-M TopdownL1"),
    "wrong_target": (SAPPHIRE_RAPIDS, "-M tma_retiring,memory_bandwidth_read"),
    "no_driver": (SKYLAKE_X, "-a -M tma_retiring,memory_bandwidth_read"),
    "user_mode_only": (ZEN_4.but(privileged=False), "-e cycles"),
    "denied": (ZEN_4.but(privileged=False, paranoid=3), "-e cycles,duration_time"),
    "left_out": (ALDER_LAKE.with_pmu("cpu_atom", refused={0xc4: errno.ENOENT}), "-dd"),
    "no_table": (SKYLAKE_X.but(cpuid="GenuineIntel-99-1-0"), ""),
}


def without_words(run):
    return [{key: value for key, value in row.items() if key != "reason"}
            for row in run.rows if row["kind"] != "time"]


@pytest.mark.parametrize("code", CASES)
def test_each_reason_has_its_code_whatever_its_words(lab, code):
    machine, options = CASES[code]
    english = lab.stat(machine, options)
    assert code in {row.get("reason_code") for row in english.rows}
    assert all(bool(row.get("reason")) == bool(row.get("reason_code")) for row in english.rows)
    lab.program = lab.program.with_name("hwmetric-reworded")
    reworded = lab.stat(machine, options)
    assert "reworded" in reworded.said and without_words(reworded) == without_words(english)


@pytest.mark.parametrize("arguments, status, advice", [
    ("stat -M TopdownL1 true", 1, "What works without counters"),
    ("stat -e cycles true", 1, "What works without counters"),
    ("stat -e page-falts true", 129, "did you mean page-faults"),
    ("test", 0, "0 faults")])
def test_errors_do_not_depend_on_the_words_either(lab, arguments, status, advice):
    assert advice in lab.run(NO_PMU, arguments, status).said
    lab.program = lab.program.with_name("hwmetric-reworded")
    assert advice in lab.run(NO_PMU, arguments, status).said


@pytest.mark.parametrize("code", ["not_supported", "denied", "fallback"])
def test_a_recording_keeps_the_codes(lab, code):
    machine, options = CASES[code]
    live = lab.stat(machine, f"--save run.hwm {options}")
    assert lab.run(machine, "report --format json run.hwm").rows == live.rows


def test_compare_has_the_notes_of_each_recording(lab):
    lab.stat(SAPPHIRE_RAPIDS, "-r 2 --save a.hwm -M TopdownL1", lasting(10))
    lab.stat(SAPPHIRE_RAPIDS_GUEST, "-r 2 --save b.hwm -M TopdownL1", lasting(10))
    assert "from general counters" in lab.run(NO_PMU, "compare a.hwm b.hwm").said


def test_the_manual_lists_every_code(root):
    table = (root / "src/base/reason_table.h").read_text()
    listed = set(re.findall(r"`(\w+)`", (root / "docs/reasons.md").read_text()))
    assert set(re.findall(r'^REASON\(\w+, "(\w+)"', table, re.M)) - listed == set()


def note_codes(run):
    return [row["reason_code"] for row in run.rows if row["kind"] == "note"]


@pytest.mark.parametrize("formula, code", [
    ({"MetricExpr": "nosuch if has_event(nosuch) else 0"}, "not_measured"),
    ({"MetricExpr": "nosuch@event@", "FallbackExpr": "cycles"}, "fallback")])
def test_a_metric_that_is_chosen_for_a_report_has_its_note(lab, formula, code):
    lab.stat(ZEN_4, "-e cycles --save run.hwm")
    table = lab.table({"MetricName": "inner", **formula},
                      {"MetricName": "outer", "MetricExpr": "2 * inner"})
    report = f"report run.hwm {table} -M outer"
    assert note_codes(lab.run(ZEN_4, f"{report} --format json")) == [code]
    for form in "", "-x,", "--format csv", "--html /dev/stdout":
        assert "outer: " in lab.run(ZEN_4, f"{report} {form}").said


@pytest.mark.parametrize("choice", ["", "-M TopdownL1"])
@pytest.mark.parametrize("program", ["hwmetric-fake", "hwmetric-reworded"])
def test_a_report_gives_no_note_twice(lab, program, choice):
    live = lab.stat(SAPPHIRE_RAPIDS_GUEST, "-M TopdownL1 --save run.hwm")
    lab.program = lab.program.with_name(program)
    report = lab.run(ZEN_4, f"report --format json run.hwm {choice}")
    assert note_codes(report) == note_codes(live) and "fallback" in note_codes(live)
