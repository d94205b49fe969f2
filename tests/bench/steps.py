"""Users' kernels and steps, beside a bare C host program, their own kernel time, and a small built-in.

    PYTHONPATH=tests python3 tests/bench/steps.py [--device gpu] [--log2-bytes N]

It needs the targets bare_opencl and replay. Times are the client's, warm, over one connection.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from harness import ROOT, Daemon, stages_of
from service import ROUNDS, TOOLS, replay, report, samples, small_add

HEAT = ROOT / "examples/kernels/heat.cl"
SOURCE = """
kernel void saxpy(float a, global const float* x, global const float* y, global float* z) {
  size_t i = get_global_id(0);
  z[i] = a * x[i] + y[i];
}
kernel void count(global const uint16* x, global uint* counts, uint each) {
  uint16 seen = 0;
  for (uint i = 0; i < each; ++i) seen += x[get_global_id(0) * each + i] & 1;
  uint4 four = seen.lo.lo + seen.lo.hi + seen.hi.lo + seen.hi.hi;
  counts[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
kernel void add(global const float* a, global const float* b, global float* c) {
  size_t i = get_global_id(0);
  c[i] = a[i] + b[i];
}
"""


def timed(daemon, job, count=7):
    """The median microseconds of a job after two warm-ups, and its answers."""
    connection, times, answers = daemon.connect(), [], []
    for _ in range(count + 2):
        start = time.perf_counter()
        connection.request("POST", "/v1/jobs", json.dumps(job).encode())
        body = connection.getresponse().read()
        times.append((time.perf_counter() - start) * 1e6)
        answers.append(json.loads(body))
        assert answers[-1]["status"] == "done", body
    return median(times[2:]), answers[2:]


def stencil(daemon, n=1024, steps=500):
    u = np.random.default_rng(1).random((n, n), np.float32)
    daemon.put("start", u)
    job = {
        "op": "kernel",
        "source": HEAT.read_text(),
        "keep": False,
        "args": {"u": {"inout": {"array": "start"}, "store": "end"}, "v": {"scratch": "u.shape"}, "n": n},
        "steps": [{"times": steps, "steps": [{"kernel": "spread", "global": [n, n]}, {"swap": ["u", "v"]}]}],
    }
    ours, theirs = [], []
    for _ in range(3):
        ours.append(timed(daemon, job, 5)[0])
        theirs += samples(TOOLS / "bare_opencl", "stencil", daemon.device()["name"], 6, HEAT, n, steps)[1:]
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.2 * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1] - 4 * u[1:-1, 1:-1])
    np.testing.assert_allclose(daemon.get("/v1/arrays/end?format=npy").array(), u, rtol=1e-4)
    report(f"{steps} stencil steps", median(ours), "a bare C host program", median(theirs), "us")


def beside_kernel_time(daemon, what, **fields):
    ours, answers = timed(daemon, {"op": "kernel", "source": SOURCE, **fields})
    report(what, ours, "its kernel_us", median(answer["profile"]["kernel_us"] for answer in answers), "us")
    return answers[-1]


def stored_arrays(daemon, size):
    x = np.random.default_rng(2).random(size // 4, np.float32)
    daemon.put("x", x)
    daemon.put("y", x[::-1])
    daemon.run(op="sum", a={"array": "x"})
    args = {"a": 2, "x": {"array": "x"}, "y": {"array": "y"}, "z": {"out": x.size}}
    beside_kernel_time(daemon, "saxpy", kernel="saxpy", keep=False, args=args, **{"global": x.size})
    args = {"x": {"array": "x", "reinterpret": True}, "counts": {"out": 1024}, "each": "x.size / 16 / 1024"}
    counted = beside_kernel_time(
        daemon, "read, write little", kernel="count", local=1, args=args, **{"global": 1024}
    )
    assert sum(counted["outputs"]["counts"]["data"]) == np.count_nonzero(x.view(np.uint32) & 1)
    print("stages of a built-in just after:", *stages_of(daemon.run(op="sum", a={"array": "x"})))


def small_jobs(daemon, folder):
    a = np.arange(1024, dtype=np.float32)
    kernel = {"op": "kernel", "source": SOURCE, "kernel": "add", "global": 1024}
    commands = {
        "kernel": replay(
            daemon, folder / "kernel", {**kernel, "args.a": a, "args.b": 2 * a, "args.c.out": 1024}, 3 * a
        ),
        "built-in": small_add(daemon, folder / "add"),
        "bare": [TOOLS / "bare_opencl", "add", daemon.device()["name"], 1000],
    }
    times = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            times[name] += samples(*command)
    report("small kernel", median(times["kernel"]), "a small built-in", median(times["built-in"]), "us")
    report("small built-in", median(times["built-in"]), "the bare C calls", median(times["bare"]), "us")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device")
    parser.add_argument("--log2-bytes", type=int, default=28, help="of a stored array")
    options = parser.parse_args()
    flags = ("--device", options.device) if options.device else ()
    with tempfile.TemporaryDirectory() as folder, Daemon(*flags, cache_dir=folder) as daemon:
        print(f"{daemon.device()['name']}; medians, and the ratios are of times")
        stencil(daemon)
        stored_arrays(daemon, 2**options.log2_bytes)
        small_jobs(daemon, Path(folder))


if __name__ == "__main__":
    main()
