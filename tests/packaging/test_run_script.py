"""scripts/run, in a project that builds in a moment."""

import os
import shutil

import pytest

from installing import run


@pytest.mark.slow
def test_with_cdpath_through_a_link_and_after_a_move(root, tmp_path, monkeypatch):
    clone, tools = tmp_path / "clone", tmp_path / "tools"
    shutil.copytree(root / "scripts", clone / "scripts")
    (clone / "meson.build").write_text("project('p', 'c')\nexecutable('hwmetric', 'main.c')\n")
    (clone / "main.c").write_text("int main(int argc, char **argv) { return argc; }\n")
    (tools / "scripts").mkdir(parents=True)
    (tools / "dpkg-query").write_text("#!/bin/sh\necho installed\n")  # so that it installs nothing
    (tools / "dpkg-query").chmod(0o755)
    (tools / "link").symlink_to("../clone/scripts/run")
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    monkeypatch.setenv("CDPATH", str(tools))

    run("scripts/run", "a", "b", cwd=clone, status=3)
    assert run("link", "a", cwd="/", status=2) == ""
    moved = clone.rename(tmp_path / "a new name")
    (moved / "main.c").write_text("int main(void) { return 42; }\n")
    assert "has moved" in run(moved / "scripts/run", status=42)
