"""--sort, --reverse and --top, and text as a table."""

import re

import pytest
from fake_models import ALDER_LAKE, SAPPHIRE_RAPIDS, ZEN_4

UNEVEN = ZEN_4.but(cores=6, weights={1: 3, 2: 0.5, 4: 2})


def order(run, name):
    return [row["bucket"] for row in run.select(name)]


@pytest.mark.parametrize("options, cpus", [
    ("--sort cycles", [1, 4, 0, 3, 5, 2]), ("--sort CYCLES --top 2", [1, 4]),
    ("--top 3", [1, 4, 0]), ("--reverse --top 2", [2, 0]),
    ("--sort few -M few=1/cycles --top 1", [2]), ("--top 99", [1, 4, 0, 3, 5, 2])])
def test_order(lab, options, cpus):
    run = lab.stat(UNEVEN, f"-a -A -e cycles {options}")
    assert order(run, "cycles") == [f"CPU{cpu}" for cpu in cpus]


def test_ranking_changes_no_value(lab):
    plain = lab.stat(UNEVEN, "-a -A -e cycles -M TopdownL1 --save run.hwm")
    ranked = lab.run(UNEVEN, "report run.hwm --format json --sort cycles --top 2")
    for cpu in ("CPU1", "CPU4"):
        assert [row for row in ranked.rows if row.get("bucket") == cpu] == \
            [row for row in plain.rows if row.get("bucket") == cpu] != []
    assert {row.get("bucket") for row in ranked.rows} == {"CPU1", "CPU4", None}


def test_perfs_csv_is_ranked_too(lab):
    lines = lab.text(UNEVEN, "-a -A -x, -e cycles --top 2").output.splitlines()
    assert [line.split(",")[0] for line in lines if line.startswith("CPU")] == ["CPU1", "CPU4"]


@pytest.mark.parametrize("name", ["tma_backend_bound", "backend_bound", "cycles"])
def test_one_name_ranks_both_core_types(lab, name):
    run = lab.stat(ALDER_LAKE, f"-a -A -e cycles -M TopdownL1 --sort {name} --top 6")
    assert len(set(order(run, "tma_backend_bound"))) == 6


@pytest.mark.parametrize("options, status, words", [
    ("-e cycles --sort cycels", 22, "did you mean cycles"), ("--top 0", 129, "from 1 up"),
    ("--top x", 129, "from 1 up"), ("--drill --top 1", 22, "--drill cannot")])
def test_refusals(lab, options, status, words):
    assert words in lab.text(UNEVEN, f"-a -A {options}", status=status).said


def test_a_core_has_one_line_with_its_verdict(lab):
    machine = SAPPHIRE_RAPIDS.but(cores=56)
    lines = lab.text(machine, "-a --per-core -M TopdownL1").output.splitlines()
    rows = [line for line in lines if re.match(r" S\d-D0-C\d+ ", line)]
    assert len(rows) == len({row.split()[0] for row in rows}) == 112
    assert all(row.endswith("  backend_bound") for row in rows)
    assert len(lines) < 112 + 20 and max(map(len, rows)) <= 80


def test_the_table_has_the_values_of_the_long_form(lab):
    run = lab.stat(UNEVEN, "-a -A -e cycles,instructions --save run.hwm")
    table = lab.run(UNEVEN, "report run.hwm").output
    cycles, instructions = re.search(r"^ CPU4 +(\d+) +(\d+)", table, re.M).groups()
    assert int(cycles) == run.row("cycles", bucket="CPU4")["value"]
    assert int(instructions) == run.row("instructions", bucket="CPU4")["value"]
    assert lab.run(UNEVEN, "report -v run.hwm").output.count(" cycles") == 6


def test_the_table_says_how_many_it_leaves_out(lab):
    assert " and 4 more\n" in lab.text(UNEVEN, "-a -A -e cycles --top 2").output


def test_intervals_repeat_the_header_and_keep_the_verdict(lab):
    machine = SAPPHIRE_RAPIDS.but(waits_pass=True)
    text = lab.run(machine, "stat -o output -a -A -M TopdownL1 -I 100 --interval-count 6").output
    assert text.count("  backend_bound\n") == 6 * 8
    assert text.count("  bottleneck\n") == 3
