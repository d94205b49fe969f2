"""How soon each excess is refused, and the most memory that it takes, under a cap of 1 GiB.

Each case gets a daemon with default settings, alone with its worker in a new control group. With cgroup v1
that is a child of this process's own group, which takes root; with v2, `systemd-run --user` makes it.
"""

import argparse
import contextlib
import os
import re
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "http"))

import numpy as np
from excess import (
    EXCESSES,
    GIB,
    KERNEL,
    LARGE_EXCESSES,
    MAX_MEMORY,
    MIB,
    TOO_MANY_NUMBERS,
    attempt,
    check_refusal,
)
from floods import FLOODS
from harness import Daemon, wait_until

WITNESS = np.arange(MIB, dtype=np.int32)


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


def measure(name, act, cache):
    """Prints a row. `act(daemon)` gives what to say of the answers, and whether they came in time."""
    with (
        capped_launcher() as launcher,
        Daemon("--device", "cpu", cache_dir=cache, launcher=launcher) as daemon,
    ):
        group = memory_group(daemon.process.pid)
        assert f"memory_limit_bytes {MAX_MEMORY}\n".encode() in daemon.get("/metrics").body, (
            "it missed the cap"
        )
        daemon.put("witness", WITNESS).ok(201)
        try:
            answers, in_time = act(daemon)
            np.testing.assert_array_equal(daemon.get("/v1/arrays/witness?format=npy").array(), WITNESS)
            fault = "" if in_time else "TOO SLOW"
        except (AssertionError, OSError) as error:
            answers, fault = "", f"FAILED: {error!r:.300}"
        peak, kills = peak_and_kills(*group)
    fault += f" {kills} KILLED FOR MEMORY" if kills else ""
    print(f"{name:44} {peak / MIB:5.0f} MiB  {answers}  {fault}".rstrip(), flush=True)
    return not fault


def refusing(excess, within):
    def act(daemon):
        attempted = attempt(daemon, excess.request, excess.passed_at)
        check_refusal(excess, attempted)
        return f"{1000 * attempted.seconds:6.0f} ms  {excess.code}", attempted.seconds < within

    return act


def enduring(flood):
    def act(daemon):
        statuses = Counter(flood(daemon, MAX_MEMORY))
        return ", ".join(f"{count} x {status}" for status, count in sorted(statuses.items())), True

    return act


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the cases' names")
    only = parser.parse_args().only
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    cases = [(excess.name, refusing(excess, within=1)) for excess in EXCESSES + LARGE_EXCESSES]
    cases += [("parsed: " + excess.name, refusing(excess, within=10)) for excess in TOO_MANY_NUMBERS]
    cases += [("flood: " + flood.__name__.replace("_", " "), enduring(flood)) for flood in FLOODS]

    with tempfile.TemporaryDirectory() as cache:
        with Daemon("--device", "cpu", cache_dir=cache) as daemon:  # so that no refusal waits for a build
            daemon.run(**KERNEL)
        passed = [measure(name, act, cache) for name, act in cases if re.search(only, name)]
    print(f"{sum(passed)} of {len(passed)} passed")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
