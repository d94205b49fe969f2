"""Whatever a user's kernel does, only its own job fails."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from drivers import DIRECT, posing
from harness import stages_of, wait_until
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


@pytest.mark.pocl
def test_a_crash_costs_the_built_ins_neither_their_programs_nor_their_copies(start):
    daemon = start(*DIRECT, env=posing("discrete"))
    daemon.put("x", np.arange(100_000, dtype=np.int32)).ok(201)
    daemon.run(op="sum", a={"array": "x"})
    daemon.post(unruly(y_at=FAR)).problem(422, "crashed")
    again = daemon.run(op="sum", a={"array": "x"})
    assert (again["result"]["data"], again["profile"]["program"]) == (4_999_950_000, "memory")
    assert "upload" not in stages_of(again)


@pytest.mark.pocl
def test_a_device_that_allows_one_process_runs_kernels_too(start, tmp_path):
    daemon = start(*DIRECT, env=posing("discrete", exclusive=tmp_path / "lock"))
    for _ in range(2):
        assert_works(daemon)
        daemon.post(unruly(y_at=FAR)).problem(422, "crashed")
        assert daemon.run(op="sum", a=[1, 2])["result"]["data"] == 3


@pytest.mark.pocl
@pytest.mark.parametrize("taken", [0, 24 << 20], ids=["alone", "beside other programs"])
def test_the_copies_of_built_ins_are_evicted_to_a_kernel_s_buffers(start, tmp_path, taken):
    daemon = start(*DIRECT, env=posing("discrete", memory=64 << 20, memory_taken=taken))
    for name in "abc":
        daemon.put(name, np.ones(3 << 20, np.int32)).ok(201)
        daemon.run(op="sum", a={"array": name})
    large = {"generate": "fill", "value": 1, "n": 3 << 20}
    assert daemon.run(**unruly(x=large, y={"out": 3 << 20}))["outputs"]["y"]["head"][0] == 1
    assert "upload" in stages_of(daemon.run(op="sum", a={"array": "a"}))


@pytest.mark.pocl
def test_large_private_arrays_fit_in_a_group_of_the_driver_s_choice(daemon):
    source = """kernel void k(global float* y, int at) {
      float t[1024];
      for (int i = 0; i < 1024; ++i) t[i] = i + get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      y[get_global_id(0)] = t[at];
    }"""
    y = daemon.compute(op="kernel", source=source, args={"y": {"out": 65536}, "at": 7}, **{"global": 65536})
    np.testing.assert_array_equal(y, np.arange(65536) + 7)


@pytest.mark.pocl
def test_a_program_s_variables_start_anew_in_every_launch(daemon):
    source = "global int next = 0; kernel void k(global int* y) { y[atomic_inc(&next)] = 1; }"
    job = {"op": "kernel", "source": source, "options": "-cl-std=CL2.0", "global": 100, "local": 10}
    for repeat in {}, {"repeat": 2}:
        assert daemon.run(**job, **repeat, args={"y": {"out": 100}})["outputs"]["y"]["data"] == [1] * 100


def test_a_worker_killed_between_jobs_is_replaced(own):
    os.kill(own.guest(), signal.SIGKILL)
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
    process = Path(f"/proc/{daemon.guest()}")
    visible = (process / "environ").read_text() + (process / "cmdline").read_text()
    assert not any(secret in visible for secret in secrets.values())
    assert "NoNewPrivs:\t1" in (process / "status").read_text()
    core_limits = next(line for line in (process / "limits").read_text().splitlines() if "core file" in line)
    assert core_limits.split()[4:6] == ["0", "0"]


@pytest.mark.pocl
def test_faults_of_every_kind_harm_no_other_job(start):
    """tests/bench/faults.py does the same with 200."""
    assert storm(start(), 2 * len(faults(""))) >= 8 * 3
