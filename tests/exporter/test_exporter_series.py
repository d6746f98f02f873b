"""What the page says: counters, gauges, coverage and absent values."""

import json
import os
import time

import pytest
from pytest import approx

CPUS = os.sysconf("SC_NPROCESSORS_ONLN")
CLOCK = ("-e", "cpu-clock")


def clock(page):
    return page.value("event_seconds_total", event="cpu-clock")


@pytest.fixture
def tables(tmp_path):
    def tables(**metrics):
        path = tmp_path / "tables.json"
        path.write_text(json.dumps([
            {"MetricName": name, "BriefDescription": name, "MetricGroup": "Own", **fields}
            for name, fields in metrics.items()]))
        return "--events-path", path, "-M", "Own"

    return tables


def constant(value, **fields):
    return {"MetricExpr": f"{value} * duration_time / duration_time", **fields}


def test_the_page_before_the_first_window(start):
    page = start(*CLOCK, window=600000).scrape()
    assert page.window == 0
    assert page.value("window_seconds") == 600
    assert page.select("info")[0][0].keys() == {"version", "cpuid"}
    assert not page.select("event_seconds_total")


@pytest.mark.parametrize("mode", [(), ("--continuous",)])
def test_counters_never_fall(start, mode):
    pages = start("-e", "cpu-clock,page-faults,context-switches", "-A", *mode, window=20).pages(20)
    counters = [key for key in pages[0].samples if pages[0].types[key[0]] == "counter"]
    assert len(counters) == 3 * CPUS + 1
    for key in counters:
        values = [page.samples[key] for page in pages]
        assert values == sorted(values), key
        assert values[-1] > values[0] or key[0] == "hwmetric_events_total"


