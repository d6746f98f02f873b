"""Recordings that version 0.1 made give the report that it gave, but for its faults.

Each pair in released/ is that version's recording and its `report --format csv`. `cgroup` and
`late-times` are from a real kernel, and the rest from the machines of fake_models.py.
"""

import csv
from pathlib import Path

import pytest
from fake_models import NO_PMU
from pytest import approx

RELEASED = Path(__file__).parent / "released"
NAMES = sorted(path.stem for path in RELEASED.glob("*.jsonl"))
KINDS = {"event", "metric", "time", "note"}  # of the rows that it had
# The caveats that it failed to give.
NEW_CAVEATS = {
    "by-cpu": {"whole_core"},
    "hybrid": {"coarse_fractions"},
    "late-times": {"exceeds_clock"},
    "repeats": {"coarse_fractions"},
}


def report(lab, name, options="--format csv"):
    return lab.run(NO_PMU, f"report {options} '{RELEASED / name}.jsonl'")


def is_new(row, name):
    return row["reason_code"] in NEW_CAVEATS.get(name, ())


def as_released(row, name, columns):
    kept = {column: row[column] for column in columns}
    if is_new(row, name):
        kept["reason"] = ""
    return kept


def comparable(row, name):
    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text

    cells = {**{column: cell(text) for column, text in row.items()}, "reason": bool(row["reason"])}
    if name == "passes":  # it took inputs from different runs for simultaneous
        del cells["together"]
    return cells


@pytest.mark.parametrize("name", NAMES)
def test_the_report_is_the_same(lab, name):
    then = list(csv.DictReader((RELEASED / f"{name}.csv").read_text().splitlines()))
    now = list(csv.DictReader(report(lab, name).output.splitlines()))
    assert {row["reason_code"] for row in now} >= NEW_CAVEATS.get(name, set())
    now = [as_released(row, name, then[0]) for row in now
           if row["kind"] in KINDS and not (row["kind"] == "note" and is_new(row, name))]
    assert [comparable(row, name) for row in now] == [
        approx(comparable(row, name), rel=1e-7) for row in then]


@pytest.mark.parametrize("form", ["", "--html /dev/stdout"])
def test_people_are_told_of_the_fractions_too(lab, form):
    assert "8-bit fractions" in report(lab, "repeats", form).said
