"""The data folder beside plain file operations: appends, a cold sum in a control group of 1 GiB, and a start.

PYTHONPATH=tests python3 tests/bench/data_folder.py [--folder PLACE_ON_A_DISK] [appends] [cold] [start]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from cgroups import capped_launcher, memory_group, peak_and_kills
from harness import ROOT, Daemon, io_of, npy

CACHE = ROOT / "build/test-cache"
MIB = 2**20
READ = """import sys, time
buffer, start = bytearray(1 << 20), time.perf_counter()
with open(sys.argv[1], "rb", buffering=0) as file:
    while file.readinto(buffer): pass
print(time.perf_counter() - start)"""


def seconds(act, *arguments):
    start = time.perf_counter()
    act(*arguments)
    return time.perf_counter() - start


def forget_pages(*paths):
    for path in paths:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def appends(folder):
    rows = np.ones((1000, 8), np.float32)
    body, count = npy(rows), 200

    def append_plainly(file):
        file.write(body)
        os.fsync(file.fileno())

    def append(daemon):
        daemon.append("x", body).ok()

    with Daemon("--data-dir", folder, cache_dir=CACHE) as daemon, (folder / "plain").open("ab", 0) as plain:
        for size in 10**7, 10**9:
            daemon.put("x", np.ones((size // rows[0].nbytes, 8), np.float32)).json()
            before = io_of(daemon)
            times = [(seconds(append, daemon), seconds(append_plainly, plain)) for _ in range(count)]
            ours, theirs = map(statistics.median, zip(*times, strict=True))
            written = (io_of(daemon)["wchar"] - before["wchar"]) // count
            print(
                f"{rows.nbytes} bytes onto {size // 10**6} MB: {ours * 1e3:.2f} ms, {written} bytes written; "
                f"write and fsync {theirs * 1e3:.2f} ms, ratio {theirs / ours:.2f}"
            )


def cold(folder):
    part = np.random.default_rng(1).normal(size=MIB).astype(np.float32).tobytes()
    path = folder / "arrays/x.npy"
    with capped_launcher() as launcher:

        def timed(expr):
            """A new daemon, since the pages that a worker maps cannot be dropped."""
            with Daemon("--data-dir", folder, cache_dir=CACHE, launcher=launcher) as daemon:
                daemon.run(op="eval", expr=expr.replace("x", "small"))  # builds the programs
                forget_pages(path)
                taken = seconds(lambda: daemon.run(op="eval", expr=expr))
                assert peak_and_kills(*memory_group(daemon.process.pid))[1] == 0
            return taken

        def read():
            forget_pages(path)
            return float(subprocess.check_output([*launcher, sys.executable, "-c", READ, path]))

        with Daemon("--data-dir", folder, cache_dir=CACHE, launcher=launcher) as daemon:
            daemon.put("x", (part for _ in range(1024)), "?raw=true&dtype=float32").ok(201)
            daemon.put("small", part * 16, "?raw=true&dtype=float32").ok(201)
        pairs = [(timed("sum(x)"), read()) for _ in range(5)]
        ratios = sorted(theirs / ours for ours, theirs in pairs)
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"sum of 4 GiB: {ours:.2f} s; reading the file {theirs:.2f} s; ratios", np.round(ratios, 2))
        for expr in "std(x)", "median(x)", "mean(abs(x - mean(x)))":
            print(f"{expr}: {timed(expr):.1f} s")


def start(folder):
    with Daemon("--data-dir", folder, cache_dir=CACHE) as daemon:
        for index in range(10_000):
            daemon.put(f"a{index}", b"t,v\n1,2\n3,4\n").ok(201)

    def until_listening(*flags, is_cold=False):
        if is_cold:
            forget_pages(*(folder / "arrays").iterdir())
        begun = time.perf_counter()
        with Daemon(*flags, cache_dir=CACHE):
            return time.perf_counter() - begun

    for name, flags, is_cold in (
        ("no folder", (), False),
        ("10,000 arrays", ("--data-dir", folder), False),
        ("10,000 arrays, whose pages are not cached", ("--data-dir", folder), True),
    ):
        taken = statistics.median(until_listening(*flags, is_cold=is_cold) for _ in range(5))
        print(f"start with {name}: {taken:.2f} s")


def main():
    parts = {part.__name__: part for part in (appends, cold, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", default=ROOT / "build")
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
