"""Times statistics of stored arrays beside the inexact ones of the peers that are installed.

    python3 tests/bench/reductions.py [--device NAME] [--log2-n N] [--only TEXT]

A ratio above 1 means that clserve is faster than the fastest peer. Each result is checked against a peer's.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import rivals
from expressions import in_turns
from harness import Daemon

# Arrays: x and y, normal float32s; x in other shapes; `gappy`, with a NaN in each hundred; and float64s.
BY_AXIS = [("columns", 0), ("square", 0), ("square", 1), ("columns", 1)]
NEAREST = "argmin(sum((rows - q)**2, axis=1))"
EXPRESSIONS = [
    *("dot(x, y)", "var(x)", "std(x)", "norm(x)"),
    *(f"{op}({array}, axis={axis})" for array, axis in BY_AXIS for op in ("sum", "mean", "max", "argmax")),
    *("std(columns, axis=0)", "nanmean(gappy, axis=0)", "nanstd(gappy, axis=0)"),
    *("median(x)", "histogram(x, bins=256)", NEAREST, "sum(doubles)", "sum(spread)"),
    *("median(columns, axis=0)", "var(doubles)", "mean(double_columns, axis=0)"),
]
# These are measured against our own.
BESIDE_OURS = {
    "nanmean(gappy, axis=0)": "mean(columns, axis=0)",
    "nanstd(gappy, axis=0)": "std(columns, axis=0)",
    "sum(spread)": "sum(doubles)",
}


def makers_of_arrays(n):
    rng = np.random.default_rng(1)
    x = rng.standard_normal(n, "float32")
    side = 1 << (n.bit_length() - 1) // 2
    return {
        "x": lambda: x,
        "y": lambda: rng.standard_normal(n, "float32"),
        "columns": lambda: x.reshape(-1, 8),
        "square": lambda: x.reshape(side, -1),
        "rows": lambda: x.reshape(-1, 128),
        "q": lambda: x[128 * 77 : 128 * 78] + np.float32(0.1),
        "gappy": lambda: np.where(rng.random(n, "float32") < 0.01, np.float32("nan"), x).reshape(-1, 8),
        "doubles": lambda: rng.standard_normal(n // 2),
        "double_columns": lambda: rng.standard_normal((n // 16, 8)),
        "spread": lambda: np.ldexp(rng.standard_normal(n // 2), rng.integers(-500, 500, n // 2, "int32")),
    }


def functions_of(module):
    """For NumPy and CuPy."""
    return vars(module) | {
        "norm": module.linalg.norm,
        "histogram": lambda a, bins: module.histogram(a, bins)[0],
    }


def torch_functions(torch):
    return vars(torch) | {
        "max": torch.amax,
        "histogram": torch.histc,
        "median": lambda a, axis=0: a.median(axis)[0],
    }


class Peer:
    def __init__(self, name, clock, functions, place, prepare=lambda work: work):
        self.name, self.clock, self.functions = name, clock, functions
        self.place, self.prepare = place, prepare

    def work_for(self, text, arrays):
        function = self.prepare(eval(f"lambda {', '.join(arrays)}: {text}", dict(self.functions)))
        placed = [self.place(array) for array in arrays.values()]
        return lambda: function(*placed)


def peers_for(text, device):
    if device["type"] == "cpu":
        return [Peer(f"NumPy {np.__version__}", rivals.OnHost(), functions_of(np), np.asarray)]
    if text in BESIDE_OURS:
        return []
    torch, cupy = rivals.PyTorch(), rivals.CuPy()
    in_torch = (torch, torch_functions(torch.torch), lambda array: torch.torch.from_numpy(array).cuda())
    if text == NEAREST:
        return [Peer("torch.compile", *in_torch, torch.torch.compile)]
    return [Peer("PyTorch", *in_torch), Peer("CuPy", cupy, functions_of(cupy.cupy), cupy.cupy.asarray)]


def assert_near(found, peer_s):
    """The peers' float32 sums down a column drift far."""
    right = np.array(peer_s.ravel()[:8].tolist(), float)
    np.testing.assert_allclose(np.ravel(found)[:8], right, atol=0.05 * abs(right).max() + 1e-3)


def time_expression(daemon, text, arrays, options):
    job = {"op": "eval", "expr": text}
    result = daemon.run(**job)["result"]
    found = next(result[key] for key in ("value", "data", "head") if key in result)
    timers = {"ours": lambda: daemon.run(**job, keep=False, repeat=options.repeat)["profile"]["kernel_us"]}
    for peer in [] if options.alone else peers_for(text, daemon.device()):
        work = peer.work_for(text, arrays)
        assert_near(found, work())
        repeat = options.repeat if peer.clock.median_us(work, 1) < 20_000 else 1
        timers[peer.name] = lambda peer=peer, work=work, repeat=repeat: peer.clock.median_us(work, repeat)
    return in_turns(timers, options.rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="as clserve's --device")
    parser.add_argument("--log2-n", type=int, help="the length's power of two: 26 on a CPU, else 28")
    parser.add_argument("--only", action="append", help="expressions that hold this text; may be repeated")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    parser.add_argument("--repeat", type=int, default=9, help="timed calls in a turn")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each side gets")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    flags = ["--cache-dir", "", *(["--device", options.device] if options.device else [])]
    with Daemon(*flags, cache_dir=None) as daemon:
        device = daemon.device()
        print(f"{device['name']}, driver {device['driver_version']}")
        makers = makers_of_arrays(1 << (options.log2_n or (26 if device["type"] == "cpu" else 28)))
        arrays, ours = {}, {}
        for text in (text for text in EXPRESSIONS if any(part in text for part in options.only or [""])):
            names = [name for name in compile(text, "", "eval").co_names if name in makers]
            for name in arrays.keys() - names:
                daemon.delete(f"/v1/arrays/{name}")
                del arrays[name]
            for name in set(names) - arrays.keys():
                arrays[name] = makers[name]()
                daemon.put(name, arrays[name]).ok(201)
            times = time_expression(daemon, text, arrays, options)
            ours[text] = times.pop("ours")
            columns = [f"{name} {theirs:,.0f} us" for name, theirs in times.items()]
            if times:
                columns.insert(0, f"{min(times.values()) / ours[text]:6.2f}")
            if BESIDE_OURS.get(text) in ours:
                columns.append(f"{ours[BESIDE_OURS[text]] / ours[text]:.2f} of our {BESIDE_OURS[text]}")
            print(f"{text:36} {ours[text]:10,.0f} us", *columns, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
