"""Each built-in against NumPy and exact fractions, bit for bit."""

import json
import subprocess

import numpy as np
import pytest
from harness import DTYPES, ROOT
from judges import (
    FLOATS,
    SEARCHES,
    assert_same_bits,
    awkward_length,
    check,
    check_addition,
    hostile,
    true_sum,
)

BIGGEST = 2**63 - 1


def fill(n, value=1):
    return {"generate": "fill", "n": n, "value": value}


@pytest.mark.parametrize(
    ("op", "a", "fields", "dtype", "answer"),
    [
        ("sum", [19999.99, 250000.01, 1234567.89], {}, "float64", 1504567.89),
        ("sum", [0.1, 0.2, 0.3], {}, "float64", 0.6),
        ("sum", [3] * 7, {"local": 6}, "int64", 21),
        ("sum", [2] * 257, {"local": 16}, "int64", 514),
        ("vector_add", [*range(10)], {"b": [1] * 10, "local": 6}, "int64", [*range(1, 11)]),
        ("min", [5, 3, 11], {}, "int64", 3),
        ("max", [-5, -3], {}, "int64", -3),
        ("sum", [16777216, 1, 1, 1, 1], {"dtype": "float32"}, "float32", 16777220.0),
        ("sum", [1e30, 1, -1e30], {"dtype": "float32"}, "float32", 1.0),
        ("sum", [16777216, 1, 1e-30], {"dtype": "float32"}, "float32", 16777218.0),
        ("sum", [3e38, 3e38, -3e38], {"dtype": "float32"}, "float32", 3e38),
        ("sum", [3e38, 3e38], {"dtype": "float32"}, "float32", "Infinity"),
        ("mean", [3e38, 3e38], {"dtype": "float32"}, "float32", 3e38),
        ("sum", [1e-45] * 3, {"dtype": "float32"}, "float32", 4e-45),
        ("sum", [10**9] * 3, {"dtype": "int32"}, "int64", 3 * 10**9),
        ("sum", [BIGGEST, 1, -1], {}, "int64", BIGGEST),
        ("sum", [-BIGGEST, -1], {}, "int64", -BIGGEST - 1),
        ("sum", [BIGGEST, BIGGEST, 1], {"dtype": "uint64"}, "uint64", 2**64 - 1),
        ("mean", [BIGGEST, BIGGEST], {}, "float64", 2.0**63),
        ("vector_add", 9007199254740995, {"b": 2}, "int64", 9007199254740997),
        ("argmax", [4, 9, 2, 9], {}, "int64", 1),
        ("argmax", [[4, 1], [9, 9]], {}, "int64", 2),
        ("argmin", ["NaN", 6, -2], {}, "int64", 0),
        ("argmin", [0.0, -0.0], {}, "int64", 0),
        ("argmax", [-0.0, 0.0], {}, "int64", 0),
        ("min", [6, "NaN"], {}, "float64", "NaN"),
        ("min", [0.0, -0.0], {}, "float64", -0.0),
        ("max", [-0.0, 0.0], {}, "float64", 0.0),
        ("sum", [-0.0, -0.0], {}, "float64", 0.0),
        ("vector_add", [127], {"b": [1], "dtype": "int8"}, "int8", [-128]),
        ("sum", [1] * 4096, {"dtype": "float16"}, "float16", 4096.0),
        ("vector_add", ["Infinity"], {"b": ["-Infinity"]}, "float64", ["NaN"]),
        ("sum", ["Infinity", "-Infinity"], {}, "float64", "NaN"),
        ("mean", ["-Infinity", 1], {}, "float64", "-Infinity"),
        ("sum", [], {}, "float32", 0.0),
        ("sum", [], {"dtype": "uint8"}, "uint64", 0),
        ("sum", 7, {}, "int64", 7),
        ("vector_add", [], {"b": 2}, "float32", []),
        # Which dtype a job takes:
        ("vector_add", [1, 2], {"b": [0.5, 1]}, "float64", [1.5, 3.0]),
        ("vector_add", 0.5, {"b": [[1], [2]]}, "float64", [[1.5], [2.5]]),
        ("vector_add", fill(2), {"b": 2}, "float32", [3.0, 3.0]),
        ("vector_add", fill(2), {"b": [1, 2]}, "int64", [2, 3]),
        ("vector_add", [1], {"b": {"dtype": "uint8", "data": [255]}}, "uint8", [0]),
        ("max", {"dtype": "float32", "data": [0.1]}, {"dtype": "float64"}, "float64", float(np.float32(0.1))),
    ],
)
def test_known_answers(daemon, op, a, fields, dtype, answer):
    job = daemon.run(op=op, a=a, verify=True, **fields)
    assert (job["result"]["dtype"], repr(job["result"]["data"])) == (dtype, repr(answer))
    assert job["verification"]["passed"]


