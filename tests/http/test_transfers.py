"""Arrays reach each kind of device, and come back, whole and by the way that suits it."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from contract import check_response
from drivers import DIRECT, posing
from harness import SHARED_CACHE, Daemon, wait_until

MIB = 2**20
COPY = (
    "kernel void copy(global const uchar* x, global uchar* y) { size_t i = get_global_id(0); y[i] += x[i]; }"
)
POKE = "kernel void poke(global uchar* x, int at) { x[at] += 1; }"


@pytest.fixture(
    scope="module",
    params=["default", *(pytest.param(pose, marks=pytest.mark.pocl) for pose in ("discrete", "adreno-320"))],
)
def each_kind(request):
    """The machine's own device, one behind a bus, and one that shares the host's memory and is OpenCL 1.1."""
    flags, env = ((), {}) if request.param == "default" else (DIRECT, posing(request.param))
    with Daemon(*flags, cache_dir=SHARED_CACHE, env=env, check=check_response) as daemon:
        yield daemon


def noise(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, count, dtype=np.uint8)


def stages(job):
    return [stage["name"] for stage in job["profile"]["stages"]]


def add_to_stored(daemon, name, expected):
    job = daemon.run(op="vector_add", a={"array": name}, b=1)
    assert np.array_equal(daemon.get(job["result"]["url"] + "?format=npy").array(), expected + 1)
    return job


# Around the largest block in a message, the largest plain transfer, a pinned chunk and a mapping.
@pytest.mark.parametrize("count", [1, 65536, 65537, 262144, 262145, 4 * MIB, 4 * MIB + 1, 37 * MIB + 3])
def test_every_size_goes_there_and_back(each_kind, count):
    a, b = noise(count, 1), noise(count, 2)
    assert np.array_equal(each_kind.compute(op="vector_add", a=a, b=b), a + b)


@pytest.mark.parametrize("count", [100, 5 * MIB])
def test_a_stored_array_is_uploaded_once_and_a_replaced_one_is_not_remembered(each_kind, count):
    for seed in (1, 2):
        values = noise(count, seed)
        each_kind.put("kept", values)
        add_to_stored(each_kind, "kept", values)
        twice = each_kind.run(op="vector_add", a={"array": "kept"}, b={"array": "kept"})
        assert "upload" not in stages(twice)
        assert np.array_equal(each_kind.get(twice["result"]["url"] + "?format=npy").array(), values + values)


@pytest.mark.parametrize(("count", "repeat"), [(1000, 300), (5 * MIB + 1, 2)])
def test_each_pass_of_a_users_kernel_starts_from_zeros_and_its_input(each_kind, count, repeat):
    values = noise(count)
    each_kind.put("input", values)
    source = COPY.replace("y[i] += x[i];", "y[i] += x[i]; ((global uchar*)x)[i] = 9;")
    args = [{"in": {"array": "input"}, "dtype": "uint8"}, {"out": count, "dtype": "uint8"}]
    job = {"op": "kernel", "source": source, "global": count, "local": 1, "args": args, "repeat": repeat}
    assert np.array_equal(each_kind.post(job, "?format=npy").array(), values)


@pytest.mark.parametrize(
    ("size", "at", "words"),
    [(5, 5, "1 byte past the end"), (0, 0, "1 byte past the end"), (300_001, -3, "3 bytes before the start")],
)
def test_guard_bands_begin_at_the_next_byte(each_kind, size, at, words):
    args = [{"out": size, "dtype": "uint8"}, {"value": at, "dtype": "int32"}]
    problem = each_kind.post({"op": "kernel", "source": POKE, "global": 1, "args": args})
    assert words in problem.problem(422, "out_of_bounds")["detail"]


@pytest.mark.parametrize("count", [1024, MIB])
def test_stages_follow_each_other_within_the_job(each_kind, count):
    profile = each_kind.form({"op": "vector_add", "a": noise(count), "b": noise(count), "repeat": 5}).ok()[
        "profile"
    ]
    by_name = {stage["name"]: stage for stage in profile["stages"]}
    ordered = [by_name[name] for name in ("allocate", "upload", "kernel", "download") if name in by_name]
    rounding = 0.2
    for earlier, later in pairwise([*ordered, {"start_us": profile["total_us"]}]):
        assert 0 <= earlier["start_us"] + earlier["duration_us"] <= later["start_us"] + rounding
    assert by_name["kernel"]["duration_us"] >= 4 * profile["kernel_min_us"] > 0


def traced(trace, least=MIB):
    """The kinds of large allocations and transfers that the driver has seen."""
    lines = (line.split() for line in trace.read_text().splitlines())
    return {kind for kind, size in lines if int(size) >= least} - {"release"}


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("pose", "expected"),
    [
        ("", {"borrow", "map-read"}),
        ("adreno-320", {"allocate", "map-write", "map-read"}),
        ("discrete", {"allocate", "map-write", "write-pinned", "read-pinned"}),
    ],
)
def test_each_kind_of_device_gets_its_own_transport(start, tmp_path, pose, expected):
    daemon = start(*DIRECT, env=posing(pose, trace=tmp_path / "trace"))
    job = daemon.form({"op": "vector_add", "a": noise(8 * MIB), "b": 1}).ok()
    assert traced(tmp_path / "trace") == expected
    assert ("upload" in stages(job)) == bool(pose)


@pytest.mark.pocl
@pytest.mark.parametrize("memory", [{"memory": 32 * MIB}, {"memory": 64 * MIB, "memory_taken": 34 * MIB}])
def test_the_oldest_copies_are_evicted_when_the_device_is_full(start, memory):
    daemon = start(*DIRECT, env=posing("discrete", **memory))
    arrays = {f"part{seed}": noise(4 * MIB, seed) for seed in range(9)}
    for name, values in arrays.items():
        daemon.put(name, values)
        add_to_stored(daemon, name, values)
    assert "upload" not in stages(add_to_stored(daemon, "part8", arrays["part8"]))
    assert "upload" in stages(add_to_stored(daemon, "part0", arrays["part0"]))
    assert daemon.device()["restarts"] == 0


@pytest.mark.pocl
def test_a_full_device_refuses_the_job_and_serves_the_next(start):
    daemon = start(*DIRECT, env=posing("discrete", memory=64 * MIB, memory_taken=60 * MIB))
    args = {"x": {"out": 8 * MIB}, "at": 0}
    problem = daemon.post({"op": "kernel", "source": POKE, "global": 1, "args": args}).problem(
        507, "out_of_memory"
    )
    assert problem["opencl_error"] == "CL_MEM_OBJECT_ALLOCATION_FAILURE"
    assert daemon.compute(op="vector_add", a=np.uint8([1, 2]), b=1).tolist() == [2, 3]
    assert daemon.device()["restarts"] == 0


@pytest.mark.pocl
def test_a_deleted_array_leaves_the_device(start, tmp_path):
    trace = tmp_path / "trace"
    daemon = start(*DIRECT, env=posing("discrete", trace=trace))
    values = noise(3 * MIB)
    daemon.put("brief", values)
    add_to_stored(daemon, "brief", values)
    daemon.delete("/v1/arrays/brief")
    wait_until(lambda: trace.read_text().count(f"release {3 * MIB}\n") == 2)  # it, and the result's buffer


@pytest.mark.pocl
def test_a_worker_maps_stored_arrays_read_only_and_nothing_else(start):
    daemon = start()
    values = noise(MIB)
    daemon.put("brief", values)
    add_to_stored(daemon, "brief", values)
    maps = Path(f"/proc/{daemon.workers()[0]}/maps")

    def permissions():
        return [line.split()[1] for line in maps.read_text().splitlines() if "clserve-array" in line]

    wait_until(lambda: permissions() == ["r--s"])
    daemon.delete("/v1/arrays/brief")
    wait_until(lambda: permissions() == [])
