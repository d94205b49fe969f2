"""The fields of `op: eval`. Most tests share the programs of `x + y` and `sum(x)` in float32."""

import json
import re
import subprocess

import numpy as np
import pytest
from contract import DESCRIPTION, is_described
from drivers import DIRECT, posing
from harness import ROOT, File, npy, stages_of
from judges import assert_same_bits

X, Y = np.float32([1, 2, 6]), np.float32([10, 20, 30])
ARGS = {name: {"data": array.tolist(), "dtype": "float32"} for name, array in {"x": X, "y": Y}.items()}


def evaluate(daemon, expr, query="", **fields):
    return daemon.post({"op": "eval", "expr": expr, "args": ARGS, **fields}, query)


def data_of(job):
    return {name: output["data"] for name, output in job["outputs"].items()}


def stored(daemon, name):
    return daemon.get(f"/v1/arrays/{name}?format=npy").array()


def curl(daemon, *arguments):
    command = ["curl", "-sS", "--noproxy", "*", f"{daemon.url}/v1/jobs", *arguments]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


@pytest.fixture
def storing(daemon):
    """Deletes what the test has stored."""

    def names():
        return {array["name"] for array in daemon.get("/v1/arrays").ok()["arrays"]}

    before = names()
    yield
    for name in names() - before:
        daemon.delete(f"/v1/arrays/{name}")


def test_one_expression_gives_a_result(daemon):
    job = evaluate(daemon, "x + y").ok()
    assert (job["expr"], job["result"]["data"], job["reproducible"]) == ("x + y", [11, 22, 36], True)
    assert job["inputs"] == {name: {"dtype": "float32", "shape": [3]} for name in "xy"}
    assert not {"outputs", "warnings", "reads", "writes"} & job.keys()
    assert daemon.get("/v1/jobs?limit=1").ok()["jobs"][0]["expr"] == "x + y"


@pytest.mark.parametrize(
    "y",
    [
        {"args.y": Y},
        {"args.y": Y.astype(">f4")},
        {"args.y": "[10, 20, 30]", "args.y.dtype": "float32"},
        {"args": {"y": ARGS["y"]}},
        {"job": {"args": {"y": ARGS["y"]}}},
        {"args.y": File(b"t,v\n1,10\n2,20\n3,30\n"), "args.y.column": "v", "dtype": "float32"},
        {"args.y": File(Y.tobytes()), "args.y.raw": True, "args.y.dtype": "float32"},
        {"args.y": {"generate": "range", "n": 3, "start": 10, "step": 10}},
        {"args.y.array": "a.b-c"},
    ],
    ids=lambda fields: "+".join(fields),
)
def test_an_argument_may_have_any_form(daemon, storing, y):
    daemon.put("a.b-c", Y)
    assert_same_bits(daemon.compute(op="eval", expr="x + y", **{"args.x": X}, **y), X + Y)


def test_a_name_is_an_argument_before_it_is_a_constant_or_a_stored_array(daemon, storing):
    for name in ("x", "y", "pi"):
        daemon.put(name, Y)
    job = evaluate(daemon, "x + y", args={"x": ARGS["x"]}).ok()
    assert (job["result"]["data"], job["reads"]) == ([11, 22, 36], ["y"])
    assert evaluate(daemon, "pi", args={}).ok()["result"]["data"] == np.pi
    assert evaluate(daemon, "pi * sum", args={"pi": 3, "sum": 2}).ok()["result"]["data"] == 6


def test_an_unknown_name_is_not_found_and_an_unused_one_is_a_warning(daemon):
    problem = evaluate(daemon, {"p": "x + unheard_of"}).problem(404, "not_found")
    assert (problem["field"], problem["diagnostics"][0]["column"]) == ("expr.p", 5)
    assert "'unheard_of'" in problem["detail"]
    assert evaluate(daemon, "len(x)").ok()["warnings"] == ["No expression uses 'args.y'."]


NAMED = {"total": "sum(_both)", "_both": "x + y", "again": "_both", "n": "_k * len(x)", "_k": "2"}


