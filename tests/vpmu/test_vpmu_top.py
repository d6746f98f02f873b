"""top in a real terminal, with counters: two programs start late among 200 idle processes."""

import re
import shutil
from pathlib import Path

import pytest

TERMINAL = ("mkdir /dev/pts && mount -t devpts devpts /dev/pts && "
            "for i in $(seq 200); do sleep 1000 >/dev/null 2>&1 & done")
TMUX = "LANG=C.UTF-8 SHELL=/bin/sh tmux"
START = ("for name in chaser decoder; do cp /bin/kinds $name; done; "
         "taskset 2 ./chaser memory:100000 >/dev/null 2>&1 & "
         "taskset 4 ./decoder latency:100000 >/dev/null 2>&1 &")


@pytest.fixture(scope="module")
def steps(emulator):
    needs = [shutil.which("tmux"), "/usr/lib/locale/C.utf8", "/lib/terminfo"]
    if not all(path and Path(path).exists() for path in needs):
        pytest.skip("needs tmux, the C.UTF-8 locale and terminfo")
    if b"libncursesw" not in (emulator.build / "hwmetric").read_bytes():
        pytest.skip("needs ncurses")
    return emulator.boot("sapphirerapids", cpus=3, add=[Path(path) for path in needs], commands={
        "idle": TERMINAL,
        "open": f"{TMUX} new -d -x 80 -y 24 'taskset 1 hwmetric top -I 200'; sleep 1",
        "table": f"{START} sleep 0.8; {TMUX} capture-pane -p",
        "detail": f"killall decoder; {TMUX} send / chaser Enter Enter; sleep 0.5; "
                  f"{TMUX} capture-pane -p; {TMUX} send q",
        "threads": "hwmetric top --per-thread --match chaser -I 100 --interval-count 1 "
                   "--format json -M TopdownL1; killall chaser",
    })


def test_latecomers_come_to_the_top_with_their_verdicts(steps):
    lines = steps["table"].output.splitlines()
    print(steps["table"].output)
    first = next(i for i, line in enumerate(lines) if "BOTTLENECK" in line) + 1
    rows = {line.split()[1]: line for line in lines[first:first + 2]}
    assert int(re.search(r"(\d+) processes", lines[0])[1]) > 202
    assert re.search(r" RRRBBBBBBB +(memory|backend)_bound$", rows["chaser"])
    assert re.search(r" RRRFFFFFFF +frontend_bound$", rows["decoder"])


def test_enter_goes_a_level_deeper(steps):
    print(steps["detail"].output)
    assert re.match(r"hwmetric top: chaser-\d+: memory_bound\n", steps["detail"].output)


def test_a_thread_has_the_shares_that_stat_gives(steps):
    assert steps["threads"].value("tma_backend_bound") == pytest.approx(72, abs=2)
    assert steps["threads"].value("CPUs_utilized") == pytest.approx(1, abs=0.1)
