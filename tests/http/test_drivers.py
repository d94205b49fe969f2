"""Drivers that are missing, odd or broken."""

import os

import pytest
from drivers import COMPILER_CRASH, COMPILER_HANG, DIRECT, LIBRARY, POCL, posing, vendors
from harness import wait_until
from unruly import unruly
from wire import paused, status_of

pytestmark = pytest.mark.pocl

ADD = {"op": "vector_add", "a": [1, 2, 3], "b": [10, 20, 30], "dtype": "int32"}


def adds(daemon, **changes):
    return daemon.run(**ADD | changes)["result"]["data"] == [11, 22, 33]


def device_names(daemon):
    return [device["name"] for device in daemon.get("/v1/devices").ok()["devices"]]


def complaints(daemon):
    findings = daemon.get("/v1/doctor").ok()["findings"]
    return "\n".join(finding["message"] for finding in findings if finding["level"] != "info")


def kernel(body, parameters="", **fields):
    return {"op": "kernel", "source": f"kernel void f({parameters}) {{ {body} }}", **fields}


@pytest.mark.parametrize(
    ("libraries", "cause"), [({}, "no .icd file"), ({"gone": "libgone.so.1"}, "libgone.so.1")]
)
def test_without_a_driver_the_daemon_explains(start, tmp_path, libraries, cause):
    daemon = start(env=vendors(tmp_path, **libraries))
    assert device_names(daemon) == []
    assert cause in daemon.post(ADD).problem(503, "no_device")["detail"]
    assert cause in complaints(daemon)
    assert daemon.stop() == 0


@pytest.mark.parametrize("fault", ["abort-when-listed", "hang-when-listed", "no-platform"])
def test_a_bad_driver_does_not_hide_the_next(start, tmp_path, fault):
    with start() as patient:  # so that no build has to meet the short timeout
        assert adds(patient)
    daemon = start("--timeout", 5, env=vendors(tmp_path, a=LIBRARY, b=POCL) | posing("mali-g610", [fault]))
    assert len(device_names(daemon)) == 1
    assert adds(daemon)
    assert LIBRARY.name in complaints(daemon)


@pytest.mark.parametrize(("faults", "way"), [([], "through the ICD loader"), (["no-icd"], "directly")])
def test_an_icd_file_may_name_a_library_that_is_no_icd(start, tmp_path, faults, way):
    daemon = start(env=vendors(tmp_path, mali=LIBRARY) | posing("mali-g610", faults))
    assert device_names(daemon) == ["Mali-G610"]
    assert adds(daemon)
    assert way in str(daemon.get("/v1/doctor").ok()["findings"])


@pytest.mark.parametrize(
    ("fault", "cause"), [("no-context", "clCreateContext"), ("idle-kernels", "wrong result")]
)
def test_a_listed_device_is_not_ready_until_a_kernel_has_run(start, tmp_path, fault, cause):
    daemon = start(env=vendors(tmp_path, mali=LIBRARY, pocl=POCL) | posing("mali-g610", [fault]))
    gpu, cpu = daemon.get("/v1/devices").ok()["devices"]
    assert (gpu["state"], cpu["default"]) == ("failed", True)
    assert cause in complaints(daemon)
    assert {"enumerate", "create_context", "create_queue"} <= {stage["name"] for stage in cpu["startup"]}


def test_an_old_device_is_described_as_it_is_and_lacks_what_it_lacks(start):
    daemon = start(*DIRECT, env=posing("adreno-320"))
    device = daemon.device()
    limits = [
        device[name] for name in ("type", "max_work_group_size", "local_memory", "max_allocation", "fp64")
    ]
    assert limits == ["gpu", 256, 8192, 128 * 2**20, False]
    for missing in ("double", "long"):
        assert missing in daemon.post(kernel(f"{missing} x;")).problem(422, "build_failed")["build_log"]
    args = [{"inout": [1e-38], "dtype": "float32"}]
    halved = daemon.run(**kernel("x[0] *= 0.5f;", "global float* x", args=args) | {"global": 1})
    assert halved["outputs"]["0"]["data"] == [0]  # it flushes denormals


def test_a_mali_prints_through_its_callback(start):
    daemon = start(*DIRECT, env=posing("mali-g610"))
    assert daemon.run(**kernel('printf("%d\\n", 42);', repeat=3))["stdout"] == "42\n"


def test_a_kernel_without_parameters_builds_where_argument_info_breaks_it(start):
    daemon = start(*DIRECT, env=posing(faults=["argument-info-needs-parameters"]))
    assert daemon.run(**kernel('printf("hello");', rebuild=True))["stdout"] == "hello"


