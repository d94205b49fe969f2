"""The built-ins in their GPU shape, on devices that the test driver poses as."""

import numpy as np
import pytest
from drivers import DIRECT, posing
from judges import awkward_length, check, check_addition, hostile

pytestmark = pytest.mark.pocl


def check_some(daemon, ops, dtype, times, longest=70_000, **fields):
    rng = np.random.default_rng(9)
    for n in [longest, *(awkward_length(rng, longest) for _ in range(times - 1))]:
        a = hostile(rng, dtype, n)
        for op in ops:
            check(daemon, op, a, **fields)


def check_generated(daemon, dtype):
    for generator in ({"generate": "random", "seed": 3}, {"generate": "range", "start": 5, "step": 3}):
        job = daemon.run(op="vector_add", a={**generator, "n": 5000}, b=0, dtype=dtype, verify=True)
        assert job["verification"]["passed"]


def test_a_mali_gives_the_same_bits_without_fp64(start):
    daemon = start(*DIRECT, env=posing("mali-g610"))
    assert not daemon.device()["fp64"]
    check_addition(daemon, np.random.default_rng(10), "float64", 100_000)
    check_generated(daemon, "float64")
    for dtype in ("float16", "float32", "float64"):
        check_some(daemon, ["sum", "mean"], dtype, 200)
    check_some(daemon, ["sum"], "float64", 5, exact=False)
    check_some(daemon, ["sum", "min", "argmax"], "int64", 20)
    check_some(daemon, ["min", "max", "argmin", "argmax"], "float64", 40)


@pytest.mark.parametrize("local", [6, 1000])
def test_any_local_fits_a_gpus_local_memory(start, local):
    daemon = start(*DIRECT, "--timeout", 300, env=posing("mali-g610"))
    check_some(daemon, ["sum"], "float64", 20, 300_000, local=local)
    check_some(daemon, ["argmin"], "int8", 20, 300_000, local=local)


def test_many_groups_are_merged_on_the_device(start):
    daemon = start(*DIRECT, env=posing("mali-g610"))
    assert daemon.run(op="sum", a=[0.5] * 5000, local=1)["profile"]["global"][0] > 600
    check_some(daemon, ["sum"], "float64", 60, local=1)


def test_an_adreno_keeps_denormals(start):
    daemon = start(*DIRECT, env=posing("adreno-830"))
    check_addition(daemon, np.random.default_rng(11), "float32", 100_000)
    check_addition(daemon, np.random.default_rng(11), "float16", 100_000)
    check_some(daemon, ["sum", "min"], "float32", 60)
    assert daemon.run(op="sum", a=[1e-45] * 3, dtype="float32")["result"]["data"] == 4e-45


def test_an_old_adreno_does_what_needs_no_int64(start):
    daemon = start(*DIRECT, env=posing("adreno-320"))
    assert not {"int64", "uint64", "float64"} & set(daemon.device()["dtypes"])
    check_addition(daemon, np.random.default_rng(12), "float32", 5000)
    check_some(daemon, ["max", "argmin"], "float32", 30)
    check_some(daemon, ["sum", "mean"], "int32", 30)
    check_some(daemon, ["sum"], "uint8", 10, local=256)
    check_generated(daemon, "float32")
    assert daemon.run(op="sum", a=[0.5, 2], dtype="float32", exact=False)["result"]["data"] == 2.5

    # Past its largest buffer.
    ones = {"generate": "fill", "n": 2**25 + 9, "value": 1}
    assert daemon.run(op="sum", a=ones, dtype="int32")["result"]["data"] == 2**25 + 9

    for job in ({"op": "min", "a": [1]}, {"op": "sum", "a": [1], "dtype": "float32"}):
        assert "Set dtype" in daemon.post(job).problem(422, "invalid")["detail"]


@pytest.mark.parametrize("pose", ["adreno-320", "minimal"])
def test_an_embedded_device_adds_float16s_as_ieee_754_does(start, pose):
    check_addition(start(*DIRECT, env=posing(pose)), np.random.default_rng(13), "float16", 100_000)


def test_the_least_device_that_opencl_allows_gives_the_same_bits(start):
    daemon = start(*DIRECT, env=posing("minimal"))
    check_addition(daemon, np.random.default_rng(14), "float32", 100_000)
    for dtype in ("float16", "float32", "float64"):
        check_some(daemon, ["sum"], dtype, 100)
    denormals = {"op": "sum", "a": [1e-5] * 100, "dtype": "float16"}
    assert daemon.run(**denormals, exact=False, verify=True)["verification"]["passed"]
