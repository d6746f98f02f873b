import os
import subprocess
import sys
from pathlib import Path

import pytest

from cgroup_tree import cgroups  # noqa: F401
from exporting import Exporter

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "fake"))


@pytest.fixture(scope="session")
def program(build):
    if not (build / "hwmetric-exporter").exists():
        pytest.skip("the build has no exporter")
    return build / "hwmetric-exporter"


@pytest.fixture
def start(program, tmp_path):
    """Starts exporters, each of which must last until it is told to stop, and then exit with 0."""
    with open("/proc/sys/kernel/perf_event_paranoid") as paranoid:
        if os.geteuid() != 0 and int(paranoid.read()) > 0:
            pytest.skip("this user may not count system-wide")
    started = []

    def start(*options, listen="127.0.0.1:0", window=50, under=()):
        command = [*under, program, "--window", str(window), *options]
        command += ["--listen", listen] if listen else []
        started.append(Exporter(command, tmp_path / f"exporter{len(started)}.log"))
        started[-1].wait_until_up()
        return started[-1]

    yield start
    statuses = [exporter.stop() for exporter in started]
    assert not any(statuses), [exporter.said() for exporter in started]


@pytest.fixture
def start_on(build, tmp_path):
    """The same on a described machine, which gets a folder `cgroups` for a hierarchy."""
    program = build / "tests/fake/hwmetric-exporter-fake"
    if not program.exists():
        pytest.skip("the build has no exporter for the fake kernel")
    started = []

    def start_on(machine, *options, with_cgroups=(), under=()):
        folder = tmp_path / f"machine{len(started)}"
        mounts = {"proc/mounts": f"cgroup2 {folder}/cgroups cgroup2 rw 0 0",
                  "proc/self/mountinfo": f"1 0 0:1 / {folder}/cgroups rw - cgroup2 cgroup2 rw"}
        environment = machine.but(files={**mounts, **machine.files}).install(folder)
        for name in ("", *with_cgroups):
            (folder / "cgroups" / name).mkdir(parents=True, exist_ok=True)
        started.append(Exporter([*under, program, "--listen", "127.0.0.1:0", *options],
                                folder / "said", {**os.environ, **environment}))
        started[-1].folder = folder
        started[-1].wait_until_up()
        return started[-1]

    yield start_on
    statuses = [exporter.stop() for exporter in started]
    assert not any(statuses), [exporter.said() for exporter in started]


@pytest.fixture
def refusal(program):
    """What the exporter says when it will not start."""
    def refusal(*options):
        result = subprocess.run([program, "--listen", "127.0.0.1:0", *options],
                                capture_output=True, text=True, timeout=60)
        assert result.returncode > 0
        return " ".join(result.stderr.split())

    return refusal
