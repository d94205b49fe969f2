"""The commands on devices, stored arrays and functions."""

import sys
from argparse import Namespace
from pathlib import Path

from .. import report
from ..client import Client
from ..connection import route
from ..problems import Json
from .console import PASSED, say, say_json, say_table
from .fields import read_job, split_field, without_repeats
from .running import array_text


def devices(options: Namespace, gpus: list[Client]) -> int:
    found = [{"url": gpu.url, **device} for gpu in gpus for device in gpu.devices()]
    if options.json:
        say_json({"devices": found})
        return PASSED
    rows = [
        [
            device["url"] if len(gpus) > 1 else "",
            f"{device['id']}{'*' * device['default']}",
            device["name"],
            device["type"],
            str(device["compute_units"]),
            report.byte_size(device["global_memory"]),
            "yes" if device["fp64"] else "no",
            ": ".join(filter(None, [device["state"], device.get("failure")])),
        ]
        for device in found
    ]
    say_table(["daemon", "id", "name", "type", "units", "memory", "fp64", "state"], rows)
    return PASSED


def upload(options: Namespace, gpu: Client) -> int:
    fields = without_repeats(map(split_field, options.fields))
    data = sys.stdin.buffer.read() if options.file == "-" else Path(options.file)
    info = gpu.arrays._upload(
        "POST" if options.command == "append" else "PUT", options.name, data, fields, {}
    )
    if options.json:
        say_json(info)
        return PASSED
    facts = [f"{info['name']}: {report.array_type(info)}"]
    if columns := info.get("columns") or list(filter(None, [info.get("column")])):
        facts.append(f"columns: {', '.join(columns)}")
    facts += [
        f"{key.replace('_', ' ')}: {info[key]}" for key in ("skipped_lines", "missing") if info.get(key)
    ]
    say("; ".join(facts))
    return PASSED


def get(options: Namespace, gpu: Client) -> int:
    if options.file:
        gpu.arrays.save(options.name, options.file)
    elif options.json:
        say_json(gpu._connection.json("GET", route("arrays", options.name)))
    else:
        say(array_text(gpu.arrays[options.name]))
    return PASSED


def ls(options: Namespace, gpu: Client) -> int:
    infos = (gpu.functions if options.functions else gpu.arrays).infos()
    if options.json:
        say_json({"functions" if options.functions else "arrays": infos})
    elif options.functions:
        say_table(["name", "inputs", "description"], [_function_row(info) for info in infos])
    else:
        say_table(["name", "type", "size", "columns"], [_array_row(info) for info in infos])
    return PASSED


def rm(options: Namespace, gpu: Client) -> int:
    for name in options.names:
        del (gpu.functions if options.functions else gpu.arrays)[name]
    return PASSED


def publish(options: Namespace, gpu: Client) -> int:
    info = gpu.functions.put(options.name, read_job(options.words, lambda _: None))
    if options.json:
        say_json(info)
    else:
        say("{}({})".format(*_function_row(info)))
    return PASSED


def _array_row(info: Json) -> list[str]:
    columns = ", ".join(info.get("columns", ()))
    return [info["name"], report.array_type(info), report.byte_size(info["bytes"]), columns]


def _function_row(info: Json) -> list[str]:
    inputs = [
        f"{name}: {report.array_type(facts) if facts.get('shape') else facts['dtype']}"
        for name, facts in info["inputs"].items()
    ]
    return [info["name"], ", ".join(inputs), info.get("description") or ""]
