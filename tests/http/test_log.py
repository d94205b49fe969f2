"""The log, and what becomes of the daemon when nobody takes it."""

import contextlib
import os
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BINARY, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, metrics, read_to_end

DROPPED = "clserve_log_lines_dropped_total"
# The log writes each of these bytes as four, so that a few requests make much of it.
WORDY_PATH = "/" + "\x01" * 200
WORDY_REQUESTS = 2000


def logging_to(path):
    return "sh", "-c", 'exec "$@" 2>"$0"', path


@pytest.fixture
def pipe(tmp_path):
    """A named pipe's path, and its reading end."""
    path = tmp_path / "log"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        os.set_blocking(reader.fileno(), True)
        yield path, reader


def flood_the_log(daemon):
    for _ in range(WORDY_REQUESTS // 100):
        requests = head("HEAD", WORDY_PATH) * 99 + head("HEAD", WORDY_PATH, "Connection: close")
        with connect(daemon, requests) as connection:
            assert read_to_end(connection).count(b"HTTP/1.1 404 ") == 100


def test_a_log_that_nobody_reads_holds_up_nothing(start, pipe):
    daemon = start("--log-level", "debug", launcher=logging_to(pipe[0]))
    flood_the_log(daemon)
    assert metrics(daemon)[DROPPED] > 0
    # At this level, what a compiler writes to the worker's standard error is logged too.
    broken = {"op": "kernel", "source": "kernel void f() { oops }", "global": 1}
    daemon.post(broken).problem(422, "build_failed")
    assert daemon.run(**SMALL_JOB)["result"]["data"] == [11, 22, 33]
    assert daemon.stop() == 0


def test_each_line_is_logged_or_counted_once_the_reader_is_back(start, pipe):
    path, reader = pipe
    daemon = start(*NO_DEVICE, launcher=logging_to(path))
    flood_the_log(daemon)
    dropped = metrics(daemon)[DROPPED]
    lines = []
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: [lines.append(line.decode()) for line in reader])
        try:
            wait_until(lambda: daemon.get("/healthz").ok() and "/healthz" in "".join(lines[-3:]))
        finally:
            daemon.stop()
    assert all(re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z (info|warning|error) .*\n", line) for line in lines)
    assert "Stopping" in lines[-1]
    assert 0 < dropped == WORDY_REQUESTS - sum(" HEAD " in line for line in lines)
    # Also lost were the lines of /metrics, and perhaps of the first health checks.
    assert sum(map(int, re.findall(r"warning dropped (\d+) ", "".join(lines)))) > dropped


def test_lines_that_are_refused_are_counted(start):
    daemon = start(*NO_DEVICE, launcher=logging_to("/dev/full"))
    daemon.get("/healthz").ok()
    wait_until(lambda: metrics(daemon)[DROPPED] > 0)


def test_a_full_standard_output_holds_up_neither_the_start_nor_the_stop():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writing, b"x" * 4096)
    os.set_blocking(writing, True)

    def answers():
        with (
            contextlib.suppress(ConnectionRefusedError),
            socket.create_connection(("127.0.0.1", port), 60) as connection,
        ):
            connection.sendall(head("GET", "/healthz"))
            return connection.recv(100).startswith(b"HTTP/1.1 200 ")

    with subprocess.Popen(
        [BINARY, "--port", str(port), *NO_DEVICE], stdout=writing, stderr=writing
    ) as process:
        try:
            wait_until(answers)
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(reading)
            os.close(writing)


def test_sighup_is_logged_and_ends_neither_the_daemon_nor_a_worker(start):
    daemon = start()
    daemon.put("kept", b"[1, 2]").ok(201)
    daemon.run(**SMALL_JOB, rebuild=True)  # a compiler installs signal handlers of its own
    workers = daemon.workers()
    for count in 1, 2:
        for pid in *workers, daemon.process.pid:
            os.kill(pid, signal.SIGHUP)
        wait_until(lambda count=count: daemon.log().count("SIGHUP") == count or daemon.process.poll())
        assert daemon.run(op="sum", a={"array": "kept"})["result"]["data"] == 3
    assert set(workers) <= set(daemon.workers())
    assert daemon.stop() == 0
