"""Counting for a part of each window, on described machines whose truth is known."""

import json
import os

import pytest
from pytest import approx

from cgroup_tree import churn
from fake_models import NEOVERSE_N2, SAPPHIRE_RAPIDS, ZEN_4

ONE_CPU = ZEN_4.but(cores=1, waits_pass=True)
INSTRUCTIONS = 3e9  # in a second, on each CPU and for each cgroup
TIMED = ("-e", "instructions,duration_time")


def rate(pages, **labels):
    def growth(family, event):
        first, last = (page.value(family, event=event, **labels) for page in (pages[0], pages[-1]))
        return last - first

    return growth("events_total", "instructions") / growth("event_seconds_total", "duration_time")


@pytest.mark.slow
def test_steady_cgroups_among_many_in_churn(start_on):
    """A switch takes 1 ms here, so the last cgroup starts long after a turn should end."""
    others = [f"other{number}" for number in range(247)]
    steady = ["a-first", "other200-middle", "z-last"]
    exporter = start_on(ONE_CPU.but(switch_takes=1), "-e", "cpu-clock,duration_time", "-G", ".*",
                        "--window", "500", with_cgroups=others + steady)
    root = exporter.folder / "cgroups"
    with churn(lambda name: (root / name).mkdir(), lambda name: (root / name).rmdir(),
               others, 0.002) as born:
        page = exporter.page_where(
            lambda page: len(page.labels("event_seconds_total", "cgroup") & set(born)) > 50,
            "cgroups to come")
    for name in steady:
        clock, elapsed = (page.value("event_seconds_total", event=event, cgroup=name)
                          for event in ("cpu-clock", "duration_time"))
        assert clock == approx(elapsed, rel=0.01)


def test_only_the_cgroup_that_comes_is_opened(start_on):
    exporter = start_on(ONE_CPU, "-e", "instructions", "-G", ".*", "--continuous",
                        with_cgroups="abcd")

    def opened():
        return [json.loads(line) for line in (exporter.folder / "log").read_text().splitlines()]

    def wait_for_cgroups(names):
        exporter.page_where(lambda page: page.labels("events_total", "cgroup") == set(names), names)

    wait_for_cgroups("abcd")
    before = len(opened())
    (exporter.folder / "cgroups/a").rmdir()
    (exporter.folder / "cgroups/e").mkdir()
    wait_for_cgroups("bcde")
    assert len(opened()) == before + 1


def test_many_cpus_are_scaled_by_the_mean_of_their_times(start_on):
    machine = ZEN_4.but(cores=64, switch_takes=1, waits_pass=True)
    pages = start_on(machine, *TIMED, "--window", "2000").pages(3)
    assert rate(pages) == approx(64 * INSTRUCTIONS, rel=0.01)


def test_each_cgroup_has_its_own_time_on_every_cpu(start_on):
    """Uneven switches would show if one cgroup's count were divided by another's time."""
    machine = ZEN_4.but(switch_takes=1, waits_pass=True)
    exporter = start_on(machine, "-M", "speed = instructions / duration_time", "-A", "-G", ".*",
                        "--continuous", "--window", "1", with_cgroups="ab")
    page = exporter.page_after(1)
    assert [value for _, value in page.select("metric_value")] == [approx(INSTRUCTIONS)] * 4


def test_an_amount_is_of_the_whole_window_and_a_ratio_is_as_counted(start_on):
    page = start_on(ONE_CPU, "-M", "work = instructions", "-M", "ipc,CPUs_utilized",
                    "--window", "2000").page_after(0)
    assert page.value("metric_value", metric="work") == approx(2 * INSTRUCTIONS, rel=0.01)
    assert page.value("metric_value", metric="ipc") == approx(1.5)
    assert page.value("metric_value", metric="CPUs_utilized") == approx(1)
    assert page.value("metric_coverage_ratio", metric="work") == approx(0.1, rel=0.01)
    assert page.value("event_coverage_ratio", event="duration_time") == 1


def test_a_job_in_step_with_the_windows_is_not_missed(start_on):
    """All the work is in the first tenth of each window, which a turn inside it seldom covers."""
    machine = ONE_CPU.but(rhythm=(10,) * 2 + (0,) * 18)
    exporter = start_on(machine, *TIMED, "--window", "20", "--duty", "50")
    first = exporter.page_after(0)
    assert rate([first, exporter.page_after(first.window + 2000)]) == approx(INSTRUCTIONS, rel=0.25)


