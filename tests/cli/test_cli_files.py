"""Files are the user's: what may replace one, and when."""

import os
import shutil
import signal
import stat
import tempfile
from pathlib import Path

import pytest
from cli_harness import (NOBODY, PATIENCE, always_running, json_lines, metric, topdown_share,
                         wait_until, write_table)

EARLIER = "an earlier result\n" * 1000
# Each writes to the file {out}, and runs {command}.
WRITERS = ["stat -o {out} {command}", "stat --append -o {out} {command}",
           "stat -I 600000 -o {out} {command}", "stat -r 2 --save {out} {command}",
           "stat record -o {out} {command}", "compare -r 2 -o {out} {command} true",
           "stat --drill --events-path tree.json -o {out} {command}"]
READERS = ["report saved -o {out}", "report saved --html {out}", "compare saved saved -o {out}"]
SAVERS = [line for line in WRITERS if "--save" in line or "record" in line]


@pytest.fixture(autouse=True)
def files():
    Path("old").write_text(EARLIER)
    write_table(Path("tree.json"), topdown_share("tma_top", 90), *always_running())


@pytest.fixture
def saved(hw):
    hw("stat -r 2 -e faults --save saved true")
    return Path("saved").read_bytes()


def is_kept():
    return Path("old").read_text() == EARLIER


def script(name, text):
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)


@pytest.mark.parametrize("line", WRITERS)
def test_a_typing_mistake_loses_nothing_and_leaves_nothing(hw, line):
    for out in "old", "new":
        assert "cannot run ./typo" in hw(line.format(out=out, command="./typo"), status=1).stderr
    assert is_kept() and not os.path.exists("new")


@pytest.mark.parametrize("line", WRITERS)
def test_a_run_that_is_killed_before_its_first_result_loses_nothing(hw, line):
    script("slow", "touch started; exec sleep 600")
    with hw.start(line.format(out="old", command="./slow")) as run:
        wait_until(Path("started").exists)
        os.killpg(run.pid, signal.SIGKILL)
    assert is_kept()


@pytest.mark.parametrize("line", [
    "compare -o old ./interrupt true", "stat --pre ./interrupt -o old true",
    "stat --drill --events-path tree.json --pre ./interrupt -o old true"])
def test_a_signal_before_the_first_result_loses_nothing(hw, line):
    script("interrupt", "kill -TERM 0")
    hw(line, status=128 + signal.SIGTERM)
    assert is_kept()


@pytest.mark.parametrize("option", ["-o", "--html"])
def test_a_recording_with_no_reading_replaces_nothing(hw, saved, option):
    Path("saved").write_bytes(saved.splitlines(keepends=True)[0])
    assert "cut off" in hw("report saved", option, "old", status=1).stderr
    assert is_kept()


def test_a_quiet_run_has_nothing_to_put_in_its_place(hw):
    hw("stat --quiet -o old true")
    assert is_kept()


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_that_cannot_be_written_shows_before_the_run(hw, line):
    script("mark", "touch started")
    done = hw(line.format(out="nowhere/out", command="./mark"), status=1)
    assert "cannot write nowhere/out" in done.stderr and not os.path.exists("started")


@pytest.mark.parametrize("line", [line for line in WRITERS if "--append" not in line] + READERS)
def test_a_result_replaces_the_text_and_keeps_the_links_and_the_mode(hw, saved, line):
    os.symlink("old", "soft")
    os.link("old", "hard")
    os.chmod("old", 0o640)
    hw(line.format(out="soft", command="true"))
    text = Path("hard").read_text()
    assert text and "an earlier result" not in text
    assert os.path.islink("soft") and stat.S_IMODE(os.stat("old").st_mode) == 0o640


def test_another_users_file_in_a_folder_that_cannot_be_written(unprivileged, as_root):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        out = Path(shutil.copy("old", folder))
        out.chmod(0o666)
        unprivileged("stat -j -e faults -o", out, "true")
        assert len(json_lines(out.read_text())) == 1 and out.stat().st_uid != NOBODY


def test_intervals_can_be_followed_in_a_file_that_was_there(hw):
    with open("old") as follower, hw.start("stat -I 5 -j -e faults -o old sleep 600"):
        wait_until(lambda: Path("old").read_text().count("interval") >= 3)
        assert "interval" in follower.readline()


