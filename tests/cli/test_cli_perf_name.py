"""hwmetric behind a link named perf, on the real kernel."""

import os
import re
import shutil
import subprocess

import pytest

from cli_harness import Hwmetric, bare, json_lines


def folder_with(tmp_path, name, make):
    folder = tmp_path / name
    folder.mkdir()
    make(folder / "perf")
    return folder


def script(text):
    def make(path):
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
    return make


@pytest.fixture
def link(tool, tmp_path):
    return folder_with(tmp_path, "link", lambda path: path.symlink_to(tool.command[0]))


@pytest.fixture
def perf(hw, link):
    return Hwmetric([str(link / "perf")])


def along(*folders):
    """The first folder's perf, with only these on PATH."""
    environment = {**os.environ, "PATH": ":".join(map(str, folders))}
    return Hwmetric([str(folders[0] / "perf")], {"env": environment})


@pytest.mark.parametrize("word", ["--version", "version", "-v", "--no-pager --version"])
def test_the_version_has_perfs_form(link, word):
    assert re.fullmatch(r"perf version 7\.3\.\d+\n", along(link)(word).stdout)


def test_stat_and_list_have_perfs_layout(perf):
    lines = perf("stat -M page_faults_per_second -- sh -c 'exit 3'", status=3).stderr.split("\n")
    assert lines[:3] == ["", " Performance counter stats for 'sh -c exit 3':", ""]
    assert re.fullmatch(r"[ \d]{18}      page-faults(:u|  ) {19} # +\d+\.\d faults/sec  "
                        r"page_faults_per_second", lines[3])
    assert perf("list sw").stdout.startswith("\nsoftware:\n  alignment-faults\n       [")


def test_our_own_formats_can_still_be_asked_for(perf):
    assert perf.stat("-e faults true").value("faults") > 0
    assert perf("list --format=text sw").stdout.startswith("Software events\n")


def test_threads_and_cgroups_have_perfs_columns(perf, system_wide, workload):
    with workload.paused("wait 0") as paused:
        line = perf(f"stat --per-thread -p {paused.pid} -e cs true").stderr.split("\n")[3]
    assert line.startswith(f"{'workload':>16}-{paused.pid:<7} ") and len(line) == 25 + 94
    done = perf("stat -a -e faults -G / true", status=None)
    if done.returncode:
        pytest.skip(done.stderr)
    assert done.stderr.split("\n")[3][18:].startswith(f"      {'faults':32} {'/':16}{'':38}")


def test_a_name_cannot_break_a_line(perf):
    text = perf("stat -e", ["software/config=2,name='a\nb\033'/"], "true").stderr
    assert "a\\x0ab\\x1b" in text and "\033" not in text


def test_another_command_goes_to_the_next_perf(link, tmp_path):
    real = folder_with(tmp_path, "real", script('echo "$# $*"; exit 7'))
    earlier = folder_with(tmp_path, "earlier", script("exit 9"))
    assert along(link, real)("record -g 'a b'", status=7).stdout == "3 record -g a b\n"
    assert along(link, real)("top", status=7).stdout == "1 top\n"
    assert along(link, real)("version --build-options", status=7).stdout.startswith("2 ")
    from_later = Hwmetric([str(link / "perf")], along(earlier, link, real).options)
    from_later("report", status=7)


def test_it_never_goes_round_in_a_circle(tool, link, tmp_path):
    second = folder_with(tmp_path, "second", lambda path: path.symlink_to(tool.command[0]))
    copy = folder_with(tmp_path, "copy", lambda path: shutil.copy(tool.command[0], path))
    back = folder_with(tmp_path, "back", script(f'exec {link}/perf "$@"'))
    real = folder_with(tmp_path, "real", script("exit 7"))
    said = along(link, second, copy, back)("record true", status=1).stderr
    assert "'perf record' needs the real perf, and there is none further along PATH" in said
    along(link, second, copy, back, real)("record true", status=7)


def test_the_real_perf_may_call_perf_again(link, tmp_path):
    real = folder_with(tmp_path, "real", script('[ "$1" = test ] && exec perf record; exit 7'))
    along(link, real)("test", status=7)


@pytest.mark.parametrize("name", ["hwmetric", "perf"])
def test_a_recording_goes_through_a_pipe(hw, perf, name):
    program = (perf if name == "perf" else hw).command[0]
    done = subprocess.run(
        ["bash", "-c", 'set -o pipefail; "$0" stat record -e faults -o - echo hello'
                       ' | "$0" stat report -i - 2>&1', program], capture_output=True, text=True)
    assert done.returncode == 0 and done.stderr == "hello\n" and not os.path.exists("-")
    assert re.search(r"Performance counter stats for 'pipe':\n\n +[1-9]\d* +faults", done.stdout)


def test_stat_report_prints_where_perf_does(perf):
    perf("stat record -e faults true")
    done = perf("stat -j report")
    assert not done.stdout and bare(json_lines(done.stderr)[0]["event"]) == "faults"


@pytest.mark.parametrize("time", ["20", "20ms", "0.02s", "20000us"])
def test_a_time_takes_a_unit(hw, time):
    rows = hw.stat(f"-I {time} --interval-count 2 -D {time} --timeout 1h -e cs -- sleep 600",
                   status=None)
    assert len(rows.named("cs")) == 2 and rows.named("cs")[1]["time"] >= 0.04


@pytest.mark.parametrize("option", ["-I 1x", "-I 0.5", "-I 500us", "-I s", "-I 1e99s", "-I -1s",
                                    "--timeout 1000h", "-D 1.5"])
def test_a_bad_time_is_told_the_units(tool, option):
    said = tool("stat", option, "true", status=129).stderr
    assert "milliseconds" in said and "1.5s" in said
