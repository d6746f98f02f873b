"""A program that was written and compiled for version 0.1 runs with today's library."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout


@pytest.fixture
def program(compile_program):
    return compile_program((HERE / "released/program.c").read_text(),
                           ("cc", "-x", "c", "-std=c11", "-iquote", HERE / "released"))


def test_every_function_keeps_its_version(program):
    header = (HERE / "released/hwmetric.h").read_text()
    declared = re.findall(r"^HWMETRIC_API [^(]*?(\w+)\(", header, re.M)
    needed = re.findall(r"hwmetric_\S+", output("nm", "-D", "--undefined-only", program))
    assert set(needed) == {f"{name}@HWMETRIC_0.1" for name in declared}


def test_it_reads_every_member_where_it_was(program):
    done = subprocess.run([program, HERE / "caveats.json"], capture_output=True, text=True,
                          timeout=60)
    if "nothing can be counted" in done.stderr:
        pytest.skip("this user may count nothing")
    assert (done.returncode, done.stderr) == (0, "")
    rows = {label: rest for label, *rest in (line.split("|") for line in done.stdout.splitlines())
            if rest[0] != "page-faults"}
    assert rows["given"] == ["kilofaults", "k", "0", "1", "1", "1", "2"]
    assert rows["listed"] == ["kilofaults", "Faults", "Thousands of page faults"]
    assert rows["refused"] == ["1"]
    for label in "handle", "work 2":
        *members, value = rows[label]
        assert members == ["kilofaults", "k", "0", "1", str(int(float(value) > 0.5)), "1"]
        assert float(value) > 0
