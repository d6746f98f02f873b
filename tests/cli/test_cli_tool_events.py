"""Events that hwmetric counts itself: times, constants, the network and memory."""

import os
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from cli_harness import PAGE, metric, write_table
from pytest import approx

MB = 1000000
HOLD = f"touch {100 * MB // PAGE}"
TICK = 10 ** 9 // os.sysconf("SC_CLK_TCK")
NET = [f"net_{way}_{column}" for way, columns in (
    ("rx", "bytes packets errors drop fifo frame compressed multicast"),
    ("tx", "bytes packets errors drop fifo colls carrier compressed"))
    for column in columns.split()]
STATM = {"size": 0, "resident": 1, "shared": 2, "text": 3, "data": 5}
ROLLUP = {
    "rss": "Rss", "pss": "Pss", "pss_dirty": "Pss_Dirty", "pss_anon": "Pss_Anon",
    "pss_file": "Pss_File", "pss_shmem": "Pss_Shmem", "shared_clean": "Shared_Clean",
    "shared_dirty": "Shared_Dirty", "private_clean": "Private_Clean",
    "private_dirty": "Private_Dirty", "referenced": "Referenced", "anonymous": "Anonymous",
    "ksm": "KSM", "lazyfree": "LazyFree", "anon_huge_pages": "AnonHugePages",
    "shmem_pmd_mapped": "ShmemPmdMapped", "file_pmd_mapped": "FilePmdMapped",
    "shared_hugetlb": "Shared_Hugetlb", "private_hugetlb": "Private_Hugetlb", "swap": "Swap",
    "swap_pss": "SwapPss", "locked": "Locked"}


class Procfs:
    """A stand-in for /proc whose files the test writes."""

    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(text)
        path.with_suffix(".new").replace(path)

    def interfaces(self, **bases):
        """Column N of an interface holds N times its base."""
        self.write("net/dev", "Inter-|   Receive  |  Transmit\n face |bytes |bytes\n" + "".join(
            f"{name:>6}:{' '.join(str(base * n) for n in range(1, 17))}\n"
            for name, base in bases.items()))

    def process(self, pid):
        self.write(f"{pid}/statm", "10 11 12 13 14 15 16\n")
        self.write(f"{pid}/smaps_rollup", "0-f ---p 0 00:00 0 [rollup]\n" + "".join(
            f"{line}:   {size} kB\n" for size, line in enumerate(ROLLUP.values(), 1)))


@pytest.fixture
def procfs(tmp_path, monkeypatch):
    monkeypatch.setenv("PROCFS_PATH", str(tmp_path / "proc"))
    return Procfs(tmp_path / "proc")


def test_times_of_a_workload_and_its_children(hw, workload):
    rows = hw.stat("-e duration_time,user_time,system_time", workload("children 2 spin 50"))
    assert rows.value("user_time") + rows.value("system_time") >= 100e6
    assert rows.value("user_time") == approx(rows.value("user") * 1e9, abs=2 * TICK)
    assert rows.value("duration_time") >= 100e6


def test_times_of_a_process_start_when_it_is_attached(hw, workload):
    with workload.paused("thread 1 spin 200 wait 0 spin 300 wait 0") as task, \
            hw.session(f"-e user_time,system_time -p {task.pid}") as session:
        task.resume()
        rows = session.stop()
    assert rows.value("user_time") + rows.value("system_time") == approx(100e6, abs=4 * TICK)


def test_times_of_a_cpu(tool, procfs):
    procfs.write("stat", "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 100 0 200 300 0 0 0 400 0 0\n")
    with tool.session("-C 0 -e user_time,system_time,steal_time") as session:
        procfs.write("stat", "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 101 0 202 399 0 0 0 403 0 0\n")
        rows = session.stop()
    assert [rows.value(f"{kind}_time") for kind in ("user", "system", "steal")] == \
        [TICK, 2 * TICK, 3 * TICK]


