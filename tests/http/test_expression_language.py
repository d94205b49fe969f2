"""What expressions mean, what they refuse, and their limits. The host's interpreter spares most builds."""

import math
import re

import numpy as np
import pytest
from judges import assert_same_bits
from numpy_judge import CONSTANTS, as_output
from random_expressions import Interpreter, as_json

ARRAYS = {
    "a": np.float32([1.5, -2.25, 3]),
    "b": np.float32([4, 0, -6]),
    "i": np.int32([3, -3]),
    "s": np.int8([-128, 127]),
    "u": np.uint8([1, 200]),
    "w": np.uint16([300, 400]),
    "m": np.arange(24, dtype=np.float32).reshape(2, 3, 4) ** 2,
    "z": np.zeros((0, 3), np.float32),
}


@pytest.fixture(scope="module")
def host():
    with Interpreter() as interpreter:
        yield interpreter


def refusal(daemon, expr, status=422, **fields):
    args = {name: as_json(array) for name, array in ARRAYS.items()}
    response = daemon.post({"op": "eval", "expr": expr, "args": args, **fields})
    return response.problem(status, "invalid")


def by_numpy(text):
    with np.errstate(all="ignore"):
        return as_output(eval(text, {**vars(np), "np": np, **ARRAYS}))


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("5 - i", np.int32([2, 8])),
        ("i // -2", np.int32([-2, 1])),
        ("i % -2", np.int32([-1, -1])),
        ("-i**2", np.int32([-9, -9])),
        ("2**-1", np.float64(0.5)),
        ("a * 0.1", ARRAYS["a"] * np.float32(0.1)),
        ("i / 2", np.float64([1.5, -1.5])),
        ("s + u", np.int16([-127, 327])),
        ("a > 0", np.uint8([1, 0, 1])),
        ("sum(a > 0)", np.int64(2)),
        ("int8([nan, 1e9, -inf, -1.9])", np.int8([0, 127, -128, -1])),
        ("a * float64(2)", np.float64([3, -4.5, 6])),
        ("a * sqrt(4)", np.float32([3, -4.5, 6])),
        ("u + len(a) * m.shape[-1] // a.size", np.uint8([5, 204])),
        ("a[4 / 2] + a[ceil(0.5)]", np.float32(0.75)),
        ("[1, 2] * 2", np.int64([2, 4])),
        ("minimum(0.0, -0.0)", np.float64(-0.0)),
        ("sum(z)", np.float32(0)),
    ],
)
def test_known_values(host, text, right):
    assert_same_bits(host.compute(text, ARRAYS), right)


def test_nothing_is_contracted(daemon):
    a = np.float32([1 + 2**-12] * 100)
    result = daemon.compute(op="eval", expr="a * a - 1", **{"args.a": a})
    assert_same_bits(result, np.float32([2**-11] * 100))


@pytest.mark.pocl
@pytest.mark.parametrize(
    "text",
    [
        *("m[1]", "m[:, 2]", "m[-1, ::-2, 1:-1]", "m[..., 1:] - m[..., :-1]", "m[5:, 9:]", "m[1, 2, 3]"),
        *("m.T", "m[None, :, np.newaxis].T[::2]", "reshape(m.T, (-1, 8))", "reshape(m, [4, 6])[1:, ::5]"),
        *("a[:, None] * b", "m * a[:, None] + m[:, :1]", "m[-2**70:2**70:2**70]", "m.shape", "m.ndim"),
        *("np.sqrt(np.abs(a)) * np.pi", "np.float32(0.1) * i", "clip(a, max=2)", "where(a > 0, a, -np.inf)"),
        *("1 + i << 2 & 30 | 1 ^ i", "-2**i[0] % 5 * 3 - 1", "~(a > 0) | (b < 0) & (a < 2)", "i < 2**80"),
        *("max(m - min(m)) / sum(a > 0)", "a - a[0] * argmax(b)", "(a # first\n + b)", "add(a, b)"),
        *("clip(s, inf, 2**40)", "clip(s, inf, 127)", "clip(u, 0, -inf)", "clip(s, -2**40, -1e30)"),
    ],
)
def test_numpy_gives_the_same(host, text):
    assert_same_bits(host.compute(text, ARRAYS), by_numpy(text))


