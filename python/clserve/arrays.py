"""The daemon's stored arrays."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .collection import Collection, conditions
from .connection import route
from .files import array_body
from .npy import Array, all_columns
from .problems import Json, warn_of


class Arrays(Collection):
    """NumPy arrays by name. What is stored may also be a path to a .npy file, a table or a picture."""

    _name = "arrays"
    _info_query = {"format": "info"}

    def __getitem__(self, name: str) -> Array:
        return self._connection.array(route("arrays", name))

    def __setitem__(self, name: str, data: Any) -> None:
        self.put(name, data)

    def put(
        self, name: str, data: Any, /, *, if_match: str | None = None, replace: bool = True, **options: Any
    ) -> Json:
        """Stores it, and gives its `info`. `options` say how to read it: `dtype`, `columns` and so on."""
        return self._upload("PUT", name, data, options, conditions(if_match, replace))

    def append(self, name: str, rows: Any, /, *, if_match: str | None = None, **options: Any) -> Json:
        """Adds rows to it, or creates it, and gives its `info`."""
        return self._upload("POST", name, rows, options, conditions(if_match))

    def save(self, name: str, file: "str | os.PathLike[str]") -> None:
        """Writes it in the format that the file's name says."""
        self._connection.save(route("arrays", name), Path(file))

    def _upload(
        self, method: str, name: str, data: Any, options: Mapping[str, Any], headers: Mapping[str, str]
    ) -> Json:
        query = {key: _query_value(key, value) for key, value in options.items() if value is not None}
        query |= {key: _query_value(key, value) for key, value in all_columns(data, query).items()}
        path = route("arrays", name)
        info = self._connection.json(method, path, array_body(data), query=query, headers=headers)
        warn_of(info)
        return info


def _query_value(key: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    return np.dtype(value).name if key == "dtype" else json.dumps(np.asarray(value).tolist())
