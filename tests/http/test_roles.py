"""--tokens: what each role may do, and tokens that come and go."""

import json
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from contract import DESCRIPTION
from harness import BINARY, File, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, read_response

TOKENS = "# who\n\nadmin A-secret\r\nread\tR-secret  the monitor \ncall C-secret shop\ncall D-secret\n"
OPEN = {"GET /", "GET /healthz", "GET /readyz"}
ROWS = {
    "read": {
        *(
            "GET /v1/devices",
            "GET /v1/devices/{id}",
            "GET /v1/ops",
            "GET /v1/arrays",
            "GET /v1/arrays/{name}",
        ),
        *(
            "GET /v1/jobs",
            "GET /metrics",
            "GET /openapi.json",
            "GET /v1/functions",
            "GET /v1/functions/{name}",
        ),
        "GET /v1/access",
    },
    "call": {
        *(
            "GET /v1/jobs/{id}",
            "DELETE /v1/jobs/{id}",
            "GET /v1/jobs/{id}/outputs/{name}",
            "GET /openapi.json",
        ),
        *("GET /v1/functions", "GET /v1/functions/{name}", "POST /v1/functions/{name}"),
        "GET /v1/access",
    },
}
METHODS = ("GET", "PUT", "POST", "DELETE", "PATCH")


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def tokens(tmp_path):
    file = tmp_path / "tokens"
    file.write_text(TOKENS)
    return file


def reload(daemon, file, text):
    before = daemon.log().count("SIGHUP")
    file.write_text(text)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.log().count("SIGHUP") > before)


def test_every_route_by_every_role(start, tokens):
    daemon = start(*NO_DEVICE, "--tokens", tokens, "--token", "released")
    holders = {"A-secret": "admin", "released": "admin", "R-secret": "read", "C-secret": "call", "": None}
    for token, role in holders.items():
        assert not role or daemon.get("/v1/access", bearer(token)).ok() == {"role": role}
    tried = set()
    for pattern, operations in DESCRIPTION["paths"].items():
        path = re.sub(r"\{\w+\}", "0", pattern)
        # The daemon's own table says which methods the path has.
        methods = daemon.request("PATCH", path, headers=bearer("released")).headers["Allow"].split(", ")
        assert set(methods) - {"HEAD"} == {method for method in METHODS if method.lower() in operations}
        for method in methods:
            route = f"{method.replace('HEAD', 'GET')} {pattern}"
            tried.add(route)
            allowed = {role for role, row in ROWS.items() if route in row}
            assert set(operations[route.split()[0].lower()].get("x-roles", [])) == allowed, route
            for token, role in holders.items():
                status = daemon.request(method, path, headers=bearer(token) if token else {}).status
                may = route in OPEN or role in allowed | {"admin"}
                expected = None if may else 403 if role else 401
                assert (status if status in (401, 403) else None) == expected, (method, path, role)
    assert tried > ROWS["read"] | ROWS["call"] | OPEN

    log = daemon.log()
    assert re.search(r"GET /metrics 200 \S+ by 'the monitor'\n", log)
    assert re.search(r"POST /v1/jobs 403 \S+ forbidden by 'shop'\n", log)
    assert "secret" not in log


def test_a_refused_body_is_never_read(start, tokens):
    daemon = start(*NO_DEVICE, "--tokens", tokens)
    request = head("PUT", "/v1/arrays/x", "Authorization: Bearer R-secret", "Content-Length: 1000000")
    with connect(daemon, request) as connection:
        refused = read_response(connection, "PUT", "/v1/arrays/x").problem(403, "forbidden")
    assert "role admin, and this one's is read" in refused["detail"]


