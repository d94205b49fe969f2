"""A job that the daemon has accepted."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import report
from .body import Body
from .connection import Connection, route
from .form import Form
from .interrupts import InterruptHold
from .npy import as_sent
from .problems import Diagnostic, Json, Problem, Unreachable, problem_from, warn_of
from .progress import Progress

# Also the longest that Ctrl-C takes on Windows, where it does not end a wait for a socket.
POLL_SECONDS = 0.25


def _is_met(step: Mapping[str, Any]) -> bool:
    return step.get("met", True) and all(map(_is_met, step.get("steps", [])))


class Job:
    """`json` is the daemon's record of it, which has every field of the API."""

    def __init__(self, connection: Connection, path: str, form: Form, body: Body) -> None:
        self._connection = connection
        self._sources = form.sources
        self._inouts = form.inouts
        self._arrays: dict[str, Any] = {}
        self._awaited = False
        self.json: Json = {}
        with self._cancelled_by_ctrl_c(), InterruptHold() as hold:
            headers = {"Prefer": "respond-async"}
            self.json = connection.json("POST", path, body, headers=headers, sources=form.sources, hold=hold)

    @property
    def id(self) -> str:
        return str(self.json["id"])

    @property
    def status(self) -> str:
        """As last seen: queued, running, done, failed or cancelled."""
        return str(self.json["status"])

    @property
    def outputs(self) -> Mapping[str, Any]:
        """NumPy arrays by name, or NumPy scalars for single numbers. Each is fetched once."""
        return _Outputs(self)

    @property
    def result(self) -> Any:
        """The only output."""
        return self.outputs[self._only_output()]

    @property
    def profile(self) -> Json:
        return dict(self.json.get("profile", {}))

    @property
    def stdout(self) -> str:
        """What the kernel printed."""
        return str(self.json.get("error", self.json).get("stdout", ""))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self._sources.diagnostics(self.json.get("error", self.json))

    @property
    def passed(self) -> bool:
        """Whether it is done, with no failed check or unmet `until` and, for a sweep, a right candidate."""
        checked = self.json.get("verification", {}).get("passed", True) and _is_met(self.profile)
        return self.status == "done" and checked and self.json.get("report", {}).get("best", {}) is not None

    def wait(self) -> "Job":
        """Until it has ended. Raises its problem, if any. Ctrl-C cancels it."""
        if not self._awaited:
            with self._cancelled_by_ctrl_c(), Progress(self._connection.shows_progress) as progress:
                # Even one that has ended is fetched, or the daemon would keep it for an hour.
                while self.refresh(POLL_SECONDS).status in ("queued", "running"):
                    progress.show(self.status, self.json.get("progress"))
            self._awaited = True
            warn_of(self.json)
        if "error" in self.json:
            raise problem_from(self.json["error"], self._sources)
        return self

    def refresh(self, wait: float = 0) -> "Job":
        """Asks for its state, after at most `wait` seconds for its end."""
        self.json = self._connection.json("GET", route("jobs", self.id), query={"wait": f"{wait:f}"})
        return self

    def cancel(self) -> None:
        """Does nothing to a job that has ended."""
        self._connection.json("DELETE", route("jobs", self.id), query={"only": "cancel"})

    def fetch(self) -> "Job":
        """Waits, and takes all the outputs now, as the daemon does not keep them for ever."""
        dict(self.outputs)
        return self

    def save(self, file: "str | os.PathLike[str]", output: str | None = None) -> None:
        """Writes an output, by default the only one, in the format that the file's name says."""
        self._connection.save(self._url_of(output or self._only_output()), Path(file))

    def __repr__(self) -> str:
        return report.as_text(self.json, self.diagnostics)

    def _repr_html_(self) -> str:
        return report.as_html(self.json, self.diagnostics)

    def _urls(self) -> dict[str, str]:
        outputs = report.outputs_of(self.wait().json)
        return {name: facts["url"] for name, facts in outputs.items() if "url" in facts}

    def _url_of(self, name: str) -> str:
        urls = self._urls()
        if name not in urls:
            raise KeyError(f"The job has kept no output {name!r}. It has {', '.join(urls) or 'none'}.")
        return urls[name]

    def _only_output(self) -> str:
        names = list(self._urls())
        if len(names) != 1:
            advice = f"Name one of {', '.join(names)}." if names else "It has none, or 'keep' was false."
            raise ValueError(f"The job has not kept exactly one output. {advice}")
        return names[0]

    def _array(self, name: str) -> Any:
        if name not in self._arrays:
            array = self._connection.array(self._url_of(name))
            if name in self._inouts:
                array = as_sent(array, self._inouts[name])
            self._arrays[name] = array if array.ndim else array[()]
        return self._arrays[name]

    @contextlib.contextmanager
    def _cancelled_by_ctrl_c(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            if self.json:
                with contextlib.suppress(Problem, Unreachable):
                    self.cancel()
            raise


class _Outputs(Mapping[str, Any]):
    def __init__(self, job: Job) -> None:
        self._job = job

    def __getitem__(self, name: str) -> Any:
        return self._job._array(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._job._urls())

    def __len__(self) -> int:
        return len(self._job._urls())

    def __contains__(self, name: object) -> bool:
        return name in self._job._urls()

    def __repr__(self) -> str:
        return repr(dict(self))


def value_of(job: Job) -> Any:
    """What an expression or a function stands for: its result, or its outputs by name."""
    return job.result if "result" in job.wait().json else dict(job.outputs)
