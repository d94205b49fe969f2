"""The token, Origin and Host."""

import re
import socket
import stat
import subprocess

import pytest
from harness import ROOT
from wire import NO_DEVICE, SMALL_JOB, connect, head, read_response

ANDROID = {"ANDROID_ROOT": "/system"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_token_guards_all_but_the_probes_and_the_dashboard(start):
    token = "s3cret%41/+="
    daemon = start(*NO_DEVICE, "--token", token)
    daemon.get("/healthz").ok()
    daemon.get("/readyz").problem(503, "no_device")
    assert daemon.get("/").status == 200
    for path in "/v1/jobs", "/v1/arrays", "/v1/devices", "/v1/programs", "/metrics", "/openapi.json":
        refused = daemon.get(path)
        refused.problem(401, "unauthorized")
        assert refused.headers["WWW-Authenticate"] == "Bearer"
        assert daemon.get(path, bearer(token)).status == 200
    for path in "/v1/doctor", "/unknown", "/healthz/../v1/jobs", f"/v1/jobs?token={token}":
        daemon.get(path).problem(401, "unauthorized")
    for wrong in "", token[:-1], token + "x", token * 2, token.upper(), token.replace("%41", "A"):
        daemon.post(SMALL_JOB, headers=bearer(wrong)).problem(401, "unauthorized")
    daemon.get("/v1/jobs", {"Authorization": token}).problem(401, "unauthorized")
    daemon.get("/v1/jobs", {"Authorization": f"bearer  {token}", "Host": "any.example"}).ok()
    assert "s3cret" not in daemon.log()

    # No byte of the body is ever sent.
    with connect(daemon, head("PUT", "/v1/arrays/x", "Content-Length: 1000000")) as connection:
        read_response(connection, "PUT", "/v1/arrays/x").problem(401, "unauthorized")


def test_on_android_it_makes_a_token_and_keeps_it(start, tmp_path):
    first = start(*NO_DEVICE, env=ANDROID)
    file = tmp_path / "state/clserve/token"
    token = file.read_text().strip()
    assert re.fullmatch("[0-9a-f]{32}", token)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert f"{first.url}/#token={token}" in first.log()
    for daemon in first, start(*NO_DEVICE, env=ANDROID):
        daemon.get("/v1/jobs").problem(401, "unauthorized")
        daemon.get("/v1/jobs", bearer(token)).ok()


def test_a_token_that_cannot_be_saved_still_guards(start):
    daemon = start(*NO_DEVICE, env={**ANDROID, "XDG_STATE_HOME": "/dev/null/state"})
    assert "cannot be saved" in daemon.log()
    daemon.get("/v1/jobs").problem(401, "unauthorized")
    daemon.get("/v1/jobs", bearer(re.search(r"#token=(\w+)", daemon.log())[1])).ok()


def test_no_auth_opts_out_and_overrules_a_weaker_source(start):
    daemon = start(*NO_DEVICE, "--no-auth", env={**ANDROID, "CLSERVE_TOKEN": "s3cret"})
    daemon.get("/v1/jobs").ok()
    assert "--no-auth" in daemon.log()


def test_hosts(start):
    daemon = start(*NO_DEVICE, "--allow-host", "GPU.example.org", "--allow-host", "lab")
    names = ["LOCALHOST:1", "localhost.", "192.0.2.7", "[::1]:8642", "gpu.example.org:80", "lab"]
    for host in [*names, socket.gethostname()]:
        daemon.get("/v1/jobs", {"Host": host}).ok()
    for host in "example.org", "localhost.example.org", "127.0.0.1.example.org", "[::1].example.org":
        assert "--allow-host" in daemon.get("/v1/jobs", {"Host": host}).problem(403, "forbidden")["detail"]
        daemon.get("/", {"Host": host}).problem(403, "forbidden")


def test_origins(start):
    env = {"CLSERVE_ALLOW_ORIGIN": "http://localhost:3000/, https://Lab.example.org:443"}
    daemon = start(*NO_DEVICE, "--token", "t", env=env)

    def cors(response):
        return {name: value for name, value in response.headers.items() if name.startswith("Access-Control")}

    own = daemon.get("/v1/jobs", {"Origin": daemon.url, **bearer("t")})
    assert (own.status, cors(own)) == (200, {})
    daemon.get(
        "/v1/jobs", {"Origin": "https://gpu.example.org", "Host": "gpu.example.org", **bearer("t")}
    ).ok()

    for origin in "null", "http://127.0.0.1:1", "http://lab.example.org", daemon.url + ".example.org":
        for method in "POST", "OPTIONS":
            refused = daemon.request(method, "/v1/jobs", headers={"Origin": origin, **bearer("t")})
            assert "--allow-origin" in refused.problem(403, "forbidden")["detail"]
            assert cors(refused) == {}

    for origin in "http://localhost:3000", "https://lab.example.org":
        asking = {"Origin": origin, "Access-Control-Request-Method": "PUT"}
        preflight = daemon.request("OPTIONS", "/v1/arrays/x", headers=asking)
        assert preflight.status == 204
        assert "PUT" in cors(preflight)["Access-Control-Allow-Methods"]
        allowed = set(cors(preflight)["Access-Control-Allow-Headers"].split(", "))
        assert {"Authorization", "If-Match", "If-None-Match"} <= allowed
        without_token = daemon.get("/v1/jobs", {"Origin": origin})
        without_token.problem(401, "unauthorized")
        assert cors(without_token)["Access-Control-Allow-Origin"] == origin
        exposed = set(cors(without_token)["Access-Control-Expose-Headers"].split(", "))
        assert {"Location", "ETag", "Clserve-Instance", "Clserve-Verification"} <= exposed


def test_no_kernels(start):
    daemon = start("--no-kernels")
    refused = daemon.post({"op": "kernel", "source": "kernel void f() {}"}).problem(403, "forbidden")
    assert "--no-kernels" in refused["detail"]
    assert daemon.run(**SMALL_JOB)["result"]["data"] == [11, 22, 33]


def test_the_dashboard_s_files(daemon):
    kinds = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    files = [file for file in (ROOT / "web").rglob("*") if file.suffix in kinds]
    assert ROOT / "web/index.html" in files
    for file in files:
        path = "/" + file.relative_to(ROOT / "web").as_posix().removesuffix("index.html")
        response = daemon.get(path)
        assert response.body == file.read_bytes()
        assert response.headers.get_content_type() == kinds[file.suffix]
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "default-src 'self';" in response.headers["Content-Security-Policy"]
        assert daemon.get(path, {"If-None-Match": response.headers["ETag"]}).status == 304
    assert daemon.get("/", {"If-None-Match": '"other"'}).status == 200


@pytest.mark.pocl
def test_from_another_network_namespace_curl_needs_the_token(start, tmp_path):
    daemon = start("--host", "0.0.0.0", launcher=("unshare", "--map-root-user", "--net"))
    assert daemon.banner == f"listening on http://0.0.0.0:{daemon.port}\n"
    script = f"""
        ip link add client type veth peer name board netns {daemon.process.pid}
        ip address add 192.0.2.2/24 dev client
        ip link set client up
        nsenter -t {daemon.process.pid} --net ip address add 192.0.2.1/24 dev board
        nsenter -t {daemon.process.pid} --net ip link set board up
        for token in wrong $(cat {tmp_path}/state/clserve/token); do
          curl -sS --noproxy '*' -w '%{{http_code}}\\n' --oauth2-bearer $token \\
            '192.0.2.1:{daemon.port}/v1/jobs?format=csv' -d '{{"op":"vector_add","a":[40],"b":[2]}}'
        done
    """
    enter = ["nsenter", "-t", str(daemon.process.pid), "--user", "--preserve-credentials", "unshare", "--net"]
    printed = subprocess.check_output([*enter, "sh", "-ec", "PATH=$PATH:/usr/sbin" + script], text=True)
    problem, *rest = printed.splitlines()
    assert '"unauthorized"' in problem
    assert rest == ["401", "42", "200"]
    assert "192.0.2.2 POST /v1/jobs 200" in daemon.log()
