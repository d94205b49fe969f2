"""Ctrl-C between a job's last byte and its id would leave a job that nobody can cancel."""

import signal
import threading
from collections.abc import Callable
from types import FrameType


class InterruptHold:
    """Puts off one Ctrl-C from `begin` until `release`. A second one goes through."""

    def __init__(self) -> None:
        self._handler: Callable[[int, FrameType | None], object] | None = None
        self._pending = False

    def __enter__(self) -> "InterruptHold":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def begin(self) -> None:
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():
            self._handler = handler
            signal.signal(signal.SIGINT, self._put_off)

    def release(self) -> None:
        handler, pending = self._handler, self._pending
        self._handler, self._pending = None, False
        if handler:
            signal.signal(signal.SIGINT, handler)
            if pending:
                handler(signal.SIGINT, None)

    def _put_off(self, *_: object) -> None:
        if self._pending:
            self.release()
        else:
            self._pending = True