@pytest.mark.pocl
def test_a_name_may_stand_for_a_number_a_condition_or_a_shape(host):
    expr = {"p": "reshape(where(~_c, m.T, _k), _s)", "_k": "0.1", "_c": "m.T > 9", "_s": "m.shape"}
    assert_same_bits(host.compute(expr, ARRAYS), by_numpy("reshape(where(m.T <= 9, m.T, 0.1), m.shape)"))


@pytest.mark.pocl
@pytest.mark.parametrize(
    "text",
    [
        *("2**64 - 1", "-2**63", "3**600 % 1000003", "-7**300 // 7**299", "(1 << 1099) >> 1090", "2**3**2"),
        *(
            "10**320 / 10**319",
            "(2**53 + 1) / 1",
            "2**53 + 1 > 2.0**53",
            "10**330 < inf",
            "-5 & 2**70 - 1 & 255",
        ),
        *("7 // -2", "-7 % 2", "7 % -2", "-7.5 // 2", "7.5 % -2", "-2**2", "2**-2", "(-1)**(10**30)", "0**0"),
        *("True + True", "-True", "True & False", "0x1F + 0o17 + 0b11 + 1_000", "1.e3 + .5 + 1E-2", "1e400"),
        *("0.1 + 0.2", "nan == nan", "inf - inf", "-0.0", "abs(-2**70) >> 68", "sqrt(2)", "log2(2**29)"),
        *("big % 1009", "big // small", "half * small", "big + 1 - big"),
    ],
)
def test_numbers_are_python_s(host, text):
    numbers = {"big": 10**40 + 1, "small": -(10**30), "half": 0.5}
    right = eval(text, {"sqrt": math.sqrt, "log2": math.log2, **CONSTANTS, **numbers})
    assert_same_bits(host.compute(text, numbers), as_output(right))


def test_a_number_in_args_takes_the_array_s_dtype_unless_it_has_its_own(daemon):
    def dtype_with(k):
        job = daemon.form({"op": "eval", "expr": "z * k", "args.z": ARRAYS["z"], **k})
        return job.ok()["result"]["dtype"]

    assert dtype_with({"args.k": 0.1}) == dtype_with({"args.k": 10**30}) == "float32"
    assert dtype_with({"args.k": 0.1, "args.k.dtype": "float64"}) == "float64"
    assert dtype_with({"args.k": np.array(0.1)}) == dtype_with({"args.k": [0.1]}) == "float64"
    assert (
        daemon.form({"op": "eval", "expr": "k", "args.k": "1e999"}).problem(422, "invalid")["field"]
        == "args.k"
    )