@pytest.mark.parametrize(
    "fields", [{"job": {"expr": NAMED}}, {"expr": NAMED}, {f"expr.{name}": NAMED[name] for name in NAMED}]
)
def test_named_expressions_use_each_other_in_any_order(daemon, fields):
    job = daemon.form({"op": "eval", "args": ARGS, **fields}).ok()
    assert list(data_of(job).items()) == [("total", 69), ("again", [11, 22, 36]), ("n", 6)]
    assert (job["expr"], "result" in job) == (NAMED, False)
    assert_same_bits(daemon.get(job["outputs"]["again"]["url"] + "?format=npy").array(), X + Y)
    daemon.get(f"/v1/jobs/{job['id']}/outputs/_both").problem(404, "not_found")


def test_what_no_output_needs_is_not_run(daemon):
    job = evaluate(daemon, {"_idle": "sum(x * y)", "n": "len(x)"}).ok()
    assert (data_of(job), "kernel" in stages_of(job)) == ({"n": 3}, False)


@pytest.mark.parametrize(
    ("expr", "field", "column"),
    [({"p": "1 + p"}, "expr.p", 5), ({"p": "_q", "_q": "2 * r", "r": "x - p"}, "expr.r", 5)],
)
def test_a_circle_is_refused_where_it_closes(daemon, expr, field, column):
    problem = evaluate(daemon, expr).problem(422, "invalid")
    assert (problem["field"], problem["diagnostics"][0]["column"]) == (field, column)
    assert "circle" in problem["detail"]


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"expr": 5}, "expr", "must be a string"),
        ({"expr": {"p": 5}}, "expr.p", "must be a string"),
        ({"expr": {}}, "expr", "no output"),
        ({"expr": {"_p": "1"}}, "expr", "no output"),
        ({"expr": {"2p": "1"}}, "expr.2p", "cannot be a name"),
        ({"expr": {"x": "1"}}, "args.x", "both an argument and an expression"),
        ({"args": {"a-b": 1}}, "args.a-b", "cannot be a name"),
        ({"args": {"lambda": 1}}, "args.lambda", "Write lambda_."),
        ({"args": {"None": 1}}, "args.None", "Write None_."),
        ({"args": [1]}, "args", "must be an object"),
        ({"a": [1]}, "a", "'args.a'"),
        ({"gain": 2}, "gain", "'args.gain'"),
        ({"column": "volts"}, "column", "'args.x.column'"),
        ({"verfiy": True}, "verfiy", "Did you mean 'verify'?"),
        ({"source": ""}, "source", "not used by the op 'eval'"),
        ({"expr": {"p": "1", "q": "2"}, "store": "s"}, "store", '{"p": "NAME"}'),
        ({"expr": {"p": "1", "q": "2"}, "store": {"p": "s", "q": "s"}}, "store.q", "the same name"),
        ({"expr": {"p": "1", "_q": "2"}, "store": {"_q": "s"}}, "store._q", "The outputs are p."),
        ({"store": "-"}, "store", "cannot name an array"),
    ],
)
def test_a_wrong_field_is_named(daemon, fields, field, words):
    problem = evaluate(daemon, **{"expr": "1", **fields}).problem(422, "invalid")
    assert (problem["field"], words in problem["detail"]) == (field, True), problem


def test_outputs_are_stored_together_or_not_at_all(daemon, storing):
    assert evaluate(daemon, "x + y", store="u").ok()["writes"] == ["u"]
    daemon.form({"op": "eval", "expr.p": "u + u", "expr.q": "sum(u)", "store.p": "v", "store.q": "w"}).ok()
    assert_same_bits(stored(daemon, "w"), np.float32(69))

    swap = {"op": "eval", "expr": {"new_u": "v", "new_v": "u"}, "store": {"new_u": "u", "new_v": "v"}}
    daemon.post(swap).ok()
    swap["expr"]["late"] = "sum([2**62, 2**62])"
    daemon.post(swap).problem(422, "overflow")
    assert_same_bits(stored(daemon, "u"), 2 * (X + Y))
    assert_same_bits(stored(daemon, "v"), X + Y)


def test_ordered_jobs_build_on_each_other(daemon, storing):
    job = {"op": "eval", "ordered": True, "store": {"p": "older", "q": "newer"}}
    daemon.submit(**job, expr={"p": "x", "q": "y"}, args=ARGS)
    ids = [daemon.submit(**job, expr={"p": "newer", "q": "older + newer"}) for _ in range(10)]
    older, newer = X, Y
    for job_id in ids:
        older, newer = newer, older + newer
        assert data_of(daemon.wait(job_id))["q"] == newer.tolist()


