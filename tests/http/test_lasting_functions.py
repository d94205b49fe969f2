"""Functions in the data folder."""

import errno
import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from conftest import SHARED_CACHE
from harness import BINARY, ROOT, Daemon
from power_cuts import Recorder, disks_after_a_cut, lay_out, operations_of

NO_DRIVER = ("--opencl-library", "/none", "--log-level", "off")
# As the first release with functions wrote it. It must open for ever.
FORMAT_1 = """{"format":1,"stamp":"00000000000000aa","outputs":{"y":{"dtype":"int32","shape":["n"]}}}
{"op": "kernel", "description": "Adds", "global": "n", "require": ["n < 9"],
 "source": "kernel void k(global int* y, int by) { y[get_global_id(0)] += by; }",
 "args": {"y": {"inout": {"input": {"dtype": "int32", "shape": ["n"]}}},
          "by": {"input": {"dtype": "int32", "min": 0, "max": 5, "default": 2}}}}
"""


def constant(number):
    return {"op": "eval", "expr": str(number)}


def listed(daemon):
    names = [each["name"] for each in daemon.get("/v1/functions").ok()["functions"]]
    return {name: daemon.get(f"/v1/functions/{name}").ok() for name in names}


def test_the_example_that_publishes_two_functions(tmp_path):
    env = {**os.environ, "CLSERVE": BINARY, "CLSERVE_CACHE_DIR": SHARED_CACHE, "no_proxy": "*"}
    env["CLSERVE_TIMEOUT"] = "200"  # for a slow machine's compiler
    printed = subprocess.check_output(
        [ROOT / "examples/publish.sh", tmp_path], env=env, text=True, timeout=300
    )
    *_, refusal, _, nearest, first, second = printed.splitlines()
    catalogue, prices = (np.load(tmp_path / f"data/arrays/{name}.npy") for name in ("catalogue", "prices"))
    assert json.loads(refusal)["code"] == "forbidden"
    assert int(nearest) == np.argmin(((catalogue - [0.6, 0.4, 0.1]) ** 2).sum(axis=1))
    assert [float(first), float(second)] == (prices[[1, 0]] * 0.75).tolist()


def test_functions_and_their_tags_outlast_a_kill(start, tmp_path):
    daemon = start("--data-dir", tmp_path)
    daemon.define("gone", **constant(1)).ok(201)
    first = daemon.define("f", **constant(1)).ok(201)
    daemon.define(
        "f", op="eval", expr="x[1:, :2]", args={"x": {"input": {"dtype": "int8", "shape": ["n", 3]}}}
    ).ok()
    daemon.delete("/v1/functions/gone")
    before = listed(daemon)
    daemon.stop(signal.SIGKILL)

    daemon = start("--data-dir", tmp_path)
    assert listed(daemon) == before and before.keys() == {"f"}
    assert daemon.call("f", {"x": [[1, 2, 3], [4, 5, 6]]}).ok()["result"]["data"] == [[4, 5]]
    assert daemon.define("f", **constant(2)).ok()["etag"] not in (first["etag"], before["f"]["etag"])


def test_format_1_opens_and_runs_without_new_kernels(start, tmp_path):
    (tmp_path / "functions").mkdir()
    (tmp_path / "functions/add.function").write_text(FORMAT_1)
    daemon = start("--data-dir", tmp_path, "--no-kernels")
    described = daemon.get("/v1/functions/add").ok()
    assert (described["description"], described["outputs"]) == (
        "Adds",
        {"y": {"dtype": "int32", "shape": ["n"]}},
    )
    assert daemon.call("add", {"y": [1, 2]}).ok()["outputs"]["y"]["data"] == [3, 4]
    daemon.define("add", **described["definition"]).problem(403, "forbidden")
    assert (tmp_path / "functions/add.function").read_text() == FORMAT_1


