"""What the service adds to OpenCL: a small job's latency, and large transfers, each beside a peer.

    PYTHONPATH=tests python3 tests/bench/service.py [--device gpu] [--pocl-remote PREFIX]

It needs the targets bare_opencl and replay. PREFIX holds conda-forge's pocl-cpu=6.0 and pocl-remote=6.0.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from harness import BINARY, Daemon, multipart, npy

TOOLS = BINARY.parent / "tests"
ROUNDS = 5
JOBS_PER_ROUND = 1000


def samples(*command, env=None):
    """The microseconds that one of the C++ tools prints."""
    printed = subprocess.run([*map(str, command)], env=env, stdout=subprocess.PIPE, check=True).stdout
    return [float(line) for line in printed.split()]


def report(what, ours, peer, theirs, unit):
    print(f"{what:<18} {ours:>9.1f} {unit:<5} {peer:<34} {theirs:>11.1f} {unit:<5} ratio {ours / theirs:.4g}")


def replay(daemon, folder, fields, result, path="/v1/jobs"):
    """The command that sends a form over one connection, again and again, and expects this .npy back."""
    body, headers = multipart(fields)
    head = (
        f"POST {path}?format=npy HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: {headers['Content-Type']}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    folder.mkdir(exist_ok=True)
    (folder / "request").write_bytes(head.encode() + body)
    (folder / "answer").write_bytes(npy(result))
    return [TOOLS / "replay", daemon.port, JOBS_PER_ROUND, folder / "request", folder / "answer"]


def small_add(daemon, folder):
    a = np.arange(1024, dtype=np.float32)
    return replay(daemon, folder, {"op": "vector_add", "a": a, "b": 2 * a}, 3 * a)


def whole_program_us(device):
    start = time.perf_counter()
    samples(TOOLS / "bare_opencl", "add", device, 1)
    return (time.perf_counter() - start) * 1e6


def pocl_remote_us(prefix):
    """pocld listens on every address whatever it is told, so it gets a network namespace."""
    script = """
        ip link set lo up
        "$1/bin/pocld" -a 127.0.0.1 -p 11000 >/dev/null 2>&1 &
        trap 'kill $!' EXIT
        sleep 2
        POCL_DEVICES=remote POCL_REMOTE0_PARAMETERS=127.0.0.1:11000/0 timeout 60 "$2" add "" "$3"
    """
    env = {**os.environ, "OCL_ICD_VENDORS": f"{prefix}/etc/OpenCL/vendors"}
    arguments = (prefix, TOOLS / "bare_opencl", JOBS_PER_ROUND)
    return median(samples("unshare", "-rn", "sh", "-c", script, "sh", *arguments, env=env))


def small_job(daemon, folder, pocl_remote):
    device = daemon.device()["name"]
    replay = small_add(daemon, folder)
    samples(*replay)
    time.sleep(2)  # for the program to be saved
    ours, bare = [], []
    for _ in range(ROUNDS):
        ours += samples(*replay)
        bare += samples(TOOLS / "bare_opencl", "add", device, JOBS_PER_ROUND)
    peers = {
        "bare write, write, launch, read": median(bare),
        "a program that starts OpenCL": median(whole_program_us(device) for _ in range(ROUNDS)),
    }
    if pocl_remote:
        peers["PoCL-Remote"] = pocl_remote_us(pocl_remote)
    for peer, theirs in peers.items():
        report("1,024-element add", median(ours), peer, theirs, "us")


def stage_us(job, name):
    return next(stage["duration_us"] for stage in job["profile"]["stages"] if stage["name"] == name)


def transfers(daemon, size):
    """Each round stores the array anew, so the worker has never seen its pages."""
    values = np.arange(size // 4, dtype=np.uint32)
    content = npy(values)
    times = {"upload": [], "download": []}
    for left in reversed(range(ROUNDS)):
        assert daemon.put("big", content).status in (200, 201)
        job = daemon.run(op="vector_add", a={"array": "big"}, b=1)
        for stage, found in times.items():
            found.append(stage_us(job, stage))
        if left:
            daemon.delete(f"/v1/jobs/{job['id']}")
    assert np.array_equal(daemon.get(job["result"]["url"] + "?format=npy").array(), values + 1)

    for what, stage, call in (("host to device", "upload", "write"), ("device to host", "download", "read")):
        plain = median(samples(TOOLS / "bare_opencl", call, daemon.device()["name"], ROUNDS, size))
        report(
            what, size / median(times[stage]) / 1e3, f"a plain {call}, pageable", size / plain / 1e3, "GB/s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device")
    parser.add_argument("--bytes", type=int, default=2**30, help="of one transfer")
    parser.add_argument("--pocl-remote", metavar="PREFIX")
    options = parser.parse_args()
    flags = ("--device", options.device) if options.device else ()
    with tempfile.TemporaryDirectory() as folder, Daemon(*flags, cache_dir=folder) as daemon:
        device = daemon.device()
        print(f"{device['name']}, driver {device['driver_version']}; medians")
        small_job(daemon, Path(folder), options.pocl_remote)
        if device["type"] != "cpu":  # which computes in place
            transfers(daemon, options.bytes)


if __name__ == "__main__":
    main()
