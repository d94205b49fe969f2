"""What the tests of the daemon share: HTTP written by hand, and a device that stands still."""

import contextlib
import http.client
import os
import signal
import socket
from pathlib import Path

from contract import check_response
from harness import Response, wait_until

SMALL_JOB = {"op": "vector_add", "a": [1, 2, 3], "b": [10, 20, 30]}
# For tests that run no job: no worker is started, which saves time.
NO_DEVICE = ("--device", "no-such-device")


def head(method, path, *headers):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def connect(daemon, first_bytes=b""):
    connection = socket.create_connection(("127.0.0.1", daemon.port), timeout=60)
    connection.sendall(first_bytes)
    return connection


def receive(connection, method="GET"):
    reply = http.client.HTTPResponse(connection, method=method)
    reply.begin()
    return Response(reply.status, reply.headers, reply.read())


def read_response(connection, method="GET", path="/"):
    response = receive(connection, method)
    check_response(method, path, response)
    return response


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def has_stopped(pid):
    try:
        threads = Path(f"/proc/{pid}/task").glob("*/status")
        return all("State:\tT" in status.read_text() for status in threads)
    except (FileNotFoundError, ProcessLookupError):
        return False  # a thread has just ended


@contextlib.contextmanager
def paused(daemon):
    """Stops the daemon's workers, so that a job stays running and the later ones queued."""
    workers = daemon.workers()

    def send(how):
        for worker in workers:
            with contextlib.suppress(ProcessLookupError):  # an earlier test's kernel may have ended it
                os.kill(worker, how)

    send(signal.SIGSTOP)
    try:
        wait_until(lambda: all(map(has_stopped, workers)))
        yield
    finally:
        send(signal.SIGCONT)


def status_of(daemon, job_id):
    return daemon.get(f"/v1/jobs/{job_id}").ok()["status"]


def occupy(daemon, **fields):
    """The id of a job that is running on a paused device."""
    job_id = daemon.submit(**SMALL_JOB, **fields)
    wait_until(lambda: status_of(daemon, job_id) == "running")
    return job_id


def metrics(daemon):
    lines = daemon.get("/metrics").body.decode().splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}
