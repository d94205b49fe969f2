"""Runs `op: benchmark` and draws speed by size.

PYTHONPATH=tests python3 tests/bench/chart.py OUT.svg [--device gpu] [--max-n N] [--seconds S]
"""

import argparse
import math
import tempfile
from html import escape
from pathlib import Path

from harness import Daemon

WIDTH, HEIGHT = 900, 350
LEFT, RIGHT, TOP, BOTTOM, GAP = 56, 20, 108, 296, 28
# Each line differs in more than its colour.
SERIES = [
    ("cpu_us", "CPU, one thread", 'stroke="#6e7781" stroke-dasharray="2 4"'),
    ("kernel_us", "Device, data resident", 'stroke="#0969da"'),
    ("end_to_end_us", "Device, with transfers", 'stroke="#d1620a" stroke-dasharray="7 4"'),
]
PEAK = 'stroke="#1a7f37" stroke-width="1"'
GRID = 'stroke="#e4e8ec" stroke-width="1"'


def text(x, y, words, anchor="start", style='fill="#57606a"'):
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def line(points, style):
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" {style}/>'


def count(n):
    for unit, size in (("Gi", 2**30), ("Mi", 2**20), ("Ki", 2**10)):
        if n >= size:
            return f"{n / size:.4g} {unit}"
    return str(n)


def gbs(row, field):
    arrays = 3 if row["op"] == "vector_add" else 1
    return arrays * 4 * row["n"] / row[field] / 1e3


def panel(report, op, left, width, decades):
    rows = [row for row in report["sizes"] if row["op"] == op]
    first, last = math.log2(rows[0]["n"]), math.log2(rows[-1]["n"])

    def x(n):
        return left + width * (math.log2(n) - first) / max(last - first, 1)

    def y(speed):
        return BOTTOM - (BOTTOM - TOP) * (math.log10(speed) - decades[0]) / (len(decades) - 1)

    yield text(left, TOP - 12, op, style='fill="#1f2328" font-weight="600" font-size="13"')
    for decade in decades:
        yield line([(left, y(10**decade)), (left + width, y(10**decade))], GRID)
        if left == LEFT:
            yield text(left - 8, y(10**decade) + 4, f"{10**decade:,g}", "end")
    for row in rows[::4]:
        yield line([(x(row["n"]), TOP), (x(row["n"]), BOTTOM)], GRID)
        anchor = {rows[0]["n"]: "start", rows[-1]["n"]: "end"}.get(row["n"], "middle")
        yield text(x(row["n"]), BOTTOM + 17, count(row["n"]), anchor)
    yield line([(left, y(report["peak_gbs"])), (left + width, y(report["peak_gbs"]))], PEAK)
    for field, _, style in SERIES:
        yield line([(x(row["n"]), y(gbs(row, field))) for row in rows if row[field]], style)
    for crossover, (field, _, style) in zip(("resident_n", "end_to_end_n"), SERIES[1:], strict=True):
        for row in rows:
            if row["n"] == report["crossover"][op][crossover]:
                yield ring(x(row["n"]), y(gbs(row, field)), style.split()[0])


def ring(x, y, stroke):
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="#fff" {stroke}/>'


def legend(peak_gbs):
    x = LEFT
    for _, label, style in [*SERIES, ("", f"Peak, {peak_gbs:,.0f} GB/s", PEAK)]:
        yield line([(x, 58), (x + 24, 58)], style)
        yield text(x + 31, 62, label)
        x += 52 + 6.2 * len(label)
    yield ring(x + 4, 58, 'stroke="#57606a"')
    yield text(x + 15, 62, "Beats the CPU from here")


def chart(report, device_name):
    speeds = [gbs(row, field) for row in report["sizes"] for field, _, _ in SERIES if row[field]]
    highest = max([*speeds, report["peak_gbs"]])
    decades = range(math.floor(math.log10(min(speeds))), math.floor(math.log10(highest)) + 2)
    ops = list(report["crossover"])
    width = (WIDTH - LEFT - RIGHT + GAP) / len(ops) - GAP
    title = f"Speed by size on {device_name}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" font-size="12" '
        'font-family="Helvetica, Arial, sans-serif" stroke-width="2" stroke-linejoin="round">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="8" fill="#fff"/>',
        text(LEFT, 32, title, style='fill="#1f2328" font-weight="600" font-size="16"'),
        text(LEFT - 8, TOP - 12, "GB/s", "end"),
        text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 14, "float32 elements", "middle"),
        *legend(report["peak_gbs"]),
    ]
    for index, op in enumerate(ops):
        parts += panel(report, op, LEFT + index * (width + GAP), width, decades)
    return "\n".join([*parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--device")
    parser.add_argument("--max-n", type=int)
    parser.add_argument("--seconds", type=float)
    fields = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
    out = fields.pop("out")
    with tempfile.TemporaryDirectory() as cache, Daemon(cache_dir=cache) as daemon:
        job = daemon.run(op="benchmark", **fields)
    out.write_text(chart(job["report"], job["device_name"]))
    print(f"{job['device_name']}, in {job['profile']['total_us'] / 1e6:.1f} s")
    for name, value in job["report"].items():
        if name != "sizes":
            print(f"{name}: {value}")


if __name__ == "__main__":
    main()
