"""How expressions run: their programs and passes, in pieces, on lesser devices, and on stored results."""

import numpy as np
import pytest
from contract import check_response
from drivers import DIRECT, posing
from harness import SHARED_CACHE, Daemon, stages_of
from judges import any_bits, assert_same_bits
from numpy_judge import as_output, judge

MIB = 2**20


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def send(daemon, text, names, **fields):
    return daemon.form(
        {"op": "eval", "expr": text, **{f"args.{name}": names[name] for name in names}, **fields}
    )


def checked(daemon, job, text, names):
    result = daemon.get(job["result"]["url"] + "?format=npy").array()
    assert_same_bits(result, as_output(judge(text, names)), text)
    return job


def run(daemon, text, names, **fields):
    return checked(daemon, send(daemon, text, names, **fields).ok(), text, names)


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        ("{k} * a * a + k * a * b + 1", [(1000,), (1,), (7,), (300_001,), (20, 30)]),
        ("mean((a - b)**2) / {k}", [(1000,), (1,), (300_001,), (20, 30)]),
        ("a[{i}:] * k - b[:-{i}] * a[{i}]", [(1000,), (9,), (300_001,)]),
        ("a.T * b[:, {i}] + k", [(20, 30), (9, 8), (700, 500)]),
    ],
)
def test_another_number_or_length_builds_nothing(daemon, text, shapes):
    origins = []
    for i, (shape, k) in enumerate(zip(shapes, [3, 1, -0.5, 0.25, 1e-30], strict=False), 1):
        names = {"a": noise(*shape), "b": noise(*shape, seed=1), "k": k}
        origins.append(run(daemon, text.format(k=k, i=i), names)["profile"]["program"])
    assert set(origins[1:]) == {"memory"}


@pytest.mark.parametrize(
    ("text", "arrays", "numbers"),
    [
        ("3 * a * a + 2 * a * b + 1", 3, 0),
        ("mean((a - b)**2)", 2, 1),
        ("sqrt(mean((a - b)**2)) / 2", 2, 1),
        ("a - mean(a)", 3, 2),
        ("mean((a - b)**2) + mean((a - b)**2)", 2, 1),
    ],
)
def test_fused_work_moves_each_array_once(daemon, text, arrays, numbers):
    names = {"a": noise(1000), "b": noise(1000, seed=1)}
    assert run(daemon, text, names)["profile"]["bytes"] == 4000 * arrays + 4 * numbers


