"""What the commands print, and how they end."""

import json
import sys
from collections.abc import Callable, Sequence

from ..problems import Problem
from ..report import printable, table_text

PASSED, FAILED, NOT_RUN, INTERRUPTED = 0, 1, 2, 130

# The user's to mend, so they get no traceback.
ERRORS = (Problem, OSError, ValueError, KeyError, ImportError)


def say(text: str) -> None:
    if text:
        print(printable(text), flush=True)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say_json(answer: object) -> None:
    print(json.dumps(answer), flush=True)


def say_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    say(table_text([headings, *rows]))


def message_of(error: Exception) -> str:
    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error.args[0] if isinstance(error, KeyError) else error)


def error_json(error: Exception) -> dict[str, object]:
    return error.json if isinstance(error, Problem) else {"code": "client", "detail": message_of(error)}


def status_of(error: Exception) -> int:
    return FAILED if isinstance(error, Problem) and error.code != "foreign_answer" else NOT_RUN


def complain(error: Exception) -> None:
    if isinstance(error, Problem):
        say(error.stdout.rstrip("\n"))
    remark(message_of(error))
    if isinstance(error, Problem) and error.code == "unauthorized":
        remark("Give the token in CLSERVE_TOKEN, or with --token.")


def attempt(command: Callable[[], int], as_json: bool) -> int:
    """The command's exit status, or that of its error."""
    try:
        return command()
    except BrokenPipeError:
        raise
    except ERRORS as error:
        if as_json:
            say_json({"error": error_json(error)})
        else:
            complain(error)
        return status_of(error)
