"""HTTP itself: routing, framing, and the errors that the library would otherwise answer in its own way."""

import gzip
import json
import ssl
import time
from email.utils import parsedate_to_datetime

import numpy as np
import pytest
from harness import multipart
from wire import SMALL_JOB, connect, head, read_response, read_to_end

JOB_TEXT = json.dumps(SMALL_JOB).encode()
JOB_IN_CHUNKS = b"".join(b"1\r\n%c\r\n" % byte for byte in JOB_TEXT) + b"0\r\n\r\n"


def test_an_unknown_path_gets_the_nearest_route(daemon):
    for path, meant in ("/v1/job", "/v1/jobs"), ("/jobs", "/v1/jobs"), ("/v1/array/wave", "/v1/arrays/wave"):
        assert f"Did you mean '{meant}'?" in daemon.get(path).problem(404, "not_found")["detail"]
    for path in "/v1/jobs/", "/v1/arrays/a/b", "/../LICENSE", "/%ff%00", "/" + "a" * 8000:
        daemon.get(path).problem(404, "not_found")


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("PUT", "/v1/jobs", {"GET", "HEAD", "POST"}),
        ("PATCH", "/v1/arrays/x", {"GET", "HEAD", "PUT", "POST", "DELETE"}),
        ("PATCH", "/v1/jobs/x", {"GET", "HEAD", "DELETE"}),
        ("OPTIONS", "/healthz", {"GET", "HEAD"}),
        ("TRACE", "/", {"GET", "HEAD"}),
    ],
)
def test_a_wrong_method_gets_the_right_ones(daemon, method, path, allowed):
    response = daemon.request(method, path, b"body")
    response.problem(405, "method_not_allowed")
    assert set(response.headers["Allow"].split(", ")) == allowed


@pytest.mark.parametrize(
    ("path", "field", "advice"),
    [
        ("/v1/jobs?limt=1", "limt", "'limit'"),
        ("/v1/jobs?limit=-1", "limit", "whole number"),
        ("/v1/jobs?limit=1&limit=2", "limit", "once"),
        ("/v1/jobs/x?wait=soon", "wait", "seconds"),
        ("/v1/jobs/x?wait=nan", "wait", "seconds"),
        ("/v1/devices?all", "all", "none"),
    ],
)
def test_a_bad_query_parameter_is_named(daemon, path, field, advice):
    problem = daemon.get(path).problem(422, "invalid")
    assert problem["field"] == field
    assert advice in problem["detail"]


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"hello\r\n\r\n", 400),
        (b"GET /a b HTTP/1.1\r\n\r\n", 400),
        (head("BREW", "/"), 400),
        (head("GET", "/healthz", "no colon"), 400),
        (head("GET", "/healthz", "Space : before the colon"), 400),
        (head("GET", "/healthz", "Folded: over", " two: lines"), 400),
        (head("GET", "/healthz", "Zero: \0"), 400),
        (b"GET /healthz HTTP/1.1\n\n", 400),
        (b"GET /healthz HTTP/1.1\r\nX: 1\nY: 2\r\n\r\n", 400),
        (
            head("POST", "/v1/jobs", f"Content-Length: %3{len(JOB_TEXT) // 10}{len(JOB_TEXT) % 10}")
            + JOB_TEXT,
            400,
        ),
        (head("POST", "/v1/jobs", "Transfer-Encoding: %63hunked") + JOB_IN_CHUNKS, 400),
        (head("POST", "/v1/jobs", *["Transfer-Encoding: chunked"] * 2) + JOB_IN_CHUNKS, 400),
        (head("POST", "/v1/jobs", "Content-Length: -1"), 400),
        (head("POST", "/v1/jobs", "Content-Length: 2x") + b"{}", 400),
        (head("POST", "/v1/jobs", "Content-Length: 2", "Content-Length: 3") + b"{}", 400),
        (head("POST", "/v1/jobs", "Content-Length: 2", "Transfer-Encoding: chunked") + b"0\r\n\r\n", 400),
        (head("POST", "/v1/jobs", "Transfer-Encoding: gzip, chunked") + b"0\r\n\r\n", 400),
        (head("POST", "/v1/jobs", "Transfer-Encoding: chunked") + b"xyz\r\n", 400),
        (head("POST", "/v1/jobs"), 400),
        (head("POST", "/v1/jobs", f"Content-Length: {2**64 + 2}") + b"{}", 413),
        (head("GET", "/" + "a" * 9000), 413),
        (head("GET", "/" + "a" * 100_000), 413),
        (head("GET", "/", *[f"X-{i}: {'a' * 1000}" for i in range(50)]), 413),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_broken_request_gets_a_problem(daemon, sent, status):
    with connect(daemon, sent) as connection:
        read_response(connection).problem(status, {400: "malformed", 413: "too_large"}[status])


