"""Starting, the doctor, and a daemon without a device."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, SHARED_CACHE, wait_until
from wire import NO_DEVICE, SMALL_JOB, connect, head, read_response


def clserve(*arguments):
    command = [BINARY, *map(str, arguments), "--cache-dir", SHARED_CACHE]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_version_and_help():
    assert re.fullmatch(r"clserve \d+\.\d+\.\d+\n", clserve("--version").stdout)
    shown = clserve("--help")
    assert shown.returncode == 0
    assert "doctor" in shown.stdout
    assert "--max-body" in shown.stdout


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


def test_closed_standard_streams_are_never_given_to_an_array_or_a_socket():
    command = ["sh", "-c", 'exec "$0" "$@" <&- >&- 2>&-', BINARY, "--port", "0", *NO_DEVICE]
    with subprocess.Popen(command) as process:
        descriptors = Path(f"/proc/{process.pid}/fd")
        try:
            wait_until(lambda: (descriptors / "3").exists())
            wait_until(lambda: all((descriptors / n).resolve() == Path(os.devnull) for n in "012"), 10)
        finally:
            process.terminate()


def test_a_parent_that_ignores_its_children_does_no_harm(start):
    daemon = start(launcher=("env", "--ignore-signal=CHLD"))
    assert daemon.run(**SMALL_JOB, rebuild=True)["result"]["data"] == [11, 22, 33]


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


def test_the_doctor_does_not_blame_opencl_for_an_absent_device():
    told = clserve("doctor", "--device", "no such card")
    assert told.returncode == 1
    assert told.stdout.splitlines()[-1] == "OpenCL works, but --device matches no device."


def test_devices(daemon):
    device = daemon.device()
    assert daemon.get(f"/v1/devices/{device['id']}").ok()["name"] == device["name"]
    assert {"enumerate", "create_context", "create_queue"} <= {stage["name"] for stage in device["startup"]}
    daemon.get("/v1/devices/99").problem(404, "not_found")
