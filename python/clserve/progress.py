"""A bar on the terminal, for what takes long."""

import shutil
import sys
import time

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1
BAR_WIDTH = 24


def on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class Progress:
    """Draws with ASCII and carriage returns alone, which every terminal has, and leaves no trace."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._began = time.monotonic()
        self._next_draw = self._began + QUIET_SECONDS
        self._width = 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._draw("")

    def show(self, what: str, fraction: float | None = None) -> None:
        now = time.monotonic()
        if not self._enabled or now < self._next_draw:
            return
        self._next_draw = now + REDRAW_SECONDS
        if fraction is not None:
            what += f" [{'#' * int(fraction * BAR_WIDTH):-<{BAR_WIDTH}}] {fraction:4.0%}"
        self._draw(f"{what} {now - self._began:.0f} s"[: shutil.get_terminal_size().columns - 1])

    def _draw(self, line: str) -> None:
        print(f"\r{line:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)
