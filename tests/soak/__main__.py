"""The soak. Also fails if memory, descriptors or threads grow, or a small job waits long behind others.

PYTHONPATH=tests python3 -m soak
"""

import argparse
import itertools
from pathlib import Path
from statistics import median

import numpy as np
from harness import usage

from soak.client import BUILT_INS, LONGEST, SPARED, slow_kernel, statistics_job
from soak.run import Soak, short_of_everything

LONGEST_WAIT = 0.25  # seconds, beyond one of the others' launches
# Between the second fifth of the run and the last: (in proportion, and beyond that).
MOST_GROWTH = {"KiB": (1, 2048), "descriptors": (1.1, 8), "threads": (1.1, 8)}
KIB_PER_BUILD = 128  # that PoCL may keep


def report_growth(name, samples, builds):
    """True if it stayed flat."""
    flat = True
    for unit, (factor, slack) in MOST_GROWTH.items():
        values = [sample[unit] for sample in samples]
        fifths = [median(values[i * len(values) // 5 : (i + 1) * len(values) // 5]) for i in range(5)]
        print(f"{name:<14}{unit:<12}", *(f"{value:>9.0f}" for value in fifths), f"   most {max(values)}")
        kept = builds * KIB_PER_BUILD if unit == "KiB" else 0
        flat &= fifths[-1] <= fifths[1] * factor + slack + kept
    return flat


def warm_up(daemon):
    """A built-in's first launch may hold up others. Each of PoCL's threads grows when it first compiles."""
    for (op, dtype), length in itertools.product(BUILT_INS, [1, LONGEST]):
        a = np.ones(length, dtype)
        daemon.compute(op=op, device=SPARED, a=a, **({"b": a} if op == "vector_add" else {}))
        daemon.compute(op="vector_add", device=SPARED, a=a.astype("int32"), b=1)
    for length in (2, 1000, 10_000, LONGEST):
        daemon.form(statistics_job(np.arange(length, dtype=np.int32))).ok()
    for _ in range(10):
        daemon.run(**slow_kernel(1, rebuild=True))


def name_of(worker):
    return Path(f"/proc/{worker}/comm").read_text().strip().replace("clserve-", "spared ")


def report_waits(clients):
    """True if no small job waited too long on the spared device."""
    waits = [wait for client in clients for wait in client.small_jobs_waits]
    launch = max(client.longest_launch for client in clients)
    print(
        f"{len(waits)} small jobs waited for the spared device: median {median(waits) * 1e3:.1f} ms, "
        f"longest {max(waits) * 1e3:.0f} ms; the longest launch took {launch * 1e3:.0f} ms"
    )
    return max(waits) <= LONGEST_WAIT + launch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    seconds = 60 * options.minutes

    with short_of_everything(options.clients) as daemon:
        soak = Soak(daemon, options.clients, options.seed)
        warm_up(daemon)
        watched = {"daemon": daemon.process.pid, **{name_of(pid): pid for pid in soak.spared}}
        samples = {name: [] for name in watched}

        # Not within a round, where the figures would follow how many clients happen to be waiting.
        def sample():
            for name, pid in watched.items():
                samples[name].append(usage(pid))

        before = usage(daemon.process.pid)
        tally = soak.run(seconds, min(20, seconds / 10), pause=0.25, between_misfortunes=10, at_rest=sample)
        for what, count in sorted(tally.items()):
            print(f"{count:>9} {what}")
        print(f"{daemon.device()['restarts']:>9} restarts of the harried worker")
        print(f"The daemon before: {before}; emptied, after: {usage(daemon.process.pid)}")
        prompt = report_waits(soak.clients)
        print("Between rounds, the medians of each fifth of the run:")
        builds = {"spared guest": tally["rebuilt_kernel"]}
        flat = [report_growth(name, found, builds.get(name, 0)) for name, found in samples.items()]
        assert daemon.stop() == 0
    assert all(flat), "something grows"
    assert prompt, "a small job waited too long"


main()
