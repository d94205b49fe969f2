"""The two promises, against what the first release published and wrote, which is kept in released/."""

import ctypes
import json
import re
import shutil
import struct
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from contract import DESCRIPTION
from drivers import DIRECT, posing
from harness import BINARY

RELEASED = Path(__file__).parent / "released"
OLD_DESCRIPTION = json.loads((RELEASED / "openapi.json").read_text())
SCALE = {
    "op": "kernel",
    "source": "kernel void scale(global int* x, int by) { x[get_global_id(0)] *= by + MORE; }",
    "options": "-D MORE=1",
    "global": 3,
    "args": {"x": {"inout": [1, 2, 3]}, "by": 6},
}


def pointed_at(node, reference):
    for step in unquote(reference).split("/")[1:]:
        node = node[int(step) if isinstance(node, list) else step.replace("~1", "/")]
    return node


def names_in(description, node, path=(), followed=()):
    """Each route, parameter, status, header, media type, field and word of a description, by its path."""
    if isinstance(node, list):
        return set().union(*(names_in(description, item, path, followed) for item in node))
    if not isinstance(node, dict):
        return set()
    if reference := node.get("$ref"):
        target = {} if followed.count(reference) > 1 else pointed_at(description, reference)
        return names_in(description, target, path, (*followed, reference))
    if "in" in node and "name" in node:
        path = (*path, node["name"])
    names = {path, *((*path, word) for word in node.get("enum", []) + node.get("x-extensible-enum", []))}
    for key, inner in node.items():
        if key in {"paths", "responses", "headers", "content", "properties"}:
            for name, child in inner.items():
                names |= names_in(description, child, (*path, name), followed)
        elif key in {"get", "put", "post", "delete", "requestBody"}:
            names |= names_in(description, inner, (*path, key), followed)
        elif key in {"parameters", "schema", "anyOf", "items", "additionalProperties"}:
            names |= names_in(description, inner, path, followed)
    return names


def test_every_released_name_is_still_described():
    old, new = (names_in(description, description) for description in (OLD_DESCRIPTION, DESCRIPTION))
    assert ("/v1/jobs", "post", "requestBody", "application/json", "op", "argmax") in old
    assert not old - new


@pytest.mark.parametrize(
    ("job", "place", "expected"),
    [
        ({"op": "vector_add", "a": [1, 2], "b": 0.5}, "result.data", [1.5, 2.5]),
        ({"op": "sum", "a": [1e30, 1, -1e30], "dtype": "float32", "verify": True}, "result.data", 1),
        ({"op": "mean", "a": {"generate": "range", "n": 5}, "repeat": 2}, "result.data", 2),
        ({"op": "argmin", "a": [[3, 1], [0, 2]]}, "result.data", 2),
        (SCALE, "outputs.x.data", [7, 14, 21]),
        ({**SCALE, "sweep": {"local": [1, 3]}}, "outputs.x.data", [7, 14, 21]),
    ],
)
def test_a_released_job_is_answered_as_the_release_described(daemon, job, place, expected):
    import jsonschema

    answer = daemon.run(**job)
    jsonschema.validate(
        answer, {"$ref": "#/components/schemas/Job", "components": OLD_DESCRIPTION["components"]}
    )
    for key in place.split("."):
        answer = answer[key]
    assert answer == expected


def test_every_released_setting_is_still_taken(start, tmp_path):
    exclusive = {"token_file", "no_auth", "opencl_library", "device"}
    settings = re.findall(r"^#((\w+) = .*)", (RELEASED / "clserve.toml").read_text(), re.MULTILINE)
    (tmp_path / "all.toml").write_text("\n".join(line for line, name in settings if name not in exclusive))
    daemon = start("--config", tmp_path / "all.toml", token="replace-this-with-a-long-random-text")
    assert daemon.run(op="max", a=[1, 2])["result"]["data"] == 2
    usage = subprocess.run([BINARY, "--help"], capture_output=True, text=True, check=True).stdout
    assert [name for _, name in settings if "--" + name.replace("_", "-") not in usage] == []


def posed(start, cache):
    return start(*DIRECT, cache_dir=cache, env=posing("discrete", driver_version="1.0"))


@pytest.mark.pocl
def test_a_released_tuning_file_keeps_its_peak_and_winners(start, tmp_path):
    shutil.copytree(RELEASED / "tuning", tmp_path / "tuning")
    text = next((tmp_path / "tuning").iterdir()).read_text()
    daemon = posed(start, tmp_path)
    assert daemon.device()["peak_gbs"] == pytest.approx(
        float(re.search(r"peak gbs=(\S+)", text)[1]), rel=1e-3
    )
    winners = re.findall(r"shape op=(\w+) dtype=uint32 local=(\d+) .* groups_per_unit=(\d+)", text)
    assert len(winners) == 7
    daemon.put("a", np.ones(1 << 22, np.uint32))
    for op, local, groups_per_unit in winners:
        arrays = {"a": {"array": "a"}, **({"b": {"array": "a"}} if op == "vector_add" else {})}
        work_items = int(local) * int(groups_per_unit) * daemon.device()["compute_units"]
        assert daemon.run(op=op, **arrays)["profile"]["global"] == [work_items], op


class Digest(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def digest(data):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Digest
    result = function(data, ctypes.c_size_t(len(data)))
    return f"{result.high:016x}{result.low:016x}".encode()


def last_field(content):
    """With the length before it."""
    return next(
        content[at:]
        for at in range(len(content))
        if content[at : at + 8] == struct.pack("<Q", len(content) - at - 8)
    )


@pytest.mark.pocl
def test_a_released_program_cache_is_still_used(start, tmp_path):
    """A binary suits only the machine that made it, so the released files are kept without theirs."""
    with posed(start, tmp_path) as daemon:
        assert daemon.run(**SCALE)["profile"]["program"] == "built"
    for released in (RELEASED / "programs").iterdir():
        saved = tmp_path / "programs" / released.with_suffix(".bin").name
        fields = released.read_bytes() + last_field(saved.read_bytes())
        saved.write_bytes(b"clserve program 1\n" + digest(fields) + fields)
    job = posed(start, tmp_path).run(**SCALE)
    assert (job["profile"]["program"], job["outputs"]["x"]["data"]) == ("disk", [7, 14, 21])
