"""Jobs of several launches: buffers that last, swaps, loops, expressions, and formulas."""

import random

import numpy as np
import pytest
from contract import is_described
from harness import stages_of, wait_until

# One source for most tests, so that it is built once.
SOURCE = """
kernel void add(global int* x, int by) { x[get_global_id(0)] += by; }
kernel void twice(global const int* src, global int* dst) {
  dst[get_global_id(0)] = 2 * src[get_global_id(0)];
}
kernel void note(global int* log, int t, int value) { log[t] = value; }
kernel void halve(global float* f) { f[get_global_id(0)] /= 2; }
kernel void say(int t) { printf("%d,", t); }
kernel void sizes(global long* y, local int* room, long k) { y[0] = get_global_size(0); y[1] = k; }
kernel void stray(global int* x, int t, int when, long by) { if (t == when) x[by] = 1; }
kernel void wait(global volatile int* x, int t, int when) { while (t == when && x[0] == 0) {} }
"""
ONE = {"global": 1, "local": 1}


def job(args, steps, **fields):
    return {"op": "kernel", "source": SOURCE, "args": args, "steps": steps, **fields}


def add(by=1, **more):
    return {"kernel": "add", "global": "len(x)", "local": 1, "args": {"by": by, **more}}


def loop(times, *steps, **fields):
    return {"times": times, "steps": list(steps), **fields}


def run(daemon, args, steps, **fields):
    sent = job(args, steps, **fields)
    assert is_described("JobRequest", sent)
    return daemon.run(**sent)


def data(done):
    return {name: output["data"] for name, output in done["outputs"].items()}


def test_later_steps_see_what_earlier_ones_wrote_and_only_outputs_leave(daemon):
    twice = {"kernel": "twice", "global": 3, "local": 1}
    done = run(
        daemon,
        {"x": [1, 2, 3], "tmp": {"scratch": "x.shape"}, "y": {"out": "x.size"}},
        [add(10), {**twice, "args": {"src": "x", "dst": "tmp"}}, {**twice, "args": ["tmp", "y"]}],
    )
    assert data(done) == {"y": [44, 48, 52]}
    assert done["kernel"] == "add, twice"
    assert [(step["kernel"], step["runs"]) for step in done["profile"]["steps"]] == [
        ("add", 1),
        ("twice", 1),
        ("twice", 1),
    ]


@pytest.mark.parametrize("times", [0, 1, 4, 5])
def test_an_output_its_check_and_its_store_follow_the_name_through_swaps(daemon, times):
    expected = [2**times, 3 * 2**times]
    done = run(
        daemon,
        {"src": {"inout": [1, 3], "store": "swapped", "expect": expected}, "dst": {"scratch": 2}},
        [loop(times, {"kernel": "twice", "global": 2, "local": 1}, {"swap": ["src", "dst"]})],
    )
    assert done["verification"]["passed"]
    assert daemon.get("/v1/arrays/swapped?format=npy").array().tolist() == expected
    (profile,) = done["profile"]["steps"]
    assert [profile["runs"], *(step["runs"] for step in profile["steps"])] == [times] * 3
    daemon.delete("/v1/arrays/swapped")


def test_indices_reach_parameters_formulas_and_inner_loops(daemon):
    note = {"kernel": "note", **ONE, "args": {"t": "4 * i + j", "value": "10 * i + j + 1"}}
    done = run(daemon, {"log": {"out": [4, 4]}}, [loop(4, loop("i", note, index="j"), index="i")])
    assert data(done)["log"] == [[10 * i + j + 1 if j < i else 0 for j in range(4)] for i in range(4)]
    assert run(daemon, {}, [loop(3, {"kernel": "say"}, index="t")])["stdout"] == "0,1,2,"


def any_formula(rng, depth):
    """Its parts pass 0, 2^32 and 2^64 in some rounds and not in others."""
    if depth == 0:
        return rng.choice(["t", "t", "t", "n", "3", "7", "65536", "(4294967290 + t)"])
    symbol = rng.choice(3 * ["+", "-", "*", "//", "%"] + ["==", "!=", "<", "<=", ">", ">=", "&", "|", "^"])
    left, right = (any_formula(rng, rng.randrange(depth)) for _ in range(2))
    return f"({left} {symbol} {right})"


