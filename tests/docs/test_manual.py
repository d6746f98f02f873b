"""The manual's walk-through works as written, and its links lead somewhere."""

import importlib
import os
import re
import subprocess

import pytest


def test_adding_a_cpu(root, build, tmp_path):
    page = (root / "docs/adding-a-cpu.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, text=True, capture_output=True,
                          env=os.environ | {"PATH": f"{build}:{os.environ['PATH']}"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 faults, 0 warnings" in done.stdout
    assert "Requests that missed the L2 cache" in done.stdout
    assert re.search(r"L2\.MISSES +cpu/config=0x3f24/\n +for l2_mpki", done.stdout)


@pytest.mark.slow
def test_the_readme_leads_from_a_slow_program_to_a_faster_one(root, build, tmp_path):
    script = "\n".join(re.findall(r"^\$ (.*)", (root / "README.md").read_text(), re.MULTILINE))
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=os.environ | {"PATH": f"{build}:{os.environ['PATH']}"})
    if "nothing can be counted" in done.stdout:
        pytest.skip("this machine allows no perf events")
    assert done.returncode == 0, done.stdout
    assert re.search(r"(?s)Where the time went.*Profile of .*libc.*B: sort -n", done.stdout)


def test_links(root):
    links = [(page, target) for page in [root / "README.md", *root.glob("docs/*.md")]
             for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert len(links) > 10
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_the_table_of_common_names(root, build):
    table = subprocess.run([root / "scripts/names-table", build / "hwmetric"], text=True,
                           capture_output=True, check=True).stdout
    assert table.count("\n| `") == 19
    assert (root / "docs/common-names.md").read_text().endswith("\n\n" + table)


def test_every_node_has_advice_and_an_event_that_exists(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "gen")
    tree = importlib.import_module("load").load_tree(root / "pmu-events/arch", [])
    nodes = [(table, metric) for table in tree.tables for metric in table.entries["metric"]
             if table.scope == "model" and "TopdownL" in metric.get("groups", "")]
    assert len(nodes) > 500
    for table, node in nodes:
        events = {event["name"] for event in table.entries["event"]
                  if event.get("pmu") == node.get("pmu")}
        assert node.get("advice") and node.get("sample_event", "").lower() in events, node
