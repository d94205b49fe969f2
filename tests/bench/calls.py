"""A small call of a function, beside the same job sent whole.

    PYTHONPATH=tests python3 tests/bench/calls.py [--device gpu]

It needs the target replay. Times are the client's, warm, over one connection.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from harness import Daemon
from service import ROUNDS, replay, report, samples

ADD = """kernel void add(global const float* a, global const float* b, global float* c) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}"""


def compare(daemon, folder, name, job, inputs, expected):
    declared = {key: {"input": {"dtype": "float32", "shape": ["n"]}} for key in inputs}
    daemon.define(name, **{**job, "args": job["args"] | declared}).ok(201)
    whole = {"job": job, **{f"args.{key}": array for key, array in inputs.items()}}
    commands = [
        replay(daemon, folder / "call", inputs, expected, f"/v1/functions/{name}"),
        replay(daemon, folder / "job", whole, expected),
    ]
    calls, jobs = [], []
    for _ in range(ROUNDS):
        calls += samples(*commands[0])
        jobs += samples(*commands[1])
    report(f"call of {name}", median(calls), "the same job sent whole", median(jobs), "us")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device")
    options = parser.parse_args()
    flags = ("--device", options.device) if options.device else ()
    a = np.arange(1024, dtype=np.float32)
    rows = np.random.default_rng(1).random((100, 128), np.float32)
    expression = {"op": "eval", "expr": "a + b", "args": {}}
    nearest = {"op": "eval", "expr": "argmin(sum((x - q)**2, axis=1))", "args": {"x": {"array": "rows"}}}
    kernel = {"op": "kernel", "source": ADD, "global": "len(a)", "args": {"c": {"out": "len(a)"}}}
    with tempfile.TemporaryDirectory() as folder, Daemon(*flags, cache_dir=folder) as daemon:
        print(f"{daemon.device()['name']}; medians, and the ratios are of times")
        daemon.put("rows", rows)
        compare(daemon, Path(folder), "a_plus_b", expression, {"a": a, "b": 2 * a}, 3 * a)
        compare(daemon, Path(folder), "nearest", nearest, {"q": rows[42]}, np.int64(42))
        compare(daemon, Path(folder), "kernel", kernel, {"a": a, "b": 2 * a}, 3 * a)


if __name__ == "__main__":
    main()
