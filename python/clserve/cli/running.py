"""The commands that run a job: run, eval and call."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .. import report
from ..client import Client
from ..files import format_of
from ..form import Form
from ..headers import Note
from ..job import Job
from ..problems import Json, Problem
from . import console
from .console import remark, say, say_json
from .fields import FIELD, read_job, with_fields
from .watch import watch

MOST_FETCHED_VALUES = 1 << 20  # just to print some of them


def run(options: Namespace, gpus: list[Client]) -> int:
    files = _output_files(options)
    if files and len(gpus) > 1:
        raise ValueError("-o writes the outputs of one daemon. Give one --url, or leave out -o.")

    def once(note: Note) -> int:
        job = read_job(options.words, note)
        if len(gpus) > 1:
            return _compare(job, gpus, note, options.json)
        return _finish(gpus[0]._submit(job, Form(note)), files, options.json, in_full=True)

    if options.watch:
        watch(lambda note: console.attempt(lambda: once(note), options.json), [file for _, file in files])
    return once(lambda _: None)


def evaluate(options: Namespace, gpu: Client) -> int:
    files = _output_files(options)
    given = {name: value for name in ("store", "dtype") if (value := getattr(options, name))}
    job = with_fields({"op": "eval", "expr": options.expr, **given}, options.fields, ("args",))
    return _finish(gpu.submit(job), files, options.json, in_full=False)


def call(options: Namespace, gpu: Client) -> int:
    files = _output_files(options)
    inputs = with_fields({"args": {}}, options.fields, ("args",))["args"]
    return _finish(gpu.functions[options.name].submit(**inputs), files, options.json, in_full=False)


def _output_files(options: Namespace) -> list[tuple[str | None, Path]]:
    """Checked before the job, which may be long."""
    files = []
    for word in options.output:
        found = FIELD.fullmatch(word)
        name, file = (found[1], Path(found[2])) if found else (None, Path(word))
        format_of(file)
        files.append((name, file))
    return files


def _problem_at_end(job: Job) -> Problem | None:
    try:
        job.wait()
    except Problem as problem:
        if "error" not in job.json:
            raise
        return problem
    return None


def _finish(job: Job, files: list[tuple[str | None, Path]], as_json: bool, in_full: bool) -> int:
    problem = _problem_at_end(job)
    for name, file in files if not problem else ():
        job.save(file, name)
    if as_json:
        say_json(job.json)
    elif in_full or problem:
        _describe(job, problem)
    elif not files:
        _print_values(job)
    if not (as_json or in_full or problem or job.passed):
        remark("\n".join(report.verdict(job.json)))
    return console.PASSED if job.passed else console.FAILED


def _describe(job: Job, problem: Problem | None) -> None:
    if problem:
        console.complain(problem)
    else:
        for diagnostic in job.diagnostics:
            remark(str(diagnostic))
        say(job.stdout.rstrip("\n"))
    for table in report.tables_of(job.json):
        say(report.table_text(table))
    say("\n".join(report.verdict(job.json)))
    if not problem:
        say(report.timing(job.json))


def _print_values(job: Job) -> None:
    for name, facts in report.outputs_of(job.json).items():
        if "url" in facts and np.prod(facts["shape"]) <= MOST_FETCHED_VALUES:
            text = array_text(job.outputs[name])
        else:
            text = f"{report.array_type(facts)} {report.first_values(facts)}"
        say(text if "result" in job.json else f"{name} = {text}".replace("\n", "\n" + " " * (len(name) + 3)))


def array_text(array: Any) -> str:
    """With every digit that tells a value from its neighbours."""
    if np.size(array) > np.get_printoptions()["threshold"]:
        remark("Some values are left out. To get all, write them to a file.")
    return np.array2string(np.asarray(array), formatter={"all": str})


def _compare(job: Json, gpus: list[Client], note: Note, as_json: bool) -> int:
    """One daemon after the other, as they may share a machine. One that fails does not stop the rest."""
    status, first, entries, rows = console.PASSED, None, [], []
    for gpu in gpus:
        entry: Json = {"url": gpu.url}
        entries.append(entry)
        if not as_json:
            say(f"== {gpu.url}")
        try:
            ran = gpu._submit(job, Form(note))
            problem = _problem_at_end(ran)
            if not as_json:
                _describe(ran, problem)
            status = max(status, console.PASSED if ran.passed else console.FAILED)
            entry |= ran.json
            outputs = dict(ran.outputs) if ran.status == "done" else {}
        except console.ERRORS as error:
            status = max(status, console.status_of(error))
            entry["error"] = console.error_json(error)
            if not as_json:
                console.complain(error)
        if "error" in entry:
            rows.append([gpu.url, entry.get("device_name", ""), "", "", entry["error"]["code"], ""])
            continue
        first = outputs if first is None else first
        entry["differences"] = differences(first, outputs)
        agreement = "; ".join(f"{name}: {how}" for name, how in entry["differences"].items()) or "same"
        times = [report.duration(ran.profile.get(key)) for key in ("kernel_us", "total_us")]
        compared = "" if not outputs and not first else "first" if outputs is first else agreement
        rows.append([gpu.url, entry["device_name"], *times, "done" if ran.passed else "FAILED", compared])
    if as_json:
        say_json(entries)
    else:
        say("==")
        console.say_table(["daemon", "device", "kernel", "total", "status", "outputs"], rows)
    return status


def differences(first: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, str]:
    found = {name: "only one has it" for name in sorted(first.keys() ^ other.keys())}
    for name in filter(other.__contains__, first):
        a, b = np.atleast_1d(first[name]), np.atleast_1d(other[name])
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            found[name] = f"{b.dtype}{list(b.shape)}, not {a.dtype}{list(a.shape)}"
            continue
        bits = f"u{a.itemsize}"
        differ = (a.view(bits) != b.view(bits)) & ~(np.isnan(a) & np.isnan(b))
        if differ.any():
            high, low = np.maximum(a[differ], b[differ]), np.minimum(a[differ], b[differ])
            with np.errstate(over="ignore"):
                gaps = high.astype(float) - low if a.dtype.kind == "f" else high.view(bits) - low.view(bits)
            found[name] = f"{differ.sum()} of {a.size} differ, by up to {gaps.max():.3g}"
    return found
