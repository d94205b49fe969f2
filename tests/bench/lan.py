"""The daemon as a service: memory for a large array, upload speed, and many clients at once.

    /usr/bin/python3 tests/bench/lan.py [memory] [upload] [connections] [crowd] [clients]

Needs curl and wrk. Everything stays on loopback, and every answer is checked.
"""

import argparse
import contextlib
import filecmp
import json
import multiprocessing
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import SHARED_CACHE, Daemon, multipart, npy  # noqa: E402

SMALL_JOB = {"op": "vector_add", "a": [1, 2, 3], "b": [10, 20, 30]}


def seconds_for(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def pss(daemon):
    """The proportional memory of the daemon and its workers, in bytes."""
    rollups = (
        Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in [daemon.process.pid, *daemon.workers()]
    )
    return sum(int(re.search(r"^Pss: +(\d+)", rollup, re.M)[1]) * 1024 for rollup in rollups)


def memory(daemon, folder, _options):
    size = 2**31
    sent, back = folder / "sent.npy", folder / "back.npy"
    values = np.lib.format.open_memmap(sent, "w+", np.float32, (size // 4,))
    block = np.random.default_rng(0).integers(0, 100, 2**20)
    values.reshape(-1, block.size)[:] = block.astype(np.float32)
    total = np.float32(int(block.sum()) * (values.size // block.size))
    del values

    def round_trip():
        curl = ["curl", "-fsS", "--noproxy", "*", "-o", back]
        subprocess.run([*curl, "-T", sent, f"{daemon.url}/v1/arrays/big"], check=True)
        assert daemon.compute(op="sum", a={"array": "big"}) == total
        subprocess.run([*curl, f"{daemon.url}/v1/arrays/big?format=npy"], check=True)

    peak = 0
    with ThreadPoolExecutor() as pool:
        trip = pool.submit(round_trip)
        while not trip.done():
            peak = max(peak, pss(daemon))
            time.sleep(0.05)
        trip.result()
    peak = max(peak, pss(daemon))
    assert filecmp.cmp(sent, back, shallow=False)
    print(f"2 GiB up, summed and back: peak PSS {peak / 1e6:.0f} MB, {peak / size:.2f} times the array")


def discard(listener):
    """The peer of an upload: reads each connection to its end, and keeps nothing."""
    buffer = bytearray(256 * 1024)
    while True:
        with listener.accept()[0] as connection:
            while connection.recv_into(buffer):
                pass


def upload(daemon, _folder, _options):
    values = np.random.default_rng(0).random(2**26, np.float32)
    body = npy(values)
    form, form_headers = multipart({"op": "argmax", "a": values})
    listener = socket.create_server(("127.0.0.1", 0))
    peer = multiprocessing.get_context("fork").Process(target=discard, args=(listener,), daemon=True)
    peer.start()

    def raw():
        with socket.create_connection(listener.getsockname()) as connection:
            connection.sendall(body)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)

    times = {"raw TCP": [], "PUT": [], "multipart": []}
    for _ in range(7):
        times["raw TCP"].append(seconds_for(raw))
        times["PUT"].append(seconds_for(lambda: daemon.put("up", body).ok(201)))
        assert daemon.get(f"/v1/arrays/up?format=npy&offset={2**26 - 1}").array() == values[-1]
        daemon.delete("/v1/arrays/up")
        job = daemon.post(form, headers=form_headers).ok()
        assert job["result"]["data"] == values.argmax()
        times["multipart"].append(job["profile"]["stages"][0]["duration_us"] / 1e6)
    peer.terminate()
    rates = {name: len(body) / statistics.median(taken) / 1e9 for name, taken in times.items()}
    for name, rate in rates.items():
        print(f"256 MiB by {name}: {rate:.2f} GB/s, {rate / rates['raw TCP']:.2f} times raw TCP")


def connections(daemon, folder, _options):
    daemon.run(**SMALL_JOB)
    script = folder / "job.lua"
    script.write_text(f"wrk.method = 'POST'\nwrk.body = '{json.dumps(SMALL_JOB)}'\n")

    def rate(count):
        command = [
            "wrk",
            "-t1",
            f"-c{count}",
            "-d2s",
            "--timeout",
            "10s",
            "-s",
            script,
            f"{daemon.url}/v1/jobs",
        ]
        report = subprocess.check_output(command, text=True)
        assert "Non-2xx" not in report and "Socket errors" not in report, report
        return float(re.search(r"Requests/sec: +([\d.]+)", report)[1])

    one, many = np.median([(rate(1), rate(500)) for _ in range(3)], axis=0)
    print(f"Small jobs a second: {one:.0f} from 1 connection, {many:.0f} from 500, {many / one:.2f} times")


def crowd(daemon, _folder, _options):
    def latency():
        return statistics.median(seconds_for(lambda: daemon.run(**SMALL_JOB)) for _ in range(500)) * 1e6

    alone = latency()
    slow_body = b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"
    with contextlib.ExitStack() as stack:
        for beginning in [b"", b"GET /v1/jo", slow_body] * 100:
            stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port))).sendall(beginning)
        crowded = latency()
    print(
        f"A small job from Python: {alone:.0f} us alone, {crowded:.0f} us beside 300 idle or slow connections"
    )


def clients(daemon, _folder, options):
    judges = {"sum": np.sum, "min": np.min, "argmax": np.argmax, "vector_add": lambda a: a + a[::-1]}
    deadline = time.monotonic() + options.seconds

    def client(seed):
        random = np.random.default_rng(seed)
        count = 0
        while time.monotonic() < deadline:
            op = str(random.choice(list(judges)))
            a = random.integers(-(10**9), 10**9, random.integers(1, 20_000))
            operands = {"a": a, "b": a[::-1]} if op == "vector_add" else {"a": a}
            assert np.array_equal(daemon.compute(op=op, **operands), judges[op](a))
            count += 1
        return count

    with ThreadPoolExecutor(64) as pool:
        print(f"64 clients for {options.seconds} s: {sum(pool.map(client, range(64)))} answers, all right")


def main():
    parts = {part.__name__: part for part in (memory, upload, connections, crowd, clients)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=int, default=60, help="how long the 64 clients go on")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"{unknown.pop()} is none of {', '.join(parts)}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder, Daemon(cache_dir=SHARED_CACHE) as daemon:
            parts[name](daemon, Path(folder), options)


if __name__ == "__main__":
    main()
