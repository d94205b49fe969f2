"""One daemon."""

import os
from collections.abc import Mapping
from typing import Any

from .arrays import Arrays
from .connection import Connection
from .form import Form
from .functions import Functions
from .job import Job, value_of
from .problems import Json
from .progress import on_terminal


class Client:
    """Made by `connect`. Threads may share one."""

    def __init__(self, connection: Connection, device: int | str | None = None) -> None:
        self._connection = connection
        self._defaults = {} if device is None else {"device": device}
        self.url = connection.url
        self.arrays = Arrays(connection)
        self.functions = Functions(connection)

    def devices(self) -> list[Json]:
        return list(self._connection.json("GET", "/v1/devices")["devices"])

    def eval(self, expr: str | Mapping[str, str], /, **args: Any) -> Any:
        """A NumPy expression's value; for named expressions, a dict. Other names are stored arrays'."""
        return value_of(self.submit({"op": "eval", "expr": expr, "args": args, "inline": 0}))

    def run(self, job: Mapping[str, Any] | None = None, /, **fields: Any) -> Job:
        """Runs any job, and fetches its outputs. It may hold arrays and paths.

        A keyword replaces that field of the job, but `args` replaces only the arguments that it names.
        """
        return self.submit(job, **fields).fetch()

    def submit(self, job: Mapping[str, Any] | None = None, /, **fields: Any) -> Job:
        """Queues a job, and does not wait for it."""
        whole = {**(job or {}), **fields}
        if job and isinstance(job.get("args"), Mapping) and isinstance(fields.get("args"), Mapping):
            whole["args"] = {**job["args"], **fields["args"]}
        return self._submit(whole, Form())

    def _submit(self, job: Mapping[str, Any], form: Form) -> Job:
        return Job(self._connection, "/v1/jobs", form, form.of_job({**self._defaults, **job}))

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<clserve at {self.url}>"


def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    device: int | str | None = None,
    timeout: float = 300,
    retry_seconds: float = 30,
    progress: bool | None = None,
) -> Client:
    """A client of the daemon at `url`, such as "board:8642". Nothing is sent until it is used.

    `url` and `token` default to CLSERVE_URL, or else localhost, and CLSERVE_TOKEN.
    `device` is for the jobs that name none.
    `timeout` is the longest silence of the daemon, in seconds. It does not bound a job.
    `retry_seconds` is how long to try again while the daemon is busy or has no device.
    `progress` shows a bar for what takes long; by default, if standard error is a terminal.
    """
    url = url or os.environ.get("CLSERVE_URL") or "127.0.0.1"
    token = os.environ.get("CLSERVE_TOKEN", "") if token is None else token
    progress = on_terminal() if progress is None else progress
    return Client(Connection(url.strip(), token.strip(), timeout, retry_seconds, progress), device)
