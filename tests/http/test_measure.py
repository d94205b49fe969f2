"""`op: benchmark` and `op: tune`."""

import math

import numpy as np
import pytest
from drivers import DIRECT, posing
from harness import POCL_CACHE, SHARED_CACHE, wait_until
from tuning_files import write_winners

OPS = ["vector_add", "sum", "mean", "min", "max", "argmin", "argmax"]
SMALL = ("--max-memory", "32MiB")
ADD = {"op": "vector_add", "a": [1, 2, 3], "b": [10, 20, 30], "dtype": "float32"}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache folder with no tuning in it, which shares the other tests' programs."""
    monkeypatch.setenv("POCL_CACHE_DIR", str(POCL_CACHE["POCL_CACHE_DIR"]))
    (SHARED_CACHE / "programs").mkdir(parents=True, exist_ok=True)
    folder = tmp_path / "cache"
    folder.mkdir()
    (folder / "programs").symlink_to(SHARED_CACHE / "programs")
    return folder


def check_built_ins(daemon, n):
    """Their float32 results against NumPy's. Gives each one's work-group size."""
    a, b = np.random.default_rng(n).integers(-(2**23), 2**23, (2, n)).astype(np.float32)
    total = math.fsum(a)  # exact, since they are whole numbers
    expected = [a + b, total, total / n, a.min(), a.max(), a.argmin(), a.argmax()]
    local = {}
    for op, right in zip(OPS, expected, strict=True):
        job = daemon.form({"op": op, "a": a, **({"b": b} if op == "vector_add" else {})}).ok()
        result = daemon.get(job["result"]["url"] + "?format=npy").array()
        np.testing.assert_array_equal(result, np.asarray(right).astype(result.dtype), op)
        local[op] = job["profile"]["local"][0]
    return local


def test_benchmark_reports_by_size_and_sets_the_peak(start, cache):
    daemon = start(*SMALL, cache_dir=cache)
    assert daemon.run(**ADD)["profile"]["peak_fraction"] is None

    job = daemon.run(op="benchmark", max_n=5000, seconds=1)
    report = job["report"]
    assert job["progress"] == 1
    assert all(report[name] > 0 for name in ("peak_gbs", "upload_gbs", "download_gbs", "launch_us"))
    assert report["in_place"] == (daemon.device()["type"] == "cpu")
    assert list(report["crossover"]) == ["vector_add", "sum", "argmax"]
    for op, crossover in report["crossover"].items():
        rows = [row for row in report["sizes"] if row["op"] == op]
        assert [row["n"] for row in rows] == [1024, 2048, 4096, 5000]
        assert all(row[time] > 0 for row in rows for time in ("cpu_us", "kernel_us", "end_to_end_us"))
        for name, time in (("resident_n", "kernel_us"), ("end_to_end_n", "end_to_end_us")):
            last_loss = max((row["n"] for row in rows if row[time] >= row["cpu_us"]), default=0)
            assert crossover[name] == next((row["n"] for row in rows if row["n"] > last_loss), None)

    profile = daemon.run(op="sum", a={"generate": "random", "n": 1 << 22})["profile"]
    assert profile["peak_fraction"] == pytest.approx(profile["bandwidth_gbs"] / report["peak_gbs"], rel=0.02)
    assert start(cache_dir=cache).device()["peak_gbs"] == report["peak_gbs"]


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("flags", "memory", "largest"),
    [(("--max-memory", "4MiB"), 64 << 20, 1 << 17), ((), 64 << 20, 1 << 20)],
    ids=["little host memory", "little device memory"],
)
def test_benchmark_fits_itself_and_its_peak_to_the_driver(start, cache, flags, memory, largest):
    def with_driver(version):
        env = posing("discrete", memory=memory, driver_version=version)
        return start(*DIRECT, *flags, cache_dir=cache, env=env)

    report = with_driver("1.0").run(op="benchmark", max_n=2**62, seconds=0.5)["report"]
    assert max(row["n"] for row in report["sizes"]) == largest
    assert report["in_place"] is False
    assert with_driver("1.1").device()["peak_gbs"] is None
    assert with_driver("1.0").device()["peak_gbs"] == report["peak_gbs"]


@pytest.mark.pocl
def test_benchmark_reports_the_times_that_the_device_gave(start, cache):
    """Even a whole trip that is quicker than a launch alone."""
    env = posing("discrete", ["scripted-clock", "slow-in-a-row"], memory=64 << 20)
    daemon = start(*DIRECT, cache_dir=cache, env=env)
    (local,) = daemon.run(op="sum", a=[1], dtype="float32")["profile"]["local"]
    rows = daemon.run(op="benchmark", max_n=1024, seconds=0.1)["report"]["sizes"]
    (row,) = (row for row in rows if row["op"] == "sum")
    assert (row["kernel_us"], row["end_to_end_us"]) == (local / 100, local / 1000)


def test_tuned_kernels_are_exact(start, cache):
    daemon = start(*SMALL, cache_dir=cache)
    kernels = daemon.run(op="tune", seconds=6)["report"]["kernels"]
    assert [(kernel["op"], kernel["dtype"]) for kernel in kernels] == [(op, "float32") for op in OPS]
    for n in (1, 1000, 300_007):
        assert check_built_ins(daemon, n) == {kernel["op"]: kernel["best"]["local"] for kernel in kernels}


