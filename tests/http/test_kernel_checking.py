"""A user's kernel: expect, reference and sweeps."""

import pytest
from harness import wait_until

COPY = (
    "kernel void copy(global const float* x, global float* y) { y[get_global_id(0)] = x[get_global_id(0)]; }"
)
SQUARES = """
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void fast(global int* y, int flaw) { int i = get_global_id(0); y[i] = i * i + (i == flaw); }
__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void plain(global int* y, int flaw) { int i = get_global_id(0); y[i] = i * i; }
kernel void other(global float* y, int flaw) {}
"""
# Each work-group size behaves in its own way, so that one program makes many candidates.
BY_LOCAL = """
kernel void k(global int* y, int value, int idle, int wrong, int overrun) {
  int size = get_local_size(0);
  if (size == idle) return;
  y[get_global_id(0) + (size == overrun)] = value + (size == wrong);
  if (size == wrong) return;
  for (volatile int slowly = 0; slowly < 20000; ++slowly) {}
  if (get_global_id(0) == 0) printf("%d\\n", size);
}"""


def copy(x, **checks):
    return {
        "op": "kernel",
        "source": COPY,
        "global": len(x),
        "args": {"x": x, "y": {"out": len(x), **checks}},
    }


def squares(flaw, **fields):
    args = {"y": {"out": 8}, "flaw": flaw}
    job = {
        "op": "kernel",
        "source": SQUARES,
        "kernel": "fast",
        "reference": "plain",
        "global": 8,
        "args": args,
    }
    return job | fields


def by_local(sizes, y=None, **args):
    args = {"y": {"out": 4, **(y or {})}, "value": 7, "idle": 0, "wrong": 0, "overrun": 0, **args}
    return {"op": "kernel", "source": BY_LOCAL, "global": 4, "args": args, "sweep": {"local": sizes}}


def errors(done):
    candidates = done["report"]["candidates"]
    assert all(("error" in candidate) != ("kernel_us" in candidate) for candidate in candidates)
    return [candidate["error"]["code"] if "error" in candidate else None for candidate in candidates]


def test_a_failed_comparison_is_a_done_job_with_its_mismatches(daemon):
    done = daemon.run(**copy([1, 2, 3, 4], expect=[1, 2.5, 3, 5.5]))
    found = done["verification"]
    assert (done["status"], found["passed"], found["mismatches"]) == ("done", False, 2)
    assert (found["max_abs_err"], found["mean_abs_err"]) == (1.5, 0.5)
    assert found["first_mismatches"][0] == {"output": "y", "index": 1, "expected": 2.5, "actual": 2.0}
    assert "verify" in [stage["name"] for stage in done["profile"]["stages"]]


@pytest.mark.parametrize(
    ("checks", "passed"),
    [
        ({"expect": [1, 2, "NaN", "Infinity"]}, True),
        ({"expect": [1, 2.5, "NaN", "Infinity"], "atol": 0.5}, True),
        ({"expect": [1, 2.5, "NaN", "Infinity"], "rtol": 0.21}, True),
        ({"expect": [1, 2.5, "NaN", "Infinity"], "rtol": 0.19}, False),
        ({"expect": [1, 2, 3, "Infinity"], "atol": 1e30}, False),
        ({"expect": [1, "Infinity", "NaN", "Infinity"], "rtol": 1}, False),
    ],
)
def test_tolerances(daemon, checks, passed):
    done = daemon.run(**copy([1, 2, "NaN", "Infinity"], **checks), keep=False)
    assert done["verification"]["passed"] is passed
    assert "data" not in done["outputs"]["y"]


def test_an_expect_of_another_size_is_refused(daemon):
    assert daemon.post(copy([1, 2, 3, 4], expect=[1, 2])).problem(422, "invalid")["field"] == "args.y.expect"


def test_a_reference_with_its_own_work_group_size(daemon):
    assert daemon.run(**squares(-1))["verification"]["passed"]
    done = daemon.run(**squares(5))
    assert done["verification"]["first_mismatches"] == [
        {"output": "y", "index": 5, "expected": 25, "actual": 26}
    ]
    assert done["profile"]["local"] == [4]


@pytest.mark.parametrize("reference", ["other", "plane", "fast"])
def test_an_unfit_reference_is_refused(daemon, reference):
    assert daemon.post(squares(0, reference=reference)).problem(422, "invalid")["field"] == "reference"


def test_two_kernels_that_both_seem_to_be_the_reference(daemon):
    source = "kernel void f(global int* y) {} kernel void _cl_f(global int* y) {}"
    job = {"op": "kernel", "source": source, "reference": "f", "global": 1, "args": {"y": {"out": 1}}}
    assert "against itself" in daemon.post(job).problem(422, "invalid")["detail"]


def test_a_reference_follows_the_work_group_size_in_a_sweep(daemon):
    source = """kernel void k(global int* y) { y[get_global_id(0)] = get_group_id(0) + 1; }
    kernel void plain(global int* y) { y[get_global_id(0)] = get_global_id(0) / get_local_size(0) + 1; }"""
    job = {"op": "kernel", "source": source, "reference": "plain", "global": 4, "args": {"y": {"out": 4}}}
    assert errors(daemon.run(**job, sweep={"local": [1, 2]})) == [None, None]


