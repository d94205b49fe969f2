"""How jobs are read from JSON and from forms, and what a wrong one is told."""

import json

import numpy as np
import pytest
from harness import File

SUM = {"op": "sum", "a": [1, 2, 3]}
SOURCE = "kernel void f(global int* out, global int* data, int dtype) { out[0] = data[0] + dtype; }"
KERNEL = {"op": "kernel", "source": SOURCE, "global": 1}
MIB = 1 << 20


def as_parts(job, prefix=""):
    """The same job with a part for each field."""
    for name, value in job.items():
        if isinstance(value, dict) and value:
            yield from as_parts(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def with_a(a):
    return {"op": "sum", "a": a}


def with_argument(x):
    return {**KERNEL, "args": {"x": x}}


WRONG = [
    ({"a": [1]}, "op", "missing"),
    ({"opp": "sum"}, "opp", "Did you mean 'op'"),
    ({"op": "summ"}, "op", "Did you mean 'sum'"),
    ({"op": "sum"}, "a", "missing"),
    ({"op": "vector_add", "a": [1]}, "b", "missing"),
    ({**SUM, "verfy": True}, "verfy", "Did you mean 'verify'"),
    ({**SUM, "DType": "int8"}, "DType", "Did you mean 'dtype'"),
    ({**SUM, "extra": ["x", {}]}, "extra", "no field"),
    ({**SUM, "b": [1]}, "b", "not used"),
    ({**SUM, "op": "min", "exact": False}, "exact", "not used"),
    ({"op": "tune", "a": [1]}, "a", "not used"),
    ({"op": "benchmark", "dtype": "int8"}, "dtype", "not used"),
    ({"op": "benchmark", "max_n": 0}, "max_n", "whole number"),
    ({**SUM, "dtype": "float"}, "dtype", "Did you mean 'float32'"),
    *[
        ({**SUM, "repeat": bad}, "repeat", "1 to 10000")
        for bad in (0, 10_001, -1, 1.5, "many", [1], None, 2**64)
    ],
    *[({**SUM, "local": bad}, "local", "'local'") for bad in (0, -4, 2.5, [], [2, 2], [[2]], True)],
    *[({**SUM, "timeout": bad}, "timeout", "must be") for bad in (0, -1, "NaN", "Infinity", "soon")],
    ({**SUM, "inline": -1}, "inline", "whole number"),
    ({**SUM, "verify": 1}, "verify", "true or false"),
    ({**SUM, "store": "a/b"}, "store", "a/b"),
    ({**SUM, "device": ""}, "device", "empty"),
    (with_a("data.csv"), "a", "-F a=@data.csv"),
    (with_a(True), "a", "must be an array"),
    (with_a({}), "a", "no array"),
    (with_a([[1, 2], [3]]), "a", "a[1] has length 1"),
    (with_a([[1], 2]), "a", "a[1] is a number"),
    (with_a([1, [2]]), "a", "a[1] is a list"),
    (with_a([[], [[]]]), "a", "ragged"),
    *[(with_a([[1, bad]]), "a", "a[0][1] is") for bad in ("2", None, {"x": [1]})],
    (with_a({"genrate": "range"}), "a.genrate", "Did you mean 'a.generate'"),
    (with_a({"generate": "rnage", "n": 1}), "a.generate", "Did you mean 'range'"),
    (with_a({"generate": "range"}), "a.n", "missing"),
    (with_a({"generate": "range", "n": -1}), "a.n", "whole number"),
    (with_a({"generate": "range", "n": 2**62}), "a.n", "overflows"),
    (with_a({"generate": "range", "n": 1, "stp": 2}), "a.stp", "Did you mean 'a.step'"),
    (with_a({"generate": "range", "n": 1, "seed": 2}), "a.seed", "not used"),
    (with_a({"generate": "range", "n": 1, "start": "one"}), "a.start", "a number"),
    (with_a({"generate": "fill", "n": 1}), "a.value", "missing"),
    (with_a({"generate": "random", "n": 1, "seed": -1}), "a.seed", "whole number"),
    (with_a({"array": "x", "data": [1]}), "a.data", "not used"),
    (with_a({"data": [1], "column": "x"}), "a.column", "not used"),
    (with_a({"data": [1, 2, 3], "shape": [2]}), "a.shape", "[3]"),
    (with_a({"data": [[1, 2]], "shape": [2, 1]}), "a.shape", "[1, 2]"),
    (with_a({"data": [], "shape": [10**12, 0]}), "a.shape", "empty rows"),
    (with_a({"dtype": "int8", "shape": [9], "head": [1], "url": "/x"}), "a", "'inline'"),
    ({"op": "kernel"}, "source", "missing"),
    ({**KERNEL, "source": " \n"}, "source", "empty"),
    ({**KERNEL, "verify": True}, "verify", "not used"),
    ({**KERNEL, "global": [1, 1, 1, 1]}, "global", "at most 3"),
    ({**KERNEL, "global": [4, 0]}, "global", "from 1"),
    ({**KERNEL, "args": 3}, "args", "an object"),
    ({**KERNEL, "args": [1]}, "args.0", "an object"),
    ({**KERNEL, "args": [{"out": 1}]}, "args.0.dtype", "missing"),
    (with_argument({"outt": 1}), "args.x.outt", "Did you mean 'args.x.out'"),
    (with_argument({"out": 1, "local": 1}), "args.x.local", "not used"),
    (with_argument({"out": -1}), "args.x.out", "whole number"),
    (with_argument({"out": [2**40, 2**40]}), "args.x.out", "overflows"),
    (with_argument({"local": 0}), "args.x.local", "from 1"),
    (with_argument({"out": 1, "rtol": 0.1}), "args.x.rtol", "not used"),
    (with_argument({"out": 1, "expect": [1], "atol": -1}), "args.x.atol", "0 or more"),
    (
        with_argument({"out": 1, "expect": {"generate": "fill", "n": 1, "valeu": 1}}),
        "args.x.expect.valeu",
        "'args.x.expect.value'",
    ),
    (with_argument({"data": [1], "expect": [1]}), "args.x.expect", "only for an output"),
    (with_argument({"inout": [1], "store": ".."}), "args.x.store", ".."),
    ({**KERNEL, "sweep": {}}, "sweep", "nothing to try"),
    ({**KERNEL, "sweep": {"locals": [1]}}, "sweep.locals", "Did you mean 'sweep.local'"),
    ({**KERNEL, "sweep": {"local": [1, [1, 0]]}}, "sweep.local.1", "from 1"),
    ({**KERNEL, "sweep": {"defines": {"T": []}}}, "sweep.defines.T", "empty"),
    ({**KERNEL, "sweep": {"defines": {"T": [None]}}}, "sweep.defines.T.0", "a number or a string"),
]


@pytest.mark.parametrize(("job", "field", "words"), WRONG, ids=[field for _, field, _ in WRONG])
def test_a_wrong_field_is_named_in_json_and_in_a_form(daemon, job, field, words):
    for response in (daemon.post(job), daemon.form(list(as_parts(job))), daemon.form({"job": job})):
        problem = response.problem(422, "invalid")
        assert problem["field"] == field
        assert words in problem["detail"]


def test_nothing_is_suggested_for_another_word(daemon):
    source = "kernel void scale(global int* x) {}"
    for response, choice in [
        *[(daemon.post({**SUM, "op": op}), "argmax") for op in ("stdev", "mode", "count")],
        (daemon.post({**SUM, "skipna": True}), "verify"),
        (daemon.post({**SUM, "dtype": "complex64"}), "float64"),
        (daemon.post(with_a({"generate": "normal", "n": 1})), "random"),
        (daemon.post({**KERNEL, "source": source, "kernel": "shift"}), "scale"),
        (daemon.post({**KERNEL, "source": source, "args": {"y": [1]}}), "int* x"),
        (daemon.put("x", b"volts,amps\n1,2\n", "?column=watts"), "amps"),
        (daemon.get("/v1/jobs?page=2"), "limit"),
        (daemon.get("/v1/kernels"), "/openapi.json"),
    ]:
        detail = response.json()["detail"]
        assert "Did you mean" not in detail and choice in detail, detail


@pytest.mark.parametrize(
    ("parts", "field"),
    [
        ([("op", "sum"), ("a", [1]), ("a", [2])], "a"),
        ([("op", "sum"), ("job", SUM)], "op"),
        ([("job", SUM), ("job", {})], "job"),
        ([("op", "sum"), ("a", {"generate": "range", "n": 1}), ("a.n", 2)], "a.n"),
        ([("job", '{"op":"sum","a":{"data":[1],"data":[2]}}')], "a.data"),
    ],
)
def test_a_repeated_field(daemon, parts, field):
    problem = daemon.form(parts).problem(422, "invalid")
    assert (problem["field"], "repeated" in problem["detail"]) == (field, True)


def test_a_repeated_query_field(daemon):
    assert daemon.put("x", b"1\n", "?rows=1&rows=2").problem(422, "invalid")["field"] == "rows"


@pytest.mark.parametrize("part", ["op.x", "repeat.x", "a.column", "a."])
def test_a_part_under_a_field_that_has_none(daemon, part):
    assert daemon.form({**SUM, "repeat": 1, part: "1"}).problem(422, "invalid")["field"] == part


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "empty"),
        (b'{"op":"sum",\n "a":[1,2,]}', "line 2"),
        (b'{"op":"sum","a":[1]} x', "not JSON"),
        (b'{"op":"sum","a":[1]}\0x', "zero byte"),
        (b'{"op":"sum","a":[1', "end of input"),
        (b'{"op":"\xff"}', "UTF-8"),
        *[
            (b'{"op":"sum","a":[1,%s]}' % bare, '"NaN"')
            for bare in (b"NaN", b"nan", b"Infinity", b"-Infinity", b"-inf")
        ],
        (b"'{op:sum}'", "quotes"),
        (b"op=sum&a=1", "curl -F"),
        (b'{"op":"sum","a":' + b"[" * 32 + b"]" * 32 + b"}", "32 deep"),
        (b"[" * 100_000, "32 deep"),
        (b'{"a":' * 100_000, "32 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_that_is_not_json(daemon, body, words):
    assert words in daemon.post(body).problem(400, "malformed")["detail"]


def test_json_that_is_no_job(daemon):
    for body in ("[1,2]", "3", '"sum"', "null"):
        assert "an object" in daemon.post(body).problem(422, "invalid")["detail"]


def test_a_number_beyond_every_dtype(daemon):
    problem = daemon.post('{"op":"sum","a":[[1,2],[3,1e999]]}').problem(422, "invalid")
    assert (problem["field"], "a[1][1]" in problem["detail"]) == ("a", True)


def test_the_deepest_nesting_is_accepted(daemon):
    a = np.full([1] * 31, 7)
    assert daemon.run(op="sum", a=a.tolist())["result"]["data"] == 7
    assert daemon.run(op="sum", a=a.tolist(), axis=0)["result"]["data"] == a[0].tolist()
    assert daemon.run(op="vector_add", a=a.tolist(), b=1)["result"]["data"] == (a + 1).tolist()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "utf-16-be"])
