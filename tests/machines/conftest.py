"""Runs hwmetric on a described machine, and reads what it says."""

import itertools
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "fake"))

from fake_machine import lasting  # noqa: E402


class Outcome:
    def __init__(self, process, output, folder):
        self.status = process.returncode
        self.output = output or process.stdout or process.stderr
        self.raw = output + process.stdout + process.stderr
        self.said = " ".join(self.raw.split())  # without the wrapping of lines
        self.folder = folder

    @property
    def rows(self):
        return [json.loads(line) for line in self.output.splitlines() if line.startswith("{")]

    def select(self, name, **fields):
        return [row for row in self.rows if row.get("name") == name
                and all(row[key] == value for key, value in fields.items())]

    def row(self, name, **fields):
        rows = self.select(name, **fields)
        assert len(rows) == 1, self.raw
        return rows[0]

    def values(self, kind, **fields):
        return {row["name"]: row["value"] for row in self.rows if row["kind"] == kind
                and all(row[key] == value for key, value in fields.items())}

    def metrics(self, **fields):
        return self.values("metric", **fields)

    def counts(self, **fields):
        return self.values("event", **fields)

    @property
    def opened(self):
        """The hardware events that were opened, trials included."""
        log = map(json.loads, (self.folder / "log").read_text().splitlines())
        return [event for event in log if event["pmu"] and not event["errno"]]

    @property
    def milliseconds(self):
        return (self.folder / "clock").stat().st_size


class Lab:
    def __init__(self, build, folder):
        self.program = build / "tests/fake/hwmetric-fake"
        self.folder = folder
        self.serial = itertools.count()

    def run(self, machine, arguments, status=0, stdin=subprocess.DEVNULL):
        folder = self.folder / f"machine{next(self.serial)}"
        output = self.folder / "output"
        output.write_text("")
        process = subprocess.run(
            [self.program, *shlex.split(arguments)], cwd=self.folder, text=True, timeout=120,
            env={**os.environ, **machine.install(folder)}, stdin=stdin,
            capture_output=True)
        outcome = Outcome(process, output.read_text(), folder)
        assert outcome.status == status and "runtime error" not in outcome.raw, outcome.raw
        return outcome

    def text(self, machine, options, script=lasting(1000), status=0):
        return self.run(machine, f"stat -o output {options} -- sh -c {shlex.quote(script)}", status)

    def stat(self, machine, options, script=lasting(1000), status=0):
        return self.text(machine, f"--format json {options}", script, status)

    def intervals(self, machine, options, count):
        """Intervals of 20 ms. The workload waits for each to be printed before it goes on."""
        wait = """until grep -q '"time":{:g},' output || ! kill -0 $PPID; do sleep .01; done"""
        steps = [f"{lasting(20)}; {wait.format(step / 50)}" for step in range(1, count)]
        last = f"{lasting(20)}; exec sleep 60"
        return self.stat(machine, f"-I 20 --interval-count {count} {options}",
                         "; ".join(steps + [last]))

    def plan(self, machine, options):
        return json.loads(self.run(machine, f"stat --dry-run --format json {options}").output)

    def table(self, *entries):
        """Write a drop-in file, and return the option that loads it."""
        path = self.folder / f"table{next(self.serial)}.json"
        path.write_text(json.dumps(entries))
        return f"--events-path {path.name}"

    def formulas(self, **formulas):
        return self.table(*({"MetricName": name, "MetricExpr": formula}
                            for name, formula in formulas.items()))


@pytest.fixture
def lab(build, tmp_path):
    made = Lab(build, tmp_path)
    if not made.program.exists():
        pytest.skip("hwmetric-fake is not built: the build needs cmocka")
    return made