def test_dtype_converts_arrays_but_not_numbers(daemon, storing):
    daemon.put("wide", np.float64([0.1, 1e39]))
    daemon.put("whole", np.int32([2**24 + 1, -1]))
    job = evaluate(daemon, "whole + k", args={"k": [0.5, 0.25]}, dtype="float32").ok()
    assert (job["result"]["dtype"], job["result"]["data"]) == ("float32", [2**24, -0.75])
    assert evaluate(daemon, "k + 0", args={"k": 0.5}, dtype="int8").ok()["result"]["data"] == 0.5
    for name, dtype in {"wide": "float32", "whole": "uint32"}.items():
        problem = evaluate(daemon, {"p": f"1 + {name}"}, dtype=dtype).problem(422, "invalid")
        assert (problem["field"], problem["detail"].split(" is ")[0]) == ("expr.p", f"Column 5: {name}[1]")


def test_keep_and_inline_leave_out_arrays_but_not_numbers(daemon, storing):
    expr = {"p": "x + y", "q": "y + x", "total": "sum(x)"}
    outputs = evaluate(daemon, expr, keep=False, store={"q": "q"}).ok()["outputs"]
    assert outputs["p"] == outputs["q"] == {"dtype": "float32", "shape": [3]}
    assert outputs["total"]["data"] == 9
    assert_same_bits(stored(daemon, "q"), X + Y)
    outputs = evaluate(daemon, expr, inline=2).ok()["outputs"]
    assert (outputs["p"]["head"], outputs["total"]["data"]) == ([11, 22, 36], 9)


@pytest.mark.parametrize("store", [{}, {"p": "p"}, {"p": "p", "q": "q"}])
def test_outputs_that_are_one_array_are_evicted(start, store):
    daemon = start("--max-memory", "16MiB")
    args = {"x": {"generate": "range", "n": 2**20}}
    expr = {"p": "x + x", "q": "p"}
    jobs = [evaluate(daemon, expr, args=args, store=store).ok() for _ in range(8)]
    daemon.get(jobs[0]["outputs"]["q"]["url"]).problem(410, "gone")
    assert daemon.get(jobs[-1]["outputs"]["q"]["url"] + "?offset=1048575").ok()["data"] == [2**21 - 2]


def test_format_answers_with_the_only_output(daemon):
    assert evaluate(daemon, {"_p": "x + y", "q": "_p"}, "?format=csv").body == b"11.0\n22.0\n36.0\n"
    assert evaluate(daemon, "x + y", "?format=npy").body == npy(X + Y)
    assert evaluate(daemon, "len(x) > 2", "?format=raw").body == b"\1"
    assert evaluate(daemon, {"p": "1", "q": "2"}, "?format=csv").problem(422, "invalid")["field"] == "format"


def test_repeat_gives_the_result_of_one_run_of_every_pass(daemon):
    job = evaluate(daemon, {"p": "x + y", "q": "sum(x)"}, repeat=5, local=2, device=0, timeout=20).ok()
    profile = job["profile"]
    assert data_of(job) == {"p": [11, 22, 36], "q": 9}
    assert (profile["bytes"], profile["local"]) == (4 * X.nbytes + 4, [2])
    assert profile["kernel_min_us"] <= profile["kernel_us"] <= profile["kernel_max_us"]


def test_rebuild_builds(daemon):
    evaluate(daemon, "x + y").ok()
    assert evaluate(daemon, "x + y", rebuild=True).ok()["profile"]["program"] == "built"


def test_verify_checks_every_pass(daemon):
    job = evaluate(daemon, {"p": "x + y", "q": "sum(x) + 1"}, verify=True, strict=True).ok()
    assert (job["verification"]["passed"], job["verification"]["compared"]) == (True, 4)
    assert evaluate(daemon, "x + y", "?format=csv", verify=True).headers["Clserve-Verification"] == "passed"


def test_verify_holds_an_approximate_function_to_its_bound(daemon):
    """The subtraction leaves little but the function's error, so the whole could not be held to any."""
    x = np.linspace(-20, 20, 5000, dtype=np.float32)
    job = daemon.form({"op": "eval", "expr": "exp(x) - y", "args.x": x, "args.y": np.exp(x), "verify": True})
    job = job.ok()
    assert (job["verification"]["passed"], job["verification"]["compared"]) == (True, 2 * x.size)
    assert job["reproducible"] is False


