"""What can go wrong, in words that point at the user's own files."""

import os
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


class ClserveWarning(UserWarning):
    """Something was done as asked, but may not be meant."""


class Unreachable(ConnectionError):
    """No whole answer came from the daemon."""


@dataclass(frozen=True)
class Diagnostic:
    """A message about one place in a kernel, a header or an expression."""

    file: str
    line: int
    column: int
    severity: str
    message: str
    text: str = ""  # of that line, if it is known
    counts_bytes: bool = True  # as a compiler's column does; an expression's counts letters

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        lines = [f"{place}: {self.severity}: {self.message}"]
        if self.text:
            lines.append(self.text)
        if self.text and self.column:
            before = self.text[: self.column - 1]
            if self.counts_bytes:
                before = before.encode()[: self.column - 1].decode(errors="ignore")
            lines.append("".join("\t" if letter == "\t" else " " for letter in before) + "^")
        return "\n".join(lines)


@dataclass(frozen=True)
class Source:
    name: str
    text: str


@dataclass
class Sources:
    """The texts of a job as they were sent, which its diagnostics point into."""

    files: dict[str, Source] = field(default_factory=dict)  # by their paths in `headers`; the source's is ""
    fields: dict[str, str] = field(default_factory=dict)  # expressions and formulas

    def diagnostics(self, answer: Mapping[str, Any]) -> list[Diagnostic]:
        return [self._place(entry, answer) for entry in answer.get("diagnostics", ())]

    def _place(self, entry: Json, answer: Mapping[str, Any]) -> Diagnostic:
        path, name = entry.get("file", ""), answer.get("field", "source")
        from_compiler = name == "options" or answer.get("code") in ("build_failed", "kernel_fault")
        in_kernel = bool(from_compiler or path or (self.files and name not in self.fields))
        if not in_kernel:
            source = Source(f"<{name}>", self.fields.get(name, ""))
        else:
            source = self.files.get(path, Source(path or "<source>", ""))
        line, column = entry.get("line") or 0, entry.get("column") or 0
        # Unlike splitlines, a compiler ends no line at a form feed.
        lines = source.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        text = lines[line - 1] if 0 < line <= len(lines) else ""
        return Diagnostic(source.name, line, column, entry["severity"], entry["message"], text, in_kernel)


class Problem(Exception):
    """The daemon refused a request, or a job failed. Test `code`; `json` has all that the daemon said."""

    def __init__(self, json: Json, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(json)
        self.json = json
        self.code: str = json["code"]
        self.status: int = json["status"]
        self.detail: str = json["detail"]
        self.field: str | None = json.get("field")
        self.stdout: str = json.get("stdout", "")
        self.diagnostics = list(diagnostics)

    def __str__(self) -> str:
        places = [str(diagnostic) for diagnostic in self.diagnostics] or [self.json.get("build_log", "")]
        return "\n".join([f"{self.code}: {self.detail}", *places]).rstrip()


class NotFound(Problem, KeyError):
    """There is no such array, function, job or device."""


def problem_from(json: Json, sources: Sources) -> Problem:
    return (NotFound if json["code"] == "not_found" else Problem)(json, sources.diagnostics(json))


def warn_of(answer: Json) -> None:
    """Repeats the daemon's warnings, at the caller's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        level, frame = level + 1, frame.f_back
    for sentence in answer.get("warnings", ()):
        warnings.warn(sentence, ClserveWarning, stacklevel=level)
