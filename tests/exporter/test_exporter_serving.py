"""Where the page goes: HTTP and its limits, and the text file."""

import contextlib
import os
import select
import shutil
import signal
import socket
import subprocess
import time

import pytest

from exporting import Page, wait_for

CLOCK = ("-e", "cpu-clock")
REQUEST = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"


def listening_on(exporter):
    """The addresses of its listening sockets, as the kernel's table writes them."""
    sockets, found = exporter.sockets(), []
    for table in ("tcp", "tcp6"):
        path = f"/proc/{exporter.process.pid}/net/{table}"
        if os.path.exists(path):
            with open(path) as lines:
                found += [row[1] for row in map(str.split, lines)
                          if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    return found


def loopback(port):
    return f"{socket.htonl(0x7f000001):08X}:{port:04X}"


def can_run(*prefix):
    return shutil.which(prefix[0]) and not subprocess.run([*prefix, "true"]).returncode


def test_the_default_is_loopback(start):
    private = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    if not can_run(*private):
        pytest.skip("needs ip and a network namespace, where the default port is free")
    assert listening_on(start(*CLOCK, listen=None, under=private)) == [loopback(9877)]


@pytest.mark.parametrize("address", ["0", ":0", "127.0.0.1:0"])
def test_a_port_alone_is_on_loopback(start, address):
    exporter = start(*CLOCK, listen=address)
    assert listening_on(exporter) == [loopback(exporter.port)]


def test_addresses_that_cannot_be_used(start, refusal):
    taken = f"127.0.0.1:{start(*CLOCK).port}"
    assert f"cannot listen on {taken}" in refusal(*CLOCK, "--listen", taken)
    for address in ("127.0.0.1:65536", "127.0.0.1:http", "127.0.0.1"):
        assert "--listen takes HOST:PORT" in refusal(*CLOCK, "--listen", address)


def test_cap_perfmon_is_enough(start):
    bare = ("setpriv", "--bounding-set=-all,+perfmon", "--inh-caps=-all")
    if os.geteuid() != 0 or not can_run(*bare):
        pytest.skip("needs root and setpriv")
    exporter = start("-e", "cpu-clock,context-switches", under=bare)
    with open(f"/proc/{exporter.process.pid}/status") as status:
        assert f"CapEff:\t{1 << 38:016x}\n" in status
    page = exporter.page_after(0)
    assert page.value("event_seconds_total", event="cpu-clock") > 0
    assert page.value("events_total", event="context-switches") > 0


def test_paths_and_methods(start):
    exporter = start(*CLOCK)
    for method, path, status in [("GET", "/metrics?x=1", 200), ("HEAD", "/metrics", 200),
                                 ("GET", "/", 200), ("GET", "/other", 404),
                                 ("POST", "/metrics", 405)]:
        response, body = exporter.request(method, path)
        assert response.status == status
        assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
        assert ("hwmetric_info" in body) == (path == "/metrics?x=1")


def test_a_connection_serves_many_scrapes(start):
    with start(*CLOCK).connect() as connection:
        for _ in range(3):
            connection.sendall(REQUEST.replace(b"GET", b"HEAD"))
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")


@pytest.mark.parametrize("request_text", [
    b"\x00\xff\r\n\r\n", b"GET /" + b"x" * 30000 + b" HTTP/1.1\r\n\r\n",
    b"GET /metrics HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"], ids=["binary", "long", "body"])
def test_a_bad_request_gets_no_page(start, request_text):
    exporter = start(*CLOCK, "--idle-timeout", "1")
    with exporter.connect() as connection:
        try:
            connection.sendall(request_text)
            answer = connection.recv(4096)
        except ConnectionError:
            answer = b""
    assert b" 200 " not in answer
    assert exporter.page_after(0).select("event_seconds_total")


def is_closed(connection):
    try:
        return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(4096)
    except ConnectionError:
        return True


def drip(connections):
    """Sends each one more byte of a request that never ends. Returns those that are still open."""
    for connection in connections:
        with contextlib.suppress(ConnectionError):
            connection.send(b"G")
    time.sleep(0.1)
    return [connection for connection in connections if not is_closed(connection)]


def test_slow_clients_that_hold_every_place_make_room(start):
    exporter = start(*CLOCK, "--idle-timeout", "600", window=600000)
    before = len(exporter.sockets())
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(exporter.connect()) for _ in range(128)]
        wait_for(lambda: len(exporter.sockets()) == before + 128, "every place to be held")
        extra = stack.enter_context(exporter.connect())
        extra.sendall(REQUEST)
        wait_for(lambda: drip(held) and select.select([extra], [], [], 0)[0], "an answer")
        assert extra.recv(4096).startswith(b"HTTP/1.1 200")
        assert len(drip(held)) == 127
        assert len(exporter.sockets()) == before + 128


