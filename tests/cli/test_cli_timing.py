"""When counting starts and stops: intervals, delays, control, repeats and Ctrl-C."""

import os
import re
import signal
import statistics
import time
from pathlib import Path

import pytest
from cli_harness import (PATIENCE, Rows, count_lines, csv_lines, json_lines, metric, wait_until,
                         write_table)
from pytest import approx

FOREVER = "sleep 600"


def interrupt(process, number=signal.SIGINT):
    """As a terminal does, to the whole group. Gives the standard error."""
    os.killpg(process.pid, number)
    text = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 128 + number, text
    return text


def test_intervals_keep_to_their_grid_after_being_held_up(hw, tmp_path):
    out = tmp_path / "out"
    with hw.session("-I 40 -e task-clock -o out", FOREVER, form="-j") as session:
        wait_until(lambda: count_lines(out) >= 1)
        session.process.send_signal(signal.SIGSTOP)
        time.sleep(0.06)  # to the middle of an interval
        session.process.send_signal(signal.SIGCONT)
        wait_until(lambda: count_lines(out) >= 14)
        session.stop()
    ends = [row["interval"] for row in json_lines(out.read_text())][2:-1]
    # Load can make any one reading late, but drift makes all of them so.
    assert min(end % 0.04 for end in ends) < 0.01
    assert ends == sorted(set(ends))


def test_interval_count_ends_the_run_and_duration_is_in_every_interval(hw):
    rows = hw.stat("-I 10 --interval-count 4 -e task-clock,duration_time", FOREVER)
    assert len(rows.named("task-clock")) == 4
    assert [value > 0 for value in rows.values("duration_time")] == [True] * 4


def test_the_summary_is_the_sum_of_the_intervals(hw, workload):
    lines = csv_lines(hw("stat -I 10 --summary -x, -e page-faults",
                         workload("touch 500 sleep 30 touch 500")).stderr)
    assert all(re.fullmatch(r" *\d+\.\d{9}", line[0]) for line in lines[:-1])
    assert lines[-1][0].strip() == "summary"
    assert sum(int(line[1]) for line in lines[:-1] if line[1].isdigit()) == int(lines[-1][1]) > 1000


def test_no_csv_summary_leaves_the_word_out(hw):
    lines = csv_lines(hw("stat -I 100 --summary --no-csv-summary -x, -e faults true").stderr)
    assert len(lines[-1]) == len(lines[0]) - 1 and lines[-1][0].isdigit()


def test_interval_clear(hw):
    text = hw("stat -I 10 --interval-count 3 --interval-clear -e faults", FOREVER).stderr
    assert text.count("\033[2J") == 3


def test_a_timeout_ends_the_workload(hw):
    rows = hw.stat("--timeout 50 -e page-faults", FOREVER, status=128 + signal.SIGTERM)
    assert rows.value("elapsed") >= 0.05


def test_a_timeout_needs_no_workload(system_wide):
    assert system_wide.stat("--timeout 30 -e duration_time").value("duration_time") >= 30e6


def test_nothing_counts_before_the_delay(hw, workload):
    rows = hw.stat("-D 600000 -e page-faults", workload("touch 1000"))
    assert not rows.value("page-faults")


def test_counting_starts_after_the_delay(hw, workload, tmp_path):
    with workload.paused("wait 0 touch 1000 wait 0") as task, \
            hw.session(f"-D 20 -I 10 --summary -e page-faults -o out -p {task.pid}") as session:
        wait_until(lambda: count_lines(tmp_path / "out") > 1)
        task.resume()
        session.stop()
    rows = Rows(json_lines((tmp_path / "out").read_text()))
    assert rows.value("page-faults", time=None) == approx(1000, abs=10)


def test_control_counts_only_while_enabled(hw, workload):
    steps = "".join(f"wait 0 touch {pages} " for pages in (100, 200, 400, 800)) + "wait 0"
    with workload.paused(steps) as task, hw.session(f"-D -1 -e faults -p {task.pid}") as session:
        for command in ("ping", "enable", "disable", "enable"):
            session.tell(command)
            task.resume()
        assert session.stop().value("faults") == approx(1000, abs=10)


def test_a_workload_can_control_its_own_counting_through_fifos(hw, workload):
    os.mkfifo("ctl")
    os.mkfifo("ack")
    script = (f"{workload.path} touch 8000; echo enable >ctl; read -r _ <ack;"
              f"{workload.path} touch 2000; echo disable >ctl; read -r _ <ack;"
              f"{workload.path} touch 8000")
    rows = hw.stat("-D -1 --control fifo:ctl,ack -e page-faults sh -c", [script])
    assert rows.value("page-faults") == approx(2200, abs=200)


