"""Jobs that are saved on the daemon, and called by name."""

from collections.abc import Mapping
from typing import Any

from .collection import Collection, conditions
from .connection import Connection, route
from .form import Form
from .job import Job, value_of
from .problems import Json, warn_of


class Function:
    """Calling it gives its result, or its outputs by name."""

    def __init__(self, connection: Connection, name: str, info: Json) -> None:
        self._connection = connection
        self.name = name
        self.info = info
        self.__doc__ = info.get("description")

    def __call__(self, /, **inputs: Any) -> Any:
        return value_of(self.submit(**inputs))

    def submit(self, /, **inputs: Any) -> Job:
        """Starts a call, and does not wait for it."""
        form = Form()
        return Job(self._connection, route("functions", self.name), form, form.of_inputs(inputs))

    def __repr__(self) -> str:
        return f"<function {self.name}({', '.join(self.info.get('inputs', ()))}) of {self._connection.url}>"


class Functions(Collection):
    """Assign a job to publish it."""

    _name = "functions"

    def __getitem__(self, name: str) -> Function:
        return Function(self._connection, name, self.info(name))

    def __setitem__(self, name: str, job: Mapping[str, Any]) -> None:
        self.put(name, job)

    def put(
        self, name: str, job: Mapping[str, Any], *, if_match: str | None = None, replace: bool = True
    ) -> Json:
        """Checks, builds and saves it, and gives its `info`."""
        form, path, headers = Form(), route("functions", name), conditions(if_match, replace)
        info = self._connection.json("PUT", path, form.of_job(job), headers=headers, sources=form.sources)
        warn_of(info)
        return info
