"""What every command pays for before it begins."""

import json
import subprocess

import pytest


def test_no_library_is_loaded_that_few_commands_need(build):
    listed = json.loads((build / "meson-info/intro-buildoptions.json").read_text())
    options = {option["name"]: option["value"] for option in listed}
    if options["optimization"] not in ("2", "3") or options["b_sanitize"] not in ("none", []):
        pytest.skip("only a plain optimised build does without libm")
    needed = subprocess.check_output(["readelf", "-d", build / "hwmetric"], text=True)
    assert "libc.so" in needed
    assert not [name for name in ("libm.so", "libdw.so", "libelf.so") if name in needed]
