"""top --batch on the real kernel. The tests wait for intervals, and never for a time."""

import contextlib
import csv
import io
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cli_harness import CPUS, NOBODY, PATIENCE, Rows, json_lines, started, wait_until, words

HOSTILE = 'a\x1b[2J"),\n=b'
NAMED = """
import ctypes, sys
ctypes.CDLL(None).prctl(15, sys.argv[1].encode())
print(flush=True)
while True: pass
"""


class Watch:
    """A running top, read an interval at a time."""

    def __init__(self, process):
        self.process, self.notes, self.seen = process, [], Rows()
        self.intervals = itertools.groupby(self.timed_rows(), lambda row: row["time"])

    def timed_rows(self):
        for row in map(json.loads, self.process.stdout):
            if row["kind"] == "note":
                self.notes.append(row["reason_code"])
            elif row["kind"] != "header":
                yield row

    def next(self):
        rows = Rows(next(self.intervals)[1])
        self.seen += rows
        return rows

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(rows := self.next()):
            assert time.monotonic() < deadline, rows
        return rows

    def catch_up(self):
        """Reads on until a whole interval has begun after this call."""
        with started(["sleep", "1000"]) as marker:
            self.until(lambda rows: any(row["bucket"] == f"sleep-{marker.pid}" for row in rows))
        self.next()
        self.next()

    def total(self, name, bucket):
        return sum(value or 0 for value in self.seen.values(name, bucket=bucket))


@contextlib.contextmanager
def watching(hw, *arguments, interval=100):
    with hw.start(f"top --format json -I {interval}", *arguments) as process:
        watch = Watch(process)
        watch.next()
        yield watch
        process.send_signal(signal.SIGTERM)
        errors = process.communicate(timeout=PATIENCE)[1]
        assert (process.returncode, errors) == (128 + signal.SIGTERM, "")


@contextlib.contextmanager
def spinning_as(name):
    with started([sys.executable, "-c", NAMED, name]) as process:
        process.stdout.readline()
        yield process


def once(hw, *arguments):
    return hw("top -b -I 100 --interval-count 1", *arguments).stdout


def verdicts(rows, bucket):
    paths = [row["path"] for row in rows if row["kind"] == "bottleneck" and row["bucket"] == bucket]
    return [path[-1] for path in paths if path]


