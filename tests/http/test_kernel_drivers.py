"""A user's kernel on drivers that lack something, or whose compiler fails."""

import pytest
from drivers import COMPILER_CRASH, COMPILER_HANG, DIRECT, posing

pytestmark = pytest.mark.pocl

SHIFT = """
kernel void shift(global const float4* x, global float4* y, local float4* scratch, float4 by, uint n) {
  scratch[0] = x[0] + by;
  y[0] = scratch[0] * (float)n;
}"""
BY_POSITION = [
    {"in": [1, 2, 3, 4], "dtype": "float32"},
    {"out": 4, "dtype": "float32"},
    {"local": 4, "dtype": "float32"},
    {"value": [10, 20, 30, 40], "dtype": "float32"},
    {"value": 2, "dtype": "uint32"},
]


def job(source, args=None, **fields):
    return {"op": "kernel", "source": source, "global": 1, "args": args or {}, **fields}


def test_a_driver_without_signatures_takes_arguments_by_position(start):
    daemon = start(*DIRECT, env=posing("adreno-320"))
    assert daemon.run(**job(SHIFT, BY_POSITION))["outputs"]["1"]["data"] == [22, 44, 66, 88]

    def refusal(args):
        return daemon.post(job(SHIFT, args)).problem(422, "invalid")["detail"]

    assert "as a list" in refusal({"n": 2})
    assert "5 in all" in refusal(BY_POSITION[:4])
    assert "dtype" in refusal([*BY_POSITION[:4], {"value": 2}])
    assert "64-bit" in refusal([*BY_POSITION[:4], {"value": 2, "dtype": "int64"}])
    assert "8192" in refusal([*BY_POSITION[:2], {"local": 2052, "dtype": "float32"}, *BY_POSITION[3:]])
    assert "argument 4" in refusal([*BY_POSITION[:4], {"value": 2, "dtype": "uint8"}])


def test_a_device_without_fp64_says_so_and_still_resolves_typedefs(start):
    daemon = start(*DIRECT, env=posing("mali-g610"))
    source = "typedef REAL real; kernel void k(global real* x) { x[0] = 1; }"
    args = {"x": {"out": 1}}
    assert daemon.run(**job(source, args, options="-DREAL=float"))["outputs"]["x"]["dtype"] == "float32"
    assert (
        "no fp64"
        in daemon.post(job(source, args, options="-DREAL=double")).problem(422, "build_failed")["detail"]
    )


def test_a_compiler_that_crashes_or_hangs_fails_only_that_job(start):
    daemon = start(*DIRECT, env=posing())
    good = job(SHIFT, BY_POSITION)
    daemon.run(**good)
    assert "build" in daemon.post(job(f"// {COMPILER_CRASH}")).problem(422, "crashed")["detail"]
    daemon.run(**good)
    hanging = daemon.submit(**job(f"// {COMPILER_HANG}", timeout=1))
    daemon.run(**good)
    assert daemon.wait(hanging)["error"]["code"] == "timed_out"
    daemon.run(**good)


def test_a_sweep_goes_on_past_a_refused_and_a_failed_launch(start):
    daemon = start(*DIRECT, env=posing(refuse_local=2, fail_local=4))
    request = job("kernel void k(global int* y) { y[get_global_id(0)] = 1; }", {"y": {"out": 8}})
    report = daemon.run(**request | {"global": 8}, sweep={"local": [2, 4, 8]})["report"]
    assert [each.get("error", {}).get("code") for each in report["candidates"]] == [
        "invalid",
        "crashed",
        None,
    ]