def test_sizes_that_read_an_index_are_python_s_in_every_round(daemon):
    rng = random.Random(1)
    count = {"kernel": "add", **ONE, "offset": "t", "args": {"by": 1}}
    refused = 0
    for _ in range(300):
        times = f"{any_formula(rng, 3)} % 5"
        sent = job({"x": {"out": 12}, "n": 9}, [loop(12, loop(times, count), index="t")])
        try:
            expected = [eval(times, {"t": t, "n": 9}) for t in range(12)]
        except ZeroDivisionError:
            assert "by 0" in daemon.post(sent).problem(422, "invalid")["detail"], times
            refused += 1
        else:
            assert data(daemon.run(**sent))["x"] == expected, times
    assert 0 < refused < 100


def test_a_size_that_falls_too_low_in_a_later_round_is_refused(daemon):
    for step in loop("3 - t", add()), {**add(), "local": "4 - t", "global": 12}:
        sent = job({"x": {"out": 12}}, [loop(5, step, index="t")])
        assert "round 4 of steps.0" in daemon.post(sent).problem(422, "invalid")["detail"]


def test_launches_are_counted_to_the_last_one(daemon):
    def ten_million_and(more):
        now_and_then = loop("t % 2 * 98", add())
        return job(X, [loop(200_000, add(), now_and_then, index="t"), *[add()] * more], seconds=0.01)

    daemon.post(ten_million_and(0)).problem(422, "timed_out")
    assert "10000000" in daemon.post(ten_million_and(1)).problem(422, "invalid")["detail"]


def test_more_launches_than_one_batch_holds_all_run_in_order(daemon):
    steps = [loop(2500, add("t"), add(1), {"swap": ["x", "y"]}, index="t")]
    done = run(daemon, {"x": {"out": 1}, "y": {"out": 1}}, steps)
    assert data(done) == {"x": [sum(range(1, 2501, 2))], "y": [sum(range(2, 2501, 2))]}


def test_a_global_of_zero_skips_its_step(daemon):
    done = run(daemon, {"x": {"out": 2}}, [loop(3, {**add(), "global": "t"}, index="t")])
    assert data(done) == {"x": [2, 1]}
    assert done["profile"]["steps"][0]["steps"][0]["runs"] == 2


def test_expressions_read_and_fill_the_buffers(daemon):
    x = np.arange(5, dtype=np.int32)
    done = run(
        daemon,
        {"x": {"inout": x.tolist()}, "k": 3, "total": {"out": 1}, "f": {"out": 5}, "most": {"out": 1}},
        [
            loop(2, add(), {"expr": "x[::-1] * k + t", "into": "x"}, index="t"),
            {"expr": "sum(x)", "into": "total"},
            {"expr": "x / 4", "into": "f"},
            {"kernel": "halve", "global": 5, "local": 1},
            {"expr": "max(f) > 2", "into": "most"},
        ],
    )
    for t in range(2):
        x = (x + 1)[::-1] * 3 + t
    assert data(done) == {"x": x.tolist(), "total": [x.sum()], "f": (x / 8).tolist(), "most": [1]}
    dtypes = {name: output["dtype"] for name, output in done["outputs"].items()}
    assert dtypes == {"x": "int32", "total": "int64", "f": "float32", "most": "uint8"}


def test_a_value_that_its_buffer_cannot_hold_fails_the_job_and_stores_nothing(daemon):
    steps = [loop(3, add(), {"expr": "x / (t + 1)", "into": "x"}, index="t")]
    problem = daemon.post(job({"x": {"out": 1, "store": "never"}}, steps)).problem(422, "invalid")
    assert problem["field"] == "steps.0.steps.1.expr"
    assert "round 2 of steps.0" in problem["detail"]
    assert daemon.get("/v1/arrays/never").status == 404


@pytest.mark.parametrize(
    ("times", "every", "rounds", "met"),
    [(99, 1, 7, True), (99, 5, 10, True), (8, 5, 8, True), (6, 5, 6, False)],
)
def test_until_is_tried_every_so_many_rounds_and_after_the_last(daemon, times, every, rounds, met):
    sent = ({"x": {"out": 2}, "goal": 7}, [loop(times, add(), until="min(x) >= goal", every=every)])
    done = run(daemon, *sent)
    assert data(done) == {"x": [rounds] * 2}
    assert (done["profile"]["steps"][0]["runs"], done["profile"]["steps"][0]["met"]) == (rounds, met)
    assert ("warnings" in done) != met
    if not met:
        assert daemon.post(job(*sent, strict=True)).problem(422, "mismatch")["field"] == "steps.0.until"


