"""The reductions of docs/statistics.md: their values, parameters and refusals.

Each kernel and dtype is a program to build, so most tests keep to float32, and the slow ones have the rest.
"""

from fractions import Fraction

import judges
import numpy as np
import pytest
from harness import DTYPES, File
from judges import assert_same_bits, nearest
from random_expressions import Interpreter
from slice_judges import BY_AXIS, REDUCTIONS, nearest_root
from statistics_checks import ask, call_of, check, every_function, readings

NAN, INF = np.nan, np.inf
TABLE = np.float32([[1, 10], [2, NAN], [6, 30]])


def f32(*values):
    return np.float32(values)


def test_every_reduction_is_an_op(daemon):
    ops = {op["name"]: op for op in daemon.get("/v1/ops").ok()["ops"]}
    assert REDUCTIONS.keys() <= ops.keys()
    for name in REDUCTIONS:
        fields = {parameter["name"] for parameter in ops[name]["parameters"]}
        assert ({"axis", "keepdims"} <= fields) == (name in BY_AXIS), name


@pytest.mark.parametrize("name", BY_AXIS)
def test_each_reduces_any_axis_as_a_function_and_as_an_op(daemon, name):
    a = readings((37, 21), with_nans=name.startswith("nan"))
    a[:, 3], a[5] = 0, 0
    q = {"q": 0.3} if name.endswith("quantile") else {}
    for axis, keepdims in [(None, False), (None, True), (0, False), (1, True), (-1, False), (-2, True)]:
        right = check(daemon, call_of(name, "a", f"axis={axis}", f"keepdims={keepdims}"), a=a)
        assert_same_bits(daemon.compute(op=name, a=a, axis=axis, keepdims=keepdims, **q), right, axis)


def test_dot_and_the_histograms_as_functions_and_as_ops(daemon):
    a, b = readings((37, 21)), readings(21)
    for rows in (a, a[0]):
        assert_same_bits(daemon.compute(op="dot", a=rows, b=b), check(daemon, "dot(a, b)", a=rows, b=b))
    a = readings((37, 21), with_nans=True)
    for name in ("histogram", "histogram_bin_edges"):
        for fields in [{}, {"bins": 7}, {"bins": 3, "range": [-1, 0.5]}, {"bins": [-1, 0, 0, 0.25, 9]}]:
            text = call_of(name, "a", *(f"{key}={value}" for key, value in fields.items()))
            assert_same_bits(daemon.compute(op=name, a=a, **fields), check(daemon, text, a=a), text)


@pytest.mark.pocl
def test_the_host_gives_every_function_of_every_dtype():
    rng = np.random.default_rng(1)
    with Interpreter() as interpreter:
        for dtype in DTYPES:
            a = np.resize(judges.hostile(rng, dtype, 30), (2, 5, 3))
            for text in every_function("a", axes=(None, 1)):
                interpreter.check(text, {"a": a})
        for text in every_function("a > 0", axes=(0,)):
            interpreter.check(text, {"a": readings((5, 3))})


@pytest.mark.parametrize(
    "text",
    [
        "std(a, axis=1)",
        "argmax(a[::-1, 1::2].T, axis=0)",
        "a[0] - mean(a[0], axis=1, keepdims=True)",
        "argmin(sum((a[0] - a[1, 2]) ** 2, axis=1))",
        "histogram(a, bins=float32(quantile(a, [0, 0.5, 1])))",
        "histogram(a, range=(min(a[0]), max(a[1])))",
        "quantile(a[0], abs(a[0, 0, :3] / 9), axis=0, keepdims=True)",
    ],
)
def test_views_expressions_and_computed_parameters(daemon, text):
    check(daemon, text, a=readings((4, 37, 21)))


