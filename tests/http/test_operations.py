"""What operators and newcomers rely on: metrics, the log, the API's description and the examples."""

import os
import re
import subprocess

import pytest
from contract import DESCRIPTION, check_response
from harness import ROOT, Response, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, metrics, occupy, paused, read_to_end


def test_metrics_count_what_happened(start):
    daemon = start()
    daemon.run(**SMALL_JOB, rebuild=True)
    daemon.run(**SMALL_JOB)
    daemon.post({"op": "sum", "a": [2**63 - 1, 1]}).problem(422, "overflow")
    daemon.put("x", b"[1, 2]")
    for stranger in "/stranger", "/v1/arrays/stranger", '/v1/jobs/stranger"%0a':
        daemon.get(stranger)
    daemon.post({"op": "stranger"})

    device = f'{{device="{daemon.device()["id"]}"}}'
    found = metrics(daemon)
    expected = {
        'clserve_jobs_total{op="vector_add",status="done"}': 2,
        'clserve_jobs_total{op="sum",status="failed"}': 1,
        'clserve_job_duration_seconds_bucket{op="vector_add",le="+Inf"}': 2,
        'clserve_kernel_duration_seconds_count{op="vector_add"}': 2,
        'clserve_http_requests_total{method="POST",route="/v1/jobs",status="422"}': 2,
        'clserve_http_requests_total{method="GET",route="/v1/arrays/{name}",status="404"}': 1,
        'clserve_http_requests_total{method="other",route="other",status="404"}': 1,
        'clserve_program_cache_hits_total{tier="memory"}': 1,
        "clserve_stored_array_bytes": 16,
        "clserve_worker_restarts_total" + device: 0,
        "clserve_device_up" + device: 1,
    }
    assert {name: found.get(name) for name in expected} == expected
    assert found["clserve_program_cache_misses_total"] >= 1
    assert not any("stranger" in name for name in found)
    with paused(daemon):
        occupy(daemon)
        daemon.submit(**SMALL_JOB)
        wait_until(lambda: metrics(daemon)["clserve_queue_depth" + device] == 1)


@pytest.mark.pocl
def test_promtool_accepts_the_metrics(daemon):
    daemon.run(**SMALL_JOB)
    path = {"PATH": f"{ROOT}/build/tools:{os.environ['PATH']}"}
    subprocess.run(["promtool", "check", "metrics"], input=daemon.get("/metrics").body, env=path, check=True)


def test_each_request_is_one_line_of_the_log(start):
    daemon = start(*NO_DEVICE)
    before = len(daemon.log())
    daemon.get("/healthz")
    daemon.get("/v1/arrays/a%0Ab?format=secret")
    with connect(daemon, b"GET /\x1b[2J\rforged HTTP/1.0\r\n\r\n") as connection:
        read_to_end(connection)
    lines = daemon.log()[before:].splitlines()
    assert [re.sub(r"^\S+Z | [\d.]+ms", "", line) for line in lines] == [
        "info 127.0.0.1 GET /healthz 200",
        "info 127.0.0.1 GET /v1/arrays/a%0Ab 404 not_found",
        r"info 127.0.0.1 GET /\x1b[2J\x0dforged 404 not_found",
    ]

    quiet = start(*NO_DEVICE, "--log-level", "WARNING")
    quiet.get("/healthz")
    assert "/healthz" not in quiet.log()


def test_the_description_is_served_and_has_each_route_s_methods(daemon):
    assert daemon.get("/openapi.json").ok() == DESCRIPTION
    for pattern, operations in DESCRIPTION["paths"].items():
        allowed = daemon.request("PATCH", re.sub(r"\{\w+\}", "x", pattern)).headers["Allow"]
        assert set(allowed.lower().split(", ")) - {"head"} == operations.keys() - {"parameters"}


@pytest.mark.pocl
def test_a_validator_accepts_the_description():
    subprocess.run([ROOT / "node_modules/.bin/validate-api", ROOT / "docs/openapi.json"], check=True)


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (b'"id"', b'"extra":1,"id"'),
        (b'"done"', b'"finished"'),
        (b'"device_name"', b'"gone"'),
        (b"33]", b"null]"),
    ],
)
def test_the_contract_check_notices_a_departure(daemon, right, wrong):
    import jsonschema

    response = daemon.post(SMALL_JOB)
    with pytest.raises(jsonschema.ValidationError):
        check_response(
            "POST", "/v1/jobs", Response(200, response.headers, response.body.replace(right, wrong))
        )


@pytest.mark.pocl
def test_the_curl_example(start):
    daemon = start("--token", "t")
    env = {**os.environ, "CLSERVE_URL": daemon.url, "CLSERVE_TOKEN": "t", "no_proxy": "*"}

    tour = subprocess.check_output([ROOT / "examples/curl.sh"], env=env, text=True).splitlines()
    assert '"data":[11,22,33]' in tour[1]
    assert [line for line in tour if line[0] not in "#{"] == ["0.6", "2", "0.3", "21.0"]
    assert '"data":[999998.5,999999.5]' in tour[-1]
