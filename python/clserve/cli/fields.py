"""Jobs from files and from NAME=VALUE words."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..files import FORMATS
from ..form import Place, Typed, takes_file
from ..headers import Note
from ..problems import Json

FIELD = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
TABLES = (".tsv", ".txt", ".dat")


def split_field(word: str) -> tuple[str, str]:
    if not (found := FIELD.fullmatch(word)):
        raise ValueError(f"{word!r} is not NAME=VALUE. Put quotes around a value that has spaces.")
    return found[1], found[2]


def without_repeats(pairs: Iterable[tuple[str, Any]]) -> Json:
    members: Json = {}
    for name, value in pairs:
        if name in members:
            raise ValueError(f"{name!r} is repeated. Give it only once.")
        members[name] = value
    return members


def with_fields(job: Json, words: Iterable[str], under: Place = ()) -> Json:
    """Dots nest. A field replaces the one that the job has."""
    pairs = [split_field(word) for word in words]
    headers = [] if under else [Path(text.removeprefix("@")) for name, text in pairs if name == "headers"]
    fields = without_repeats(pair for pair in pairs if under or pair[0] != "headers")
    for name in sorted(fields, key=lambda name: name.count(".")):
        place = (*under, *name.split("."))
        job = _with_value(job, place, _value_of(fields[name], place), name)
    if headers:
        given = job.get("headers", [])
        if not isinstance(given, list):
            raise ValueError("The job file has its headers as an object. Add to them there.")
        job["headers"] = [*given, *headers]
    return job


def _value_of(text: str, place: Place) -> Path | Typed:
    if text.startswith("@"):
        return Path(text[1:]).expanduser()
    is_file = takes_file(place) and text.lower().endswith((*FORMATS, *TABLES))
    return Path(text).expanduser() if is_file else Typed(text)


def _with_value(node: Any, place: Place, value: object, name: str) -> Any:
    if not place:
        return value
    key, rest = place[0], place[1:]
    if isinstance(node, list) and key.isdigit():
        if int(key) >= len(node):
            raise ValueError(f"{name} is past the end of a list of {len(node)}, which counts from 0.")
        if not rest:  # an item cannot be a part of a form
            value = value if isinstance(value, Path) else _json_or_text(str(value))
        node[int(key)] = _with_value(node[int(key)], rest, value, name)
        return node
    if not isinstance(node, dict):
        node = {} if node is None else {"data": node}  # for a file's options
    node[key] = _with_value(node.get(key), rest, value, name)
    return node


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_float=Decimal)
    except ValueError:
        return text


def read_job(words: list[str], note: Note) -> Json:
    """From a kernel's file, a job's file or both, and fields."""
    files = [Path(word) for word in words if not FIELD.fullmatch(word)]
    for file in files:
        note(file)
    jobs = [file for file in files if file.suffix.lower() == ".json"]
    sources = [file for file in files if file not in jobs]
    if len(jobs) > 1 or len(sources) > 1:
        raise ValueError(
            f"{' and '.join(map(str, files))} are too many files: give one kernel, one .json job, or one of "
            "each. An array goes in a field, as in args.x=x.npy, and a value with spaces in quotes."
        )
    job = _job_in(jobs[0]) if jobs else {}
    if sources:
        job = {"op": "kernel", **job, "source": sources[0]}
    job = with_fields(job, filter(FIELD.fullmatch, words))
    if "source" in job:
        job.setdefault("op", "kernel")
    elif jobs and job.get("op") == "kernel":
        job["source"] = jobs[0].with_suffix(".cl")
    if "op" in job:
        job["op"] = str(job["op"])
    return job


def _job_in(file: Path) -> Json:
    try:
        # As Decimal, a number keeps its digits, and the daemon rounds it once.
        job = json.loads(file.read_bytes(), parse_float=Decimal, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"{file}:{error.lineno}:{error.colno}: not JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file}: {error}") from None
    if not isinstance(job, dict):
        raise ValueError(f'{file} holds no job. Write an object, such as {{"op": "sum", "a": [1, 2]}}.')
    return dict(_with_paths(job, (), file.parent))


def _with_paths(value: Any, place: Place, folder: Path) -> Any:
    """Where a file can stand, "@NAME" is one, beside the job's."""
    if isinstance(value, dict):
        return {key: _with_paths(member, (*place, key), folder) for key, member in value.items()}
    if isinstance(value, list) and len(place) == 1 and place[0] in ("args", "headers"):
        return [_with_paths(item, (*place, str(at)), folder) for at, item in enumerate(value)]
    is_text = place[:1] in (("source",), ("headers",))
    is_array = takes_file(place) or (place[-1:] == ("data",) and takes_file(place[:-1]))
    if (is_text or is_array) and isinstance(value, str) and value.startswith("@"):
        return folder / value[1:]
    return value
