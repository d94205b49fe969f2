"""Stored arrays, jobs' outputs, and the forms in which both are read."""

import io
import socket
import subprocess

import numpy as np
import pytest
from harness import npy
from wire import SMALL_JOB, connect, head, read_response

KERNEL = "kernel void two(global int* x, global int* y) { x[0] = 1; y[0] = 2; }"


@pytest.fixture(autouse=True)
def leave_no_arrays(daemon):
    yield
    for array in daemon.get("/v1/arrays").ok()["arrays"]:
        daemon.delete(f"/v1/arrays/{array['name']}")


def test_an_array_s_life(daemon):
    created = daemon.put("grid", np.arange(12, dtype=np.int16).reshape(3, 4))
    described = {"name": "grid", "dtype": "int16", "shape": [3, 4], "bytes": 24, "head": list(range(8))}
    described["etag"] = daemon.get("/v1/arrays/grid").headers["ETag"]
    assert created.ok(201) == described
    assert created.headers["Location"] == "/v1/arrays/grid"
    assert described in daemon.get("/v1/arrays").ok()["arrays"]

    daemon.put("grid", b"[1, oops").problem(400, "malformed")
    assert daemon.run(op="sum", a={"array": "grid"})["result"]["data"] == 66
    assert daemon.put("grid", b"[1.5]").ok(200)["dtype"] == "float64"
    assert daemon.get("/v1/arrays/grid").ok() == {"dtype": "float64", "shape": [1], "data": [1.5]}

    assert daemon.delete("/v1/arrays/grid").status == 204
    for response in daemon.get("/v1/arrays/grid"), daemon.delete("/v1/arrays/grid"):
        response.problem(404, "not_found")
    assert "job" not in daemon.post({"op": "sum", "a": {"array": "grid"}}).problem(404, "not_found")


@pytest.mark.parametrize(("resume_at", "status", "data"), [("4", b"400", [9]), ("-", b"200", [1, 2, 3, 4])])
def test_an_upload_is_never_resumed_but_may_start_over(daemon, tmp_path, resume_at, status, data):
    daemon.put("rows", b"[9]").ok(201)
    (tmp_path / "rows.csv").write_text("1\n2\n3\n4\n")
    curl = ["curl", "-so", "answer", "-w", "%{http_code}", "-C", resume_at, "-T", "rows.csv"]
    assert subprocess.check_output([*curl, daemon.url + "/v1/arrays/rows"], cwd=tmp_path) == status
    assert daemon.get("/v1/arrays/rows").ok()["data"] == data


@pytest.mark.parametrize("part", ["bytes 0-3/8", "bytes 0-3/*", "bytes 0-7/8", "bytes */8"])
def test_no_other_part_of_a_body_is_taken_for_the_whole(daemon, part):
    headers = {"Content-Range": part}
    for response in daemon.put("rows", b"1\n2\n", headers=headers), daemon.post(SMALL_JOB, headers=headers):
        assert "Content-Range" in response.problem(400, "malformed")["detail"]


@pytest.mark.parametrize(
    ("body", "query", "dtype", "data"),
    [
        (b'{"generate":"range","n":3,"start":1}', "", "float32", [1, 2, 3]),
        (b'{"dtype":"uint8","data":[[1],[2]]}', "", "uint8", [[1], [2]]),
        (b"[1, 2]", "?dtype=float16", "float16", [1, 2]),
        (npy(np.array([1.0, 2.0])), "?dtype=int8", "int8", [1, 2]),
        (b"\1\0\2\0", "?raw=true&dtype=uint16", "uint16", [1, 2]),
    ],
)
def test_put_takes_every_form(daemon, body, query, dtype, data):
    daemon.put("x", body, query).ok(201)
    content = daemon.get("/v1/arrays/x").ok()
    assert (content["dtype"], content["data"]) == (dtype, data)


def test_put_shows_how_text_was_read(daemon):
    stored = daemon.put("x", b"Bench 3\ntime,Volts\n1,0.5\n2,1.5\n", "?column=volts").ok(201)
    assert (stored["head"], stored["column"], stored["skipped_lines"]) == ([0.5, 1.5], "Volts", 2)


