"""Every function on every dtype, with each pair of awkward values, on devices that lack this or that."""

import judges
import numpy as np
import pytest
from drivers import DIRECT, posing
from harness import DTYPES
from numpy_judge import APPROXIMATE, EXACT, Refused, judge
from random_expressions import OPERATORS, UNARY, Interpreter, check_on_device, run_on_device, run_on_host

TEXTS = [
    *(f"x {symbol} y" for symbol in dict.fromkeys(OPERATORS)),
    *(f"{function}(x)" for function in UNARY),
    *(
        "minimum(x, y)",
        "maximum(x, y)",
        "clip(x, y, 3)",
        "where(y, x, 1)",
        "x**2",
        "x**0.5",
        "x**-1",
        "x**(y & 63)",
    ),
]
# What each lacks is worked out on the bits.
POSED = [
    ("mali-g610", "float64"),
    ("adreno-830", "float32"),
    ("minimal", "float16"),
    ("adreno-320", "float32"),
    ("discrete", "int8"),
]


def grid_of(dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    plain = np.array([2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 0.5, 1.5, 2.5, 0.1, 0.75]).astype(dtype)
    if dtype in judges.FLOATS:  # times 1 + eps, it is a tie but for the product's lowest bit
        plain = np.append(plain, np.finfo(dtype).eps + 1.5)
    values = np.concatenate([judges.edge_values(dtype), plain, 0 - plain, judges.any_bits(rng, dtype, 40)])
    x, y = np.meshgrid(values, values)
    return {"x": x.ravel(), "y": y.ravel()}


def taken(texts, names, dtypes=DTYPES):
    def is_taken(text):
        try:
            return judge(text, names).dtype in ("bool", *dtypes)
        except Refused:
            return False

    return list(filter(is_taken, texts))


def cast_sources(dtypes):
    """Among them halves of each float's last place, and the integers' limits."""
    rng = np.random.default_rng(1)
    powers = np.array(
        [2.0**p + d for p in (7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64) for d in (-1, -0.5, 0, 1, 3)]
    )
    ties = np.array(
        [65519.99, 65520, 2**-25, 2**-25 * 1.0000001, 1 + 2**-11 + 2**-30, 2**-150, 1.5 * 2**-149]
    )
    with np.errstate(all="ignore"):
        known = np.concatenate([powers, -powers, ties])
        sources = [(judges.edge_values(d), known.astype(d), judges.any_bits(rng, d, 999)) for d in dtypes]
    return {f"of_{dtype}": np.concatenate(parts)[:999] for dtype, parts in zip(dtypes, sources, strict=True)}


def test_every_function_has_a_judge(daemon):
    functions = daemon.get("/v1/ops").ok()["functions"]
    named = {function["name"]: function["exact"] for function in functions if "operator" not in function}
    assert named == dict.fromkeys(EXACT, True) | dict.fromkeys(APPROXIMATE, False)
    symbols = {function["operator"] for function in functions if "operator" in function}
    assert symbols == {*OPERATORS, "**", "~"}


@pytest.mark.pocl
def test_the_host_gives_numpy_s_bits_and_refusals():
    with Interpreter() as interpreter:
        for dtype in DTYPES:
            for text in TEXTS:
                interpreter.check(text, grid_of(dtype))
        sources = cast_sources(DTYPES)
        for text in (f"{dtype}({name})" for dtype in DTYPES for name in sources):
            interpreter.check(text, sources)
    assert run_on_host(1000, seed=1) > 100


@pytest.mark.parametrize("dtype", DTYPES)
def test_exact_functions_give_numpy_s_bits(daemon, dtype):
    names = grid_of(dtype)
    check_on_device(daemon, taken(TEXTS, names, [dtype]), names)


@pytest.mark.pocl
@pytest.mark.parametrize(("pose", "dtype"), POSED)
def test_exact_functions_give_the_same_bits_on_lesser_devices(start, pose, dtype):
    names = grid_of(dtype)
    check_on_device(start(*DIRECT, env=posing(pose)), taken(TEXTS, names, [dtype]), names)


def check_casts(daemon, targets):
    sources = cast_sources(daemon.device()["dtypes"])
    check_on_device(daemon, [f"{dtype}({name})" for dtype in targets for name in sources], sources)


def test_casts_round_wrap_and_saturate(daemon):
    check_casts(daemon, DTYPES)


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("pose", "targets"),
    [
        ("minimal", ["float16", "float32", "float64", "int8", "int64", "uint64"]),
        ("adreno-320", ["float32", "uint32"]),
    ],
)
def test_casts_are_the_same_on_the_bits(start, pose, targets):
    check_casts(start(*DIRECT, env=posing(pose)), targets)


@pytest.mark.parametrize("dtype", judges.FLOATS)
def test_approximate_functions_keep_to_opencl_s_bounds(daemon, dtype):
    rng = np.random.default_rng(2)
    x, y = (rng.normal(size=5000) * 3 for _ in range(2))
    x, y = (
        np.append(x, [0, 1, np.inf, np.nan, -1]).astype(dtype),
        np.append(y, [0, np.nan, 2, 0, 3]).astype(dtype),
    )
    bounds = {f"{name}(x{', y' * (name == 'arctan2')})": ulps for name, ulps in APPROXIMATE.items()} | {
        "x**y": 16
    }
    joined = (
        "".join(f"where(pick == {i}, {text}, " for i, text in enumerate(bounds)) + "x" + ")" * len(bounds)
    )
    for pick, (text, ulps) in enumerate(bounds.items()):
        result = daemon.compute(op="eval", expr=joined, **{"args.x": x, "args.y": y, "args.pick": pick})
        with np.errstate(all="ignore"):
            true = judge(text, {"x": x.astype(np.longdouble), "y": y.astype(np.longdouble)}).astype(dtype)
        assert result.dtype == dtype
        np.testing.assert_allclose(
            result, true, (ulps + 1) * np.finfo(dtype).eps, np.finfo(dtype).tiny, err_msg=text
        )


def test_views_are_read_a_vector_at_a_time(daemon):
    a = judges.any_bits(np.random.default_rng(3), "uint32", 64 * 65).reshape(64, 65)
    views = "a[1:] ^ a[:0:-1, ::-1] * 3 ^ reshape(a, (65, 64)).T[1:] * 5 ^ a[1:, :1] * 7 ^ a[0] * 9"
    check_on_device(daemon, [views], {"a": a})


def test_random_expressions_give_numpy_s_bits(daemon):
    run_on_device(daemon, 100, seed=1)
