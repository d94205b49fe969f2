"""PUT and POST /v1/functions/{name}."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from contract import DESCRIPTION
from harness import ROOT, File, multipart, stages_of
from wire import metrics, occupy, paused

SCALE = """kernel void scale(global float* x, float by, uint n) {
  size_t i = get_global_id(0);
  if (i < n) x[i] *= by;
}"""


def takes(dtype, *shape, **more):
    return {"input": {"dtype": dtype, **({"shape": shape} if shape else {}), **more}}


def expression(expr, require=(), **args):
    return {"op": "eval", "expr": expr, "args": args, "require": require}


def scale(args=None, **fields):
    own = {"x": {"inout": takes("float32", "n")}, "by": takes("float32", default=2)}
    return {"op": "kernel", "source": SCALE, "global": "n", "args": {**own, **(args or {})}, **fields}


def result(daemon, name, **inputs):
    return daemon.call(name, inputs, "?format=npy").array()


def shapes_of(described):
    return {name: output["shape"] for name, output in described["outputs"].items()}


@pytest.fixture
def daemon(daemon):
    yield daemon
    for kind in "functions", "arrays":
        for each in daemon.get(f"/v1/{kind}").ok()[kind]:
            if each["name"].startswith("f"):
                daemon.delete(f"/v1/{kind}/{each['name']}")


def test_nearest_neighbour_follows_its_stored_array(daemon):
    random = np.random.default_rng(6)
    daemon.put("f_rows", random.random((5, 16), np.float32))
    definition = expression(
        {"_d": "sum((rows - q)**2, axis=1)", "at": "argmin(_d)", "all": "_d", "twice": "2 * q"},
        rows={"array": "f_rows", "shape": ["m", "d"]},
        q=takes("float32", "d"),
    )
    described = daemon.define("f", **definition, description="<b>Near</b>").ok(201)
    assert described["inputs"] == {"q": {"dtype": "float32", "shape": ["d"]}}
    assert shapes_of(described) == {"at": [], "all": ["m"], "twice": ["d"]}
    assert described["definition"] == json.loads(json.dumps({**definition, "description": "<b>Near</b>"}))
    assert daemon.get("/v1/functions/f").ok() == described
    del described["definition"]
    assert described in daemon.get("/v1/functions").ok()["functions"]

    for shape in (300, 16), (7, 3):
        rows, q = random.random(shape, np.float32), random.random(shape[1])
        daemon.put("f_rows", rows)
        for sent in q, q.tolist(), File(",".join(map(str, q)).encode()):
            job = daemon.call("f", {"q": sent}).ok()
            assert job["outputs"]["at"]["data"] == np.argmin(((rows - q) ** 2).sum(axis=1))
            assert (job["function"], job["outputs"]["twice"]["dtype"]) == ("f", "float32")
    assert "where d is 3" in daemon.call("f", {"q": [1, 2]}).problem(422, "invalid")["detail"]
    daemon.put("f_rows", np.zeros(3))
    assert daemon.call("f", {"q": [1, 2, 3]}).problem(422, "invalid")["field"] == "args.rows.shape"
    daemon.delete("/v1/arrays/f_rows")
    daemon.call("f", {"q": [1, 2, 3]}).problem(404, "not_found")


@pytest.mark.parametrize(
    ("expr", "shape", "n"),
    [
        ("x[1:]", [None], 9),
        ("x[:1000]", [None], 9),
        ("x[None, :] / n", [1, "n"], 9),
        ("x[:k]", [None], 9),
        ("x[5000]", [], 5001),
        ("reshape(x, (-1, 9))", [None, 9], 18),
        ("reshape(x, (10, 10))", [10, 10], 100),
    ],
)
def test_outputs_are_described_by_what_holds_at_every_size(daemon, expr, shape, n):
    require = ["n == 100"] if n == 100 else []
    definition = expression(expr, require, x=takes("float32", "n"), k=takes("int8", default=3))
    assert shapes_of(daemon.define("f", **definition).ok(201)) == {"result": shape}
    x = np.arange(n, dtype=np.float32)
    expected = eval(expr, {"x": x, "n": n, "k": np.int8(3), "reshape": np.reshape})
    np.testing.assert_array_equal(result(daemon, "f", x=x), expected, strict=True)


def test_inputs_are_held_to_their_declarations(daemon):
    # Their names mean something else in a job.
    args = {
        "job": takes("int16", "n", 2),
        "steps": takes("int16", "n"),
        "op": takes("int16", min=-3, max=9, default=1),
    }
    daemon.define("f", **expression("job[:, 0] * op + steps", **args)).ok(201)
    good = {"job": [[1, 2], [3, 4]], "steps": [10, 20]}
    assert result(daemon, "f", **good).tolist() == [11, 23]
    assert result(daemon, "f", **good, op=-3).tolist() == [7, 11]
    assert result(
        daemon, "f", job=File(b"5 6\n"), steps=File(b"\1\0"), op=True, **{"steps.raw": True}
    ).tolist() == [6]
    assert result(daemon, "f", job=[], steps=[]).shape == (0,)
    daemon.put("f_steps", np.array([5.0, 6.0]))
    for indirect in {"array": "f_steps"}, {"generate": "range", "n": 2, "start": 5}:
        assert result(daemon, "f", job=good["job"], steps=indirect).tolist() == [6, 9]

    for change, field, words in [
        ({"steps": [1]}, "steps", "shape [n], where n is 2, but it has the shape [1]"),
        ({"steps": 1}, "steps", "is one number"),
        ({"job": [[1, 2, 3]]}, "job", "shape [n, 2]"),
        ({"steps": [1, 1.5]}, "steps", "1.5"),
        ({"steps": np.array([1, 40000])}, "steps", "40000"),
        ({"op": 10}, "op", "an int16 number from -3 to 9, not 10"),
        ({"op": -4}, "op", "not -4"),
        ({"op": [1]}, "op", "shape [1]"),
        ({"step": 1}, "step", "Did you mean 'steps'"),
        ({"device": 0}, "device", "only inputs"),
    ]:
        problem = daemon.call("f", {**good, **change}).problem(422, "invalid")
        assert (problem["field"], words in problem["detail"]) == (field, True), problem
    assert "'job' is missing" in daemon.request("POST", "/v1/functions/f").problem(422, "invalid")["detail"]

    daemon.define("f", **expression("p", p=takes("float32", min=0, max=0.1, default=0.1))).ok()
    assert daemon.request("POST", "/v1/functions/f?format=npy").array() == np.float32(0.1)
    daemon.call("f", {"p": "NaN"}).problem(422, "invalid")


@pytest.mark.parametrize(
    ("dtype", "most", "given"),
    [("float32", 1, 1.0000001), ("float64", 0.3, 0.1 + 0.2), ("float64", 1234567, 1234568)],
)
def test_a_number_just_out_of_bounds_is_told_from_the_bound(daemon, dtype, most, given):
    daemon.define("f", **expression("k * 2", k=takes(dtype, min=0, max=most))).ok(201)
    problem = daemon.call("f", {"k": given}).problem(422, "invalid")
    assert f"from 0 to {most}, not {given}." in problem["detail"]


@pytest.mark.parametrize(
    ("definition", "field", "words"),
    [
        ({"op": "sum", "a": [1]}, "op", "as an expression"),
        (expression("f_kept + 1"), "expr", "only through 'args'"),
        (expression("x", ["f_kept > 0"], x=1), "require.0", "only through 'args'"),
        (expression("x", ["x +"], x=1), "require.0", "Column"),
        (expression("x", ["x > 0"], x=takes("int8", 4)), "require.0", "all(...)"),
        (expression("x", "x + 1", x=takes("int8")), "require", "must be a condition"),
        (expression("x + y", x=takes("int8", "n", 3), y=takes("int8", "n", 4)), "expr", "n = 64"),
        (expression("x", x={"input": {"shape": [1]}}), "args.x.input.dtype", "missing"),
        (expression("x", x=takes("int8", "n + 1")), "args.x.input.shape.0", "a name"),
        (expression("x", x=takes("int8", -1)), "args.x.input.shape.0", "whole number"),
        (expression("x", x=takes("int8", 2, max=3)), "args.x.input.max", "require"),
        (expression("x", x=takes("int8", max=300)), "args.x.input.max", "300"),
        (expression("x", x=takes("int8", min=1, default=0)), "args.x.input", "order"),
        (expression("x", x=takes("int8", "n"), n=3), "args.n", "Rename"),
        (expression("x", x={"array": "f_kept", "shape": [3]}), "args.x.shape", "has the shape [2]"),
        ({**expression("1"), "requires": []}, "requires", "Did you mean 'require'"),
        (scale({"n": takes("uint32", min=0), "x": {"out": 4}}), "args.n.input.max", "out of bounds"),
        (scale({"n": 5}), "args.n", "Rename"),
        (scale({"x": takes("int32", "n")}), "args.x", "takes float32"),
        (scale({"z": takes("float32")}), "args.z", "no parameter"),
        (scale(require=["m > 0"]), "require.0", "'m'"),
        (scale(sweep={"local": [1]}), "sweep", "as a job"),
        (scale(build_only=True), "build_only", "Leave out"),
    ],
)
def test_a_bad_definition_replaces_nothing(daemon, definition, field, words):
    daemon.put("f_kept", b"[1, 2]")
    daemon.define("f", **expression("7")).ok(201)
    problem = daemon.define("f", **definition).problem(422, "invalid")
    assert (problem["field"], words in problem["detail"]) == (field, True), problem
    assert result(daemon, "f") == 7


def test_other_refusals(daemon, start):
    assert (
        daemon.define("f", **scale(source="kernel void k() {\n oops }")).problem(422, "build_failed")[
            "diagnostics"
        ][0]["line"]
        == 2
    )
    daemon.define("f", **expression("x", x={"array": "f_absent"})).problem(404, "not_found")
    daemon.define(".f", **expression("1")).problem(422, "invalid")
    daemon.request("PUT", "/v1/functions/f", b"{").problem(400, "malformed")
    daemon.request("PUT", "/v1/functions/f", headers={"Content-Length": 5 << 20}).problem(413, "too_large")
    for method in "GET", "POST", "DELETE":
        daemon.request(method, "/v1/functions/f").problem(404, "not_found")
    for job in scale(), {"op": "eval", "expr": "x", "args": {"x": takes("int8")}}:
        assert "PUT /v1/functions" in daemon.post(job).problem(422, "invalid")["detail"]
    start("--no-kernels").define("f", **scale()).problem(403, "forbidden")


@pytest.mark.parametrize("n", [None, "n", "len(x)"])
def test_a_kernel_takes_its_named_length(daemon, n):
    described = daemon.define("f", **scale({"n": n} if n else {}, round_up=True)).ok(201)
    assert (described["outputs"], described.get("warnings")) == (
        {"x": {"dtype": "float32", "shape": ["n"]}},
        None,
    )
    assert result(daemon, "f", x=[1, 2, 3]).tolist() == [2, 4, 6]
    assert result(daemon, "f", x=np.arange(100), by=-1).tolist() == list(range(0, -100, -1))


def test_steps_structs_headers_and_lists_of_arguments(daemon):
    source = (
        '#include "p.h"\nkernel void add(global int* x, P p, int by) { x[get_global_id(0)] += p.a * by; }'
    )
    kernel = {"op": "kernel", "source": source, "headers": {"p.h": "typedef struct { char c; int a; } P;"}}
    rounds = takes("int32", min=0, max=50)
    args = {
        "x": {"inout": takes("int32", "n")},
        "p": {"fields": {"a": "n"}},
        "rounds": rounds,
        "sum": {"out": 1},
    }
    loop = {"times": "rounds", "index": "by", "steps": [{"kernel": "add", "global": "n"}]}
    daemon.define("f", **kernel, args=args, steps=[loop, {"expr": "sum(x)", "into": "sum"}]).ok(201)
    for x, count in ([1, 2], 4), ([1, 2, 3], 0), ([5], 3):
        outputs = daemon.call("f", {"x": x, "rounds": count}).ok()["outputs"]
        expected = np.array(x) + len(x) * sum(range(count))
        assert (outputs["x"]["data"], outputs["sum"]["data"]) == (expected.tolist(), [expected.sum()])

    listed = [
        {"inout": takes("float32", "n")},
        {"value": takes("float32")},
        {"value": "n", "dtype": "uint32"},
    ]
    daemon.define("f", **{**scale(), "args": listed}).ok()
    assert result(daemon, "f", **{"0": [1, 2], "1": 3}).tolist() == [3, 6]


def test_a_form_defines_what_its_json_would(daemon):
    def send(fields):
        return daemon.request("PUT", "/v1/functions/f", *multipart(fields))

    fields = {
        **{"job": {"op": "kernel", "args": {"by": 0.5}}, "source": File(SCALE.encode()), "global": "[n]"},
        **{"args.x.inout.input.dtype": "float32", "args.x.inout.input.shape": ["n"]},
        **{"require": "n > 1", "description": "42"},
    }
    definition = send(fields).ok(201)["definition"]
    assert (definition["source"], definition["description"]) == (SCALE, "42")
    assert result(daemon, "f", x=[2, 4]).tolist() == [1, 2]
    daemon.call("f", {"x": [2]}).problem(422, "invalid")
    assert daemon.define("f", **definition).ok()["definition"] == definition
    assert "args.z.array=NAME" in send({**fields, "args.z": np.ones(2)}).problem(422, "invalid")["detail"]


def test_conditions_come_before_any_launch_and_a_put_launches_nothing(daemon):
    (text,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/functions.md").read_text(), re.DOTALL)
    daemon.put("f_prices", np.array([1.5, 2.5, 3.5], np.float32))
    daemon.define("f", **json.loads(text.replace("prices", "f_prices")), store="f_out").ok(201)
    for index, field in ([0, 2**31], "require.1"), ([3], "require.1"), (np.zeros(100001), "require.0"):
        assert daemon.call("f", {"index": index}).problem(422, "invalid")["field"] == field
    daemon.get("/v1/arrays/f_out").problem(404, "not_found")
    assert result(daemon, "f", index=[2, 0]).tolist() == [3.5, 1.5]
    assert daemon.get("/v1/arrays/f_out?format=npy").array().tolist() == [3.5, 1.5]

    endless = "kernel void k(volatile global int* y) { while (y[0] == 0) {} }"
    daemon.define("f", op="kernel", source=endless, args={"y": {"out": 1}}, **{"global": 1}).ok()

    guarded = expression({"_s": "sum(x)", "y": "x[1] / _s"}, ["n > 1", "_s != 0"], x=takes("int32", "n"))
    daemon.define("f", **guarded).ok()
    assert result(daemon, "f", x=[1, 3]) == 0.75
    for x, field in ([1], "require.0"), ([1, -1], "require.1"):
        assert daemon.call("f", {"x": x}).problem(422, "invalid")["field"] == field


def test_tags(daemon):
    first = daemon.define("f", {"If-None-Match": "*"}, **expression("1"))
    tag = first.headers["ETag"]
    assert first.ok(201)["etag"] == tag == daemon.get("/v1/functions/f").headers["ETag"]
    assert daemon.get("/v1/functions/f", {"If-None-Match": tag}).status == 304
    daemon.define("f", {"If-None-Match": "*"}, **expression("2")).problem(412, "precondition_failed")
    daemon.call("f", {}, headers={"If-Match": tag}).ok()
    assert daemon.define("f", {"If-Match": tag}, **expression("3")).ok()["etag"] != tag
    for method in "PUT", "POST", "DELETE":
        daemon.request(method, "/v1/functions/f", b"{}", {"If-Match": tag}).problem(
            412, "precondition_failed"
        )
    assert result(daemon, "f") == 3


def test_each_call_sees_the_old_function_or_the_new(start):
    daemon = start()
    versions = [
        scale({"by": 2}, local=1),
        expression({"y": "3 * x"}, x=takes("float32", "n")),
    ]
    daemon.define("f", **versions[0]).ok(201)

    def answer():
        return {name: each["data"] for name, each in daemon.call("f", {"x": [1, 2]}).ok()["outputs"].items()}

    answers = [{"x": [2, 4]}, {"y": [3, 6]}]
    with ThreadPoolExecutor(3) as pool:
        for turn in range(1, 13):
            calls = [pool.submit(answer) for _ in range(6)]
            daemon.define("f", **versions[turn % 2]).ok()
            assert answer() == answers[turn % 2]
            assert all(call.result() in answers for call in calls)

    with paused(daemon):
        occupy(daemon)
        queued = daemon.call("f", {"x": [5]}, headers={"Prefer": "respond-async"}).ok(202)
        assert daemon.delete("/v1/functions/f").status == 204
    assert daemon.wait(queued["id"])["outputs"]["x"]["data"] == [10]


@pytest.mark.pocl
@pytest.mark.parametrize(
    "definition",
    [
        scale(),
        scale(round_up=True, require=["max(x) < 1e9"]),
        expression("2 * x + 0 * (mean(x) + std(x))", x=takes("float32", "n")),
    ],
)
def test_another_length_costs_no_compile(start, tmp_path, definition):
    """The judge is PoCL's own cache, which gets a library for each compile."""
    folder = tmp_path / "pocl"
    folder.mkdir()
    daemon = start(env={"POCL_CACHE_DIR": folder}, cache_dir=tmp_path)
    is_narrow = definition["op"] == "kernel" and "round_up" not in definition
    assert ("warnings" in daemon.define("f", **definition).ok(201)) == is_narrow
    daemon.call("f", {"x": [1, 2, 3]}).ok()

    def compiled():
        return {path for path in folder.rglob("*.so") if path.parent.name != "0-0-0"}

    before = compiled()
    assert before
    for n in 1, 2, 7, 64, 100, 1009, 4096, 60000:
        x = np.arange(n, dtype=np.float32)
        job = daemon.call("f", {"x": x}).ok()
        assert not {"build", "compile"} & set(stages_of(job)), n
        (output,) = job["outputs"].values() if "outputs" in job else [job["result"]]
        np.testing.assert_array_equal(daemon.get(output["url"] + "?format=npy").array(), 2 * x)
    assert compiled() == before


