"""Runs hwmetric-exporter on loopback, and reads its pages."""

import contextlib
import http.client
import os
import re
import signal
import socket
import subprocess
import time

LABEL = r'([a-z_]+)="((?:[^"\\\n]|\\[\\"n])*)"'
SAMPLE = re.compile(rf"(hwmetric_[a-z_]+)(?:\{{((?:{LABEL},?)+)\}})? (?P<value>\S+)")


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def unescape(text):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], text)


class Page:
    """Parsing is strict, so every page that a test reads is checked for its form."""

    def __init__(self, text):
        self.text, self.types, self.samples = text, {}, {}
        assert text.endswith("\n")
        for line in text[:-1].split("\n"):
            if line.startswith("# TYPE "):
                name, kind = line.split()[2:]
                assert name not in self.types
                self.types[name] = kind
            elif not line.startswith("# HELP "):
                self.add(line)
        self.window = self.value("windows_total")

    def add(self, line):
        match = SAMPLE.fullmatch(line)
        assert match and match[1] == list(self.types)[-1], line
        labels = frozenset((k, unescape(v)) for k, v in re.findall(LABEL, match[2] or ""))
        assert (match[1], labels) not in self.samples, line
        self.samples[match[1], labels] = float(match["value"])

    def select(self, family, **wanted):
        return [(dict(labels), value) for (name, labels), value in self.samples.items()
                if name == "hwmetric_" + family and wanted.items() <= labels]

    def value(self, family, **wanted):
        [(_, value)] = self.select(family, **wanted)
        return value

    def labels(self, family, label):
        return {labels[label] for labels, _ in self.select(family)}


class Exporter:
    def __init__(self, command, log, environment=None):
        self.log, self.port = log, None
        with open(log, "w") as stream:
            self.process = subprocess.Popen(command, stdout=stream, stderr=stream, env=environment)

    def wait_until_up(self):
        wait_for(lambda: "counting for" in self.said() or self.process.poll() is not None,
                 "the exporter to start")
        assert self.process.poll() is None, self.said()
        if match := re.search(r"on port (\d+)", self.said()):
            self.port = int(match[1])

    def said(self):
        return self.log.read_text()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def client(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def request(self, method, path):
        client = self.client()
        client.request(method, path)
        response = client.getresponse()
        body = response.read().decode()
        client.close()
        return response, body

    def scrape(self):
        response, body = self.request("GET", "/metrics")
        assert response.status == 200
        return Page(body)

    def page_where(self, condition, what):
        return wait_for(lambda: condition(page := self.scrape()) and page, what)

    def page_after(self, window):
        return self.page_where(lambda page: page.window > window, f"window {window + 1}")

    def pages(self, count):
        """One page from each of so many windows."""
        pages = [self.page_after(0)]
        while len(pages) < count:
            pages.append(self.page_after(pages[-1].window))
        return pages

    def freeze(self, seconds):
        self.process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        self.process.send_signal(signal.SIGCONT)

    def descriptors(self):
        """What each open descriptor is."""
        targets = []
        for entry in os.scandir(f"/proc/{self.process.pid}/fd"):
            with contextlib.suppress(FileNotFoundError):
                targets.append(os.readlink(entry))
        return targets

    def sockets(self):
        return [target for target in self.descriptors() if target.startswith("socket:")]

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
