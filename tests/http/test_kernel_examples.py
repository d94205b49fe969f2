"""The scripts in examples/kernels and the commands in docs/kernels.md, run as a user would."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from harness import ROOT

EXAMPLES = ROOT / "examples/kernels"
SUMS = {
    "add_floats": 3 * np.arange(2**20, dtype=np.float32),
    "add_bounded": 3 * np.arange(1024, dtype=np.float32),
    "add_lanes": 3 * np.arange(1024, dtype=np.float32) + np.float32(0.5),
    "add_integers": 2 * np.arange(10000, dtype=np.uint32),
}


def example(daemon, name):
    environment = {**os.environ, "CLSERVE_URL": daemon.url, "no_proxy": "127.0.0.1"}
    return json.loads(subprocess.check_output([EXAMPLES / f"{name}.sh"], env=environment, timeout=300))


def output(daemon, job, name):
    return daemon.get(job["outputs"][name]["url"] + "?format=npy").array()


def test_every_example_is_tested_here():
    tested = {*SUMS, "hello", "typo", "tree_sum", "matmul"}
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


def test_matmul(daemon):
    job = example(daemon, "matmul")
    candidates = job["report"]["candidates"]
    assert [each["local"] for each in candidates if "kernel_us" in each] == [[4, 4], [8, 8], [16, 16]]
    assert job["report"]["best"] in candidates
    assert job["verification"]["passed"]

    def random_matrix(seed):
        values = daemon.compute(op="vector_add", a={"generate": "random", "n": 40000, "seed": seed}, b=0)
        return values.reshape(200, 200).astype(np.float64)

    np.testing.assert_allclose(output(daemon, job, "c"), random_matrix(1) @ random_matrix(2), rtol=1e-5)


def holds(whole, part):
    """Whether `whole` is `part`, but for further fields."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) >= len(part) and all(map(holds, whole, part))
    return whole == part


def test_the_tutorial_gives_the_answers_that_it_shows(daemon):
    steps = re.findall(r"```sh\n(.*?)\n# (.*?)\n```", (ROOT / "docs/kernels.md").read_text(), re.DOTALL)
    assert len(steps) >= 5
    for command, shown in steps:
        here = command.replace("localhost:8642", f"-sS --noproxy 127.0.0.1 {daemon.url}")
        answer = json.loads(subprocess.check_output(["sh", "-c", here], cwd=EXAMPLES, timeout=300))
        assert holds(answer, json.loads(shown)), (command, answer)
