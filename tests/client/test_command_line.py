"""`python -m clserve` against the daemon."""

import json
import os
import pty
import re
import signal
import socket

import numpy as np
import pytest
from clserve.cli.running import differences
from harness import ROOT, wait_until
from PIL import Image
from samples import LONG_JOB, SCALE, assert_same, jobs_of, write

SCALING = ("global=4", "args.x=[1,2,3,4]", "args.y.out=4", "args.k=2")
EXAMPLES = ROOT / "examples/kernels"


def test_devices(cli, daemon):
    assert re.search(rf"^0\* +{re.escape(daemon.device()['name'])}", cli("devices")[0], re.MULTILINE)
    assert json.loads(cli("--json", "--url", daemon.url, "devices")[0])["devices"][0]["id"] == 0


def test_stored_arrays(cli):
    write("log.csv", "when,t,v\x1bc\nnoon,1,2\nnight,3,\n")
    printed, _ = cli("put", "log", "log.csv", "column_indices=1,2", "missing=nan")
    assert printed.startswith("log: float64[2, 2]; columns: t, v") and "missing: 1" in printed
    assert cli("append", "log", "-", text="5,0.1234567890123\n")[0].startswith("log: float64[3, 2]")
    listed, _ = cli("ls")
    assert re.search(r"^log +float64\[3, 2\] +48 B +t, v", listed, re.MULTILINE)
    assert "\x1b" not in printed + listed
    assert cli("get", "log")[0] == "[[1.0 2.0]\n [3.0 nan]\n [5.0 0.1234567890123]]\n"
    assert json.loads(cli("get", "log", "--json")[0])["data"][1] == [3, "NaN"]
    cli("get", "log", "log.npy")
    np.testing.assert_array_equal(np.load("log.npy"), [[1, 2], [3, np.nan], [5, 0.1234567890123]])
    cli("rm", "log")
    assert cli("rm", "log", status=1)[1].startswith("not_found: ")


def test_eval(cli, gpu):
    write("my day.csv", "name,2024\na,1\nb,2\n")
    words = ("x.column=2024", "--store", "kept", "x=my day.csv", "k=0.5")
    assert cli("eval", "(x - 1) * k", *words) == ("[0.0 0.5]\n", "")
    assert gpu.arrays["kept"].tolist() == [0, 0.5]
    printed, remarks = cli("eval", "-x", "x=[1,2]", "x.dtype=int8", "spare=1")
    assert printed == "[-1 -2]\n" and remarks.startswith("warning: ")
    assert cli("eval", "1 + sort(kept)", status=1)[1].endswith("\n1 + sort(kept)\n    ^\n")


def test_a_build_error_is_printed_as_a_compiler_s(cli):
    write("k.cl", SCALE.replace("k *", "kk *"))
    assert re.search(r"^k\.cl:2:25: error: .*kk", cli("run", "k.cl", *SCALING, status=1)[1], re.MULTILINE)
    printed, remarks = cli("run", "k.cl", *SCALING, "--json", status=1)
    assert (json.loads(printed)["error"]["code"], remarks) == ("build_failed", "")


def test_checks_and_sweeps_gate(cli):
    write("k.cl", SCALE)
    printed, _ = cli("run", "k.cl", *SCALING, "args.y.expect=[2,4,6,8]", "sweep.local=[2,3]", "label=123")
    assert re.search(r"^2 +[\d.]+ \w?s +best\n3 +invalid: ", printed, re.MULTILINE)
    assert re.search(r"check passed: 4 values\nscale done on .*: kernel .*, total .*s\n$", printed)
    wrong = ("run", "k.cl", *SCALING, "args.y.expect=[2,4,6,9]")
    assert "y[3] is 8.0, not 9.0" in cli(*wrong, status=1)[0]
    assert "y[3] is 8.0, not 9.0" in cli(*wrong, "strict=true", status=1)[0]
    assert not json.loads(cli(*wrong, "--json", status=1)[0])["verification"]["passed"]
    assert "no candidate is right" in cli(*wrong, "sweep.local=[1,2]", status=1)[0]


def test_a_job_file_has_its_files_beside_it_and_fields_replace_its_own(cli):
    write("jobs/scale.cl", SCALE)
    write("jobs/x.csv", "v\n1\n2\n3\n4\n")
    # Just above a tie between two floats, which a detour through a double would lose.
    args = '{"x": {"data": "@x.csv", "column": "v"}, "y": {"out": 4}, "k": 1.00000005960464477539062501}'
    write("jobs/scale.json", f'{{"op": "kernel", "global": [4], "args": {args}}}'.encode("utf-16"))
    cli("run", "jobs/scale.json", "-o", "y.npy")
    assert np.load("y.npy")[0] == 1 + 2**-23
    cli("run", "jobs/scale.json", "-o", "y=y.npy", "args.k=len(x)", "global.0=2", "args.y.out=[2,2]")
    assert_same(np.load("y.npy"), np.array([[4, 8], [0, 0]], np.float32))


def test_the_examples_run_as_they_are(cli, daemon):
    assert "places  float32[2, 3]" in cli("run", EXAMPLES / "particles.json")[0]
    Image.fromarray(np.load(EXAMPLES / "shapes.npy")).save("photo.png")
    cli("run", EXAMPLES / "edges.cl", EXAMPLES / "edges.json", "args.photo=photo.png", "-o", "edges.bmp")
    by_hand = {"job": (EXAMPLES / "edges.json").read_text(), "source": (EXAMPLES / "edges.cl").read_text()}
    with Image.open("edges.bmp") as edges:
        assert_same(
            np.asarray(edges), daemon.compute(**by_hand, **{"args.photo": np.load(EXAMPLES / "shapes.npy")})
        )


