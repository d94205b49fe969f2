"""No client's work keeps another's waiting for long. tests/bench/waits.py measures how long."""

import pytest
from drivers import COMPILER_HANG, DIRECT, posing
from harness import NO_POCL_CACHE, wait_until
from unruly import unruly
from wire import SMALL_JOB, paused, status_of

pytestmark = pytest.mark.pocl

SLOW = """kernel void slow(global uint* x, uint rounds) {
  printf("once\\n");
  for (uint i = 0; i < rounds; ++i) x[0] = x[0] * 1664525u + (x[0] >> 7) + 1;
  x[1] += 1;
}"""


def slow_kernel(rounds, **fields):
    args = {"x": {"inout": [0, 41]}, "rounds": rounds}
    return {"op": "kernel", "source": SLOW, "global": 1, "args": args, **fields}


def assert_small_jobs_run(daemon):
    assert daemon.run(**SMALL_JOB)["result"]["data"] == [11, 22, 33]
    assert daemon.run(**unruly())["outputs"]["y"]["data"] == [1, 0, 0, 0]


@pytest.fixture
def warm(start):
    daemon = start()
    assert_small_jobs_run(daemon)
    return daemon


def progress_of(daemon, job_id):
    return daemon.get(f"/v1/jobs/{job_id}").ok().get("progress", 0)


@pytest.mark.parametrize(
    "long_job", [slow_kernel(20_000_000), {"op": "sum", "a": {"generate": "range", "n": 1 << 25}}]
)
def test_others_pass_a_long_repeat(warm, long_job):
    repeating = warm.submit(**long_job, repeat=10_000)
    wait_until(lambda: progress_of(warm, repeating) > 0)
    assert_small_jobs_run(warm)
    passed_at = progress_of(warm, repeating)
    assert passed_at < 1
    wait_until(lambda: progress_of(warm, repeating) > passed_at)
    warm.delete(f"/v1/jobs/{repeating}")


def test_a_repeat_that_others_pass_gives_the_result_of_one_launch(warm):
    """Both jobs store under one name, which shows which ended last."""
    warm.run(**slow_kernel(1))
    with paused(warm):
        repeating = warm.submit(**slow_kernel(2_000_000, repeat=150, store="last"))
        wait_until(lambda: status_of(warm, repeating) == "running")
        passing = warm.submit(**unruly(), store="last")
    assert warm.wait(passing)["status"] == "done"
    job = warm.wait(repeating)
    assert (job["outputs"]["x"]["data"][1], job["stdout"]) == (42, "once\n")
    assert warm.get("/v1/arrays/last").ok()["data"] == job["outputs"]["x"]["data"]


def test_others_pass_a_job_whose_new_size_waits_for_a_slow_build(start, tmp_path):
    daemon = start(*DIRECT, env=posing(faults=["one-compiler-lock"], compiler_hangs=tmp_path / "hangs"))
    assert_small_jobs_run(daemon)
    stuck = daemon.submit(op="kernel", source=f"kernel void f() {{}} // {COMPILER_HANG}")
    wait_until((tmp_path / "hangs").exists)
    behind = daemon.submit(**unruly(timeout=2) | {"global": 2, "local": 2})
    assert daemon.get(f"/v1/jobs/{behind}?wait=2.5").ok()["status"] == "queued"
    assert_small_jobs_run(daemon)
    daemon.delete(f"/v1/jobs/{stuck}")
    assert daemon.wait(behind)["status"] == "done"


def test_nothing_waits_for_a_program_that_is_dropped_during_a_slow_build(start, tmp_path):
    daemon = start(*DIRECT, "--timeout", 300, cache_dir=tmp_path, env=posing(faults=["one-compiler-lock"]))
    repeating = daemon.submit(**slow_kernel(20_000_000, repeat=10_000))
    wait_until(lambda: progress_of(daemon, repeating) > 0)
    stuck = daemon.submit(op="kernel", source=f"kernel void f() {{}} // {COMPILER_HANG}")
    wait_until(lambda: status_of(daemon, stuck) == "running")
    daemon.get(f"/v1/jobs/{stuck}?wait=0.5")
    assert daemon.delete("/v1/programs").status == 204
    assert daemon.run(**SMALL_JOB)["result"]["data"] == [11, 22, 33]
    assert (status_of(daemon, stuck), daemon.device()["restarts"]) == ("running", 0)
    for job in (repeating, stuck):
        daemon.delete(f"/v1/jobs/{job}")


def test_a_compile_between_two_launches_is_no_kernel_time(start):
    daemon = start(env=NO_POCL_CACHE)
    profile = daemon.run(op="histogram", a=[1.5, 2, 7], rebuild=True)["profile"]
    stages = {stage["name"]: stage["duration_us"] for stage in profile["stages"]}
    # A compile's end is found by polling, so a kernel's first moments count twice. A whole compile must not.
    most = profile["total_us"] + stages["compile"] / 20
    assert profile["kernel_us"] + stages["build"] + stages["compile"] <= most
    assert sum(stages.values()) <= most


def test_built_ins_pass_a_compile_at_a_launch(start, tmp_path):
    """PoCL ends that compile by running a linker, which here waits for the test."""
    linker, hold, held = tmp_path / "ld", tmp_path / "hold", tmp_path / "held"
    linker.write_text(
        f'#!/bin/sh\nwhile [ -e {hold} ]; do touch {held}; sleep 0.05; done\nexec /usr/bin/ld "$@"'
    )
    linker.chmod(0o755)
    daemon = start("--no-sandbox", env=NO_POCL_CACHE | {"COMPILER_PATH": tmp_path})
    assert_small_jobs_run(daemon)
    hold.touch()
    compiling = daemon.submit(**unruly(), rebuild=True)
    wait_until(held.exists)
    assert daemon.run(**SMALL_JOB)["result"]["data"] == [11, 22, 33]
    assert status_of(daemon, compiling) == "running"
    hold.unlink()
    assert daemon.wait(compiling)["status"] == "done"


@pytest.mark.parametrize("small", [SMALL_JOB, unruly()], ids=["built-ins", "kernels"])
def test_jobs_behind_an_endless_kernel_are_queued(warm, small):
    """All four build first, so that each has had a turn before the endless one begins."""
    endless = warm.submit(**unruly(spin=1), rebuild=True)
    waiting = [warm.submit(**small, rebuild=True) for _ in range(3)]
    wait_until(lambda: status_of(warm, waiting[-1]) == "queued" and status_of(warm, endless) == "running")
    warm.get(f"/v1/jobs/{endless}?wait=3")
    wait_until(lambda: "running" not in (status_of(warm, job) for job in waiting), 20)
    assert warm.device()["queued"] == [status_of(warm, job) for job in waiting].count("queued") > 0
    warm.delete(f"/v1/jobs/{endless}")
    assert [warm.wait(job)["status"] for job in waiting] == 3 * ["done"]