@pytest.mark.parametrize(
    ("job", "code", "field", "words"),
    [
        ({"op": "sum", "a": [BIGGEST, 1]}, "overflow", "a", "float64"),
        ({"op": "sum", "a": [-BIGGEST, -2]}, "overflow", "a", "int64"),
        ({"op": "sum", "a": [2**64 - 1, 1], "dtype": "uint64"}, "overflow", "a", "uint64"),
        *[({"op": op, "a": []}, "invalid", "a", "empty") for op in ["mean", *SEARCHES]],
        ({"op": "sum", "a": [1, 300], "dtype": "uint8"}, "invalid", "a", "300"),
        ({"op": "sum", "a": [1.9], "dtype": "int32"}, "invalid", "a", "1.9"),
        ({"op": "sum", "a": [1e39], "dtype": "float32"}, "invalid", "a", "float32"),
        ({"op": "vector_add", "a": [1, 2], "b": [1]}, "invalid", "b", "[2]"),
        ({"op": "vector_add", "a": [[1, 2]], "b": [1, 2]}, "invalid", "b", "[1, 2]"),
        ({"op": "vector_add", "a": [1]}, "invalid", "b", "missing"),
        ({"op": "vector_add", "a": {"dtype": "int8", "data": [1]}, "b": 0.5}, "invalid", "b", "0.5"),
        ({"op": "sum", "a": [1], "local": 1 << 20}, "invalid", "local", "1 to"),
    ],
)
def test_refusals(daemon, job, code, field, words):
    problem = daemon.post(job).problem(422, code)
    assert problem["field"].startswith(field)
    assert words in problem["detail"]


