"""What the built-ins must give, by NumPy and exact fractions, and data that is hard to get right."""

import math
from fractions import Fraction

import numpy as np

FLOATS = ["float16", "float32", "float64"]
SEARCHES = ["min", "max", "argmin", "argmax"]


def bits_of(array):
    return array.view(f"u{array.itemsize}")


def canonical(array):
    """With every NaN as the one that the built-ins give."""
    array = np.asarray(array)
    return np.where(np.isnan(array), array.dtype.type("nan"), array) if array.dtype.kind == "f" else array


def assert_same_bits(actual, expected, note=None):
    expected = canonical(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
    wrong = np.flatnonzero(bits_of(actual) != bits_of(expected))[:5]
    assert wrong.size == 0, (note, wrong, actual.ravel()[wrong], expected.ravel()[wrong])


def ulp_of(value, dtype):
    """The distance between the floats on both sides of a fraction."""
    info = np.finfo(dtype)
    size = max(abs(Fraction(value)), Fraction(2) ** info.minexp)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    return Fraction(2) ** (exponent - info.nmant)


def nearest(value, dtype):
    """The float nearest to a fraction; ties go to even."""
    ulp = ulp_of(value, dtype)
    rounded = round(abs(Fraction(value)) / ulp) * ulp
    magnitude = math.inf if rounded >= 2 ** np.finfo(dtype).maxexp else float(rounded)
    return np.array(-magnitude if value < 0 else magnitude, dtype)


def true_sum(array):
    """Of finite values, as a fraction. A float64 adds 2^20 half mantissas exactly."""
    total = Fraction(0)
    for start in range(0, array.size, 1 << 20):
        chunk = array.ravel()[start : start + (1 << 20)]
        if array.dtype.kind != "f":
            wide = chunk.astype(array.dtype.kind + "8")
            total += (int((wide >> 32).sum()) << 32) + int((wide & 0xFFFFFFFF).sum())
            continue
        mantissas, exponents = np.frexp(chunk.astype(np.float64))
        high = np.trunc(mantissas * 2**27)
        highs = np.bincount(exponents + 1073, high)
        lows = np.bincount(exponents + 1073, (mantissas * 2**27 - high) * 2**26)
        places = np.flatnonzero((highs != 0) | (lows != 0)).tolist()
        total += Fraction(
            sum((int(highs[at]) * 2**26 + int(lows[at])) << at for at in places), 2 ** (1073 + 53)
        )
    return total


def expected_total(op, array):
    """A sum or a mean. None for a sum that overflows."""
    count = array.size if op == "mean" else 1
    if array.dtype.kind == "f":
        finite = np.isfinite(array)
        if finite.all():
            return nearest(true_sum(array) / count, array.dtype)
        with np.errstate(invalid="ignore"):
            return np.array(array[~finite].sum())
    total = true_sum(array)
    if op == "mean":
        return nearest(total / count, "float64")
    limits = np.iinfo(array.dtype.kind + "8")
    return np.array(int(total), limits.dtype) if limits.min <= total <= limits.max else None


def expected(op, a, b=None):
    with np.errstate(all="ignore"):
        if op == "vector_add":
            return np.asarray(a + b)
        if op in ("sum", "mean"):
            return expected_total(op, a)
        found = np.array(getattr(np, op)(a))
    if op in ("min", "max") and a.dtype.kind == "f" and found == 0:  # NumPy takes either zero
        signs = np.signbit(a[a == 0])
        return np.array(-0.0 if (signs.any() if op == "min" else signs.all()) else 0.0, a.dtype)
    return found


def any_bits(rng, dtype, n):
    return rng.integers(0, 256, n * np.dtype(dtype).itemsize, np.uint8).view(dtype)


def edge_values(dtype):
    if np.dtype(dtype).kind != "f":
        info = np.iinfo(dtype)
        return np.array([info.min, info.min + 1, 0, 1, info.max // 2, info.max - 1, info.max], dtype)
    info = np.finfo(dtype)
    least = info.smallest_subnormal
    sizes = [0, least, info.tiny - least, info.tiny, info.eps / 2, 1, 1 + info.eps, info.max, np.inf, np.nan]
    return np.concatenate([np.array(sizes, dtype), -np.array(sizes, dtype)])


def floats_between(rng, dtype, n, lowest, highest):
    """Any sign and mantissa, with exponent fields from `lowest` to `highest`."""
    info = np.finfo(dtype)
    bits = bits_of(any_bits(rng, dtype, n))
    fields = rng.integers(lowest, highest + 1, n).astype(bits.dtype)
    shift, mask = bits.dtype.type(info.nmant), bits.dtype.type((1 << info.nexp) - 1)
    return (bits & ~(mask << shift) | fields << shift).view(dtype)


def hostile_floats(rng, dtype, n):
    """At least one value, and about n: cancelling, on a tie, denormal, near overflow or not finite."""
    info = np.finfo(dtype)
    top = (1 << info.nexp) - 2
    width = min(top, int(rng.choice([0, 3, 18, 24, 60, 140, top])))
    lowest = int(rng.choice([0, top - width, rng.integers(0, top - width + 1)], p=[0.2, 0.2, 0.6]))
    values = floats_between(rng, dtype, n, lowest, lowest + width)
    kind = rng.choice(["mixed", "one sign", "cancelling", "tie", "outlier", "sparse", "edges", "special"])
    if kind == "one sign":
        values = np.copysign(values, values[0])
    elif kind in ("cancelling", "tie"):
        rest = floats_between(rng, dtype, int(rng.integers(1, 4)), 0, top)
        if kind == "tie":
            with np.errstate(all="ignore"):
                half_ulp = np.spacing(min(abs(rest[0]), info.max / 2).astype(dtype)) / 2
            rest = np.array([rest[0], half_ulp, rng.integers(-1, 2) * info.smallest_subnormal], dtype)
        values = rng.permutation(np.concatenate([values[: n // 2], -values[: n // 2], rest]))
    elif kind == "outlier":
        values[rng.integers(n)] = floats_between(rng, dtype, 1, 0, top)[0]
    elif kind == "sparse":
        values[rng.random(n) < 0.99] = rng.choice([0.0, -0.0])
    elif kind == "edges":
        values = rng.choice(rng.choice(edge_values(dtype), 3), n)
    elif kind == "special":
        values[rng.integers(n, size=2)] = rng.choice([np.inf, -np.inf, np.nan, -np.nan, 0], 2)
    return values


def hostile(rng, dtype, n):
    if np.dtype(dtype).kind == "f":
        return hostile_floats(rng, dtype, n)
    values = any_bits(rng, dtype, n)
    kind = rng.integers(4)
    if kind == 0:
        return rng.choice(rng.choice(edge_values(dtype), rng.integers(1, 4)), n)
    return values >> values.dtype.type(rng.integers(8 * values.itemsize)) if kind == 1 else values


def awkward_length(rng, most):
    """Often beside a power of two, where steps, groups and leftovers meet."""
    length = int(most ** rng.random())
    return max(1, (1 << length.bit_length() - 1) + int(rng.integers(-1, 2))) if rng.random() < 0.4 else length


def check(daemon, op, a, b=None, **fields):
    """Runs a built-in, and holds its result to the judge's bits."""
    response = daemon.form({"op": op, "a": a, **({} if b is None else {"b": b}), **fields}, "?format=npy")
    right = expected(op, a, b)
    if right is None:
        response.problem(422, "overflow")
    else:
        assert_same_bits(response.array(), right, (op, a.dtype, a.size, fields, a[:8]))


def check_addition(daemon, rng, dtype, n, **fields):
    """Every pair of edge values, any bits, and floats that are close enough to cancel and to round."""
    edges = edge_values(dtype)
    a = [np.repeat(edges, edges.size), any_bits(rng, dtype, n)]
    b = [np.tile(edges, edges.size), any_bits(rng, dtype, n)]
    if dtype in FLOATS:
        info = np.finfo(dtype)
        top = (1 << info.nexp) - 2
        for lowest, highest in [(0, 2), (top - 2, top), (1, min(top, info.nmant + 8))]:
            a.append(floats_between(rng, dtype, n, lowest, highest))
            b.append(floats_between(rng, dtype, n, lowest, highest))
        a.append(a[1])
        b.append((bits_of(-a[1]) ^ rng.integers(0, 16, n, np.uint8)).view(dtype))
    check(daemon, "vector_add", np.concatenate(a), np.concatenate(b), **fields)
