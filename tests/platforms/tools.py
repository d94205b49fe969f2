"""What the platform tests install, and their checks in common. Downloads are kept in build/tools."""

import ctypes
import multiprocessing
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from harness import ROOT
from unruly import unruly

TOOLS = ROOT / "build/tools"


def run(*command, env=None, **options):
    """The output of a command that must succeed."""
    environment = {name: str(value) for name, value in {**os.environ, **(env or {})}.items()}
    options = {"cwd": ROOT, **options}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def common(*call):
    """Calls a function of scripts/common.sh."""
    return run("bash", "-ec", '. scripts/common.sh; "$@"', "-", *call)


def need_packages(*packages):
    common("need_packages", *packages)


def conda(name, *packages):
    common("need_conda", name, *packages)
    return TOOLS / name


def made_once(name, make):
    """build/tools/NAME, which `make(path)` creates unless an earlier run did."""
    path, draft = TOOLS / name, TOOLS / f"draft-{name}"
    if not path.exists():
        TOOLS.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(draft, ignore_errors=True)
        make(draft)
        draft.rename(path)
    return path


def unpacked(package):
    """A Debian package's files, without the effects of installing it on the whole machine."""

    def unpack(folder):
        folder.mkdir()
        run("apt-get", "download", package, cwd=folder)
        run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder)

    return made_once(package, unpack)


def debian(name, *options):
    """A Debian 12 system: a folder, or an archive if `name` ends in .tar."""
    need_packages("mmdebstrap")
    return made_once(name, lambda path: run("mmdebstrap", "--quiet", *options, "bookworm", path))


def in_own_network(scenario):
    """Calls `scenario` in a child whose network holds nothing but its own loopback."""
    need_packages("iproute2")

    def enter():
        new_net, new_user = 0x40000000, 0x10000000
        uid, gid = os.getuid(), os.getgid()
        assert ctypes.CDLL(None).unshare(new_net | (new_user if uid else 0)) == 0
        if uid:
            for name, text in [("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1")]:
                Path("/proc/self", name).write_text(text)
        run("ip", "link", "set", "lo", "up")
        scenario()

    child = multiprocessing.get_context("fork").Process(target=enter)
    child.start()
    child.join()
    assert child.exitcode == 0, "the scenario's traceback is in the captured output"


def check_users_kernels(daemon):
    """Runs one of each way that a guest works, and gives the layers of the sandbox that held."""
    values = np.arange(100_000, dtype=np.int32)
    daemon.put("x", values).ok(201)
    source = """kernel void k(global const int* x, global int* y) {
      size_t i = get_global_id(0);
      y[i] = 2 * x[i];
    }"""
    job = {"op": "kernel", "source": source, "global": values.size, "rebuild": True}
    daemon.run(**job, args={"x": {"array": "x"}, "y": {"out": values.size, "store": "y"}})
    np.testing.assert_array_equal(daemon.get("/v1/arrays/y?format=npy").array(), 2 * values)
    daemon.post(unruly(y_at=4)).problem(422, "out_of_bounds")
    assert "typo" in daemon.post(unruly() | {"source": "typo"}).problem(422, "build_failed")["build_log"]
    assert daemon.run(**unruly())["outputs"]["y"]["data"] == [1, 0, 0, 0]
    return daemon.device()["sandbox"]["layers"]


def check_job_and_dashboard(daemon):
    assert daemon.run(op="vector_add", a=[1, 2, 3], b=[10, 20, 30])["result"]["data"] == [11, 22, 33]
    page = daemon.get("/")
    assert page.body == (ROOT / "web/index.html").read_bytes()
    files = re.findall(r'<(?:script|link)[^>]* (?:src|href)="/?([^"]+)"', page.body.decode())
    assert files
    for name in files:
        assert daemon.get(f"/{name}").body == (ROOT / "web" / name).read_bytes()
