"""Runs a command again whenever a file that it read is saved."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

from ..headers import Note
from .console import remark

LOOK_SECONDS = 0.1

Stamp = tuple[int, int, int] | None


def stamp_of(path: Path) -> Stamp:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_mtime_ns, facts.st_size, facts.st_ino


class Watched:
    """Files as they were just before they were read, so that a save during a run is not missed."""

    def __init__(self) -> None:
        self._stamps: dict[Path, Stamp] = {}

    def note(self, path: Path) -> None:
        self._stamps.setdefault(path, stamp_of(path))

    def forget(self, paths: Iterable[Path]) -> None:
        unwanted = {path.resolve() for path in paths}
        self._stamps = {path: was for path, was in self._stamps.items() if path.resolve() not in unwanted}

    def wait_for_a_save(self) -> None:
        """Until they have changed and then rested: an editor may save in several steps."""
        previous = self._stamps
        while (now := {path: stamp_of(path) for path in self._stamps}) == self._stamps or now != previous:
            previous = now
            time.sleep(LOOK_SECONDS)


def watch(command: Callable[[Note], object], written: Iterable[Path]) -> NoReturn:
    while True:
        watched = Watched()
        command(watched.note)
        watched.forget(written)
        remark("-- waiting for a save; Ctrl-C ends")
        watched.wait_for_a_save()
