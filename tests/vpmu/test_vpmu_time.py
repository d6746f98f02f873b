"""Where the time went, above the pipeline's tree, on the real drivers."""

import json

import pytest

JSON = "hwmetric stat --format=json"
QUOTA = ("echo +cpu >/sys/fs/cgroup/cgroup.subtree_control; mkdir /sys/fs/cgroup/app; "
         "echo 20000 >/sys/fs/cgroup/app/cpu.max")
IN_QUOTA = "sh -c 'echo $$ >/sys/fs/cgroup/app/cgroup.procs; exec kinds light:100'"


@pytest.fixture(scope="module")
def guest(emulator):
    return emulator.boot("sapphirerapids", commands={
        "prepare": QUOTA,
        "asleep": f"{JSON} kinds memory:20 sleep:200",
        "busy": f"{JSON} kinds memory:200",
        "drill asleep": f"{JSON} --drill kinds memory:20 sleep:200",
        "drill busy": f"{JSON} --drill kinds memory:200",
        "text": "hwmetric stat kinds memory:20 sleep:200",
        "quota": f"{JSON} {IN_QUOTA}",
        "cgroup": f"{JSON} -M TopdownL0 -G app {IN_QUOTA}",
    })


@pytest.mark.parametrize("name, path", [
    ("asleep", ["blocked", "sleeping"]),
    ("drill asleep", ["blocked", "sleeping"]),
    ("busy", ["running", "tma_backend_bound"]),
    ("drill busy", ["running", "tma_backend_bound", "tma_memory_bound"]),
    ("quota", ["waiting_for_cpu", "throttled"]),
    ("cgroup", ["waiting_for_cpu", "throttled"]),
])
def test_the_verdict(guest, name, path):
    rows = [json.loads(line) for line in guest[name].output.splitlines() if line.startswith("{")]
    assert [row["path"] for row in rows if row["kind"] == "bottleneck"] == [path], rows


def test_the_pipeline_of_a_sleeper_is_shown_but_not_blamed(guest):
    text = " ".join(guest["text"].output.split())
    assert "tma_backend_bound" in text and text.count("Bottleneck:") == 1
    assert "No pipeline bottleneck is named: the time went to sleeping" in text