@pytest.mark.pocl
def test_openapi_describes_each_function(daemon, tmp_path):
    import jsonschema

    args = {"x": takes("int32", "n", 2), "k": takes("int32", min=1, max=5, default=2)}
    daemon.define("f", **expression("k * x", **args), description='Says "}').ok(201)
    daemon.define("f2", **scale()).ok(201)
    served = daemon.get("/openapi.json")
    (tmp_path / "api.json").write_bytes(served.body)
    subprocess.run([ROOT / "node_modules/.bin/validate-api", tmp_path / "api.json"], check=True)
    paths = served.ok()["paths"]
    assert paths.keys() - DESCRIPTION["paths"].keys() == {"/v1/functions/f", "/v1/functions/f2"}

    def fits(part, value):
        schema = {**part["content"]["application/json"]["schema"], "components": DESCRIPTION["components"]}
        return jsonschema.Draft202012Validator(schema).is_valid(value)

    call = paths["/v1/functions/f"]["post"]
    assert call["description"] == 'Says "}'
    for inputs in {"x": [[1, 2]]}, {"x": [[1, 2]], "k": 6}, {"x": [[1]]}, {"x": [[1, 0.5]]}, {"k": 1}:
        assert fits(call["requestBody"], inputs) == (daemon.call("f", inputs).status == 200)
    jobs = {"f": daemon.call("f", {"x": [[1, 2]]}).ok(), "f2": daemon.call("f2", {"x": [1]}).ok()}
    assert fits(call["responses"]["200"], jobs["f"]) and not fits(call["responses"]["200"], jobs["f2"])
    assert fits(paths["/v1/functions/f2"]["post"]["responses"]["200"], jobs["f2"])


def test_metrics_count_calls_and_the_device_s_work(start):
    daemon = start()
    device = f'device="{daemon.device()["id"]}"'
    busy = f"clserve_device_busy_seconds_total{{{device}}}"
    daemon.define("f", **expression("x", ["x > 0"], x=takes("int8"))).ok(201)
    assert daemon.get("/v1/jobs").ok()["jobs"] == []
    before = metrics(daemon)[busy]
    for x in 1, 2, 0, 300:
        daemon.call("f", {"x": x})
    daemon.call("stranger", {})
    found = metrics(daemon)
    assert {name: count for name, count in found.items() if "function=" in name} == {
        f'clserve_function_calls_total{{function="f",status="{status}"}}': count
        for status, count in {"done": 2, "failed": 1, "refused": 1}.items()
    }
    assert found[f'clserve_device_jobs_total{{{device},status="done"}}'] == 2
    assert metrics(daemon)[busy] == found[busy] > before
    daemon.delete("/v1/functions/f")
    assert not any("function=" in name for name in metrics(daemon))