@pytest.mark.parametrize("duty", [10, 50])
def test_counters_are_scaled_to_whole_windows(start, duty):
    pages = start(*CLOCK, "--duty", str(duty), window=100).pages(8)
    steps = sorted((clock(b) - clock(a)) / (b.window - a.window) for a, b in zip(pages, pages[1:]))
    assert steps[len(steps) // 2] == approx(0.1 * CPUS, rel=0.05)


@pytest.mark.parametrize("mode", [("--duty", "10"), ("--continuous",)])
def test_a_counter_keeps_up_with_time_when_the_exporter_is_held_up(start, mode):
    exporter = start(*CLOCK, *mode)
    before, first = time.monotonic(), exporter.page_after(0)
    exporter.freeze(1)
    last = exporter.page_after(exporter.scrape().window + 1)
    assert 0.9 <= (clock(last) - clock(first)) / CPUS <= time.monotonic() - before + 0.5


@pytest.mark.parametrize("options, percent", [
    ((), 10), (("--duty", "40"), 40), (("--continuous",), 100)])
def test_coverage_is_the_duty(start, options, percent):
    exporter = start(*CLOCK, "-M", "CPUs_utilized", *options, window=100)
    pages = exporter.pages(6)
    assert f"counting for {percent}% of each 100 ms" in exporter.said()
    for family in ("event_coverage_ratio", "metric_coverage_ratio"):
        shares = [value for page in pages for labels, value in page.select(family)
                  if labels.get("event") != "duration_time"]
        assert max(shares) >= percent / 100 - 0.01
        assert min(shares) <= min(percent / 100 + 0.3, 1)


def test_two_scrapers_see_the_same_window(start):
    exporter = start("-M", "cs_per_second,CPUs_utilized", window=100)
    texts, scrapes = {}, 0
    while len(texts) < 5:
        page = exporter.scrape()
        assert texts.setdefault(page.window, page.text) == page.text
        scrapes += 1
    assert scrapes > len(texts)
    assert page.types["hwmetric_metric_value"] == "gauge"
    assert page.select("metric_value", metric="cs_per_second", unit="cs/sec")


@pytest.mark.parametrize("unit, family, want", [
    ("100%", "metric_ratio", 0.25),
    ("1ns", "metric_seconds", 0.25e-9),
    ("1MB", "metric_bytes", 0.25e6),
    ("1GB/s", "metric_bytes_per_second", 0.25e9),
    ("1GHz", "metric_hertz", 0.25e9),
    ("1W", "metric_watts", 0.25),
    ("4widgets", "metric_value", 1),
])
def test_values_are_in_base_units(start, tables, unit, family, want):
    page = start(*tables(m=constant(0.25, ScaleUnit=unit)), window=10).page_after(0)
    assert page.value(family, metric="m") == approx(want, rel=1e-9, abs=0)


def test_thresholds(start, tables):
    page = start(*tables(high=constant(3, MetricThreshold="high > 2"),
                         low=constant(1, MetricThreshold="low > 2"),
                         plain=constant(1))).page_after(0)
    assert {labels["metric"]: value for labels, value in page.select("metric_over_threshold")} \
        == {"high": 1, "low": 0}


def test_an_absent_metric_is_left_out_with_its_reason(start, tables):
    page = start(*tables(good=constant(1), bad={"MetricExpr": "cpu\\-clock / dummy"})).page_after(0)
    [(labels, value)] = page.select("absent")
    assert (labels["metric"], value) == ("bad", 1)
    assert labels["reason"] == "division by zero"
    assert page.labels("metric_value", "metric") == {"good"}
    assert page.labels("metric_coverage_ratio", "metric") == {"good"}


def test_an_absent_event_is_left_out_with_its_reason(start):
    page = start("-e", "page-faults,software/config=999,name=unknown/").page_after(0)
    [(labels, value)] = page.select("absent")
    assert (labels["event"], value) == ("unknown", 1)
    assert labels["reason"]
    assert page.labels("events_total", "event") == {"page-faults"}


@pytest.mark.parametrize("option, label", [
    ("-A", "cpu"), ("--per-core", "core"), ("--per-socket", "socket")])
def test_buckets_are_labels(start, option, label):
    pages = start("-M", "CPUs_utilized", option, "--continuous").pages(5)
    assert all(labels.keys() == {label, "metric", "unit"}
               for labels, _ in pages[0].select("metric_value"))
    sums = sorted(sum(value for _, value in page.select("metric_value")) for page in pages)
    assert sums[2] == approx(CPUS, rel=0.05)


@pytest.mark.parametrize("options, message", [
    (("--duty", "0"), "--duty is from 1 to 100"),
    (("--duty", "101"), "--duty is from 1 to 100"),
    (("--window", "0"), "above 0"),
    (("--max-connections", "0"), "above 0"),
    (("--idle-timeout", "0"), "above 0"),
    (("--per-thread",), "not threads"),
    (("-M", "no_such_metric"), "no_such_metric"),
    (("true",), "runs no command"),
])
def test_bad_options(refusal, options, message):
    assert message in refusal(*options)


def test_every_caveat_is_a_series(start, tables):
    page = start(*tables(
        sound=constant(0.5, ScaleUnit="100%"),
        odd=constant(1.5, ScaleUnit="100%", MetricGroup="Own;TopdownL1"),
        nothing={"MetricExpr": "nosuch if has_event(nosuch) else 0"},
        second={"MetricExpr": "nosuch@event@", "FallbackExpr": "duration_time"},
    )).page_after(0)

    def codes(family):
        return {(labels.get("metric"), labels["code"]) for labels, _ in page.select(family)}

    assert codes("doubt") == {("odd", "out_of_range")}
    assert page.value("metric_ratio", metric="odd") == approx(1.5)
    assert codes("note") >= {("nothing", "not_measured"), ("second", "fallback"),
                             (None, "fallback")}


def test_where_the_machine_s_time_went(start):
    if not os.path.exists("/proc/pressure/cpu"):
        pytest.skip("needs pressure stall information")
    page = start("-M", "TopdownL0").pages(2)[-1]
    top = ("running", "waiting_for_cpu", "blocked")
    assert sum(page.value("metric_ratio", metric=name) for name in top) == approx(1)


def test_a_common_name_is_a_series_of_its_own(start, tables, monkeypatch):
    monkeypatch.setenv("PERF_CPUID", "AcmeChips-7-2A-0")
    own = tables(busy=constant(0.25, ScaleUnit="100%", CommonName="retiring"))
    page = start(*own, "-M", "retiring").page_after(0)
    assert [labels.keys() for labels, _ in page.select("metric_ratio")] == [{"metric"}] * 2
    assert page.select("common") == [({"metric": "busy", "common_name": "retiring"}, approx(0.25))]


def test_the_start_is_no_window_of_its_own(start):
    """A reading at the start would leave a note on its few ticks for good."""
    assert not start("-e", "user_time", window=300).page_after(0).select("note")


def test_the_default_set_has_where_the_time_went_for_whole_windows(start):
    if not os.path.exists("/proc/pressure/cpu"):
        pytest.skip("needs pressure stall information")
    page = start().page_after(0)
    for name in ("running", "waiting_for_cpu", "blocked", "blocked_on_disk"):
        assert 0 <= page.value("metric_ratio", metric=name) <= 1
        assert page.value("metric_coverage_ratio", metric=name) == 1
