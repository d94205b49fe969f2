"""The first few thousand cases of tests/exactness.py, in both shapes, and checks of their judge."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from drivers import DIRECT, posing
from exactness import case_at, judge, verdict
from judges import FLOATS, assert_same_bits, floats_between, nearest, true_sum

TRAITS = [
    *("a tie", "within 1/256 ulp of a tie", "cancels to below an element's ulp", "exactly zero"),
    *("a denormal result", "underflows to zero", "a result in the top binade", "overflows"),
    *("NumPy overflows on the way", "NaN", "an infinite element"),
]


def check_cases(daemon, indices, locals_):
    device = daemon.device()["id"]
    counts = Counter()
    for start in range(0, len(indices), 200):
        batch = indices[start : start + 200]
        counted, differences = judge(daemon.port, [device], 1, batch, locals_=locals_, longest=300_000)
        assert not differences, "\n".join(differences[:5])
        counts += counted
    assert counts[f"right on device {device}"] == len(indices)
    assert [trait for trait in TRAITS if counts[trait] < len(indices) / 400] == []


def test_sums_and_means_are_exact(daemon):
    check_cases(daemon, range(4000), (None, None, 6))


@pytest.mark.pocl
def test_sums_and_means_are_exact_in_a_gpus_shape(start):
    check_cases(start(*DIRECT, env=posing("discrete")), range(4000, 6000), (None,))


def test_the_judge_adds_as_fractions_and_fsum_do():
    for index in range(300):
        case = case_at(1, index, longest=500)
        if not np.isfinite(case.values).all():
            continue
        values = case.values.tolist()
        assert true_sum(case.values) == sum(map(Fraction, values))
        if (case.op, case.values.dtype) == ("sum", "float64") and max(map(abs, values)) < 1e300:
            assert verdict(case)[0] == math.fsum(values)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_judge_rounds_as_the_processor_does(dtype):
    rng = np.random.default_rng(1)
    top = (1 << np.finfo(dtype).nexp) - 2
    for lowest, highest in [(0, 3), (top - 3, top), (0, top)]:
        for x, y in floats_between(rng, dtype, 400, lowest, highest).reshape(-1, 2):
            with np.errstate(all="ignore"):
                assert_same_bits(nearest(Fraction(float(x)) + Fraction(float(y)), dtype), x + y)
                assert_same_bits(nearest(Fraction(float(x)) / 6, dtype), x / x.dtype.type(6))
