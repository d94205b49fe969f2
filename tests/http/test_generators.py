"""Generated arrays, against the words of docs/built-ins.md, and arrays that are worked in pieces."""

from fractions import Fraction

import numpy as np
import pytest
from drivers import DIRECT, posing
from harness import DTYPES
from judges import FLOATS, SEARCHES, assert_same_bits, check, floats_between, hostile, nearest


def threefry(seed, indices):
    key = [seed % 2**32, seed >> 32]
    key.append(key[0] ^ key[1] ^ 0x1BD11BDA)
    x = (indices % 2**32).astype(np.uint32) + np.uint32(key[0])
    y = (indices >> 32).astype(np.uint32) + np.uint32(key[1])
    for r in range(1, 21):
        bits = [13, 15, 26, 6, 17, 29, 16, 24][(r - 1) % 8]
        x = x + y
        y = (y << bits | y >> (32 - bits)) ^ x
        if r % 4 == 0:
            x = x + np.uint32(key[r // 4 % 3])
            y = y + np.uint32((key[(r // 4 + 1) % 3] + r // 4) % 2**32)
    return x.astype(np.uint64), y.astype(np.uint64)


def random_values(seed, n, dtype):
    x, y = threefry(seed, np.arange(n, dtype=np.uint64))
    if dtype not in FLOATS:
        return (x * 100 >> 32).astype(dtype)
    precision = np.finfo(dtype).nmant + 1
    return (((x << 32 | y) >> (64 - precision)) / 2.0**precision).astype(dtype)


def generated(daemon, dtype, **generator):
    """The device's values. Adding -0 changes none, and `verify` holds the host's to them."""
    zeros = np.full(generator["n"], -0.0).astype(dtype)
    job = daemon.form({"op": "vector_add", "a": generator, "b": zeros, "verify": True, "inline": 0}).ok()
    assert job["verification"]["passed"], generator
    return daemon.get(job["result"]["url"] + "?format=npy").array()


def test_the_judge_gives_the_published_threefry_values():
    x, y = threefry(0x0370734413198A2E, np.array([0x85A308D3243F6A88], np.uint64))
    assert (int(x[0]), int(y[0])) == (0xC4923A9C, 0x483DF7A0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_random(daemon, dtype):
    for seed in (0, 7, 2**64 - 3):
        values = generated(daemon, dtype, generate="random", n=20_001, seed=seed)
        assert_same_bits(values, random_values(seed, 20_001, dtype))
        assert 0 <= values.min() < values.max() < (1 if dtype in FLOATS else 100)


def test_an_array_is_generated_in_the_job_s_dtype_whatever_its_own(daemon):
    generator = {"generate": "random", "n": 50, "seed": 7, "dtype": "int32"}
    values = daemon.compute(op="vector_add", a=generator, b=0, dtype="float64")
    assert_same_bits(values, random_values(7, 50, "float64"))


@pytest.mark.parametrize("dtype", DTYPES)
def test_fill(daemon, dtype):
    assert_same_bits(generated(daemon, dtype, generate="fill", n=300, value=101), np.full(300, 101, dtype))


@pytest.mark.parametrize("dtype", sorted(set(DTYPES) - set(FLOATS)))
def test_integer_ranges_reach_both_ends_and_no_further(daemon, dtype):
    info = np.iinfo(dtype)
    stride = (info.max - info.min) // 255
    for start, step in [(info.min, stride), (info.max, -stride)]:
        generator = {"generate": "range", "start": start, "step": step}
        values = np.array([start + i * step for i in range(256)], dtype)
        assert_same_bits(generated(daemon, dtype, **generator, n=256), values)
        refusal = daemon.post({"op": "max", "a": {**generator, "n": 257}, "dtype": dtype})
        assert "Element 256 of a" in refusal.problem(422, "invalid")["detail"]


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_ranges_are_rounded_once(daemon, dtype):
    rng = np.random.default_rng(8)
    info = np.finfo(dtype)
    top = (1 << info.nexp) - 14
    pairs = [(0, 1), (-3, 0.5), (5, 0), (0, 0), (1, info.eps / 2), (info.smallest_subnormal, 1 + info.eps)]
    for _ in range(120):
        lowest = int(rng.choice([0, rng.integers(top)]))
        highest = min(top, lowest + int(rng.choice([2, 30, 70, 200])))
        pairs.append(floats_between(rng, dtype, 2, lowest, highest))
    for pair in pairs:
        start, step = map(float, pair)
        values = generated(daemon, dtype, generate="range", n=3000, start=start, step=step)
        indices = [*range(8), *rng.integers(3000, size=24).tolist()]
        right = np.array([nearest(Fraction(start) + i * Fraction(step), dtype) for i in indices])
        assert_same_bits(values[indices], right, (start, step))


@pytest.mark.parametrize(
    ("dtype", "generator", "words"),
    [
        ("float16", {"generate": "range", "n": 70_000}, "Element 65520 of a"),
        ("float32", {"generate": "range", "n": 2, "step": "Infinity"}, "a.step"),
        ("int32", {"generate": "range", "n": 2, "step": 0.5}, "a.step"),
        ("uint8", {"generate": "fill", "n": 2, "value": -1}, "a.value"),
    ],
)
def test_values_that_do_not_fit_are_refused(daemon, dtype, generator, words):
    assert (
        words in daemon.post({"op": "max", "a": generator, "dtype": dtype}).problem(422, "invalid")["detail"]
    )


def test_an_endless_array_is_refused(daemon):
    job = {"op": "sum", "a": {"generate": "fill", "n": 10**13, "value": 1}}
    assert daemon.post(job).problem(507, "out_of_memory")["field"] == "a.n"


def test_more_elements_than_an_int32_counts(daemon):
    job = daemon.run(op="sum", a={"generate": "fill", "n": 2**31 + 5, "value": 1}, dtype="uint8")
    assert job["result"]["data"] == 2**31 + 5


@pytest.mark.pocl
def test_an_array_beyond_the_largest_buffer(start):
    daemon = start(env={"POCL_MEMORY_LIMIT": 1})
    n = daemon.device()["max_allocation"] // 8 + 12_345
    counting = {"a": {"generate": "range", "n": n}, "dtype": "int64"}
    assert daemon.run(op="sum", **counting)["result"]["data"] == n * (n - 1) // 2
    assert daemon.run(op="argmax", **counting)["result"]["data"] == n - 1


@pytest.mark.pocl
def test_pieces_give_the_same_results(start):
    daemon = start(*DIRECT, env=posing("mali-g610", memory=4 << 20))
    n = 2 * daemon.device()["max_allocation"] // 8 + 12_345
    rng = np.random.default_rng(14)
    for _ in range(6):
        a = hostile(rng, "float64", n)
        check(daemon, "vector_add", a, a[::-1].copy())
        for op in ["sum", "mean", *SEARCHES]:
            check(daemon, op, a)

    counting = {"generate": "range", "n": n, "start": -1000}
    daemon.run(op="vector_add", a=counting, b=0, dtype="float64", store="a")
    assert_same_bits(
        daemon.compute(op="vector_add", a={"array": "a"}, b={"array": "a"}), 2.0 * (np.arange(n) - 1000)
    )
    assert daemon.run(op="sum", a={"array": "a"}, repeat=2)["result"]["data"] == n * (n - 1) // 2 - 1000 * n
    assert_same_bits(generated(daemon, "float64", generate="random", n=n), random_values(0, n, "float64"))
