"""One clserve in front of two PoCL-Remote servers, each in a network namespace of its own."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from harness import Daemon, wait_until
from tools import conda, in_own_network, run

pytestmark = pytest.mark.slow

PORT = 10998
SUM = {"op": "sum", "a": {"generate": "range", "n": 100_000}, "dtype": "int32", "device": "any"}
TOTAL = 100_000 * 99_999 // 2


@pytest.fixture(scope="module")
def pocl():
    return conda("pocl-remote", "pocl-cpu=6.0", "pocl-remote=6.0")  # 7.1 hangs


@contextlib.contextmanager
def server(pocl, number, folder):
    """pocld on 10.0.NUMBER.2, at the far end of a cable."""
    script = f"""echo; read -r _
        ip address add 10.0.{number}.2/24 dev cable; ip link set cable up; ip link set lo up
        exec "$0" -a 10.0.{number}.2 -p {PORT} >&2"""
    env = {**os.environ, "OCL_ICD_VENDORS": f"{pocl}/etc/OpenCL/vendors", "POCL_CACHE_DIR": str(folder)}
    command = ["unshare", "--net", "sh", "-ec", script, pocl / "bin/pocld"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            near = f"cable{number}-{process.pid}"
            run("ip", "link", "add", near, "type", "veth", "peer", "name", "cable", "netns", process.pid)
            run("ip", "address", "add", f"10.0.{number}.1/24", "dev", near)
            run("ip", "link", "set", near, "up")
            process.stdin.write(b"\n")
            process.stdin.flush()
            wait_until(lambda: f":{PORT:04X} " in Path(f"/proc/{process.pid}/net/tcp").read_text())
            yield process
        finally:
            subprocess.run(["ip", "link", "delete", near], capture_output=True)
            process.kill()


def client(pocl, folder):
    env = {"OCL_ICD_VENDORS": pocl / "etc/OpenCL/vendors", "POCL_DEVICES": "remote remote"}
    env |= {f"POCL_REMOTE{number}_PARAMETERS": f"10.0.{number}.2:{PORT}/0" for number in (0, 1)}
    return Daemon(cache_dir=folder, env=env)


def check_the_doctor_names(daemon, number):
    (fault,) = [found for found in daemon.get("/v1/doctor").ok()["findings"] if found["level"] != "info"]
    assert f"10.0.{number}.2:{PORT}" in fault["message"] and "pocld" in fault["fix"]


def devices_that_ran(daemon, ids):
    jobs = [daemon.wait(job_id) for job_id in ids]
    assert [job.get("error") or job["result"]["data"] for job in jobs] == [TOTAL] * len(jobs)
    return {job["device"] for job in jobs}


@pytest.mark.parametrize("dying", [0, 1])
def test_jobs_spread_and_outlive_a_server(pocl, tmp_path, dying):
    def scenario():
        with (
            server(pocl, 0, tmp_path) as first,
            server(pocl, 1, tmp_path) as second,
            client(pocl, tmp_path) as daemon,
        ):
            assert len(daemon.get("/v1/devices").ok()["devices"]) == 2
            assert devices_that_ran(daemon, [daemon.submit(**SUM, repeat=20) for _ in range(8)]) == {0, 1}

            under_way = [daemon.submit(**SUM, repeat=500) for _ in range(6)]
            wait_until(lambda: daemon.get(f"/v1/devices/{dying}").ok()["state"] == "busy")
            (first, second)[dying].kill()
            devices_that_ran(daemon, under_way)
            assert devices_that_ran(daemon, [daemon.submit(**SUM) for _ in range(4)]) == {1 - dying}
            daemon.post({**SUM, "device": dying}).problem(503, "no_device")
            check_the_doctor_names(daemon, dying)

            # The survivor's worker starts again without the dead server.
            for worker in daemon.workers():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, 9)
            assert daemon.run(**SUM)["device"] == 1 - dying

    in_own_network(scenario)


def test_it_has_no_sandbox_and_says_why(pocl, tmp_path):
    def scenario():
        with server(pocl, 0, tmp_path), server(pocl, 1, tmp_path), client(pocl, tmp_path) as daemon:
            assert daemon.device()["sandbox"]["layers"] == []
            assert "another machine" in daemon.device()["sandbox"]["left_out"][0]["reason"]

    in_own_network(scenario)


def test_a_server_that_comes_back_is_used_again(pocl, tmp_path):
    def scenario():
        with server(pocl, 1, tmp_path), contextlib.ExitStack() as stack:
            with server(pocl, 0, tmp_path):
                daemon = stack.enter_context(client(pocl, tmp_path))
                assert daemon.run(**SUM)["device"] == 0
            assert daemon.run(**SUM)["device"] == 1
            with server(pocl, 0, tmp_path):
                wait_until(lambda: daemon.get("/v1/devices/0").ok()["state"] == "ready", 180)
                assert daemon.run(**{**SUM, "device": 0})["result"]["data"] == TOTAL

    in_own_network(scenario)


def test_a_server_that_is_down_at_the_start_is_named(pocl, tmp_path):
    def scenario():
        with server(pocl, 1, tmp_path), client(pocl, tmp_path) as daemon:
            assert daemon.run(**SUM)["result"]["data"] == TOTAL
            check_the_doctor_names(daemon, 0)

    in_own_network(scenario)