def test_constants_as_events_and_as_literals(hw, tmp_path):
    cpu = Path("/sys/devices/system/cpu")

    def distinct(name):
        return len({path.read_text() for path in cpu.glob(f"cpu*/topology/{name}_cpus_list")})

    expected = {
        "num_cpus_online": os.sysconf("SC_NPROCESSORS_ONLN"),
        "num_cpus": int((cpu / "present").read_text().replace(",", "-").split("-")[-1]) + 1,
        "num_cores": distinct("core"), "num_packages": distinct("package"),
        "smt_on": int(distinct("core") < os.sysconf("SC_NPROCESSORS_ONLN")),
        "has_pmem": int(os.path.exists("/sys/firmware/acpi/tables/NFIT")),
        "core_wide": 0, "target_cpu": 0}
    table = write_table(tmp_path / "t.json",
                        *(metric(f"of_{name}", f"#{name}", MetricGroup="All") for name in expected))
    rows = hw.stat("--events-path", table, "-M All -e", ",".join(expected), "true")
    assert {name: rows.value(name) for name in expected} == expected
    assert {name: rows.value(f"of_{name}") for name in expected} == expected


def test_constants_of_the_whole_machine_are_not_summed_over_cpus(tool):
    rows = tool.stat("-a -e core_wide,target_cpu,num_cpus_online true")
    assert [rows.value(name) for name in rows.names("event")] == \
        [1, 1, os.sysconf("SC_NPROCESSORS_ONLN")]


def test_tool_events_work_in_a_group(hw, workload):
    rows = hw.stat("-e {page-faults,duration_time,memory_peak_rss}", workload("touch 1000"))
    assert rows.value("page-faults") > 1000 and rows.value("duration_time") > 0
    assert rows.value("memory_peak_rss") >= 1000 * PAGE


def test_bytes_sent_over_loopback(tool):
    with socket.create_server(("127.0.0.1", 0)) as server, \
            socket.create_connection(server.getsockname()) as sender, \
            server.accept()[0] as receiver, tool.session("-a -M Network") as session:
        sending = threading.Thread(target=sender.sendall, args=[bytes(10 * MB)])
        sending.start()
        assert len(receiver.recv(10 * MB, socket.MSG_WAITALL)) == 10 * MB
        sending.join()
        rows = session.stop()
    assert rows.value("net_tx_bytes") >= 10 * MB and rows.value("net_rx_bytes") >= 10 * MB
    assert rows.value("net_tx_bandwidth") > 0


@pytest.mark.parametrize("buckets", ["", "-A", "--per-core"])
def test_each_network_column_is_summed_over_interfaces_and_counted_once(tool, procfs, buckets):
    procfs.interfaces(lo=1000, eth0=5000)
    with tool.session("-a -e", ",".join(NET), buckets) as session:
        procfs.interfaces(lo=1001, eth0=5009)
        rows = session.stop()
    assert [sum(filter(None, rows.values(name))) for name in NET] == list(range(10, 170, 10))


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("buckets, code", [("", None), ("-A", "all_cpus")])
def test_the_network_s_total_is_not_taken_for_one_cpu_s(tool, procfs, buckets, code):
    procfs.interfaces(lo=0)
    rows = tool.stat("-a -e net_rx_bytes", buckets, "true")
    assert rows.one("net_rx_bytes")["reason_code"] == code


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_cgroup_s_time_is_not_taken_for_one_cpu_s(tool, cgroup):
    rows = tool.stat("-a -A -e user_time -G", cgroup("a").name, "true")
    assert rows.one("user_time")["reason_code"] == "all_cpus"


@pytest.mark.parametrize("later, expected", [
    ({"lo": 107}, 7), ({"lo": 107, "eth0": 2}, 9), ({"lo": 100, "eth0": 500, "new": 3}, 3)],
    ids=["gone", "made again", "new"])
def test_interfaces_that_come_and_go(tool, procfs, later, expected):
    procfs.interfaces(lo=100, eth0=500)
    with tool.session("-a -e net_rx_bytes") as session:
        procfs.interfaces(**later)
        assert session.stop().value("net_rx_bytes") == expected