@pytest.mark.parametrize(
    "hosts", [[], ["localhost", "localhost"], ["localhost", "127.0.0.1"], ["localhost, localhost"]], ids=str
)
def test_http_1_1_needs_exactly_one_host(daemon, hosts):
    lines = ["GET /healthz HTTP/1.1", *(f"Host: {host}" for host in hosts), "", ""]
    with connect(daemon, "\r\n".join(lines).encode()) as connection:
        assert "Host" in read_response(connection).problem(400, "malformed")["detail"]


def put_chunks(daemon, chunks):
    asking = head("PUT", "/v1/arrays/chunks?raw=true&dtype=uint8", "Transfer-Encoding: chunked")
    with connect(daemon, asking + chunks) as connection:
        return read_response(connection, "PUT", "/v1/arrays/chunks")


@pytest.mark.parametrize(
    "line",
    [b"0x16\r", b"16zz\r", b"+16\r", b" 16\r", b"16 1\r", b"16", b"16;a\rb\r", b"1" + b"0" * 14 + b"16\r"],
)
def test_a_chunk_s_size_is_bare_hexadecimal_on_a_line_of_its_own(daemon, line):
    refused = put_chunks(daemon, line + b"\n" + b"a" * 0x16 + b"\r\n0\r\n\r\n")
    assert "hexadecimal" in refused.problem(400, "malformed")["detail"]
    daemon.get("/v1/arrays/chunks").problem(404, "not_found")


def test_a_chunk_holds_no_more_than_its_size(daemon):
    put_chunks(daemon, b"1\r\nab\r\n0\r\n\r\n").problem(400, "malformed")


def test_a_broken_form_is_malformed(daemon):
    body, headers = multipart(SMALL_JOB)
    for broken, content_type in [
        (body[:-10], headers["Content-Type"]),
        (body, "multipart/form-data"),
        (body * 20_000, "multipart/form-data; boundary=another"),
    ]:
        problem = daemon.post(broken, headers={"Content-Type": content_type}).problem(400, "malformed")
        assert "boundary" in problem["detail"]


def test_a_compressed_body_is_refused(daemon):
    response = daemon.post(gzip.compress(JOB_TEXT), headers={"Content-Encoding": "gzip"})
    assert "uncompressed" in response.problem(400, "malformed")["detail"]


@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "/nowhere"), ("GET", "/healthz"), ("DELETE", "/v1/jobs/x"), ("PUT", "/v1/arrays/-")],
)
def test_an_unread_body_is_never_a_second_request(daemon, method, path):
    inner = head("GET", "/healthz")
    with connect(daemon, head(method, path, f"Content-Length: {len(inner)}") + inner) as connection:
        answered = read_to_end(connection)
    assert answered.count(b"HTTP/1.1 ") == 1
    assert b"Connection: close" in answered


def test_one_connection_carries_requests_of_every_kind_back_to_back(daemon):
    requests = [
        head("DELETE", "/v1/jobs/x"),
        head("POST", "/v1/jobs", f"Content-Length: {len(JOB_TEXT)}") + JOB_TEXT,
        head("POST", "/v1/jobs", "Content-Length: 1") + b"{",
        head("POST", "/v1/jobs", "Transfer-Encoding: chunked") + JOB_IN_CHUNKS + b"\r\n",
        *[head("HEAD", "/healthz")] * 150,
        head("GET", "/healthz", "Connection: Close"),
    ]
    with connect(daemon, b"".join(requests)) as connection:
        answers = read_to_end(connection).split(b"HTTP/1.1 ")[1:]
    assert [int(answer[:3]) for answer in answers] == [404, 200, 400, 200] + [200] * 151
    assert b"[11,22,33]" in answers[3]
    assert answers[4].endswith(b"\r\n\r\n")


def test_a_line_end_after_a_body_begins_no_request(start):
    daemon = start("--client-timeout", 0.5)
    sent = head("POST", "/v1/jobs", f"Content-Length: {len(JOB_TEXT)}") + JOB_TEXT + b"\r\n"
    with connect(daemon, sent) as connection:
        assert read_to_end(connection).count(b"HTTP/1.1 ") == 1


def test_expect_100_continue_is_granted_when_the_body_is_wanted(daemon):
    asking = head("POST", "/v1/jobs", f"Content-Length: {len(JOB_TEXT)}", "Expect: 100-continue")
    with connect(daemon, asking) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(JOB_TEXT)
        assert read_response(connection, "POST", "/v1/jobs").ok()["result"]["data"] == [11, 22, 33]


