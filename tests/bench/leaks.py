"""Memory and descriptors of the daemon and its worker over 50,000 small jobs. Fails if they grow.

PYTHONPATH=tests python3 tests/bench/leaks.py
"""

import tempfile
import time
from pathlib import Path

from harness import Daemon, usage
from service import JOBS_PER_ROUND, samples, small_add

JOBS = 50_000
WARM_UP = 5_000  # fills the history of jobs
MOST_GROWTH_KIB = 1024  # a leak of 21 bytes a job


def main():
    with tempfile.TemporaryDirectory() as folder, Daemon(cache_dir=folder) as daemon:
        replay = small_add(daemon, Path(folder))
        (worker,) = daemon.workers()

        def usage_after(jobs):
            for _ in range(jobs // JOBS_PER_ROUND):
                samples(*replay)
            time.sleep(2)  # for programs to be saved, and the last connection to close
            return usage(daemon.process.pid), usage(worker)

        before, after = usage_after(WARM_UP), usage_after(JOBS)
    for name, earlier, later in zip(("daemon", "worker"), before, after, strict=True):
        print(f"{name}: {earlier} to {later}")
        assert later["KiB"] - earlier["KiB"] < MOST_GROWTH_KIB, "it leaks memory"
        assert later["descriptors"] <= earlier["descriptors"], "it leaks descriptors"


if __name__ == "__main__":
    main()
