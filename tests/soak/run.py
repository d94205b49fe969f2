"""The daemon, its clients and its misfortunes."""

import contextlib
import itertools
import os
import random
import signal
import socket
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np
from disks import fill_disk, on_small_disks
from harness import Daemon, wait_until
from judges import assert_same_bits
from unruly import unruly

from soak.client import BUILT_INS, HARRIED, SPARED, Client, scaling_kernel
from soak.ledger import PER_REQUEST, Ledger

WITNESS = np.arange(2_000_000, dtype=np.int32)  # larger than a socket's buffers
BYTES_PER_CLIENT = 600_000  # about what each stores, so uploads and results are always short of room
TIMEOUT = 20


def memory_for(clients):
    return WITNESS.nbytes + (clients + 8) * BYTES_PER_CLIENT


@contextlib.contextmanager
def short_of_everything(clients, **options):
    """A daemon with two devices, little memory, and a full cache disk that holds the usual programs."""
    flags = ("--max-memory", memory_for(clients), "--timeout", TIMEOUT)
    env = {"POCL_DEVICES": "pthread pthread"}
    with tempfile.TemporaryDirectory() as cache:
        launcher = on_small_disks(cache, size="8m")
        with Daemon(
            *flags, "--log-level", "warning", cache_dir=cache, env=env, launcher=launcher, **options
        ) as daemon:
            for op, dtype in BUILT_INS:
                for b in [{"b": 1}, {"b": [1]}] if op == "vector_add" else [{}]:
                    daemon.run(op=op, a=[1], dtype=dtype, **b)
            scaling = {
                "op": "kernel",
                "source": scaling_kernel(3),
                "global": 1,
                "local": 1,
                "args": {"x": [1]},
            }
            for job in 2 * [unruly()] + 2 * [scaling] + [unruly()]:  # what has run twice is saved
                daemon.run(**job)
            fill_disk(daemon, cache)
            daemon.put("witness", WITNESS).ok(201)
            yield daemon


class Soak:
    def __init__(self, daemon, clients, seed):
        self.daemon = daemon
        self.seed = seed
        self.ledger = Ledger(memory_for(clients))
        self.ledger.store(WITNESS.nbytes)
        self.clients = [Client(daemon, self.ledger, number, seed) for number in range(clients)]
        self.misfortunes = Counter()
        self.over = threading.Event()
        harried = daemon.workers()
        daemon.run(op="vector_add", a=[1], b=1, dtype="int32", device=SPARED)
        daemon.run(op="kernel", source="kernel void f() {}", device=SPARED)  # loads its compiler
        self.spared = set(daemon.workers()) - set(harried)

    def run(self, seconds, round_seconds, pause, between_misfortunes, at_rest=lambda: None, must_see=()):
        """`pause` is each client's mean, between actions. `at_rest` is called after each round.

        A slow machine gets up to ten times as long to show what is named in `must_see`.
        """
        end = time.monotonic() + seconds
        with ThreadPoolExecutor(len(self.clients) + 1) as pool:
            harrying = pool.submit(self.harry, between_misfortunes)
            try:
                # With nothing abandoned, the ledger stays close to the truth.
                for may_abandon in itertools.cycle([True, False]):
                    self.play_round(pool, round_seconds, pause, may_abandon)
                    self.settle()
                    at_rest()
                    self.rush(pool)
                    overtime = 0 if self.tally().keys() >= set(must_see) else 9 * seconds
                    if time.monotonic() > end + overtime or harrying.done():
                        break
            finally:
                self.over.set()
            harrying.result()
        self.check_nothing_is_lost_or_left()
        return self.tally()

    def tally(self):
        return sum((client.tally for client in self.clients), self.misfortunes.copy())

    def play_round(self, pool, seconds, pause, may_abandon):
        over = threading.Event()

        def keep_acting(client):
            while not over.wait(client.rng.exponential(pause)):
                client.act(may_abandon)

        tasks = [pool.submit(keep_acting, client) for client in self.clients]
        try:
            wait(tasks, seconds, FIRST_EXCEPTION)
        finally:
            over.set()
        for task in tasks:
            task.result()

    def settle(self):
        """Waits until all that the daemon holds can be evicted, but for stored arrays and single numbers."""

        def unexplained():
            found = dict(line.rsplit(" ", 1) for line in self.metrics())
            used, evictable = (int(found[f"clserve_memory_{kind}_bytes"]) for kind in ("used", "evictable"))
            return used - evictable - self.ledger.stored

        wait_until(
            lambda: not self.jobs("&status=queued,running") and 0 <= unexplained() < 16_000, 6 * TIMEOUT
        )
        self.ledger.close_all()

    def rush(self, pool):
        """One output takes all the room, and then every client wants a share of it at the same moment."""
        room = self.ledger.room() - PER_REQUEST
        share = room // len(self.clients) - PER_REQUEST
        if share <= 0:
            return
        ones = {"generate": "fill", "n": room // 4, "value": 1}
        self.daemon.run(op="vector_add", a=ones, b=1, dtype="int32", device=SPARED)

        def upload(connection):
            with connection, connection.makefile("rb") as answer:
                connection.sendall(bytes(share))
                status = answer.readline()
                assert status.startswith(b"HTTP/1.1 201"), status + answer.read()

        paths = [f"/v1/arrays/{client.name}-rush" for client in self.clients]
        connections = [socket.create_connection(("127.0.0.1", self.daemon.port), 300) for _ in paths]
        for connection, path in zip(connections, paths, strict=True):
            head = f"PUT {path}?raw=true&dtype=uint8 HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            connection.sendall(f"{head}Content-Length: {share}\r\n".encode())
        for connection in connections:
            connection.sendall(b"\r\n")
        list(pool.map(upload, connections))
        for path in paths:
            self.daemon.delete(path)
        self.misfortunes["rush"] += 1

    def harry(self, mean_seconds):
        rng = random.Random(self.seed)
        while not self.over.wait(rng.expovariate(1 / mean_seconds)):
            (misfortune,) = rng.choices(["killed", "stopped for a while", "stopped for good"], [10, 10, 1])
            for worker in set(self.daemon.workers()) - self.spared:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL if misfortune == "killed" else signal.SIGSTOP)
                    self.misfortunes[f"worker {misfortune}"] += 1
                    if misfortune == "stopped for a while":
                        self.over.wait(rng.uniform(0, 2))
                        os.kill(worker, signal.SIGCONT)

    def metrics(self):
        return self.daemon.get("/metrics").body.decode().splitlines()

    def check_nothing_is_lost_or_left(self):
        daemon = self.daemon
        assert_same_bits(daemon.get("/v1/arrays/witness?format=npy").array(), WITNESS)
        daemon.delete("/v1/arrays/witness")
        for client in self.clients:
            client.download()
            client.delete()
        for job in self.jobs():
            daemon.delete(f"/v1/jobs/{job['id']}")
        wait_until(lambda: "clserve_memory_used_bytes 0" in self.metrics())
        assert not [line for line in self.metrics() if 'status="500"' in line]
        assert daemon.get(f"/v1/devices/{SPARED}").ok()["restarts"] == 0
        job = {"op": "vector_add", "a": [1], "b": 1, "dtype": "int32", "device": HARRIED}
        assert wait_until(lambda: daemon.post(job).json().get("result"), 6 * TIMEOUT)["data"] == [2]

    def jobs(self, query=""):
        return self.daemon.get("/v1/jobs?limit=1000000" + query).ok()["jobs"]
