"""What a user's kernel can reach. It aims only at files, ports and processes that these tests make."""

import contextlib
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from contract import check_response
from drivers import DIRECT, LIBRARY, posing
from harness import BINARY, SHARED_CACHE, Daemon, wait_until
from system_calls import HERE, Result, embedding, job, make_calls
from unruly import unruly
from without import without

LAYERS = ["namespaces", "landlock", "seccomp"]
# The layers that a machine has, and what they shut.
MACHINES = {
    "namespaces landlock seccomp": "files network processes",
    "namespaces seccomp": "files network processes",
    "landlock seccomp": "files network processes",
    "namespaces": "files network",
    "seccomp": "network",
}
FIRST = Result(0)
PTRACE_SEIZE = 0x4206


class Targets(contextlib.ExitStack):
    """Makes what a kernel aims at."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.file = folder / "file"
        self.file.write_text("private")

    def listener(self, family, kind=socket.SOCK_STREAM, name=("127.0.0.1", 0)):
        """The calls that connect to a new socket, and send to it."""
        server = self.enter_context(socket.socket(family, kind))
        server.bind(name)
        if kind == socket.SOCK_STREAM:
            server.listen()
        address = struct.pack("H", family)
        if family == socket.AF_INET:
            address += struct.pack("!H4s8x", server.getsockname()[1], socket.inet_aton("127.0.0.1"))
        else:
            address += name.encode()
        return [
            ("socket", family, kind),
            ("connect", FIRST, address, len(address)),
            ("write", FIRST, b"!", 1),
        ]

    def process(self):
        """The id of a new one, which lets any other of its user trace it."""
        script = "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1)); print(); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = self.enter_context(subprocess.Popen([sys.executable, "-Suc", script], **pipes))
        self.callback(process.kill)
        process.stdout.readline()
        return process.pid


# By what should stop it. An attempt succeeds if its last call does.
ATTEMPTS = {
    "files": {
        "read": lambda t: [("openat", HERE, t.file, os.O_RDONLY)],
        "read by /proc": lambda t: [("openat", HERE, f"/proc/self/root{t.file}", os.O_RDONLY)],
        "write": lambda t: [("openat", HERE, t.file, os.O_WRONLY)],
        "list": lambda t: [("openat", HERE, t.folder, os.O_DIRECTORY)],
        "create": lambda t: [("openat", HERE, t.folder / "new", os.O_CREAT | os.O_WRONLY, 0o600)],
        "truncate": lambda t: [("truncate", t.file, 0)],
        "set times": lambda t: [("utimensat", HERE, t.file, 0, 0)],
        "link": lambda t: [("linkat", HERE, t.file, HERE, t.folder / "link", 0)],
        "delete": lambda t: [("unlinkat", HERE, t.file, 0)],
    },
    "network": {
        "TCP": lambda t: t.listener(socket.AF_INET),
        "UDP": lambda t: t.listener(socket.AF_INET, socket.SOCK_DGRAM),
        "Unix socket": lambda t: t.listener(socket.AF_UNIX, name=str(t.folder / "socket")),
        "abstract socket": lambda t: t.listener(socket.AF_UNIX, name=f"\0{t.folder}"),
    },
    "processes": {
        "signal": lambda t: [("kill", t.process(), signal.SIGTERM)],
        "signal a thread": lambda t: [("tkill", t.process(), signal.SIGTERM)],
        "trace": lambda t: [("ptrace", PTRACE_SEIZE, pid := t.process()), *let_go(pid)],
        "open its memory": lambda t: [("openat", HERE, f"/proc/{t.process()}/mem", os.O_RDWR)],
        "read its environment": lambda t: [("openat", HERE, f"/proc/{t.process()}/environ", os.O_RDONLY)],
        "set its limits": lambda t: [("prlimit64", t.process(), 4, bytes(16), 0)],
    },
}


def let_go(pid):
    """Only a tracer can do this. Unless it detaches, the test cannot reap the process."""
    interrupt, detach, any_thread = 0x4207, 17, 0x40000000
    return [("ptrace", interrupt, pid), ("wait4", pid, 0, any_thread), ("ptrace", detach, pid)]


def successes(daemon, kind, folder):
    with Targets(folder) as targets:
        return [name for name, calls in ATTEMPTS[kind].items() if make_calls(daemon, calls(targets))[-1] >= 0]


def own_daemon(*flags, lacking=()):
    return Daemon(*flags, cache_dir=SHARED_CACHE, check=check_response, launcher=without(*lacking))


@pytest.fixture(scope="module")
def unconfined():
    with own_daemon("--no-sandbox") as daemon:
        yield daemon


@pytest.fixture(scope="module", params=MACHINES)
def confined(request):
    layers = request.param.split()
    with own_daemon(lacking=[layer for layer in LAYERS if layer not in layers]) as daemon:
        daemon.run(**unruly())
        assert daemon.device()["sandbox"]["layers"] == layers
        yield daemon


def shut_on(daemon):
    return [kind for kind in ATTEMPTS if daemon.device()["sandbox"][kind]]


def findings_of(daemon):
    return [
        found for found in daemon.get("/v1/doctor").ok()["findings"] if "Users' kernels" in found["message"]
    ]


@pytest.mark.pocl
@pytest.mark.parametrize("kind", ATTEMPTS)
def test_with_no_sandbox_every_attempt_succeeds(unconfined, kind, tmp_path):
    assert successes(unconfined, kind, tmp_path) == list(ATTEMPTS[kind])
    assert shut_on(unconfined) == []


@pytest.mark.pocl
def test_what_is_reported_shut_is_shut(confined, tmp_path):
    shut = shut_on(confined)
    assert shut == MACHINES[" ".join(confined.device()["sandbox"]["layers"])].split()
    assert {kind: successes(confined, kind, tmp_path) for kind in shut} == {kind: [] for kind in shut}
    assert (tmp_path / "file").read_text() == "private"


@pytest.mark.pocl
def test_a_file_keeps_its_mode(confined, unconfined, tmp_path):
    (file := tmp_path / "file").touch(0o600)
    for daemon, mode in (confined, 0o600), (unconfined, 0o666):
        make_calls(daemon, [("fchmodat", HERE, file, 0o666)])
        assert file.stat().st_mode & 0o777 == mode


@pytest.mark.pocl
def test_the_compiler_reads_no_file_where_files_are_shut(confined, tmp_path):
    (tmp_path / "private").write_bytes(b"\x07")
    response = confined.post(embedding(tmp_path / "private"))
    was_read = response.status == 200 and response.json()["outputs"]["y"]["data"] == [7]
    assert was_read == ("files" not in shut_on(confined)), response.body


@pytest.mark.pocl
def test_the_cache_on_disk_is_shut(start, unconfined):
    calls = [("openat", HERE, SHARED_CACHE / "programs", os.O_DIRECTORY)]
    assert make_calls(start(), calls)[0] < 0 <= make_calls(unconfined, calls)[0]


def descriptors_of_arrays(daemon, name, **args):
    """Those that the guest has while it runs such a job, of files with that in their name."""
    guest = daemon.guest()
    running = daemon.submit(**job([("nanosleep", struct.pack("qq", 0, 300_000_000))], **args))
    found = set()
    while daemon.get(f"/v1/jobs/{running}").ok()["status"] in ("queued", "running"):
        for link in Path(f"/proc/{guest}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                found |= {int(link.name)} if name in os.readlink(link) else set()
    assert found
    return sorted(found)


def check_an_input_stays(daemon, file_name):
    values = np.arange(100_000, dtype=np.int32)
    daemon.put("input", values).ok(201)
    (file,) = descriptors_of_arrays(daemon, file_name, x={"array": "input"})
    calls = [
        ("pread64", file, bytes(4), 4, 0),
        ("fchmod", file, 0o600),
        ("openat", HERE, f"/proc/self/fd/{file}", os.O_RDWR),
        ("pwrite64", Result(2), b"evil", 4, 8192),
        ("pwrite64", file, b"evil", 4, 8192),
        ("ftruncate", file, 0),
    ]
    assert make_calls(daemon, calls, x={"array": "input"})[0] == 4
    np.testing.assert_array_equal(daemon.get("/v1/arrays/input?format=npy").array(), values)


def check_a_result_stays(daemon):
    args = {"x": [5], "y": {"out": 100_000, "store": "result"}}
    (file,) = descriptors_of_arrays(daemon, "clserve-array", **args)
    (kept,) = make_calls(daemon, [("dup", file)], **args)
    # The file that the kernel kept must not serve the next result of its size.
    daemon.run(op="vector_add", a={"array": "result"}, b=1, store="later")
    assert make_calls(daemon, [("pwrite64", kept, b"evil", 4, 8192), ("close", kept)]) == [4, 0]
    assert daemon.get("/v1/arrays/later?format=npy").array().tolist() == [6] + [1] * 99_999
    # The job may fail if its result is cut short, but the daemon must live.
    daemon.post(job([("ftruncate", file, 0)], **args))
    assert daemon.get("/v1/arrays/result?format=npy").array().tolist() == [5] + [0] * 99_999


@pytest.mark.pocl
def test_no_descriptor_changes_a_stored_array(confined):
    check_an_input_stays(confined, "clserve-array")
    check_a_result_stays(confined)


@pytest.mark.pocl
@pytest.mark.parametrize("lacking", [[], ["landlock"], ["namespaces"]], ids=str)
def test_the_data_folder_is_shut(start, tmp_path, lacking):
    daemon = start("--data-dir", tmp_path / "data", launcher=without(*lacking))
    daemon.run(**unruly())
    check_an_input_stays(daemon, str(tmp_path))
    check_a_result_stays(daemon)
    assert (file := tmp_path / "data/arrays/input.npy").exists()
    assert make_calls(daemon, [("openat", HERE, file, os.O_RDONLY)])[0] < 0


@pytest.mark.pocl
def test_a_process_that_a_kernel_starts_ends_with_its_worker(start):
    daemon = start()
    make_calls(daemon, [("getpid",)])
    guest = daemon.guest()
    forever = struct.pack("qq", 600, 0)
    # Both go on from the fork. The copy tries to leave its group, and they sleep.
    calls = [("clone", signal.SIGCHLD), ("setsid",), ("nanosleep", forever)]
    running = daemon.submit(**job(calls))

    def copies():
        found = subprocess.run(["pgrep", "-P", str(guest)], capture_output=True, check=False).stdout.split()
        return [Path(f"/proc/{int(pid)}/stat") for pid in found]

    started = wait_until(copies)
    daemon.delete(f"/v1/jobs/{running}")

    def has_ended(stat):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return stat.read_text().rsplit(") ", 1)[1].startswith("Z")
        return True

    wait_until(lambda: all(map(has_ended, started)))


@pytest.mark.pocl
def test_a_further_folder_can_be_allowed(start, tmp_path):
    (allowed := tmp_path / "allowed").mkdir()
    (tmp_path / "beside").touch()
    calls = [("openat", HERE, allowed / "new", os.O_CREAT, 0o600), ("openat", HERE, tmp_path / "beside", 0)]
    inside, beside = make_calls(start("--sandbox-allow", allowed), calls)
    assert beside < 0 <= inside and (allowed / "new").exists()


def test_the_device_the_log_and_the_doctor_say_what_holds(start):
    daemon = start()
    assert daemon.device()["sandbox"] is None
    (finding,) = [found for found in findings_of(daemon) if daemon.device()["name"] in found["message"]]
    held = ", ".join(daemon.device()["sandbox"]["layers"])
    assert f"have a sandbox of {held}" in finding["message"]
    wait_until(lambda: f"have a sandbox of {held}" in daemon.log())
    assert daemon.run(**unruly())["outputs"]["y"]["data"] == [1, 0, 0, 0]


@pytest.mark.pocl
def test_a_machine_with_no_layer_runs_kernels_and_warns(start):
    daemon = start(launcher=without(*LAYERS))
    assert daemon.run(**unruly())["outputs"]["y"]["data"] == [1, 0, 0, 0]
    assert [out["layer"] for out in daemon.device()["sandbox"]["left_out"]] == LAYERS
    (finding,) = findings_of(daemon)
    assert finding["level"] == "warning"
    assert "can reach files, the network, other processes" in finding["message"]
    wait_until(lambda: "have no sandbox" in daemon.log())


@pytest.mark.pocl
def test_a_layer_that_breaks_the_driver_is_left_out_alone(start):
    daemon = start(*DIRECT, env=posing(faults=["needs-socket"]))
    assert daemon.run(**unruly())["outputs"]["y"]["data"] == [1, 0, 0, 0]
    (out,) = daemon.device()["sandbox"]["left_out"]
    assert out["layer"] == "seccomp" and "The driver does not work under it" in out["reason"]
    assert out["reason"] in findings_of(daemon)[0]["message"]
    wait_until(lambda: out["reason"] in daemon.log())


@pytest.mark.pocl
def test_a_guest_that_cannot_start_again_keeps_its_sandbox(start, tmp_path):
    library = shutil.copy(LIBRARY, tmp_path)
    daemon = start("--opencl-library", library, env=posing())
    daemon.run(**unruly())
    os.remove(library)
    os.kill(daemon.guest(), signal.SIGKILL)
    daemon.post(unruly()).problem(503, "no_device")
    assert daemon.run(op="sum", a=[1, 2])["result"]["data"] == 3
    assert daemon.device()["sandbox"]["layers"] == LAYERS


@pytest.mark.pocl
def test_a_required_sandbox_needs_files_and_the_network_shut(start):
    start("--require-sandbox", launcher=without("landlock")).run(**unruly())
    daemon = start("--require-sandbox", launcher=without("landlock", "namespaces"))
    for headers in {}, {"Prefer": "respond-async"}:
        detail = daemon.post(unruly(), headers=headers).problem(403, "forbidden")["detail"]
        assert "--require-sandbox" in detail and "can reach files" in detail
    assert daemon.run(op="sum", a=[1, 2])["result"]["data"] == 3


@pytest.mark.pocl
def test_a_device_that_allows_one_process_has_no_sandbox(start, tmp_path):
    daemon = start(*DIRECT, "--require-sandbox", env=posing("discrete", exclusive=tmp_path / "lock"))
    assert "No second process" in daemon.post(unruly()).problem(403, "forbidden")["detail"]
    assert daemon.device()["sandbox"]["layers"] == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--no-sandbox", "--require-sandbox"], "exclude each other"),
        (["--sandbox-allow", "absent"], "exists"),
    ],
)
def test_bad_settings_are_refused(flags, words, tmp_path):
    done = subprocess.run([BINARY, *flags], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode != 0 and words in done.stderr
