"""POST /v1/arrays/{name}, in memory and in a data folder."""

import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from contract import check_response
from drivers import DIRECT, posing
from harness import ROOT, Daemon, npy

MIB = 2**20


def flags_for(place, folder):
    return ("--data-dir", folder / "data") if place == "folder" else ()


@pytest.fixture(scope="module", params=["memory", "folder"])
def each_store(request, tmp_path_factory):
    flags = flags_for(request.param, tmp_path_factory.mktemp("appends"))
    with Daemon(*flags, cache_dir=ROOT / "build/test-cache", check=check_response) as daemon:
        yield daemon


@pytest.fixture
def store(each_store):
    yield each_store
    for array in each_store.get("/v1/arrays").ok()["arrays"]:
        each_store.delete(f"/v1/arrays/{array['name']}")


@pytest.mark.parametrize(("method", "kept"), [("POST", [[1, 2.5]]), ("PUT", [])])
@pytest.mark.parametrize(
    ("text", "advice", "rows"),
    [
        ("3,4.5\n5,6.5\n", "--data-binary @file", [[3, 4.5], [5, 6.5]]),
        ("3,4.5", "-H 'Content-Type: text/csv'", [[3, 4.5]]),
    ],
)
def test_the_advice_on_text_without_line_ends_loses_no_rows(
    store, tmp_path, method, kept, text, advice, rows
):
    def curl(options):
        command = ["curl", "--noproxy", "*", "-sX", method, store.url + "/v1/arrays/log"]
        return json.loads(subprocess.check_output(command + shlex.split(options), cwd=tmp_path))

    store.put("log", b"t,v\n1,2.5\n").ok(201)
    (tmp_path / "file").write_text(text)
    detail = curl("-d @file")["detail"]
    assert advice in detail and "-T" not in detail.split()  # which would make an append a PUT
    curl(advice if "@file" in advice else f"-d @file {advice}")
    assert store.array("log").reshape(-1, 2).tolist() == kept + rows


def test_an_append_answers_as_a_put_does_and_so_does_info(store):
    created = store.append("log", b"t,v\n1,2\n")
    assert created.headers["Location"] == "/v1/arrays/log"
    assert created.ok(201)["shape"] == [1, 2]
    response = store.append("log", b"3,4.5\n5,6.5\n")
    info = store.get("/v1/arrays/log?format=info")
    described = {"name": "log", "dtype": "float64", "shape": [3, 2], "columns": ["t", "v"], "bytes": 48}
    assert info.ok() == {**described, "etag": response.headers["ETag"], "head": [1, 2, 3, 4.5, 5, 6.5]}
    assert response.ok().items() >= {**info.ok(), "appended": 2}.items()
    assert store.get("/v1/arrays/log?format=info", {"If-None-Match": info.headers["ETag"]}).status == 304

    stale = {"If-Match": created.headers["ETag"]}
    store.append("log", b"[7, 8]", headers=stale).problem(412, "precondition_failed")
    assert store.append("log", b"[]").ok()["etag"] == response.headers["ETag"]
    store.append("log", b"[7, 8]", headers={"If-Match": info.headers["ETag"]}).ok()
    assert store.array("log").tolist() == [[1, 2], [3, 4.5], [5, 6.5], [7, 8]]


@pytest.mark.parametrize(
    ("body", "query", "expected"),
    [
        (b"1\n2\n", "", np.array([1.0, 2.0])),
        (b"7\n", "", np.array([7.0])),
        (b"1,2,3\n", "", np.array([[1.0, 2.0, 3.0]])),
        (b"1,2,3\n", "?dtype=int8", np.int8([[1, 2, 3]])),
        (b"[1, 2, 3]", "", np.array([1, 2, 3])),
        (b"[[0.5]]", "", np.array([[0.5]])),
        (npy(np.float32(2)), "", np.float32([2])),
    ],
)
def test_what_an_append_creates(store, body, query, expected):
    store.append("x", body, query).ok(201)
    np.testing.assert_array_equal(store.array("x"), expected, strict=True)


@pytest.mark.parametrize(
    ("shape", "body", "query", "rows"),
    [
        ((2,), b"5\n", "", [5]),
        ((2,), b"5\n6.0\n", "", [5, 6]),
        ((2,), b"[5, 6]", "", [5, 6]),
        ((2,), b'{"generate": "range", "n": 2}', "", [0, 1]),
        ((2,), np.array([[5.0], [6.0]]), "", [5, 6]),
        ((0,), np.array(5, np.uint8), "", [5]),
        ((2, 1), b"5\n6\n", "", [[5], [6]]),
        ((2, 2), b"5,6\n", "", [[5, 6]]),
        ((2, 2), b"5,6\n7,8\n", "", [[5, 6], [7, 8]]),
        ((2, 2), b"v,w\n5,6\n", "", [[5, 6]]),
        ((2, 2), b"5,0;6,0\n", "", [[5, 6]]),
        ((2, 2), b"09:00,5,6\n", "?column_indices=1,2", [[5, 6]]),
        ((2, 2), b"[5, 6]", "", [[5, 6]]),
        ((0, 2), b"\5\6\7\10", "?raw=true&dtype=int8", [[5, 6], [7, 8]]),
        ((2, 2), np.asfortranarray([[5, 6], [7, 8]], ">i8"), "", [[5, 6], [7, 8]]),
        ((1, 2, 2), b"[[5, 6], [7, 8]]", "", [[[5, 6], [7, 8]]]),
        ((1, 2, 2), b"5,6\n7,8\n", "", [[[5, 6], [7, 8]]]),
    ],
)
def test_rows_take_the_array_s_width_and_dtype(store, shape, body, query, rows):
    first = np.ones(shape, np.int16)
    store.put("x", first).ok(201)
    assert store.append("x", body, query).ok()["appended"] == len(rows)
    np.testing.assert_array_equal(store.array("x"), np.concatenate([first, np.int16(rows)]), strict=True)