def test_a_hidden_file_that_a_copy_has_left_is_no_damage(start, tmp_path):
    (tmp_path / "functions").mkdir()
    (tmp_path / "functions/add.function").write_text(FORMAT_1)
    (tmp_path / "functions/._add.function").write_bytes(b"\0\5\x16\7")
    daemon = start("--data-dir", tmp_path)
    assert listed(daemon).keys() == {"add"}
    assert "._add" not in daemon.log() + json.dumps(daemon.get("/v1/doctor").ok())


def test_a_damaged_file_is_named_and_never_lost(start, tmp_path):
    folder = tmp_path / "functions"
    folder.mkdir()
    bad = {"cut": FORMAT_1[:-9], "empty": "", "later": FORMAT_1.replace('"format":1', '"format":2')}
    for name, text in {**bad, "good": FORMAT_1}.items():
        (folder / f"{name}.function").write_text(text)
    (tmp_path / "tokens").write_text("admin A\ncall C\n")
    daemon = start("--data-dir", tmp_path, "--tokens", tmp_path / "tokens", token="A")
    assert listed(daemon).keys() == {"good"}
    findings = json.dumps(daemon.get("/v1/doctor").ok())
    for name in bad:
        for told in daemon.call(name, {}).problem(409, "damaged")["detail"], daemon.log(), findings:
            assert f"{name}.function" in told
        assert (
            ".function"
            not in daemon.call(name, {}, headers={"Authorization": "Bearer C"}).problem(409, "damaged")[
                "detail"
            ]
        )
    assert "format 2" in findings

    daemon.define("cut", **constant(1)).ok(201)
    assert [daemon.delete(f"/v1/functions/{name}").status for name in ("empty", "later", "later")] == [
        204,
        204,
        404,
    ]
    assert {path.name.split(".")[0]: path.read_text() for path in folder.glob("*.damaged-*")} == bad


@pytest.mark.pocl
def test_a_power_cut_or_a_failing_disk_leaves_the_old_function_or_the_new(tmp_path):
    def expressions(daemon):
        return [each["definition"]["expr"] for each in listed(daemon).values()]

    def after_a_start_on(disk):
        shutil.rmtree(tmp_path / "after", ignore_errors=True)
        lay_out(disk, tmp_path / "after")
        with Daemon("--data-dir", tmp_path / "after/data", *NO_DRIVER, cache_dir=SHARED_CACHE) as daemon:
            found = expressions(daemon)
        assert len(found) == len(list(tmp_path.glob("after/data/functions/*"))), "a file is damaged"
        return found

    recorder, spans = Recorder(tmp_path), []
    with Daemon("--data-dir", recorder.root / "data", cache_dir=SHARED_CACHE, env=recorder.env) as daemon:
        for new in ["1"], ["2"], []:
            old, first = expressions(daemon), len(recorder.calls())
            assert (
                daemon.define("f", **constant(*new)) if new else daemon.delete("/v1/functions/f")
            ).status < 300
            spans.append((first, len(recorder.calls()), old, new))
        operations = operations_of(recorder.calls(), recorder.root)

        daemon.define("f", **constant(3)).ok(201)
        for later in range(100):
            recorder.fail(later, errno.EIO)
            response = daemon.define("f", **constant(4))
            recorder.fail_none()
            if response.status == 200:
                break
            response.problem(507, "disk_failed")
            assert expressions(daemon) == ["3"]
            assert '"expr": "3"' in (recorder.root / "data/functions/f.function").read_text()
        assert later > 3 and expressions(daemon) == ["4"]

    known = {}
    for first, answered, old, new in spans:
        for cut in range(first + 1, answered + 1):
            for disk in disks_after_a_cut(operations[:cut]):
                key = frozenset(entry for entry in disk.items() if entry[0].suffix != ".clserve-draft")
                if key not in known:
                    known[key] = after_a_start_on(disk)
                assert known[key] in ([new] if cut == answered else [old, new]), cut
