"""How long a warm small sum waits while other clients build, save, repeat and send long lists.

    PYTHONPATH=tests python3 tests/bench/waits.py [--device gpu] [--seconds 20] [--scene NAME]

It exits with 1 if a wait is longer than 0.25 s plus one of the others' launches.
"""

import argparse
import functools
import json
import sys
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from subprocess import SubprocessError

from harness import Daemon

ALLOWED_SECONDS = 0.25
SMALL_SUM = {"op": "sum", "a": [1, 2, 3]}
STIR = "x[0] = x[0] * 1664525u + (x[0] >> 7);"
SLOW = f"kernel void k(global uint* x, uint rounds) {{ for (uint i = 0; i < rounds; ++i) {STIR} }}"
LONG_LIST = "[" + "1.5," * 9_999_999 + "1.5]"


def kernel(source, rounds=1, **fields):
    args = {"x": {"inout": [1]}, "rounds": rounds}
    return {"op": "kernel", "source": source, "kernel": "k", "global": 1, "args": args, **fields}


def fresh(source):
    return f"{source} // {uuid.uuid4()}"


def many_kernels(count):
    return kernel(fresh(SLOW + "".join(SLOW.replace("void k", f"void k{i}") for i in range(count - 1))))


def slow_builds(daemon, _over):
    return daemon.run(**many_kernels(2000))


def slow_first_launches(daemon, _over):
    """PoCL does most of this source's compiling then."""
    body = "".join(f"x[0] = as_uint(sin(as_float(x[0]) + {i})) * rounds;" for i in range(300))
    return daemon.run(**kernel(fresh(f"kernel void k(global uint* x, uint rounds) {{ {body} }}")))


def saves(daemon, over):
    job = daemon.run(**many_kernels(100))
    over.wait(3)
    return job


@functools.cache
def kernel_of_38_ms(daemon):
    trial = daemon.run(**kernel(SLOW, 1_000_000, repeat=3))["profile"]["kernel_us"]
    return kernel(SLOW, int(1_000_000 * 38_000 / trial))


def repeats(daemon, over):
    job = kernel_of_38_ms(daemon)
    one = daemon.run(**job)
    repeating = daemon.submit(**job, repeat=10_000)
    over.wait()
    daemon.delete(f"/v1/jobs/{repeating}")
    return one


def variables(daemon, _over):
    """Such a program is built for each launch, and released after it."""
    source = "global uint calls = 0;" + SLOW.replace(STIR, f"{{ {STIR} ++calls; }}")
    return daemon.run(**kernel(source, 30_000_000, options="-cl-std=CL2.0"))


def long_lists(daemon, _over):
    job = kernel("kernel void k(global float* x, uint rounds) {}", keep=False)
    return daemon.post(json.dumps(job).replace('{"inout": [1]}', LONG_LIST)).ok()


# The pause lets a worker find the time to save.
SCENES = {
    "slow builds": ([slow_builds], 0.02),
    "slow first launches": ([slow_first_launches], 0.02),
    "saves of 100 kernels": ([saves], 1),
    "one repeat of 38 ms launches": ([repeats], 0.02),
    "four of those": (4 * [repeats], 0.02),
    "lists of 10 million numbers": (2 * [long_lists], 0.02),
    "builds, and global variables": ([slow_builds, variables], 0.02),
    "all at once": ([slow_builds, slow_first_launches, saves, repeats, variables, long_lists], 0.02),
}


def watch(daemon, others, pause, seconds):
    """The sums' seconds, and those of the others' longest launch."""
    over = threading.Event()

    def keep_at(other):
        launches = []
        while not over.is_set():
            launches.append(other(daemon, over)["profile"]["kernel_us"] / 1e6)
        return max(launches)

    waits = []
    with ThreadPoolExecutor(len(others)) as pool:
        clients = [pool.submit(keep_at, other) for other in others]
        end = time.monotonic() + seconds
        try:
            while time.monotonic() < end:
                time.sleep(pause)
                start = time.monotonic()
                assert daemon.run(**SMALL_SUM)["result"]["data"] == 6
                waits.append(time.monotonic() - start)
        finally:
            over.set()
    return waits, max(client.result() for client in clients)


def play(name, options):
    """Whether every wait was within the bound."""
    flags = ("--device", options.device, "--timeout", 120)
    with tempfile.TemporaryDirectory() as cache, Daemon(*flags, cache_dir=cache) as daemon:
        daemon.run(**SMALL_SUM)
        kernel_of_38_ms(daemon)  # now, or its build would spend the scene behind the others'
        waits, launch = watch(daemon, *SCENES[name], options.seconds)
        daemon.delete("/v1/programs")  # or the stop would save them all
    print(
        f"{name:<30} {len(waits):>4} sums: median {median(waits) * 1e3:7.1f} ms, "
        f"longest {max(waits) * 1e3:7.1f} ms; one launch {launch * 1e3:.1f} ms",
        flush=True,
    )
    return max(waits) <= ALLOWED_SECONDS + launch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--scene", action="append", choices=SCENES)
    options = parser.parse_args()
    within = True
    for name in options.scene or SCENES:
        try:
            within &= play(name, options)
        except (AssertionError, OSError, SubprocessError) as failure:
            print(f"{name:<30} failed: {failure!r}", flush=True)
            within = False
    sys.exit(not within)


if __name__ == "__main__":
    main()