def test_two_dtypes_need_a_choice(daemon):
    job = {"op": "vector_add", "a": np.array([1], "int8"), "b": np.array([0.5], "float32")}
    assert "Set dtype" in daemon.form(job).problem(422, "invalid")["detail"]
    assert_same_bits(daemon.compute(**job, dtype="float64"), np.array([1.5]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_vector_add(daemon, dtype):
    rng = np.random.default_rng(1)
    for n in (1, 77, 40_001):
        check_addition(daemon, rng, dtype, n)
    for _ in range(10):
        a = hostile(rng, dtype, awkward_length(rng, 100_000))
        check(daemon, "vector_add", a, rng.permutation(a))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64"])
def test_adding_a_lone_number(daemon, dtype):
    a = hostile(np.random.default_rng(2), dtype, 3000)
    check(daemon, "vector_add", a, np.array(3, dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_and_means(daemon, dtype):
    """test_exactness.py has many more of floats."""
    rng = np.random.default_rng(3)
    for _ in range(40):
        a = hostile(rng, dtype, awkward_length(rng, 70_000))
        check(daemon, "sum", a)
        check(daemon, "mean", a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_searches(daemon, dtype):
    rng = np.random.default_rng(4)
    for _ in range(80 if dtype in FLOATS else 25):
        a = hostile(rng, dtype, awkward_length(rng, 200_000))
        for op in SEARCHES:
            check(daemon, op, a)


@pytest.mark.parametrize("dtype", FLOATS)
def test_long_sums_of_the_largest_mantissas(daemon, dtype):
    """Every exponent that ends a bin fills its bin the fastest."""
    info = np.finfo(dtype)
    for largest in (info.max, info.max / 2**15, 2 - info.eps):
        a = np.full(2**21 + 3, -largest, dtype)
        a[::97] = info.smallest_subnormal
        check(daemon, "mean", a)


@pytest.mark.parametrize("local", [1, 6, 1000, "largest"])
def test_any_local_gives_the_same_bits(daemon, local):
    local = daemon.device()["max_work_group_size"] if local == "largest" else local
    rng = np.random.default_rng(5)
    check_addition(daemon, rng, "float32", 50_001, local=local)
    for op, dtype in [("sum", "float32"), ("sum", "float64"), ("argmin", "float32")]:
        for n in (1, 5, 999, 70_001, 2_200_000):
            check(daemon, op, hostile(rng, dtype, n), local=local)
    assert daemon.run(op="argmin", a=[1], dtype="float32", local=local)["profile"]["local"] == [local]


@pytest.mark.parametrize("dtype", FLOATS)
def test_an_inexact_sum_is_close_and_repeatable(daemon, dtype):
    a = (np.random.default_rng(6).random(300_007) / 8).astype(dtype)
    first, second = (daemon.compute(op="sum", a=a, exact=False) for _ in range(2))
    assert_same_bits(first, second)
    assert first.dtype == dtype
    assert float(first) == pytest.approx(float(true_sum(a)), rel=4 * np.finfo(dtype).eps)
    assert daemon.form({"op": "sum", "a": a, "exact": False, "verify": True}).ok()["verification"]["passed"]


def test_verify_fails_an_inexact_sum_that_overflowed_on_the_way(daemon):
    a = np.repeat(np.array([3e38, -3e38], "float32"), 2**18)
    job = daemon.form({"op": "sum", "a": a, "exact": False, "verify": True}).ok()
    assert (job["result"]["data"], job["verification"]["passed"]) == ("NaN", False)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_host_agrees_with_the_device(daemon, dtype):
    rng = np.random.default_rng(7)
    for _ in range(12):
        a = hostile(rng, dtype, awkward_length(rng, 10_000))
        for op in ["vector_add", "mean", *SEARCHES]:
            operands = {"a": a, "b": rng.permutation(a)} if op == "vector_add" else {"a": a}
            verification = daemon.form({"op": op, **operands, "verify": True}).ok()["verification"]
            assert (verification["passed"], verification["mismatches"]) == (True, 0), (op, a)


def test_a_profile_has_no_sizes_of_a_launch_that_never_was(daemon):
    for expr in "1 + 2", "2 * empty", {"a": "2 * x", "b": "2 * empty"}:
        profile = daemon.run(op="eval", expr=expr, args={"x": [1.5, 2], "empty": []})["profile"]
        assert not {"global", "local"} & profile.keys(), expr
    assert daemon.run(op="sum", a=[])["profile"]["global"] == [0]  # as in the first release


def test_profile_and_verification(daemon):
    a = np.arange(100_000, dtype="float32")
    job = daemon.form({"op": "vector_add", "a": a, "b": a, "repeat": 5, "verify": True}).ok()
    profile, verification = job["profile"], job["verification"]
    assert 0 < profile["kernel_min_us"] <= profile["kernel_us"] <= profile["kernel_max_us"]
    assert profile["bytes"] == 3 * a.nbytes
    assert profile["global"][0] % profile["local"][0] == 0
    assert {"kernel", "verify"} <= {stage["name"] for stage in profile["stages"]}
    assert (verification["max_abs_err"], verification["mean_abs_err"]) == (0, 0)
    assert verification["kernel_speedup"] == pytest.approx(
        verification["cpu_us"] / profile["kernel_us"], rel=0.05
    )
    assert 0 < verification["end_to_end_speedup"] <= verification["kernel_speedup"]
    assert_same_bits(daemon.get(job["result"]["url"] + "?format=npy").array(), a + a)


def test_keep_false_leaves_out_arrays_but_not_numbers(daemon):
    for verify in (False, True):
        job = daemon.run(op="vector_add", a=fill(9), b=fill(9), keep=False, verify=verify)
        assert job["result"] == {"dtype": "float32", "shape": [9]}
    assert job["verification"]["passed"]
    assert daemon.run(op="sum", a=fill(9), keep=False)["result"]["data"] == 9


def test_a_stored_result_is_the_next_operand(daemon):
    twice = {"array": "built-ins-twice"}
    daemon.run(op="vector_add", a=fill(50_000), b=fill(50_000), store=twice["array"])
    daemon.run(op="vector_add", a=twice, b=twice, store=twice["array"])
    assert daemon.run(op="sum", a=twice, repeat=3)["result"]["data"] == 200_000
    assert daemon.delete("/v1/arrays/built-ins-twice").status == 204


@pytest.mark.parametrize(
    ("name", "local", "answer"),
    [
        ("board-speed-check", 256, 3 * np.arange(2**20, dtype="float32")),
        ("stage-timing", 64, 3 * np.arange(1024, dtype="float32")),
        ("desktop-integers", 1000, 2 * np.arange(10_000, dtype="uint32")),
        ("tree-reduction", 128, np.array(1024, "int64")),
    ],
)
def test_examples_through_curl(daemon, name, local, answer):
    command = ["curl", "-sS", "--noproxy", "*", f"{daemon.url}/v1/jobs", "-d", f"@examples/{name}.json"]
    job = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)
    assert job["profile"]["local"] == [local]
    assert job["verification"]["passed"]
    assert job["verification"]["kernel_speedup"] > 0
    assert_same_bits(daemon.get(job["result"]["url"] + "?format=npy").array(), answer)
