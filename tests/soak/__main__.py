"""The soak, and whether memory, descriptors and threads stay flat through it. Fails if they grow.

PYTHONPATH=tests python3 -m soak
"""

import argparse
from statistics import median

from harness import usage

from soak.run import Soak, short_of_everything

SAMPLES = 300
# Between the second fifth of the run and the last: (in proportion, and beyond that).
MOST_GROWTH = {"KiB": (1, 2048), "descriptors": (1.1, 8), "threads": (1.1, 8)}


def report_growth(name, samples):
    """True if it stayed flat."""
    flat = True
    for unit, (factor, slack) in MOST_GROWTH.items():
        values = [sample[unit] for sample in samples]
        fifths = [median(values[i * len(values) // 5 : (i + 1) * len(values) // 5]) for i in range(5)]
        print(f"{name:<14}{unit:<12}", *(f"{value:>9.0f}" for value in fifths), f"   most {max(values)}")
        flat &= fifths[-1] <= fifths[1] * factor + slack
    return flat


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    seconds = 60 * options.minutes

    with short_of_everything(options.clients) as daemon:
        soak = Soak(daemon, options.clients, options.seed)
        watched = {"daemon": daemon.process.pid, **{f"spared {pid}": pid for pid in soak.spared}}
        samples = {name: [] for name in watched}

        def watch():
            while not soak.over.wait(seconds / SAMPLES):
                for name, pid in watched.items():
                    samples[name].append(usage(pid))

        before = usage(daemon.process.pid)
        tally = soak.run(seconds, round_seconds=20, pause=0.25, between_misfortunes=10, watch=watch)
        for what, count in sorted(tally.items()):
            print(f"{count:>9} {what}")
        print(f"{daemon.device()['restarts']:>9} restarts of the harried worker")
        print(f"The daemon before: {before}; emptied, after: {usage(daemon.process.pid)}")
        print("Medians of each fifth of the run:")
        flat = [report_growth(name, found) for name, found in samples.items()]
        assert daemon.stop() == 0
    assert all(flat), "something grows"


main()
