"""What the tests of the statistics share."""

import numpy as np
from judges import assert_same_bits
from numpy_judge import Refused, as_output, judge
from slice_judges import BY_AXIS


def readings(shape, with_nans=False):
    rng = np.random.default_rng(shape)
    values = rng.standard_normal(shape, np.float32)
    values[rng.random(shape) < 0.2 * with_nans] = np.nan
    return values


def call_of(name, array, *keywords):
    return f"{name}({', '.join([array, *['0.3'] * name.endswith('quantile'), *keywords])})"


def every_function(array, axes):
    yield from (call_of(name, array, f"axis={axis}") for name in BY_AXIS for axis in axes)
    yield f"dot(reshape({array}, -1), reshape({array}, -1))"
    yield from (f"histogram({array})", f"histogram_bin_edges({array})")


def ask(daemon, text, **arrays):
    fields = {f"args.{name}": array for name, array in arrays.items()}
    return daemon.form({"op": "eval", "expr": text, **fields}, "?format=npy")


def check(daemon, text, **arrays):
    """Holds an expression to its judge's bits, which it gives, or to its judge's refusal."""
    response = ask(daemon, text, **arrays)
    try:
        right = as_output(judge(text, arrays))
    except Refused:
        assert response.status == 422, (text, response.body[:300])
        return None
    assert_same_bits(response.array(), right, (text, {name: array.shape for name, array in arrays.items()}))
    return right
