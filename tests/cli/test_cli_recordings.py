"""stat --save, and report."""

import json
import os
import signal
from pathlib import Path

import pytest
from cli_harness import Rows, count_lines, json_lines, metric, wait_until, write_table
from pytest import approx

KEPT = Path(__file__).parent / "recordings"
FORMS = ["", "-x,", "-j", "--format=json", "--format=csv"]


def results(text):
    return [line for line in text.splitlines() if not line.startswith("# ")]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", ["", "-r 3", "-I 10 --summary", "-M CpuTime,Footprint",
                                     "-e {cs,faults},software/config=999/"])
def test_a_report_equals_the_run(hw, workload, options, form):
    live = hw("stat --save saved --log-fd 1", options, form, workload("touch 100 sleep 15")).stdout
    assert hw("report saved", form).stdout == live


@pytest.mark.parametrize("buckets", ["-A", "--per-core", "--per-socket", "--per-cache"])
def test_buckets_can_be_chosen_later(system_wide, buckets):
    live = system_wide.stat("-a --save saved -e cs,cpu-clock", buckets, "true")
    assert system_wide.report("saved") == live
    assert system_wide.report("saved --per-machine").value("cs") == sum(live.values("cs"))
    system_wide("stat -a --save whole -e cs,cpu-clock true")
    assert [row.get("bucket") for row in system_wide.report("whole", buckets)] == \
        [row.get("bucket") for row in live]


def test_perfs_spellings(hw):
    live = hw("stat record -o saved -x, -e faults true").stderr
    assert results(hw("stat report -i saved -x,").stdout) == results(live)
    live = hw("stat -x, -e faults record true").stderr
    assert results(hw("stat report -x,").stdout) == results(live)


def test_a_metric_that_is_written_later(hw, tmp_path):
    live = hw.stat("--save saved -e page-faults,task-clock true")
    write_table(tmp_path / "t.json", metric("later", "3 * faults"), metric("lacking", "cs"))
    rows = hw.report("saved --events-path t.json -M later,lacking,page_faults_per_second")
    assert rows.value("later") == 3 * live.value("page-faults")
    assert rows.value("page_faults_per_second") == \
        approx(1000 * live.value("page-faults") / live.value("task-clock"))
    assert rows.value("lacking") is None and "cs" in rows.one("lacking")["reason"]


def test_a_report_needs_neither_the_tables_nor_the_machine(hw, tmp_path, monkeypatch):
    table = write_table(tmp_path / "t.json", metric("mine", "3 * faults / #num_cpus_online"))
    live = hw.stat("--save saved -M mine --events-path", table, "true")
    table.unlink()
    for name in ("SYSFS_PATH", "PROCFS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PERF_CPUID", "0x00000000410fd490")
    assert hw.report("saved") == live


@pytest.mark.parametrize("form, expected", [("--format=csv", "version-1.csv"),
                                            ("--total -A -x,", "version-1-by-cpu.csv")])
def test_version_1_stays_readable(tool, form, expected):
    done = tool("report", KEPT / "version-1.jsonl", form)
    assert (done.stdout, done.stderr) == ((KEPT / expected).read_text(), "")


def test_version_2_stays_readable(tool):
    rows = tool.report(KEPT / "version-2.jsonl", "--total")
    assert [(row["bucket"], row["value"]) for row in rows.named("page-faults")] == \
        [("workload-30379", 157), ("workload-30420", 203), ("workload-30515", 303)]


@pytest.mark.parametrize("change", [{"cells": [0]}, {"number": -1}, {"name": 7}, {"tid": None}])
def test_a_damaged_newcomer_ends_the_report_with_a_warning(tool, change):
    *whole, last, end = json_lines((KEPT / "version-2.jsonl").read_text())
    last["newcomers"][0] |= change
    Path("saved").write_text("".join(json.dumps(line) + "\n" for line in [*whole, last, end]))
    assert "warning: saved is cut off" in tool("report saved").stderr


def test_unknown_keys_and_sections_are_passed_over(tool):
    header, *rest = json_lines((KEPT / "version-1.jsonl").read_text())
    section = {"section": "moods", "note": "not one", "cells": [1], "complete": True}
    lines = [header | {"version": 2, "mood": {"of": [1]}}]
    for line in rest:
        lines += [section, line | {"mood": 1}]
    Path("saved").write_text("".join(json.dumps(line) + "\n" for line in lines))
    done = tool("report saved --format=csv")
    assert (done.stdout, done.stderr) == ((KEPT / "version-1.csv").read_text(), "")


