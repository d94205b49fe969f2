"""Fields that are each simple, used together; and requests as docs/openapi.json describes them."""

import json
import re

import pytest
from contract import is_described
from harness import ROOT, File

COPY = {
    "op": "kernel",
    "source": "kernel void f(global int* x, global int* y, local int* s) { y[0] = x[0]; }",
    "global": 2,
    "args": {"x": [7], "y": {"out": 1}, "s": {"local": 1}},
}


def copying(**args):
    return {**COPY, "args": {**COPY["args"], **args}}


def test_format_when_no_candidate_of_a_sweep_ran(daemon):
    response = daemon.post({**COPY, "sweep": {"local": [3, 5]}}, "?format=csv")
    assert response.problem(422, "invalid")["field"] == "sweep"
    assert daemon.get(response.headers["Location"]).ok()["report"]["best"] is None


def test_two_outputs_cannot_be_stored_under_one_name(daemon):
    twice = copying(x={"inout": [7], "store": "twice"}, y={"out": 1, "store": "twice"})
    assert daemon.post(twice).problem(422, "invalid")["field"] == "args.x.store"


def test_a_result_that_is_stored_but_not_kept(daemon):
    job = daemon.run(op="vector_add", a=[1, 2], b=1, keep=False, store="unkept")
    assert job["result"] == {"dtype": "int64", "shape": [2]}
    assert daemon.get("/v1/arrays/unkept").ok()["data"] == [2, 3]
    daemon.delete("/v1/arrays/unkept")


def test_an_array_s_field_on_the_job_is_pointed_to_its_place(daemon):
    problem = daemon.form({"op": "sum", "a": File(b"volts\n1\n"), "column": "volts"}).problem(422, "invalid")
    assert (problem["field"], "'a.column'" in problem["detail"]) == ("column", True)


@pytest.mark.pocl
def test_an_output_s_url_is_ascii(daemon):
    source = "kernel void f(global int* größe) { größe[0] = 4; }"
    job = daemon.run(**{**COPY, "source": source, "args": {"größe": {"out": 1}}})
    assert daemon.get(job["outputs"]["größe"]["url"]).ok()["data"] == [4]


def documented_jobs():
    texts = [path.read_text() for path in (ROOT / "examples").glob("*.json")]
    for page in ROOT / "README.md", *(ROOT / "docs").rglob("*.md"):
        texts += re.findall(r"""-d '(\{\s*"op".*?\})'""", page.read_text(), re.S)
    return [json.loads(text) for text in texts if '"input"' not in text]  # which is a function's definition


@pytest.mark.pocl
def test_the_manual_s_jobs_fit_the_description():
    jobs = documented_jobs()
    assert len(jobs) > 10
    assert [job for job in jobs if not is_described("JobRequest", job)] == []


@pytest.mark.pocl
@pytest.mark.parametrize(
    "job",
    [
        {"op": "sum", "a": 5, "local": [4], "device": 0, "inline": 0, "timeout": 29.5},
        {"op": "sum", "a": {"data": [1, "NaN"], "shape": 2, "url": "/x"}},
        {"op": "sum", "a": {"generate": "fill", "n": 1, "value": [1]}},
        {"op": "sum", "a": {"generate": "range", "n": 1, "stop": 2}},
        {"op": "sum", "a": {}},
        {"op": "sum", "a": [1], "repeat": 10_001},
        {"op": "sum", "a": [1], "store": "-"},
        {"op": "sum", "a": [1], "axis": None, "keepdims": True},
        {"op": "sum", "a": [1], "axis": [0]},
        {"op": "var", "a": [1], "ddof": 0.5},
        {"op": "quantile", "a": [1], "q": [0.5] * 1024},
        {"op": "quantile", "a": [1], "q": [0.5] * 1025},
        {"op": "quantile", "a": [1], "q": 95},
        {"op": "histogram_bin_edges", "a": [1], "bins": [0, "Infinity"], "range": None},
        {"op": "histogram_bin_edges", "a": [1], "bins": list(range(4097))},
        {"op": "histogram_bin_edges", "a": [1], "bins": list(range(4098))},
        {"op": "histogram_bin_edges", "a": [1], "bins": 0},
        {"op": "histogram_bin_edges", "a": [1], "bins": 2**20 + 1},
        {"op": "histogram_bin_edges", "a": [1], "range": [0, 1, 2]},
        copying(s={"local": [2, 2]}),
        copying(s={"local": 0}),
        copying(y={"out": [1, 1], "expect": [7], "rtol": 0.5}),
        copying(y={"inout": {"generate": "range", "n": 1}, "dtype": "int32"}),
        {**COPY, "sweep": {"local": 2, "defines": {"A": 1}}},
        {**COPY, "sweep": {"local": [1, [2]], "defines": {"A": [1]}}},
        {**COPY, "sweep": {"local": []}},
        {**COPY, "global": [2, 1, 1, 1]},
        {**COPY, "global": [2, 0]},
        {**COPY, "local": 0},
        {**COPY, "offset": [0]},
        {**COPY, "offset": []},
    ],
    ids=lambda job: json.dumps({**job, "source": ""})[-60:],
)
def test_the_daemon_and_the_description_take_the_same_jobs(daemon, job):
    assert (daemon.post(job).status == 200) == is_described("JobRequest", job)
