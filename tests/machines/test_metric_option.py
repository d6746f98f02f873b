"""-M 'NAME = FORMULA', and events that are written as for -e."""

import re
import shlex

import pytest
from fake_models import SKYLAKE_X


def define(text):
    return f"-M {shlex.quote(text)}"


@pytest.mark.parametrize("formula, value", [
    ("branch-misses / branch-misses", 1),
    ("3*branch-misses/branch-misses-1", 2),
    ("(instructions-instructions+cpu-cycles)/cpu-cycles", 1),
    ("cpu/event=0xc0,umask=0/ / instructions", 1),
    ("cpu/instructions/u/instructions:u", 1),
    ("min(2,cycles)+max(1,3)", 5),
    ("cycles/cycles/2", 0.5),
    ("cycles-x if has_event(cycles-x) else cycles/cycles", 1),
    ("(cycles >= cycles) + (cycles <= 0)", 1),
    ("task\\-clock / task-clock", 1e6)])
def test_spellings(lab, formula, value):
    run = lab.stat(SKYLAKE_X, f"-a {define(f'x={formula},y = 2 * x')}")
    assert run.metrics() == pytest.approx({"x": value, "y": 2 * value})


def test_a_table_may_spell_events_so_too(lab):
    table = lab.formulas(x="2 * branch-misses / branch-misses")
    assert lab.stat(SKYLAKE_X, f"{table} -a -M x").metrics() == {"x": 2}


def test_a_definition_changes_no_other_metric(lab):
    table = lab.formulas(x="2 * cycles / cycles", y="x")
    assert lab.stat(SKYLAKE_X, f"{table} -a {define('x = 5 * x,y')}").metrics() == {"x": 10, "y": 2}


def test_a_recording_keeps_it(lab):
    live = lab.stat(SKYLAKE_X, f"-a --save a.hwm {define('x = branch-misses / cycles')}").metrics()
    for options, factor in (("", 1), ("-M x", 1), (define("x = 2 * branch-misses / cycles"), 2)):
        again = lab.run(SKYLAKE_X, f"report --format json {options} a.hwm").metrics()
        assert again == pytest.approx({"x": factor * live["x"]})
    assert lab.run(SKYLAKE_X, f"report --format json {define('y = x / x')} a.hwm").metrics() == {
        "y": 1}


def test_what_explain_prints_has_the_same_value(lab):
    table = lab.formulas(x="task\\-clock * branch\\-misses / cpu@event\\=0xc0\\,umask\\=0@")
    formula = re.search("Formula (.*) Events", lab.run(SKYLAKE_X, f"explain {table} x").said)[1]
    assert formula == "(task-clock * 1000000) * branch-misses / cpu/event=0xc0,umask=0/"
    got = lab.stat(SKYLAKE_X, f"{table} -a -M x {define(f'y = {formula}')}").metrics()
    assert got["y"] == pytest.approx(got["x"])


@pytest.mark.parametrize("text, status, message", [
    ("x =", 129, "is no definition"),
    ("a b = cs", 129, "is no definition"),
    ("x = cs,x = faults", 129, "defined twice"),
    ("x = cs +", 22, "-M: x: unexpected end of formula"),
    ("x = y,y = x", 22, "cycle: x -> y -> x"),
    ("x = page-fualts", 1, "page-fualts"),
    ("cs / faults", 2, "a formula needs a name")])
def test_mistakes(lab, text, status, message):
    assert message in lab.stat(SKYLAKE_X, define(text), status=status).said