@pytest.mark.parametrize(
    ("typed", "shown", "value"), [("010", "010", 8), (".5", ".5", 0.5), ("2.", "2.", 2), ("+3", 3, 3)]
)
def test_a_form_s_define_that_is_a_number_in_c_but_not_in_json(daemon, typed, shown, value):
    source = "kernel void k(global float* y) { y[0] = T; }"
    fields = {"op": "kernel", "source": source, "global": 1, "args.y.out": 1, "sweep.defines.T": typed}
    done = daemon.form(fields).ok()
    assert done["report"]["best"]["defines"] == {"T": shown}
    assert done["outputs"]["y"]["data"] == [value]


def test_a_sweep_tries_every_combination_from_the_same_start(daemon):
    source = "kernel void k(global T* x) { if (get_global_id(0) == 0) x[0] += 1; }"
    sweep = {"local": [1, 2], "defines": {"T": ["int", "no_such_type", "float"], "UNUSED": [3]}}
    done = daemon.run(op="kernel", source=source, args={"x": {"inout": [5]}}, sweep=sweep, **{"global": 2})
    candidates = done["report"]["candidates"]
    assert [(each["defines"], each["local"]) for each in candidates] == [
        ({"T": name, "UNUSED": 3}, [size]) for name in sweep["defines"]["T"] for size in (1, 2)
    ]
    assert errors(done) == [None, None, "build_failed", "build_failed", None, None]
    assert done["outputs"]["x"]["data"] == [6]
    best = done["report"]["best"]
    assert best == min(
        (each for each in candidates if "kernel_us" in each), key=lambda each: each["kernel_us"]
    )
    assert (done["profile"]["kernel_us"], done["profile"]["local"]) == (best["kernel_us"], best["local"])


@pytest.mark.parametrize(
    ("job", "expected_errors"),
    [
        pytest.param(by_local([1, 2], {"expect": [7] * 4}, wrong=1), ["invalid", None], id="wrong and first"),
        pytest.param(by_local([2, 1], wrong=1), [None, "invalid"], id="disagrees with the first"),
        pytest.param(by_local([2, 1], idle=1), [None, "invalid"], id="writes nothing"),
        pytest.param(by_local([1, 2], idle=1), ["invalid", None], id="writes nothing and is first"),
        pytest.param(
            by_local([1, 2], {"expect": [0] * 4}, idle=1, value=0), ["invalid", None], id="zeros are right"
        ),
        pytest.param(by_local([1, 3, 2], overrun=1), ["out_of_bounds", "invalid", None], id="overruns"),
    ],
)
def test_a_quick_but_wrong_candidate_never_wins(daemon, job, expected_errors):
    done = daemon.run(**job)
    assert errors(done) == expected_errors
    assert done["report"]["best"]["local"] == [2]
    assert done["outputs"]["y"]["data"] == [job["args"]["value"]] * 4
    assert done["stdout"] == "2\n"


def test_a_tolerance_also_governs_agreement(daemon):
    assert errors(daemon.run(**by_local([2, 1], {"atol": 1}, wrong=1))) == [None, None]


def test_with_no_right_candidate_there_is_no_best_and_nothing_is_stored(daemon):
    done = daemon.run(**by_local([1, 2], {"expect": [8] * 4, "store": "never"}))
    assert done["report"]["best"] is None
    assert "y[0] is 7, not 8" in done["report"]["candidates"][0]["error"]["detail"]
    assert not done["verification"]["passed"]
    daemon.get("/v1/arrays/never").problem(404, "not_found")


def test_one_mistake_in_every_candidate_is_the_jobs_problem(daemon):
    assert daemon.post(by_local([1, 2], valeu=1)).problem(422, "invalid")["field"] == "args.valeu"
    assert daemon.post(by_local([1, 2]) | {"source": "typo typo;"}).problem(422, "build_failed")["build_log"]


def test_a_sweep_shows_progress_lets_others_pass_and_can_be_cancelled(daemon):
    job_id = daemon.submit(**by_local([1] * 1000), repeat=200)
    wait_until(lambda: daemon.get(f"/v1/jobs/{job_id}").ok().get("progress", 0) > 0.001)
    assert daemon.run(**copy([1, 2, 3, 4]))["outputs"]["y"]["data"] == [1, 2, 3, 4]
    assert daemon.get(f"/v1/jobs/{job_id}").ok()["progress"] < 1
    assert daemon.delete(f"/v1/jobs/{job_id}").status == 204
    assert daemon.wait(job_id)["status"] == "cancelled"
    wait_until(lambda: daemon.device()["state"] == "ready")


def test_a_sweeps_memory_does_not_grow_with_its_candidates(start):
    count = 2**20  # 4 MiB an output
    args = {"x": {"generate": "range", "n": count}, "y": {"out": count}}
    job = {"op": "kernel", "source": COPY, "global": count, "args": args, "sweep": {"local": [64] * 20}}
    assert errors(start("--max-memory", "20MiB").run(**job)) == [None] * 20