@pytest.mark.parametrize(
    ("shape", "body", "words"),
    [
        ((2,), b"5,6,7\n", "1 number to a row, and the body has 3"),
        ((2,), b"5,6\n", "ambiguous"),
        ((2, 2), b"5\n6\n", "2 numbers to a row, and the body has 1"),
        ((2, 2), b"5,6,7,8\n", "2 numbers to a row, and the body has 4"),
        ((2, 2), b"[5, 6, 7, 8]", "the shape [4]"),
        ((2, 2), np.ones((2, 3)), "the shape [2, 3]"),
        ((), b"[1]", "a single number"),
        ((2,), b"5\n6.5\n", "int16"),
        ((2,), np.array([40000]), "int16"),
    ],
)
def test_rows_that_do_not_fit_change_nothing(store, shape, body, words):
    tag = store.put("x", np.ones(shape, np.int16)).ok(201)["etag"]
    assert words in store.append("x", body).problem(422, "invalid")["detail"]
    assert store.get("/v1/arrays/x").headers["ETag"] == tag


def test_named_columns_are_matched_by_name(store):
    store.put("x", b"t,temp,Temp\n1,2.5,3\n").ok(201)  # a vector, as one row is
    store.append("x", b"Temp,T,temp\n6,4,5\n9,7,8\n").ok()
    assert "'Temp'" in store.append("x", b"t,temp\n0,0\n").problem(422, "invalid")["detail"]
    assert "'wind'" in store.append("x", b"t,temp,wind,Temp\n0,0,0,0\n").problem(422, "invalid")["detail"]
    assert store.array("x").tolist() == [[1, 2.5, 3], [4, 5, 6], [7, 8, 9]]
    store.put("one", b"temp\n1\n2\n").ok(201)
    store.append("one", b"wind\n3\n").problem(422, "invalid")


def test_an_array_grows_from_nothing_to_large(store):
    values = np.random.default_rng(1).integers(0, 1000, 300_000)
    ends = [0, 1, 5, 8, 8191, 8192, 8193, 8194, 100_000, 100_001, 300_000]
    store.put("x", values[:0]).ok(201)
    for first, end in zip(ends, ends[1:], strict=False):
        assert store.append("x", values[first:end]).ok()["head"] == values[: min(end, 8)].tolist()
        assert store.run(op="sum", a={"array": "x"}, verify=True)["result"]["data"] == values[:end].sum()
        assert np.array_equal(store.array("x"), values[:end])


@pytest.mark.parametrize("count", [10, 100_000])
def test_arrays_that_began_as_one_grow_apart(store, count):
    values = np.arange(count)
    store.put("source", values).ok(201)
    job = store.run(op="vector_add", a={"array": "source"}, b=0, store="x")
    store.put("y", b'{"array": "x"}').ok(201)
    for name, last in ("x", 1), ("y", 2):
        store.append(name, np.array([last])).ok()
        assert store.run(op="sum", a={"array": name})["result"]["data"] == values.sum() + last
    assert (store.array("x")[-1], store.array("y")[-1]) == (1, 2)
    assert np.array_equal(store.get(job["result"]["url"] + "?format=npy").array(), values)


def test_eight_clients_append_among_running_jobs(store):
    """A batch is 700 rows of one number and its negative. A job that saw part of one would not sum to 0."""
    clients, batches, length = 8, 12, 700
    signs = np.resize([1, -1], length)[:, None]

    def append(client):
        for batch in range(client * batches + 1, (client + 1) * batches + 1):
            assert store.append("log", signs * np.full((length, 2), batch)).ok()["shape"][0] % length == 0

    store.put("log", np.zeros((length, 2), int)).ok(201)
    expr = {"total": "sum(log)", "rows": "count_nonzero(log[:, 0] == log[:, 1])", "size": "sum(abs(log))"}
    store.run(op="eval", expr=expr)
    with ThreadPoolExecutor(clients) as pool:
        appending = [pool.submit(append, client) for client in range(clients)]
        jobs = []
        while not jobs or not all(each.done() for each in appending):
            jobs.append(store.submit(op="eval", expr=expr))
            store.run(op="sum", a={"array": "log"})
        for each in appending:
            each.result()
    log = store.array("log")
    order = log[::length, 0]
    assert sorted(order) == list(range(clients * batches + 1))
    assert np.array_equal(log, np.concatenate([signs * np.full((length, 2), batch) for batch in order]))
    for job in jobs:
        seen = {name: output["data"] for name, output in store.wait(job)["outputs"].items()}
        assert seen == {
            "total": 0,
            "rows": seen["rows"] // length * length,
            "size": abs(log[: seen["rows"]]).sum(),
        }


