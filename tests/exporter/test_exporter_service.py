"""What the systemd unit allows, put on the exporter by other means."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from exporting import wait_for
from fake_models import NEOVERSE_N2, NO_PMU, SAPPHIRE_RAPIDS, ZEN_4

CONFINED = ("setpriv", "--bounding-set=-all,+perfmon", "--inh-caps=-all")
# The program is $0, and is opened first: another user may not see the build folder.
AS_SERVICE = ("sh", "-c", "exec setpriv --reuid=65534 --regid=65534 --clear-groups "
              "--bounding-set=-all,+perfmon --inh-caps=+perfmon --ambient-caps=+perfmon "
              '/proc/self/fd/3 "$@" 3<"$0"')


@pytest.fixture
def unit(root):
    text = (root / "packaging/hwmetric-exporter.service.in").read_text()
    return dict(re.findall(r"^(\w+)=(.*)$", text, re.M))


def options_of(unit):
    return shlex.split(unit["Environment"])[0].removeprefix("OPTIONS=").split()


def need(*command):
    if os.geteuid() or not shutil.which(command[0]) \
            or subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"needs root and {command[0]}")


@pytest.mark.parametrize("machine", [SAPPHIRE_RAPIDS, ZEN_4, NEOVERSE_N2, NO_PMU],
                         ids=["intel", "amd", "arm", "no PMU"])
def test_its_options_suit_any_machine(start_on, unit, machine):
    page = start_on(machine.but(waits_pass=True), *options_of(unit)).page_after(0)
    assert page.select("metric_value", metric="CPUs_utilized", socket="0")
    assert bool(page.select("common", common_name="retiring")) == (machine is not NO_PMU)


@pytest.mark.parametrize("capabilities, advice", [
    (1 << 38, "want CAP_SYS_ADMIN and not only CAP_PERFMON"),
    (0, "set it to 2 and grant CAP_PERFMON, or run as root or with CAP_SYS_ADMIN")],
    ids=["as the service", "as a user"])
def test_a_paranoid_kernel_s_refusal_names_what_would_help(start_on, capabilities, advice):
    machine = ZEN_4.but(privileged=False, paranoid=3, waits_pass=True,
                        files={"proc/self/status": f"CapEff:\t{capabilities:016x}\nSeccomp:\t2"})
    exporter = start_on(machine, "-e", "cycles,duration_time")
    [(labels, _)] = exporter.page_after(0).select("note", code="tool_events_only")
    assert advice in labels["reason"]
    assert advice in exporter.said()


def allowed_calls(names):
    calls = set()
    for name in names:
        if name.startswith("@"):
            listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name],
                                              text=True)
            calls |= allowed_calls(re.findall(r"^ +(@?[\w-]+)$", listing, re.M))
        else:
            calls.add(name)
    return calls


def test_the_filter_allows_its_calls_or_fails_them_gently(program, unit, tmp_path, monkeypatch):
    need("systemd-analyze", "--version")
    need("strace", "-o/dev/null", *AS_SERVICE, shutil.which("true"))
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # which cannot work under ptrace
    allowed, log = allowed_calls(unit["SystemCallFilter"].split()), tmp_path / "calls"

    def run(fault, *options):
        result = subprocess.run(
            ["strace", "-o", log, "-e", f"inject={fault}", *AS_SERVICE, program,
             "--listen", "127.0.0.1:0", *options], capture_output=True, text=True, timeout=60)
        own = log.read_text().rpartition("\nexecve(")[2]
        return result, set(re.findall(r"^(\w+)\(", own, re.M))

    result, calls = run("ppoll:signal=TERM:when=30", *options_of(unit), "--window", "20")
    assert result.returncode == 0 and "perf_event_open" in calls
    assert calls <= allowed

    result, calls = run(f"fsopen:error={unit['SystemCallErrorNumber']}", "-e", "sched:no_such")
    assert calls - allowed <= {"fsopen"} and result.returncode > 0
    assert "fsopen" not in calls or "CAP_DAC_READ_SEARCH" in result.stderr


def test_a_text_file_in_a_folder_that_it_cannot_write(program, start, unit, tmp_path, monkeypatch):
    need(*CONFINED, "true")
    own, collected = tmp_path / unit["RuntimeDirectory"], tmp_path / "node-exporter/hwmetric.prom"
    own.mkdir()
    collected.parent.mkdir(mode=0o555)
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(own))
    options = ("-e", "cpu-clock", "--textfile", collected)
    result = subprocess.run([*CONFINED, program, *options], capture_output=True, text=True,
                            timeout=60)
    assert result.returncode == 1
    assert f"symbolic link to {own}/hwmetric.prom" in " ".join(result.stderr.split())

    collected.symlink_to(own / "hwmetric.prom")
    start(*options, listen=None, under=CONFINED)
    wait_for(lambda: collected.exists() and "cpu-clock" in collected.read_text(), "a page")
