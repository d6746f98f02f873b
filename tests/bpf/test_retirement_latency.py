"""--record-tpebs on software events, which can be sampled but give no latency."""

import os
from pathlib import Path

import pytest

TABLES = ("--events-path", Path(__file__).with_name("latency.json"))
WORK = ("sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done")


@pytest.fixture(autouse=True)
def sampling():
    if os.geteuid() != 0:
        pytest.skip("sampling kernel mode needs root")


@pytest.mark.parametrize("mode, latency", [
    ((), 7.5), (("--tpebs-mode", "mean"), 7.5), (("--tpebs-mode", "min"), 2),
    (("--tpebs-mode", "max"), 40)])
def test_with_no_samples_the_tables_value_is_used(stat, mode, latency):
    run = stat(*TABLES, "-M", "twice,thrice", "--record-tpebs", *mode).complete(*WORK)
    assert (run.value("twice"), run.value("thrice")) == (2 * latency, 3 * latency)
    assert run.text().count("gave no samples, so the table's retirement latency is used") == 1


@pytest.mark.parametrize("options, reason", [
    ((), "measure it with --record-tpebs"), (("--record-tpebs",), "the table gives none")])
def test_with_neither_there_is_no_value(stat, options, reason):
    run = stat(*TABLES, "-M", "twice,unknown", *options).complete(*WORK)
    [row] = run.rows(name="unknown")
    assert row["value"] is None and reason in row["reason"]
    assert run.value("twice") == 15


@pytest.mark.parametrize("options", [("-a",), ("-a", "-A"), ("-I", "20"), ("-r", "2")],
                         ids=" ".join)
def test_a_latency_is_not_summed(stat, options):
    run = stat(*TABLES, "-M", "twice", "--record-tpebs", *options).complete("sleep", "0.05")
    assert {row["value"] for row in run.rows(name="twice")} == {15}


@pytest.mark.parametrize("options, per_cpu", [((), 0), (("--record-tpebs",), 1)])
def test_an_event_is_sampled_once_and_never_counted(stat, tmp_path, options, per_cpu):
    stat(*TABLES, "-M", "twice,thrice", *options).complete(
        "sh", "-c", 'ls -l /proc/$PPID/fd >"$0"', tmp_path / "fds")
    # One more tells whether descendants outlive the command.
    assert (tmp_path / "fds").read_text().count("perf_event") - 1 \
        == per_cpu * os.sysconf("SC_NPROCESSORS_ONLN")
