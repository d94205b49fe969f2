"""A control group of 1 GiB for a daemon and its workers.

With cgroup v1 it is a child of this process's own group, which takes root.
With v2, `systemd-run --user` makes it.
"""

import contextlib
import os
import re
from pathlib import Path

from harness import wait_until

GIB = 2**30


def memory_group(pid):
    """The folder of a process's group, and whether that is of version 1."""
    groups = Path(f"/proc/{pid}/cgroup").read_text()
    if version_1 := re.search(r"^\d+:memory:(.*)$", groups, re.M):
        return Path("/sys/fs/cgroup/memory" + version_1[1]), True
    return Path("/sys/fs/cgroup" + re.search(r"^0::(.*)$", groups, re.M)[1]), False


@contextlib.contextmanager
def capped_launcher():
    own, version_1 = memory_group("self")
    if not version_1:
        yield ("systemd-run", "--user", "--scope", "--quiet", "-p", "MemoryMax=1G", "-p", "MemorySwapMax=0")
        return
    group = own / f"clserve-limits-{os.getpid()}"
    group.mkdir()
    try:
        (group / "memory.limit_in_bytes").write_text(str(GIB))
        (group / "memory.swappiness").write_text("0")
        yield ("sh", "-c", 'echo $$ > "$0" && exec "$@"', group / "cgroup.procs")
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


def peak_and_kills(group, version_1):
    peak, events = ("max_usage_in_bytes", "oom_control") if version_1 else ("peak", "events")
    kills = re.search(r"^oom_kill (\d+)", (group / f"memory.{events}").read_text(), re.M)
    return int((group / f"memory.{peak}").read_text()), int(kills[1])
