"""Memory and descriptors of the daemon and its worker over 50,000 small jobs. Fails if they grow.

PYTHONPATH=tests python3 tests/bench/leaks.py
"""

import os
import re
import tempfile
import time
from pathlib import Path

from harness import Daemon
from service import JOBS_PER_ROUND, samples, small_job_replay

JOBS = 50_000
WARM_UP = 5_000  # fills the history of jobs
MOST_GROWTH_KIB = 1024  # a leak of 21 bytes a job


def usage(pid):
    """KiB of private memory, and open descriptors."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]), len(os.listdir(f"/proc/{pid}/fd"))


def main():
    with tempfile.TemporaryDirectory() as folder, Daemon(cache_dir=folder) as daemon:
        replay = small_job_replay(daemon, Path(folder))
        (worker,) = daemon.workers()

        def usage_after(jobs):
            for _ in range(jobs // JOBS_PER_ROUND):
                samples(*replay)
            time.sleep(2)  # for programs to be saved, and the last connection to close
            return usage(daemon.process.pid), usage(worker)

        before, after = usage_after(WARM_UP), usage_after(JOBS)
    for name, (kib, files), (later_kib, later_files) in zip(("daemon", "worker"), before, after, strict=True):
        print(f"{name}: {kib} KiB to {later_kib} KiB, {files} descriptors to {later_files}")
    for (kib, files), (later_kib, later_files) in zip(before, after, strict=True):
        assert later_kib - kib < MOST_GROWTH_KIB and later_files <= files, "it leaks"


if __name__ == "__main__":
    main()