def test_a_result_that_does_not_fit_replaces_nothing(hw, after_mounting):
    os.mkdir("disk")
    full = after_mounting(f"mount -t tmpfs -o size=4k none {os.getcwd()}/disk")
    line = 'echo kept >disk/r; "$0" stat --save disk/r true; echo $?; cat disk/r'
    done = full("stat -n --quiet sh -c", [line, *hw.command])
    assert done.stdout == "1\nkept\n" and "No space left" in done.stderr


def test_a_result_over_the_file_size_limit_replaces_nothing(hw):
    assert "File too large" in hw.after("ulimit -f 1")("stat --save old true", status=1).stderr
    assert is_kept()


@pytest.mark.parametrize("redirection, name", [(">>old", "/dev/stdout"), ("2>>old", "/dev/stderr"),
                                               ("7>>old", "/dev/fd/7")])
def test_a_stream_of_the_callers_is_added_to(hw, redirection, name):
    hw.after(f"exec {redirection}")("stat -j -e faults -o", name, "true")
    text = Path("old").read_text()
    assert text.startswith(EARLIER) and len(json_lines(text.removeprefix(EARLIER))) == 1


def test_standard_output_keeps_what_the_workload_wrote(hw):
    hw.after("exec >out")("stat -j -e faults -o /dev/stdout echo 1")
    first, row = json_lines(Path("out").read_text())
    assert first == 1 and "faults" in row["event"]


def test_a_fifo_stays_one(hw):
    os.mkfifo("fifo")
    with hw.start("stat -j -e faults -o fifo true") as run:
        assert len(json_lines(Path("fifo").read_text())) == 1
        assert run.wait(PATIENCE) == 0
    assert Path("fifo").is_fifo()


def refused(hw, line, victim, **options):
    """Gives the message. The file is named by a link, as its name must not be what saves it."""
    before = Path(victim).read_bytes()
    os.link(victim, "alias")
    message = hw(line.format(out="alias", command="./program"), status=22, **options).stderr
    assert Path(victim).read_bytes() == before
    return message


@pytest.mark.parametrize("line", WRITERS + ["compare -o {out} true './program >/dev/null'"])
def test_the_workloads_program_is_not_overwritten(hw, line):
    script("program", "true")
    assert "would overwrite the program ./program" in refused(hw, line, "program")


@pytest.mark.parametrize("line", WRITERS)
def test_the_workloads_input_is_not_overwritten(hw, line):
    script("program", "true")
    with open("old") as file:
        assert "standard input" in refused(hw, line, "old", stdin=file)


@pytest.mark.parametrize("victim", ["tables/model/own.json", "tables/mapfile.csv"])
@pytest.mark.parametrize("line", [
    "stat -o {out} true", "stat --save {out} true", "stat --dry-run -o {out}", "list -o {out}",
    "compare -o {out} true true", "report saved -M own -o {out}"])
def test_a_drop_in_is_not_overwritten(hw, saved, line, victim):
    write_table(Path("tables/model/own.json"), metric("own", "2 * faults"))
    Path("tables/mapfile.csv").write_text("GenuineIntel-6-8F,v1,model,core\n")
    hw("stat -e faults --save saved true", env=os.environ | {"PERF_CPUID": "GenuineIntel-6-8F-4"})
    environment = {"HWMETRIC_EVENTS_PATH": "tables", "PERF_CPUID": "GenuineIntel-6-8F-4"}
    assert victim in refused(hw, line, victim, env=os.environ | environment)


@pytest.mark.parametrize("line", [line for line in WRITERS if line not in SAVERS] + READERS)
def test_only_a_recording_replaces_a_recording(hw, saved, line):
    script("program", "true")
    shutil.copy("saved", "other")
    assert "would overwrite a recording" in refused(hw, line, "other")


@pytest.mark.parametrize("line", READERS)
def test_a_recording_that_is_being_read_is_not_overwritten(hw, saved, line):
    assert "would overwrite the recording saved" in refused(hw, line, "saved")


@pytest.mark.parametrize("line", SAVERS)
def test_a_recording_replaces_a_recording(hw, saved, line):
    hw(line.format(out="saved", command="echo"))
    assert "'echo'" in hw("report saved").stdout


@pytest.mark.parametrize("line", ["stat -o old --save ./old true", "stat -o new --save ./new true",
                                  "stat -o ./new record -o new true",
                                  "stat --log-fd 1 --save /dev/stdout true"])
def test_the_output_and_the_recording_are_not_mixed(hw, line):
    assert "the same file" in hw(line, status=22).stderr
    assert is_kept() and not os.path.exists("new")
