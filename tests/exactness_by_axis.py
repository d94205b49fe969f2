"""Holds seeded reductions of hostile slices to exact fractions, over HTTP, bit for bit.

    python3 tests/exactness_by_axis.py --count 1000000 --processes 16 --device gpu --device cpu

A case is one slice, and a job has up to some hundreds, laid out along one of its array's axes. Every job goes
to every device. A job depends only on the seed and its index, so `--first INDEX --count 1` repeats one. The
exit status is 1 if any result differs.
"""

import argparse
import contextlib
import io
import itertools
import math
import multiprocessing
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from http.client import HTTPConnection

import judges
import numpy as np
from drivers import DIRECT, POSES, posing
from exactness import around_a_tie, as_floats
from harness import DTYPES, SHARED_CACHE, Daemon, multipart
from slice_judges import REDUCTIONS, NoAnswer, exact_dot

FUNCTIONS = [name for name in REDUCTIONS if name != "histogram_bin_edges"]
ROUNDING = ["sum", "mean", "var", "std", "norm", "dot", "nanmean", "nanvar", "nanstd"]


def midpoint(rng, dtype):
    """An integer half-way between two floats."""
    bits = np.finfo(dtype).nmant
    return (int(rng.integers(1 << bits, 2 << bits)) << 1) + 1


def roots_adding_up_to(total, dtype):
    """Integers that the dtype holds, whose squares do."""
    roots = []
    while total > 0:
        root = math.isqrt(total)
        dropped = max(root.bit_length() - np.finfo(dtype).nmant - 1, 0)
        roots.append(root >> dropped << dropped)
        total -= roots[-1] ** 2
    return roots


