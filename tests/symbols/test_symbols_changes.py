"""Files that go, change or are damaged; processes that come and go; containers."""

import os
import random
import re
import resource
import shutil
import time
from pathlib import Path

import pytest

from symbolizing import BASE, File, symbols_of

IDENTITIES = pytest.mark.parametrize("build_id, in_record", [
    ("sha1", True), ("sha1", False), ("none", False)], ids=["build id", "inode", "no build id"])


def a_tick_later():
    """Files are stamped by a coarse clock."""
    time.sleep(0.025)


@IDENTITIES
def test_a_file_that_is_replaced_after_it_is_mapped_keeps_its_names(symbolizer, library, build_id,
                                                                    in_record):
    path = library(build_id=build_id)
    address = BASE + symbols_of(path)["hidden"][0]
    first = symbolizer.load(File(path, in_record))
    path.unlink()
    second = symbolizer.load(File(library("-DREBUILT", build_id=build_id), in_record))
    path.unlink()
    assert symbolizer.function(first, address)["name"] == "hidden"
    assert symbolizer.function(second, address)["name"] == "forged"


@IDENTITIES
@pytest.mark.parametrize("when", ["deleted before the record", "before the record", "after it"])
def test_a_file_that_is_written_over_is_not_named(symbolizer, library, build_id, in_record, when):
    path = library(build_id=build_id)
    address = BASE + symbols_of(path)["hidden"][0]
    file = File(path, in_record)
    a_tick_later()
    if when == "deleted before the record":
        path.unlink()
    if when == "after it":
        old = symbolizer.load(file)
    library("-DREBUILT", build_id=build_id)
    if when != "after it":
        old = symbolizer.load(file)
    new = symbolizer.load(File(path, in_record))
    found = symbolizer.function(old, address)
    assert (found["name"], found["unnamed"]) == ("[libwork.so]", "file_changed")
    assert symbolizer.function(new, address)["name"] == "forged"


def test_a_file_that_is_cut_short_between_look_ups(symbolizer, library):
    path = library()
    functions = symbols_of(path)
    pid = symbolizer.load(path)
    assert symbolizer.look_up_all("frames", pid, functions["hidden"][:1])[0][-1][2]
    os.truncate(path, 0)
    assert symbolizer.look_up_all("frames", pid, functions["exported"][:1]) == [
        [["exported", None, 0]]]


def test_a_running_program_that_was_deleted(symbolizer, start_subject, compiled, tmp_path):
    program = shutil.copy(compiled("subject.c", "-D_GNU_SOURCE", "-pie", "-fPIE"), tmp_path)
    subject = start_subject(program)
    os.unlink(program)
    symbolizer.ask("read", pid=subject.pid)
    found = symbolizer.function(subject.pid, subject.at["main"])
    assert (found["name"], found["module"]) == ("main", "subject")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: None,
                                  lambda path: os.symlink(path, path)],
                         ids=["fifo", "folder", "nothing", "loop"])
def test_something_else_in_the_place_of_a_file(symbolizer, library, make):
    path = library()
    file = File(path)
    path.unlink()
    make(path)
    found = symbolizer.function(symbolizer.load(file), file.record["start"])
    assert (found["name"], found["unnamed"]) == ("[libwork.so]", "file_unreadable")


def test_damaged_files_do_no_harm(symbolizer, library, tmp_path):
    path = library()
    whole, file, draw = path.read_bytes(), File(path, use_build_id=False), random.Random(1)
    outcomes = set()
    for number in range(400):
        data = bytearray(whole if number % 8 else whole[:draw.randrange(len(whole))])
        filled = [at for at, byte in enumerate(data) if byte]
        for at in draw.sample(filled, min(len(filled), draw.choice([1, 5, 40]))):
            data[at] = draw.choice([0, 1, 0x7f, 0xff, draw.randrange(256)])
        damaged = tmp_path / f"damaged{number}"
        damaged.write_bytes(data)
        file.record.update(path=str(damaged), inode=damaged.stat().st_ino, time=0)
        found = symbolizer.look_up_all("frames", symbolizer.load(file), file.addresses[::13])
        outcomes.add(max(map(len, found)))
    assert {1, 3} <= outcomes


def test_one_build_is_one_module(symbolizer, library):
    path = library()
    address = BASE + symbols_of(path)["hidden"][0]
    pids = [symbolizer.load(File(path, in_record)) for in_record in (False, True, False)]
    assert len({symbolizer.function(pid, address)["identity"] for pid in pids}) == 1


