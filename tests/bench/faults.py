"""How soon a good job is answered after a crash, and whether a storm of faults harms anyone else.

Runs on a CPU device only, since some of its kernels never end.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from harness import Daemon
from unruly import FAR, storm, unruly

GOOD_JOBS = {"built-in": {"op": "sum", "a": [1, 2, 3]}, "kernel": unruly()}


def milliseconds(daemon, job):
    start = time.perf_counter()
    daemon.run(**job)
    return 1000 * (time.perf_counter() - start)


def after_crash(daemon, job):
    daemon.post(unruly(y_at=FAR)).problem(422, "crashed")
    return milliseconds(daemon, job)


def time_fresh_programs(daemon):
    """A crash just after a program's first build comes before its binary is saved."""
    for name, job in GOOD_JOBS.items():
        first = milliseconds(daemon, job)
        print(f"{name}, just built in {first:.0f} ms, after a crash: {after_crash(daemon, job):.0f} ms")
    for job in GOOD_JOBS.values():
        daemon.run(**job)


def time_saved_programs(daemon, crashes):
    for name, job in GOOD_JOBS.items():
        usual = statistics.median(milliseconds(daemon, job) for _ in range(21))
        times = [after_crash(daemon, job) for _ in range(crashes)]
        print(
            f"{name}, cached, after a crash: median {statistics.median(times):.0f} ms, "
            f"worst {max(times):.0f} ms; with no crash {usual:.2f} ms"
        )


def time_storm(daemon, faults):
    start = time.perf_counter()
    good = storm(daemon, faults)
    print(
        f"{faults} faulting jobs in {time.perf_counter() - start:.0f} s: "
        f"all {good} good jobs were right, and the stored array is unchanged"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--crashes", type=int, default=10, help="timed, for each kind of good job")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as cache:
        with Daemon("--device", "cpu", cache_dir=cache) as daemon:
            print(daemon.device()["name"])
            time_fresh_programs(daemon)
        with Daemon("--device", "cpu", cache_dir=cache) as daemon:
            time_saved_programs(daemon, options.crashes)
            time_storm(daemon, options.faults)


if __name__ == "__main__":
    main()
