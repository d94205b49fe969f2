"""Times expressions on stored float32 arrays beside the peers that are installed, and checks every result.

    python3 tests/bench/expressions.py [--device NAME] [--log2-n N] [--released BINARY]

A ratio above 1 means that clserve is faster. With --released, the seven ops are also timed in that binary.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import rivals
from harness import Daemon
from judges import SEARCHES

EXPRESSIONS = ["sum(a + b)", "mean((a - b)**2)", "sum(a > 1)", "2*a*a + 3*a*b + 1"]
STORED = {"a": {"array": "a"}, "b": {"array": "b"}}


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(timers, rounds):
    times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in timers}


def on_host(text, a, b):
    """Functions that work it out once, by their peer's name."""
    import numexpr

    def with_numexpr():
        if text.startswith("mean"):
            return numexpr.evaluate(text.removeprefix("mean"), {"a": a, "b": b}).mean()
        if text.startswith("sum"):  # its own sum is slower than NumPy's of its result
            return numexpr.evaluate(text.removeprefix("sum"), {"a": a, "b": b}).sum()
        return numexpr.evaluate(text, {"a": a, "b": b}, out=out)

    out = np.empty_like(a)
    names = {"a": a, "b": b, "sum": np.sum, "mean": np.mean}
    return {
        f"NumPy {np.__version__}": lambda: eval(text, names),
        f"numexpr {numexpr.__version__}": with_numexpr,
    }


def compiled_by_torch(text, a, b):
    import torch

    function = torch.compile(eval(f"lambda a, b: {text}", {"sum": torch.sum, "mean": torch.mean}))
    return lambda: function(a, b)


def beyond_kernel_us(daemon, job):
    profiles = [daemon.run(**job)["profile"] for _ in range(9)]
    return statistics.median(profile["total_us"] - profile["kernel_us"] for profile in profiles)


def assert_near(found, right):
    np.testing.assert_allclose(np.asarray(found).ravel()[:8], np.asarray(right).ravel()[:8], 1e-3, 1e-4)


def time_expression(daemon, text, a, b, gpu, options):
    job = {"op": "eval", "expr": text, "keep": False}
    cold = seconds_of(lambda: daemon.run(**job, rebuild=True))
    result = daemon.run(**job | {"keep": True})["result"]
    found = result.get("data", result.get("head"))
    timers = {
        "kernel_us": lambda: daemon.run(**job, repeat=options.repeat)["profile"]["kernel_us"],
        "beyond": lambda: beyond_kernel_us(daemon, job),
    }
    first_run = f"first run {cold:.2f} s"
    if gpu:
        work = compiled_by_torch(text, a, b)
        first_run += f", torch.compile {seconds_of(lambda: work().sum().item()):.2f} s"
        assert_near(found, work().flatten()[:8].cpu())
        timers["torch.compile"] = lambda: gpu.median_us(work, options.repeat)
    else:
        for name, work in on_host(text, a, b).items():
            assert_near(found, work())
            timers[name] = lambda work=work: rivals.OnHost().median_us(work, options.repeat)
    times = in_turns(timers, options.rounds)
    ours, beyond = times.pop("kernel_us"), times.pop("beyond")
    ratios = [f"{name} {theirs:,.0f} us: {theirs / ours:.3f}" for name, theirs in times.items()]
    print(f"{text:18} {ours:9,.1f} us, total {beyond:,.0f} more", *ratios, first_run, sep=" | ", flush=True)


def time_released_ops(daemon, released, options):
    for op in ["sum", "vector_add", "mean", *SEARCHES]:
        job = {"op": op, "keep": False, **(STORED if op == "vector_add" else {"a": STORED["a"]})}
        sides = {"now": daemon, "released": released}
        cold = {
            name: seconds_of(lambda side=side, job=job: side.run(**job, rebuild=True))
            for name, side in sides.items()
        }
        timers = {
            name: lambda side=side, job=job: side.run(**job, repeat=options.repeat)["profile"]["kernel_us"]
            for name, side in sides.items()
        }
        now, then = in_turns(timers, 2 * options.rounds).values()
        more = in_turns(
            {name: lambda side=side, job=job: beyond_kernel_us(side, job) for name, side in sides.items()}, 9
        )
        first_runs = f"total {more['now']:,.0f} more, released {more['released']:,.0f} | "
        first_runs += f"first run {cold['now']:.2f} s, released {cold['released']:.2f} s"
        print(
            f"{op:18} {now:9,.1f} us | released {then:,.1f} us: {then / now:.3f} | {first_runs}", flush=True
        )


def store(daemon, a, b):
    for name, values in ("a", a), ("b", b):
        daemon.put(name, values).ok(201)
    daemon.run(op="vector_add", **STORED, keep=False)  # puts both on the device


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as clserve's --device")
    parser.add_argument("--log2-n", type=int, help="the length's power of two: 26 on a CPU, else 28")
    parser.add_argument("--released", metavar="BINARY")
    parser.add_argument("--repeat", type=int, default=9, help="timed calls in a turn")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side gets")
    options = parser.parse_args()

    # With no cache folder, no save runs beside a timing.
    flags = ["--cache-dir", "", *(["--device", options.device] if options.device else [])]
    with Daemon(*flags, cache_dir=None) as daemon:
        device = daemon.device()
        print(f"{device['name']}, driver {device['driver_version']}")
        n = 1 << (options.log2_n or (26 if device["type"] == "cpu" else 28))
        a, b = (np.random.default_rng(seed).standard_normal(n, "float32") for seed in (1, 2))
        store(daemon, a, b)
        if options.released:
            with Daemon(*flags, cache_dir=None, binary=options.released) as released:
                store(released, a, b)
                time_released_ops(daemon, released, options)
        gpu = None if device["type"] == "cpu" else rivals.PyTorch()
        if gpu:
            a, b = (gpu.torch.from_numpy(values).cuda() for values in (a, b))
        for text in EXPRESSIONS:
            time_expression(daemon, text, a, b, gpu, options)


if __name__ == "__main__":
    main()
