"""How soon each excess is refused, and the most memory that it takes, under a cap of 1 GiB.

Each case gets a daemon with default settings, alone with its worker in a new control group.
"""

import argparse
import re
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "http"))

import numpy as np
from cgroups import capped_launcher, memory_group, peak_and_kills
from excess import (
    EXCESSES,
    KERNEL,
    LARGE_EXCESSES,
    MAX_MEMORY,
    MIB,
    TOO_MANY_NUMBERS,
    TOO_MANY_ROUNDS,
    attempt,
    check_refusal,
    set_scene,
)
from floods import FLOODS
from harness import Daemon

WITNESS = np.arange(MIB, dtype=np.int32)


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
        set_scene(daemon, excess)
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
    cases += [("counted: " + excess.name, refusing(excess, within=10)) for excess in TOO_MANY_ROUNDS]
    cases += [("flood: " + flood.__name__.replace("_", " "), enduring(flood)) for flood in FLOODS]

    with tempfile.TemporaryDirectory() as cache:
        with Daemon("--device", "cpu", cache_dir=cache) as daemon:  # so that no refusal waits for a build
            daemon.run(**KERNEL)
        passed = [measure(name, act, cache) for name, act in cases if re.search(only, name)]
    print(f"{sum(passed)} of {len(passed)} passed")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
