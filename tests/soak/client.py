"""One client, which does things at random and holds every answer to NumPy."""

import contextlib
import json
import socket
import struct
import time
from collections import Counter

import numpy as np
from harness import npy
from judges import assert_same_bits, awkward_length, expected, hostile
from unruly import FAR, unruly

from soak.ledger import Claim

# The first device's worker is killed and stopped. The second's lives throughout, so a leak in it shows.
HARRIED, SPARED = 0, 1
# Each is a program that a new worker must load.
BUILT_INS = [("sum", "float32"), ("mean", "float64"), ("argmax", "int16"), ("vector_add", "int32")]
LONGEST = 300_000


def scaling_kernel(factor):
    return f"kernel void scale(global int* x) {{ x[get_global_id(0)] *= {factor}; }}"


def loop_job(x, rounds, device, crash_in=-1, **fields):
    """Each round adds its index to x, by way of a second buffer."""
    source = """kernel void step(global const int* x, global int* y, int t, int crash_in, long far) {
      size_t i = get_global_id(0);
      y[t == crash_in ? far : i] = x[i] + t;
    }"""
    body = [{"global": "len(x)", "local": 1}, {"swap": ["x", "y"]}]
    args = {"x": x, "y": {"scratch": "x.shape"}, "crash_in": crash_in, "far": FAR}
    steps = [{"times": rounds, "index": "t", "steps": body}, {"expr": "x - 1", "into": "x"}]
    return {"op": "kernel", "source": source, "args": args, "steps": steps, "device": device, **fields}


def statistics_job(x):
    return {
        "op": "eval",
        "expr.middle": "median(x)",
        "expr.rises": "sum(x[1:] > x[:-1])",
        "args.x": x,
        "device": SPARED,
    }


def slow_kernel(rounds, **fields):
    """It gives 3 to the power of `rounds`. The sines are there to keep the compiler busy."""
    sines = "".join(f"*x = sin((float)*x + {i});" for i in range(100))
    source = f"""kernel void slow(volatile global uint* x, uint rounds) {{
      for (uint i = 0; i < rounds; ++i) *x *= 3;
      if (rounds == 0) {{ {sines} }}
    }}"""
    args = {"x": {"inout": [1]}, "rounds": rounds}
    return {"op": "kernel", "source": source, "global": 1, "args": args, "device": SPARED, **fields}


class Excused(Exception):
    """The daemon said no, with a code that the circumstances allow."""


