"""Completion in bash and zsh."""

import json
import os
import shutil
from pathlib import Path

import pytest

from installing import commands, options, run


@pytest.fixture(params=[("bash", "hwmetric.bash"), ("zsh", "_hwmetric")], ids=["bash", "zsh"])
def offers(request, root, build, tmp_path, monkeypatch):
    shell, script = request.param
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    monkeypatch.setenv("PATH", str(build), prepend=os.pathsep)
    driver = Path(__file__).with_name(f"complete.{shell}")
    return lambda line: set(run(shell, driver, root / "packaging" / script, *line.split(" "),
                                cwd=tmp_path, timeout=60).splitlines()) - {""}


def test_commands_and_options(offers):
    assert offers("hwmetric st") == {"stat"}
    assert offers("hwmetric stat --per-c") == {"--per-cache", "--per-cluster", "--per-core"}


@pytest.mark.slow
def test_every_command_and_long_option(offers, build):
    program = build / "hwmetric"
    assert offers("hwmetric ") == {*commands(program), "--help", "--version"}
    for command in commands(program):
        assert offers(f"hwmetric {command} --") == {
            option for option in options(program, command) if option.startswith("--")}


def test_every_metric_and_group_of_this_machine(offers, build):
    names = set(run(build / "hwmetric", "list", "--raw-dump", "metric", "metricgroup").split())
    assert {"CPUs_utilized", "Default"} <= names
    assert offers("hwmetric stat -M ") == names


def test_events(offers):
    assert offers("hwmetric stat -e task-c") == {"task-clock"}
    assert offers("hwmetric stat -e duration_t") == {"duration_time"}


def test_after_a_comma(offers):
    assert offers("hwmetric stat -M Default,CPUs_u") == {"Default,CPUs_utilized"}
    assert offers("hwmetric stat -e cs,task-c") == {"cs,task-clock"}


def test_drop_in_tables(offers, tmp_path, monkeypatch):
    (tmp_path / "own.json").write_text(json.dumps(
        [{"MetricName": "own_metric", "MetricExpr": "duration_time", "BriefDescription": "Own"}]))
    monkeypatch.setenv("HWMETRIC_EVENTS_PATH", str(tmp_path / "own.json"))
    assert offers("hwmetric explain own_") == {"own_metric"}
