"""Requests' bodies, which are read piece by piece, and anew for each try."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

PIECE_BYTES = 1 << 20

Piece = bytes | memoryview


@dataclass(frozen=True)
class Body:
    size: int
    pieces: Callable[[], Iterable[Piece]]
    content_type: str = "application/octet-stream"


def bytes_body(content: bytes, content_type: str = Body.content_type) -> Body:
    return Body(len(content), lambda: slices(memoryview(content)), content_type)


def file_body(path: Path) -> Body:
    """The file as long as it is now: a logger may be adding to it."""
    if not path.is_file():  # a pipe has no size, and can be read only once
        return bytes_body(path.read_bytes())
    with path.open("rb") as file:  # so that it fails before anything is sent
        size = file.seek(0, 2)

    def pieces() -> Iterator[Piece]:
        with path.open("rb") as file:
            for start in range(0, size, PIECE_BYTES):
                wanted = min(PIECE_BYTES, size - start)
                piece = file.read(wanted)
                if len(piece) < wanted:
                    raise ValueError(f"{path} became shorter while it was being sent. Send it again.")
                yield piece

    return Body(size, pieces)


def joined(bodies: list[Body], content_type: str = Body.content_type) -> Body:
    def pieces() -> Iterator[Piece]:
        for body in bodies:
            yield from body.pieces()

    size = sum(body.size for body in bodies)
    if size <= PIECE_BYTES // 16:  # quicker as one packet
        return bytes_body(b"".join(pieces()), content_type)
    return Body(size, pieces, content_type)


def slices(content: memoryview) -> Iterator[Piece]:
    for start in range(0, len(content), PIECE_BYTES):
        yield content[start : start + PIECE_BYTES]
