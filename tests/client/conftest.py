import contextlib
import os
import signal
import subprocess
import sys

import clserve
import pytest
from harness import ROOT, Daemon

SHARED_CACHE = ROOT / "build/test-cache"


@pytest.fixture(autouse=True)
def _hear_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored, and their children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def shared_daemon():
    with Daemon(cache_dir=SHARED_CACHE) as running:
        yield running


@pytest.fixture
def daemon(shared_daemon, tmp_path, monkeypatch):
    """With nothing stored, and an empty working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLSERVE_URL", shared_daemon.url)
    monkeypatch.delenv("CLSERVE_TOKEN", raising=False)
    for kind in ("arrays", "functions"):
        for stored in shared_daemon.get(f"/v1/{kind}").ok()[kind]:
            shared_daemon.delete(f"/v1/{kind}/{stored['name']}")
    yield shared_daemon
    for job in shared_daemon.get("/v1/jobs?status=queued,running").ok()["jobs"]:
        shared_daemon.delete(f"/v1/jobs/{job['id']}")


@pytest.fixture
def gpu(daemon):
    with clserve.connect() as client:
        yield client


@pytest.fixture
def start(tmp_path):
    """Starts daemons of the test's own."""
    with contextlib.ExitStack() as stack:

        def launch(*flags, env=None, **options):
            env = {"XDG_STATE_HOME": tmp_path / "state", "CLSERVE_URL": None, **(env or {})}
            return stack.enter_context(Daemon(*flags, cache_dir=SHARED_CACHE, env=env, **options))

        yield launch


@pytest.fixture
def launch_cli(daemon):
    """Starts `python -m clserve`, and gives its process."""
    processes = []

    def launch(*words, env=None, **streams):
        env = {**os.environ, "PYTHONPATH": str(ROOT / "python"), **(env or {})}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        processes.append(
            subprocess.Popen([sys.executable, "-m", "clserve", *words], env=env, text=True, **streams)
        )
        return processes[-1]

    yield launch
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def cli(launch_cli):
    """Runs a command that must end with `status`, and gives what it printed and its standard error."""

    def run(*words, status=0, text="", env=None):
        process = launch_cli(*words, env=env)
        printed, remarks = process.communicate(text, timeout=300)
        assert process.returncode == status and "Traceback" not in remarks, (printed, remarks)
        return printed, remarks

    return run
