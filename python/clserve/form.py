"""A job with arrays and paths in it, as the body of a request."""

import json
import math
import os
import secrets
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from .body import PIECE_BYTES, Body, bytes_body, joined
from .files import array_body
from .headers import Note, as_text, find_headers, header_path
from .npy import all_columns, as_array, chooses_columns, npy_body
from .problems import Source, Sources

Place = tuple[str, ...]


class Typed(str):
    """A value from a command line. The daemon reads it as its field requires, as it does curl's -F."""


def takes_file(place: Place) -> bool:
    """Elsewhere, such as in `global` or a struct, an array stands for a list."""
    if place[:1] == ("args",):
        return len(place) == 2 or (len(place) == 3 and place[2] in ("in", "inout", "expect"))
    return place in (("a",), ("b",))


class Form:
    """Files go as parts, named after their places in the job, and all else as JSON."""

    def __init__(self, note: Note = lambda _: None) -> None:
        self.sources = Sources()
        self.inouts: dict[str, np.dtype[Any]] = {}  # as they were sent
        self._note = note
        self._parts: list[tuple[str, str | None, Body]] = []
        self._op: object = None
        self._is_call = False

    def of_job(self, job: Mapping[str, Any]) -> Body:
        self._op = job.get("op")
        text = self._object(self._without_sources(job), ())
        return self._finish(text, {"job": text})

    def of_inputs(self, inputs: Mapping[str, Any]) -> Body:
        """A function's, which stand alone in the body."""
        self._is_call = True
        texts = self._members(inputs, ("args",))
        return self._finish(_braced(texts), texts)

    def _finish(self, as_json: str, as_parts: Mapping[str, str]) -> Body:
        """The two hold the same: all that is no part yet."""
        if not self._parts:
            return bytes_body(as_json.encode(), "application/json")
        self._parts += [(name, None, bytes_body(text.encode())) for name, text in as_parts.items()]
        boundary = secrets.token_hex(16)
        bodies = []
        # Large parts last, so that the daemon can refuse a wrong name before they arrive.
        for name, filename, body in sorted(self._parts, key=lambda part: part[2].size > PIECE_BYTES):
            head = f"--{boundary}\r\nContent-Disposition: form-data; name={_quoted(name)}"
            head += f"; filename={_quoted(filename)}\r\n\r\n" if filename else "\r\n\r\n"
            bodies += [bytes_body(head.encode()), body, bytes_body(b"\r\n")]
        bodies.append(bytes_body(f"--{boundary}--\r\n".encode()))
        return joined(bodies, f"multipart/form-data; boundary={boundary}")

    def _without_sources(self, job: Mapping[str, Any]) -> Mapping[str, Any]:
        source, given = job.get("source"), job.get("headers", {})
        if not isinstance(source, (str, os.PathLike)) or not isinstance(given, (Mapping, list, tuple)):
            return job
        source = _text_or_path(source)
        if not isinstance(given, Mapping):
            top = source.parent if isinstance(source, Path) else Path()
            given = {_path_from(top, Path(header)): Path(header) for header in given}
        headers = {header_path(path): _text_or_path(header) for path, header in given.items()}
        self._add_source("", source)
        if isinstance(source, Path):  # a mere string must never make us read files
            headers = find_headers(source, str(job.get("options", "")), headers, self._note)
        for path, header in headers.items():
            self._add_source(path, header)
        return {name: value for name, value in job.items() if name not in ("source", "headers")}

    def _add_source(self, path: str, source: Path | str) -> None:
        if isinstance(source, Path):
            self._note(source)
            name, content = str(source), source.read_bytes()
        else:
            name, content = path or "<source>", source.encode()
        self.sources.files[path] = Source(name, as_text(content))
        self._parts.append(("headers" if path else "source", path or "source", bytes_body(content)))

    def _name(self, place: Place) -> str:
        return ".".join(place[1:] if self._is_call else place)

    def _object(self, members: Mapping[str, Any], place: Place) -> str:
        return _braced(self._members(members, place))

    def _members(self, members: Mapping[str, Any], place: Place) -> dict[str, str]:
        texts = {str(key): self._member(value, (*place, str(key))) for key, value in members.items()}
        return {key: text for key, text in texts.items() if text}

    def _member(self, value: Any, place: Place) -> str | None:
        """Its JSON, or None if it went into parts."""
        beside: Mapping[str, Any] = {}
        if isinstance(value, Mapping) and self._is_part(value.get("data"), place):
            beside = {key: option for key, option in value.items() if key != "data"}
            value = value["data"]
        elif not self._is_part(value, place):
            text = self._json(value, place)
            # An object whose members all went into parts is made by their names.
            return None if text == "{}" and value else text
        self._add_part(value, place, beside)
        return None

    def _is_part(self, value: Any, place: Place) -> bool:
        if isinstance(value, (Typed, os.PathLike)):
            return True
        if (
            not takes_file(place)
            or not hasattr(value, "__array__")
            and not hasattr(value, "__array_interface__")
        ):
            return False
        # A NumPy scalar has its dtype in an expression, but takes that of a parameter.
        return np.ndim(value) > 0 or not (self._is_call or self._op == "kernel")

    def _add_part(self, value: Any, place: Place, beside: Mapping[str, Any]) -> None:
        name = self._name(place)
        if isinstance(value, Typed):
            self.sources.fields[name] = value
            self._parts.append((name, None, bytes_body(value.encode(errors="surrogateescape"))))
        elif isinstance(value, os.PathLike):
            self._note(Path(value))
            self._parts.append((name, "file", array_body(value)))
        else:
            array = as_array(value)
            if self._op != "kernel":
                beside = {**beside, **all_columns(array, beside)}
            elif not chooses_columns(beside):
                if place[2:] == ("inout",):
                    self.inouts[place[1]] = array.dtype
                if array.dtype.names and place[2:] != ("expect",):
                    beside = {"reinterpret": True, **beside}
            self._parts.append((name, "array.npy", npy_body(array)))
        for key, option in beside.items():
            # A part holds a string, such as a dtype's name, without JSON's quotes.
            text = option if isinstance(option, str) else self._json(option, (*place, key)).strip('"')
            self._parts.append((f"{name}.{key}", None, bytes_body(text.encode())))

    def _json(self, value: Any, place: Place) -> str:
        if isinstance(value, Mapping):
            return self._object(value, place)
        if isinstance(value, str):
            self.sources.fields[self._name(place)] = value
            return json.dumps(value)
        if isinstance(value, (list, tuple, range)):
            return self._list(value, place)
        if isinstance(value, float) and not math.isfinite(value):
            return f'"{json.dumps(value)}"'
        if value is None or isinstance(value, (int, float)):
            return json.dumps(value)
        if isinstance(value, Decimal):
            return str(value)
        if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
            return json.dumps(np.dtype(value).name)
        if hasattr(value, "__array__") and (array := as_array(value)).dtype.kind in "biufV":
            if array.dtype.names and array.ndim == 0:
                return self._object({"fields": {name: array[name] for name in array.dtype.names}}, place)
            return self._json(list(array) if array.dtype.names else array.tolist(), place)
        raise TypeError(f"'{self._name(place)}' is a {type(value).__name__}, which a job cannot hold there.")

    def _list(self, items: Any, place: Place) -> str:
        if len(items) > 0 and not isinstance(items[0], (Mapping, str)):
            try:  # far quicker for a long list of plain numbers
                return json.dumps(items, allow_nan=False)
            except (TypeError, ValueError):
                pass
        return "[" + ",".join(self._json(item, (*place, str(at))) for at, item in enumerate(items)) + "]"


def _braced(texts: Mapping[str, str]) -> str:
    return "{" + ",".join(f"{json.dumps(key)}:{text}" for key, text in texts.items()) + "}"


def _text_or_path(value: "str | os.PathLike[str]") -> Path | str:
    return value if isinstance(value, str) else Path(value)


def _path_from(top: Path, header: Path) -> str:
    """A header from elsewhere is included by its bare name."""
    header, top = header.absolute(), top.absolute()
    return header.relative_to(top).as_posix() if header.is_relative_to(top) else header.name


def _quoted(name: str) -> str:
    if "\r" in name or "\n" in name or name.endswith("\\"):
        raise ValueError(f"{name!r} cannot be the name of a field or a header.")
    return '"' + name.replace('"', '\\"') + '"'