class Client:
    def __init__(self, daemon, ledger, number, seed):
        self.daemon = daemon
        self.ledger = ledger
        self.claim = Claim()  # of the action under way
        self.name = f"client{number}"
        self.rng = np.random.default_rng([seed, number])
        self.stored = None  # what the daemon must hold under this client's name
        self.tally = Counter()
        # On the spared device, in seconds.
        self.small_jobs_waits = []
        self.longest_launch = 0

    def act(self, may_abandon):
        actions = self.ACTIONS | (self.ABANDONING if may_abandon else {})
        weights = np.array(list(actions.values()))
        action = self.rng.choice(list(actions), p=weights / weights.sum())
        self.claim = Claim()
        self.need(0)
        try:
            action(self)
            self.tally[action.__name__] += 1
        except Excused as excuse:
            self.tally[f"refused: {excuse}"] += 1
        if action not in self.ABANDONING:
            self.ledger.close(self.claim)

    def need(self, size):
        self.ledger.raise_claim(self.claim, size)

    def note_stored(self, values):
        before, after = (0 if array is None else array.nbytes for array in (self.stored, values))
        self.ledger.store(after - before)
        self.stored = values

    def excuse(self, code, device=SPARED):
        """A job fails for good if it loses its worker twice, or stands still for its whole timeout."""
        lost_worker = device == HARRIED and code in ("crashed", "timed_out", "no_device")
        if code == "out_of_memory":
            self.ledger.check_refusal(self.claim)
        if lost_worker or code in ("out_of_memory", "gone"):
            raise Excused(code)

    def granted(self, response, device=SPARED):
        if response.status >= 400:
            self.excuse(response.json()["code"], device)
        assert response.status < 400, (device, response.body)
        return response

    def some_device(self):
        return int(self.rng.choice([HARRIED, SPARED]))

    def integers(self, longest=LONGEST):
        return self.rng.integers(-(2**20), 2**20, self.rng.integers(1, longest), np.int32)

    def small_job(self):
        a, device = self.integers(50), self.some_device()
        job = {"op": "vector_add", "a": a.tolist(), "b": 7, "dtype": "int32", "device": device}
        done = self.granted(self.daemon.post(job), device).json()
        assert done["result"]["data"] == (a + 7).tolist()
        if device == SPARED:
            (queue,) = (stage for stage in done["profile"]["stages"] if stage["name"] == "queue")
            self.small_jobs_waits.append(queue["duration_us"] / 1e6)

    def file_job(self):
        (op, dtype), device = BUILT_INS[self.rng.integers(len(BUILT_INS))], self.some_device()
        a = hostile(self.rng, dtype, awkward_length(self.rng, LONGEST))
        operands = {"a": a, "b": a[::-1].copy()} if op == "vector_add" else {"a": a}
        self.need(a.nbytes * (3 if op == "vector_add" else 1))
        response = self.daemon.form({"op": op, "device": device, **operands}, "?format=npy")
        assert_same_bits(self.granted(response, device).array(), expected(op, **operands), (op, device))

    def upload(self):
        values = self.integers()
        self.need(values.nbytes)
        assert "warnings" not in self.granted(self.daemon.put(self.name, values)).json()
        self.note_stored(values)

    def download(self):
        response = self.daemon.get(f"/v1/arrays/{self.name}?format=npy")
        if self.stored is None:
            response.problem(404, "not_found")
        else:
            assert_same_bits(response.array(), self.stored, self.name)

    def delete(self):
        assert self.daemon.delete(f"/v1/arrays/{self.name}").status == (404 if self.stored is None else 204)
        self.note_stored(None)

    def append(self):
        if self.stored is None or self.stored.size > LONGEST:
            self.upload()
        rows = self.integers(1000)
        self.need(self.stored.nbytes + 2 * rows.nbytes)
        self.granted(self.daemon.request("POST", f"/v1/arrays/{self.name}", npy(rows)))
        self.note_stored(np.concatenate([self.stored, rows]))
        self.download()

    def statistics(self):
        x = self.integers()
        self.need(2 * x.nbytes)
        outputs = self.granted(self.daemon.form(statistics_job(x))).json()["outputs"]
        assert (outputs["middle"]["data"], outputs["rises"]["data"]) == (np.median(x), np.sum(x[1:] > x[:-1]))

    def called_function(self):
        x, by, device = self.integers(50), int(self.rng.integers(100)), self.some_device()
        args = {"x": {"input": {"dtype": "int32", "shape": ["n"]}}, "by": by}
        definition = json.dumps({"op": "eval", "expr": "x + by", "args": args, "device": device}).encode()
        url = f"/v1/functions/{self.name}"
        self.need(4 * 2**20)  # the longest input that a definition is tried on
        self.granted(self.daemon.request("PUT", url, definition), device)
        try:
            called = self.daemon.request("POST", url, json.dumps({"x": x.tolist()}).encode())
        finally:
            self.daemon.delete(url)
        assert self.granted(called, device).json()["result"]["data"] == (x + by).tolist()

    def add_one(self, device, **fields):
        if self.stored is None:
            self.upload()
        self.need(self.stored.nbytes)
        job = {"op": "vector_add", "a": {"array": self.name}, "b": 1, "device": device, "label": self.name}
        return job | fields

    def queue(self, job):
        return self.granted(self.daemon.post(job, headers={"Prefer": "respond-async"})).json()["id"]

    def storing_job(self):
        device = self.some_device()
        self.granted(self.daemon.post(self.add_one(device, store=self.name, inline=0)), device)
        self.stored = self.stored + 1

    def queued_job(self):
        device = self.some_device()
        job = self.daemon.wait(self.queue(self.add_one(device, inline=0)))
        self.excuse(job.get("error", {}).get("code"), device)
        assert job["status"] == "done", job
        output = self.granted(self.daemon.get(f"/v1/jobs/{job['id']}/outputs/result?format=npy"))
        assert_same_bits(output.array(), self.stored + 1)

    def ordered_jobs(self):
        """Each that is done must have added one to what the last such left."""
        job = self.add_one(SPARED, store=self.name, ordered=True, keep=False)
        self.need(self.stored.nbytes)  # a replaced version lasts until each waiting job has the new one
        ids = []
        with contextlib.suppress(Excused):
            for _ in range(self.rng.integers(2, 6)):
                ids.append(self.queue(job | {"device": self.some_device()}))
        unbroken = True
        for ended in map(self.daemon.wait, ids):
            unbroken &= ended["status"] == "done"
            with contextlib.suppress(Excused):
                self.excuse(ended.get("error", {}).get("code"), ended["device"])
                assert (ended["status"], ended["writes"]) == ("done", [self.name])
                assert not (unbroken and "warnings" in ended)
                self.stored = self.stored + 1
        self.download()

    def cancelled_job(self):
        job = self.add_one(HARRIED, repeat=10_000, inline=0)
        self.need(self.stored.nbytes)  # it may outlast the array's name
        url = f"/v1/jobs/{self.queue(job)}"
        assert self.daemon.delete(url + "?only=cancel").status == 204
        assert self.daemon.get(url).ok()["status"] in ("cancelled", "done", "failed")

    def wrong_strict_kernel(self):
        device = self.some_device()
        x = {"inout": [1], "expect": [4], "store": self.name}
        job = {"op": "kernel", "source": scaling_kernel(3), "global": 1, "local": 1, "args": {"x": x}}
        response = self.daemon.post(job | {"strict": True, "device": device})
        self.excuse(response.json().get("code"), device)
        assert response.problem(422, "mismatch")["verification"]["mismatches"] == 1
        self.download()

    def kernel(self):
        self.scale(3, self.some_device())

    def scale(self, factor, device):
        x = self.integers(20_000)
        self.need(2 * x.nbytes)
        job = {
            "op": "kernel",
            "source": scaling_kernel(factor),
            "global": x.size,
            "local": 1,
            "device": device,
        }
        response = self.daemon.form({**job, "args.x.inout": x}, "?format=npy")
        assert_same_bits(self.granted(response, device).array(), x * np.int32(factor))

    def storing_loop(self):
        if self.stored is None:
            self.upload()
        self.need(4 * self.stored.nbytes)
        rounds, device = int(self.rng.integers(0, 12)), self.some_device()
        x = {"inout": {"array": self.name}, "store": self.name}
        self.granted(self.daemon.post(loop_job(x, rounds, device, keep=False)), device)
        self.stored = self.stored + np.int32(sum(range(rounds)) - 1)
        self.download()

    def crashing_loop(self):
        response = self.daemon.post(loop_job({"out": 8, "store": self.name}, 500, HARRIED, crash_in=400))
        if response.json().get("code") != "crashed":
            self.excuse(response.json().get("code"), HARRIED)
        response.problem(422, "crashed")
        self.download()

    def cancelled_loop(self):
        url = f"/v1/jobs/{self.queue(loop_job({'out': 8, 'store': self.name}, 9_000_000, HARRIED))}"
        time.sleep(self.rng.random() / 10)
        assert self.daemon.delete(url + "?only=cancel").status == 204
        assert self.daemon.get(url).ok()["status"] in ("cancelled", "failed")
        self.download()

    def new_kernel(self):
        """Not on the spared device, whose memory would rise as its cache of programs fills."""
        self.scale(int(self.rng.integers(4, 1000)), HARRIED)

    def repeated_kernel(self):
        self.run_slowly(repeat=40)

    def rebuilt_kernel(self):
        self.run_slowly(rebuild=True)

    def run_slowly(self, **fields):
        rounds = 20_000_000
        done = self.granted(self.daemon.post(slow_kernel(rounds, **fields))).json()
        assert done["outputs"]["x"]["data"] == [pow(3, rounds, 2**32)]
        self.longest_launch = max(self.longest_launch, done["profile"]["kernel_max_us"] / 1e6)

    def faulting_kernel(self):
        codes = [("out_of_bounds", {"y_at": 4}), ("crashed", {"y_at": FAR}), ("timed_out", {"spin": 1})]
        code, changes = codes[self.rng.integers(len(codes))]
        response = self.daemon.post(unruly(timeout=0.3 if code == "timed_out" else None, **changes))
        if response.json().get("code") != code:
            self.excuse(response.json().get("code"), HARRIED)
        response.problem(422, code)

    def vanish(self, method, path, body=b"", withheld=0, then_read=0):
        """Sends a request but for its last bytes, reads a little, and closes or resets the connection."""
        head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.socket() as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", self.rng.integers(2), 0)
            )
            connection.settimeout(300)
            connection.connect(("127.0.0.1", self.daemon.port))
            connection.sendall(head.encode() + body[: len(body) - withheld])
            if then_read:
                assert connection.recv(then_read).startswith(b"HTTP/1.1 200")

    def vanish_in_upload(self):
        body = npy(self.integers())
        self.need(len(body))
        self.vanish("PUT", f"/v1/arrays/{self.name}", body, withheld=self.rng.integers(1, len(body)))

    def vanish_in_download(self):
        form = self.rng.choice(["npy", "json", "csv"])
        self.vanish("GET", f"/v1/arrays/witness?format={form}", then_read=1000)

    def vanish_in_job(self):
        job = self.add_one(self.some_device())
        self.need(self.stored.nbytes)  # it may outlast the array's name
        self.vanish("POST", "/v1/jobs", json.dumps(job).encode())

    def look_around(self):
        path = self.rng.choice(["/metrics", "/v1/jobs", "/v1/arrays", "/v1/devices", "/v1/programs"])
        assert self.daemon.get(path).status == 200

    def list_own_jobs(self):
        listed = self.daemon.get(f"/v1/jobs?label={self.name}&status=done").ok()["jobs"]
        assert all((job["status"], job["reads"]) == ("done", [self.name]) for job in listed)

    # By how often. A build or a restart takes as long as a thousand of the others.
    ACTIONS = {
        small_job: 200,
        file_job: 200,
        upload: 60,
        download: 60,
        delete: 15,
        append: 40,
        statistics: 20,
        called_function: 20,
        storing_job: 100,
        queued_job: 100,
        ordered_jobs: 30,
        wrong_strict_kernel: 10,
        kernel: 80,
        storing_loop: 30,
        crashing_loop: 0.5,
        new_kernel: 0.5,
        repeated_kernel: 1,
        rebuilt_kernel: 0.5,
        faulting_kernel: 0.5,
        vanish_in_download: 30,
        look_around: 30,
        list_own_jobs: 10,
    }
    # Their clients cannot tell when the daemon has let go, so their claims stay open until the round is over.
    ABANDONING = {cancelled_job: 40, cancelled_loop: 3, vanish_in_upload: 100, vanish_in_job: 60}
