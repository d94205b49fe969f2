"""What stored arrays and functions have in common."""

from collections.abc import Iterator, MutableMapping
from typing import Any

from .connection import Connection, route
from .problems import Json


def conditions(if_match: str | None, replace: bool = True) -> dict[str, str]:
    return ({} if if_match is None else {"If-Match": if_match}) | ({} if replace else {"If-None-Match": "*"})


class Collection(MutableMapping[str, Any]):
    """Holds nothing itself: each use asks the daemon."""

    _name: str
    _info_query: dict[str, str] | None = None

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def info(self, name: str) -> Json:
        """What the daemon says of one, without its content."""
        return self._connection.json("GET", route(self._name, name), query=self._info_query)

    def infos(self) -> list[Json]:
        """Likewise of all."""
        return list(self._connection.json("GET", f"/v1/{self._name}")[self._name])

    def delete(self, name: str, *, if_match: str | None = None) -> None:
        self._connection.json("DELETE", route(self._name, name), headers=conditions(if_match))

    def clear(self) -> None:
        for name in self:
            self.delete(name)

    def __delitem__(self, name: str) -> None:
        self.delete(name)

    def __iter__(self) -> Iterator[str]:
        return (info["name"] for info in self.infos())

    def __len__(self) -> int:
        return len(self.infos())

    def __contains__(self, name: Any) -> bool:
        try:
            return bool(self.info(name))
        except KeyError:
            return False

    def __eq__(self, other: object) -> bool:
        """A mapping's own would fetch everything."""
        return self is other

    def __repr__(self) -> str:
        return f"<{self._name} of {self._connection.url}: {', '.join(self) or 'none'}>"
