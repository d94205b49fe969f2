"""The commands and their arguments."""

import contextlib
import io
import os
import re
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from ..client import connect
from ..problems import ClserveWarning
from . import console, running, storing

ON_SEVERAL_DAEMONS = ("devices", "run")


def _add_shared(parser: ArgumentParser) -> None:
    parser.add_argument("--url", action="append", default=[], help="the daemon (default: CLSERVE_URL)")
    parser.add_argument("--token", action="append", default=[], help="its token (default: CLSERVE_TOKEN)")
    parser.add_argument("--json", action="store_true", help="print the daemon's answer, for scripts")


def _commands() -> dict[str, ArgumentParser]:
    commands: dict[str, ArgumentParser] = {}

    def command(name: str, act: Callable[[Namespace, Any], int], summary: str) -> ArgumentParser:
        parser = commands[name] = ArgumentParser(prog=f"clserve-cli {name}", description=summary)
        parser.set_defaults(command=name, act=act, device=None)
        _add_shared(parser)
        return parser

    def fields(parser: ArgumentParser, meaning: str) -> None:
        parser.add_argument("fields", nargs="*", default=[], metavar="NAME=VALUE", help=meaning)

    command("devices", storing.devices, "List the devices; * marks the default.")
    evaluate = command("eval", running.evaluate, "Print the value of a NumPy expression.")
    evaluate.add_argument("expr", help="such as 'mean((a - b)**2)'; other names are stored arrays'")
    fields(evaluate, "an argument or its option: x=day.csv x.column=volts k=2")
    evaluate.add_argument("--store", metavar="NAME", help="keep the result as a stored array")
    evaluate.add_argument("--dtype", help="read every array as this type")
    run = command("run", running.run, "Run a kernel or any job. With --url repeated, compare daemons.")
    run.add_argument("--watch", action="store_true", help="run again whenever one of its files is saved")
    for name, summary in (("put", "Store a file as an array."), ("append", "Add a file's rows to an array.")):
        upload = command(name, storing.upload, summary)
        upload.add_argument("name")
        upload.add_argument("file", help=".npy, a table or a picture; - for standard input")
        fields(upload, "how to read it: columns=volts,amps missing=nan dtype=float32")
    get = command("get", storing.get, "Print a stored array, or write it to a file.")
    get.add_argument("name")
    get.add_argument("file", nargs="?", help=".npy, .csv, .json, .raw or a picture")
    ls = command("ls", storing.ls, "List the stored arrays.")
    rm = command("rm", storing.rm, "Delete stored arrays.")
    rm.add_argument("names", nargs="+", metavar="name")
    publish = command("publish", storing.publish, "Save a job as a function.")
    publish.add_argument("name")
    call = command("call", running.call, "Call a function.")
    call.add_argument("name")
    fields(call, "an input: q=query.npy k=3")

    for parser in (ls, rm):
        parser.add_argument("--functions", action="store_true", help="functions in place of arrays")
    for parser in (run, publish):
        meaning = "a .cl file, a .json job or both, and fields such as global=1024 args.x=x.npy"
        parser.add_argument("words", nargs="+", metavar="FILE|NAME=VALUE", help=meaning)
    for parser in (evaluate, run):
        parser.add_argument("--device", help="an id, gpu, cpu, any, or part of a name")
    for parser in (evaluate, run, call):
        meaning = "write an output as .npy, .csv, .json, .raw or a picture; may repeat"
        parser.add_argument(
            "-o", "--output", action="append", default=[], metavar="[NAME=]FILE", help=meaning
        )
    return commands


def _first_negation(words: list[str]) -> str | None:
    return next((word for word in words if re.match(r"-(?!-|[oh]$).", word)), None)


def _parse(words: list[str]) -> Namespace:
    """Subparsers would not let flags stand between a command's other words."""
    commands = _commands()
    top = ArgumentParser(
        prog="clserve-cli",
        usage="%(prog)s COMMAND ...\n\n"
        + "\n".join(f"  {name:9}{parser.description}" for name, parser in commands.items()),
        epilog="COMMAND --help has more. Exit status: 0; 1 if the daemon refused, or a job or its check "
        "failed; 2 for a wrong command, a file that cannot be used, or no connection.",
    )
    _add_shared(top)
    top.add_argument("command", choices=commands, metavar="COMMAND")
    at = 0
    while at < len(words) and words[at] not in commands:
        at += 2 if words[at] in ("--url", "--token") else 1
    parser = commands[top.parse_args(words[: at + 1]).command]
    rest = words[:at] + words[at + 1 :]
    if words[at] == "eval":  # with a space in it, the expression -x is not taken for a flag
        rest = [f" {word}" if word == _first_negation(rest) else word for word in rest]
    options = parser.parse_intermixed_args(rest)
    if len(options.url) > 1 and options.command not in ON_SEVERAL_DAEMONS:
        parser.error(f"only {' and '.join(ON_SEVERAL_DAEMONS)} take more than one --url")
    if len(options.token) not in (0, 1, len(options.url)):
        parser.error("give one --token for all daemons, or one for each --url")
    return options


def _act(options: Namespace) -> int:
    urls = options.url or [None]
    tokens = options.token if len(options.token) > 1 else (options.token or [None]) * len(urls)
    with contextlib.ExitStack() as stack:
        gpus = [
            stack.enter_context(connect(url, token, device=options.device))
            for url, token in zip(urls, tokens, strict=True)
        ]
        return int(options.act(options, gpus if options.command in ON_SEVERAL_DAEMONS else gpus[0]))


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    console.remark(f"warning: {message}")


def main() -> int:
    options = _parse(sys.argv[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe on Windows is not UTF-8
    warnings.showwarning = _show_warning
    warnings.simplefilter("ignore" if options.json else "always", ClserveWarning)
    try:
        return console.attempt(lambda: _act(options), options.json)
    except KeyboardInterrupt:
        return console.INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again as it ends
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return console.FAILED
