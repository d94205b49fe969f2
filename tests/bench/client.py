"""Times the Python client beside curl on one large array, and shows the memory that it takes to move it.

build/tools/python/bin/python3 tests/bench/client.py [--mebibytes 256] [--rounds 9]

curl reads and writes files in /dev/shm, so that neither side waits for a disk. The two take turns.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS.parent / "python")]
import clserve  # noqa: E402
from harness import Daemon  # noqa: E402


def curl(*words):
    """By its own clock, which leaves out its start."""
    command = ["curl", "-sSf", "--noproxy", "*", "-w", "%{time_total}", *map(str, words)]
    return float(subprocess.check_output(command))


def resident(kind):
    return int(re.search(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measured(action):
    """Its seconds, and the most MiB that this process held beyond those before it."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident("VmRSS"), time.perf_counter()
    result = action()
    seconds, grown = time.perf_counter() - start, resident("VmHWM") - before
    del result
    return seconds, grown


def compare(daemon, gpu, folder, options):
    array = np.random.default_rng(0).random(options.mebibytes << 18, np.float32)
    sent, received = folder / "sent.npy", folder / "received.npy"
    np.save(sent, array)
    url, quiet = f"{daemon.url}/v1/arrays/a", ("-o", os.devnull)
    job = (f"{daemon.url}/v1/jobs", "-F", "op=eval", "-F", "expr=a[0]", "-F", f"args.a=@{sent}", *quiet)
    cases = {
        "array up": (lambda: gpu.arrays.put("a", array), (url, "-T", sent, *quiet)),
        "file up": (lambda: gpu.arrays.put("a", sent), (url, "-T", sent, *quiet)),
        "array in a job": (lambda: gpu.eval("a[0]", a=array), job),
        "array down": (lambda: gpu.arrays["a"], (f"{url}?format=npy", "-o", received)),
        "file down": (lambda: gpu.arrays.save("a", received), (f"{url}?format=npy", "-o", received)),
    }
    print(f"{options.mebibytes} MiB, median of {options.rounds}")
    print(f"{'':15}{'client GB/s':>12}{'curl GB/s':>11}{'ratio':>7}{'client grew, MiB':>18}")
    for name, (action, words) in cases.items():
        ours, theirs = [], []
        for _ in range(options.rounds + 1):
            received.unlink(missing_ok=True)
            ours.append(measured(action))
            received.unlink(missing_ok=True)
            theirs.append(curl(*words))
        speed = array.nbytes / statistics.median(seconds for seconds, _ in ours[1:]) / 1e9
        rival = array.nbytes / statistics.median(theirs[1:]) / 1e9
        most = max(grown for _, grown in ours)
        print(f"{name:15}{speed:12.2f}{rival:11.2f}{speed / rival:7.2f}{most:18.1f}")
    assert np.array_equal(gpu.arrays["a"], array)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        tempfile.TemporaryDirectory() as cache,
        Daemon(cache_dir=cache) as daemon,
        clserve.connect(daemon.url, progress=False) as gpu,
    ):
        compare(daemon, gpu, Path(folder), options)


if __name__ == "__main__":
    main()
