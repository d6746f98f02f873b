"""The top-down tree: in a pipe, on a terminal, drilled into, and as a page in a browser."""

import re
from pathlib import Path

import pytest
from cli_harness import always_running, in_browser, on_terminal, topdown_share, write_table

ESCAPE = re.compile(r"\033\[[0-9;]*[A-Za-z]")
LEVELS = "-M TopdownL1,TopdownL2,TopdownL3"


@pytest.fixture
def shares(tmp_path, monkeypatch):
    """Sets up a tree over software events, for a CPU that no other table knows."""
    def write(front=10, back=60, guess=5, retiring=25):
        write_table(tmp_path / "tree.json", topdown_share("front", front),
                    topdown_share("back", back), topdown_share("guess", guess),
                    topdown_share("retiring", retiring, threshold=0.7),
                    topdown_share("fetch", 8, "front", 2), topdown_share("core", 15, "back", 2),
                    topdown_share("memory", 45, "back", 2),
                    topdown_share("dram", 40, "memory", 3) | {"SampleEvent": "major-faults"},
                    topdown_share("divider", 3, "core", 3), *always_running())

    monkeypatch.setenv("PERF_CPUID", "Invented-1-1-0")
    monkeypatch.setenv("HWMETRIC_EVENTS_PATH", str(tmp_path / "tree.json"))
    monkeypatch.setenv("TERM", "xterm")
    write()
    return write


def test_in_a_pipe_the_tree_is_plain_and_in_order(hw, shares):
    text = hw("stat", LEVELS, "true").stderr
    assert text.isascii() and "\033" not in text
    assert [(len(indent), *rest) for indent, *rest in
            re.findall(r"^   ( *)(\w+) +([\d.]+)%( \*)?$", text, re.MULTILINE)] == [
        (0, "back", "60.0", " *"), (2, "memory", "45.0", " *"), (4, "dram", "40.0", " *"),
        (2, "core", "15.0", ""), (4, "divider", "3.0", ""), (0, "retiring", "25.0", ""),
        (0, "front", "10.0", ""), (2, "fetch", "8.0", ""), (0, "guess", "5.0", "")]
    assert "Bottleneck: back > memory > dram\n   What dram means" in text


@pytest.mark.parametrize("options", ["", "-r 2", "-v"])
def test_on_a_terminal_it_has_bars_and_colour_in_80_columns(hw, shares, options):
    text = on_terminal(hw, "stat", LEVELS, options, "true")
    assert re.search(r"\033\[[0-9;]+mback +60\.0% █{5,}", text)
    assert max(map(len, ESCAPE.sub("", text).splitlines())) <= 80


@pytest.mark.parametrize("name, value", [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_colour_can_be_turned_off(hw, shares, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    text = on_terminal(hw, "stat", LEVELS, "true")
    assert "\033" not in text and "█" in text


def test_intervals_on_a_terminal_stay_aligned(hw, shares, workload):
    text = on_terminal(hw, "stat -M TopdownL1 -I 10", workload("children 20 touch 10 sleep 3"))
    rows = [line for line in ESCAPE.sub("", text).splitlines() if "60.0" in line]
    assert len(rows) > 1 and len({line.index("60.0") for line in rows}) == 1


@pytest.mark.parametrize("values, why", [
    ({"back": 151}, "back is 151.0%, which is out of range"),
    ({"guess": -9, "retiring": 39}, "guess is -9.0%, which is out of range"),
    ({"back": 30}, "level 1 adds up to 70.0%, not 100%"),
    ({"back": 35.5, "front": 34.5}, "back and front are too close to call"),
    ({"back": 10, "retiring": 75}, "no kind of stall is known to be over its threshold")])
def test_no_bottleneck_is_named_without_grounds(hw, shares, values, why):
    shares(**values)
    text = hw("stat -M TopdownL1 true").stderr
    assert f"No bottleneck is named: {why}" in text and "Bottleneck:" not in text


def test_a_node_without_its_parent_stands_apart(hw, shares):
    text = hw("stat --save saved -M TopdownL1,TopdownL3 true").stderr
    tree, *parts = text.split("\n\n Under ")
    assert re.findall(r"(\w+) +[\d.]+%", tree) == ["back", "retiring", "front", "guess"]
    assert [re.match(r"(\w+), which was not measured\n   (\w+) ", part).groups()
            for part in parts] == [("memory", "dram"), ("core", "divider")]
    assert "Bottleneck: back\n" in text
    page = hw("report saved --html /dev/stdout").stdout
    assert re.search(r">guess<.*Under memory, which.*>dram<", page, re.DOTALL)


def test_a_node_that_stands_apart_is_not_ranked_with_level_1(hw, shares):
    shares(back=10, retiring=75)
    assert "No bottleneck is named" in hw("stat -M TopdownL1,dram true").stderr


def test_each_set_of_modifiers_has_its_own_tree(hw, shares):
    text = hw("stat -M TopdownL1:u,TopdownL1:uh true").stderr
    assert re.findall(r"Top-down with :(\w+)", text) == ["u", "uh"]
    assert text.count("Bottleneck: back") == 2 and "adds up to" not in text


def test_topdown_stops_at_the_level_asked_for(hw, shares):
    assert "memory" not in hw("stat --topdown true").stderr
    text = hw("stat --topdown --td-level 2 true").stderr
    assert "back > memory\n" in text and "dram" not in text


def test_drill_follows_only_what_is_over_its_threshold(hw, shares):
    done = hw("stat --drill echo ran")
    assert done.stdout == "ran\n" * 4  # three levels and a profile
    assert "fetch" not in done.stderr and "divider" not in done.stderr
    assert re.search(r"back.* > memory.* > dram", done.stderr)
    assert "hwmetric profile -e major-faults" in done.stderr


def test_compare_shows_progress_on_a_terminal(hw):
    assert "run 6 of 6" in on_terminal(hw, "compare -r 2 -e faults true true")


@pytest.fixture
def page(hw, shares, workload):
    hw("stat -I 10 --save saved", LEVELS, workload("children 20 touch 10 sleep 3"))
    hw("report --html saved")
    return Path("saved.html").resolve()


def test_the_page_is_self_contained(page):
    text = page.read_text()
    assert "Bottleneck: dram" in text and "<svg" in text
    assert not re.search(r"\b(src|href)\s*=|url\(|@import", text)


MEASURE = """<script>
const width = name => [...document.querySelectorAll("tr")]
    .find(row => row.cells[0].innerText == name).querySelector(".bar div").offsetWidth;
document.title = [Math.round(width("back") / width("front")),
    [...document.querySelectorAll("svg .line")].some(line => line.getBBox().width > 100),
    document.documentElement.scrollWidth <= innerWidth].join(" ");
</script>"""


@pytest.mark.slow
def test_a_browser_draws_the_bars_and_the_charts(page):
    dom = in_browser(page, MEASURE)
    assert "<title>6 true true</title>" in dom
    assert "100%" in dom and "Counted" in dom
