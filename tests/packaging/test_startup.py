"""What a build says of itself, and what it loads."""

import os
import re

import pytest

from installing import run


def test_the_version_names_the_tables(build):
    lines = run(build / "hwmetric", "--version").splitlines()
    assert re.fullmatch(r"hwmetric \d+\.\d+\.\d+", lines[0])
    assert re.fullmatch(r"built-in tables: [1-9]\d* models \(arm64, x86\), .* metrics", lines[1])
    assert {"sapphirerapids", "amdzen4", "neoverse-n1"} <= set(" ".join(lines[2:]).split())
    lines = [line for line in lines if not line.startswith("  ")]
    assert lines[2].startswith("catalog: ")


def test_only_a_run_that_uses_libbpf_loads_it(build):
    def loaded(*options):
        return run(build / "hwmetric", "stat", *options, "-e", "cpu-clock,duration_time", "true",
                   env={**os.environ, "LD_DEBUG": "files"})

    plain = loaded()
    assert "file=libc.so" in plain
    assert not re.search("file=lib(bpf|microhttpd|elf|dw)", plain)
    if "BPF: yes" not in run(build / "hwmetric", "--version") or os.geteuid() != 0:
        pytest.skip("the other half needs root, and a build with BPF")
    assert "file=libbpf" in loaded("--bpf-counters")