def test_repeat_starts_each_run_anew_and_keeps_one_runs_text(daemon):
    steps = [add(), {"kernel": "say", "args": {"t": 7}}]
    done = run(daemon, {"x": {"inout": [5]}}, steps, repeat=3, flops="2000 * len(x)")
    assert (data(done), done["stdout"]) == ({"x": [6]}, "7,")
    profile = done["profile"]
    assert profile["kernel_min_us"] <= profile["kernel_us"] <= profile["kernel_max_us"]
    assert profile["kernel_us"] == pytest.approx(
        sum(step["kernel_us"] for step in profile["steps"]), abs=0.01
    )
    assert profile["gflops"] == pytest.approx(2 / profile["kernel_us"], rel=0.01)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("n * 2 + N", 2 * 6 + 5),
        ("ceil(n / 4)", 2),
        ("log2(2**40)", 40),
        ("2**62 + 1", 2**62 + 1),
        ("m.shape[1] - len(m) - m.size", 3 - 2 - 6),
        ("m.shape[::-1][0]", 3),
        ("local[0] * twice_n", 2 * 12),
        ("n > 5", 1),
    ],
)
def test_formulas_without_steps(daemon, formula, value):
    args = {"y": {"out": "local[0]"}, "room": {"local": "local[0]"}, "k": formula}
    named = {"n": 6, "m": [[1, 2, 3], [4, 5, 6]], "twice_n": "2 * n"}
    fields = {"source": SOURCE, "kernel": "sizes", "options": "-DN=5u", "global": "n", "local": 2}
    done = daemon.run(op="kernel", args=args | named, flops="len(m) * twice_n", **fields)
    assert data(done) == {"y": [6, value]}


def test_a_form_needs_no_quotes_around_formulas(daemon):
    fields = {
        "op": "kernel",
        "source": SOURCE,
        "kernel": "add",
        "global": "[n/2]",
        "local": "1",
        "offset": "[n//2]",
    }
    assert daemon.compute(**fields, **{"args.x.out": "n", "args.n": "4", "args.by": "-n"}).tolist() == [
        0,
        0,
        -4,
        -4,
    ]


X = {"x": {"out": 4}}


@pytest.mark.parametrize(
    ("args", "steps", "field", "words"),
    [
        (X, [{**add(), "global": "len(x) / 3"}], "steps.0.global", "ceil"),
        (X, [{**add(), "global": "x"}], "steps.0.global", "len(x)"),
        (X, [{**add(), "local": 3}], "steps.0.global", "round_up"),
        (X, [{**add(), "offset": [0, 0]}], "steps.0.offset", "dimensions"),
        (X, [add("2**31")], "steps.0.args.by", "int32"),
        (X, [add("nope")], "steps.0.args.by", "'nope' is none of"),
        (X, [add(x="xx")], "steps.0.args.x", "must name one"),
        (X, [add(x=[1, 2])], "steps.0.args.x", "no buffers of its own"),
        (X, [add(step=1)], "steps.0.args.step", "no parameter"),
        (X, [{"kernel": "add", "global": 1}], "steps.0.args.by", "has no argument"),
        (X, [{"kernel": "ad"}], "steps.0.kernel", "Did you mean 'add'"),
        ({**X, "a": "b", "b": "a + 1"}, [add("a")], "args.a", "circle"),
        (
            X,
            [loop(9, {**add(), "global": "4 - t"}, index="t")],
            "steps.0.steps.0.global",
            "round 5 of steps.0",
        ),
        (X, [loop(2, add(), index="x")], "steps.0.index", "Rename"),
        (X, [loop(10**4, loop(10**4, add()))], "steps.0.times", "10000000"),
        (X, [loop(10**15, {"swap": ["x", "x"]}), add()], "steps.0.times", "10000000"),
        (
            X,
            [loop(1, loop(1, loop(1, loop(1, loop(1, add())))))],
            "steps.0.steps.0.steps.0.steps.0.steps.0",
            "4 deep",
        ),
        (X, [add()] * 257, "steps.256", "256"),
        (X, [loop(2, add(), until="x > 1")], "steps.0.until", "all(...)"),
        (X, [loop(2, add(), until="max(x)")], "steps.0.until", "condition"),
        ({**X, "y": {"scratch": 5}}, [add(), {"swap": ["x", "y"]}], "steps.1.swap", "[5]"),
        ({**X, "y": 5}, [add(), {"swap": ["x", "y"]}], "steps.1.swap", "no buffer"),
        (X, [add(), {"expr": "sum(x)", "into": "x"}], "steps.1.expr", "as many"),
        (X, [add(), {"expr": "x", "into": "z"}], "steps.1.into", "none of"),
        (X, [add(), {"kernel": "halve", "global": 4, "args": ["x"]}], "args.x", "reinterpret"),
        ({**X, "y": {"out": 1}}, [add()], "args.y", "dtype"),
        ({"x": {"out": "local[0]"}}, [add()], "args.x.out", "Give the size a name"),
    ],
)
def test_a_wrong_job_is_refused_before_its_first_launch(daemon, args, steps, field, words):
    problem = daemon.post(job(args, steps)).problem(422, "invalid")
    assert (problem["field"], words in problem["detail"]) == (field, True), problem
    if "job" in problem:
        assert "kernel" not in stages_of(daemon.get(f"/v1/jobs/{problem['job']}").ok())


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"reference": "add"}, "reference"),
        ({"sweep": {"local": [1]}}, "sweep.local"),
        ({"global": 1}, "global"),
    ],
)
def test_what_belongs_to_one_launch_is_refused_beside_steps(daemon, fields, field):
    assert daemon.post(job(X, [add()], **fields)).problem(422, "invalid")["field"] == field


