"""What each reduction must give: NumPy's dtypes and shapes, and each slice's value by exact fractions."""

import math
import warnings
from fractions import Fraction

import judges
import numpy as np
from judges import nearest


class NoAnswer(ValueError):
    """The job must be a 422."""


def exact_dot(a, b):
    """Of finite values."""
    pairs = zip(map(ratio, a.tolist()), map(ratio, b.tolist()), strict=True)
    terms = [(x * y, (p * q).bit_length() - 1) for (x, p), (y, q) in pairs]
    finest = max((shift for _, shift in terms), default=0)
    return Fraction(sum(top << finest - shift for top, shift in terms), 1 << finest)


def ratio(value):
    return value.as_integer_ratio()


def nearest_root(square, dtype):
    """A quarter of a last place's worth of digits would do; a remainder then only breaks a tie."""
    scale = max(0, 128 + square.denominator.bit_length() - square.numerator.bit_length() // 2)
    scaled = square * 4**scale
    root = math.isqrt(math.floor(scaled))
    return nearest(Fraction(2 * root + (root * root != scaled), 2 << scale), dtype)


def fitting(total, dtype):
    if not np.iinfo(dtype).min <= total <= np.iinfo(dtype).max:
        raise NoAnswer("overflow")
    return int(total)


def released(op):
    def judge(values, _dtype):
        found = judges.expected(op, values) if values.size or op == "sum" else None
        if found is None:
            raise NoAnswer(op)
        return found

    return judge


def variance(finish):
    def judge(values, dtype, ddof=0):
        n = values.size
        if n == 0 or not np.isfinite(values).all():
            return math.nan
        spread = exact_dot(values, values) - judges.true_sum(values) ** 2 / n
        return finish(spread / (n - ddof), dtype) if n > ddof else math.inf if spread else math.nan

    return judge


def norm(values, dtype):
    if not np.isfinite(values).all():
        return abs(values).max()
    return nearest_root(exact_dot(values, values), dtype)


def dot_of_vectors(a, dtype, b):
    special = ~(np.isfinite(a) & np.isfinite(b))
    if special.any():
        return (a[special].astype(float) * b[special].astype(float)).sum()
    return nearest(exact_dot(a, b), dtype) if dtype.kind == "f" else fitting(exact_dot(a, b), dtype)


def quantile(values, dtype, q=0.5):
    if values.size == 0 or np.isnan(values).any():
        return math.nan
    ordered = values[np.lexsort([~np.signbit(values), values])]
    weight, place = math.modf((values.size - 1) * q)
    low, high = ordered[int(place)], ordered[min(int(place) + 1, values.size - 1)]
    if weight == 0 or low.tobytes() == high.tobytes():
        return low
    if np.isinf([low, high]).any():
        return float(low) + float(high)
    low, high = Fraction(low.item()), Fraction(high.item())
    return nearest(low + (high - low) * Fraction(weight), dtype)


def without_nans(name):
    def judge(values, dtype, **parameters):
        kept = np.flatnonzero(~np.isnan(values))
        if name.startswith("arg"):
            return kept[OF_A_SLICE[name](values[kept], dtype)]
        too_few = max(parameters.get("ddof", 0), 0) if values.dtype.kind == "f" else 0
        if dtype.kind == "f" and name != "sum" and kept.size <= too_few:
            return math.nan
        return OF_A_SLICE[name](values[kept], dtype, **parameters)

    return judge


OF_A_SLICE = {
    **{op: released(op) for op in ("sum", "mean", *judges.SEARCHES)},
    **{op: lambda values, _, op=op: getattr(np, op)(values) for op in ("any", "all", "count_nonzero")},
    "var": variance(nearest),
    "std": variance(nearest_root),
    "norm": norm,
    "median": quantile,
    "quantile": quantile,
}
OF_A_SLICE |= {
    f"nan{op}": without_nans(op)
    for op in ("sum", "mean", *judges.SEARCHES, "var", "std", "median", "quantile")
}


def by_slices(judge, a, axis, dtype, **parameters):
    rows = a.reshape(1, a.size) if axis is None else np.moveaxis(a, axis, -1)
    if a.dtype == bool:
        rows = rows.astype(np.uint8)
    found = np.zeros(rows.shape[:-1], dtype)
    for index in np.ndindex(found.shape):
        found[index] = judge(rows[index], found.dtype, **parameters)
    return found


def by_axis(name):
    def reduce(a, q=None, *, axis=None, keepdims=False, **parameters):
        a = np.asarray(a)
        stand_in = np.ones(
            a.shape if axis is None and a.size else np.maximum(a.shape, 1).astype(int), a.dtype
        )
        if name.endswith("quantile") and a.dtype == bool:
            stand_in = stand_in.astype(float)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            numpy_s = getattr(np, "var" if name == "norm" else name)
            dtype = np.asarray(numpy_s(stand_in, *([] if q is None else [q]), axis=axis)).dtype
            shape = np.shape(q) + np.zeros(a.shape, bool).any(axis=axis, keepdims=keepdims).shape
            if (a.size if axis is None else a.shape[axis]) == 0:
                OF_A_SLICE[name](np.zeros(0, a.dtype), dtype)  # refuses, even where there is no slice
            each = [parameters] if q is None else [{"q": float(one)} for one in np.ravel(q)]
            found = [by_slices(OF_A_SLICE[name], a, axis, dtype, **given) for given in each]
        return np.array(found, dtype).reshape(shape)

    return reduce


def dot(a, b):
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim == 0 or b.shape != a.shape[-1:]:
        raise NoAnswer("shapes")
    common = np.result_type(a, b)
    dtype = np.zeros(0, common).sum().dtype
    factor = b.astype(np.uint8 if common == np.dtype(bool) else common)
    with np.errstate(all="ignore"):
        return by_slices(dot_of_vectors, a.astype(common), -1, dtype, b=factor)


def histogram_bin_edges(a, bins=10, range=None):
    a = np.asarray(a)
    with warnings.catch_warnings(action="ignore"):
        edges = np.histogram_bin_edges(a[np.isfinite(a)], bins, range)
    if np.isnan(edges).any():
        raise NoAnswer("the range's length overflows")
    return edges


def histogram(a, bins=10, range=None):
    a = np.asarray(a)
    with warnings.catch_warnings(action="ignore"):
        return np.histogram(a[~np.isnan(a)], histogram_bin_edges(a, bins, range))[0]


# The tests try each of these on every axis.
BY_AXIS = {
    **{name: by_axis(name) for name in OF_A_SLICE},
}
REDUCTIONS = BY_AXIS | {
    "dot": dot,
    "histogram": histogram,
    "histogram_bin_edges": histogram_bin_edges,
}
