"""HTTP to one daemon."""

import contextlib
import json
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, InvalidHeader, ProtocolError

from .body import Body, Piece
from .files import format_of, write_file
from .interrupts import InterruptHold
from .npy import Array, read_npy
from .problems import Json, Problem, Sources, Unreachable, problem_from
from .progress import Progress

DEFAULT_PORT = 8642
CONNECT_SECONDS = 30
MOST_KEPT_CONNECTIONS = 16  # one for each thread that is in a request
RECEIVED_PIECE_BYTES = 1 << 18  # stays in the processor's cache until it is copied


def route(collection: str, name: str) -> str:
    if not isinstance(name, str) or not name:
        raise KeyError(f"{name!r} cannot be a name among {collection}.")
    return f"/v1/{collection}/{quote(name, safe='')}"


def full_url(address: str) -> str:
    """Only an address without a scheme gets the daemon's own port."""
    parts = urlsplit(address if "://" in address else f"http://{address}")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("The daemon's address cannot hold a user, a ? or a #. Give the token on its own.")
    try:
        port = "" if parts.port is not None or "://" in address else f":{DEFAULT_PORT}"
    except ValueError:
        port = None
    if port is None or parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"{address!r} is no address such as board, board:8642 or https://example.org/gpu.")
    return f"{parts.scheme}://{parts.netloc}{port}{parts.path.rstrip('/')}"


class Connection:
    def __init__(
        self, address: str, token: str, timeout: float, retry_seconds: float, progress: bool
    ) -> None:
        if not (token.isascii() and token.isprintable()):
            raise ValueError("The token holds a character that no token has. Copy it again.")
        self.url = full_url(address)
        self.shows_progress = progress
        self._prefix = urlsplit(self.url).path
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._retry_seconds = retry_seconds
        self._pool = urllib3.connection_from_url(
            self.url,
            maxsize=MOST_KEPT_CONNECTIONS,
            retries=False,
            timeout=urllib3.Timeout(connect=min(timeout, CONNECT_SECONDS), read=timeout),
        )

    def close(self) -> None:
        self._pool.close()

    def json(
        self,
        method: str,
        path: str,
        body: Body | None = None,
        *,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        sources: Sources | None = None,
        hold: InterruptHold | None = None,
    ) -> Json:
        target = f"{path}?{urlencode(query, quote_via=quote)}" if query else path
        with self._exchange(method, target, body, headers or {}, sources or Sources(), hold) as response:
            answer: Json = json.loads(response.read() or b"{}")
        return answer

    def array(self, path: str) -> Array:
        with self._content(path, "npy") as pieces:
            return read_npy(pieces)

    def save(self, path: str, file: Path) -> None:
        with self._content(path, format_of(file)) as pieces:
            write_file(file, pieces)

    @contextlib.contextmanager
    def _content(self, path: str, kind: str) -> Iterator[Iterator[bytes]]:
        def pieces() -> Iterator[bytes]:
            size, received = int(response.headers.get("Content-Length", 0)), 0
            while piece := response.read(RECEIVED_PIECE_BYTES):
                received += len(piece)
                progress.show("receiving", received / size if size else None)
                yield piece

        exchange = self._exchange("GET", f"{path}?format={kind}", None, {}, Sources(), None)
        with exchange as response, Progress(self.shows_progress) as progress:
            yield pieces()

    @contextlib.contextmanager
    def _exchange(
        self,
        method: str,
        target: str,
        body: Body | None,
        headers: Mapping[str, str],
        sources: Sources,
        hold: InterruptHold | None,
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Gives a successful response, whose content is still to be read."""
        deadline = time.monotonic() + self._retry_seconds
        try:
            with Progress(self.shows_progress) as progress:
                while True:
                    response = self._send(method, target, body, headers, progress, hold)
                    if response.status < 300 and "Clserve-Instance" in response.headers:
                        break
                    problem = self._problem_in(response, sources)
                    if hold:
                        hold.release()
                    pause = _pause_before_retry(method, response, problem)
                    if pause is None or time.monotonic() + pause > deadline:
                        raise problem
                    _sleep(pause, progress, f"{problem.code}, trying again")
            try:
                yield response
            finally:
                _let_go(response)
        except HTTPError as error:
            raise self._unreachable(method, error) from None

    def _send(
        self,
        method: str,
        target: str,
        body: Body | None,
        headers: Mapping[str, str],
        progress: Progress,
        hold: InterruptHold | None,
    ) -> urllib3.BaseHTTPResponse:
        def pieces(body: Body) -> Iterator[Piece]:
            sent = 0
            for piece in body.pieces():
                sent += len(piece)
                if hold and sent == body.size:
                    hold.begin()
                yield piece
                progress.show("sending", sent / body.size)

        def once() -> urllib3.BaseHTTPResponse:
            content = pieces(body) if body else None
            return self._pool.urlopen(
                method,
                self._prefix + target,
                content,  # type: ignore[arg-type]  # it sends any buffer
                {**self._headers, **headers, **about_body},
                redirect=False,
                preload_content=False,
            )

        about_body = {"Content-Type": body.content_type, "Content-Length": str(body.size)} if body else {}
        try:
            return once()
        except ProtocolError:
            if method != "GET":
                raise
            return once()  # the daemon may have closed an idle connection just then

    def _problem_in(self, response: urllib3.BaseHTTPResponse, sources: Sources) -> Problem:
        try:
            if response.headers.get("Content-Type", "").startswith("application/problem+json"):
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    return problem_from(json.loads(response.read()), sources)
        finally:
            _let_go(response)
        detail = f"{self.url} answered {response.status} {response.reason}, but not as clserve does."
        if location := response.headers.get("Location"):
            detail += f" It points to {location}."
        detail += " Check the address, and any proxy on the way."
        return Problem({"code": "foreign_answer", "status": response.status, "detail": detail})

    def _unreachable(self, method: str, error: HTTPError) -> Unreachable:
        cause = error.__cause__ or error.args[-1]
        if isinstance(error, ConnectTimeoutError):  # and all other failures to connect
            return Unreachable(
                f"Cannot connect to {self.url}: {cause}. Check the address, and that clserve runs there; "
                "to serve other machines it needs --host 0.0.0.0."
            )
        doubt = "" if method == "GET" else " The request may have taken effect, so it was not sent again."
        return Unreachable(f"The connection to {self.url} failed: {cause}.{doubt}")


def _let_go(response: urllib3.BaseHTTPResponse) -> None:
    """One that was read to its end has handed its connection back, and then this does nothing."""
    response.close()
    response.release_conn()


def _pause_before_retry(method: str, response: urllib3.BaseHTTPResponse, problem: Problem) -> float | None:
    # A problem with a job comes after its acceptance, and a proxy's 503 may.
    was_refused = "job" not in problem.json and (problem.code != "foreign_answer" or problem.status == 429)
    if response.status not in (429, 503) or not (was_refused or method == "GET"):
        return None
    try:
        return max(urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "")), 0.05)
    except InvalidHeader:
        return None


def _sleep(seconds: float, progress: Progress, why: str) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        progress.show(why)
        time.sleep(min(left, 0.2))