# ▶ stands before the character that the diagnostic must point to.
REFUSALS = {
    "▶": "ends where an array or a number is needed",
    "a +▶ ": "ends where an array or a number is needed",
    "(a▶": "ends where ')' is needed",
    "a▶)": "where an operator is needed",
    "a ▶b": "where an operator is needed",
    "a[▶]": "index is empty",
    "a ▶− b": "not plain ASCII",
    'a["é" ▶1]': "where ']' is needed",
    'a[▶"t]': "never closed",
    "a + ▶2b": "2*x",
    "▶1j": "no complex numbers",
    "▶007": "leading zero",
    "a ▶= 1": "write ==",
    "min(a)▶, max(a)": "named expressions",
    "sum(x ▶for x in a)": "every element",
    "np.▶linalg.norm(a)": "There is no 'np.linalg'",
    "np.▶float32": "Call it",
    "a.▶b-c": '{"array": "NAME"}',
    "▶sort(a)": "write a kernel",
    "▶sqtr(a)": "Did you mean 'sqrt'?",
    "▶Sum(a)": "Did you mean 'sum'?",
    "▶_fmod(a, b)": "no function",
    "▶where(a > 0)": "x is missing",
    "sqrt(a, ▶b)": "no place",
    "sum(a, ▶0)": "by keyword",
    "sum(a, ▶dtype=1)": "no parameter 'dtype'",
    "clip(a, 0, ▶min=1)": "given twice",
    "a ▶+ i": "[3] and [2] do not broadcast",
    "a▶[3]": "outside axis 0",
    "m▶[0, -4]": "outside axis 1",
    "a▶[0, 0]": "at most 1 index",
    "a▶[::0]": "step cannot be 0",
    "a▶[1.5]": "whole number",
    "a▶[i]": "cannot be indexed by an array",
    "a▶[argmax(b)]": "run argmax(y) first",
    "a▶[..., ...]": "only one",
    "▶reshape(m, (5, -1))": "24 elements",
    "▶reshape(m, (-1, -1))": "one that may be -1",
    "▶len(a[0])": "no length",
    "1 + ▶max(z)": "empty",
    "▶[a, b]": "cannot be joined",
    "a ▶+ None": "not None",
    "1 ▶/ 0": "by 0",
    "1.5 ▶% 0": "by 0",
    "0▶**-1": "by 0",
    "1 ▶<< -1": "cannot be negative",
    "9▶**9**9": "1100 bits",
    "1 ▶<< 1100": "1100 bits",
    "a ▶* 10**310": "too large for any float",
    "▶2**64": "fits no integer dtype",
    "▶[2**64]": "fits no integer dtype",
    "▶uint8(300)": "does not fit uint8",
    "a ▶<< 1": "does not take float32",
    "a + b\n  - ▶oops(a)": "no function",
}
# What is refused, what the message says to write, that written out, and what NumPy makes of the original.
ADVICE = [
    ("max(a, ▶b)", "maximum(a, b)", "maximum(a, b)", "maximum(a, b)"),
    ("min(a, ▶0)", "minimum(a, b)", "minimum(a, 0)", "minimum(a, 0)"),
    ("sum(a▶[a > 0])", "sum(where(a > 0, a, 0))", "sum(where(a > 0, a, 0))", "sum(a[a > 0])"),
    ("median(a▶[a > 0])", "nanmedian(where(a > 0, a, nan))",
     "nanmedian(where(a > 0, a, nan))", "median(a[a > 0])"),
    ("▶cov(a, b)", "sum((x - mean(x)) * (y - mean(y))) / (x.size - 1)",
     "sum(([1, 3] - mean([1, 3])) * ([8, 2] - mean([8, 2]))) / (2 - 1)", "cov([1, 3], [8, 2])[0, 1]"),
    ("▶corrcoef(a, b)", "mean((x - mean(x)) * (y - mean(y))) / (std(x) * std(y))",
     "mean(([1, 3] - mean([1, 3])) * ([8, 2] - mean([8, 2]))) / (std([1, 3]) * std([8, 2]))",
     "corrcoef([1, 3], [8, 2])[0, 1].round(12)"),
    ("a > 0 ▶and b > 0", "(a > 0) & (b > 0)", "(a > 0) & (b > 0)", "logical_and(a > 0, b > 0)"),
    ("a > 0 ▶|| b > 0", "(a > 0) | (b > 0)", "(a > 0) | (b > 0)", "logical_or(a > 0, b > 0)"),
    ("▶not a > 0", "~(a > 0)", "~(a > 0)", "logical_not(a > 0)"),
    ("0 < a ▶< 2", "(0 < x) & (x < 1)", "(0 < a) & (a < 2)", "logical_and(0 < a, a < 2)"),
    ("a > 0 & b ▶> 0", "parentheses", "(a > 0) & (b > 0)", "logical_and(a > 0, b > 0)"),
    ("a ▶if a > 0 else b", "where(condition, x, y)", "where(a > 0, a, b)", "where(a > 0, a, b)"),
    ("a ▶@ b", "dot(a, b)", "dot(a, b)", "a @ b"),
    ("a ▶^ 2", "**", "a**2", "a**2"),
    ("a.▶mean()", "mean(x).", "mean(a)", "a.mean()"),
    ("a.▶clip(0, 2)", "clip(x, ...)", "clip(a, 0, 2)", "a.clip(0, 2)"),
    ("a.▶sum(exact=False)", "sum(x, ...)", "sum(a, exact=False)", "a.sum()"),
    ("a.▶astype(int32)", "float32(x)", "int32(a)", "a.astype(int32)"),
    ("u ▶+ 300", "int64(x)", "int64(u) + 300", "array([301, 500])"),
    ("▶sqrt(u)", "sqrt(float32(x))", "sqrt(float32(u))", "sqrt(u, dtype=float32)"),
    ("▶arctan2(u, u)", "(float32(x), float32(y))", "arctan2(float32(u), float32(u))", "float32([pi/4] * 2)"),
    ("i▶**-1", "x**-1.0", "i**-1.0", "1 / i"),
    ("▶-(a > 0)", "int32(x > 0)", "-int32(a > 0)", "int32([-1, 0, -1])"),
    ("▶~i", "x ^ -1.", "i ^ -1", "~i"),
    ("▶~u", "x ^ 255.", "u ^ 255", "~u"),
    ("▶~w", "x ^ 65535.", "w ^ 65535", "~w"),
    ("▶bincount(u)", "(x, bins=N, range=(0, N))", "histogram(u, bins=201, range=(0, 201))", "bincount(u)"),
    ("▶percentile(u, 25)", "quantile(x, 0.95)", "quantile(u, 0.25)", "percentile(u, 25)"),
    ("▶nanpercentile(a, 25)", "nanquantile(x, 0.95)", "nanquantile(a, 0.25)", "nanpercentile(a, 25)"),
    ("▶vdot(m, m)", "dot(reshape(x, -1), ", "dot(reshape(m, -1), reshape(m, -1))", "vdot(m, m)"),
    ("np.▶e", "exp(1)", "exp(1)", "e"),
]  # fmt: skip