def test_a_refused_launch_is_invalid_and_a_failed_event_is_never_a_result(start):
    daemon = start(*DIRECT, env=posing(refuse_local=24, fail_local=40))
    refused = daemon.post(ADD | {"local": 24}).problem(422, "invalid")
    assert refused["opencl_error"] == "CL_OUT_OF_RESOURCES"
    assert daemon.device()["restarts"] == 0
    for changes in ({}, {"repeat": 3, "keep": False}):
        failed = daemon.post(ADD | {"local": 40} | changes).problem(422, "crashed")
        assert failed["opencl_error"] == "CL_OUT_OF_RESOURCES"
    assert adds(daemon)
    assert daemon.device()["restarts"] == 2


@pytest.mark.parametrize(("marker", "code"), [(COMPILER_CRASH, "crashed"), (COMPILER_HANG, "timed_out")])
def test_a_compiler_that_crashes_or_hangs_fails_only_its_job(start, marker, code):
    daemon = start(*DIRECT, env=posing())
    assert "build" in daemon.post(kernel(f"/* {marker} */", timeout=1)).problem(422, code)["detail"]
    assert adds(daemon)


def test_a_wild_clock_cannot_put_a_stage_outside_its_job(start):
    daemon = start(*DIRECT, env=posing(faults=["wild-clock"]))
    for _ in range(20):
        profile = daemon.run(**ADD, repeat=3)["profile"]
        assert 0 <= profile["kernel_min_us"] <= profile["kernel_max_us"] <= profile["total_us"]
        for stage in profile["stages"]:
            assert (
                0
                <= stage["start_us"]
                <= stage["start_us"] + stage["duration_us"]
                <= profile["total_us"] + 0.2
            )


def test_jobs_leave_no_descriptors_behind(start):
    daemon = start()
    large = {"a": {"generate": "range", "n": 100_000}, "b": 1}
    assert adds(daemon)
    descriptors = f"/proc/{daemon.workers()[0]}/fd"
    before = len(os.listdir(descriptors))
    for _ in range(100):
        assert adds(daemon)
        daemon.run(**ADD | large)
    wait_until(lambda: len(os.listdir(descriptors)) <= before)


def test_a_worker_is_replaced_after_a_thousand_builds(start):
    daemon = start()
    at_once_refused = kernel("", options="-cl-no-such-option")
    for _ in range(999):
        daemon.post(at_once_refused).problem(422, "build_failed")
    assert daemon.device()["restarts"] == 0
    daemon.post(at_once_refused).problem(422, "build_failed")
    wait_until(lambda: daemon.device()["restarts"] == 1)
    daemon.run(**unruly())


def test_a_worker_that_never_rests_is_replaced_after_two_thousand_builds(start):
    daemon = start("--timeout", 1000, "--max-queue", 3000)
    spin = kernel("volatile int spin = on; while (spin) {}", "int on")
    daemon.run(**spin, args={"on": 0})
    with paused(daemon):
        daemon.submit(**kernel("typo"))  # the other builds wait for this one, until the spin has begun
        for _ in range(2000):
            daemon.submit(**kernel("", options="-cl-no-such-option"))
        spinning = daemon.submit(**spin, args={"on": 1})
    try:
        wait_until(lambda: daemon.device()["restarts"] > 0)
        assert status_of(daemon, spinning) in ("queued", "running")
    finally:
        daemon.delete(f"/v1/jobs/{spinning}")


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("job", "launches"),
    [
        ({"op": "vector_add", "a": [1, 2], "b": [3, 4]}, 1),
        ({"op": "sum", "a": {"generate": "range", "n": 1000}}, 2),
        ({"op": "argmax", "a": [1, 2], "repeat": 2}, 3),
        (unruly(), 1),
    ],
)
def test_a_lost_launch_is_never_a_result(start, tmp_path, job, launches):
    dropping = tmp_path / "dropping"
    daemon = start(*DIRECT, env=posing("mali-g610", dropping=dropping))
    for surviving in range(launches):
        daemon.run(**job)
        dropping.write_text(str(surviving))
        problem = daemon.post(job | {"store": "lost"}).problem(422, "crashed")
        assert "did not run to its end" in problem["detail"]
        assert wait_until(lambda: {daemon.device()["state"]} - {"restarting"}) == {"ready"}
    daemon.get("/v1/arrays/lost").problem(404, "not_found")


@pytest.mark.pocl
@pytest.mark.parametrize("limit", [32, 128])
def test_arrays_are_generated_where_kernels_take_only_small_groups(start, limit):
    # A saved program keeps its kernels' limits, so each limit needs a driver of its own.
    daemon = start(*DIRECT, env=posing("mali-g610", kernel_work_group=limit, driver_version=f"1.{limit}"))
    generated = {"generate": "range", "n": 1000}
    assert daemon.run(op="sum", a=generated, dtype="int32")["result"]["data"] == 499_500
    assert daemon.run(**unruly(x=generated))["outputs"]["y"]["data"] == [1, 0, 0, 0]
