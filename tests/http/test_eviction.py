"""When old outputs are evicted, and which of them."""

import contextlib
import os
import select
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import File, multipart, npy, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, metrics, read_response

MIB = 2**20
RAW = "?raw=true&dtype=uint8"


def output_of(daemon, size, **fields):
    """The URL of a new output of so many bytes."""
    ones = {"generate": "fill", "n": size, "value": 1}
    return daemon.run(op="vector_add", a=ones, b=1, dtype="uint8", **fields)["result"]["url"]


def is_kept(daemon, url):
    return daemon.get(url + "?count=1").status == 200


def memory(daemon):
    found = metrics(daemon)
    return found["clserve_memory_used_bytes"], found.get("clserve_memory_evictable_bytes")


def upload_head(name, size, *headers):
    return head("PUT", f"/v1/arrays/{name}{RAW}", f"Content-Length: {size}", *headers)


def finish_together(connections, rest):
    """The statuses of uploads that each get the rest of their body at the same time."""

    def finish(connection):
        with connection:
            connection.sendall(rest)
            return read_response(connection, "PUT", "/v1/arrays/x").status

    with ThreadPoolExecutor(len(connections)) as pool:
        return sorted(pool.map(finish, connections))


def test_uploads_that_come_together_share_the_room_that_one_of_them_makes(start):
    daemon = start("--max-memory", "128MiB")
    for _ in range(2):
        output_of(daemon, 127 * MIB)
        heads = [upload_head(name, 10 * MIB) for name in "abcd"]
        connections = [connect(daemon, sent[:-2]) for sent in heads]
        for connection in connections:
            connection.sendall(b"\r\n")
        assert finish_together(connections, bytes(10 * MIB)) == [201] * 4
        for name in "abcd":
            daemon.delete(f"/v1/arrays/{name}")


def test_of_two_uploads_with_room_for_one_one_succeeds(start):
    daemon = start(*NO_DEVICE, "--max-memory", "40MiB")
    connections = [connect(daemon, upload_head(name, 30 * MIB) + bytes(19 * MIB)) for name in "ab"]
    assert finish_together(connections, bytes(11 * MIB)) == [201, 507]


def test_a_request_that_is_bound_to_be_refused_costs_nobody_an_output(start):
    daemon = start("--max-memory", "10MiB")
    old = output_of(daemon, 8 * MIB)
    content = b"1\n" * 2 * MIB
    for query in "?dtpye=uint8", "?dtype=byte", "?rows=all", "?decimal=;", "?raw=true", RAW + "&column=x":
        daemon.put("x", content, query).problem(422, "invalid")
        assert is_kept(daemon, old), query
    for fields in {"op": "summ"}, {"opp": "sum"}, {"op": "sum", "column": "x"}, {"op": "tune"}:
        daemon.form(fields | {"a": File(content)}).problem(422, "invalid")
        assert is_kept(daemon, old), fields


@pytest.mark.parametrize("kind", ["raw", "chunked npy", "json", "form"])
def test_room_is_taken_as_the_bytes_arrive(start, kind):
    daemon = start("--max-memory", "10MiB")
    old = output_of(daemon, 8 * MIB)
    file = npy(np.zeros(6 * MIB, np.uint8))
    form, form_headers = multipart({"op": "sum", "a": File(file)})
    length = f"Content-Length: {len(form)}"
    beginning = {
        "raw": upload_head("x", 6 * MIB) + bytes(MIB),
        "chunked npy": head("PUT", "/v1/arrays/x", "Transfer-Encoding: chunked") + b"200000\r\n" + file[:MIB],
        "json": head("POST", "/v1/jobs", length) + b" " * MIB,
        "form": head("POST", "/v1/jobs", length, "Content-Type: " + form_headers["Content-Type"])
        + form[:MIB],
    }[kind]
    with connect(daemon, beginning):
        wait_until(lambda: abs(memory(daemon)[0] - 8 * MIB) > MIB / 2)
        assert is_kept(daemon, old)
        daemon.put("y", bytes(8 * MIB), RAW).ok(201)


def test_versions_that_a_later_store_replaced_are_evicted_first(start):
    daemon = start("--max-memory", "11MiB")
    old = output_of(daemon, 2 * MIB)
    versions = [output_of(daemon, 2 * MIB, store="x") for _ in range(20)]
    assert [is_kept(daemon, url) for url in [old, *versions[-5:]]] == [True, False, True, True, True, True]
    assert memory(daemon) == (10 * MIB, 8 * MIB)


@pytest.mark.parametrize("outputs", [200, 0])
def test_a_worker_restarts_though_outputs_and_idle_clients_want_every_descriptor(start, outputs):
    daemon = start("--client-timeout", 1000, launcher=("prlimit", "--nofile=256"))
    daemon.run(**SMALL_JOB)
    urls = [output_of(daemon, 70_000) for _ in range(outputs)]
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(daemon)) for _ in range(260 - outputs)]
        assert select.select(idle, [], [], 60)[0]
        os.kill(daemon.workers()[0], signal.SIGKILL)
        urls.append(output_of(daemon, 70_000))
        assert daemon.device()["restarts"] == 1
        assert all(is_kept(daemon, url) for url in urls[-150:])
