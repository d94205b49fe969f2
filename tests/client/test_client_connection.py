"""The client when the way to the daemon is not smooth. A relay on loopback stands between them."""

import contextlib
import http.server
import json
import os
import signal
import socket
import threading
from pathlib import Path

import clserve
import numpy as np
import pytest
from harness import wait_until
from samples import LONG_JOB, jobs_of, write


class Relay(http.server.BaseHTTPRequestHandler):
    """Serves the daemon under /gpu. The server's `tricks` take over the next requests, one each."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.client_address[1]))
        (self.server.tricks.pop(0) if self.server.tricks else Relay.pass_on)(self)

    do_GET = do_PUT = do_POST = do_DELETE = serve

    def ask(self):
        assert self.path.startswith("/gpu/v1/")
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        return self.server.upstream.request(self.command, self.path[4:], self.body or None, headers)

    def answer(self, status, headers, body, cut=0):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) - cut])
        self.close_connection = cut > 0

    def pass_on(self, cut=0, meanwhile=lambda: None):
        response = self.ask()
        meanwhile()
        self.answer(response.status, response.headers, response.body, cut)

    def lose_the_answer(self):
        self.ask()
        self.close_connection = True

    def log_message(self, *_):
        pass


@pytest.fixture
def relay(daemon):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream, server.seen, server.tricks = daemon, [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with clserve.connect(f"http://127.0.0.1:{server.server_port}/gpu/") as server.gpu:
            yield server
        server.shutdown()


def refusal(status, after="0", **more):
    headers = {"Content-Type": "application/problem+json", "Retry-After": after}
    problem = {
        "code": "queue_full" if status == 429 else "no_device",
        "status": status,
        "detail": "No.",
        **more,
    }
    return lambda relay: relay.answer(status, headers, json.dumps(problem).encode())


def gateway(status, **headers):
    return lambda relay: relay.answer(status, {"Retry-After": "0", **headers}, b"<h1>Sorry</h1>")


def test_all_goes_over_one_connection(relay):
    relay.gpu.arrays["a"] = np.arange(1 << 19)
    assert relay.gpu.eval("a + b", b=np.ones(1 << 19))[-1] == 1 << 19
    assert relay.gpu.arrays.get("missing") is None
    del relay.gpu.arrays["a"]
    assert relay.gpu.devices()
    assert len({port for _, port in relay.seen}) == 1


def test_a_refused_request_is_sent_again_whole(relay):
    relay.tricks += [refusal(429), refusal(503, "Thu, 01 Jan 2015 00:00:00 GMT"), gateway(429)]
    np.save("b.npy", np.ones(1 << 18))
    assert relay.gpu.eval("sum(a + b)", a=np.ones(1 << 18), b=Path("b.npy")) == 1 << 19
    assert [method for method, _ in relay.seen].count("POST") == 4


@pytest.mark.parametrize(
    "trick, error, words",
    [
        (refusal(503, job="accepted"), clserve.Problem, "no_device"),
        (refusal(429, "3600"), clserve.Problem, "queue_full"),
        (refusal(429, "soon"), clserve.Problem, "queue_full"),
        (gateway(503), clserve.Problem, "foreign_answer.*503"),
        (gateway(200), clserve.Problem, "not as clserve does"),
        (gateway(307, Location="/gpu/elsewhere"), clserve.Problem, "points to /gpu/elsewhere"),
        (Relay.lose_the_answer, clserve.Unreachable, "may have taken effect"),
        (lambda relay: relay.pass_on(cut=5), clserve.Unreachable, "may have taken effect"),
    ],
)
def test_what_is_never_sent_again(relay, trick, error, words):
    relay.tricks.append(trick)
    with pytest.raises(error, match=words):
        relay.gpu.arrays.append("log", [1])
    assert len(relay.seen) == 1
    assert relay.gpu.arrays.get("log", np.ones(1)).tolist() == [1]


def test_a_get_is_safe_to_repeat(relay):
    relay.tricks += [Relay.lose_the_answer, gateway(503)]
    assert relay.gpu.devices()[0]["id"] == 0


def test_a_download_that_breaks_off_replaces_nothing(relay):
    relay.gpu.arrays["a"] = np.arange(1 << 17)
    old = write("a.npy", "precious")
    relay.tricks += [lambda relay: relay.pass_on(cut=8)] * 2
    with pytest.raises(clserve.Unreachable):
        relay.gpu.arrays.save("a", old)
    with pytest.raises(clserve.Unreachable):
        relay.gpu.arrays["a"]
    assert (os.listdir(), old.read_text()) == (["a.npy"], "precious")


def test_ctrl_c_before_the_job_s_id_is_known_still_cancels_it(relay, daemon):
    def press():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    relay.tricks.append(lambda relay: relay.pass_on(meanwhile=press))
    with pytest.raises(KeyboardInterrupt):
        relay.gpu.run(LONG_JOB, label="early")
    assert daemon.wait(jobs_of(daemon, "label=early")[0]["id"])["status"] == "cancelled"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_full_queue_is_waited_out(start):
    daemon = start("--max-queue", 1)
    with clserve.connect(daemon.url, retry_seconds=0) as hasty:
        blockers = []
        with pytest.raises(clserve.Problem, match="queue_full"):
            while True:
                blockers.append(hasty.submit(LONG_JOB))
                if len(blockers) == 1:
                    wait_until(lambda: blockers[0].refresh().json.get("progress"))

        def make_room():
            wait_until(lambda: daemon.log().count(" 429 ") > 1)
            for job in blockers:
                job.cancel()

        helper = threading.Thread(target=make_room)
        helper.start()
        with clserve.connect(daemon.url, retry_seconds=120) as patient:
            assert patient.run(op="sum", a=[1, 2]).result == 3
        helper.join()


def test_refusals_reach_a_client_that_is_still_sending(start, monkeypatch):
    daemon = start("--token", "right", "--max-body", "1MiB")
    monkeypatch.setenv("CLSERVE_TOKEN", "right\n")
    for token, code in (("wrong", "unauthorized"), (None, "too_large")):
        with clserve.connect(daemon.url, token) as gpu, pytest.raises(clserve.Problem, match=code):
            gpu.arrays["a"] = np.zeros(1 << 23)


def test_nothing_listens():
    with contextlib.closing(socket.socket()) as mine:
        mine.bind(("127.0.0.1", 0))
        with pytest.raises(clserve.Unreachable, match="Cannot connect.*refused"):
            clserve.connect(f"127.0.0.1:{mine.getsockname()[1]}").devices()


def test_addresses(monkeypatch):
    """Nothing is sent to any of them."""
    monkeypatch.delenv("CLSERVE_URL", raising=False)
    for given, url in {
        None: "http://127.0.0.1:8642",
        "board": "http://board:8642",
        "[::1]:80": "http://[::1]:80",
        "https://example.org/gpu/": "https://example.org/gpu",
    }.items():
        assert clserve.connect(given).url == url
    for url, token in [("ftp://a", ""), ("a:b", ""), (":1", ""), ("a/#token=secret", ""), ("a", "secret\rx")]:
        with pytest.raises(ValueError) as raised:
            clserve.connect(url, token)
        assert "secret" not in str(raised.value)
