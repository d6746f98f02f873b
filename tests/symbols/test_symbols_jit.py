"""/tmp/perf-PID.map."""

import os
import random
import time
from pathlib import Path

import pytest

from symbolizing import BASE


class Jit:
    """A process with anonymous code, whose pid is above any real one."""

    def __init__(self, symbolizer):
        self.symbolizer, self.pid = symbolizer, (1 << 24) + symbolizer.process.pid
        self.map = Path(f"/tmp/perf-{self.pid}.map")
        symbolizer.ask("exec", pid=self.pid)
        symbolizer.ask("map", pid=self.pid, start=BASE, length=1 << 20, path="//anon")

    def names(self, *offsets):
        return [f["name"] for f in self.symbolizer.look_up_all("name", self.pid, offsets)]


@pytest.fixture
def jit(symbolizer):
    jit = Jit(symbolizer)
    yield jit
    jit.map.unlink(missing_ok=True)


def test_lines_as_runtimes_write_them(jit):
    jit.map.write_bytes(
        b"\xef\xbb\xbf%x 10 JS:*first /app/a b.js:1:2\r\n" % BASE +
        b"\n# junk\n12\nzz 10 bad\n\0\0\0\n" +
        b"1ffffffffffffffff 1 long\nffffffffffffffff ffffff wraps\n" +
        b"0x%016X\t0x10  upper \n" % (BASE + 0x10) +
        b"%x 10\n%x 0 empty\n%x -1 negative\n" % ((BASE + 0x20,) * 3) +
        b"%x 10 not \xff UTF-8" % (BASE + 0x30))
    assert jit.names(0, 0xf, 0x10, 0x20, 0x3f, 0x40) == [
        *["JS:*first /app/a b.js:1:2"] * 2, "upper", "[jit]", "not \xff UTF-8", "[jit]"]


def test_later_entries_replace_earlier_ones(jit):
    draw, owners, lines = random.Random(3), {}, []
    for number in range(400):
        start, size = draw.randrange(3000), draw.choice([1, 4, 16, 100])
        lines.append(f"{BASE + start:x} {size:x} code{number}\n")
        owners.update(dict.fromkeys(range(start, start + size), f"code{number}"))
    jit.map.write_text("".join(lines))
    assert jit.names(*range(3200)) == [owners.get(offset, "[jit]") for offset in range(3200)]


def test_a_map_that_grows(jit):
    assert jit.symbolizer.function(jit.pid, BASE)["unnamed"] == "no_jit_map"
    jit.map.write_text(f"{BASE:x} 10 work\n")
    jit.symbolizer.ask("refresh")
    first = jit.symbolizer.function(jit.pid, BASE)
    with jit.map.open("a") as file:
        file.write(f"{BASE + 0x100:x} 10 work\n")
    jit.symbolizer.ask("refresh")
    assert first["name"] == "work"
    assert jit.symbolizer.function(jit.pid, BASE + 0x100)["identity"] == first["identity"]


def test_a_map_that_is_written_at_exit_and_then_deleted(jit):
    place = jit.symbolizer.sample(jit.pid, BASE)
    jit.map.write_text(f"{BASE:x} 10 work\n")
    jit.symbolizer.ask("exit", pid=jit.pid, tid=jit.pid)
    jit.map.unlink()
    assert jit.symbolizer.ask("name", place=place)["name"] == "work"


@pytest.mark.parametrize("fault", ["earlier process", "later process", "other user", "link",
                                   "fifo"])
def test_a_map_that_is_not_the_processes_own(jit, tmp_path, fault):
    path = tmp_path / "map" if fault in ("link", "fifo") else jit.map
    path.write_text(f"{BASE:x} 10 wrong\n")
    if fault == "link":
        jit.map.symlink_to(path)
    elif fault == "fifo":
        os.mkfifo(jit.map)
    elif fault == "other user":
        if os.geteuid() != 0:
            pytest.skip("giving a file away needs root")
        os.chown(path, 12345, 12345)
    else:
        os.utime(path, (0, time.time() + (600 if fault == "later process" else -600)))
    place = jit.symbolizer.sample(jit.pid, BASE)
    jit.symbolizer.ask("exit", pid=jit.pid, tid=jit.pid)
    assert jit.symbolizer.ask("name", place=place)["name"] == "[jit]"
