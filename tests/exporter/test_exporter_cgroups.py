"""Cgroups that come and go."""

import os
import resource
import subprocess
import sys
import time

import pytest
from pytest import approx

from cgroup_tree import churn
from exporting import wait_for

FAMILY = "event_seconds_total"


@pytest.fixture
def watch(start, cgroups):
    return lambda *options: start("-e", "cpu-clock", "-G", f"{cgroups.name}/.*", *options)


def page_of(exporter, cgroups, *names):
    want = {f"{cgroups.name}/{name}" for name in names}
    return exporter.page_where(lambda page: page.labels(FAMILY, "cgroup") == want, want)


def seconds(page, cgroups, name):
    return page.value(FAMILY, cgroup=f"{cgroups.name}/{name}")


@pytest.mark.parametrize("mode", [("--duty", "50"), ("--continuous",)])
def test_cgroups_come_and_go(watch, cgroups, mode):
    exporter = watch(*mode)
    assert not exporter.page_after(0).select(FAMILY)
    cgroups.make("busy")
    cgroups.spin("busy")
    page_of(exporter, cgroups, "busy")
    first = exporter.page_where(lambda page: seconds(page, cgroups, "busy") > 0.1, "some time")

    cgroups.make("idle")
    second = page_of(exporter, cgroups, "busy", "idle")
    assert seconds(second, cgroups, "idle") == 0
    assert seconds(second, cgroups, "busy") >= seconds(first, cgroups, "busy")

    cgroups.remove("idle")
    assert seconds(page_of(exporter, cgroups, "busy"), cgroups, "busy") \
        >= seconds(second, cgroups, "busy")
    cgroups.remove("busy")
    page_of(exporter, cgroups)
    wait_for(lambda: not any("perf_event" in target for target in exporter.descriptors()),
             "the counters to close")


def test_a_cgroup_that_is_made_again_is_counted(watch, cgroups):
    cgroups.make("again")
    exporter = watch("--continuous")
    page_of(exporter, cgroups, "again")
    cgroups.remove("again")
    cgroups.make("again")
    cgroups.spin("again")
    assert exporter.page_where(lambda page: any(value for _, value in page.select(FAMILY)),
                               "the new cgroup's time")


def test_a_counter_survives_cgroups_that_come_and_go_quickly(watch, cgroups):
    cgroups.make("busy")
    cgroups.spin("busy")
    exporter = watch("--window", "5", "--continuous")
    totals = [seconds(page_of(exporter, cgroups, "busy"), cgroups, "busy")]
    last = exporter.scrape().window + 200
    while (page := exporter.scrape()).window < last:
        totals += [value for _, value in page.select(FAMILY, cgroup=f"{cgroups.name}/busy")]
        for change in (cgroups.make, cgroups.remove):
            for number in range(5):
                change(f"brief{number}")
    assert totals == sorted(totals)
    assert totals[-1] > totals[0]


def test_odd_names_stay_text(watch, cgroups):
    names = ['a"b', "a\\b", "a\\n", 'x"} 1', "a b,c=d", "%s%n", "{é}"]
    for name in names:
        cgroups.make(name)
    assert len(page_of(watch(), cgroups, *names).select(FAMILY)) == len(names)


def test_control_characters_and_bad_utf8_are_spelled_out(watch, cgroups):
    for name in ("bad\udcfe", "bad\udcff", "tab\t"):
        cgroups.make(name)
    assert watch().page_after(0).labels(FAMILY, "cgroup") \
        == {f"{cgroups.name}/{name}" for name in (r"bad\xfe", r"bad\xff", r"tab\x09")}


@pytest.mark.parametrize("mode", [(), ("--continuous",)])
def test_an_idle_cgroup_has_rates_of_0_and_no_ratios(watch, cgroups, mode):
    cgroups.make("idle")
    page = watch("-M", "CPUs_utilized,cs_per_second", "-M", "share = d_ratio(cs, faults)",
                 *mode).page_after(0)
    assert page.value("metric_value", metric="CPUs_utilized") == 0
    assert page.labels("absent", "metric") == {"cs_per_second", "share"}


def test_a_mistake_is_told_before_any_cgroup_matches(watch, refusal, cgroups):
    assert "no cgroup matches yet" in watch().said()
    assert "no_such_metric" in refusal("-G", f"{cgroups.name}/.*", "-M", "no_such_metric")


def cpu_stat(cgroups, name):
    words = (cgroups.path / name / "cpu.stat").read_text().split()
    return {key: int(value) * 1e-6 for key, value in zip(words[::2], words[1::2])}