def test_fork_exec_and_exit(symbolizer, library):
    def name(pid):
        return symbolizer.function(pid, address)["name"]

    def churn():
        for pid in range(1 << 25, (1 << 25) + 200):
            symbolizer.ask("fork", pid=pid, tid=pid, parent=1 << 26)
            symbolizer.ask("exit", pid=pid, tid=pid)

    path = library()
    address = BASE + symbols_of(path)["hidden"][0]
    parent = symbolizer.load(path)
    child, other, thread = parent + 1, parent + 2, parent + 3
    symbolizer.ask("fork", pid=child, tid=child, parent=parent)
    symbolizer.ask("fork", pid=other, tid=other, parent=parent)
    symbolizer.ask("fork", pid=parent, tid=thread, parent=parent)
    symbolizer.ask("exec", pid=other)
    assert [name(parent), name(child), name(other)] == ["hidden", "hidden", "[unknown]"]

    symbolizer.ask("exit", pid=child, tid=child)
    assert name(child) == "hidden", "a process is still sampled as it ends"
    symbolizer.ask("fork", pid=child, tid=child, parent=other)
    assert name(child) == "[unknown]", "its pid has been used again"

    symbolizer.ask("exit", pid=parent, tid=parent)
    churn()
    assert name(parent) == "hidden", "one thread is left"
    symbolizer.ask("exit", pid=parent, tid=thread)
    churn()
    assert name(parent) == "[unknown]"


def test_later_mappings_cover_earlier_ones(symbolizer):
    draw, pid, pages = random.Random(2), 1 << 23, {}
    for _ in range(150):
        first, count, offset = draw.randrange(1, 40), draw.randrange(1, 7), draw.randrange(9)
        name = draw.choice(["one", "two", "[jit]"])
        symbolizer.ask("map", pid=pid, start=BASE + first * 4096, length=count * 4096, inode=1,
                       offset=offset * 4096,
                       path="//anon" if name == "[jit]" else f"/absent/{name}")
        for page in range(first, first + count):
            pages[page] = (name, BASE + page * 4096 if name == "[jit]"
                           else (offset + page - first) * 4096)
        found = symbolizer.look_up_all("name", pid, range(0, 48 * 4096, 4096))
        assert [(f["module"], f["offset"]) for f in found] == [
            pages.get(page, ("[unknown]", 0)) for page in range(48)]


def test_processes_that_have_gone_cost_nothing(start_symbolizer, library):
    def come_and_go(pids):
        symbolizer.ask_all([request for pid in pids for request in (
            {"do": "fork", "pid": pid, "tid": pid, "parent": parent}, {"do": "exec", "pid": pid},
            {"do": "map", "pid": pid, **file.record}, {"do": "exit", "pid": pid, "tid": pid})])
        status = Path(f"/proc/{symbolizer.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1]), symbolizer.descriptors()

    options = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0:intercept_tls_get_addr=0"
    symbolizer = start_symbolizer(env={**os.environ, "ASAN_OPTIONS": options})
    file = File(library())
    parent = symbolizer.load(file)
    memory, descriptors = come_and_go(range(1 << 25, (1 << 25) + 500))
    later = come_and_go(range(1 << 26, (1 << 26) + 5000))
    assert later[0] - memory < 200 and later[1] == descriptors


def test_more_files_than_descriptors(start_symbolizer, library, tmp_path):
    symbolizer = start_symbolizer(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    path = library()
    file, address, places = File(path), BASE + symbols_of(path)["hidden"][0], []
    for number in range(100):
        file.record["path"] = str(shutil.copy(path, tmp_path / f"copy{number}"))
        places.append(symbolizer.sample(symbolizer.load(file), address))
    assert symbolizer.descriptors() < 16
    assert {symbolizer.ask("name", place=place)["name"] for place in places} == {"hidden"}


def test_a_container_that_has_gone(symbolizer, start_subject, compiled, library, namespaces,
                                   tmp_path):
    """It has its own /tmp and pids, and outside it another library has the same path."""
    program = compiled("subject.c", "-D_GNU_SOURCE", "-pie", "-fPIE")
    inner = shutil.move(library(), tmp_path / "inner")
    path = library("-DREBUILT")
    script = (f"exec 3<{program} 4<{inner} && mount -t tmpfs none /tmp && mkdir -p {tmp_path} && "
              f"mount -t tmpfs none {tmp_path} && cat <&4 >{path} && cat <&3 >/tmp/inside && "
              f"chmod +x /tmp/inside && JIT=generated exec /tmp/inside {path}")
    subject = start_subject(*namespaces, "--pid", "--fork", "sh", "-c", script)
    assert symbolizer.ask("read", pid=subject.pid)
    places = [symbolizer.sample(subject.pid, subject.at[at]) for at in ("main", "exported", "jit")]
    subject.end()
    assert [symbolizer.ask("name", place=place)["name"] for place in places] == [
        "main", "exported", "generated"]
    assert symbolizer.ask("frames", place=places[1])[-1][1].endswith("/library.c")
