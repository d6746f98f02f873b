"""Messages and statuses on the real kernel."""

import os
import pty
import re
import select
from pathlib import Path

import pytest
from cli_harness import PATIENCE, on_terminal


def test_an_error_is_wrapped_only_on_a_terminal(hw):
    words = "stat -M some_vendors_name true"
    lines = on_terminal(hw, words, status=2).splitlines()
    piped = hw(words, status=2).stderr
    assert max(map(len, lines)) <= 80 < max(map(len, piped.splitlines()))
    assert " ".join(lines).split() == piped.split()


def test_a_remark_that_has_no_room_gets_its_own_line(hw):
    name = "x" * 58
    lines = on_terminal(hw, f"stat -r 2 -e page-faults/name={name}/ true").splitlines()
    [row] = [i for i, line in enumerate(lines) if name in line]
    assert max(map(len, lines)) <= 80 and lines[row + 1].strip().startswith("( +-")


def test_a_page_names_the_cpu(hw, tmp_path, monkeypatch):
    name = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    if not name or not name[1].isascii():
        pytest.skip("this CPU gives no name")
    monkeypatch.delenv("PERF_CPUID", raising=False)
    hw("stat -e page-faults --save", tmp_path / "run.hwm", "true")
    assert name[1].strip() in hw("report --html /dev/stdout", tmp_path / "run.hwm").stdout


@pytest.mark.parametrize("command", ["stat", "profile"])
def test_a_run_with_no_end_tells_a_terminal_how_to_end_it(hw, command):
    ours, theirs = pty.openpty()
    with open(ours, "rb", 0) as terminal, hw.start(command, "-e page-faults -p", os.getpid(),
                                                   stderr=theirs):
        os.close(theirs)
        assert select.select([terminal], [], [], PATIENCE)[0]
        assert b"Ctrl-C" in terminal.read(4096)
    assert "Ctrl-C" not in on_terminal(hw, command, "-e page-faults true")
