"""SIGTERM loses no answer, and SIGKILL leaves nothing behind."""

import random
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from drivers import COMPILER_HANG, DIRECT, posing
from harness import wait_until
from unruly import unruly
from wire import SMALL_JOB, connect, head, occupy, paused, read_response, status_of


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def kill_and_see_workers_end(daemon):
    workers = daemon.workers()
    assert workers
    daemon.stop(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, workers)))


def ask_to_stop(daemon):
    daemon.process.terminate()
    wait_until(lambda: "Stopping" in daemon.log())


def watch(daemon, job_id):
    """A connection that waits for the job's end."""
    return connect(daemon, head("GET", f"/v1/jobs/{job_id}?wait=60"))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_despite_idle_and_slow_clients(start, how):
    daemon = start("--client-timeout", 1000)
    assert daemon.device()["name"] in daemon.log()
    workers = daemon.workers()
    upload = head("PUT", "/v1/arrays/x", "Content-Length: 100", "Expect: 100-continue")
    with connect(daemon), connect(daemon, b"GET /hea"), connect(daemon, upload) as uploading:
        assert uploading.recv(100).startswith(b"HTTP/1.1 100 ")
        daemon.process.send_signal(how)
        read_response(uploading, "PUT", "/v1/arrays/x").problem(503, "shutting_down")
        assert daemon.process.wait(60) == 0
    assert daemon.process.stdout.read() == ""
    wait_until(lambda: not any(map(is_running, workers)))


def test_stopping_answers_waiting_jobs_and_finishes_the_running_one(start):
    daemon = start()
    daemon.run(**SMALL_JOB)
    with ThreadPoolExecutor() as pool, paused(daemon):
        running = pool.submit(daemon.post, SMALL_JOB)
        wait_until(lambda: daemon.device()["state"] == "busy")
        waiting = pool.submit(daemon.post, SMALL_JOB)
        wait_until(lambda: daemon.device()["queued"] == 1)
        daemon.process.terminate()
        waiting.result().problem(503, "shutting_down")
        daemon.get("/readyz").problem(503, "shutting_down")
        daemon.post(SMALL_JOB).problem(503, "shutting_down")
    assert running.result().ok()["result"]["data"] == [11, 22, 33]
    assert daemon.process.wait(60) == 0


def test_a_second_signal_does_not_wait_for_the_running_job(start):
    daemon = start("--timeout", 1000)
    daemon.run(**SMALL_JOB)
    with paused(daemon):
        occupy(daemon)
        ask_to_stop(daemon)
        assert daemon.stop() == 128 + signal.SIGTERM


def test_stopping_tells_those_who_watch_queued_jobs_how_each_ended(start):
    daemon = start()
    daemon.run(**SMALL_JOB)
    with paused(daemon):
        running = watch(daemon, occupy(daemon))
        queued = watch(daemon, daemon.submit(**SMALL_JOB))
        daemon.get("/healthz").ok()  # so both connections have been accepted
        ask_to_stop(daemon)
        with queued:
            assert read_response(queued, "GET", "/v1/jobs/x").ok()["error"]["code"] == "shutting_down"
    with running:
        assert read_response(running, "GET", "/v1/jobs/x").ok()["result"]["data"] == [11, 22, 33]
    assert daemon.process.wait(60) == 0


def test_stopping_lets_a_slow_client_read_a_large_answer(start):
    daemon = start()
    job = b'{"op":"vector_add","a":{"generate":"fill","n":30000000,"value":1},"b":1,"dtype":"uint8"}'
    with connect(daemon, head("POST", "/v1/jobs?format=raw", f"Content-Length: {len(job)}") + job) as slow:
        select.select([slow], [], [])
        ask_to_stop(daemon)
        time.sleep(2.5)
        assert read_response(slow, "POST", "/v1/jobs").body == b"\2" * 30_000_000
    assert daemon.process.wait(60) == 0


@pytest.mark.pocl
def test_an_endless_kernel_holds_up_a_stop_only_for_its_timeout(start):
    daemon = start()
    daemon.run(**unruly())
    with ThreadPoolExecutor() as pool, paused(daemon):
        endless = pool.submit(daemon.post, unruly(spin=1, timeout=2))
        wait_until(lambda: daemon.get("/v1/jobs?limit=1").ok()["jobs"][0]["status"] == "running")
        daemon.process.terminate()
        endless.result().problem(422, "timed_out")
    assert daemon.process.wait(60) == 0


@pytest.mark.pocl
def test_killed_in_mid_kernel_it_leaves_no_worker_of_any_device(start):
    daemon = start(env={"POCL_DEVICES": "pthread pthread"})
    daemon.run(**SMALL_JOB, device=1)
    daemon.run(**unruly())
    daemon.submit(**unruly(spin=1))
    wait_until(lambda: daemon.get("/v1/programs").ok()["programs"][0]["hits"] > 0)
    assert len(daemon.workers()) == 3
    kill_and_see_workers_end(daemon)


@pytest.mark.pocl
def test_killed_while_the_compiler_hangs_it_leaves_no_worker(start):
    daemon = start(*DIRECT, env=posing())
    job_id = daemon.submit(op="kernel", source=f"kernel void f() {{}} // {COMPILER_HANG}")
    wait_until(lambda: status_of(daemon, job_id) == "running")
    kill_and_see_workers_end(daemon)


def test_killed_while_its_worker_is_stopped_it_leaves_no_worker(start):
    daemon = start(launcher=("setsid",))  # as under any service manager
    with paused(daemon):
        kill_and_see_workers_end(daemon)


def test_the_cache_loads_after_a_kill_at_any_moment_of_building_and_saving(start, tmp_path):
    def job(number):
        source = f"kernel void f(global int* x) {{ x[0] = {number}; }}"
        return {"op": "kernel", "source": source, "global": 1, "args": {"x": {"out": 1}}}

    with start(cache_dir=tmp_path) as first:
        first.run(**job(0))
    moments = random.Random(4)
    for number in range(1, 5):
        daemon = start(cache_dir=tmp_path)
        daemon.submit(**job(number))
        time.sleep(moments.uniform(0, 0.4 * number))
        kill_and_see_workers_end(daemon)
    daemon = start(cache_dir=tmp_path)
    jobs = [daemon.run(**job(number)) for number in range(5)]
    assert [done["outputs"]["x"]["data"] for done in jobs] == [[number] for number in range(5)]
    assert (jobs[0]["profile"]["program"], daemon.device()["restarts"]) == ("disk", 0)
