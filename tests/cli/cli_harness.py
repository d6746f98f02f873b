"""Runs hwmetric and the workload, and reads what they print."""

import contextlib
import json
import os
import pty
import re
import select
import shlex
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass, field, replace

import pytest

PATIENCE = 60  # seconds; only a hang reaches it
NOBODY = 65534
PAGE = os.sysconf("SC_PAGESIZE")
CPUS = sorted(os.sched_getaffinity(0))
PIPED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}


def words(*parts):
    """A string is split as a shell would; a list holds single words."""
    return [str(word) for part in parts for word in
            (shlex.split(part) if isinstance(part, str)
             else part if isinstance(part, list) else [part])]


def reject_constant(name):
    raise ValueError(f"{name} is not JSON")


def json_lines(text):
    return [json.loads(line, parse_constant=reject_constant) for line in text.splitlines()]


def csv_lines(text, separator=","):
    return [line.split(separator) for line in text.splitlines() if line and line[0] != "#"]


def bare(name):
    """Without the modifier that an unprivileged user's events get."""
    return name and name.removesuffix(":u")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def count_lines(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def write_table(path, *entries):
    """One entry a line, from line 2."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[\n" + ",\n".join(map(json.dumps, entries)) + "\n]\n")
    return path


def metric(name, formula, **keys):
    return {"MetricName": name, "MetricExpr": formula, **keys}


def topdown_share(name, percent, parent=None, level=1, threshold=0.2):
    """A node of a top-down tree that has the given value whenever the workload has run."""
    return metric(name, f"{percent / 100} * faults / faults", ScaleUnit="100%",
                  MetricGroup=f"TopdownL{level}" + (f";{parent}_group" if parent else ""),
                  MetricThreshold=f"{name} > {threshold}",
                  BriefDescription=f"What {name} means, told at such a length that the sentence "
                                   "cannot fit on one line of a terminal")


def always_running():
    """Replaces the top of the time's tree, so that a busy machine does not end a drill."""
    return [metric(name, f"{share} * faults / faults", MetricGroup="TopdownL0", ScaleUnit="100%")
            for name, share in (("running", 1), ("waiting_for_cpu", 0), ("blocked", 0))]


class Rows(list):
    """The output of --format=json."""

    def named(self, name, **fields):
        return [row for row in self if bare(row.get("name")) == name
                and all(row[key] == value for key, value in fields.items())]

    def one(self, name, **fields):
        rows = self.named(name, **fields)
        assert len(rows) == 1, self
        return rows[0]

    def value(self, name, **fields):
        return self.one(name, **fields)["value"]

    def values(self, name, **fields):
        return [row["value"] for row in self.named(name, **fields)]

    def names(self, kind):
        return [bare(row["name"]) for row in self if row["kind"] == kind]

    @property
    def notes(self):
        return [row["reason"] for row in self if row["kind"] == "note"]


@contextlib.contextmanager
def started(command, **options):
    """A process in a group of its own, which does not outlive the block."""
    with subprocess.Popen(command, start_new_session=True, encoding="utf-8",
                          **PIPED | options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def on_terminal(hw, *arguments, status=0):
    ours, theirs = pty.openpty()
    data = b""
    with open(ours, "rb", 0) as terminal, hw.start(*arguments, stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that the other end is closed
            while more := terminal.read(4096):
                data += more
        assert run.wait(PATIENCE) == status, data
    return data.decode().replace("\r\n", "\n")


@dataclass
class Session:
    """A running `stat` with a control channel."""

    process: subprocess.Popen
    control: int
    ack: int

    def tell(self, command):
        os.write(self.control, command.encode() + b"\n")
        assert select.select([self.ack], [], [], PATIENCE)[0]
        assert os.read(self.ack, 16) == b"ack\n\0", self.process.stderr.read()

    def result(self, status=0):
        text = self.process.communicate(timeout=PATIENCE)[1]
        assert self.process.returncode == status, text
        return text

    def stop(self):
        self.tell("stop")
        return Rows(json_lines(re.sub(r"(?m)^# .*\n", "", self.result())))


@dataclass
class Hwmetric:
    command: list
    options: dict = field(default_factory=dict)

    def under(self, *wrapper):
        return replace(self, command=words(*wrapper) + self.command)

    def after(self, script):
        """Started by a shell that first runs `script`."""
        return self.under(["sh", "-ec", script + '; exec "$@"', "sh"])

    def start(self, *arguments, **options):
        return started(self.command + words(*arguments), **self.options | options)

    def __call__(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate(timeout=PATIENCE)
        assert "Sanitizer" not in (err or "") and "runtime error" not in (err or ""), err
        assert status is None or process.returncode == status, (out, err)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def stat(self, *arguments, **options):
        return Rows(json_lines(self("stat --format=json", *arguments, **options).stderr))

    def report(self, *arguments, **options):
        return Rows(json_lines(self("report --format=json", *arguments, **options).stdout))

    def listed(self, *arguments):
        return json.loads(self("list -j", *arguments).stdout)

    @contextlib.contextmanager
    def session(self, *arguments, form="--format=json", command="stat", **options):
        """A `stat` or `profile` whose counters are open by the time the block starts."""
        control, ack = os.pipe(), os.pipe()
        with contextlib.ExitStack() as stack:
            process = stack.enter_context(self.start(
                command, form, f"--control fd:{control[0]},{ack[1]}", *arguments,
                pass_fds=(control[0], ack[1]), **options))
            os.close(control[0])
            os.close(ack[1])
            stack.callback(os.close, control[1])
            stack.callback(os.close, ack[0])
            session = Session(process, control[1], ack[0])
            session.tell("ping")
            yield session


class Paused:
    """A workload that has reached a `wait` step."""

    def __init__(self, process):
        self.process, self.pid = process, process.pid
        self.tid = int(process.stdout.readline())

    def resume(self):
        """Returns at the next `wait` step, or at the end."""
        self.process.stdin.write("\n")
        self.process.stdin.flush()
        self.process.stdout.readline()


@dataclass
class Workload:
    path: object

    def __call__(self, steps=""):
        return words("--", self.path, steps)

    def line(self, steps):
        return [f"{self.path} {steps}"]

    @contextlib.contextmanager
    def paused(self, steps):
        with started(words(self.path, steps), stdin=subprocess.PIPE) as process:
            yield Paused(process)


def in_browser(page, script):
    """The document, after `script` has run at its end."""
    page = page.resolve()
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("needs Chromium")
    page.write_text(page.read_text() + script)
    flags = ("--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom "
             "--disable-background-networking --disable-component-update").split()
    flags += [f"--user-data-dir={page}.profile"] + ["--no-sandbox"] * (os.geteuid() == 0)
    return subprocess.run([browser, *flags, page.as_uri()], capture_output=True, text=True,
                          timeout=2 * PATIENCE, check=True).stdout
