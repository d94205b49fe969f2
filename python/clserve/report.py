"""A job's record, for people: on a terminal and in a notebook."""

import html
import math
from collections.abc import Iterable, Sequence

from .problems import Diagnostic, Json

SHOWN_VALUES = 8

Table = list[list[str]]  # the first row holds the headings


def outputs_of(job: Json) -> dict[str, Json]:
    return {"result": job["result"]} if job.get("result") else dict(job.get("outputs", {}))


def duration(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    for unit, size in (("s", 1e6), ("ms", 1e3)):
        if microseconds >= size:
            return f"{microseconds / size:.2f} {unit}"
    return f"{microseconds:.1f} us"


def byte_size(size: float) -> str:
    for unit, least in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size >= least:
            return f"{size / least:.1f} {unit}"
    return f"{size} B"


def array_type(array: Json) -> str:
    return f"{array['dtype']}[{', '.join(map(str, array['shape']))}]"


def first_values(array: Json) -> str:
    values = array.get("data", array.get("head", []))
    values = values if isinstance(values, list) else [values]
    while values and isinstance(values[0], list):
        values = [value for row in values[:SHOWN_VALUES] for value in row]
    more = bool(values) and math.prod(array["shape"]) > SHOWN_VALUES
    return " ".join(map(str, values[:SHOWN_VALUES])) + (" ..." if more else "")


def timing(job: Json) -> str:
    profile = job.get("profile", {})
    facts = [f"kernel {duration(profile['kernel_us'])}"] if profile.get("kernel_us") else []
    for key, unit in (("bandwidth_gbs", "GB/s"), ("gflops", "GFLOP/s")):
        if profile.get(key):
            facts.append(f"{_rate(profile[key])} {unit}")
    if profile.get("program") == "built":
        building = sum(stage["duration_us"] for stage in profile["stages"] if stage["name"] == "build")
        facts.append(f"build {duration(building)}")
    if profile:
        facts.append(f"total {duration(profile['total_us'])}")
    headline = f"{job.get('kernel') or job['op']} {job['status']} on {job['device_name']}"
    return f"{headline}: {', '.join(facts)}" if facts else headline


def _rate(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def verdict(job: Json) -> list[str]:
    lines = ["sweep FAILED: no candidate is right"] if job.get("report", {}).get("best", {}) is None else []
    check = job.get("verification")
    if not check:
        return lines
    if check["passed"]:
        return [*lines, f"check passed: {check['compared']} values"]
    lines.append(f"check FAILED: {check['mismatches']} of {check['compared']} values differ")
    for wrong in check.get("first_mismatches", ()):
        lines.append(f"  {wrong['output']}[{wrong['index']}] is {wrong['actual']}, not {wrong['expected']}")
    return lines


def sweep_table(report: Json) -> Table:
    candidates = report["candidates"]
    defines = list(dict.fromkeys(name for candidate in candidates for name in candidate["defines"]))
    rows = [[*defines, "local", "kernel", "GFLOP/s", ""]]
    for candidate in candidates:
        error = candidate.get("error")
        remark = f"{error['code']}: {error['detail']}" if error else "best" * (candidate == report["best"])
        rows.append(
            [
                *(str(candidate["defines"].get(name, "")) for name in defines),
                "x".join(map(str, candidate["local"] or ())),
                duration(candidate.get("kernel_us")),
                _rate(candidate["gflops"]) if "gflops" in candidate else "",
                remark,
            ]
        )
    return rows


def tables_of(job: Json) -> list[Table]:
    tables = []
    if outputs := outputs_of(job):
        rows = [[name, array_type(array), first_values(array)] for name, array in outputs.items()]
        tables.append([["output", "type", "values"], *rows])
    if kernels := job.get("kernels"):
        rows = [[kernel["name"], _parameters(kernel)] for kernel in kernels]
        tables.append([["kernel", "parameters"], *rows])
    report = job.get("report", {})
    if "candidates" in report:
        tables.append(sweep_table(report))
    elif rows_of_report := report.get("sizes") or report.get("kernels"):  # of a benchmark, or of tuning
        keys = list(rows_of_report[0])
        tables.append([keys, *([str(row[key]) for key in keys] for row in rows_of_report)])
    return tables


def _parameters(kernel: Json) -> str:
    return ", ".join(f"{parameter['type']} {parameter['name']}" for parameter in kernel["parameters"] or ())


def printable(text: str) -> str:
    """Others' text must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def table_text(table: Sequence[Sequence[str]]) -> str:
    """Without the columns that hold nothing."""
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in table]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:]) or len(column) == 1]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _remarks(job: Json, diagnostics: Iterable[Diagnostic]) -> list[str]:
    error = job.get("error")
    lines = [f"{error['code']}: {error['detail']}"] if error else []
    lines += [*map(str, diagnostics), *(f"warning: {sentence}" for sentence in job.get("warnings", ()))]
    printed = (error or job).get("stdout", "").rstrip("\n")
    return [*lines, *filter(None, [printed]), *verdict(job)]


def as_text(job: Json, diagnostics: Iterable[Diagnostic]) -> str:
    return printable("\n".join([timing(job), *_remarks(job, diagnostics), *map(table_text, tables_of(job))]))


def as_html(job: Json, diagnostics: Iterable[Diagnostic]) -> str:
    def element(tag: str, text: str) -> str:
        return f'<{tag} style="text-align:left">{html.escape(text)}</{tag}>'

    def table(rows: Table) -> str:
        cells = ["".join(element("td" if at else "th", cell) for cell in row) for at, row in enumerate(rows)]
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"

    remarks = "\n".join(_remarks(job, diagnostics))
    parts = [
        element("p", timing(job)),
        element("pre", remarks) if remarks else "",
        *map(table, tables_of(job)),
    ]
    if stages := job.get("profile", {}).get("stages"):
        rows = [[stage["name"], stage["on"], duration(stage["duration_us"])] for stage in stages]
        parts.append(f"<details><summary>Stages</summary>{table([['stage', 'on', 'time'], *rows])}</details>")
    return f"<div>{''.join(parts)}</div>"