@pytest.mark.parametrize(
    ("text", "a", "right"),
    [
        ("dot(a, b)", f32(1e30, 1, -1e30), np.float32(1)),
        ("var(a)", f32(16777216, 16777218), np.float32(1)),
        ("norm(a)", f32(3 * 2**100, 4 * 2**100), np.float32(5 * 2**100)),
        ("norm(a)", f32(3 * 2**-149, 4 * 2**-149), np.float32(5 * 2**-149)),
        ("std(a)", f32(3e38, -3e38), np.float32(3e38)),
        ("var(a)", f32(3e38, -3e38), np.float32(INF)),
        ("median(a)", f32(1, 2, 3, 4), np.float32(2.5)),
        ("median(a)", f32(3e38, 3e38), np.float32(3e38)),
        ("quantile(a, [0, 0.25, 1])", f32(1, 2, 3, 4, 5), np.float64([1, 2, 5])),
        ("quantile(a, [0, 1])", f32(2, 1, 3), f32(1, 3)),
        ("quantile(a, 0.1)", np.arange(11, dtype=np.float32), np.float32(1)),
        ("histogram(a, bins=2)", f32(0, 0.5, 1, 1), np.int64([1, 3])),
        ("histogram_bin_edges(a, bins=2)", f32(7, 7), f32(6.5, 7, 7.5)),
        ("histogram(a, bins=2, range=(0, 2))", f32(-1, 0, 2, 3), np.int64([1, 1])),
        # Special values
        ("sum(a, axis=0)", f32([NAN, INF, INF, -0.0], [1, -INF, 1, -0.0]), f32(NAN, NAN, INF, 0)),
        ("dot(a, b)", f32([0, INF, 1], [INF, 0, -INF], [1, 0, -1]), f32(INF, NAN, 0)),
        ("dot(a, a[::-1])", f32(0, INF), np.float32(NAN)),
        ("var(a, axis=0)", f32([NAN, INF, 1], [1, INF, -INF]), f32(NAN, NAN, NAN)),
        ("norm(a, axis=0)", f32([NAN, INF, 1], [INF, -INF, -INF]), f32(NAN, INF, INF)),
        ("min(a, axis=0)", f32([1, 0, -0.0], [NAN, -0.0, 0]), f32(NAN, -0.0, -0.0)),
        ("max(a, axis=0)", f32([1, 0, -0.0], [NAN, -0.0, 0]), f32(NAN, 0, 0)),
        ("argmin(a, axis=0)", f32([1, 0], [NAN, -0.0], [NAN, 0]), np.int64([1, 0])),
        ("median(a, axis=0)", f32([1, 1, -INF, INF], [NAN, INF, INF, INF]), f32(NAN, INF, NAN, INF)),
        ("quantile(a, [0, 1])", f32(0, -0.0), f32(-0.0, 0)),
        ("count_nonzero(a, axis=0)", f32([NAN, -0.0], [1e-45, 0]), np.int64([2, 0])),
        ("histogram(a, bins=2)", f32(NAN, -INF, 0, 4, 3, INF), np.int64([1, 2])),
        ("histogram(a, bins=[-inf, 0, inf])", f32(NAN, -INF, -0.0, INF), np.int64([1, 2])),
        ("histogram_bin_edges(a, bins=2)", f32(NAN, INF), f32(0, 0.5, 1)),
        ("nanargmax(a)", f32(NAN, -INF), np.int64(1)),
        # Degrees of freedom
        ("var(a, ddof=-1)", f32(0, 3), np.float32(1.5)),
        ("var(a, ddof=-2**44)", f32(0, 2), nearest(Fraction(2, 2**44 + 2), "float32")),
        ("std(a, axis=0, ddof=2)", f32([1, 1], [3, 1]), f32(INF, NAN)),
        ("var(a, ddof=2**44)", f32(1, 3), np.float32(INF)),
        ("nanvar(a, axis=0, ddof=2)", TABLE, f32(14, NAN)),
    ],
)
def test_known_values(daemon, text, a, right):
    assert_same_bits(ask(daemon, text, a=a, b=f32(1e30, 1, 1e30)).array(), right)


def test_a_norm_whose_squares_overflow(daemon):
    assert check(daemon, "norm(a)", a=f32(3e30, 4e30)) == pytest.approx(5e30)


def test_a_mean_of_more_ones_than_float32_can_count(daemon):
    ones = {"generate": "range", "n": 40_000_000, "start": 1, "step": 0, "dtype": "float32"}
    assert_same_bits(ask(daemon, "mean(reshape(a, (-1, 2)), axis=0)", a=ones).array(), f32(1, 1))


# NIST's Statistical Reference Datasets for univariate statistics, after Simon and Lesage (1989): the
# numerals, and their certified mean and sample standard deviation.
NUMACC = {
    "NumAcc1": (["10000001", "10000003", "10000002"], "10000002", "1"),
    "NumAcc2": (["1.2", *["1.1", "1.3"] * 500], "1.2", "0.1"),
    "NumAcc3": (["1000000.2", *["1000000.1", "1000000.3"] * 500], "1000000.2", "0.1"),
    "NumAcc4": (["10000000.2", *["10000000.1", "10000000.3"] * 500], "10000000.2", "0.1"),
}