@pytest.mark.pocl
def test_fused_work_is_one_kernel_with_no_buffer_between(start, tmp_path):
    (launches := tmp_path / "launches").mkdir()
    daemon = start(*DIRECT, env=posing("discrete", launches=launches, trace=tmp_path / "trace"))
    run(daemon, "mean((a - b)**2)", {"a": noise(MIB // 4), "b": noise(MIB // 4, seed=1)})
    kernels = [path.read_text().split("\n")[0] for path in launches.iterdir()]
    assert sorted(kernels) == ["clserve_check", "reduce"]
    assert (tmp_path / "trace").read_text().count(f"allocate {MIB}\n") == 2


# Each is larger than all of the device's memory. A row of `wide` is larger than its largest buffer.
LARGE = {
    "v": noise(1_200_003),
    "tall": noise(300_001, 4),
    "square": noise(1100, 1100),
    "wide": noise(3, 400_001),
}


@pytest.fixture(scope="module")
def tiny():
    with Daemon(*DIRECT, cache_dir=SHARED_CACHE, env=posing("minimal"), check=check_response) as daemon:
        assert daemon.device()["global_memory"] < min(array.nbytes for array in LARGE.values())
        for name, array in LARGE.items():
            daemon.put(name, array)
        yield daemon


@pytest.mark.pocl
@pytest.mark.parametrize(
    "text",
    [
        *(
            "v[1:] - v[:-1]",
            "v[600_000:] - v[:-600_000]",
            "v[::-1]",
            "v[5::3]",
            "v[::-100_000]",
            "v[-2] - v[1]",
        ),
        *("tall[:, 2]", "square[:, 7]", "wide[:, 9]", "tall.T", "wide.T", "square.T", "square[::-1, ::-2]"),
        *("tall - tall[7]", "wide - wide[1]", "square - square[:, :1]", "v[:1500, None] - v[-900:]"),
        *("reshape(v[3:], (-1, 8))[:, 1:]", "reshape(wide.T, -1)[::-1]", "reshape(square.T, (4, -1))"),
        *("v - max(v)", "argmax(square.T)", "argmin(v[::-1])", "sum(v[::-1] > v)", "float64(v)", "int8(v)"),
    ],
)
def test_arrays_larger_than_the_device(tiny, text):
    checked(tiny, tiny.run(op="eval", expr=text), text, LARGE)


@pytest.mark.pocl
@pytest.mark.parametrize("text", ["g[::-1]", "reshape(g, (1200, -1)).T", "g[::200_000]", "g[5::3]"])
@pytest.mark.parametrize("kind", ["range", "random"])
def test_generated_arrays_larger_than_the_device(tiny, daemon, kind, text):
    generated = {"generate": kind, "n": 1_200_000}
    whole = daemon.compute(op="vector_add", a=generated, b=0)
    assert kind == "random" or np.array_equal(whole, np.arange(1_200_000))
    checked(tiny, send(tiny, text, {"g": generated}).ok(), text, {"g": whole})


@pytest.mark.pocl
def test_a_generated_array_is_made_only_where_it_is_read(daemon):
    g = {"generate": "range", "n": 2**34, "dtype": "int64"}
    assert send(daemon, "g[::-2**32]", {"g": g}).ok()["result"]["data"] == list(range(2**34)[:: -(2**32)])


@pytest.mark.pocl
def test_mali_has_exact_float64_but_no_approximate(start):
    daemon = start(*DIRECT, env=posing("mali-g610"))
    rng = np.random.default_rng(3)
    names = {"a": any_bits(rng, "float64", 3000), "b": any_bits(rng, "float64", 3000)}
    assert run(daemon, "sqrt(a / b)", names)["reproducible"]

    names = {"x": np.float64([0.5, 2]), "y": np.float64([3, 0.25])}
    for text, column, advice in [
        ("1 + exp(x)", 5, "exp(float32(x))"),
        ("arctan2(x, y)", 1, "arctan2(float32(x), float32(y))"),
        ("x**y", 2, "float32(x)**float32(y)"),
    ]:
        problem = send(daemon, text, names).problem(422, "invalid")
        assert (problem["diagnostics"][0]["column"], advice in problem["detail"]) == (column, True)
    for job in send(daemon, advice, names).ok(), send(daemon, text, names, dtype="float32").ok():
        assert (job["result"]["data"], job["reproducible"]) == (pytest.approx([0.125, 2**0.25]), False)
    assert send(daemon, "exp(1)", {}).ok()["result"]["data"] == np.e


@pytest.mark.pocl
def test_an_adreno_keeps_denormals(start):
    daemon = start(*DIRECT, env=posing("adreno-830"))
    a, b = np.random.default_rng(4).integers(1, 2**23, (2, 3000), np.uint32).view(np.float32)
    run(daemon, "sqrt(a / b)", {"a": a, "b": np.where(a > b, b, np.float32(3))})


@pytest.mark.pocl
def test_a_device_without_64_bit_types_refuses_them_but_for_single_numbers(start):
    daemon = start(*DIRECT, env=posing("adreno-320"))
    names = {"i": np.int32([7, -2, 5]), "listed": [7, -2, 5]}
    for text, column, dtype in [
        ("listed + 1", 8, "int64"),
        ("1 + i / 2", 7, "float64"),
        ("i - mean(i)", 3, "float64"),
    ]:
        problem = send(daemon, text, names).problem(422, "invalid")
        assert (problem["diagnostics"][0]["column"], f"in {dtype}." in problem["detail"]) == (column, True)
    assert send(daemon, "listed + 1", names, dtype="int32").ok()["result"]["data"] == [8, -1, 6]
    for text in "float32(i) - float32(mean(i))", "sum(i > 0) / len(i) + argmin(i)":
        run(daemon, text, {"i": names["i"]})


@pytest.mark.pocl
@pytest.mark.parametrize("count", [100, MIB + 3])
def test_a_stored_result_stays_on_the_device_and_is_never_stale(start, count):
    daemon = start(*DIRECT, env=posing("discrete"))
    names = {"u": noise(count), "v": noise(count, seed=1)}

    def step(text, store, **fields):
        job = daemon.run(op="eval", expr=text, store=store, **fields)
        names[store] = judge(text, names)
        assert_same_bits(daemon.get(f"/v1/arrays/{store}?format=npy").array(), names[store], text)
        return "upload" in stages_of(job)

    for name, array in names.items():
        daemon.put(name, array)
    assert step("u + v", "w")
    assert not step("w + v", "w")
    assert not step("w + u", "w", keep=False, repeat=3)
    assert not step("w - max(w)", "u")
    send(daemon, "x + y", {"x": noise(count, seed=2), "y": noise(count, seed=3)}).ok()  # takes idle buffers
    assert not step("u + w", "v")

    names["v"] = noise(count, seed=4)
    daemon.put("v", names["v"])
    assert step("v + w", "w")
    poke = "kernel void poke(global float* x) { x[0] = 9; }"
    args = {"x": {"inout": {"array": "w"}, "store": "w"}}
    daemon.run(op="kernel", source=poke, args=args, **{"global": 1})
    names["w"][0] = 9
    step("w + u", "u")


@pytest.mark.pocl
def test_results_that_crowd_each_other_off_the_device_stay_right(tiny):
    arrays = [noise(200_000, seed=seed) for seed in (0, 1)]
    for n, array in enumerate(arrays):
        tiny.put(f"r{n}", array)
    for n in range(2, 12):
        arrays.append(arrays[n - 1] - arrays[n // 3])
        tiny.run(op="eval", expr=f"r{n - 1} - r{n // 3}", store=f"r{n}")
        assert_same_bits(tiny.get(f"/v1/arrays/r{n}?format=npy").array(), arrays[n])