def test_what_needs_no_counter_is_read_whatever_the_duty(start, cgroups):
    cgroups.make("bursty")
    exporter = start("-e", "user_time,system_time,cpu-clock", "-M", "CpuTime", "--duty", "1",
                     "-G", f"{cgroups.name}/bursty", window=100)
    burst = cgroups.run("bursty", ["sh", "-c", "while :; do :; done"])
    wait_for(lambda: cpu_stat(cgroups, "bursty")["user_usec"] > 0.1, "a burst")
    burst.kill()
    burst.wait()
    page = exporter.page_after(exporter.scrape().window + 1)
    truth = cpu_stat(cgroups, "bursty")
    assert page.value(FAMILY, event="user_time") == approx(truth["user_usec"], abs=0.002)
    assert page.value(FAMILY, event="system_time") == approx(truth["system_usec"], abs=0.002)
    assert page.value("event_coverage_ratio", event="user_time") == 1
    assert page.value("metric_coverage_ratio", metric="cpu_time_busy") == 1
    assert page.value("event_coverage_ratio", event="cpu-clock") < 1


CALL = "syscalls:sys_enter_getppid"
# After a line of input it makes 1,000 calls a second, and catches up if it has been kept waiting.
CALLER = """
import os, sys, time
calls, start = int(input()), time.monotonic()
for call in range(calls):
    time.sleep(max(start + call / 1000 - time.monotonic(), 0))
    os.getppid()
"""


@pytest.fixture
def crowd(build, start, cgroups):
    """An exporter of 1,000 cgroups that come and go, and a function that starts the steady one."""
    if subprocess.run([build / "hwmetric", "stat", "-e", CALL, "true"],
                      capture_output=True).returncode:
        pytest.skip("needs the tracepoints of system calls")
    others = [f"other{number}" for number in range(999)]
    for name in (*others, "steady"):
        cgroups.make(name)
    caller = cgroups.run("steady", [sys.executable, "-Sc", CALLER], stdin=subprocess.PIPE)

    def crowd(calls, *options, window):
        exporter = start("-e", f"{CALL},duration_time", "-G", f"{cgroups.name}/.*", *options,
                         window=window)
        caller.stdin.write(b"%d\n" % calls)
        caller.stdin.close()
        return exporter, caller

    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 1100 * (os.cpu_count() + 1):
        pytest.skip("needs a descriptor for each of 1,000 cgroups on each CPU")
    with churn(cgroups.make, cgroups.remove, others, 0.01) as crowd.born:
        yield crowd


@pytest.mark.slow
def test_no_call_is_lost_while_1000_cgroups_come_and_go(crowd, cgroups):
    exporter, caller = crowd(1500, "--continuous", window=200)
    caller.wait(60)
    page = exporter.page_after(exporter.scrape().window + 1)
    assert page.value("events_total", cgroup=f"{cgroups.name}/steady") == 1500
    assert any("/later" in name for name in page.labels("events_total", "cgroup"))


@pytest.mark.skipif("HWMETRIC_CHURN_WINDOWS" not in os.environ,
                    reason="a busy machine makes the work unsteady; set HWMETRIC_CHURN_WINDOWS")
@pytest.mark.parametrize("mode", [(), ("--continuous",)])
def test_the_rate_of_a_steady_cgroup_among_1000(crowd, cgroups, mode):
    exporter, _ = crowd(10**7, *mode, window=10000)
    pages = []
    for _ in range(int(os.environ["HWMETRIC_CHURN_WINDOWS"]) + 1):
        time.sleep(9)
        pages.append(exporter.page_after(len(pages)))
    calls, elapsed = ([page.value(family, cgroup=f"{cgroups.name}/steady") for page in pages]
                      for family in ("events_total", FAMILY))
    rate = (calls[-1] - calls[0]) / (elapsed[-1] - elapsed[0])
    print(f"{rate:.1f} calls a second, while {len(crowd.born)} cgroups came and went")
    assert rate == approx(1000, rel=0.01)


def test_a_cgroup_is_exported_once_however_it_is_spelt(start, cgroups):
    cgroups.make("one")
    name = f"{cgroups.name}/one"
    page = start("-e", "cpu-clock", "-G", f"{name},/{name},{name}/").page_after(0)
    assert page.labels(FAMILY, "cgroup") == {name}


def test_two_events_cannot_share_a_series(start, refusal):
    assert "would share a series" in refusal("-e", "page-faults/name=n/,minor-faults/name=n/")