def check_refusal(daemon, marked, words):
    before = marked[: marked.index("▶")].split("\n")
    problem = refusal(daemon, marked.replace("▶", ""))
    (diagnostic,) = problem["diagnostics"]
    assert (problem["field"], diagnostic["line"], diagnostic["column"]) == (
        "expr",
        len(before),
        len(before[-1]) + 1,
    )
    assert words in diagnostic["message"]
    assert problem["detail"].endswith(f"olumn {diagnostic['column']}: {diagnostic['message']}")


@pytest.mark.parametrize("marked", REFUSALS)
def test_a_refusal_has_its_column(daemon, marked):
    check_refusal(daemon, marked, REFUSALS[marked])


@pytest.mark.pocl
@pytest.mark.parametrize(("marked", "advice", "mended", "meant"), ADVICE, ids=[row[0] for row in ADVICE])
def test_advice_leads_to_the_right_answer(daemon, host, marked, advice, mended, meant):
    check_refusal(daemon, marked, advice)
    assert_same_bits(host.compute(mended, ARRAYS), by_numpy(meant))


@pytest.mark.pocl
@pytest.mark.parametrize("dtype", ["int16", "float64"])
def test_what_stands_in_for_a_function_of_numpy_s_gives_its_values(host, dtype):
    names = {"x": np.array([[100.5, -4, 0], [7, -120.5, 1]]).astype(dtype), "y": np.array([200, 3, 5], dtype)}
    followed = set()
    for name in dir(np):
        _, detail = host.ask(f"{name}(x)", names)
        assert "Did you mean" not in detail
        advice = re.search(r"Write (.*?\bx\b.*?)(, (or|for|which|if) .*)?\.$", detail)
        if not advice or name in ("astype", "bool", "flip", "reciprocal"):  # which are not quite NumPy's
            continue
        if name in ("bincount", "percentile", "nanpercentile", "vdot", "cov", "corrcoef"):
            continue  # they are in ADVICE, with arguments that fit
        arguments = [names[letter] for letter in "xy" if re.search(rf"\b{letter}\b", advice[1])]
        with np.errstate(all="ignore"):
            right = getattr(np, name)(*arguments)
        np.testing.assert_allclose(host.compute(advice[1], names), right, 1e-6, err_msg=name)
        followed.add(name)
    assert followed >= {"diff", "hypot", "outer", "trunc", "ptp", "atan2", "pow", "logical_or", "round"}