@pytest.mark.parametrize("options, version, needs", [("", 1, None),
                                                     ("--per-thread", 2, ["newcomers"])])
def test_the_oldest_version_that_will_do_is_written(hw, options, version, needs):
    hw("stat --save saved -e faults", options, "true")
    header = json_lines(Path("saved").read_text())[0]
    assert (header["version"], header.get("needs")) == (version, needs)


def test_a_cut_at_any_byte_loses_no_whole_interval(tool):
    data = (KEPT / "version-1.jsonl").read_bytes()
    whole = tool.report(KEPT / "version-1.jsonl").values("cpu-clock")
    ends = [at for at, byte in enumerate(data) if byte == ord("\n")]
    cuts = {*range(0, len(data), 97), *(end + step for end in ends for step in range(-3, 4))}
    for cut in sorted(cut for cut in cuts if cut < ends[-1]):
        Path("cut").write_bytes(data[:cut])
        done = tool("report --format=json cut", status=None)
        found = [row["value"] for row in Rows(json_lines(done.stdout)).named("cpu-clock")
                 if row["time"]]
        # A line that lacks only its newline may count either way.
        least, most = (sum(end < cut + slack for end in ends[1:-1]) for slack in (0, 1))
        assert least <= len(found) <= most and found == whole[:len(found)], cut
        assert done.returncode == (0 if found else 1), cut
        assert "cut off" in done.stderr or "not a recording" in done.stderr, cut


def test_a_run_that_is_killed_keeps_what_it_printed(hw, tmp_path):
    out = tmp_path / "out"
    with hw.start("stat -I 5 --save saved -j -o out -e duration_time sleep 600") as run:
        wait_until(lambda: count_lines(out) >= 5)
        os.killpg(run.pid, signal.SIGKILL)
    done = hw("report saved -j")
    assert done.stdout.startswith(out.read_text()) and "warning: saved is cut off" in done.stderr


def test_a_disk_that_fills_up_keeps_every_whole_interval(after_mounting, hw):
    os.mkdir("disk")
    small = after_mounting(f"mount -t tmpfs -o size=16k none {os.getcwd()}/disk")
    until_full = "until grep -q cannot live; do sleep 0.01; done"
    script = (f'"$0" stat -I 1 -x, -e duration_time --save disk/r sh -c "{until_full}" 2>live'
              ' || cp disk/r saved')
    small("stat -n --quiet sh -c", [script, *hw.command])
    live = results(Path("live").read_text())
    printed = live[:live.index("hwmetric: cannot write disk/r: No space left on device")]
    done = hw("report saved -x,")
    assert results(done.stdout) == printed and "cut off" in done.stderr


@pytest.mark.parametrize("change, message", [
    ({"version": 99}, "the recording has format version 99; this hwmetric reads version"),
    ({"version": 2, "needs": ["newcomers", "moods"]}, 'has "moods", which needs a later hwmetric'),
    ({"version": 2, "needs": [7]}, "the recording's header is damaged"),
    ({"groups": 7}, "the recording's header is damaged"),
    ({"format": "other"}, "this is not a recording")])
def test_a_file_that_cannot_be_read_is_told_why(tool, change, message):
    header, rest = (KEPT / "version-1.jsonl").read_text().split("\n", 1)
    Path("saved").write_text(
        json.dumps(json.loads(header) | change, separators=(",", ":")) + "\n" + rest)
    assert message in tool("report saved", status=1).stderr


def test_a_long_recording_is_reported_in_constant_memory(tool, build):
    if b"__asan_init" in (build / "hwmetric").read_bytes():
        pytest.skip("AddressSanitizer holds on to freed memory")
    header, line = (KEPT / "version-1.jsonl").read_text().splitlines()[:2]
    sample, peaks = json.loads(line), []
    for intervals in (1000, 20000):
        with open("long", "w") as file:
            print(header, file=file)
            for i in range(1, intervals + 1):
                print(json.dumps(sample | {"time": sample["time"] * i,
                                           "cells": [cell * i for cell in sample["cells"]]}),
                      file=file)
            print('{"complete":true}', file=file)
        peaks.append(tool.stat("-e memory_peak_rss --", tool.command,
                               "report long -x, -o out").value("memory_peak_rss"))
        assert count_lines(Path("out")) > intervals
    assert peaks[1] - peaks[0] < 1 << 20


def test_a_file_of_perfs_is_named(tool):
    Path("perf.data").write_bytes(b"PERFILE2h" + bytes(95))
    assert "perf's own format" in tool("report perf.data", status=1).stderr
