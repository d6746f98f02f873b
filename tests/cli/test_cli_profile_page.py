"""The HTML page of a profile, on the real kernel."""

import collections
import html.parser
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from cli_harness import Rows, Workload, in_browser, json_lines

HOSTILE = "</title></div><script>alert(1)</script><img src=x>'\"&amp;"


@dataclass
class Element:
    tag: str
    attributes: dict
    text: str = ""
    cells: list = field(default_factory=list)

    def number(self, name):
        return float(re.search(f"--{name}:([^;]+)", self.attributes["style"])[1])


class Page(html.parser.HTMLParser):
    """The frames of the flame graph, and the rows of all the tables."""

    def __init__(self, path="page.html"):
        super().__init__()
        self.source, self.elements, self.open = Path(path).read_text(), [], None
        self.feed(self.source)
        self.frames = [e for e in self.elements if "--w:" in e.attributes.get("style", "")]
        self.rows = [[cell.text for cell in e.cells] for e in self.elements if e.tag == "tr"]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.elements.append(element)
        if tag in ("td", "th"):
            next(e for e in reversed(self.elements) if e.tag == "tr").cells.append(element)
        if tag in ("td", "th", "div"):
            self.open = element

    def handle_endtag(self, tag):
        if tag in ("tr", "div"):
            self.open = None

    def handle_data(self, data):
        if self.open:
            self.open.text += data

    def chains(self):
        """The width of each frame, by the names of the frames that it lies under."""
        def spans(frame, point):
            return frame.number("x") < point < frame.number("x") + frame.number("w")

        widths = collections.Counter()
        for frame in self.frames:
            middle = frame.number("x") + frame.number("w") / 2
            chain = [other.attributes["title"].split("\n")[0] for other in self.frames
                     if other.number("d") <= frame.number("d") and spans(other, middle)]
            widths[tuple(chain)] += frame.number("w")
        return widths


def percent(cell):
    return float(cell.split("%")[0])


def compile_program(source, name="program.c"):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    Path(name).write_text(source)
    subprocess.run(["cc", "-O1", "-g", name, "-o", "program"], check=True)
    return Workload(Path("program").resolve())


TOUCHES = """\
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
static inline __attribute__((always_inline)) void poke(volatile char *at)
{
\t*at = 1; // {comment}
}
__attribute__((noinline)) void touch(volatile char *memory, long size)
{
\tfor (long i = 0; i < 3000; i++)
\t\tpoke(memory + i * size);
\tfor (long i = 3000; i < 4000; i++)
\t\tmemory[i * size] = 2;
}
int main(void)
{
\tlong size = sysconf(_SC_PAGESIZE);
\tchar *memory = mmap(0, 4000 * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
\tmadvise(memory, 4000 * size, MADV_NOHUGEPAGE);
\tprctl(PR_SET_NAME, "<img src=x>'");
\ttouch(memory, size);
}
"""
FAULTS = "profile -e page-faults -c 1 --html page.html"


def test_frames_are_as_wide_as_the_folded_stacks_say(hw, profiled):
    done = hw("profile --format=folded -o folded --html page.html",
              profiled("caller 100 other 50 thread worker spin 30"))
    weights = collections.Counter()
    for line in Path("folded").read_text().splitlines():
        frames, weight = line.rsplit(" ", 1)
        names = [re.sub(r"_\[[ik]\]$", "", name) for name in frames.split(";")]
        for depth in range(len(names) + 1):
            weights[tuple(names[:depth])] += int(weight)
    chains = Page().chains()
    assert chains == pytest.approx(
        {chain: weight / weights[()] for chain, weight in weights.items()
         if chain and weight >= 0.0005 * weights[()]}, abs=1e-5), done.stderr
    assert {"profiled", "worker"} == {chain[0] for chain in chains}
    assert any("caller" in chain for chain in chains)


def test_the_table_has_the_numbers_of_the_other_formats(hw, profiled):
    rows = Rows(json_lines(hw(FAULTS, "--format=json", profiled("touch 3000")).stderr))
    headings, first, *_ = Page().rows
    assert first[1] == "touch profiled"
    assert first[headings.index("page-faults")] == "{:,}".format(
        rows.value("page-faults", bucket="touch"))


def test_the_table_is_of_the_kind_asked_for(hw, profiled):
    hw(FAULTS, "--by thread --limit 1", profiled("thread worker touch 3000"))
    page = Page()
    assert page.rows[0][1] == "thread" and page.rows[1][1].startswith("worker-")
    assert page.rows[2][1] == "(1 other)"
    assert any("the line that faults" in row[-1] for row in page.rows)