def sum_by_built_in(daemon):
    return daemon.run(op="sum", a={"array": "x"})["result"]["data"]


def sum_by_kernel(daemon, scribble=0):
    """It may write over its input afterwards."""
    source = """kernel void add(global const long* x, long n, int scribble, global long* total) {
      for (long i = 0; i < n; ++i) *total += x[i];
      if (scribble) ((global long*)x)[0] = ((global long*)x)[n - 1] = -7;
    }"""
    args = {"x": {"array": "x"}, "n": "len(x)", "scribble": scribble, "total": {"out": 1}}
    return daemon.run(op="kernel", source=source, args=args, **{"global": 1})["outputs"]["total"]["data"][0]


@pytest.mark.pocl
@pytest.mark.parametrize("pose", ["", "discrete"])
@pytest.mark.parametrize("place", ["memory", "folder"])
def test_what_a_kernel_writes_over_an_array_is_gone_after_an_append(start, tmp_path, place, pose):
    daemon = start(*(DIRECT if pose else ()), *flags_for(place, tmp_path), env=posing(pose) if pose else {})
    values = np.arange(200_000)
    ends = [0, 100_001, 100_004, 102_400, 200_000]
    for first, end in zip(ends, ends[1:], strict=False):
        assert daemon.append("x", values[first:end]).status < 300
        for scribble in 1, 0, 1:
            assert sum_by_kernel(daemon, scribble) == values[:end].sum()
    assert np.array_equal(daemon.array("x"), values)


@pytest.mark.pocl
@pytest.mark.parametrize("place", ["memory", "folder"])
@pytest.mark.parametrize("add_up", [sum_by_built_in, sum_by_kernel])
def test_a_device_is_sent_only_the_new_rows(start, tmp_path, place, add_up):
    trace = tmp_path / "trace"
    daemon = start(*DIRECT, *flags_for(place, tmp_path), env=posing("discrete", trace=trace))

    def bytes_sent_to_sum(values):
        trace.write_text("")
        assert add_up(daemon) == values.sum()
        return sum(
            int(line.split()[1]) for line in trace.read_text().splitlines() if line.startswith("write")
        )

    values = np.arange(MIB)
    daemon.run(op="vector_add", a={"generate": "range", "n": MIB // 2}, b=0, dtype="int64", store="x")
    assert bytes_sent_to_sum(values[: MIB // 2]) < 100 or add_up is sum_by_kernel  # whose worker is another
    for first, end in (MIB // 2, MIB // 2 + 1000), (MIB // 2 + 1000, MIB):
        daemon.append("x", values[first:end]).ok()
        assert 0 <= bytes_sent_to_sum(values[:end]) - values[first:end].nbytes < 100


def test_in_memory_only_the_new_rows_need_room(start):
    daemon = start("--max-memory", "10MiB")
    daemon.put("x", np.zeros(8 * MIB, np.uint8)).ok(201)
    daemon.append("x", np.ones(MIB // 2, np.uint8)).ok()
    daemon.append("x", np.full(MIB, 2, np.uint8)).problem(507, "out_of_memory")
    daemon.append("x", np.ones(MIB // 2, np.uint8)).ok()
    assert f"memory_used_bytes {9 * MIB}\n".encode() in daemon.get("/metrics").body
    assert np.bincount(daemon.array("x")).tolist() == [8 * MIB, MIB]


@pytest.mark.parametrize("first", [npy(np.zeros((1, 2))), b"t,t\n0,0\n"], ids=["unnamed", "one name"])
def test_columns_that_names_cannot_match_get_a_warning(store, first):
    store.request("POST", "/v1/arrays/log", first).ok(201)
    (warning,) = store.request("POST", "/v1/arrays/log", b"t,t\n1,2\n").ok()["warnings"]
    assert "order" in warning


@pytest.mark.parametrize(
    ("body", "query", "rows"),
    [
        ("22,\n", "", [[22, np.nan]]),
        ("22,", "", [[22, np.nan]]),
        ("22,\n23,\n", "", [[22, np.nan], [23, np.nan]]),
        (",5\n,6\n", "", [[np.nan, 5], [np.nan, 6]]),
        ("22,NA\n23,NA\n", "", [[22, np.nan], [23, np.nan]]),
        ("volts,temp\n,22\n", "", [[22, np.nan]]),
        ("9:00,22,\n", "&column_indices=1,2", [[22, np.nan]]),
        ("22,5,\n", "", [[22, 5]]),
    ],
)
def test_appended_rows_may_all_lack_a_column(store, body, query, rows):
    store.append("log", b"temp,volts\n1,2\n").ok(201)
    store.append("log", body.encode(), f"?missing=nan{query}").ok()
    np.testing.assert_array_equal(store.get("/v1/arrays/log?format=npy").array(), [[1, 2], *rows])
