"""Times reading arrays through PUT: CSV beside NumPy and pandas, and every format at ten times the size.

python3 tests/bench/formats.py [--megabytes 100] [--only pandas]
"""

import argparse
import functools
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import Daemon, npy  # noqa: E402

BLOCK_ROWS = 20_000
RNG = np.random.default_rng(0)


def fastest(action, tidy=lambda: None):
    seconds = []
    for _ in range(3):
        tidy()
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def lines(pattern, values):
    return "".join(pattern.format(*row) + "\n" for row in values.tolist())


def filled(block, size):
    """Whole copies of a block of lines, to about `size` bytes."""
    return (block * max(1, round(size / len(block)))).encode()


def time_put(daemon, content, query=""):
    return fastest(
        lambda: daemon.put("bench", content, query).ok(201), lambda: daemon.delete("/v1/arrays/bench")
    )


def against_loadtxt(daemon, folder, size):
    floats = RNG.normal(0, 100, (BLOCK_ROWS, 4))
    cases = {
        "numpy.savetxt's %.18e": (lines(",".join(["{:.18e}"] * 4), floats), "", {}),
        "shortest float64": (lines("{},{},{},{}", floats), "", {}),
        "six decimals": (lines(",".join(["{:.6f}"] * 4), floats), "", {}),
        "two decimals": (lines(",".join(["{:.2f}"] * 4), floats), "", {}),
        "integers": (lines("{},{},{},{}", RNG.integers(0, 10**6, floats.shape)), "", {"dtype": np.int64}),
        "one column beside dates": (
            lines("2024-05-01T12:00:00,{:.6f},{:.6f}", floats),
            "?column_index=1",
            {"usecols": 1},
        ),
    }
    print(f"{'CSV':<26}{'MB':>6}{'clserve s':>11}{'loadtxt s':>11}{'speed-up':>10}")
    for name, (block, query, options) in cases.items():
        content = filled(block, size)
        path = folder / "table.csv"
        path.write_bytes(content)
        ours = time_put(daemon, content, query)
        load = functools.partial(np.loadtxt, path, delimiter=",", **options)
        theirs = fastest(load)
        np.testing.assert_array_equal(daemon.get("/v1/arrays/bench?format=npy").array(), load())
        print(
            f"{name:<26}{len(content) / 1e6:>6.0f}{ours:>11.3f}{theirs:>11.3f}{theirs / ours:>10.1f}",
            flush=True,
        )


def against_pandas(daemon, folder, size):
    import pandas as pd  # only this part needs it

    names = [f"probe{column}" for column in range(8)]
    whole = lines("2024-05-01T12:00:00" + ",{:.4f}" * 8, RNG.normal(0, 100, (BLOCK_ROWS, 8)))
    gaps = re.sub(r",[^,\n]*00(?=[,\n])", ",", whole)  # one cell in a hundred
    cases = {
        "eight beside dates": (whole, names, ""),
        "with gaps": (gaps, names, "&missing=nan"),
        "with gaps, reversed": (gaps, names[::-1], "&missing=nan"),
    }
    print(f"\n{'pandas ' + pd.__version__:<26}{'MB':>6}{'clserve s':>11}{'read_csv s':>11}{'speed-up':>10}")
    for name, (block, chosen, query) in cases.items():
        content = ",".join(["time", *names]).encode() + b"\n" + filled(block, size)
        path = folder / "table.csv"
        path.write_bytes(content)
        ours = time_put(daemon, content, "?columns=" + ",".join(chosen) + query)
        load = functools.partial(pd.read_csv, path, usecols=chosen)
        theirs = fastest(load)
        np.testing.assert_array_equal(daemon.get("/v1/arrays/bench?format=npy").array(), load()[chosen])
        print(
            f"{name:<26}{len(content) / 1e6:>6.0f}{ours:>11.3f}{theirs:>11.3f}{theirs / ours:>10.1f}",
            flush=True,
        )


def scaling(daemon, size):
    floats = RNG.normal(0, 100, (2000, 4))
    table = lines(",".join(["{:.6f}"] * 4), floats)
    items = json.dumps(floats.tolist())[1:-1] + ","
    cases = {
        ".npy": (lambda n: npy(np.ones(n // 8)), ""),
        ".npy, big-endian": (lambda n: npy(np.ones(n // 8, ">f8")), ""),
        ".npy, Fortran order": (lambda n: npy(np.ones((n // 8000, 1000), order="F")), ""),
        "raw": (bytes, "?raw=true&dtype=uint8"),
        "JSON": (lambda n: b"[" + filled(items, n)[:-1] + b"]", ""),
        "CSV": (lambda n: filled(table, n), ""),
        "CSV, one row": (lambda n: filled(table.replace("\n", ","), n), ""),
        "CSV, quoted": (lambda n: filled(lines(",".join(['"{:.6f}"'] * 4), floats), n), ""),
        "CSV, decimal commas": (lambda n: filled(table.replace(",", ";").replace(".", ","), n), ""),
        "aligned columns": (lambda n: filled(lines("{:14.6f}" * 4, floats), n), ""),
        "UTF-16": (lambda n: filled(table, n // 2).decode().encode("utf-16"), ""),
    }
    print(f"\n{'Format':<26}{f'{size / 1e7:g} MB, s':>12}{f'{size / 1e6:g} MB, s':>12}{'ratio':>8}")
    for name, (make, query) in cases.items():
        small, large = (time_put(daemon, make(n), query) for n in (size // 10, size))
        print(f"{name:<26}{small:>12.3f}{large:>12.3f}{large / small:>8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--only", choices=["loadtxt", "pandas", "scaling"])
    options = parser.parse_args()
    size = options.megabytes * 10**6
    print(f"NumPy {np.__version__}")
    with tempfile.TemporaryDirectory() as folder, Daemon(cache_dir=folder) as daemon:
        if options.only in (None, "loadtxt"):
            against_loadtxt(daemon, Path(folder), size)
        if options.only in (None, "pandas"):
            against_pandas(daemon, Path(folder), size)
        if options.only in (None, "scaling"):
            scaling(daemon, size)


if __name__ == "__main__":
    main()
