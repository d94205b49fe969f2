"""Whatever a user's kernel does, only its own job fails."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from harness import wait_until
from unruly import FAR, faults, storm, unruly


@pytest.fixture
def own(start):
    """A daemon whose worker may be harmed, with the unruly kernel built."""
    daemon = start()
    assert_works(daemon)
    return daemon


def assert_works(daemon):
    assert daemon.run(**unruly())["outputs"]["y"]["data"] == [1, 0, 0, 0]


@pytest.mark.parametrize(("changes", "field"), [({"y_at": 4}, "args.y"), ({"x_at": -1}, "args.x")])
def test_a_write_just_outside_a_buffer_names_it(own, changes, field):
    assert own.post(unruly(**changes)).problem(422, "out_of_bounds")["field"] == field
    assert_works(own)


@pytest.mark.parametrize("count", [4, 100_000])
def test_a_write_through_a_cast_const_pointer_changes_no_stored_array(daemon, count):
    values = np.arange(5, 5 + count, dtype=np.int32)
    daemon.put("constant", values).ok(201)
    for _ in range(2):
        assert daemon.run(op="min", a={"array": "constant"})["result"]["data"] == 5
        daemon.run(**unruly(x={"array": "constant"}))
    np.testing.assert_array_equal(daemon.get("/v1/arrays/constant?format=npy").array(), values)
    daemon.delete("/v1/arrays/constant")


def test_a_worker_killed_between_jobs_is_replaced(own):
    (worker,) = own.workers()
    os.kill(worker, signal.SIGKILL)
    assert_works(own)
    assert own.device()["restarts"] == 1


@pytest.mark.pocl
def test_an_endless_kernel_can_be_cancelled(own):
    job_id = own.submit(**unruly(spin=1))
    wait_until(lambda: own.get(f"/v1/jobs/{job_id}").ok()["status"] == "running")
    assert own.delete(f"/v1/jobs/{job_id}").status == 204
    assert own.wait(job_id)["status"] == "cancelled"
    assert_works(own)


@pytest.mark.pocl
def test_100_mb_of_printf_is_cut_at_1_mib(own):
    printed = own.run(**unruly(lines=1_000_000))["stdout"]
    assert printed == "".join(f"{i:099}\n" for i in range(11_000))[: 2**20]
    assert own.run(**unruly())["stdout"] == ""


@pytest.mark.pocl
def test_a_sweep_outlives_crashing_and_hanging_candidates(start):
    source = """kernel void k(volatile global int* y, int spin, long stray) {
      while (get_local_size(0) == 2 && y[0] < spin) {}
      y[get_global_id(0) + (get_local_size(0) == 1 ? stray : 0)] = 1;
    }"""
    job = {"op": "kernel", "source": source, "global": 4, "sweep": {"local": [1, 2, 4]}}
    with start() as builder:  # leaves nothing to compile within the short timeout
        builder.run(**job, args={"y": {"out": 4}, "spin": 0, "stray": 0})
    done = start().run(**job, args={"y": {"out": 4}, "spin": 1, "stray": FAR}, timeout=2)
    codes = [candidate.get("error", {}).get("code") for candidate in done["report"]["candidates"]]
    assert codes == ["crashed", "timed_out", None]
    assert done["outputs"]["y"]["data"] == [1] * 4


def test_the_worker_gets_no_secrets_no_privileges_and_no_core_file(start):
    secrets = {"CLSERVE_TOKEN": "0123456789abcdef" * 2, "CLOUD_SECRET_KEY": "made-up-for-this-test"}
    daemon = start(env=secrets, token=secrets["CLSERVE_TOKEN"])
    assert_works(daemon)
    (worker,) = daemon.workers()
    process = Path(f"/proc/{worker}")
    visible = (process / "environ").read_text() + (process / "cmdline").read_text()
    assert not any(secret in visible for secret in secrets.values())
    assert "NoNewPrivs:\t1" in (process / "status").read_text()
    core_limits = next(line for line in (process / "limits").read_text().splitlines() if "core file" in line)
    assert core_limits.split()[4:6] == ["0", "0"]


@pytest.mark.pocl
def test_faults_of_every_kind_harm_no_other_job(start):
    """tests/bench/faults.py does the same with 200."""
    assert storm(start(), 2 * len(faults(""))) >= 8 * 3
