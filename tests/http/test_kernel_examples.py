"""The scripts in examples/kernels and the commands in docs/kernels.md, run as a user would."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from contract import is_described
from harness import ROOT
from pictures import pixels_of

EXAMPLES = ROOT / "examples/kernels"
SUMS = {
    "add_floats": 3 * np.arange(2**20, dtype=np.float32),
    "add_bounded": 3 * np.arange(1024, dtype=np.float32),
    "add_lanes": 3 * np.arange(1024, dtype=np.float32) + np.float32(0.5),
    "add_integers": 2 * np.arange(10000, dtype=np.uint32),
}


def printed_by(daemon, name):
    environment = {**os.environ, "CLSERVE_URL": daemon.url, "no_proxy": "127.0.0.1"}
    return subprocess.check_output([EXAMPLES / f"{name}.sh"], env=environment, timeout=300)


def example(daemon, name):
    return json.loads(printed_by(daemon, name))


def output(daemon, job, name):
    return daemon.get(job["outputs"][name]["url"] + "?format=npy").array()


def test_every_example_is_tested_here():
    tested = {*SUMS, "hello", "typo", "race", "tree_sum", "matmul"}
    tested |= {"heat", "jacobi", "two_pass_sum", "bitonic", "edges", "particles"}
    assert (
        {path.stem for path in EXAMPLES.glob("*.sh")}
        == {path.stem for path in EXAMPLES.glob("*.cl")}
        == tested
    )


@pytest.mark.parametrize("name", SUMS)
def test_additions(daemon, name):
    job = example(daemon, name)
    assert job["verification"]["passed"]
    assert job["verification"]["max_abs_err"] == job["verification"]["mean_abs_err"] == 0
    assert job["outputs"]["c"]["head"] == SUMS[name][:8].tolist()
    np.testing.assert_array_equal(output(daemon, job, "c"), SUMS[name], strict=True)
    assert job["profile"]["bytes"] == 3 * SUMS[name].nbytes
    assert {"kernel", "download", "verify"} <= {stage["name"] for stage in job["profile"]["stages"]}


def test_hello(daemon):
    assert example(daemon, "hello")["stdout"] == "Hello from work-item 0!\n"


def test_typo(daemon):
    problem = example(daemon, "typo")
    assert (problem["code"], problem["diagnostics"][0]["line"]) == ("build_failed", 4)


def test_tree_sum(daemon):
    assert example(daemon, "tree_sum")["outputs"]["sums"]["data"] == [128] * 8


@pytest.mark.pocl
def test_race(daemon):
    problem = example(daemon, "race")
    assert (problem["code"], problem["field"]) == ("kernel_fault", "args.scratch")
    lines = (EXAMPLES / "race.cl").read_text().splitlines()
    assert "+= scratch[me + stride]" in lines[problem["diagnostics"][0]["line"] - 1]


def sent(name):
    return json.loads((EXAMPLES / f"{name}.json").read_text())


def test_each_job_file_is_as_openapi_describes():
    names = [path.stem for path in EXAMPLES.glob("*.json")]
    assert names and all(is_described("JobRequest", sent(name)) for name in names)


def test_matmul(daemon):
    job = example(daemon, "matmul")
    candidates = job["report"]["candidates"]
    assert [each["local"] for each in candidates] == [[16, 16], [16, 8], [16, 4]]
    for each in candidates:
        assert each["gflops"] == pytest.approx(2 * 200**3 / each["kernel_us"] / 1000, rel=0.01)
    assert job["report"]["best"] in candidates
    assert job["verification"]["passed"]
    a, b = (
        daemon.compute(op="vector_add", a=sent("matmul")["args"][name], b=0).reshape(200, 200)
        for name in "ab"
    )
    np.testing.assert_allclose(output(daemon, job, "c"), a.astype(float) @ b.astype(float), rtol=1e-5)


def test_heat(daemon):
    u = np.zeros((128, 128))
    u[49:80, 49:80] = 100
    for _ in range(500):
        u[1:-1, 1:-1] += 0.2 * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1] - 4 * u[1:-1, 1:-1])
    np.testing.assert_allclose(output(daemon, example(daemon, "heat"), "u"), u, rtol=1e-4, atol=1e-9)


def test_jacobi(daemon):
    job, args = example(daemon, "jacobi"), sent("jacobi")["args"]
    np.testing.assert_allclose(job["outputs"]["x"]["data"], np.linalg.solve(args["a"], args["b"]), rtol=1e-6)
    assert job["profile"]["steps"][0]["met"]


def test_two_pass_sum(daemon):
    job = example(daemon, "two_pass_sum")
    assert job["outputs"]["total"]["data"] == [np.arange(50000).sum()]
    assert ["kernel_us" in each for each in job["report"]["candidates"]] == [True, True]


def test_bitonic(daemon):
    keys = daemon.compute(op="vector_add", a=sent("bitonic")["args"]["keys"]["inout"], b=0)
    np.testing.assert_array_equal(output(daemon, example(daemon, "bitonic"), "keys"), np.sort(keys))


def test_particles(daemon):
    seconds, fallen = 2, 8 * 0.25**2 * sum(range(9))
    places = [[0, 0, 100 - fallen], [3 * seconds, 0, 50 + 5 * seconds - fallen]]
    assert example(daemon, "particles")["outputs"]["places"]["data"] == places


def test_edges(daemon):
    def filtered(picture, weights):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture, 1, "edge"), (3, 3))
        return (windows * weights).sum(axis=(2, 3))

    grey = np.load(EXAMPLES / "shapes.npy") / 255 @ [0.299, 0.587, 0.114]
    soft = filtered(grey, np.outer([1, 2, 1], [1, 2, 1]) / 16)
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    edges = 255 * np.hypot(filtered(soft, sobel), filtered(soft, sobel.T)).clip(0, 1)
    np.testing.assert_allclose(pixels_of(printed_by(daemon, "edges")), edges, atol=0.6)


def holds(whole, part):
    """Whether `whole` is `part`, but for further fields."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) >= len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.pocl
def test_the_tutorial_gives_the_answers_that_it_shows(daemon):
    steps = re.findall(r"```sh\n(.*?)\n# (.*?)\n```", (ROOT / "docs/kernels.md").read_text(), re.DOTALL)
    assert len(steps) >= 5
    for command, shown in steps:
        here = command.replace("localhost:8642", f"-sS --noproxy 127.0.0.1 {daemon.url}")
        answer = json.loads(subprocess.check_output(["sh", "-c", here], cwd=EXAMPLES, timeout=300))
        assert holds(answer, json.loads(shown)), (command, answer)