@pytest.mark.pocl
def test_a_winner_outlasts_a_restart_but_not_its_driver(start, cache):
    def with_driver(version):
        env = posing("discrete", ["scripted-clock"], memory=64 << 20, driver_version=version)
        return start(*DIRECT, cache_dir=cache, env=env)

    def local_of_sum(daemon):
        job = daemon.run(op="sum", a=list(range(1000)), dtype="uint32")
        assert job["result"]["data"] == 499_500
        return job["profile"]["local"]

    # By this clock the smallest group is the quickest.
    untuned = with_driver("1.0")
    default = local_of_sum(untuned)
    shape = {
        "local": 1,
        "vector_bytes": 32,
        "loads_per_step": 16,
        "groups_per_unit": 4,
        "access": "contiguous",
    }
    write_winners(cache, untuned.device(), [{"op": "sum", "dtype": "uint32", **shape}])

    daemon = with_driver("1.0")
    kernel = daemon.run(op="tune", dtype="uint32", seconds=0.001)["report"]["kernels"][OPS.index("sum")]
    # The sample is a quarter of the device's memory, which makes two pieces.
    assert kernel["best"] == shape
    assert (kernel["best_us"], kernel["default_us"]) == (2 / 1000, 2 * default[0] / 1000)
    assert (kernel["tried"], kernel["refused"]) == (2, 0)
    assert local_of_sum(daemon) == local_of_sum(with_driver("1.0")) == [1] != default
    assert local_of_sum(with_driver("1.1")) == default


@pytest.mark.pocl
@pytest.mark.parametrize("fault", ["refuse_local", "fail_local"])
def test_a_candidate_that_the_driver_refuses_is_skipped(start, cache, fault):
    daemon = start(*DIRECT, *SMALL, "--log-level", "debug", cache_dir=cache, env=posing(**{fault: 8}))
    job = daemon.submit(op="tune", seconds=3600)
    wait_until(lambda: "tune skips a tiling of vector_add" in daemon.log(), 120)
    refused_at = daemon.get(f"/v1/jobs/{job}").ok()["progress"]
    later = wait_until(
        lambda: (now := daemon.get(f"/v1/jobs/{job}").ok())["progress"] > refused_at and now, 120
    )
    assert later["status"] == "running"
    daemon.delete(f"/v1/jobs/{job}")


@pytest.mark.pocl
def test_a_default_work_group_that_the_driver_refuses_is_halved(start, cache):
    daemon = start(
        *DIRECT, *SMALL, cache_dir=cache, env=posing("discrete", memory=64 << 20, refuse_local=128)
    )
    job = {"op": "sum", "a": [0.5] * 3001, "dtype": "float32", "verify": True}
    done = daemon.run(**job)
    assert (done["result"]["data"], done["profile"]["local"]) == (1500.5, [64])
    assert daemon.post(job | {"local": 128}).problem(422, "invalid")["opencl_error"] == "CL_OUT_OF_RESOURCES"
    sizes = daemon.run(op="benchmark", max_n=1024, seconds=1)["report"]["sizes"]
    assert "sum" in {size["op"] for size in sizes}


@pytest.mark.pocl
@pytest.mark.parametrize("op", ["benchmark", "tune"])
def test_a_default_that_fails_fails_the_job(start, cache, op):
    daemon = start(*DIRECT, *SMALL, cache_dir=cache, env=posing("discrete", memory=64 << 20, fail_local=256))
    daemon.post({"op": op, "seconds": 1}).problem(422, "crashed")
    assert not (cache / "tuning").exists()


@pytest.mark.parametrize("op", ["benchmark", "tune"])
def test_others_pass_and_a_cancelled_measurement_keeps_nothing(start, cache, op):
    daemon = start(cache_dir=cache)
    job = daemon.submit(op=op, seconds=3600)
    url = f"/v1/jobs/{job}"
    wait_until(lambda: daemon.get(url).ok().get("progress", 0) > 0, 120)
    assert daemon.run(**ADD)["result"]["data"] == [11, 22, 33]
    running = daemon.get(url).ok()
    assert running["status"] == "running" and running["progress"] < 1

    assert daemon.delete(url).status == 204
    assert daemon.wait(job)["status"] == "cancelled"
    assert daemon.run(**ADD)["profile"]["peak_fraction"] is None
    assert daemon.stop() == 0
    assert not (cache / "tuning").exists()


@pytest.mark.parametrize(
    ("op", "field", "value"),
    [
        ("tune", "seconds", 0),
        ("tune", "seconds", "long"),
        ("tune", "max_n", 1024),
        ("benchmark", "seconds", 3601),
        ("benchmark", "max_n", 0),
        ("benchmark", "dtype", "int8"),
    ],
)
def test_a_wrong_field_is_named(daemon, op, field, value):
    assert daemon.post({"op": op, field: value}).problem(422, "invalid")["field"] == field


@pytest.mark.pocl
def test_a_dtype_that_the_device_lacks_is_not_tuned(start):
    daemon = start(*DIRECT, env=posing("adreno-320"))
    assert daemon.post({"op": "tune", "dtype": "int64"}).problem(422, "invalid")["field"] == "dtype"