def test_what_only_the_data_shows_has_its_column_too(daemon):
    problem = refusal(daemon, {"p": "len(a)", "q": "1 + 2**int64(i)"})
    assert (problem["field"], problem["diagnostics"][0]["column"]) == ("expr.q", 6)
    assert "negative integer" in problem["detail"]

    job = {"op": "eval", "expr": "len(x) + sum(x)", "args": {"x": [2**62, 2**62]}}
    problem = daemon.post(job).problem(422, "overflow")
    assert (problem["diagnostics"][0]["column"], "sum(float64(x))" in problem["detail"]) == (10, True)


def nested(opening, closing, depth):
    return opening * depth + "a" + closing * depth


@pytest.mark.parametrize(
    ("opening", "closing"), [("(", ")"), ("abs(", ")"), ("-", ""), ("1**", ""), ("[", "]"), ("a[", "]")]
)
@pytest.mark.parametrize("depth", [65, 3000])
def test_nesting_is_limited(daemon, opening, closing, depth):
    problem = refusal(daemon, nested(opening, closing, depth))
    assert "64 deep" in problem["detail"]
    assert 64 * len(opening) < problem["diagnostics"][0]["column"] <= 65 * len(opening)


def test_the_other_limits(daemon):
    assert "16384" in refusal(daemon, "1".ljust(16385))["detail"]
    assert "16384" in refusal(daemon, {"p": "1".ljust(8192), "_q": "1".ljust(8193)})["detail"]
    assert "at most 28" in refusal(daemon, "a[" + "None, " * 28 + "]")["detail"]
    assert "at most 28" in refusal(daemon, "[" * 29 + "1" + "]" * 29)["detail"]

    names = [f"x{n:02}" for n in range(33)]
    problem = refusal(daemon, "+".join(names), args={})
    assert ("at most 32" in problem["detail"], problem["diagnostics"][0]["column"]) == (True, 4 * 32 + 1)
    assert refusal(daemon, "1", args=dict.fromkeys(names, [1]))["field"] == "args.x32"
    assert daemon.run(op="eval", expr="+".join(names), args=dict.fromkeys(names, 1))["result"]["data"] == 33

    args = {"x": {"generate": "range", "n": 2**22}}
    assert "2^44" in refusal(daemon, "sum(x[:, None, None] * x[:, None] * [1, 2])", args=args)["detail"]
    daemon.post({"op": "eval", "expr": "x[:, None] * x", "args": args}).problem(507, "out_of_memory")


def test_names_cannot_multiply_the_work_without_end(daemon):
    """Each view of a formula is a copy of it."""
    terms = "+".join(["x"] * 90)
    expr = {"_sum": terms, "p": "len(_sum" + "[1:]" * 2000 + ")"}
    assert "100000 parts" in refusal(daemon, expr, args={"x": {"generate": "range", "n": 3000}})["detail"]


def test_the_longest_expression(daemon):
    x = np.arange(50, dtype=np.uint32)
    expr = "+".join(["x"] * 8192).ljust(16384)
    assert_same_bits(daemon.compute(op="eval", expr=expr, **{"args.x": x}), 8192 * x)


@pytest.mark.pocl
def test_the_longest_chain_of_names(host):
    """Written out, it would have 2^1000 terms."""
    expr = {"p": "_1000", **{f"_{n}": f"_{n - 1}*_{n - 1}+w" for n in range(1000, 0, -1)}, "_0": "w"}
    right = w = ARRAYS["w"]
    for _ in range(1000):
        right = right * right + w
    assert_same_bits(host.compute(expr, ARRAYS), right)


def test_the_deepest_expression(daemon):
    text = nested("1+a*(", ")", 64).replace("a", "b / 8")
    assert_same_bits(daemon.compute(op="eval", expr=text, **{"args.b": ARRAYS["b"]}), by_numpy(text))


def test_the_most_arrays(daemon):
    arrays = {f"x{n}": np.random.default_rng(n).random(1000, np.float32) for n in range(32)}
    text = " - ".join(arrays)
    result = daemon.compute(op="eval", expr=text, **{f"args.{name}": arrays[name] for name in arrays})
    assert_same_bits(result, eval(text, arrays))


def test_the_most_dimensions(daemon):
    x = np.arange(2**14, dtype=np.int32).reshape((2, 1) * 14)
    text = "x - x.T[..., ::-1][0][..., None]"
    assert_same_bits(daemon.compute(op="eval", expr=text, **{"args.x": x}), eval(text))
