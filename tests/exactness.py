"""Holds seeded sums and means of hostile floats to exact fractions, over HTTP, bit for bit.

    python3 tests/exactness.py --count 1000000 --seed 1 --processes 16 --device gpu --device cpu

Every case goes to every device. A case depends only on the seed and its index, so `--first INDEX --count 1`
repeats one. The exit status is 1 if any result differs.
"""

import argparse
import contextlib
import http.client
import multiprocessing
import sys
import time
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from harness import SHARED_CACHE, Daemon, multipart
from judges import (
    FLOATS,
    awkward_length,
    bits_of,
    canonical,
    expected_total,
    floats_between,
    hostile_floats,
    nearest,
    true_sum,
    ulp_of,
)

LOCALS = (None, None, None, 1, 6, 33, 64, 100, 1000)  # None leaves it to the daemon
LONGEST = 1 << 23  # so that each work-item of a large GPU takes several steps


def length_for(rng, local, longest):
    """Mostly short, and often beside a whole number of vectors, of steps or of groups' steps."""
    most = min(longest, rng.choice([3000, 70_000, 500_000, LONGEST], p=[0.6, 0.39, 0.0095, 0.0005]))
    length = awkward_length(rng, most) if most <= 70_000 else int(rng.integers(most // 8, most))
    workers = int(rng.choice([1, local or 128, local or 256]))
    unit = workers * int(rng.choice([1, 4, 12, 64])) * int(rng.choice([2, 4, 8, 16]))
    if unit <= most and rng.random() < 0.5:
        return max(length // unit, 1) * unit + int(rng.integers(-1, 2))
    return length


def as_floats(value, dtype, room):
    """`room` floats that add up to a fraction, or as near to it as they can."""
    largest = Fraction(float(np.finfo(dtype).max))
    terms = np.zeros(room, dtype)
    for index in range(room):
        terms[index] = nearest(min(max(value, -largest), largest), dtype)
        if terms[index] == 0:
            break
        value -= Fraction(float(terms[index]))
    return terms


def around_a_tie(rng, dtype, n, op):
    """n floats whose sum or mean lies half-way between two floats, or a hair to one side."""
    info = np.finfo(dtype)
    top = (1 << info.nexp) - 2
    field = int(rng.choice([0, 1, top, rng.integers(top + 1)], p=[0.1, 0.05, 0.15, 0.7]))
    below = abs(floats_between(rng, dtype, 1, field, field))
    if field == 0 and rng.random() < 0.5:
        below[0] = 0
    elif rng.random() < 0.2:  # rounding up then changes the exponent, or overflows
        below = (bits_of(below) | bits_of(np.array([info.tiny - info.smallest_subnormal], dtype))).view(dtype)
    ulp = ulp_of(Fraction(float(below[0])), dtype)
    hair = max(ulp / 2 ** int(rng.integers(2, 200)), Fraction(float(info.smallest_subnormal)))
    total = (Fraction(float(below[0])) + ulp / 2) * (n if op == "mean" else 1) + hair * int(
        rng.integers(-1, 2)
    )

    room = min(n, 8 + n % 2)
    if op == "mean" and rng.random() < 0.6:
        rest = (bits_of(below) ^ rng.integers(0, 8, n - room, np.uint8)).view(dtype)
        rest = np.concatenate([rest, np.repeat(below, room // 2)])
        room -= room // 2
    elif rng.random() < 0.3:
        rest = floats_between(rng, dtype, n - room, max(field - 30, 0), min(field + 2, top))
    else:
        half = np.resize(hostile_floats(rng, dtype, n // 2 + 1), (n - room) // 2)
        half = np.nan_to_num(half, nan=0.0)
        rest = np.concatenate([half, -half])
    values = rng.permutation(np.concatenate([rest, as_floats(total - true_sum(rest), dtype, room)]))
    return -values if rng.random() < 0.5 else values


@dataclass
class Case:
    op: str
    values: np.ndarray
    local: int | None


def case_at(seed, index, locals_=LOCALS, longest=LONGEST):
    rng = np.random.default_rng([seed, index])
    op, dtype, local = ("sum", "mean")[index % 2], FLOATS[index % 3], locals_[rng.integers(len(locals_))]
    n = length_for(rng, local, longest)
    return Case(
        op, around_a_tie(rng, dtype, n, op) if rng.random() < 0.4 else hostile_floats(rng, dtype, n), local
    )


def verdict(case):
    """The right result, and what makes the case hard."""
    values, info = case.values, np.finfo(case.values.dtype)
    if not np.isfinite(values).all():
        right = canonical(expected_total(case.op, values))
        return right, ["NaN" if np.isnan(right) else "an infinite element"]

    total = true_sum(values)
    true = total / (values.size if case.op == "mean" else 1)
    right = nearest(true, values.dtype)
    past_tie = abs(abs(true) / ulp_of(true, values.dtype) % 1 - Fraction(1, 2))
    with np.errstate(all="ignore"):
        plain = getattr(values, case.op)()
    largest = float(abs(values).max())
    traits = {
        "a tie": past_tie == 0 and abs(true) < 2**info.maxexp,
        "within 1/256 ulp of a tie": 0 < past_tie <= Fraction(1, 256) and abs(true) < 2**info.maxexp,
        "cancels to below an element's ulp": abs(total) < Fraction(largest) / 2**info.nmant,
        "exactly zero": true == 0,
        "a denormal result": 0 < abs(right) < info.tiny,
        "underflows to zero": right == 0 and true != 0,
        "a result in the top binade": info.max / 2 < abs(right) < np.inf,
        "overflows": np.isinf(right),
        "NumPy overflows on the way": np.isfinite(right) and not np.isfinite(plain),
        "NumPy differs": plain != right,
    }
    return right, [trait for trait, holds in traits.items() if holds]


def judge(port, devices, seed, indices, **limits):
    """Runs cases. Gives their counts by trait, and a line for each result that differs."""
    counts, differences = Counter(), []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        for index in indices:
            case = case_at(seed, index, **limits)
            right, traits = verdict(case)
            counts.update(["cases", f"{case.op} of {right.dtype}", *traits])
            counts["elements"] += case.values.size
            job = {"op": case.op, "a": case.values, **({"local": case.local} if case.local else {})}
            for device in devices:
                connection.request("POST", "/v1/jobs?format=raw", *multipart({**job, "device": device}))
                answer = connection.getresponse().read()
                if answer == right.tobytes():
                    counts[f"right on device {device}"] += 1
                else:
                    differences.append(
                        f"case {index} on device {device}: the {case.op} of {case.values.size} {right.dtype} "
                        f"at local {case.local} is {right.tobytes()!r}, not {answer[:300]!r}"
                    )
    return counts, differences


def judge_batch(arguments):
    return judge(*arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the first case's index")
    parser.add_argument("--processes", type=int, default=1, help="that make, send and judge cases")
    parser.add_argument("--daemons", type=int, default=1, help="that share the cases")
    parser.add_argument("--device", action="append", help="as a job's; may be repeated")
    options = parser.parse_args()

    began = time.monotonic()
    counts, differences = Counter(), []
    with multiprocessing.Pool(options.processes) as pool, contextlib.ExitStack() as stack:
        cache = SHARED_CACHE
        daemons = [stack.enter_context(Daemon(cache_dir=cache)) for _ in range(options.daemons)]
        devices = []
        for wanted in options.device or [daemons[0].device()["id"]]:
            job = daemons[0].run(op="sum", a=[1.0], device=wanted)
            devices.append(job["device"])
            print(f"device {job['device']}: {job['device_name']}")

        indices = range(options.first, options.first + options.count)
        batches = [
            (daemons[number % len(daemons)].port, devices, options.seed, indices[start : start + 250])
            for number, start in enumerate(range(0, options.count, 250))
        ]
        for counted, differing in pool.imap_unordered(judge_batch, batches):
            counts += counted
            differences += differing
            for line in differing:
                print(line, flush=True)
            if counts["cases"] % 50_000 == 0:
                print(f"{counts['cases']:,} cases in {time.monotonic() - began:.0f} s", flush=True)

    for name, count in sorted(counts.items()):
        print(f"{count:15,}  {name}")
    print(f"{len(differences):15,}  differences, in {time.monotonic() - began:.0f} s")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
