"""A machine that runs out of disk, descriptors or memory."""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess

import pytest
from disks import as_seen_by, fill_disk, on_small_disks
from floods import PRINTS_CONTROL_BYTES
from harness import NO_POCL_CACHE, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, paused, receive

LARGE_JOB = {"op": "vector_add", "a": {"generate": "fill", "n": 20_000, "value": 1}, "b": 1}
FEW_DESCRIPTORS = ("prlimit", "--nofile=128")


def new_kernel(number):
    source = f"kernel void f(global int* x) {{ x[0] = {number}; }}"
    return {"op": "kernel", "source": source, "global": 1, "args": {"x": {"out": 1}}}


def assert_builds(daemon, number):
    assert daemon.run(**new_kernel(number))["outputs"]["x"]["data"] == [number]


def test_a_full_cache_disk_fails_no_job_and_is_used_again_once_it_has_room(start, tmp_path):
    daemon = start(cache_dir=tmp_path, launcher=on_small_disks(tmp_path, size="8m"))
    programs = as_seen_by(daemon, tmp_path / "programs")
    before = set(programs.iterdir())
    filler = fill_disk(daemon, tmp_path)
    for number in 1, 2:
        assert_builds(daemon, number)
    wait_until(lambda: set(programs.iterdir()) == before)
    filler.unlink()
    assert_builds(daemon, 3)
    wait_until(lambda: any(b"x[0] = 3;" in path.read_bytes() for path in programs.glob("*.bin")))
    assert daemon.device()["restarts"] == 0


@pytest.mark.pocl
def test_a_worker_moves_when_the_disk_that_it_compiles_on_fills_up(start, tmp_path):
    daemon = start(env=NO_POCL_CACHE | {"TMPDIR": tmp_path}, launcher=on_small_disks(tmp_path, size="40m"))
    assert list(as_seen_by(daemon, tmp_path).glob("clserve-worker-*"))
    fill_disk(daemon, tmp_path)
    wait_until(lambda: daemon.device()["restarts"] == 1)
    assert daemon.run(**SMALL_JOB, rebuild=True)["result"]["data"] == [11, 22, 33]
    assert daemon.device()["restarts"] == 1


@pytest.mark.pocl
@pytest.mark.parametrize("harm", ['rm -r "$0"', 'rm -r "$0/pocl"', 'mount --bind -o ro "$0" "$0"'])
def test_a_worker_whose_folder_is_lost_is_replaced(start, tmp_path, harm):
    daemon = start(
        env=NO_POCL_CACHE | {"TMPDIR": tmp_path}, launcher=("unshare", "--map-root-user", "--mount")
    )
    assert_builds(daemon, 1)
    beside_daemon = [
        "nsenter",
        f"--target={daemon.process.pid}",
        "--user",
        "--mount",
        "--preserve-credentials",
    ]
    for folder in tmp_path.glob("clserve-worker-*"):
        subprocess.run([*beside_daemon, "sh", "-c", harm, folder], check=True)
    assert daemon.run(**new_kernel(2), rebuild=True)["outputs"]["x"]["data"] == [2]
    assert daemon.run(**SMALL_JOB, rebuild=True)["result"]["data"] == [11, 22, 33]


@pytest.mark.pocl
def test_with_every_disk_full_built_programs_run_and_a_failed_build_says_why(start, tmp_path):
    # The others are made unfit to compile on, and not hidden, since the binary may lie there.
    unfit = [
        f"mount --rbind {d} {d}; mount -o remount,bind,noexec {d}" for d in ("/tmp", "/var/tmp", "/dev/shm")
    ]
    spare_binary = 'mount --bind "$0" "$0"; mount -o remount,bind,exec "$0"'
    script = "; ".join([*unfit, spare_binary, 'exec "$0" "$@"'])
    launcher = (*on_small_disks(tmp_path, size="40m"), "sh", "-ec", script)
    daemon = start(cache_dir=tmp_path, env={"TMPDIR": None}, launcher=launcher)
    assert_builds(daemon, 0)
    warm = {"op": "sum", "a": [1, 2, 3]}
    daemon.run(**warm)
    # A save's temporary files would leave room behind. The other two are the workers' own checks.
    wait_until(lambda: len(list(as_seen_by(daemon, tmp_path / "programs").glob("*.bin"))) == 4)
    filler = fill_disk(daemon, tmp_path)
    assert "disks are full" in daemon.post(new_kernel(1)).problem(422, "build_failed")["detail"]
    assert "no fault of the job" in daemon.post(SMALL_JOB).problem(503, "no_device")["detail"]
    assert daemon.run(**warm)["result"]["data"] == 6
    assert daemon.device()["restarts"] == 0
    filler.unlink()
    assert_builds(daemon, 1)


