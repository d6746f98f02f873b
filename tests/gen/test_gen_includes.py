"""Include lists, which the generator and the drop-in loader must read alike."""

import json
import re
import shutil
import subprocess
import sys

import pytest


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def generate(root, folder):
    return run(sys.executable, root / "gen/generate.py", "tables", "arch", "tables.c", "--depfile",
               "tables.d", cwd=folder)


@pytest.fixture
def x86(tmp_path):
    """One model, and three shared files. Each file has a metric named for its place."""
    tree = tmp_path / "arch/x86"
    for place in ("model/own", "shared/a/own", "shared/a/cache", "shared/b/cache", "shared/b/tlb"):
        path = tree / f"{place}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(
            [{"MetricName": "at_" + place.replace("/", "_"), "MetricExpr": "1"}]))
    (tree / "mapfile.csv").write_text("Invented-1-1,v1,model,core\n")
    return tree


@pytest.fixture(params=["compiled", "arch", "arch/x86/model"])
def read(request, root, build, tmp_path):
    """Gives the places whose metrics the model has, or the error."""
    def places():
        if request.param == "compiled":
            done = generate(root, tmp_path)
            text = "" if done.returncode else (tmp_path / "tables.c").read_text()
        else:
            model = "model" if request.param == "arch" else "skylake"
            done = run(build / "hwmetric", "list", "--json", "--cpu-model", model, "--events-path",
                       request.param, "at_*", cwd=tmp_path)
            text = done.stdout
        if done.returncode:
            return done.stderr.split(": ", 1)[1].strip()
        return set(re.findall(r'"at_(\w+)', text))

    return places


@pytest.mark.parametrize("text, want", [
    ("", set()),
    ("../shared/b/tlb.json\n", {"shared_b_tlb"}),
    ("\ufeff# a comment\r\n\r\n  ../shared/b/tlb.json \t\r\n", {"shared_b_tlb"}),
    ("../shared/b/", {"shared_b_cache", "shared_b_tlb"}),
    ("../shared/a/own.json", set()),
    ("../shared/a\n../shared/b\n../shared/a", {"shared_a_cache", "shared_b_tlb"}),
], ids=["empty", "file", "as typed", "folder", "own file wins", "earlier line wins"])
def test_what_a_list_brings(read, x86, text, want):
    (x86 / "model/include.txt").write_bytes(text.encode())
    assert read() == {"model_own"} | want


def test_an_included_folder_has_a_list_of_its_own(read, x86):
    (x86 / "model/include.txt").write_text("../shared/a\n../shared/b\n")
    (x86 / "shared/a/include.txt").write_text("../b\n")
    assert read() == {"model_own", "shared_a_cache", "shared_b_tlb"}


def test_symbolic_links_are_followed(read, x86):
    (x86 / "model/linked.json").symlink_to("../shared/b/tlb.json")
    assert read() == {"model_own", "shared_b_tlb"}


@pytest.mark.parametrize("line, cause", [
    ("../shared/absent.json", "No such file or directory"),
    ("../mapfile.csv", "it is neither a .json file nor a folder"),
    (".", "the lists include each other in a cycle")])
def test_a_bad_line(read, x86, line, cause):
    (x86 / "model/include.txt").write_text(f"# first\n{line}\n")
    assert read() == f"arch/x86/model/include.txt:2: cannot include {line}: {cause}"


def test_a_cycle_through_another_folder(read, x86):
    (x86 / "model/include.txt").write_text("../shared/a\n")
    (x86 / "shared/a/include.txt").write_text("../../model\n")
    assert read() == ("arch/x86/model/../shared/a/include.txt:1: cannot include ../../model: "
                      "the lists include each other in a cycle")


def test_a_fault_names_the_included_file(read, x86):
    (x86 / "model/include.txt").write_text("../shared/b\n")
    (x86 / "shared/b/tlb.json").write_text('[\n{"MetricName": "m"}]')
    assert read() == "arch/x86/model/../shared/b/tlb.json:2: m: a metric needs a MetricExpr"


def test_the_build_watches_lists_and_what_they_name(root, x86, tmp_path):
    (x86 / "model/include.txt").write_text("../shared/b/tlb.json\n")
    generate(root, tmp_path)
    assert {"arch/x86/model/include.txt", "arch/x86/model/../shared/b/tlb.json"} <= set(
        (tmp_path / "tables.d").read_text().split())


def test_built_in_models_share_only_what_is_in_shared(root):
    tables = root / "pmu-events/arch"
    assert [path for path in tables.rglob("*") if path.is_symlink()] == []
    included = [(path.parent / line).resolve().relative_to(tables.resolve())
                for path in tables.rglob("include.txt") for line in path.read_text().splitlines()
                if line and not line.startswith("#")]
    assert {path.parts[1] for path in included} == {"shared"}


def test_copying_a_folder_over_one_model_changes_no_other(root, build, tmp_path):
    def listing(model):
        return run(build / "hwmetric", "list", "--json", "--cpu-model", model, "--events-path",
                   "arch", cwd=tmp_path).stdout

    shutil.copytree(root / "pmu-events/arch", tmp_path / "arch", symlinks=True)
    before = listing("cascadelakex")
    (tmp_path / "arch/x86/skylakex/cache.json").write_text(
        json.dumps([{"EventName": "copied.in", "EventCode": "1"}]))
    assert "copied.in" in listing("skylakex")
    assert listing("cascadelakex") == before != ""