def test_it_answers_although_each_page_takes_longer_than_a_window(start_on):
    exporter = start_on(ONE_CPU.but(read_takes=5), *TIMED, "--continuous", "--window", "1")
    assert rate(exporter.pages(2)) == approx(INSTRUCTIONS, rel=0.01)


def test_a_quota_that_is_set_later_is_seen(start_on):
    def stat(throttled):
        return f"user_usec 0\nsystem_usec 0\nnr_throttled 0\nthrottled_usec {throttled}"

    files = {"cgroups/web/cpu.max": "max 100000", "cgroups/web/cpu.stat": stat(0)}
    exporter = start_on(ZEN_4.but(files=files), "-e", "wall_throttled_time", "-G", "web",
                        "--window", "100", "--continuous")
    assert exporter.scrape().window == 0
    (exporter.folder / "cgroups/web/cpu.max").write_text("50000 100000")
    (exporter.folder / "cgroups/web/cpu.stat").write_text(stat(50000))
    os.truncate(exporter.folder / "clock", 100)
    assert exporter.page_after(0).value("event_seconds_total") == approx(0.05)


def test_a_cpu_that_goes_offline_does_not_reset_the_counters(start_on):
    exporter = start_on(ZEN_4.but(waits_pass=True), *TIMED, "--window", "100")
    first = exporter.page_after(0)
    (exporter.folder / "online").write_text("0\n")
    (exporter.folder / "online").replace(exporter.folder / "sys/devices/system/cpu/online")
    pages = [exporter.page_after(exporter.scrape().window + 1)]
    pages.append(exporter.page_after(pages[0].window))
    assert rate([first, pages[0]]) > INSTRUCTIONS * 0.99
    assert rate(pages) == approx(INSTRUCTIONS)


def test_cgroups_past_the_descriptor_limit_do_not_stop_the_others(start_on):
    exporter = start_on(ONE_CPU, *TIMED, "-G", ".*", "--max-connections", "4",
                        with_cgroups=["steady"],
                        under=("sh", "-c", 'ulimit -n 64 && exec "$@"', "sh"))
    first = exporter.page_after(0)
    many = [exporter.folder / f"cgroups/more{number}" for number in range(50)]
    for path in many:
        path.mkdir()
    page = exporter.page_where(lambda page: page.value("cgroups_left_out")
                               == 51 - page.value("cgroups") > 0, "cgroups to be left out")
    assert page.value("cgroups") == len(page.select("events_total")) > 10
    assert rate([first, page], cgroup="steady") == approx(INSTRUCTIONS)
    assert "not every cgroup can be counted: each needs about 2 file descriptors" in exporter.said()
    for path in many:
        path.rmdir()
    exporter.page_where(lambda page: (page.value("cgroups"), page.value("cgroups_left_out"))
                        == (1, 0), "the others to go")


@pytest.mark.parametrize("machine, back_end", [(SAPPHIRE_RAPIDS, 0.4), (ZEN_4, 0.35),
                                               (NEOVERSE_N2, 0.385)], ids=["intel", "amd", "arm"])
def test_the_default_set_has_the_common_names_with_intervals(start_on, machine, back_end):
    page = start_on(machine.but(waits_pass=True)).page_after(0)
    assert page.labels("common", "common_name") >= {
        "ipc", "retiring", "bad_speculation", "frontend_bound", "backend_bound",
        "branch_mpki", "l1d_mpki", "l2_mpki", "dtlb_mpki", "gflops"}
    assert page.value("common", common_name="ipc") == approx(1.5)
    assert page.value("common", common_name="backend_bound") == approx(back_end, abs=0.01)
    low, value, high = (page.value(family, common_name="l2_mpki")
                        for family in ("common_low", "common", "common_high"))
    assert low <= value <= high and low < high
    assert page.select("metric_value", metric="CPUs_utilized")


def test_the_default_set_beside_others(start_on):
    assert not start_on(ONE_CPU, "-e", "r96").page_after(0).select("common")
    page = start_on(ONE_CPU, "-e", "r96", "--with-defaults").page_after(0)
    assert page.select("common", common_name="ipc") and page.select("events_total", event="r96")


def test_windows_with_no_turn_are_not_lost_to_a_counter(start_on):
    machine = ONE_CPU.but(others=(1,) * 300 + (0,) * 100)
    page = start_on(machine, *TIMED, "--continuous", "--window", "50").page_where(
        lambda page: page.select("events_total") and page.value("windows_total") > 16, "a count")
    seconds = page.value("event_seconds_total", event="duration_time")
    assert page.value("events_total", event="instructions") == approx(seconds * INSTRUCTIONS,
                                                                      rel=0.02)
