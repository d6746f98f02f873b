"""top's full screen, driven through tmux."""

import fcntl
import os
import re
import select
import shlex
import shutil
import signal
import struct
import subprocess
import termios
import time

import pytest

from cli_harness import PATIENCE, started
from test_cli_top import HOSTILE, spinning_as


@pytest.fixture(scope="module")
def program(hw, build):
    if b"libncursesw" not in (build / "hwmetric").read_bytes():
        pytest.skip("needs ncurses")
    return str(build / "hwmetric")


class Tmux:
    def __init__(self, socket):
        self.command = ["tmux", "-u", "-f", "/dev/null", "-L", socket]

    def __call__(self, *arguments):
        return subprocess.run(self.command + list(map(str, arguments)), capture_output=True,
                              encoding="utf-8", env=os.environ | {"LANG": "C.UTF-8"}).stdout

    def shows(self, pattern, *flags):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self("capture-pane", "-p", *flags), re.M):
            assert time.monotonic() < deadline and "ended with" not in screen, screen
            time.sleep(0.02)
        return screen

    def press(self, *keys, then):
        self("send-keys", *keys)
        return self.shows(then)


@pytest.fixture
def screen(program):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    tmux = Tmux(f"hwmetric-test-{os.getpid()}-{time.monotonic_ns()}")

    def start(options, variables="NO_COLOR="):
        tmux("new-session", "-d", "-x", 80, "-y", 24,
             f"env {variables} {shlex.quote(program)} top -I 100 {options}; "
             "echo ended with $?; read line")
        tmux.shows("NAME")
        return tmux

    yield start
    try:  # LeakSanitizer spins for ever if a hangup comes while it looks
        if tmux("list-sessions"):
            tmux.press("q", then="ended with 0")
    finally:
        tmux("kill-server")


def test_keys_choose_the_rows_their_order_and_their_columns(screen, workload):
    with spinning_as("busy") as busy, workload.paused("wait 0") as idle:
        top = screen(f"-p {busy.pid},{idle.pid}")
        top.shows(rf"CPU%▾.*\n *{busy.pid} busy .*\n *{idle.pid} workload +0\.0 ")
        top.press("r", then=rf"CPU%▴.*\n *{idle.pid} ")
        top.press("Right", then="WAIT%▾")
        top.press("/", "WORK", "Enter", then=r"1 of 2 processes.*matching 'WORK'")
        top.press("Escape", then="top: 2 processes")
        top.press("t", then=r"2 threads(.*\n)+ *TID ")
        top.press("m", "nonsense", "Enter", then=r"unknown metric.*\n(.*\n)+ *TID ")
        top.press("m", "page_faults_per_second", "Enter", then="CPU%▾ page_faults_per_second")
        top.press("h", then="Space +pause")
        top.press("q", then="ended with 0")


def test_a_paused_screen_stands_still(screen):
    top = screen("--match latecomer")
    top.press("Space", then=r"\(paused\)")
    with spinning_as("latecomer") as late:
        time.sleep(0.4)
        assert f"{late.pid} latecomer" not in top.shows("paused")
        top.press("Space", then=f"{late.pid} latecomer")


def test_enter_leads_to_the_tree_and_then_to_the_functions(screen, profiled):
    with started([profiled.path, "spin", "1000000"]) as busy:
        top = screen(f"-p {busy.pid}")
        top.shows(f"{busy.pid} profiled")
        top.press("Enter", then=rf"top: profiled-{busy.pid}: .*\n(.*\n)+ +running +\d")
        top.press("Enter", then=rf"Profile of profiled-{busy.pid}(.*\n)+ +\d.*% .* \w")
        top.press("Escape", then="Where the time went")
        top.press("Escape", then="BOTTLENECK")


def test_the_table_follows_the_size_and_keeps_its_sorted_column_in_sight(screen):
    top = screen("")
    top("resize-window", "-x", 36, "-y", 8)
    top.press("Right", "Right", "Right", "Right", "Right", "Right", then="NAME +BOTTLENECK")
    top("resize-window", "-x", 2, "-y", 2)
    top("resize-window", "-x", 132, "-y", 40)
    wide = top.shows(r"^hwmetric top.{100,}keys$")
    assert len(wide.splitlines()) == 40
    top.press("Left", "Left", "Left", "Left", "Left", "Left", then="CPU%.* WAIT% .*BOTTLENECK")


def test_a_name_stays_text(screen):
    with spinning_as(HOSTILE) as busy:
        top = screen(f"-p {busy.pid}")
        top.shows(re.escape(r'a\x1b[2J"),\x0a=b'))
        top.press("Enter", then=re.escape(r'top: a\x1b[2J"),\x0a=b-'))


@pytest.mark.parametrize("value, has_colour", [("", True), ("1", False)])
def test_no_color_is_honoured(screen, value, has_colour):
    top = screen("", variables=f"NO_COLOR={value}")
    top.press("m", "nonsense", "Enter", then="unknown metric")
    assert bool(re.search(r"\x1b\[[\d;]*3[1-7]m", top.shows("unknown", "-e"))) == has_colour


def read_until(terminal, marker):
    seen = b""
    while marker not in seen:
        assert select.select([terminal], [], [], PATIENCE)[0], seen
        seen += os.read(terminal, 65536)


@pytest.mark.parametrize("ending", ["q", "SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGABRT"])
def test_the_terminal_is_put_back_however_it_ends(program, ending):
    outer, inner = os.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    before = termios.tcgetattr(inner)
    with started(["sh", "-c", 'ulimit -c 0; exec "$0" top', program], stdin=inner, stdout=inner,
                 env=os.environ | {"TERM": "xterm"},
                 preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as top:
        read_until(outer, b"NAME")
        assert termios.tcgetattr(inner) != before
        if ending == "q":
            os.write(outer, b"q")
        else:
            top.send_signal(signal.Signals[ending])
        read_until(outer, b"\x1b[?1049l")  # back from the alternate screen
        top.wait(PATIENCE)
    assert termios.tcgetattr(inner) == before
    os.close(outer)
    os.close(inner)


def test_it_ends_when_its_terminal_goes(program):
    outer, inner = os.openpty()
    with started([program, "top"], stdin=inner, stdout=inner,
                 env=os.environ | {"TERM": "xterm"}) as top:
        read_until(outer, b"NAME")
        os.close(outer)
        assert top.wait(PATIENCE) == 0
    os.close(inner)
