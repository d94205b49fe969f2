"""What an expression must give: NumPy 2's answer, but where docs/expressions.md says otherwise."""

import ast
import math
import operator

import numpy as np
from harness import DTYPES
from slice_judges import REDUCTIONS

assert np.lib.NumpyVersion(np.__version__) >= "2.1.0", "these tests need the NumPy that scripts/test installs"


class Refused(Exception):
    """The job must be a 422."""


def is_number(value):
    return type(value) in (bool, int, float)


def kind(value):
    return np.asarray(value).dtype.kind


def ordered_zeros(choose, sign):
    """NumPy leaves open which zero wins."""

    def function(x, y):
        if is_number(x) and is_number(y):
            return (
                function(*as_doubles(x, y)).item() if float in (type(x), type(y)) else int(choose_one(x, y))
            )
        chosen = choose(x, y)
        if chosen.dtype.kind != "f":
            return chosen
        x, y = (np.asarray(value, chosen.dtype) for value in (x, y))
        return np.where((x == 0) & (y == 0), np.where(np.signbit(x) == sign, x, y), chosen)

    choose_one = min if sign else max
    return function


def as_doubles(*numbers):
    return [np.float64(number) for number in numbers]


minimum, maximum = ordered_zeros(np.minimum, True), ordered_zeros(np.maximum, False)


def clip(a, low, high):
    dtype = np.clip(a, low, high).dtype
    if dtype.kind != "f":
        return np.clip(a, low, high)
    if kind(a) in "iu" and not is_number(a):  # NumPy drops a whole bound that no element can pass
        limits = np.iinfo(a.dtype)
        low = -math.inf if type(low) is int and low <= limits.min else low
        high = math.inf if type(high) is int and high >= limits.max else high
    return minimum(maximum(np.asarray(a, dtype), low), high)


def where(condition, x, y):
    dtype = np.where(True, x if not is_number(x) else type(x)(0), y if not is_number(y) else type(y)(0)).dtype
    return np.where(condition, np.asarray(x, dtype), np.asarray(y, dtype))


def power(x, y):
    """Exact for floats only by the three numbers, as NumPy's `**` of an array is."""
    if not is_number(y) or is_number(x):
        return x**y
    if type(y) is int and y == 2:
        return np.square(x)
    dtype = np.result_type(x, y)
    if dtype.kind != "f" and y < 0:
        raise Refused  # even of an empty array
    exact = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}
    return exact[y](np.asarray(x, dtype)) if dtype.kind == "f" and y in exact else np.power(x, y)


def invert(x):
    if kind(x) != "b":
        raise Refused
    return np.logical_not(x)


def cast_to(dtype):
    def cast(x):
        if kind(x) != "f" or np.dtype(dtype).kind == "f":
            return np.asarray(x, dtype) if is_number(x) else x.astype(dtype)
        limits = np.iinfo(dtype)
        values = np.asarray(x).ravel().tolist()
        whole = [0 if v != v else int(max(limits.min, min(limits.max, v))) for v in values]
        return np.array(whole, dtype).reshape(np.shape(x))

    return cast


def real(function):
    def checked(*arguments):
        result = function(*arguments)
        if result.dtype == np.float16 and all(np.asarray(x).dtype != np.float16 for x in arguments):
            raise Refused
        return result

    return checked


OPERATORS = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: power,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.USub: operator.neg, ast.Invert: invert,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
EXACT = {
    **{name: getattr(np, name) for name in ("abs", "square", "floor", "ceil", "sign", "isnan", "isfinite")},
    **{name: real(getattr(np, name)) for name in ("sqrt", "rint")},
    **{dtype: cast_to(dtype) for dtype in DTYPES},
    **{
        "minimum": minimum,
        "maximum": maximum,
        "clip": clip,
        "where": where,
        "reshape": np.reshape,
        "len": len,
    },
    **REDUCTIONS,
}
# With OpenCL's bound for each, in units of the last place.
APPROXIMATE = {
    "exp": 3,
    "log": 3,
    "log2": 3,
    "log10": 3,
    "sin": 4,
    "cos": 4,
    "tan": 5,
    "tanh": 5,
    "arctan2": 6,
}
FUNCTIONS = EXACT | {name: real(getattr(np, name)) for name in APPROXIMATE}
CONSTANTS = {"pi": math.pi, "nan": math.nan, "inf": math.inf}


def walk(node, names):
    def value(child):
        return None if child is None else walk(child, names)

    match node:
        case ast.Constant():
            return node.value
        case ast.Name():
            return names[node.id]
        case ast.BinOp():
            return OPERATORS[type(node.op)](value(node.left), value(node.right))
        case ast.UnaryOp():
            return OPERATORS[type(node.op)](value(node.operand))
        case ast.Compare():
            # NumPy compares every integer array with any number, but not a condition.
            sides = (value(side) for side in (node.left, *node.comparators))
            return OPERATORS[type(node.ops[0])](*(x if is_number(x) else as_output(x) for x in sides))
        case ast.Call():
            keywords = {keyword.arg: value(keyword.value) for keyword in node.keywords}
            for keyword in node.keywords:
                if keyword.arg == "range" and isinstance(
                    keyword.value, ast.List
                ):  # two numbers, not an array
                    keywords["range"] = tuple(map(value, keyword.value.elts))
            return FUNCTIONS[node.func.id](*map(value, node.args), **keywords)
        case ast.Attribute():
            return getattr(value(node.value), node.attr)
        case ast.Subscript():
            return value(node.value)[value(node.slice)]
        case ast.Slice():
            return slice(value(node.lower), value(node.upper), value(node.step))
        case ast.Tuple():
            return tuple(map(value, node.elts))
        case ast.List():
            return np.array([value(item) for item in node.elts])
    raise AssertionError(ast.dump(node))


def judge(text, names):
    """The value, with conditions as bool and numbers as Python's."""
    try:
        with np.errstate(all="ignore"):
            return walk(ast.parse(text, mode="eval").body, CONSTANTS | names)
    except (TypeError, ValueError, OverflowError, IndexError, ZeroDivisionError) as error:
        raise Refused(error) from error


def as_output(value):
    array = np.asarray(value)
    return array.astype(np.uint8) if array.dtype == bool else array
