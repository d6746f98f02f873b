"""A long run, and the report of one, hold no more memory or descriptors than a short one."""

import pytest

from shimmed import Shimmed

SHORT = 2_000
# Less than a byte for each further interval; a longer line or one more note fits in it.
SLACK = 16_384
COUNTERS = ["-e", "task-clock,page-faults,duration_time", "-M", "CPUs_utilized"]
TOOLS = ["-e", "memory_rss,user_time,page-faults"]


def record(shimmed, intervals, *words):
    run = shimmed.run("stat", "-I", "1", "--interval-count", str(intervals), "--summary",
                      "--save", f"{intervals}.hwm", "-o", "/dev/null", *words, "sleep", "1000",
                      skip_waits=True)
    assert run.status == 0, run.stderr
    with (shimmed.folder / f"{intervals}.hwm").open() as lines:
        assert sum('"cells"' in line for line in lines) == intervals
    return run.report


def assert_level(short, long):
    assert 0 < long["heap_peak"] <= short["heap_peak"] + SLACK
    assert long["descriptors_peak"] == short["descriptors_peak"]
    assert long["descriptors_left"] == short["descriptors_left"]


@pytest.mark.parametrize("intervals", [10_000, pytest.param(100_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("words", [COUNTERS, [*COUNTERS, "-j"], [*TOOLS, "--format=csv"], []],
                         ids=["text", "json", "tools", "default"])
def test_intervals_keep_memory_and_descriptors_level(build, tmp_path, intervals, words):
    shimmed = Shimmed(build, tmp_path)
    assert_level(record(shimmed, SHORT, *words), record(shimmed, intervals, *words))


def test_processes_that_come_and_go_keep_memory_level(build, tmp_path):
    shimmed = Shimmed(build, tmp_path)
    runs = [shimmed.run("stat", "-o", "/dev/null", "sh", "-c",
                        f"for i in $(seq {count}); do sleep 0.004; done") for count in (20, 400)]
    assert [run.status for run in runs] == [0, 0]
    assert_level(runs[0].report, runs[1].report)


@pytest.mark.parametrize("intervals", [10_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_a_report_takes_constant_memory(build, tmp_path, intervals):
    shimmed = Shimmed(build, tmp_path)
    for count in (SHORT, intervals):
        record(shimmed, count, *COUNTERS)
    for words in (["-o", "/dev/null"], ["-x,", "-o", "/dev/null"], ["--total"], ["--html", "page"]):
        runs = [shimmed.run("report", *words, f"{count}.hwm") for count in (SHORT, intervals)]
        assert [run.status for run in runs] == [0, 0], words
        assert_level(runs[0].report, runs[1].report)
