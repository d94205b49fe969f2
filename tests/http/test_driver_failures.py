"""Any call of the driver may fail. The job then says so, and the next one is right."""

import itertools

import numpy as np
import pytest
from drivers import DIRECT, posing

pytestmark = pytest.mark.pocl

ALLOCATION_FAILURE, OUT_OF_RESOURCES, OUT_OF_HOST_MEMORY = -4, -5, -6
NAMES = {-4: "CL_MEM_OBJECT_ALLOCATION_FAILURE", -5: "CL_OUT_OF_RESOURCES", -6: "CL_OUT_OF_HOST_MEMORY"}

SMALL = np.arange(100, dtype="int32")
LARGE = np.arange(100_000, dtype="int32")  # past the plain transfers
INCREMENT = (
    "kernel void f(global const int* x, global int* y) { y[get_global_id(0)] = x[get_global_id(0)] + 1; }"
)


def built_in(a):
    return {"op": "vector_add", "a": a, "b": 1}


def users_kernel(a):
    return {
        "op": "kernel",
        "source": INCREMENT,
        "global": a.size,
        "local": 1,
        "args.x": a,
        "args.y.out": a.size,
    }


class Failing:
    """A daemon whose driver fails on request."""

    def __init__(self, start, folder, pose, **options):
        self.request = folder / "failure"
        self.daemon = start(*DIRECT, env=posing(pose, failure=self.request), **options)
        self.daemon.check = None  # which takes every 500 for a bug of ours

    def attempt(self, job, call, status, passes=0):
        """The response to a job in which `call` fails after so many passes; None if there are fewer."""
        self.request.write_text(f"{call} {status} {passes}")
        response = self.daemon.form(job, "?format=npy")
        if not self.request.exists():
            return response
        self.request.unlink()
        return None

    def check(self, job, a):
        assert np.array_equal(self.daemon.compute(**job), a + 1)


@pytest.mark.parametrize(
    ("pose", "make"), [("", built_in), ("mali-g610", users_kernel), ("discrete", built_in)]
)
@pytest.mark.parametrize(
    "status", [OUT_OF_HOST_MEMORY, pytest.param(OUT_OF_RESOURCES, marks=pytest.mark.slow)]
)
def test_each_call_of_a_run_fails_in_turn(start, tmp_path, pose, make, status):
    with start(*DIRECT, env=posing(pose)) as first:  # saves the program, or every new worker would build it
        first.compute(**make(LARGE))
    failing = Failing(start, tmp_path, pose)
    calls = ["CreateBuffer", "CreateSubBuffer", "SetKernelArg", "Flush", "Finish", "WaitForEvents"]
    calls += [f"Enqueue{what}Buffer" for what in ("Write", "Read", "Copy", "Map")]
    calls += ["EnqueueNDRangeKernel", "EnqueueUnmapMemObject", "GetEventInfo", "GetEventProfilingInfo"]
    failures = 0
    for call in calls:
        for passes in itertools.count():
            a = LARGE + failures  # so that no earlier result passes for this one
            failing.check(make(a - 1), a - 1)
            response = failing.attempt(make(a), f"cl{call}", status, passes)
            if response is None:
                break
            failures += 1
            if response.status == 200:  # an allocation is tried twice
                assert np.array_equal(response.array(), a + 1), (call, passes)
            else:
                assert response.json()["opencl_error"] == NAMES[status], (call, passes)
                assert status != OUT_OF_HOST_MEMORY or response.status == 507, (call, passes)
    assert failures >= 15


@pytest.mark.parametrize("call", ["clFinish", "clEnqueueUnmapMemObject"])
def test_a_worker_whose_queue_is_in_doubt_is_replaced(start, tmp_path, call):
    failing = Failing(start, tmp_path, "mali-g610")
    failing.attempt(built_in(LARGE), call, OUT_OF_HOST_MEMORY).problem(507, "out_of_memory")
    failing.check(built_in(LARGE), LARGE)
    assert failing.daemon.device()["restarts"] == 1


def test_a_command_that_runs_short_of_memory_ends_its_context(start):
    daemon = start(*DIRECT, env=posing(faults=["events-run-short"], fail_local=40))
    problem = daemon.form({**built_in(SMALL), "local": 40}).problem(507, "out_of_memory")
    assert problem["opencl_error"] == NAMES[ALLOCATION_FAILURE]
    assert np.array_equal(daemon.compute(**built_in(SMALL)), SMALL + 1)
    assert daemon.device()["restarts"] == 1


@pytest.mark.parametrize("status", [ALLOCATION_FAILURE, OUT_OF_RESOURCES])
def test_a_buffer_that_is_refused_at_its_first_use_is_tried_again(start, tmp_path, status):
    failing = Failing(start, tmp_path, "discrete")
    assert np.array_equal(failing.attempt(built_in(SMALL), "clEnqueueWriteBuffer", status).array(), SMALL + 1)
    assert failing.daemon.device()["restarts"] == 0


def test_a_buffer_whose_first_use_fails_in_the_queue_ends_its_context(start, tmp_path):
    failing = Failing(start, tmp_path, "discrete")
    failing.attempt(built_in(SMALL), "clWaitForEvents", ALLOCATION_FAILURE).problem(507, "out_of_memory")
    failing.check(built_in(SMALL), SMALL)
    assert failing.daemon.device()["restarts"] == 1


def test_a_passing_shortage_does_not_cost_a_kernel_its_signature(start, tmp_path):
    failing = Failing(start, tmp_path, "", cache_dir=tmp_path)
    job = {**users_kernel(SMALL), "rebuild": True}
    failing.attempt(job, "clGetKernelArgInfo", OUT_OF_HOST_MEMORY).problem(507, "out_of_memory")
    failing.check(users_kernel(SMALL), SMALL)


def test_a_driver_without_a_compiler_is_named_as_such(start, tmp_path):
    daemon = start(*DIRECT, cache_dir=tmp_path, env=posing(faults=["no-compiler"]))
    assert "has no compiler" in daemon.form(built_in(SMALL)).problem(503, "no_device")["detail"]
