"""Times clserve's built-ins beside the peers that are installed, on the same data, and checks every result.

    python3 tests/bench/peers.py [--device NAME] [--log2-n N] [--every-dtype]

A ratio above 1 means that clserve is faster. clserve's time is its `kernel_us` on stored arrays.
"""

import argparse
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import rivals
from bare_opencl import bare_speeds
from harness import DTYPES, Daemon
from judges import SEARCHES, any_bits, assert_same_bits, expected

ALL_OPS = ["vector_add", "sum", "mean", *SEARCHES]


@dataclass
class Case:
    dtype: str
    data: str
    n: int
    ops: list
    with_rivals: bool = True

    def values(self, seed):
        rng = np.random.default_rng(seed)
        if self.data == "any bits":  # but few enough that a 64-bit sum fits
            values = any_bits(rng, self.dtype, self.n)
            return values >> 30 if values.itemsize == 8 else values
        drawn = "float64" if self.dtype == "float64" else "float32"
        values = rng.random(self.n, drawn) if self.data == "uniform" else rng.standard_normal(self.n, drawn)
        if self.data == "spread":  # over 60 powers of two
            values = np.ldexp(
                np.copysign(1 + rng.random(self.n, drawn), values), rng.integers(-30, 30, self.n, "int8")
            )
        return values.astype(self.dtype, copy=False)

    def load(self):
        """Its operands, and each op's right answer."""
        a, b = self.values(1), self.values(2) if "vector_add" in self.ops else None
        return a, b, {op: expected(op, a, b) for op in self.ops}


def cases_for(n, every_dtype):
    yield Case("float32", "uniform", n, ["vector_add", "sum", *SEARCHES])
    yield Case("float32", "normal", n, ["sum"])
    yield Case("float32", "spread", n, ["sum"])
    yield Case("float64", "normal", n, ["sum"])
    yield Case("float64", "spread", n, ["sum"])
    for dtype in DTYPES if every_dtype else []:
        data = "normal" if dtype.startswith("float") else "any bits"
        yield Case(dtype, data, 4 * n // np.dtype(dtype).itemsize, ALL_OPS, with_rivals=False)


def check_rival(op, a, found, right):
    """Their sums are inexact, so those need only be near."""
    if op == "sum":
        assert abs(float(found) - float(right)) <= 1e-4 * float(np.abs(a).sum(dtype="float64"))
    else:
        assert np.array_equal(found, right)


def measure(daemon, op, a, b, right, peers, options):
    """The median microseconds of clserve and of each peer, taken in turns."""
    job = {"op": op, "a": {"array": "a"}, **({"b": {"array": "b"}} if op == "vector_add" else {})}
    assert_same_bits(daemon.post(job, "?format=npy").array(), right, op)
    timers = {"clserve": lambda: daemon.run(**job, repeat=options.repeat, keep=False)["profile"]["kernel_us"]}
    for peer in peers:
        if work := peer.prepare(op, a, b):
            check_rival(op, a, peer.fetch(work()), right)
            timers[peer.name] = lambda peer=peer, work=work: peer.median_us(work, options.repeat)
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(options.rounds)]
    return {name: statistics.median(times[name] for times in rounds) for name in timers}


def run_case(daemon, case, loaded, peers, bare, options):
    a, b, answers = loaded
    daemon.put("a", a).ok(201)
    if b is not None:
        daemon.put("b", b).ok(201)
    for op in case.ops:
        times = measure(daemon, op, a, b, answers[op], peers if case.with_rivals else [], options)
        ours = times.pop("clserve")
        speed = a.nbytes * (3 if op == "vector_add" else 1) / ours / 1e3
        ratios = [f"{name} {theirs:,.0f} us: {theirs / ours:.3f}" for name, theirs in times.items()]
        if bare:
            kind = "copy" if op == "vector_add" else "read"
            ratios.append(f"bare {kind}: {speed / bare[kind]:.3f}")
        work = f"{op:10} {case.dtype:7} {case.data:8} 2^{case.n.bit_length() - 1}"
        print(work, f"{ours:9,.1f} us {speed:7,.1f} GB/s", *ratios, sep=" | ", flush=True)
    daemon.delete("/v1/arrays/a")
    daemon.delete("/v1/arrays/b")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as clserve's --device")
    parser.add_argument("--log2-n", type=int, help="the length's power of two: 26 on a CPU, else 28")
    parser.add_argument("--every-dtype", action="store_true", help="also each op in each dtype, at 4n bytes")
    parser.add_argument("--repeat", type=int, default=15, help="timed calls in a turn")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side gets")
    parser.add_argument("--ahead", type=int, default=0, help="cases to prepare meanwhile, on spare cores")
    options = parser.parse_args()

    flags = ["--device", options.device] if options.device else []
    with (
        tempfile.TemporaryDirectory() as cache,
        Daemon(*flags, cache_dir=cache) as daemon,
        ThreadPoolExecutor(options.ahead + 1) as pool,
    ):
        device = daemon.device()
        n = 1 << (options.log2_n or (26 if device["type"] == "cpu" else 28))
        print(f"{device['name']}, {device['compute_units']} compute units, driver {device['driver_version']}")
        cases = list(cases_for(n, options.every_dtype))
        loading = [pool.submit(case.load) for case in cases[: options.ahead]]
        peers, bare = rivals.installed(device), None
        if device["type"] != "cpu":
            bare = bare_speeds(
                device["name"], any_bits(np.random.default_rng(0), "uint32", n), options.repeat
            )
            print(f"Bare kernels: read {bare['read']:,.0f} GB/s, copy {bare['copy']:,.0f} GB/s")
        for index, case in enumerate(cases):
            loading += [pool.submit(later.load) for later in cases[index + options.ahead :][:1]]
            run_case(daemon, case, loading.pop(0).result(), peers, bare, options)


if __name__ == "__main__":
    main()
