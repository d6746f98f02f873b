"""Runs a case: the tree works a stage at a time. Gathers its accounts and hwmetric's rows."""

import contextlib
import os
import select
import shlex
import signal
import subprocess
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from cli_harness import PATIENCE, Rows, json_lines, wait_until
from tree_cases import STAGES, script

GETPPID = "syscalls:sys_enter_getppid"
EVENTS = ["page-faults", "task-clock", "user_time", "system_time", "duration_time"]
REPEATS = 2


class TooSlow(Exception):
    """The time of -D or --timeout came before the work that was meant to be done by then."""


@dataclass
class Checkpoint:
    """What the counted stages had added up to at some moment, and hwmetric's rows for that."""

    truth: dict  # for each task, its "calls", "faults" and "ns"
    rows: Rows


@dataclass
class Outcome:
    command: str
    tree: str
    status: int
    ended_early: bool
    said: str
    tids: dict  # of each task, in the last run
    checkpoints: list  # the last is the total
    notes: list
    unaccounted_ns: int


def has_ended(tid):
    try:
        return Path(f"/proc/{tid}/stat").read_text().rpartition(")")[2].split()[0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def unaccounted_ns():
    """Interrupts, and time that a hypervisor took. task-clock has them, and a task's clock not."""
    irq, softirq, steal = Path("/proc/stat").read_text().split()[6:9]
    return (int(irq) + int(softirq) + int(steal)) * 10**9 // os.sysconf("SC_CLK_TCK")


class Run:
    """`wait_ms` is the time of -D or --timeout."""

    def __init__(self, case, programs, folder, cgroup, wait_ms):
        self.case, self.programs, self.folder = case, programs, folder
        self.cgroup, self.wait_ms = cgroup, wait_ms
        self.tree_words = [str(programs.tree), "park", "0", *script(case.root, case.tasks).split()]
        self.clean_up = contextlib.ExitStack()
        self.truth = defaultdict(Counter)
        self.tids, self.accounts, self.checkpoints = {}, {}, []
        self.deadline = None  # by which the present stages must be over
        self.hwmetric = self.tree = self.delay_began = None

    def fifo(self, name):
        os.mkfifo(self.folder / name)
        descriptor = os.open(self.folder / name, os.O_RDWR)
        return self.clean_up.enter_context(open(descriptor, "r+b", buffering=0))

    def start(self, words, **options):
        process = self.clean_up.enter_context(subprocess.Popen(
            words, cwd=self.folder, start_new_session=True, stdin=subprocess.DEVNULL, **options))
        self.clean_up.callback(self.kill, process)
        return process

    @staticmethod
    def kill(process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)

    def open_gate(self, gate, byte):
        descriptor = os.open(gate, os.O_WRONLY | os.O_NONBLOCK)
        os.write(descriptor, byte)
        os.close(descriptor)

    def dismiss_orphans(self):
        """Those that are not parked yet end when they find nobody to report to."""
        for gate in self.folder.glob("gate-*"):
            with contextlib.suppress(OSError):
                self.open_gate(gate, b"q")

    def check_deadline(self):
        if self.deadline and time.monotonic() > self.deadline:
            raise TooSlow

    def read_line(self, fifo):
        give_up = time.monotonic() + PATIENCE
        while not select.select([fifo], [], [], 0.05)[0]:
            self.check_deadline()
            if self.hwmetric and self.hwmetric.poll() is not None:
                raise ChildProcessError
            assert time.monotonic() < give_up, "waited in vain"
        return fifo.readline()

    def tell(self, command):
        self.control.write(command.encode() + b"\n")
        assert self.read_line(self.acks) == b"ack\n"
        assert self.acks.read(1) == b"\0"

    def release(self, task):
        try:
            self.open_gate(self.folder / f"gate-{self.tids[task]}", b"g")
        except OSError:
            self.check_deadline()
            raise

    def run_stage(self, stage):
        working = [task for task in self.case.tasks if stage in task.stages]
        for task in working:
            if task.first < stage or task is self.case.root:
                self.release(task)
            else:
                self.accounts[task] = Counter()
        for _ in working:
            number, tid, faults, ns = map(int, self.read_line(self.reports).split())
            task = self.case.tasks[number]
            account = Counter(faults=faults, ns=ns)
            if stage in self.case.counted_stages:
                self.truth[task] += account - self.accounts[task]
                self.truth[task]["calls"] += task.work[stage]["getppid"]
            self.tids[task], self.accounts[task] = tid, account
        wait_until(lambda: all(has_ended(self.tids[t]) for t in working if t.last == stage))
        self.check_deadline()

    def options(self):
        case = self.case
        options = ["-e", ",".join(EVENTS + [GETPPID] * self.programs.can_trace)]
        options += {
            "": [],
            "-D": ["-D", self.wait_ms],
            "--control": ["-D", -1],
            "--timeout": ["--timeout", self.wait_ms],
            "-r": ["-r", REPEATS],
        }[case.timing]
        options += ["-I", 10, "--summary"] * case.intervals
        options += ["-i"] * (not case.inherit) + ["--children"] * case.children
        options += case.buckets.split()
        if case.target != "command" or case.timing in ("-D", "--control"):
            options += ["--control", "fifo:control,acks"]
        return options

    def target_options(self):
        case = self.case
        if case.target == "command":
            return ["--", *self.tree_words]
        if case.target == "cgroup":
            return ["-a", "--for-each-cgroup", self.cgroup.name]
        return [case.target, self.tids[case.thread or case.root]]

    def start_tree(self):
        """Leaves it at the point where hwmetric attaches."""
        self.tree = self.start(self.tree_words)
        if self.case.target == "cgroup":
            (self.cgroup.path / "cgroup.procs").write_text(str(self.tree.pid))
        self.meet_root()
        self.run_stage(0)

    def meet_root(self):
        """The root parks before its first stage. Its start counts if it is counted from birth."""
        root = self.case.root
        _, self.tids[root], faults, ns = map(int, self.read_line(self.reports).split())
        self.accounts[root] = Counter(faults=faults, ns=ns)
        if self.case.target == "command" and self.case.timing not in ("-D", "--control"):
            self.truth[root] += self.accounts[root]

    def start_hwmetric(self):
        words = [self.programs.hwmetric, "stat", "--format=json", "-o", "rows", *self.options(),
                 *self.target_options()]
        if self.case.timing in ("-D", "--timeout"):
            self.deadline = time.monotonic() + self.wait_ms / 1000
        with open(self.folder / "said", "w") as said:
            self.hwmetric = self.start(list(map(str, words)), stderr=said)

    def sit_out_delay(self):
        """The second answer comes from a turn of hwmetric's loop that began after the delay."""
        self.deadline = None
        time.sleep(max(0, self.delay_began + self.wait_ms / 1000 - time.monotonic()))
        self.tell("ping")
        self.tell("ping")

    def rows(self):
        path = self.folder / "rows"
        text = path.read_text() if path.exists() else ""
        return Rows(json_lines(text[:text.rfind("\n") + 1]))

    def check_intervals(self):
        """Of three more intervals, the second was read after the stage and is all written."""
        def ends():
            return sorted({row["time"] for row in self.rows() if row.get("time")})

        seen = len(ends())
        wait_until(lambda: len(ends()) >= seen + 3)
        whole = ends()[-2]
        so_far = Rows(row for row in self.rows() if row.get("time") and row["time"] <= whole)
        self.checkpoints.append(Checkpoint(self.truth_of_one_run(), so_far))

    def truth_of_one_run(self):
        runs = REPEATS if self.case.timing == "-r" else 1
        return {task: {key: self.truth[task][key] / runs for key in ("calls", "faults", "ns")}
                for task in self.case.covered()}

    def conduct_stages(self):
        case = self.case
        if case.target == "command":
            self.meet_root()
        if "--control" in self.options():
            self.tell("ping")
        self.delay_began = time.monotonic()
        last = case.counted_stages[-1] if case.timing == "--timeout" else STAGES - 1
        for stage in range(case.first_stage, last + 1):
            counts = stage in case.counted_stages
            if case.timing == "--control":
                self.tell("enable" if counts else "disable")
            if case.timing == "-D" and stage == case.counted_stages[0]:
                self.sit_out_delay()
            self.run_stage(stage)
            if case.intervals and counts:
                self.check_intervals()
        self.deadline = None

    def conduct(self):
        case = self.case
        for _ in range(REPEATS if case.timing == "-r" else 1):
            self.conduct_stages()
            if case.root_exits:
                self.release(case.root)
                self.read_line(self.reports)
        if case.root_exits and self.tree:
            self.tree.wait(PATIENCE)
        elif not case.root_exits and case.timing != "--timeout":
            self.control.write(b"stop\n")

    def outcome(self):
        with self.clean_up:
            self.clean_up.callback(self.dismiss_orphans)
            self.reports, self.control, self.acks = map(self.fifo, ("reports", "control", "acks"))
            if self.case.target != "command":
                self.start_tree()
            before = unaccounted_ns()
            self.start_hwmetric()
            ended_early = False
            try:
                self.conduct()
            except ChildProcessError:
                self.check_deadline()
                ended_early = True
            status = self.hwmetric.wait(PATIENCE)
        rows = self.rows()
        total = Rows(row for row in rows if not row.get("time"))
        return Outcome(command=shlex.join(self.hwmetric.args), status=status,
                       ended_early=ended_early, said=(self.folder / "said").read_text(),
                       tree=" ".join(self.tree_words[1:]), tids=self.tids, notes=rows.notes,
                       checkpoints=[*self.checkpoints, Checkpoint(self.truth_of_one_run(), total)],
                       unaccounted_ns=unaccounted_ns() - before)


def run_case(case, programs, folder, cgroup):
    """On a loaded machine, -D and --timeout are given more and more time."""
    for attempt in range(6):
        (folder / str(attempt)).mkdir()
        with contextlib.suppress(TooSlow):
            return Run(case, programs, folder / str(attempt), cgroup, 400 * 3**attempt).outcome()
    raise AssertionError("the tree never did its work in time")