def test_repeats_give_the_mean_and_the_spread_of_counts_and_metrics(hw, workload, tmp_path):
    (tmp_path / "n").write_text("1000\n")
    table = write_table(tmp_path / "t.json", metric("twice", "2 * faults"))
    script = f"read n <n; echo $((n + 2000)) >n; exec {workload.path} touch $n"
    rows = hw.stat("-r 3 -M twice --events-path", table, "sh -c", [script])
    count, twice = rows.one("faults"), rows.one("twice")
    assert count["runs"] == 3 and count["value"] == approx(3150, abs=150)
    error = statistics.stdev([1000, 3000, 5000]) / 3 ** 0.5
    assert count["spread"] == approx(error / count["value"], rel=0.02)
    assert (twice["value"], twice["spread"]) == \
        approx((2 * count["value"], count["spread"]), rel=0.001)


def test_the_table_lists_each_run(hw):
    text = hw("stat -r 3 --table -n true").stderr
    runs = re.findall(r"([\d.]+) seconds \([-+][\d.]+\) run (\d)", text)
    assert [number for _, number in runs] == ["1", "2", "3"]
    assert float(re.search(r"([\d.]+) seconds time elapsed", text)[1]) == \
        approx(statistics.mean(float(seconds) for seconds, _ in runs), abs=1e-8)


def test_pre_and_post_surround_each_run(hw):
    done = hw("stat -r 2 --pre 'echo pre' --post 'echo post' -n echo run")
    assert done.stdout.split() == ["pre", "run", "post"] * 2


def test_pre_and_post_are_not_counted(hw, workload):
    work = workload.line("touch 5000")
    assert hw.stat("--pre", work, "--post", work, "-e faults true").value("faults") < 1000


def test_null_gives_only_the_times(hw):
    rows = hw.stat("-n sleep 0.02")
    assert not rows.names("event") and rows.names("time") == ["elapsed", "user", "system"]
    assert rows.value("elapsed") >= 0.02


@pytest.mark.parametrize("flag", ["-d", "-dd", "-ddd"])
def test_detail_keeps_the_default_set(hw, flag):
    names = hw.stat(flag, "true").names("metric")
    assert set(names) >= {"CPUs_utilized", "page_faults_per_second"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_what_there_is(hw, workload, number):
    work = workload("touch 1000 wait 0 sleep 600000")
    with hw.start("stat --format=json -e faults", work) as run:
        run.stdout.readline()
        assert Rows(json_lines(interrupt(run, number))).value("faults") > 1000


@pytest.mark.parametrize("repeats", [0, 1000])
def test_ctrl_c_ends_repeats_with_the_true_number_of_runs(hw, repeats):
    script = f"echo >>runs; test $(wc -l <runs) -le 3 || {{ echo stuck; exec {FOREVER}; }}"
    with hw.start(f"stat -r {repeats} -e faults sh -c", [script]) as run:
        run.stdout.readline()
        assert "(3 runs)" in interrupt(run)


def test_ctrl_c_leaves_valid_json_with_the_last_interval(hw, workload, tmp_path):
    table = write_table(tmp_path / "t.json", metric("broken", "faults / (faults - faults)"))
    with workload.paused("wait 0 touch 1000 wait 0") as task, \
            hw.session(f"-I 600000 -o out -M broken -p {task.pid} --events-path", table,
                       form="-j") as session:
        task.resume()
        interrupt(session.process)
    (row,) = json_lines((tmp_path / "out").read_text())
    assert float(row["counter-value"]) == approx(1000, abs=10)
    assert row["reason"] == "division by zero" and row["interval"] > 0


def test_a_precision_is_not_reached_by_having_no_value(hw, workload):
    with workload.paused("wait 0") as w:
        wait_until(lambda: ") S " in Path(f"/proc/{w.pid}/stat").read_text())
        rows = hw.stat(f"--precision 1% -e page-faults -p {w.pid} -I 20 --timeout 300")
    assert max(row["time"] for row in rows.named("page-faults")) >= 0.3
    uneven = "test -e seen && rm seen || { touch seen; sleep 0.05; }"
    assert hw.stat("--precision 1% -r 7 -n -- sh -c", [uneven]).one("elapsed")["runs"] == 7