def test_json_as_windows_editors_save_it(daemon, encoding):
    text = json.dumps(SUM, indent="\t").replace("\n", "\r\n")
    body = (text if encoding == "utf-8-sig" else "\ufeff" + text).encode(encoding)
    assert daemon.post(body).ok()["result"]["data"] == 6
    assert daemon.form({"job": File(body)}).ok()["result"]["data"] == 6


def test_a_large_job_typed_as_a_form(daemon):
    response = daemon.post(
        with_a(list(range(200_000))), headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    assert response.ok()["result"]["data"] == sum(range(200_000))


def test_whole_numbers_however_they_are_written_and_a_device_by_either_type(daemon):
    device = daemon.device()["id"]
    for named in (device, f'"{device}"'):
        job = daemon.post(
            f'{{"op":"sum","device":{named},"repeat":2.0,"a":{{"generate":"fill","n":1e3,"value":2,"dtype":"int64"}}}}'
        ).ok()
        assert (job["device"], job["result"]["data"]) == (device, 2000)


def test_a_result_can_be_sent_back_as_it_came(daemon):
    result = daemon.run(op="vector_add", a=[[1, 2], [3, 4]], b=1)["result"]
    for response in (
        daemon.post(with_a(result)),
        daemon.form(with_a(result)),
        daemon.form(with_a(File(json.dumps(result).encode()))),
    ):
        assert response.ok()["result"]["data"] == 14
    flat = {"dtype": "int64", "shape": [2, 2], "data": [1, 2, 3, 4]}
    assert daemon.run(op="vector_add", a=flat, b=result)["result"]["data"] == [[3, 5], [7, 9]]


def test_a_dtype_beside_a_saved_result_converts_it(daemon):
    daemon.put("saved", b'{"dtype":"float32","data":[0.1]}', "?dtype=float64").ok(201)
    assert daemon.get("/v1/arrays/saved").ok()["data"] == [float(np.float32(0.1))]
    daemon.delete("/v1/arrays/saved")


def test_a_missing_stored_array(daemon):
    assert daemon.form({"op": "sum", "a.array": "404"}).problem(404, "not_found")["field"] == "a.array"


def test_parameters_may_be_named_like_fields(daemon):
    job = {**KERNEL, "args": {"out": {"out": 1}, "data": {"data": [40]}, "dtype": 2}}
    source = File(("\ufeff" + SOURCE).encode())
    for response in (daemon.post(job), daemon.form(list(as_parts({**job, "source": source}))[::-1])):
        assert response.ok()["outputs"]["out"]["data"] == [42]


def test_a_form_can_fill_in_a_list_of_arguments(daemon):
    data = np.array([40], np.int32)
    listed = [{"out": 1, "dtype": "int32"}, {"dtype": "int32"}, {"value": 2, "dtype": "int32"}]
    numbered = {f"args.{position}": listed[position] for position in (2, 0, 1)}
    for parts in ({**KERNEL, "args": listed, "args.1.in": data}, {**KERNEL, **numbered, "args.1.in": data}):
        assert daemon.form(parts).ok()["outputs"]["0"]["data"] == [42]


@pytest.mark.parametrize("size", [MIB + 1, 8 * MIB])
def test_a_source_past_its_limit(daemon, size):
    for response in (
        daemon.post({**KERNEL, "source": "x" * size}),
        daemon.form({**KERNEL, "source": File(b"x" * size)}),
    ):
        assert "1 MiB" in response.problem(413, "too_large")["detail"]


def test_endless_fields_are_refused(daemon):
    daemon.form([(f"args.x{index}", 1) for index in range(2000)]).problem(413, "too_large")
    daemon.post({f"x{index}": 1 for index in range(2000)}).problem(413, "too_large")
    daemon.post({**KERNEL, "args": [{}] * 20_000}).problem(413, "too_large")
    daemon.form({"a." * 100 + "a": 1}).problem(400, "malformed")
