"""The programs, and a cgroup where one can be made."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "cli"))

from cli_harness import wait_until  # noqa: E402
from tree_runs import GETPPID  # noqa: E402


@pytest.fixture(scope="session")
def programs(build):
    def can_count(*options):
        command = [build / "hwmetric", "stat", *options, "true"]
        return subprocess.run(command, capture_output=True).returncode == 0

    if not can_count("-e", "page-faults"):
        pytest.skip("this user may count nothing")
    return SimpleNamespace(hwmetric=build / "hwmetric", tree=build / "tests/trees/tree",
                           can_trace=can_count("-e", GETPPID),
                           can_count_cpus=can_count("-a", "-e", "page-faults"))


@pytest.fixture(scope="module")
def tree_cgroup(programs):
    """None unless a version 2 cgroup can be made and counted."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    in_version_1 = any(mount[2] == "cgroup" and "perf_event" in mount[3] for mount in mounts)
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup2" and os.access(mount[1], os.W_OK)]
    if in_version_1 or not roots or not programs.can_count_cpus:
        yield None
        return
    path = Path(roots[0], f"hwmetric-trees-{os.getpid()}")
    path.mkdir()
    yield SimpleNamespace(path=path, name=path.name)
    wait_until(lambda: not (path / "cgroup.procs").read_text())
    path.rmdir()
