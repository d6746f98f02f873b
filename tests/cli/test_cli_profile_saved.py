"""Profiles that are saved, reported and compared, and the one that ends a drill."""

import json
import re
import shutil

import pytest

from cli_harness import Workload, metric, write_table


@pytest.fixture(scope="module")
def saved(hw, profiled, tmp_path_factory):
    """Two profiles, of programs that have different names and are gone."""
    folder = tmp_path_factory.mktemp("saved")
    for name, steps in [("old", "spin 100 other 200"), ("new", "caller 300 other 100 touch 5000")]:
        program = shutil.copy(profiled.path, folder / name)
        text = hw("profile -g --save", folder / f"{name}.hwm", Workload(program)(steps)).stderr
        (folder / f"{name}.txt").write_text(text)
        program.unlink()
    return folder


def test_a_report_is_what_the_run_showed(tool, saved):
    text = tool("report", saved / "new.hwm").stdout
    assert text == (saved / "new.txt").read_text() and "SPIN(number);" in text


def test_a_report_has_every_view(tool, saved, tmp_path):
    new = saved / "new.hwm"
    assert re.search(r"profiled\.c:\d+$", tool.report(new, "--by line")[1]["bucket"])
    assert tool.report(new, "--by process")[1]["bucket"].startswith("new-")
    assert tool.report(new).value("page-faults", bucket="touch") == pytest.approx(5000, rel=0.02)
    assert tool.report(new, "-M page_faults_per_second").value("page_faults_per_second",
                                                               bucket="spin") == 0
    assert re.search(r"(?m)^new;.*;caller;spin \d+$", tool("report --format=folded", new).stdout)
    tool("report --html page.html", new)
    assert "the line that spins" in (tmp_path / "page.html").read_text()


def test_the_bucket_is_remembered(hw, profiled):
    hw("profile --by thread --save p.hwm", profiled("spin 20"))
    assert hw.report("p.hwm")[0]["aggregation"] == "thread"
    assert "without -g" in hw("report --format=folded p.hwm").stderr


def test_options_of_the_other_kind_of_recording(hw, saved):
    hw("stat -e page-faults --save counts.hwm true")
    assert "are for a profile" in hw("report --by line counts.hwm", status=22).stderr
    assert "is a profile" in hw("report --per-core", saved / "old.hwm", status=22).stderr
    for other in ("counts.hwm", "true"):
        assert "only with other profiles" in hw("compare", saved / "old.hwm", other,
                                                status=22).stderr
    assert "one run each" in hw("compare --fail-if 'elapsed>2%'", saved / "old.hwm",
                                saved / "new.hwm", status=22).stderr


def test_a_profile_that_lacks_a_line_gives_nothing(tool, saved, tmp_path):
    lines = (saved / "old.hwm").read_text().splitlines(keepends=True)
    for gap in range(1, len(lines) - 1):
        for kept in (lines[:gap], lines[:gap] + lines[gap + 1:]):
            (tmp_path / "cut.hwm").write_text("".join(kept))
            done = tool("report cut.hwm", status=1)
            assert "cut off or damaged" in done.stderr and not done.stdout


@pytest.mark.parametrize("section, column", [
    ("places", 0), ("stacks", 0), ("stacks", 1), ("stacks", 2), ("functions", 1), ("by_stack", 0),
    ("by_stack", 1), ("by_stack", 2), ("by_stack", 3), ("by_stack", 4), ("by_thread", 0)])
def test_an_index_out_of_range(tool, saved, tmp_path, section, column):
    lines = [json.loads(line) for line in (saved / "old.hwm").read_text().splitlines()]
    next(line for line in lines
         if line.get("section") == f"profile_{section}")["rows"][0][column] = 10**6
    (tmp_path / "bad.hwm").write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert "cut off or damaged" in tool("report bad.hwm", status=1).stderr


def test_a_comparison_names_the_functions_that_changed(tool, saved):
    sides = [saved / "old.hwm", saved / "new.hwm"]
    text = tool("compare", sides).stdout
    assert re.search(r"(?s)\nSlower\n[^\n]* spin\n.*Faster\n[^\n]* other\n", text), text
    assert "| spin |" in tool("compare --format markdown", sides).stdout
    rows = {(row["bucket"], row["name"].removesuffix(":u")): row
            for row in json.loads(tool("compare --format json", sides).stdout)["results"]}
    spin = rows["spin", "task-clock"]
    assert spin["answer"] == "changed" and spin["ratio"] == pytest.approx(3, rel=0.3)
    assert spin["low_percent"] < spin["change_percent"] < spin["high_percent"]


def test_a_profile_does_not_differ_from_itself(tool, saved):
    text = tool("compare", saved / "new.hwm", saved / "new.hwm").stdout
    assert "no change in" in text and "Slower" not in text and "Faster" not in text


def test_a_drill_ends_with_the_code(hw, profiled):
    text = hw("stat --drill", profiled("spin 100")).stderr
    running = float(re.search(r" running +([\d.]+)%", text)[1])
    if running < 21:
        pytest.skip("the machine is so busy that the code is not the answer")
    assert re.search(r"(?s) Path.* spin \(profiled\) has .*profiled\.c:\d+ +SPIN", text), text


def test_a_drill_of_a_sleep_has_no_profile(hw):
    assert "Profile of" not in hw("stat --drill sleep 0.3").stderr


def test_other_metrics_keep_the_recorded_clock(hw, profiled, tmp_path):
    table = write_table(tmp_path / "mine.json", metric("kilobytes", "4 * faults"))
    hw("profile -e cpu-clock,page-faults --save p.hwm", profiled("spin 30"))
    rows = hw.report("p.hwm -M kilobytes --events-path", table)
    assert rows.value("cpu-clock", bucket="spin") > 10


def test_exact_counts_compare(hw, profiled, tmp_path):
    sides = [tmp_path / "old.hwm", tmp_path / "new.hwm"]
    for path, pages in zip(sides, (2000, 3000)):
        hw("profile -e page-faults -c 1 --save", path, profiled(f"touch {pages}"))
    rows = json.loads(hw("compare --format json", sides).stdout)["results"]
    [row] = [row for row in rows if row["bucket"] == "touch" and "page-faults" in row["name"]]
    assert row["answer"] == "changed" and row["ratio"] == pytest.approx(1.5, rel=0.01)
