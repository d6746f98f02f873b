"""The programs under test, and the privileges that some tests need."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cli_harness")

from cli_harness import NOBODY, Hwmetric, Workload, wait_until  # noqa: E402


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tool(build):
    """For the commands that count nothing."""
    return Hwmetric([str(build / "hwmetric")])


def able_to_count(tool, arguments):
    done = tool("stat -e page-faults", arguments, status=None)
    if done.returncode == 1 and "nothing can be counted" in done.stderr:
        pytest.skip(done.stderr.strip())
    return tool


@pytest.fixture(scope="session")
def hw(tool):
    return able_to_count(tool, "true")


@pytest.fixture(scope="session")
def system_wide(hw):
    return able_to_count(hw, "-a true")


@pytest.fixture(scope="session")
def workload(build):
    return Workload(build / "tests/cli/workload")


@pytest.fixture(scope="session")
def profiled(build, hw):
    if "without elfutils" in hw("profile --", build / "tests/cli/profiled", "spin 20").stderr:
        pytest.skip("needs elfutils")
    return Workload(build / "tests/cli/profiled")


@pytest.fixture(scope="session")
def final_counts(hw, workload):
    rows = hw.stat("--per-thread -e page-faults", workload("thread 1"))
    if any(row.get("reason_code") == "no_final_counts" for row in rows):
        pytest.skip("this kernel does not give the counts of a thread that ends")


@pytest.fixture(scope="session")
def as_root():
    if os.geteuid():
        pytest.skip("needs root")


@pytest.fixture(scope="session")
def without_pmu():
    devices = Path("/sys/bus/event_source/devices")
    if (devices / "cpu").exists() or any(devices.glob("*/cpus")):
        pytest.skip("needs a machine with no hardware counters")


@pytest.fixture(scope="session")
def public_folder(build, workload):
    """Copies of the programs that every user can run."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for program in (build / "hwmetric", workload.path, build / "tests/cli/waits"):
            os.chmod(shutil.copy(program, folder), 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def unprivileged(public_folder):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
        pytest.skip("needs kernel.perf_event_paranoid 2")
    identity = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    return able_to_count(
        Hwmetric([str(public_folder / "hwmetric")], {"cwd": public_folder, **identity}), "true")


@pytest.fixture(scope="session")
def after_mounting(hw, as_root):
    """Gives an hwmetric that runs in a mount namespace of its own, which a script sets up."""
    def prepare(script):
        if subprocess.run(["unshare", "--mount", "sh", "-ec", script]).returncode:
            pytest.skip(f"cannot do this in a mount namespace: {script}")
        return hw.after(script).under("unshare --mount")

    return prepare


@pytest.fixture(scope="session")
def tracing(after_mounting):
    return after_mounting("cd /sys/kernel; test -d tracing/events || mount -t tracefs none tracing;"
                          "test -d tracing/events/syscalls; cd \"$OLDPWD\"")


@pytest.fixture
def set_uid(as_root, public_folder):
    if os.statvfs(public_folder).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    path = shutil.copy(public_folder / "workload", public_folder / "set-uid")
    os.chown(path, NOBODY, NOBODY)
    os.chmod(path, 0o4755)
    yield path
    os.unlink(path)


class Cgroup:
    def __init__(self, path):
        self.path, self.name = path, f"{path.parent.name}/{path.name}"
        path.mkdir()

    def adopt(self, pid):
        (self.path / "cgroup.procs").write_text(str(pid))

    def remove(self):
        if self.path.exists():
            wait_until(lambda: not (self.path / "cgroup.procs").read_text())
            self.path.rmdir()


@pytest.fixture
def cgroup(system_wide, as_root):
    """Makes cgroups by name, and removes them after the test."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if "perf_event" in mount[3].split(",")]
    roots += [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    if not roots or not os.access(roots[0], os.W_OK):
        pytest.skip("needs a cgroup file system that can be written")
    made = [Cgroup(Path(roots[0], f"hwmetric-test-{os.getpid()}"))]

    def make(name):
        made.append(Cgroup(made[0].path / name))
        return made[-1]

    yield make
    for group in reversed(made):
        group.remove()


@pytest.fixture
def quota(as_root):
    """A cgroup that may use a twentieth of a CPU, which even a busy machine would exceed."""
    for mount in map(str.split, Path("/proc/mounts").read_text().splitlines()):
        old = mount[2] == "cgroup" and "cpu" in mount[3].split(",")
        if not (old or mount[2] == "cgroup2") or not os.access(mount[1], os.W_OK):
            continue
        folder = Path(mount[1], f"hwmetric-quota-{os.getpid()}")
        folder.mkdir()
        limit = folder / ("cpu.cfs_quota_us" if old else "cpu.max")
        if limit.exists():
            break
        folder.rmdir()
    else:
        pytest.skip("needs a cpu controller that can be written")
    limit.write_text("5000")
    yield folder
    wait_until(lambda: not (folder / "cgroup.procs").read_text())
    folder.rmdir()