def test_put_refuses_by_name(daemon):
    for name in "-x", ".x", "a%20b", "a%2Fb", "a%0d%0aX:1", "x" * 65:
        assert daemon.put(name, b"[1]").problem(422, "invalid")["field"] == "name"
    assert "column" in daemon.put("x", b"1\n2\n", "?colum=a").problem(422, "invalid")["detail"]
    as_form = daemon.put("x", b"--b--", headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert "curl -T" in as_form.problem(422, "invalid")["detail"]
    by_curl_d = daemon.put("x", b"1,23,4", headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert "curl" in by_curl_d.problem(422, "invalid")["detail"]


@pytest.mark.parametrize("rows", [3, 20_000])
def test_every_format_and_slice_reads_back_the_same(daemon, rows):
    values = np.random.default_rng(rows).normal(size=(rows, 5)).astype(np.float32)
    daemon.put("x", values).ok(201)
    url = "/v1/arrays/x"
    assert daemon.get(url + "?format=npy").array().tobytes() == values.tobytes()
    assert daemon.get(url, {"Accept": "application/x-npy"}).array().shape == values.shape
    assert daemon.get(url + "?format=raw").body == values.tobytes()
    assert np.array_equal(np.float32(daemon.get(url).ok()["data"]), values)
    csv = io.BytesIO(daemon.get(url + "?format=csv").body)
    assert np.array_equal(np.loadtxt(csv, np.float32, delimiter=","), values)

    for query, part in [
        ("offset=2&count=9", slice(2, 11)),
        ("offset=7", slice(7, None)),
        ("count=0", slice(0)),
        (f"offset=1&count={2**64 - 1}", slice(1, None)),
        (f"offset={2**64 - 1}", slice(0)),
    ]:
        assert np.array_equal(daemon.get(f"{url}?format=npy&{query}").array(), values.ravel()[part])
    assert daemon.get(url + "?format=xls").problem(422, "invalid")["field"] == "format"


def test_a_download_outlives_its_array(daemon):
    values = np.arange(4_000_000)
    daemon.put("x", values).ok(201)
    with connect(daemon, head("GET", "/v1/arrays/x?format=npy")) as connection:
        connection.recv(1, socket.MSG_PEEK)
        assert daemon.delete("/v1/arrays/x").status == 204
        assert np.array_equal(read_response(connection, "GET", "/v1/arrays/x").array(), values)


def test_an_upload_that_breaks_off_replaces_nothing(daemon):
    daemon.put("x", b"[7]").ok(201)
    with connect(daemon, head("PUT", "/v1/arrays/x", "Content-Length: 100") + b"1\n2\n") as connection:
        connection.shutdown(socket.SHUT_WR)
        read_response(connection, "PUT", "/v1/arrays/x").problem(400, "malformed")
    assert daemon.get("/v1/arrays/x").ok()["data"] == [7]


def test_inline_decides_between_data_and_head(daemon):
    def result(n, **fields):
        return daemon.run(op="vector_add", a=list(range(n)), b=[1] * n, **fields)["result"]

    assert result(4096)["data"] == list(range(1, 4097))
    assert result(50_000, inline=10**12)["data"] == list(range(1, 50_001))
    past = result(4097)
    assert ("data" in past, past["head"]) == (False, list(range(1, 9)))
    assert daemon.get(past["url"] + "?offset=4096").ok()["data"] == [4097]
    assert result(3, keep=False) == {"dtype": "int64", "shape": [3]}


def test_an_empty_array_of_many_rows_is_not_written_out(daemon):
    empty = np.zeros((10**6, 0), np.int64)
    assert daemon.form({"op": "vector_add", "a": empty, "b": empty}).ok()["result"]["head"] == []


def test_format_answers_with_the_only_output_and_the_job_s_url(daemon):
    response = daemon.post({**SMALL_JOB, "store": "kept"}, "?format=npy")
    assert response.array().tolist() == [11, 22, 33]
    assert daemon.get(response.headers["Location"]).ok()["status"] == "done"
    assert daemon.get("/v1/arrays/kept").ok()["data"] == [11, 22, 33]
    assert daemon.post(SMALL_JOB, "?format=json").ok() == {
        "dtype": "int64",
        "shape": [3],
        "data": [11, 22, 33],
    }


@pytest.mark.parametrize(
    ("job", "headers"),
    [
        ({**SMALL_JOB, "keep": False}, {}),
        (SMALL_JOB, {"Prefer": "respond-async"}),
        ({"op": "benchmark"}, {}),
        ({"op": "kernel", "source": KERNEL, "global": 1, "args": {"x": {"out": 1}, "y": {"inout": [0]}}}, {}),
        ({"op": "kernel", "source": KERNEL, "global": 1, "args": {"x": [1], "y": [1]}}, {}),
    ],
)
def test_a_format_that_cannot_be_served_is_refused_before_the_job_runs(daemon, job, headers):
    latest = daemon.get("/v1/jobs?limit=1").ok()
    assert daemon.post(job, "?format=npy", headers).problem(422, "invalid")["field"] == "format"
    assert daemon.get("/v1/jobs?limit=1").ok() == latest


def test_outputs_that_do_not_exist(daemon):
    job = daemon.run(**SMALL_JOB, keep=False)
    url = f"/v1/jobs/{job['id']}/outputs/"
    assert "keep" in daemon.get(url + "result").problem(404, "not_found")["detail"]
    assert "'result'" in daemon.get(url + "c").problem(404, "not_found")["detail"]


def test_stages_lie_within_the_total_and_are_repeated_in_server_timing(daemon):
    response = daemon.post({**SMALL_JOB, "verify": True})
    profile = response.ok()["profile"]
    timing = dict(entry.split(";dur=") for entry in response.headers["Server-Timing"].split(", "))
    assert {"receive", "decode", "kernel", "verify"} <= timing.keys()
    for stage in profile["stages"]:
        assert 0 <= stage["start_us"] + stage["duration_us"] <= profile["total_us"]
        assert float(timing[stage["name"]]) * 1000 == pytest.approx(stage["duration_us"])


def test_text_that_is_not_utf_8_leaves_the_json_valid(daemon):
    problem = daemon.get("/v1/jobs?%ff%22%5c%0a=1").problem(422, "invalid")
    assert problem["field"] == '\ufffd"\\\n'