def test_a_line_has_its_own_share_and_that_of_what_it_inlines(hw, profiled):
    hw(FAULTS, compile_program(TOUCHES)())
    lines = {int(row[2]): row for row in Page().rows if len(row) == 4 and row[2].isdigit()}
    assert [percent(cell) for cell in lines[6][:2]] == pytest.approx([75, 75], abs=0.1)
    assert lines[11][0] == "" and percent(lines[11][1]) == pytest.approx(75, abs=0.1)
    assert [percent(cell) for cell in lines[13][:2]] == pytest.approx([25, 25], abs=0.1)
    assert lines[12] == ["", "", "12", "\tfor (long i = 3000; i < 4000; i++)"]
    assert set(range(3, 17)) <= set(lines)


def test_source_that_was_edited_since_is_not_shown(hw, profiled):
    program = compile_program(TOUCHES)
    os.utime("program.c", (1 << 33, 1 << 33))
    hw(FAULTS, program())
    page = Page()
    assert "newer than the program" in page.source and "memory[i" not in page.source
    assert ["25.0%", "25.0%", "13", ""] in page.rows


def test_names_and_source_stay_text(hw, profiled):
    program = compile_program(TOUCHES.replace("{comment}", HOSTILE), "<b x='1'>.c")
    subprocess.run(["objcopy", "--redefine-sym", f"touch={HOSTILE.replace('=', ' ')}\x1b",
                    "program", "<u>"], check=True)
    hw(FAULTS, Workload(program.path.with_name("<u>"))(), [HOSTILE])
    page, name = Page(), HOSTILE.replace("=", " ") + r"\x1b"
    tags = collections.Counter(element.tag for element in page.elements)
    assert (tags["script"], tags["title"], tags["img"], tags["u"]) == (1, 1, 0, 0)
    assert not any("x" in element.attributes for element in page.elements)
    assert any(chain[0] == "<img src=x>'" and name in chain for chain in page.chains())
    assert page.rows[1][1] == f"{name} <u>"
    assert any(row[-1].endswith(f"// {HOSTILE}") for row in page.rows)
    assert any(row[-1].endswith("/<b x='1'>.c") for row in page.rows)


def test_the_page_needs_no_other_file(hw, profiled):
    hw(FAULTS, profiled("touch 100"))
    page = Page()
    links = {e.attributes["href"] for e in page.elements if "href" in e.attributes}
    assert links and links <= {"#" + e.attributes.get("id", "") for e in page.elements}
    assert not re.search(r"\bsrc\s*=|url\(|@import|fetch\(", page.source)


def test_a_run_with_no_samples_has_a_page(hw):
    hw("profile -e major-faults -D 5000 --html page.html true")
    page = Page()
    assert not page.frames and "No value: " in page.source


@pytest.mark.parametrize("options, message", [
    ("--html absent/page.html", "No such file"), ("--html same -o same", "the same file")])
def test_a_bad_path_stops_the_run_before_it_starts(hw, options, message):
    done = hw("profile", options, "-- touch ran", status=None)
    assert done.returncode and message in done.stderr and not Path("ran").exists()


EXPLORE = """<script>
const frame = name => [...document.querySelectorAll(".flame div")].find(f => f.innerText == name);
const width = name =>
    Math.round(100 * frame(name).offsetWidth / frame(name).parentNode.clientWidth);
const seen = [Math.round(100 * frame("poke").offsetWidth / frame("touch").offsetWidth)];
frame("poke").click();
seen.push(width("poke"), width("touch"));
frame("touch").click();
seen.push(width("poke"));
const search = document.querySelector("input");
search.value = "POKE";
search.dispatchEvent(new Event("input"));
seen.push(frame("touch").matches(".faded"), frame("poke").matches(".faded"),
    parseFloat(document.querySelector("output").value) ==
        (100 * frame("poke").style.getPropertyValue("--w")).toFixed(1),
    document.documentElement.scrollWidth <= innerWidth);
document.title = seen.join(" ");
</script>"""


@pytest.mark.slow
def test_a_browser_draws_zooms_and_searches(hw, profiled):
    hw(FAULTS, compile_program(TOUCHES)())
    assert "<title>75 100 100 75 true false true true</title>" in in_browser(Path("page.html"),
                                                                             EXPLORE)