def cpu_time(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


@pytest.fixture(scope="module")
def waits(build):
    if not Path("/proc/self/schedstat").exists():
        pytest.skip("needs a kernel that keeps schedstat")
    return build / "tests/cli/waits"


def test_the_cpu_time_of_a_row_adds_up(hw, workload, waits):
    with workload.paused("wait 0 spin 300 wait 0") as w, watching(hw, "-e task-clock") as top:
        before = cpu_time(w.pid)
        w.resume()
        top.catch_up()
        truth = (cpu_time(w.pid) - before) / 1e6
        assert top.total("task-clock", f"workload-{w.pid}") == pytest.approx(truth, rel=0.3)


def test_counts_are_exact_while_other_tasks_come_and_go(hw, workload):
    steps = "wait 0 spin 20 wait 0 touch 3000 sleep 150 touch 2000 wait 0"
    churn = ["sh", "-c", "while :; do sleep 0.15 & sleep 0.02; done"]
    with workload.paused(steps) as w, started(churn), watching(hw, "-e page-faults") as top:
        w.resume()
        top.catch_up()
        bucket = f"workload-{w.pid}"
        assert top.seen.named("page-faults", bucket=bucket, reason_code="not_yet_counted")
        top.seen.clear()
        w.resume()
        top.catch_up()
        assert 5000 <= top.total("page-faults", bucket) < 5030


def test_a_row_has_neither_its_children_nor_any_value_while_idle(hw):
    with started(["sh", "-c", "read go; while :; do :; done & echo $!; wait"],
                 stdin=subprocess.PIPE) as parent, watching(hw, "-e page-faults") as top:
        print(file=parent.stdin, flush=True)
        child = f"sh-{int(parent.stdout.readline())}"
        rows = top.until(lambda rows: rows.values("page-faults", bucket=child) == [0] and
                         rows.values("task-clock", bucket=f"sh-{parent.pid}") == [0])
        assert rows.value("CPUs_utilized", bucket=child) > 0
        assert not rows.named("page-faults", bucket=f"sh-{parent.pid}")


def test_threads_without_counters_put_a_count_in_doubt(hw, waits):
    with started([waits, "four-spinners", "100000"]) as spinners:
        with watching(hw, f"-p {spinners.pid} -e page-faults --counted 3") as top:
            top.until(lambda rows: rows.named("page-faults", value=0,
                                              reason_code="not_yet_counted"))


def test_threads_that_come_and_go_leave_no_sure_wait_or_count(hw, waits):
    with started([waits, "brief-threads", "100000"]) as program:
        with watching(hw, f"-p {program.pid} -e page-faults -M TopdownL0", interval=400) as top:
            rows = top.until(lambda rows: rows.named("blocked", reason_code="threads_unseen"))
    assert rows.one("page-faults")["reason_code"] == "threads_unseen"
    assert not verdicts(rows, f"waits-{program.pid}")


def test_counting_goes_on_after_an_exec_in_another_thread(hw, workload):
    script = ("import os, sys, threading; "
              "run = lambda: input() or os.execv(sys.argv[1], sys.argv[1:]); "
              "threading.Thread(target=run).start()")
    command = words(sys.executable, ["-c", script], workload.path, "wait 0 touch 3000 wait 0")
    with started(command, stdin=subprocess.PIPE) as program:
        with watching(hw, f"-p {program.pid} -e page-faults") as top:
            top.until(lambda rows: rows.values("task-clock") == [0])
            print(file=program.stdin, flush=True)
            program.stdout.readline()
            bucket = f"workload-{program.pid}"
            top.until(lambda rows: rows.values("task-clock", bucket=bucket) == [0])
            program.send_signal(signal.SIGSTOP)  # which makes it run
            top.until(lambda rows: rows.named("page-faults"))
            program.send_signal(signal.SIGCONT)
            top.until(lambda rows: rows.values("page-faults") == [0])
            print(file=program.stdin, flush=True)
            top.until(lambda rows: top.total("page-faults", bucket) >= 3000)


def test_a_lock_that_was_waited_for_before_the_start_is_seen(hw, waits):
    with started([waits, "held-lock", "100000"]) as program:
        wait_until(lambda: len(os.listdir(f"/proc/{program.pid}/task")) == 2)
        with watching(hw, f"-p {program.pid}") as top:
            top.until(lambda rows: max(rows.values("blocked_on_lock"), default=0) > 90)


@pytest.mark.parametrize("scene, cause", [("four-on-one-lock", "blocked_on_lock"),
                                          ("four-spinners", "behind_other_tasks"),
                                          ("duty-cycle", "sleeping")])
def test_a_row_says_where_its_time_went(hw, waits, scene, cause):
    with started(words(f"taskset -c {CPUS[0]}", waits, scene, "100000")) as program:
        with watching(hw, f"-p {program.pid}", interval=200) as top:
            rows = top.until(lambda rows: max(rows.values(cause), default=0) > 40)
    shares = [rows.value(name) for name in ("running", "waiting_for_cpu", "blocked")]
    assert sum(shares) == pytest.approx(100)


def test_a_quota_is_named(hw, waits, quota):
    with started([waits, "spin", "100000"]) as program:
        (quota / "cgroup.procs").write_text(str(program.pid))
        with watching(hw, f"-p {program.pid}", interval=400) as top:
            top.until(lambda rows: verdicts(rows, f"waits-{program.pid}") == ["throttled"])


def test_each_thread_has_a_row(hw, waits):
    with started([waits, "four-spinners", "100000"]) as program:
        with watching(hw, f"--per-thread -p {program.pid}") as top:
            rows = top.until(lambda rows: sum(map(bool, rows.values("CPUs_utilized"))) == 4)
        threads = {f"waits-{tid}" for tid in os.listdir(f"/proc/{program.pid}/task")}
    assert {row["bucket"] for row in rows} == threads


def test_a_level_is_read_of_an_idle_process_too(hw, workload):
    with workload.paused("wait 0") as w:
        rows = Rows(json_lines(once(hw, f"-p {w.pid} -e memory_size --format json")))
        pages = int(Path(f"/proc/{w.pid}/statm").read_text().split()[0])
    assert rows.value("memory_size") == pages * os.sysconf("SC_PAGESIZE")


def test_rows_are_sorted_matched_and_cut(hw, workload):
    with spinning_as("Busy one") as busy, workload.paused("wait 0") as idle:
        def names(options):
            text = hw(f"top -b -I 300 --interval-count 1 -p {idle.pid},{busy.pid}", options).stdout
            return re.findall(r"(?m)^ *\d+ (\w+)", text)

        assert names("") == ["Busy", "workload"]
        assert names("--reverse") == names("--sort name --reverse") == ["workload", "Busy"]
        assert names("--top 1") == names("--match busy") == names("--hide-idle") == ["Busy"]


def test_a_name_stays_text(hw):
    with spinning_as(HOSTILE) as program:
        only, bucket = f"-p {program.pid}", f"{HOSTILE}-{program.pid}"
        assert r'a\x1b[2J"),\x0a=b' in once(hw, only)
        rows = Rows(json_lines(once(hw, only, "--format json")))
        assert rows.named("CPUs_utilized", bucket=bucket)
        table = list(csv.DictReader(io.StringIO(once(hw, only, "--format csv"))))
    assert {row["bucket"][-len(f"=b-{program.pid}"):] for row in table if row["kind"] == "metric"} \
        == {f"=b-{program.pid}"}


def test_a_user_sees_their_own_processes_and_is_told_so(unprivileged, as_root):
    with started(["sleep", "1000"], user=NOBODY, cwd="/") as own:
        rows = Rows(json_lines(once(unprivileged, "--format json")))
    buckets = {row.get("bucket") for row in rows}
    assert f"sleep-{own.pid}" in buckets
    assert not any(bucket and bucket.endswith(f"-{os.getpid()}") for bucket in buckets)
    assert "own_processes" in [row.get("reason_code") for row in rows]


def test_it_ends_with_the_processes_that_were_named(hw):
    with started(["sleep", "1000"]) as program, hw.start(f"top -b -I 20 -p {program.pid}") as top:
        top.stdout.readline()
        program.kill()
        program.wait()
        assert "have ended" in top.communicate(timeout=PATIENCE)[1] and top.returncode == 0


def test_cpus_have_rows(hw):
    rows = Rows(json_lines(once(hw, "-A --format json")))
    assert {f"CPU{cpu}" for cpu in CPUS} <= {row["bucket"] for row in rows.named("cpu_time_busy")}


def test_a_cgroup_is_counted_while_others_come_and_go(hw, cgroup, workload):
    steady = cgroup("steady")
    if not (steady.path / "cpu.stat").exists():
        pytest.skip("needs version 2 of cgroups")
    with workload.paused("wait 0 spin 20 wait 0 touch 3000 wait 0") as w:
        steady.adopt(w.pid)
        with watching(hw, "--per-cgroup -e page-faults") as top:
            def pass_another(name):
                other = cgroup(name)
                top.until(lambda rows: rows.named("cpu_time_busy", cgroup=other.name))
                other.remove()
                top.until(lambda rows: not rows.named("cpu_time_busy", cgroup=other.name))

            w.resume()
            pass_another("first")
            top.seen.clear()
            w.resume()
            pass_another("second")
    assert 3000 <= sum(filter(None, top.seen.values("page-faults", cgroup=steady.name))) < 3030


def test_units_and_containers_have_their_names(after_mounting, cgroup, workload, tmp_path):
    ids = [digit * 64 for digit in "abcd"]
    files = {f"lib/docker/containers/{ids[0]}/config.v2.json": {"Name": "/web"},
             "lib/containers/storage/overlay-containers/containers.json":
                 [{"id": ids[1], "names": ["queue"]}],
             f"log/containers/api-7d9_shop_server-{ids[2]}.log": {}}
    for name, content in files.items():
        (tmp_path / "var" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "var" / name).write_text(json.dumps(content))
    for name in (f"docker-{ids[0]}.scope", f"libpod-{ids[1]}.scope", "system.slice",
                 f"cri-containerd-{ids[2]}.scope", r"system.slice/my\x2djob.service"):
        cgroup(name)
    unknown, plain = cgroup(ids[3]), cgroup("plain")
    with workload.paused("wait 0") as w:
        unknown.adopt(w.pid)
        text = once(after_mounting("mount --bind var/lib /var/lib; mount --bind var/log /var/log"),
                    "--per-cgroup")
    assert {"docker:web", "podman:queue", "shop/api-7d9/server", "my-job.service",
            f"workload:{'d' * 12}", plain.name} <= set(re.findall(r"(?m)^\S+", text))


@pytest.mark.parametrize("arguments, status, message", [
    ("", 1, "top needs a terminal|no full screen"),
    ("-b sleep 1", 129, "top runs no command"),
    ("-b -M nonsense", 2, "unknown metric"),
    ("-b --sort nonsense", 22, "cannot sort by 'nonsense'"),
    ("-b -I 0", 22, "10 milliseconds or more"),
    ("-b -p 1 --per-cgroup", 22, "-p needs rows of processes"),
    ("-b -p 99999999", 1, "there is no process"),
    ("-b -A --per-cgroup", 22, "another kind of row"),
])
def test_a_mistake_is_named(hw, arguments, status, message):
    assert re.search(message, hw("top", arguments, status=status).stderr)


@pytest.mark.slow
def test_ten_thousand_threads_need_few_descriptors(hw, build):
    with started([build / "tests/cli/threads", "burst", "10000"], stdin=subprocess.PIPE) as program:
        deadline = time.monotonic() + PATIENCE
        while len(os.listdir(f"/proc/{program.pid}/task")) <= 10000:
            if program.poll() is not None or time.monotonic() > deadline:
                pytest.skip("this machine does not allow so many threads")
            time.sleep(0.1)
        text = once(hw.after("ulimit -n 1024"), f"--per-thread -p {program.pid} -e page-faults")
    assert "10001 threads" in text and len(re.findall(r"(?m)^ *\d+ threads ", text)) == 10001


def footprint(pid):
    size = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return size, len(os.listdir(f"/proc/{pid}/fd"))


@pytest.mark.slow
def test_memory_and_descriptors_stay_level_while_processes_come_and_go(hw, build):
    if b"__asan_init" in (build / "hwmetric").read_bytes():
        pytest.skip("AddressSanitizer holds on to freed memory")

    def come_and_go(top, waves):
        for _ in range(waves):
            wave = [os.posix_spawnp("sleep", ["sleep", "1000"], {}) for _ in range(250)]
            top.until(lambda rows: rows.named("task-clock", bucket=f"sleep-{wave[-1]}"))
            for pid in wave:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            top.seen.clear()
        top.catch_up()
        return footprint(top.process.pid)

    with watching(hw, "-e page-faults -M waiting_for_cpu --counted 20", interval=50) as top:
        size, descriptors = come_and_go(top, 4)
        later_size, later_descriptors = come_and_go(top, 40)
    assert later_size < size + 3000, "KiB; a leak of one record each would be ten times that"
    assert later_descriptors <= descriptors + 100
