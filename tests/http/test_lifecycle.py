"""Starting, stopping, the doctor, and a daemon without a device."""

import json
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import SHARED_CACHE
from harness import BINARY, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, occupy, paused, read_response


def clserve(*arguments):
    command = [BINARY, *map(str, arguments), "--cache-dir", SHARED_CACHE]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_version_and_help():
    assert re.fullmatch(r"clserve \d+\.\d+\.\d+\n", clserve("--version").stdout)
    shown = clserve("--help")
    assert shown.returncode == 0
    assert "doctor" in shown.stdout
    assert "--max-body" in shown.stdout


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
    wait_until(lambda: not any(Path(f"/proc/{worker}").exists() for worker in workers))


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
        daemon.process.terminate()
        wait_until(lambda: "Stopping" in daemon.log())
        assert daemon.stop() == 128 + signal.SIGTERM


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_port_in_use_stops_the_start_before_any_device(daemon, host):
    second = clserve("--host", host, "--port", daemon.port)
    assert second.returncode != 0
    assert second.stdout == ""
    (message,) = second.stderr.splitlines()
    assert f"port {daemon.port}" in message
    assert "in use" in message


def test_it_can_restart_on_its_port_at_once(start):
    first = start(*NO_DEVICE)
    with connect(first, head("GET", "/healthz")) as connection:
        read_response(connection, "GET", "/healthz")
        first.stop()
    assert start(*NO_DEVICE, "--port", first.port).port == first.port


def test_it_raises_its_limit_on_descriptors(start):
    daemon = start(*NO_DEVICE, launcher=("sh", "-c", 'ulimit -Sn 64 && exec "$0" "$@"'))
    limits = Path(f"/proc/{daemon.process.pid}/limits").read_text()
    soft, hard = re.search(r"Max open files +(\w+) +(\w+)", limits).groups()
    assert soft == hard


def test_without_its_device_it_serves_and_explains(start):
    daemon = start(*NO_DEVICE)
    assert daemon.get("/healthz").ok() == {"status": "ok"}
    for response in daemon.get("/readyz"), daemon.post(SMALL_JOB):
        assert "no-such-device" in response.problem(503, "no_device")["detail"]
        assert int(response.headers["Retry-After"]) > 0


def test_the_doctor_exits_0_only_if_a_kernel_ran(daemon):
    well = clserve("doctor")
    assert well.returncode == 0
    assert daemon.device()["name"] in well.stdout
    assert daemon.get("/v1/doctor").ok()["ok"] is True

    ill = clserve("doctor", "--json", "--opencl-library", os.devnull)
    assert ill.returncode == 1
    diagnosis = json.loads(ill.stdout)
    assert diagnosis["ok"] is False
    assert any(finding["level"] == "error" and finding["fix"] for finding in diagnosis["findings"])


def test_devices(daemon):
    device = daemon.device()
    assert daemon.get(f"/v1/devices/{device['id']}").ok()["name"] == device["name"]
    assert {"enumerate", "create_context", "create_queue"} <= {stage["name"] for stage in device["startup"]}
    daemon.get("/v1/devices/99").problem(404, "not_found")