@pytest.mark.pocl
def test_verify_finds_a_wrong_pass(start, tmp_path):
    daemon = start(*DIRECT, env=posing(faults=["adds-wrongly"]), cache_dir=tmp_path)
    problem = evaluate(daemon, {"p": "x + y"}, verify=True, strict=True, store="s").problem(422, "mismatch")
    first = problem["verification"]["first_mismatches"][0]
    assert first == {"output": "p", "index": 0, "expected": 11, "actual": -9}
    daemon.get("/v1/arrays/s").problem(404, "not_found")


def test_only_exact_jobs_are_reproducible(daemon):
    assert evaluate(daemon, "sum(x, exact=False)").ok()["reproducible"] is False
    assert evaluate(daemon, {"_idle": "exp(x)", "p": "x + y"}).ok()["reproducible"] is True


def test_an_expression_is_no_code_of_the_user_s(start):
    daemon = start("--no-kernels")
    args = {"kernel": ARGS["x"], "printf": ARGS["y"]}
    assert evaluate(daemon, "kernel + printf # */ }", args=args).ok()["result"]["data"] == [11, 22, 36]
    assert evaluate(daemon, "x + y").ok()["profile"]["program"] == "memory"


@pytest.mark.parametrize("field", ["expr", "expr.p", "label"])
@pytest.mark.parametrize("is_last", [True, False])
def test_curl_s_leading_parenthesis_is_explained(daemon, field, is_last):
    others = ["-F", "op=eval", *(["-F", "expr=14"] if field == "label" else [])]

    def send(flag):
        own = [flag, f"{field}=(3 + 4) * 2"]
        return curl(daemon, *(others + own if is_last else own + others))

    problem = send("-F")
    assert (problem["status"], problem["field"], "--form-string" in problem["detail"]) == (422, field, True)
    job = send("--form-string")
    assert (job.get("result") or job["outputs"]["p"])["data"] == 14


def test_the_example(daemon):
    outputs = data_of(curl(daemon, "-d", "@examples/line-fit.json"))
    args = json.loads((ROOT / "examples/line-fit.json").read_text())["args"]
    slope, intercept = np.polyfit(args["x"], args["y"], 1)
    residuals = args["y"] - (slope * np.array(args["x"]) + intercept)
    assert outputs == pytest.approx(
        {"slope": slope, "intercept": intercept, "worst": np.argmax(np.abs(residuals))}
    )


def test_the_description_has_every_op_and_field(daemon):
    ops = daemon.get("/v1/ops").ok()["ops"]
    schemas = DESCRIPTION["components"]["schemas"]
    assert [op["name"] for op in ops] == schemas["Op"]["x-extensible-enum"]
    fields = {parameter["name"] for op in ops for parameter in op["parameters"]}
    assert fields == schemas["JobRequest"]["properties"].keys() - {"op"}
    assert is_described("JobRequest", {"op": "eval", "expr": NAMED, "args": ARGS, "store": {"n": "n"}})
    assert not is_described("JobRequest", {"op": "eval", "expr": {"n": 1}})
    assert not is_described("JobRequest", {"op": "eval", "expr": NAMED, "store": {"n": "-"}})


def test_the_manual_has_a_line_for_every_function(daemon):
    listed = daemon.get("/v1/ops").ok()
    assert all(row["summary"] for row in listed["ops"] + listed["functions"])

    def signature(function):
        parameters = ("=".join(parameter.values()) for parameter in function["parameters"])
        own = (text for text in parameters if text not in ("axis=None", "keepdims=False"))
        return f"{function['name']}({', '.join(own)})"

    pages = ((ROOT / "docs" / name).read_text() for name in ("expressions.md", "statistics.md"))
    sections = "".join(page.split("\n## Functions\n")[1].split("\n## ")[0] for page in pages)
    first_cells = re.findall(r"^\| (`.*?) \| ", sections, re.MULTILINE)
    documented = re.findall(r"`(\w+\(.*?\))`", " ".join(first_cells))
    assert sorted(documented) == sorted(map(signature, listed["functions"]))