def test_kept_outputs_are_evicted_before_descriptors_run_out(start):
    daemon = start(launcher=FEW_DESCRIPTORS)
    jobs = [daemon.run(**LARGE_JOB) for _ in range(150)]
    daemon.get(jobs[0]["result"]["url"]).problem(410, "gone")
    assert daemon.get(jobs[-50]["result"]["url"]).ok()["data"] == [2] * 20_000


@pytest.mark.pocl  # with one device, since each has descriptors set aside
def test_stored_arrays_leave_descriptors_for_clients_and_a_new_worker(start):
    daemon = start(launcher=FEW_DESCRIPTORS)
    answers = [daemon.put(f"a{i}", bytes(70_000), "?raw=true&dtype=uint8") for i in range(128)]
    assert [answer.status for answer in answers] == [201] * 96 + [507] * 32
    assert "ulimit" in answers[-1].problem(507, "out_of_memory")["detail"]
    os.kill(daemon.workers()[0], signal.SIGKILL)
    assert daemon.run(op="max", a={"array": "a0"})["result"]["data"] == 0


def told_its_memory(mebibytes):
    """A launcher under which the control group, of either version, seems to have this limit."""
    script = f"""mount -t tmpfs tmpfs /sys/fs/cgroup; mkdir /sys/fs/cgroup/memory
        echo {mebibytes << 20} | tee /sys/fs/cgroup/memory.max >/sys/fs/cgroup/memory/memory.limit_in_bytes
        exec "$0" "$@" """
    return ("unshare", "--map-root-user", "--mount", "sh", "-ec", script)


def test_a_small_machine_keeps_few_connections(start):
    daemon = start(*NO_DEVICE, "--client-timeout", 1000, launcher=told_its_memory(128))
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(daemon)) for _ in range(64)]
        daemon.get("/healthz").ok()
        assert b"" in (connection.recv(1) for connection in select.select(idle, [], [], 60)[0])


def test_waiting_jobs_leave_a_small_machine_connections_for_other_requests(start):
    daemon = start("--timeout", 1000, launcher=told_its_memory(128))
    daemon.run(**SMALL_JOB)
    body = json.dumps(SMALL_JOB).encode()
    request = head("POST", "/v1/jobs", f"Content-Length: {len(body)}") + body
    with contextlib.ExitStack() as stack:
        with paused(daemon):
            waiting = [stack.enter_context(connect(daemon, request)) for _ in range(60)]
            wait_until(lambda: len(daemon.get("/v1/jobs?limit=100").ok()["jobs"]) == 61)
            assert "respond-async" in daemon.post(SMALL_JOB).problem(429, "queue_full")["detail"]
        assert [receive(connection).status for connection in waiting] == [200] * 60


@pytest.mark.pocl
def test_a_kernel_s_buffers_must_fit_a_small_machine_beside_the_arrays(start):
    daemon = start(launcher=told_its_memory(256))
    too_large = new_kernel(1) | {"args": {"x": {"out": 60 << 20}}, "keep": False}
    assert "this machine's memory" in daemon.post(too_large).problem(507, "out_of_memory")["detail"]
    assert_builds(daemon, 1)


@pytest.mark.pocl
def test_a_job_whose_long_answer_finds_no_room_is_named_and_can_be_fetched(start):
    daemon = start(launcher=told_its_memory(256))
    job = {"op": "kernel", "source": PRINTS_CONTROL_BYTES}
    first = daemon.run(**job)
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            deaf = stack.enter_context(socket.socket())
            deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            deaf.connect(("127.0.0.1", daemon.port))
            deaf.sendall(head("GET", f"/v1/jobs/{first['id']}"))
            deaf.recv(1)
        url = "/v1/jobs/" + daemon.post(job).problem(507, "out_of_memory")["job"]
    wait_until(lambda: daemon.get(url).status == 200)
    assert daemon.get(url).ok()["stdout"] == first["stdout"]