@pytest.mark.parametrize("name", NUMACC)
def test_nist_s_numerical_accuracy_sets(daemon, name):
    numerals, certified_mean, certified_std = NUMACC[name]
    as_read = [Fraction(float(numeral)) for numeral in numerals]
    mean = sum(as_read) / len(as_read)
    variance = sum((value - mean) ** 2 for value in as_read) / (len(as_read) - 1)
    file = File("\n".join(numerals).encode())
    assert_same_bits(daemon.compute(op="mean", a=file), np.float64(certified_mean))
    std = daemon.compute(op="std", a=file, ddof=1)
    assert_same_bits(std, nearest_root(variance, "float64"))
    # Reading a numeral moves it by up to half a last place.
    assert abs(std - float(certified_std)) <= np.spacing(float(certified_mean))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0,), ()])
def test_no_elements_and_no_axes(daemon, shape):
    for text in every_function("a", axes=(None, 0) if shape else (None,)):
        check(daemon, text, a=np.ones(shape, np.float32))


def test_no_integers_have_no_nan_to_give(daemon):
    for text in every_function("a", axes=(0,)):
        check(daemon, text, a=np.ones((0, 3), np.int32))


@pytest.mark.parametrize("name", [name for name in BY_AXIS if name.startswith("nan")])
def test_a_slice_of_only_nans(daemon, name):
    response = ask(daemon, call_of(name, "a", "axis=0"), a=f32([NAN, 2], [NAN, 2]))
    if "arg" in name:
        assert "NaN" in response.problem(422, "invalid")["detail"]
    else:
        assert_same_bits(response.array()[:1], f32(0 if name == "nansum" else NAN))


def test_an_integer_total_fits_or_is_refused_with_advice_that_works(daemon):
    a = np.int64([[2**62, -(2**62)], [2**62 - 1, -(2**62)]])
    assert ask(daemon, "sum(a, axis=0)", a=a).array().tolist() == [2**63 - 1, -(2**63)]
    for beyond in (a + [[0, 0], [1, 0]], a - [[0, 0], [0, 1]]):
        assert "sum(float64(x))" in ask(daemon, "sum(a, axis=0)", a=beyond).problem(422, "overflow")["detail"]
    assert daemon.compute(op="sum", a=beyond, axis=0, dtype="float64").tolist() == [2.0**63, -(2.0**63)]
    assert "dot(float64(x), y)" in ask(daemon, "dot(a, a[0])", a=a).problem(422, "overflow")["detail"]


def test_exact_false_changes_nothing_by_axis(daemon):
    job = daemon.form({"op": "sum", "a": f32([1e30, 1], [1, 1], [-1e30, 1]), "axis": 0, "exact": False}).ok()
    assert (job["result"]["data"], job["reproducible"]) == ([1, 3], True)


def test_parameters_may_be_written_in_json_or_as_a_form_s_text(daemon):
    a = {"data": [[1, 10], [2, 20], [6, 30]], "dtype": "float32"}
    for fields, texts, right in [
        ({"axis": None, "q": 1}, {"axis": "none", "q": "1"}, 30),
        ({"axis": 0, "q": [0.25, 1]}, {"axis": "0", "q": "0.25,1"}, [[1.5, 15], [6, 30]]),
        ({"axis": 0.0, "keepdims": True, "q": 0.5}, {"axis": "-2", "keepdims": "true", "q": ".5"}, [[2, 20]]),
    ]:
        assert daemon.run(op="quantile", a=a, **fields)["result"]["data"] == right
        assert daemon.form({"op": "quantile", "a": a, **texts}).ok()["result"]["data"] == right


def test_the_limits_themselves_are_taken(daemon):
    a = readings(50)
    check(daemon, "quantile(a, q)", a=a, q=np.linspace(0, 1, 1024))
    check(daemon, "histogram(a, bins=2**20, range=(-4, 4))", a=a)
    edges = np.linspace(-2, 2, 4097).tolist()
    assert_same_bits(daemon.compute(op="histogram", a=a, bins=edges), np.histogram(a, edges)[0])


