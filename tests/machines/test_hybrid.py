"""Time on the other core type is not multiplexing."""

import pytest
from fake_models import ALDER_LAKE, INSTRUCTIONS
from pytest import approx


def on_p_cores(share):
    return (ALDER_LAKE.with_pmu("cpu_core", task_share=share, rates={INSTRUCTIONS: 2e9 / 0.998})
            .with_pmu("cpu_atom", task_share=1 - share))


def test_counts_are_not_extrapolated(lab):
    assert lab.stat(on_p_cores(0.998), "-e instructions").counts() == approx(
        {"cpu_core/instructions/": 2e9, "cpu_atom/instructions/": 2e6})
    said = lab.text(on_p_cores(0.998), "-e instructions").said
    assert "99.8%" in said and "0.2%" in said


def test_an_unused_core_type(lab):
    row = lab.stat(on_p_cores(1), "-e instructions").row("cpu_atom/instructions/")
    assert row["value"] is None and "did not run here" in row["reason"]


def test_multiplexing_is_made_up_for_within_a_core_type(lab):
    run = lab.stat(ALDER_LAKE, "-e " + ",".join(f"cpu_atom/event={0x51 + i}/" for i in range(12)))
    assert list(run.counts().values()) == approx([0.3e6] * 12)


@pytest.mark.parametrize("machine, want", [(ALDER_LAKE, 2.4e9), (on_p_cores(1), 2e9 / 0.998)])
def test_merging(lab, machine, want):
    assert lab.stat(machine, "--hybrid-merge -e instructions").counts() == approx(
        {"instructions": want})


@pytest.mark.parametrize("options, pmu", [
    ("-C 0", "cpu_core"), ("-C 3-4", "cpu_atom"), ("--cputype atom", "cpu_atom"),
    ("-a --cputype core", "cpu_core")])
def test_the_other_core_type_is_left_out_without_a_word(lab, options, pmu):
    run = lab.stat(ALDER_LAKE, f"{options} -M TopdownL1")
    assert sum(run.metrics(pmu=pmu).values()) == approx(100)
    assert {event["pmu"] for event in run.opened} == {pmu}
    assert ({"cpu_core", "cpu_atom"} - {pmu}).pop() not in run.said
    assert run.raw == run.output and {row["kind"] for row in run.rows} <= {
        "header", "metric", "event", "time", "bottleneck"}


def test_the_tsc_of_one_core_type(lab):
    table = lab.table({"MetricName": "busy", "Unit": "cpu_core",
                       "MetricExpr": r"cpu_core@ref\-cycles@ / msr@tsc\,cpu\=cpu_core@"})
    assert lab.stat(ALDER_LAKE, f"{table} -a -M busy").metrics() == {"busy": 1}
    assert list(lab.stat(ALDER_LAKE, "-a -e msr/tsc,cpu=cpu_core/").counts().values()) == [4e9]