def test_network_counts_are_kept_across_disable_and_enable(tool, procfs):
    procfs.interfaces(lo=0)
    with tool.session("-a -D -1 -e net_rx_bytes") as session:
        for total, command in ((1, "enable"), (11, "disable"), (111, "enable"), (1111, "ping")):
            procfs.interfaces(lo=total)
            session.tell(command)
        assert session.stop().value("net_rx_bytes") == 1010


def test_a_missing_file_is_a_reason_and_not_zero(tool, procfs):
    row = tool.stat("-a -e net_rx_bytes true").one("net_rx_bytes")
    assert row["value"] is None and "could not be read" in row["reason"]


@pytest.mark.parametrize("target", ["", f"-p {os.getpid()}"], ids=["workload", "process"])
def test_the_network_is_refused_for_a_process(tool, target):
    assert "is measured for the whole machine" in \
        tool("stat -e net_tx_bytes", target, "true", status=1).stderr


@pytest.mark.parametrize("event", ["net_tx_bytes", "memory_rss"])
def test_the_network_and_memory_are_refused_for_a_cgroup(tool, cgroup, event):
    assert "cgroup" in tool("stat -e", event, "-G", cgroup("a").name, "true", status=1).stderr


def test_a_workload_that_has_ended_reports_the_memory_that_it_held(tool, workload):
    rows = tool.stat("-e memory_rss,memory_resident,memory_uss,memory_peak_rss",
                     workload(f"{HOLD} sleep 500"))
    assert [rows.value(name) for name in rows.names("event")] == approx([100 * MB] * 4, rel=0.1)


def test_the_memory_of_a_workload_includes_its_children(tool, workload):
    with tool.session("-e memory_rss", workload(f"children 1 {HOLD} wait 0"),
                      stdin=subprocess.PIPE) as session:
        session.process.stdout.readline()
        session.tell("disable")
        assert session.stop().value("memory_rss") == approx(100 * MB, rel=0.1)


def test_a_child_that_is_ending_does_not_spoil_the_last_reading(tool, workload):
    # The parent outlives its child by a moment, as a wrapper does, and polls fall in between.
    script = f"{workload.path} {HOLD} sleep 500 & exec {workload.path} linger 120"
    assert tool.stat("-e memory_rss sh -c", [script]).value("memory_rss") == \
        approx(100 * MB, rel=0.1)


def test_the_peak_of_a_short_run_is_not_missed(tool, workload):
    assert tool.stat("-e memory_peak_rss", workload(HOLD)).value("memory_peak_rss") == \
        approx(100 * MB, rel=0.05)


def test_memory_is_a_level_and_a_process_counts_once(tool, workload):
    with workload.paused(f"{HOLD} thread 1 thread 1 wait 0") as task:
        rows = tool.stat(f"-e memory_rss -I 10 --interval-count 3 --summary -p {task.pid}")
    assert rows.values("memory_rss") == approx([100 * MB] * 4, rel=0.05)


def test_each_memory_field_is_summed_over_processes(tool, procfs):
    procfs.process(1)
    procfs.process(2)
    expected = {name: (10 + column) * PAGE for name, column in STATM.items()}
    expected |= {name: 1024 * size for size, name in enumerate(ROLLUP, 1)}
    expected["uss"] = expected["private_clean"] + expected["private_dirty"]
    rows = tool.stat("-a -e", ",".join(f"memory_{name}" for name in expected), "true")
    assert {name: rows.value(f"memory_{name}") / 2 for name in expected} == expected


def test_the_groups_that_need_no_counters(hw, workload):
    rows = hw.stat("-M CpuTime,Footprint", workload("touch 1000 spin 30 sleep 100"))
    assert None not in [rows.value(name) for name in rows.names("metric")]
    assert rows.value("footprint_peak") > 0 and rows.value("cpu_time_busy") > 0