def test_sanitize_points_at_the_line(cli):
    write("k.cl", SCALE.replace("x[get_global_id(0)]", "x[get_global_id(0) + 1]"))
    _, remarks = cli("run", "k.cl", *SCALING, "sanitize=true", status=1)
    assert remarks.startswith("kernel_fault: ") and re.search(r"^k\.cl:2:", remarks, re.MULTILINE)


@pytest.mark.parametrize(
    "words, message",
    [
        (["run", "gone.cl"], "gone.cl: No such file"),
        (["run", "k.cl", "x.npy"], "too many files"),
        (["run", "k.cl", "global=1", "global=2"], "'global' is repeated"),
        (["run", "k.cl", "-o", "y.xlsx"], "does not say what to write"),
        (["run", "k.cl", "-o", "gone/y.npy"], "no folder gone"),
        (["run", "broken.json"], "broken.json:2:1: not JSON"),
        (["run", "twice.json"], "twice.json: 'op' is repeated"),
        (["eval", "a", "+", "b"], "Put quotes"),
        (["put", "a", "fake.png"], "fake.png"),
        (["put", "a", "."], "Is a directory"),
        (["frobnicate"], "invalid choice"),
    ],
)
def test_mistakes_are_named_before_anything_runs(cli, daemon, words, message):
    files = {"k.cl": SCALE, "broken.json": '{"op":\n}', "twice.json": '{"op":1,"op":2}', "fake.png": "1,2"}
    for name, text in files.items():
        write(name, text)
    before = jobs_of(daemon, "limit=1")
    assert message in cli(*words, status=2)[1]
    assert jobs_of(daemon, "limit=1") == before


def test_several_daemons_are_compared(cli, daemon, start):
    other = start("--token", "t", token="t")
    daemon.put("a", np.array([1.0, np.nan, 3.0]))
    other.put("a", np.array([1.0, np.nan, 3.5]))
    job = ("run", "op=eval", "expr.all=a", "expr.first=a[0]", "--url", daemon.url, "--url", other.url)
    *_, first, second = cli(*job, "--token", "", "--token", "t")[0].splitlines()
    assert first.startswith(daemon.url) and first.endswith("first")
    assert second.startswith(other.url) and second.endswith("done    all: 1 of 3 differ, by up to 0.5")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        more = ("--url", f"127.0.0.1:{silent.getsockname()[1]}", "--url", daemon.url, "--json")
        answers = json.loads(cli(*job, *more, status=2)[0])
    assert [answer.get("error", {}).get("code") for answer in answers] == [
        None,
        "unauthorized",
        "client",
        None,
    ]
    assert answers[3]["differences"] == {}


def test_differences_lose_nothing():
    first = {
        "big": np.array([2**62, -(2**63)]),
        "zero": np.float32(0),
        "shape": np.ones(2),
        "mine": np.ones(1),
    }
    other = {"big": np.array([2**62 + 1, -(2**63)]), "zero": np.float32(-0.0), "shape": np.ones(3)}
    assert differences(first, other) == {
        "big": "1 of 2 differ, by up to 1",
        "zero": "1 of 1 differ, by up to 0",
        "shape": "float64[3], not float64[2]",
        "mine": "only one has it",
    }


def test_watch_follows_each_file(launch_cli):
    write("k.cl", '#include "k.h"\nkernel void k(global int* n) { *n += STEP; }\n')
    np.save("n.npy", np.zeros(1, np.int32))
    process = launch_cli(
        "run", "k.cl", "global=1", "args.n.inout=n.npy", "--watch", "--json", "-o", "out.npy"
    )

    def next_run():
        job = json.loads(process.stdout.readline())
        return job["error"]["code"] if "error" in job else job["outputs"]["n"]["data"]

    assert next_run() == "build_failed"
    write("new", "#define STEP 1\n").rename("k.h")
    assert next_run() == [1]
    np.save("new.npy", np.full(1, 10, np.int32))
    os.rename("new.npy", "n.npy")
    assert next_run() == [11]
    os.rename("k.cl", "k.cl~")
    assert next_run() == "client"
    os.rename("k.cl~", "k.cl")
    assert next_run() == [11]
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130


def test_a_long_job_shows_a_bar_and_ctrl_c_cancels_it(launch_cli, daemon):
    write("long.json", json.dumps(LONG_JOB))
    screen, terminal = pty.openpty()
    process = launch_cli("run", "long.json", "label=long", stderr=terminal)
    os.close(terminal)
    shown = b""
    while not re.search(rb"\rrunning \[[#-]+\] +\d+% \d+ s", shown):
        shown += os.read(screen, 1000)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    os.close(screen)
    wait_until(lambda: jobs_of(daemon, "label=long&status=cancelled"))


def test_publish_and_call(cli):
    write("k.cl", SCALE)
    x = 'args.x.input={"dtype":"float32","shape":["n"]}'
    fields = ("global=n", x, "args.y.out=n", "args.k.input.dtype=float32", "description=Scales")
    assert cli("publish", "scale", "k.cl", *fields)[0] == "scale(x: float32[n], k: float32)\n"
    assert re.search(r"^scale +x: .* Scales$", cli("ls", "--functions")[0], re.MULTILINE)
    write("x.csv", "a,b\n1,2\n3,4\n")
    assert cli("call", "scale", "x=x.csv", "x.column=b", "k=3")[0] == "y = [6.0 12.0]\n"
    cli("rm", "--functions", "scale")
    assert json.loads(cli("call", "scale", "--json", status=1)[0])["error"]["code"] == "not_found"