def test_one_name_for_an_argument_and_a_define_is_refused(daemon):
    problem = daemon.post(job({**X, "N": 1}, [add("N + 1")], options="-DN=5u")).problem(422, "invalid")
    assert "both an argument and a define" in problem["detail"]


def test_an_argument_that_no_step_uses_gets_a_warning(daemon):
    (warning,) = run(daemon, {**X, "spare": 1}, [add()])["warnings"]
    assert "args.spare" in warning


def test_a_step_never_changes_a_stored_array(daemon):
    kept = np.arange(2**17, dtype=np.int32)
    daemon.put("kept", kept)
    steps = [{**add(), "local": 64}, {"expr": "sum(x)", "into": "total"}]
    for _ in range(2):
        done = run(daemon, {"x": {"array": "kept"}, "total": {"out": 1}}, steps)
        assert data(done) == {"total": [int(kept.sum(dtype=np.int64)) + kept.size]}
        assert daemon.run(op="sum", a={"array": "kept"})["result"]["data"] == kept.sum(dtype=np.int64)
    daemon.delete("/v1/arrays/kept")


def faulty(kernel, **args):
    steps = [loop(500, add(), {"kernel": kernel, **ONE, "args": args}, {"swap": ["x", "y"]}, index="t")]
    return job({"x": {"out": 4, "store": "never"}, "y": {"scratch": 4}, "when": 401}, steps)


def test_a_write_past_a_buffer_names_its_step_round_and_argument(daemon):
    problem = daemon.post(faulty("stray", by=4)).problem(422, "out_of_bounds")
    assert problem["field"] == "steps.0.steps.1"
    assert "round 401 of steps.0" in problem["detail"]
    assert "args.x" in problem["detail"]


@pytest.mark.pocl
def test_a_crash_fails_only_its_job_and_names_its_step_and_round(start):
    daemon = start()
    problem = daemon.post(faulty("stray", by=2**45)).problem(422, "crashed")
    assert problem["field"] == "steps.0.steps.1"
    assert "round 401 of steps.0" in problem["detail"]
    assert daemon.get("/v1/arrays/never").status == 404
    assert data(run(daemon, X, [add()])) == {"x": [1] * 4}


@pytest.mark.pocl
def test_timeout_bounds_one_launch_and_seconds_the_job(start):
    daemon = start()
    endless = {**faulty("wait", x="zero", when="when"), "timeout": 30}
    endless["args"]["zero"] = [0]
    daemon.run(**{**endless, "args": {**endless["args"], "when": -1}})  # so that all is compiled
    assert daemon.post({**endless, "timeout": 1}).problem(422, "timed_out")["field"].startswith("steps")
    problem = daemon.post(job(X, [loop(10**7, add())], seconds=0.5)).problem(422, "timed_out")
    assert problem["field"] == "seconds"


def test_a_long_loop_shows_progress_lets_built_ins_through_and_can_be_cancelled(daemon):
    long = daemon.submit(**job(X, [loop(10**7, add())]))
    wait_until(lambda: daemon.get(f"/v1/jobs/{long}").ok().get("progress"))
    assert daemon.run(op="sum", a=[1, 2])["result"]["data"] == 3
    assert daemon.get(f"/v1/jobs/{long}").ok()["status"] == "running"
    daemon.delete(f"/v1/jobs/{long}?only=cancel")
    assert daemon.wait(long)["status"] == "cancelled"
    assert data(run(daemon, X, [add()])) == {"x": [1] * 4}