def test_a_crowd_of_good_clients_queues(start):
    exporter = start(*CLOCK, "--max-connections", "2", window=600000)
    exporter.process.send_signal(signal.SIGSTOP)
    with contextlib.ExitStack() as stack:
        try:
            crowd = [stack.enter_context(exporter.connect()) for _ in range(20)]
            for connection in crowd:
                connection.sendall(REQUEST.replace(b"Host:", b"Connection: close\r\nHost:"))
        finally:
            exporter.process.send_signal(signal.SIGCONT)
        assert all(connection.recv(4096).startswith(b"HTTP/1.1 200") for connection in crowd)


def test_a_request_has_a_limit_on_its_whole_time(start):
    exporter = start(*CLOCK, "--idle-timeout", "1", window=600000)
    with exporter.connect() as first, exporter.connect() as second:
        second.sendall(REQUEST.replace(b"GET", b"HEAD"))
        wait_for(lambda: not drip([first, second]), "the slow clients to be dropped")


@pytest.mark.slow
def test_a_client_is_not_dropped_for_the_time_that_we_were_held_up(start):
    exporter = start(*CLOCK, "--idle-timeout", "2", window=600000)
    before = len(exporter.sockets())
    with exporter.connect() as connection:
        wait_for(lambda: len(exporter.sockets()) > before, "the connection")
        exporter.process.send_signal(signal.SIGSTOP)
        try:
            connection.sendall(REQUEST)
            time.sleep(2.1)
        finally:
            exporter.process.send_signal(signal.SIGCONT)
        assert connection.recv(4096).startswith(b"HTTP/1.1 200")


def test_silent_clients_are_dropped(start):
    exporter = start(*CLOCK, "--max-connections", "2", "--idle-timeout", "1", window=600000)
    with exporter.connect() as silent, exporter.connect() as halfway:
        halfway.sendall(REQUEST[:20])
        assert exporter.scrape().select("info")
        assert silent.recv(1) == halfway.recv(1) == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_within_a_window(start, number):
    exporter = start(*CLOCK, window=600000)
    exporter.process.send_signal(number)
    assert exporter.process.wait(60) == 0


def test_the_text_file_is_replaced_whole(start, tmp_path):
    path = tmp_path / "out" / "hwmetric.prom"
    path.parent.mkdir()
    exporter = start(*CLOCK, "--textfile", path, listen=None, window=5)
    wait_for(lambda: path.exists() and Page(path.read_text()).window, "the first window")
    assert not listening_on(exporter)
    with open(path) as held:
        first, windows = held.read(), set()
        while len(windows) < 50:
            page = Page(path.read_text())
            assert page.select("event_coverage_ratio")  # the last family
            assert [name for name in os.listdir(path.parent) if name.endswith(".prom")] \
                == [path.name]
            windows.add(page.window)
        held.seek(0)
        assert held.read() == first
    exporter.stop()
    assert os.listdir(path.parent) == [path.name]


def test_others_may_read_the_text_file(start, tmp_path):
    path = tmp_path / "hwmetric.prom"
    start(*CLOCK, "--textfile", path, under=("sh", "-c", 'umask 022 && exec "$@"', "sh"))
    wait_for(path.exists, "the file")
    assert path.stat().st_mode & 0o777 == 0o644


def test_an_earlier_text_file_stays_until_the_first_window(start, tmp_path):
    path = tmp_path / "hwmetric.prom"
    path.write_text("# earlier\n")
    start(*CLOCK, "--textfile", path, window=600000).scrape()
    assert path.read_text() == "# earlier\n" and not list(tmp_path.glob("*.tmp"))


def test_the_text_file_keeps_its_link_its_mode_and_its_owner(start, tmp_path):
    path, link = tmp_path / "hwmetric.prom", tmp_path / "link"
    path.write_text("# earlier\n")
    path.chmod(0o640)
    owner = os.geteuid() or 65534
    os.chown(path, owner, -1)
    link.symlink_to(path.name)
    start(*CLOCK, "--textfile", link)
    wait_for(lambda: "hwmetric_" in path.read_text(), "the first window")
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, path.stat().st_uid) == (0o640, owner)


def test_the_text_file_replaces_no_fifo_table_or_recording(refusal, tmp_path):
    fifo, table, recording = (tmp_path / name for name in ("fifo", "own.json", "saved"))
    os.mkfifo(fifo)
    table.write_text("[]")
    recording.write_text('{"format":"hwmetric-recording","version":1}\n')
    for path, message in ((fifo, "must be a regular file"), (table, "overwrite the table"),
                          (recording, "overwrite a recording")):
        before = path.stat()
        assert message in refusal(*CLOCK, "--events-path", table, "--textfile", path)
        assert path.stat().st_ino == before.st_ino


def test_a_text_file_that_cannot_be_written(start, refusal, tmp_path):
    path = tmp_path / "out" / "hwmetric.prom"
    assert "No such file or directory" in refusal(*CLOCK, "--textfile", path)

    path.parent.mkdir()
    exporter = start(*CLOCK, "--textfile", path)
    exporter.page_after(0)
    path.parent.rename(tmp_path / "moved")
    exporter.page_after(exporter.scrape().window + 3)
    assert 1 <= exporter.said().count("warning: ") <= 2
    path.parent.mkdir()
    wait_for(path.exists, "the file to come back")