@pytest.mark.parametrize(
    ("op", "fields", "field", "words"),
    [
        ("sum", {"axis": 2}, "axis", "the last is 1"),
        ("sum", {"axis": -3}, "axis", "no axis -3"),
        ("sum", {"axis": 0.5}, "axis", "whole number"),
        ("sum", {"axis": [0, 1]}, "axis", "one axis"),
        ("sum", {"axis": "rows"}, "axis", "must be"),
        ("sum", {"keepdims": "perhaps"}, "keepdims", "true or false"),
        ("sum", {"ddof": 1}, "ddof", "not used by the op 'sum'"),
        ("max", {"a": TABLE[:0], "axis": 0}, "a", "Axis 0 of the shape [0, 2] is empty"),
        ("mean", {"a": TABLE[:0]}, "a", "empty"),
        ("var", {"ddof": 0.5}, "ddof", "whole number"),
        ("var", {"ddof": 2**44 + 1}, "ddof", "2^44"),
        ("nanstd", {"ddof": -(2**44) - 1}, "ddof", "2^44"),
        ("std", {"ddof": -(2**63)}, "ddof", "2^44"),
        ("norm", {"ord": 1}, "ord", "ord"),
        ("dot", {}, "b", "'b'"),
        ("dot", {"b": f32(1, 2, 3)}, "b", "[3, 2] and [3]"),
        ("dot", {"b": TABLE.T}, "b", "matrix product"),
        ("dot", {"a": TABLE[:, 0], "b": TABLE}, "b", "dot(b.T, a)"),
        ("dot", {"b": 2}, "b", "a * b"),
        ("dot", {"b": TABLE[0], "axis": 0}, "axis", "not used by the op 'dot'"),
        ("quantile", {}, "q", "'q'"),
        ("quantile", {"q": 95}, "q", "write 0.95"),
        ("quantile", {"q": [0.5, -0.1]}, "q", "from 0 to 1"),
        ("quantile", {"q": "NaN"}, "q", "from 0 to 1"),
        ("quantile", {"q": [0.5] * 1025}, "q", "at most 1024"),
        ("quantile", {"q": 0.5, "method": "lower"}, "method", "method"),
        ("histogram", {"bins": 0}, "bins", "from 1 to 1048576"),
        ("histogram", {"bins": 2**20 + 1}, "bins", "from 1 to 1048576"),
        ("histogram", {"bins": [1]}, "bins", "one more edge"),
        ("histogram", {"bins": 2.5}, "bins", "whole number"),
        ("histogram", {"bins": "auto"}, "bins", "must be"),
        ("histogram", {"bins": [0, 2, 1]}, "bins", "1 follows 2"),
        ("histogram", {"bins": list(range(4098))}, "bins", "up to 4097"),
        ("histogram", {"bins": 9, "range": [2**24, 2**24 + 2]}, "bins", "cannot tell 9 even bins"),
        ("histogram", {"range": [2, 1]}, "range", "lower first"),
        ("histogram", {"range": [0, "Infinity"]}, "range", "finite"),
        ("histogram", {"range": ["Infinity", "-Infinity"]}, "range", "finite"),
        ("histogram", {"range": [0, 1, 2]}, "range", "two numbers"),
        ("histogram", {"weights": [1]}, "weights", "weights"),
        ("histogram_bin_edges", {"axis": 0}, "axis", "not used by the op"),
    ],
)
def test_an_op_s_refusal_names_its_field_and_cause(daemon, op, fields, field, words):
    problem = daemon.form({"op": op, "a": TABLE, **fields}).problem(422, "invalid")
    assert (problem["field"], words in problem["detail"]) == (field, True), problem


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("max(a, a)", "maximum"),
        ("sum(a, 0)", "axis="),
        ("sum(a, axis=(0, 1))", "one axis"),
        ("sum(a, axis=True)", "whole number"),
        ("sum(a[0, 0], axis=0)", "Leave axis out"),
        ("quantile(a, a[0])", "from 0 to 1"),
        ("quantile(a, 0.5, method=1)", "method"),
        ("histogram(a, bins=a)", "list of edges"),
        ("histogram(a, bins=a[:, 1])", "must rise"),
        ("histogram(a, range=a[:, 0])", "two numbers"),
        ("histogram(a, weights=a)", "weights"),
        ("norm(a, ord=1)", "ord"),
        ("nanargmin(a[1:2], axis=0)", "NaN"),
    ],
)
def test_a_function_s_refusal_has_its_place_and_cause(daemon, call, words):
    problem = ask(daemon, f"1 + {call}", a=TABLE).problem(422, "invalid")
    assert (problem["field"], words in problem["detail"]) == ("expr", True), problem
    assert 5 <= problem["diagnostics"][0]["column"] < 5 + len(call)