def test_headers_that_ask_for_more_change_nothing(daemon):
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "a" * 22 + "=="
    for headers in (
        upgrade,
        *({"Range": wanted} for wanted in ("bytes=0-3", "bytes=900-", "items=0-5")),
        *({"Accept": wanted} for wanted in ("application/json,", "json", "application/x-npy;q=0")),
        {"Accept-Encoding": "gzip"},
        {"Content-Encoding": "identity"},
        {"Cookie": "a" * 20_000},
        {f"X-{i}": "" for i in range(500)},
    ):
        assert daemon.post(SMALL_JOB, headers=headers).ok()["result"]["data"] == [11, 22, 33]


@pytest.mark.parametrize(
    ("accept", "answer"),
    [
        ("application/json, application/x-npy;q=0.5", "json"),
        ("application/x-npy;q=0.5, */*", "json"),
        ("application/x-npy; Q=0.5, application/*;q=0.6, */*;q=0.1", "json"),
        ("application/x-npy-other", "json"),
        ("application/json;q=0.1, */*", "json"),
        ("application/json;q=0.4, application/x-npy;q=0.5, */*", "x-npy"),
        ("application/json, application/x-npy", "x-npy"),
        ("application/x-npy;seq=0, text/html", "x-npy"),
    ],
)
def test_accept_s_weights_are_compared(daemon, accept, answer):
    response = daemon.post(SMALL_JOB, headers={"Accept": accept})
    assert (response.status, response.headers["Content-Type"]) == (200, f"application/{answer}")


@pytest.mark.parametrize("order", [1, -1])
def test_a_list_may_be_spread_over_several_headers(daemon, order):
    headers = ["Prefer: respond-async", "Connection: close", "Prefer: wait=1", "Connection: TE"][::order]
    length = [f"Content-Length: {len(JOB_TEXT)}"] * 2
    with connect(daemon, head("POST", "/v1/jobs", *headers, *length) + JOB_TEXT) as connection:
        answer = read_to_end(connection)
    assert answer.startswith(b"HTTP/1.1 202 ") and b"Connection: close" in answer


def test_an_address_may_have_the_form_that_proxies_get(daemon):
    for authority, status in ("localhost:1", 200), ("stranger.example", 403):
        with connect(daemon, head("GET", f"http://{authority}/v1/jobs?limit=0")) as connection:
            assert read_response(connection, "GET", "/v1/jobs").status == status


def test_nothing_follows_a_body_whose_framing_is_in_doubt(daemon):
    for asking in (
        head("POST", "/v1/jobs", "Transfer-Encoding: chunked", "Content-Length: 0"),
        b"POST /v1/jobs HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n",
    ):
        with connect(daemon, asking + JOB_IN_CHUNKS) as connection:
            assert read_response(connection, "POST", "/v1/jobs").headers["Connection"] == "close"


def test_chunks_may_have_extensions_and_trailers(daemon):
    signed = b"1;signature=" + b"a" * 64 + b"\r\n1\r\n"
    padded = b"000A \r\n0123456789\r\nb ; x\r\n0123456789\n\r\n"
    stored = put_chunks(daemon, signed * 10_000 + padded + b"0\r\nChecksum: 1\r\n\r\n")
    assert stored.ok(201)["shape"] == [10_021]
    daemon.delete("/v1/arrays/chunks")


def test_a_response_is_dated(daemon):
    before = int(time.time())
    assert before <= parsedate_to_datetime(daemon.get("/healthz").headers["Date"]).timestamp() <= time.time()


def test_a_tls_client_is_told_off_at_once(daemon):
    hello = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(
            ssl.MemoryBIO(), hello, server_hostname="localhost"
        ).do_handshake()
    with connect(daemon, hello.read()) as connection:
        assert "https://" in read_response(connection).problem(400, "malformed")["detail"]


def test_head_and_http_1_0_on_a_streamed_body(daemon):
    values = np.arange(100_000)
    daemon.put("streamed", values).ok(201)
    only_head = daemon.request("HEAD", "/v1/arrays/streamed?format=raw")
    assert (only_head.status, only_head.headers["Content-Length"]) == (200, str(values.nbytes))
    with connect(daemon, b"GET /v1/arrays/streamed HTTP/1.0\r\n\r\n") as connection:
        assert json.loads(read_to_end(connection).split(b"\r\n\r\n")[1])["data"] == values.tolist()
    daemon.delete("/v1/arrays/streamed")