def test_sighup_revokes_and_grants_at_once(start, tokens):
    daemon = start(*NO_DEVICE, "--tokens", tokens)
    upload = head("PUT", "/v1/arrays/x", "Authorization: Bearer A-secret", "Content-Length: 6")
    open_connection = daemon.connect()

    def status_on_open_connection():
        open_connection.request("GET", "/v1/arrays", headers=bearer("R-secret"))
        reply = open_connection.getresponse()
        reply.read()
        return reply.status

    assert status_on_open_connection() == 200
    with connect(daemon, upload) as uploading:
        uploading.sendall(b"[1, ")
        reload(daemon, tokens, "read new\nread C-secret\n")
        uploading.sendall(b"2]")
        read_response(uploading, "PUT", "/v1/arrays/x").problem(401, "unauthorized")
    assert status_on_open_connection() == 401
    open_connection.close()
    for token in "new", "C-secret":
        assert daemon.get("/v1/arrays", bearer(token)).ok() == {"arrays": []}

    reload(daemon, tokens, "read other\nhidden admin\n")
    assert "the old tokens still hold. Line 2 of" in daemon.log()
    assert "hidden" not in daemon.log()
    daemon.get("/v1/arrays", bearer("new")).ok()
    daemon.get("/v1/arrays", bearer("other")).problem(401, "unauthorized")

    reload(daemon, tokens, "")
    for headers in bearer("new"), {}:
        daemon.get("/v1/arrays", headers).problem(401, "unauthorized")


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("root hidden", [], "Line 1 of .* admin, read or call"),
        ("\nread", [], "Line 2 of .* needs a token"),
        ("admin # to come", [], "needs a token"),
        ("read hidden\ncall hidden", [], "Line 2 of .* already in use"),
        ("read hidden", ["--token", "hidden"], "already in use"),
        ("read hidden", ["--no-auth"], "exclude each other"),
        (None, [], "Cannot read"),
    ],
)
def test_a_bad_file_stops_the_start(tmp_path, text, flags, message):
    if text:
        (tmp_path / "tokens").write_text(text)
    command = [BINARY, "--port", "0", "--tokens", tmp_path / "tokens", *flags]
    ended = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert ended.returncode == 2
    assert re.search(message, ended.stderr)
    assert "hidden" not in ended.stderr.replace(str(tmp_path), "")


def test_others_see_that_jobs_ran_but_not_what_they_were(start, tokens):
    daemon = start("--tokens", tokens, token="A-secret")
    daemon.put("hush", b"[1, 2]").ok(201)
    source = 'kernel void hush_k(global int* y) { y[0] = 1; printf("hush"); }'
    kernel = {"op": "kernel", "source": source, "args": {"y": {"out": 1, "expect": [7654321]}}}
    first = daemon.run(**SMALL_JOB, label="nightly")
    daemon.run(op="eval", expr="sum(hush)", store="hush_sum", args={"hush_unused": 1})
    daemon.run(**kernel, steps=[{"kernel": "hush_k", "global": 1}])
    daemon.post({**kernel, "global": 1, "strict": True}).problem(422, "mismatch")
    daemon.post({**kernel, "global": 1, "sweep": {"defines": {"hush": [1]}}}).ok()
    daemon.post({"op": "kernel", "source": "hush"}).problem(422, "build_failed")

    whole, shown = (daemon.get("/v1/jobs", bearer(token)).ok()["jobs"] for token in ("A-secret", "R-secret"))
    assert all("hush" in json.dumps(job) for job in whole[:-1])
    assert "hush" not in json.dumps(shown)
    assert "765432" not in json.dumps([{**job, "profile": None} for job in shown])
    assert [(job["id"], job["status"]) for job in shown] == [(job["id"], job["status"]) for job in whole]
    assert (shown[0]["error"]["code"], shown[-1]["label"]) == ("build_failed", "nightly")
    assert shown[3]["verification"] == {"passed": False, "compared": 1, "mismatches": 1}

    path = f"/v1/jobs/{first['id']}"
    for method, route in ("GET", path), ("GET", path + "/outputs/result"), ("DELETE", path):
        daemon.request(method, route, headers=bearer("C-secret")).problem(404, "not_found")
    daemon.get(path).ok()


