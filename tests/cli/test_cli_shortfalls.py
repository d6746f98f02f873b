"""A run that is less than what was asked for says so, and costs the user no file."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from cli_harness import CPUS, PAGE, Hwmetric, Rows, Workload, wait_until
from pytest import approx

MB = 1000000
HOLD = f"touch {50 * MB // PAGE}"


def codes(rows: Rows) -> list[str]:
    return [row["reason_code"] for row in rows if row["kind"] == "note"]


def failing_in(run: int) -> list[str]:
    return ["sh", "-c", f"echo >> runs; test $(wc -l < runs) != {run}"]


def test_a_failed_run_in_a_mean_is_noted_and_recorded(hw: Hwmetric) -> None:
    rows = hw.stat("-r 4 -e page-faults --save run.hwm", failing_in(2))
    assert "the command failed in 1 of 4 runs" in rows.notes
    assert "the command failed in 1 of 4 runs" in hw.report("run.hwm").notes


def test_a_failed_warm_up_or_single_run_needs_no_note(hw: Hwmetric) -> None:
    assert "runs_failed" not in codes(hw.stat("--warmup 1 -r 2 -e page-faults", failing_in(1)))
    assert "runs_failed" not in codes(hw.stat("-e page-faults false", status=1))


@pytest.mark.parametrize("delay", ["60000", "-1"])
def test_a_run_that_ends_before_counting_starts_is_noted(hw: Hwmetric, delay: str) -> None:
    assert "never_started" in codes(hw.stat("-e page-faults -D", delay, "true"))


def test_a_command_that_control_does_not_know_is_noted(hw: Hwmetric) -> None:
    for command, expected in (("disable page-faults", True), ("disable", False)):
        with hw.session("-D -1 -e page-faults sleep 60") as session:
            session.tell("enable")
            session.tell(command)
            found = codes(session.stop())
        assert ("unknown_command" in found) == expected and "never_started" not in found


def test_a_series_ends_with_its_target(hw: Hwmetric, workload: Workload) -> None:
    with workload.paused("wait 0") as target:
        script = (f"echo >> runs; test $(wc -l < runs) = 3 || exit 0; kill {target.pid};"
                  f"until grep -q ') Z' /proc/{target.pid}/stat; do sleep 0.01; done")
        rows = hw.stat("-r 5 -e duration_time -p", target.pid, "sh -c", [script])
    assert "target_ended" in codes(rows)
    assert Path("runs").read_text() == "\n" * 3
    assert rows.one("duration_time")["runs"] == 2


def test_the_commands_seconds_are_not_passed_off_as_the_targets(hw: Hwmetric) -> None:
    label = "of the command and its children"
    assert label in hw("stat -e page-faults -p", os.getpid(), "true").stderr
    assert label in hw("stat -e page-faults -i true").stderr
    assert label not in hw("stat -e page-faults true").stderr


def test_a_clock_of_one_mode_is_noted(hw: Hwmetric, as_root: None) -> None:
    assert codes(hw.stat("-e task-clock:k true")) == ["all_modes"]
    assert not codes(hw.stat("-e task-clock,page-faults:u true"))


def test_memory_is_read_after_the_first_thread_has_ended(hw: Hwmetric, workload: Workload) -> None:
    with workload.paused(f"successor 1 {HOLD} wait 0") as target:
        wait_until(lambda: ") Z" in Path(f"/proc/{target.pid}/stat").read_text())
        rows = hw.stat("-e memory_rss,memory_peak_rss,user_time -p", target.pid, "true")
    assert rows.value("memory_rss") > 50 * MB and rows.value("memory_peak_rss") > 50 * MB
    assert not any("cannot follow" in note for note in rows.notes)


def test_the_peak_leaves_out_children_that_are_not_counted(
        hw: Hwmetric, workload: Workload) -> None:
    command = ["sh", "-c", f"{workload.path} {HOLD}; sleep 0.3; true"]
    assert (hw.stat("-i -e memory_peak_rss", command).value("memory_peak_rss") or 0) < 50 * MB
    rows = hw.stat("-i -e memory_peak_rss", workload(HOLD))
    assert rows.value("memory_peak_rss") == approx(70 * MB, abs=20 * MB)


def test_a_peak_from_before_counting_is_noted(hw: Hwmetric, workload: Workload) -> None:
    freed = "import os; b'1' * int(os.environ['SIZE']); print(0, flush=True); input()"
    with Hwmetric([sys.executable]).start(["-c", freed], stdin=subprocess.PIPE,
                                          env={"SIZE": str(50 * MB)}) as python:
        python.stdout.readline()
        assert "lifetime_peak" in codes(hw.stat("-e memory_peak_rss -p", python.pid, "true"))
    with workload.paused(f"{HOLD} wait 0") as target:
        assert "lifetime_peak" not in codes(hw.stat("-e memory_peak_rss -p", target.pid, "true"))


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_a_total_in_one_cpus_row_is_in_doubt(
        system_wide: Hwmetric, cgroup: Callable[[str], Any]) -> None:
    rows = system_wide.stat("-a -A -e user_time -G", cgroup("idle").name, "true")
    assert rows.one("user_time")["reason_code"] == "all_cpus"
    rows = system_wide.stat("-a -A -e net_rx_bytes true")
    assert rows.one("net_rx_bytes")["reason_code"] == "all_cpus"


@pytest.mark.parametrize("option", ["-o", "--save"])
def test_the_commands_script_is_not_overwritten(hw: Hwmetric, option: str) -> None:
    Path("job.sh").write_text("touch ran\n")
    done = hw("stat -e page-faults", option, "./job.sh sh job.sh", status=22)
    assert "a file that the command is given" in done.stderr
    assert Path("job.sh").read_text() == "touch ran\n" and not Path("ran").exists()


@pytest.mark.parametrize("options", ["-o", "-x, -o", "-j -o", "--format=json -o",
                                     "--format=csv -o", "--save"])
def test_a_result_may_be_named_after_an_argument(hw: Hwmetric, options: str) -> None:
    for _ in range(2):
        hw("stat -e page-faults", options, "sort true sort")
        assert "page-faults" in Path("sort").read_text()


@pytest.mark.parametrize("options", ["-o", "--append -o", "--save"])
def test_a_result_survives_a_clean_up_by_the_command(hw: Hwmetric, options: str) -> None:
    os.mkdir("out")
    hw("stat -e page-faults", options, "out/result sh -c 'rm -r out; mkdir out'")
    assert "page-faults" in Path("out/result").read_text()
    done = hw("stat -e page-faults", options, "out/other rm -r out", status=1)
    assert "cannot write out/other" in done.stderr


def test_answers_are_not_written_over_a_file(hw: Hwmetric) -> None:
    os.mkfifo("control")
    Path("notes").write_text("kept\n")
    assert "no FIFO" in hw("stat --control fifo:control,notes true", status=129).stderr
    assert Path("notes").read_text() == "kept\n"
