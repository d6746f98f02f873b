"""A fixture: a cgroup of the test's own, with children and processes in them."""

import collections
import contextlib
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest


@contextlib.contextmanager
def churn(make, remove, names, pause):
    """Meanwhile, the oldest of `names` goes and a new one comes. Yields those that have come."""
    stop, alive, born = threading.Event(), collections.deque(names), []

    def turn_over():
        while not stop.wait(pause):
            remove(alive.popleft())
            alive.append(f"later{len(born)}")
            make(alive[-1])
            born.append(alive[-1])

    with ThreadPoolExecutor() as pool:
        running = pool.submit(turn_over)
        try:
            yield born
        finally:
            stop.set()
        running.result()


class CgroupTree:
    def __init__(self, mount):
        self.name = f"hwmetric-test-{os.getpid()}"
        self.path = Path(mount, self.name)
        self.path.mkdir()
        self.children = {}

    def make(self, name):
        (self.path / name).mkdir()
        self.children[name] = []

    def spin(self, name):
        self.run(name, ["sh", "-c", "while :; do :; done"])

    def run(self, name, command, **options):
        process = subprocess.Popen(command, **options)
        self.children[name].append(process)
        (self.path / name / "cgroup.procs").write_text(str(process.pid))
        return process

    def remove(self, name):
        for process in self.children.pop(name):
            process.kill()
            process.wait()
        (self.path / name).rmdir()


@pytest.fixture
def cgroups():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    if any(kind == "cgroup" and "perf_event" in options for _, _, kind, options, *_ in mounts):
        pytest.skip("the perf_event controller is in a version 1 hierarchy")
    unified = [place for _, place, kind, *_ in mounts if kind == "cgroup2"]
    if not unified or not os.access(unified[0], os.W_OK):
        pytest.skip("cannot make a version 2 cgroup")
    tree = CgroupTree(unified[0])
    yield tree
    for name in reversed(list(tree.children)):
        tree.remove(name)
    tree.path.rmdir()
