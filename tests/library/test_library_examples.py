"""Each example of docs/library.md is compiled and run."""

import re
import subprocess

import pytest


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.fixture
def examples(root):
    found = re.findall(r"```c\n(.*?)```", (root / "docs" / "library.md").read_text(), re.S)
    assert len(found) == 3, "each example needs a test here"
    return found


@pytest.fixture
def can_count(build):
    return lambda event: re.match(r"\d", run(build / "hwmetric", "stat", "-x,", "-e", event,
                                             "true").stderr.splitlines()[0])


@pytest.fixture
def counting(can_count):
    if not can_count("page-faults"):
        pytest.skip("this user may count nothing")


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_a_piece_of_code(examples, compile_program, counting, static):
    result = run(compile_program(examples[0], static=static), "CPUs_utilized")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.fullmatch(r"CPUs_utilized\S* (0\.\d|1\.0) CPUs\n", result.stdout)


def test_an_error_is_the_programs_to_print(examples, compile_program):
    result = run(compile_program(examples[0].replace("stderr", "stdout")), "no_such_metric")
    assert (result.returncode, result.stderr) == (1, "")
    assert "no_such_metric" in result.stdout


@pytest.mark.parametrize("cpuid, named", [("GenuineIntel-6-8F-8", "tma_retiring"),
                                          ("AuthenticAMD-26-2-1", "backend_bound"),
                                          ("Invented-1-1-0", "TopdownL1")])
def test_top_down_without_a_pmu(examples, compile_program, counting, can_count, monkeypatch,
                                cpuid, named):
    if can_count("instructions"):
        pytest.skip("this machine has a PMU")
    monkeypatch.setenv("PERF_CPUID", cpuid)
    result = run(compile_program(examples[0]))
    assert (result.returncode, result.stdout) == (1, "")
    assert named in result.stderr and "no hardware counters" in result.stderr


def test_regions(examples, compile_program, counting):
    result = run(compile_program(examples[1]))
    assert (result.returncode, result.stderr) == (0, "")
    assert re.fullmatch(r"fill \(1 calls\): page-faults\S* [1-9]\d*\n", result.stdout)


def test_the_catalog_and_own_counts(examples, compile_program):
    result = run(compile_program(examples[2]))
    *groups, value = result.stdout.splitlines()
    assert (result.returncode, result.stderr, value) == (0, "", "insn_per_cycle 1.50")
    assert {"TopdownL1", "Default"} <= set(groups)
