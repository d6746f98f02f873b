"""Builds small programs, and talks to symbolize.c about them. binutils gives the right answers."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BASE = 0x7f1200000000


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          **options)
    assert done.returncode == 0, f"{done.args}\n{done.stdout}{done.stderr}"
    return done.stdout


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def symbols_of(path, *options):
    """The address and size of each function, by its symbol."""
    rows = re.findall(r"^(\w+) (\w+) [tTwWi] (\S+)$", run("nm", "-S", *options, path), re.M)
    return {name: (int(address, 16), int(size, 16)) for address, size, name in rows}


def build_id_of(path):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path))
    return found and found[1]


class File:
    """What the kernel would record of a file, noted now, so that it can be changed afterwards."""

    def __init__(self, path, use_build_id=True):
        offset, address, size = (int(number, 16) for number in re.search(
            r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", run("readelf", "-lW", path)).groups())
        build_id = use_build_id and build_id_of(path)
        self.record = {"path": str(path), "start": BASE + address, "offset": offset, "length": size,
                       "time": time.monotonic_ns()}
        if build_id:
            self.record["build_id"] = list(bytes.fromhex(build_id))
        else:
            self.record["inode"] = os.stat(path).st_ino
        self.addresses = range(address, address + size)


class Symbolizer:
    def __init__(self, program, prefix=(), **options):
        self.process = subprocess.Popen([*prefix, program], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True, **options)
        self.pids = iter(range(1 << 23, 1 << 24))  # above any real one

    def ask(self, verb, **arguments):
        print(json.dumps({"do": verb, **arguments}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def ask_all(self, requests):
        answers = []
        for first in range(0, len(requests), 40):
            batch = requests[first:first + 40]
            print("\n".join(map(json.dumps, batch)), file=self.process.stdin, flush=True)
            answers += [json.loads(self.process.stdout.readline()) for _ in batch]
        return answers

    def load(self, file):
        """Maps a file, or a path, into a new process. Returns the pid."""
        pid = next(self.pids)
        self.ask("map", pid=pid, **(file if isinstance(file, File) else File(file)).record)
        return pid

    def sample(self, pid, address):
        return self.ask("sample", pid=pid, address=address - (address >> 63 << 64))

    def function(self, pid, address):
        return self.ask("name", place=self.sample(pid, address))

    def look_up_all(self, verb, pid, addresses):
        places = self.ask_all([{"do": "sample", "pid": pid, "address": BASE + address}
                               for address in addresses])
        return self.ask_all([{"do": verb, "place": place} for place in places])

    def read_ahead(self, place):
        """Returns when the reading thread has ended."""
        self.ask("ahead", place=place)
        while len(os.listdir(f"/proc/{self.process.pid}/task")) > 1:
            time.sleep(0.005)

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def close(self):
        self.process.stdin.close()
        self.process.stdout.close()
        assert self.process.wait() == 0


class Subject:
    """A running subject.c, which has said where its functions are."""

    def __init__(self, *command, **options):
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True, **options)
        words = self.process.stdout.readline().split()
        assert words, "the subject did not start"
        self.at = {name: int(address, 16) for name, address in zip(words[::2], words[1::2])}
        self.pid = self.at.pop("pid")

    def end(self):
        self.process.stdin.close()
        self.process.stdout.close()
        self.process.wait()
