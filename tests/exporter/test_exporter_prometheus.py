"""The exporter with Prometheus itself, and under long use."""

import re
import subprocess

import pytest

from exporting import wait_for
from prometheus_server import Prometheus, need

pytestmark = pytest.mark.slow
OPTIONS = ("-M", "Default,Network,CpuTime", "--per-socket",
           "-e", "cpu-clock,page-faults,net_rx_bytes,software/config=999,name=unknown/")


def check_metrics(page):
    result = subprocess.run([need("promtool"), "check", "metrics"], input=page.text, text=True,
                            capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_promtool_finds_nothing_wrong(start):
    check_metrics(start(*OPTIONS).page_after(0))


def test_promtool_accepts_odd_cgroups(start, cgroups):
    for name in ('a"b\\', "bad\udcff", "bell\a"):
        cgroups.make(name)
    page = start("-M", "Default", "-G", f"{cgroups.name}/.*").page_after(0)
    assert len(page.labels("event_seconds_total", "cgroup")) == 3
    check_metrics(page)


@pytest.fixture
def query(start, tmp_path):
    """Asks a Prometheus whose only target is an exporter; None until it is ready."""
    with Prometheus(tmp_path, {"here": start(*OPTIONS, window=100)}) as prometheus:
        def query(text):
            rows = prometheus.query(text)
            return rows and [value for _, value in rows]

        yield query


def test_prometheus_scrapes_it_and_answers(query, root):
    clock = 'hwmetric_event_seconds_total{event="cpu-clock"}'
    wait_for(lambda: query(f"count_over_time({clock}[1m]) > 12"), "twelve scrapes")
    utilized = 'hwmetric_metric_value{metric="CPUs_utilized"}'
    [cpus] = query(f"sum(quantile_over_time(0.5, {utilized}[5s]))")
    assert query("min_over_time(up[1m])") == [1]
    assert query(f"sum(resets({clock}[1m]))") == [0]
    assert query(f"sum(rate({clock}[5s]))") == [pytest.approx(cpus, rel=0.1)]
    assert query('max(hwmetric_absent{event="unknown"})') == [1]
    for manual in (root / "docs").glob("*.md"):
        for text in re.findall(r"```promql\n(.*?)```", manual.read_text(), re.S):
            assert query(text) is not None, text


def data_kib(exporter):
    """Unlike the resident size, this does not creep up as free parts of the heap are touched."""
    with open(f"/proc/{exporter.process.pid}/status") as status:
        return int(re.search(r"VmData:\s+(\d+)", status.read())[1])


def test_memory_and_descriptors_stay_level(start, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=0:thread_local_quarantine_size_kb=0")
    exporter = start(*OPTIONS, "--idle-timeout", "2", window=20)
    idle = len(exporter.sockets())

    def use(scrapes):
        for _ in range(scrapes):
            assert exporter.request("GET", "/metrics")[0].status == 200
        stalled = [exporter.connect() for _ in range(100)]
        for connection in stalled:
            connection.sendall(b"GET /metrics HTTP/1.1\r\nHo")
        exporter.page_after(exporter.scrape().window)
        peak = data_kib(exporter)
        wait_for(lambda: len(exporter.sockets()) == idle, "stalled clients to be dropped")
        for connection in stalled:
            connection.close()
        return peak, min(len(exporter.descriptors()) for _ in range(20))

    (memory, descriptors), (later_memory, later_descriptors) = use(100), use(10000)
    print(f"{memory} to {later_memory} KiB, {descriptors} to {later_descriptors} descriptors")
    assert later_descriptors == descriptors
    assert later_memory <= memory + 256