def squares_around_a_tie(rng, dtype, n, name):
    """n floats whose norm, variance or standard deviation lies on a tie, or a hair to one side."""
    info = np.finfo(dtype)
    finer = 4 ** int(rng.integers(1 if dtype == "float16" else 40))
    total = (
        midpoint(rng, dtype) ** (1 if name.endswith("var") else 2) * finer * (1 if name == "norm" else n // 2)
    )
    roots = roots_adding_up_to(total + int(rng.integers(-1, 2)), dtype)
    if name != "norm":
        roots += [-root for root in roots]
    lowest, highest = info.minexp - info.nmant, info.maxexp - max(roots, default=0).bit_length()
    power = int(rng.choice([lowest, highest, rng.integers(lowest, highest + 1) // 2]))
    values = np.array(
        [math.ldexp(root, min(power, highest)) for root in roots[:n]] + [0] * (n - len(roots)), dtype
    )
    return rng.permutation(values)


def products_around_a_tie(rng, dtype, factor):
    """Floats whose dot product with the factor, which ends in ones, does so."""
    info = np.finfo(dtype)
    room = min(factor.size, 8)
    free = judges.floats_between(rng, dtype, factor.size - room, info.maxexp - 7, info.maxexp + 1)
    hair = Fraction(int(rng.integers(-1, 2)), 2 ** int(rng.integers(2, 60)))
    total = (midpoint(rng, dtype) + hair) / 2 ** int(info.nmant + rng.integers(4))
    return np.concatenate([free, as_floats(total - exact_dot(free, factor[: free.size]), dtype, room)])


def ordinary(rng, dtype, n):
    """As sensors give them: around some level, and often in whole steps."""
    values = rng.normal(rng.choice([0, 20, 1000]), rng.choice([0.01, 1, 30]), n)
    return (np.rint(values) if rng.random() < 0.3 else values).astype(dtype)


@dataclass
class Job:
    name: str
    expr: str = ""
    arrays: dict = field(default_factory=dict)
    right: np.ndarray | None = None  # None for a refusal
    kinds: Counter = field(default_factory=Counter)
    local: int | None = None


def slice_for(rng, job, dtype, n, kind):
    name = job.name.removeprefix("nan")
    if dtype not in judges.FLOATS:
        values = judges.hostile(rng, dtype, n)
        may_overflow = name == "dot" or (name == "sum" and values.itemsize == 8)
        return (
            values >> values.dtype.type(5 * values.itemsize) if may_overflow and kind != "hostile" else values
        )
    if kind == "around a tie" and name == "dot":
        values = products_around_a_tie(rng, dtype, job.arrays["b"])
    elif kind == "around a tie" and name in ("sum", "mean"):
        values = around_a_tie(rng, dtype, n, name)
    elif kind == "around a tie":
        values = squares_around_a_tie(rng, dtype, n, name)
    else:
        values = ordinary(rng, dtype, n) if kind == "ordinary" else judges.hostile(rng, dtype, n)
    values = np.resize(values, n)
    if name != job.name and kind != "around a tie":
        values[rng.random(n) < rng.choice([0, 0.1, 0.9, 0.9 if "arg" in name else 1])] = np.nan
        if "arg" in name and rng.random() < 0.999:
            values[rng.integers(n)] = rng.choice([np.inf, -np.inf, 0])
    return values


def parameters_for(rng, name, values):
    if name.endswith(("var", "std")) and rng.random() < 0.3:
        return {"ddof": int(rng.choice([1, 1, 2, -1]))}
    if name.endswith("quantile"):
        fractions = [0.0, 1.0, 0.25, 0.1, rng.random(), rng.random(), 1e-300]
        return {"q": rng.choice(fractions, [] if rng.random() < 0.5 else rng.integers(1, 5)).tolist()}
    if name != "histogram":
        return {}
    some = np.unique(rng.choice(np.append(values[np.isfinite(values)], 0), 9)).tolist()
    bins = int(rng.choice([1, 7, 10, 256, 9000]))
    return rng.choice(
        [{"bins": bins}, {"bins": bins, "range": [some[0], some[-1]]}, {"bins": [some[0], *some]}]
    )


def laid_out(rng, rows, layouts):
    """An array, a view of it, and the axis along which that view has the rows."""
    count, n = rows.shape
    layout = rng.choice(layouts) if count > 1 else "whole"
    if layout == "columns":
        return rows.T.copy(), "a", 0
    if layout == "middle" and count % 3 == 0:
        return rows.reshape(-1, 3, n).transpose(0, 2, 1).copy(), "a", 1
    if layout == "view":
        return np.repeat(rows[:, ::-1], 2, axis=0).T.copy(), "a[::-1, 1::2].T", -1
    return (rows[0], "a", None) if layout == "whole" else (rows, "a", 1)


def job_at(seed, index, functions=FUNCTIONS, dtypes=None, locals_=(None,), elements=8000, layouts=None):
    rng = np.random.default_rng([seed, index])
    job = Job(functions[index % len(functions)], local=locals_[rng.integers(len(locals_))])
    dtype = str(rng.choice(dtypes or [*DTYPES, *["float32", "float64"] * 5]))
    n = judges.awkward_length(rng, int(rng.choice([40, 300, 5 * elements], p=[0.5, 0.3, 0.2])))
    count = (
        1
        if job.name == "histogram"
        else max(min(elements // n, int(rng.choice([3, 8, 48, 300, 300]))), 1 + index % 3)
    )
    if job.name == "dot":
        floats = dtype in judges.FLOATS
        job.arrays["b"] = (
            ordinary(rng, dtype, n) / 16
            if floats
            else judges.any_bits(rng, dtype, n) >> np.dtype(dtype).type(4 * np.dtype(dtype).itemsize)
        )
        job.arrays["b"][-8:] = 1
    # A job with few hard slices leaves them to the host, and one with many to the exact kernel.
    shares = [[1, 0, 0], [0.9, 0.05, 0.05], [0.1, 0.45, 0.45], [0.1, 0.45, 0.45]][rng.integers(4)]
    kinds = rng.choice(
        ["ordinary", "hostile", "around a tie" if job.name in ROUNDING else "hostile"], count, p=shares
    )
    rows = np.array([slice_for(rng, job, dtype, n, kind) for kind in kinds])
    job.kinds.update(
        [
            *(f"{kind}" for kind in kinds if dtype in judges.FLOATS),
            *[f"of {dtype}", job.name, "cases"] * count,
        ]
    )

    job.arrays["a"], view, axis = laid_out(
        rng, rows, layouts or ["rows", "columns", "columns", "middle", "view"]
    )
    parameters = parameters_for(rng, job.name, rows)
    if job.name == "dot":
        view = {0: "a.T", 1: "a" if job.arrays["a"].ndim == 2 else "a[:, :, 0]"}.get(axis, view)
    elif axis is not None:
        parameters["axis"] = axis
    arguments = [
        view,
        *(["b"] if job.name == "dot" else []),
        *(f"{key}={value!r}" for key, value in parameters.items()),
    ]
    job.expr = f"{job.name}({', '.join(arguments)})"
    with contextlib.suppress(NoAnswer, ValueError):
        found = eval(job.expr, REDUCTIONS | job.arrays)
        job.right = judges.canonical(found.astype(np.uint8) if found.dtype == bool else found)
    return job


def difference(connection, job, device):
    fields = {"op": "eval", "expr": job.expr, "device": device, **({"local": job.local} if job.local else {})}
    connection.request(
        "POST",
        "/v1/jobs?format=npy",
        *multipart(fields | {f"args.{name}": array for name, array in job.arrays.items()}),
    )
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200 or job.right is None:
        return None if response.status == 422 and job.right is None else f"{response.status} {answer[:600]!r}"
    try:
        return judges.assert_same_bits(np.load(io.BytesIO(answer)), job.right)
    except AssertionError as error:
        return str(error) or "another dtype or shape"


def judge(port, devices, seed, indices, **limits):
    """Runs jobs. Gives their cases' counts by kind, and a line for each job that differs."""
    counts, differences = Counter(), []
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        for index in indices:
            job = job_at(seed, index, **limits)
            counts += job.kinds if job.right is not None else Counter(["refused jobs"])
            for device in devices:
                if wrong := difference(connection, job, device):
                    a = job.arrays["a"]
                    differences.append(
                        f"job {index} on device {device}: {job.expr[:200]} of {a.dtype} {a.shape} "
                        f"at local {job.local}: {wrong}"
                    )
    return counts, differences


def judge_batch(arguments):
    *plain, limits = arguments
    return judge(*plain, **limits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=10_000, help="of cases, at least")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the first job's index")
    parser.add_argument("--processes", type=int, default=1, help="that make, send and judge jobs")
    parser.add_argument("--daemons", type=int, default=1, help="that share the jobs")
    parser.add_argument("--device", action="append", help="as a job's; may be repeated")
    parser.add_argument("--pose", choices=POSES, help="a device for the test driver to simulate")
    parser.add_argument("--function", action="append", choices=FUNCTIONS, help="may be repeated")
    parser.add_argument("--dtype", action="append", choices=DTYPES, help="may be repeated")
    options = parser.parse_args()

    began = time.monotonic()
    counts, differences = Counter(), []
    limits = {"functions": options.function or FUNCTIONS + ROUNDING, "dtypes": options.dtype}
    flags, env = (DIRECT, posing(options.pose)) if options.pose else ((), {})
    with multiprocessing.Pool(options.processes) as pool, contextlib.ExitStack() as stack:
        daemons = [
            stack.enter_context(Daemon(*flags, "--timeout", 300, cache_dir=SHARED_CACHE, env=env))
            for _ in range(options.daemons)
        ]
        devices = []
        for wanted in options.device or [daemons[0].device()["id"]]:
            job = daemons[0].run(op="max", a=[1], dtype="int32", device=wanted)
            devices.append(job["device"])
            print(f"device {job['device']}: {job['device_name']}")

        size = min(options.count, 10)
        starts = itertools.count(options.first, size)
        while counts["cases"] < options.count:
            ports = itertools.islice(
                itertools.cycle(daemon.port for daemon in daemons), 1 if size == 1 else 8 * options.processes
            )
            batches = [
                (port, devices, options.seed, range(start, start + size), limits)
                for port, start in zip(ports, starts, strict=False)
            ]
            for counted, differing in pool.imap_unordered(judge_batch, batches):
                counts += counted
                differences += differing
                print(*differing, sep="\n", end="\n" * bool(differing), flush=True)
            print(f"{counts['cases']:,} cases so far; {len(differences)} jobs differ", file=sys.stderr)

    for name, count in sorted(counts.items()):
        print(f"{count:15,}  {name}")
    print(f"{len(differences):15,}  jobs with a difference, in {time.monotonic() - began:.0f} s")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