HUSH = {
    "op": "kernel",
    "source": """kernel void hush_k(global const int* hush_t, global const uint* at, global int* y) {
        y[0] = hush_t[at[0]]; printf("hush"); }""",
    "args": {
        "hush_t": {"array": "hush"},
        "at": {"input": {"dtype": "uint32", "shape": [1]}},
        "y": {"out": 1, "store": "hush_last", "expect": {"expr": "hush_t[:1]"}},
    },
    "global": 1,
    "require": ["max(at) < len(hush_t)"],
}
ECHO = {"op": "eval", "expr": "x + 0", "args": {"x": {"input": {"dtype": "int32"}}}}


def test_a_caller_gets_its_results_and_nothing_else(start, tokens):
    daemon = start("--tokens", tokens, token="A-secret")
    daemon.put("hush", b"[7, 8]", "?dtype=int32").ok(201)
    daemon.define("pick", **HUSH).ok(201)
    mine, seen = bearer("C-secret"), []

    def call(inputs, **headers):
        seen.append(daemon.call("pick", inputs, headers={**mine, **headers}))
        return seen[-1]

    job = call({"at": [1]}).ok()
    assert (job["function"], job["outputs"]["y"]["data"], job["verification"]["passed"]) == (
        "pick",
        [8],
        False,
    )
    assert call({"at": [2]}).problem(422, "invalid")["field"] == "require.0"
    assert "shape [1]" in call({"at": [0, 0]}).problem(422, "invalid")["detail"]
    assert "-1" in call({"at": [-1]}).problem(422, "invalid")["detail"]
    for indirect in {"array": "any"}, {"generate": "range", "n": 1}, File(b'{"array": "any"}'):
        assert call({"at": indirect}).problem(403, "forbidden")["field"] == "at"
    queued = call({"at": [0]}, Prefer="respond-async").ok(202)

    for path in f"/v1/jobs/{queued['id']}?wait=60", job["outputs"]["y"]["url"]:
        seen.append(daemon.get(path, mine))
        seen[-1].ok()
        daemon.get(path, bearer("D-secret")).problem(404, "not_found")
    assert "hush" in daemon.get(f"/v1/jobs/{job['id']}").ok()["stdout"]
    daemon.request("DELETE", f"/v1/jobs/{job['id']}", headers=bearer("D-secret")).problem(404, "not_found")
    assert daemon.request("DELETE", f"/v1/jobs/{job['id']}", headers=mine).status == 204

    daemon.delete("/v1/arrays/hush")
    call({"at": [0]}).problem(404, "not_found")
    seen += [daemon.get(path, mine) for path in ("/v1/functions", "/v1/functions/pick", "/openapi.json")]
    seen.append(daemon.get("/v1/jobs", bearer("R-secret")))
    assert [response.body for response in seen if b"hush" in response.body] == []


def test_a_token_revoked_among_calls_fails_at_once(start, tokens):
    daemon = start("--tokens", tokens, token="A-secret")
    daemon.define("echo", **ECHO).ok(201)
    revoked, statuses = threading.Event(), {"C-secret": [], "D-secret": []}

    def keep_calling(token):
        calls_since = 0
        while calls_since < 10:
            too_late = revoked.is_set()
            status = daemon.call("echo", {"x": 1}, headers=bearer(token)).status
            assert status in ({200} if token == "D-secret" else {401} if too_late else {200, 401})
            statuses[token].append(status)
            calls_since += too_late

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(keep_calling, token) for token in statuses]
        try:
            wait_until(lambda: len(statuses["C-secret"]) >= 10)
            reload(daemon, tokens, TOKENS.replace("call C-secret shop\n", ""))
        finally:
            revoked.set()
        for caller in callers:
            caller.result()
    assert statuses["C-secret"][0] == 200
    assert statuses["C-secret"] == sorted(statuses["C-secret"])
