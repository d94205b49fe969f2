"""--max-body, --max-memory, and clients that are slow or idle."""

import contextlib
import json
import select
import subprocess

import numpy as np
import pytest
from harness import File, multipart, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, metrics, read_response, read_to_end

MIB = 2**20
RAW = "?raw=true&dtype=uint8"


def memory_used(daemon):
    return metrics(daemon)["clserve_memory_used_bytes"]


def test_max_body_holds_to_the_byte_however_the_body_is_sent(start):
    daemon = start(*NO_DEVICE, "--max-body", "1MiB")
    daemon.put("x", bytes(MIB), RAW).ok(201)
    daemon.put("x", iter([bytes(1024)] * 1024), RAW).ok()
    form, headers = multipart({"op": "sum", "a": File(bytes(MIB))})
    for response in (
        daemon.put("x", bytes(MIB + 1), RAW),
        daemon.put("x", iter([bytes(MIB), b"1"]), RAW),
        daemon.put("x", bytes(40 * MIB), RAW),
        daemon.request("POST", "/v1/jobs", iter([form]), headers),
    ):
        assert "--max-body" in response.problem(413, "too_large")["detail"]
    assert memory_used(daemon) == MIB

    for expect in [], ["Expect: 100-continue"]:
        with connect(
            daemon, head("PUT", "/v1/arrays/x", f"Content-Length: {2**32 + 3}", *expect)
        ) as connection:
            assert read_to_end(connection).startswith(b"HTTP/1.1 413 ")


@pytest.mark.pocl
def test_curl_shows_the_problem_of_a_refused_upload(start, tmp_path):
    daemon = start(*NO_DEVICE, "--max-body", "1MiB", "--token", "t")
    large = tmp_path / "large"
    with large.open("wb") as file:
        file.truncate(200 * MIB)
    for token, code in ("t", "too_large"), ("wrong", "unauthorized"):
        for header in "Expect: 100-continue", "Expect:", "Transfer-Encoding: chunked":
            command = ["curl", "-sS", "--noproxy", "*", "--oauth2-bearer", token, "-H", header, "-T", large]
            assert (
                json.loads(subprocess.check_output([*command, f"{daemon.url}/v1/arrays/x{RAW}"]))["code"]
                == code
            )


def test_outputs_are_evicted_oldest_first_and_stored_arrays_never(start):
    daemon = start("--max-memory", "10MiB")
    daemon.put("kept", bytes(3 * MIB), RAW).ok(201)
    job = {"op": "vector_add", "a": {"array": "kept"}, "b": 1}
    old, middle, new = (daemon.run(**job) for _ in range(3))

    assert daemon.get(old["result"]["url"]).problem(410, "gone")["job"] == old["id"]
    remembered = daemon.get(f"/v1/jobs/{old['id']}").ok()
    assert (remembered["status"], remembered["gone"], "head" in remembered["result"]) == ("done", True, False)

    # What cannot fit is refused before it is sent, and costs nobody an output.
    upload = head("PUT", "/v1/arrays/x" + RAW, f"Content-Length: {8 * MIB}", "Expect: 100-continue")
    with connect(daemon, upload) as connection:
        problem = read_response(connection, "PUT", "/v1/arrays/x").problem(507, "out_of_memory")
    assert "--max-memory" in problem["detail"]
    for kept in middle, new:
        assert daemon.get(kept["result"]["url"] + "?format=raw").body == b"\1" * (3 * MIB)

    daemon.put("x", iter([bytes(MIB)] * 8), RAW).problem(507, "out_of_memory")
    assert daemon.get("/v1/arrays/kept?format=raw").body == bytes(3 * MIB)
    for path in "/v1/arrays/kept", *(f"/v1/jobs/{ended['id']}" for ended in (middle, new)):
        daemon.delete(path)
    wait_until(lambda: memory_used(daemon) == 0)


def test_a_job_is_answered_beside_300_idle_and_slow_connections(start):
    daemon = start("--client-timeout", 1000)
    beginnings = [b"", b"GET /v1/jo", head("POST", "/v1/jobs", "Content-Length: 100") + b"{"]
    with contextlib.ExitStack() as stack:
        others = [stack.enter_context(connect(daemon, sent)) for sent in beginnings * 100]
        assert daemon.run(**SMALL_JOB)["result"]["data"] == [11, 22, 33]
        assert select.select(others, [], [], 0)[0] == []


def test_out_of_descriptors_the_longest_idle_connection_makes_room(start):
    daemon = start(
        *NO_DEVICE, "--client-timeout", 1000, launcher=("sh", "-c", 'ulimit -n 70 && exec "$0" "$@"')
    )
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(daemon)) for _ in range(75)]
        daemon.get("/healthz").ok()
        assert idle[0].recv(1) == b""
        closed = select.select(idle, [], [], 0)[0]
        assert closed == idle[: len(closed)]


def test_idle_trickling_and_deaf_clients_are_let_go(start):
    daemon = start(*NO_DEVICE, "--client-timeout", 0.5)
    with connect(daemon) as idle:
        for beginning in (
            b"GET /healthz HTTP/1.1\r\nX: ",
            head("PUT", "/v1/arrays/x", "Content-Length: 9999999"),
        ):
            with connect(daemon, beginning) as connection:
                while not select.select([connection], [], [], 0.05)[0]:
                    connection.sendall(b"1")
                assert "--client-timeout" in read_response(connection).problem(400, "malformed")["detail"]
        assert idle.recv(1) == b""

    daemon.put("x", b'{"generate":"fill","n":8000000,"value":0}').ok(201)
    with connect(daemon, head("GET", "/v1/arrays/x?format=raw")) as deaf:
        deaf.recv(1)
        daemon.delete("/v1/arrays/x")
        wait_until(lambda: memory_used(daemon) == 0)


def test_a_steady_upload_may_outlast_the_timeout(start):
    daemon = start(*NO_DEVICE, "--client-timeout", 2)
    with connect(daemon, head("PUT", "/v1/arrays/x" + RAW, "Content-Length: 50000")) as connection:
        for _ in range(25):
            select.select([connection], [], [], 0.1)
            connection.sendall(np.ones(2000, np.uint8))
        assert read_response(connection, "PUT", "/v1/arrays/x").ok(201)["shape"] == [50000]
