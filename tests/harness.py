"""Starts the real binary and talks HTTP to it, for tests and benchmarks alike."""

import http.client
import io
import json
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("TEST_BINARY", ROOT / "build/release/clserve"))
# Kept between daemons and runs, so that each program is compiled once. Tests of the cache bring their own.
SHARED_CACHE = ROOT / "build/test-cache"
# Without its own cache, PoCL compiles even a saved program again at its first launch in each size.
POCL_CACHE = {"POCL_CACHE_DIR": SHARED_CACHE / "pocl"}
NO_POCL_CACHE = {"POCL_CACHE_DIR": None}
DTYPES = [
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64"),
]
BOUNDARY = "clserve-test-7f3a9c1e5b"


@dataclass
class File:
    """A multipart part with a filename."""

    content: bytes
    name: str = "file"


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        return json.loads(self.body.decode(), parse_constant=refuse)

    def ok(self, status=200):
        """The JSON of a response that must have succeeded."""
        assert self.status == status, self.body[:2000]
        return self.json()

    def array(self):
        assert self.status == 200, self.body[:2000]
        return np.load(io.BytesIO(self.body))

    def problem(self, status, code):
        """The problem of a response that must have failed in this way."""
        assert self.status == status, self.body[:2000]
        assert self.headers["Content-Type"] == "application/problem+json"
        problem = self.json()
        assert problem["code"] == code, problem
        return problem


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def multipart(fields):
    """A form's body and headers. Arrays become .npy files, strings stay text, the rest becomes JSON."""
    pieces = []
    for name, value in fields.items() if isinstance(fields, dict) else fields:
        part = File(npy(value), "array.npy") if isinstance(value, np.ndarray) else value
        disposition = f'form-data; name="{name}"'
        if isinstance(part, File):
            disposition += f'; filename="{part.name}"'
            content = part.content
        else:
            content = (part if isinstance(part, str) else json.dumps(part)).encode()
        pieces += [f"--{BOUNDARY}\r\nContent-Disposition: {disposition}\r\n\r\n".encode(), content, b"\r\n"]
    pieces.append(f"--{BOUNDARY}--\r\n".encode())
    return b"".join(pieces), {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def wait_until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def stages_of(job):
    return [stage["name"] for stage in job["profile"]["stages"]]


def usage(pid):
    """What a process holds now. `KiB` is its private memory, so without the arrays that it shares."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {
        "KiB": int(status["RssAnon"].split()[0]),
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": int(status["Threads"]),
    }


def io_of(daemon):
    """Its counts of bytes read and written."""
    lines = Path(f"/proc/{daemon.process.pid}/io").read_text().splitlines()
    return {name: int(count) for name, count in (line.split(": ") for line in lines)}


def patch_kernel(sound, broken, copy):
    """Writes a copy of the binary with another text in a kernel. Kernels lie in the binary as text."""
    sound, broken, program = sound.encode(), broken.encode(), BINARY.read_bytes()
    assert program.count(sound) == 1 and len(broken) == len(sound), "build the target clserve"
    copy.write_bytes(program.replace(sound, broken))
    copy.chmod(0o755)


class Daemon:
    """A running clserve on a free loopback port. `check(method, path, response)` sees every response."""

    def __init__(self, *flags, cache_dir, env=None, token=None, check=None, launcher=(), binary=BINARY):
        self.token = token
        self.check = check
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115 - lives as long as the daemon
        caches = {"CLSERVE_CACHE_DIR": cache_dir, **(POCL_CACHE if cache_dir == SHARED_CACHE else {})}
        environment = {**os.environ, "CLSERVE_PORT": "0", **caches, **(env or {})}
        self.process = subprocess.Popen(
            [*launcher, binary, *map(str, flags)],
            env={name: str(value) for name, value in environment.items() if value is not None},
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.banner = self.process.stdout.readline()
        assert self.banner.startswith("listening on http://"), self.log()
        self.port = int(self.banner.rsplit(":", 1)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, how=signal.SIGTERM):
        """Its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def workers(self):
        """The process ids of its children."""
        found = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True, check=False)
        return [int(pid) for pid in found.stdout.split()]

    def guest(self):
        """The process id of the worker that runs users' kernels, where there is one device."""
        (guest,) = (
            pid for pid in self.workers() if Path(f"/proc/{pid}/comm").read_text() == "clserve-guest\n"
        )
        return guest

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def request(self, method, path, body=None, headers=None):
        authorization = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = self.connect()
        try:
            connection.request(method, path, body, {**authorization, **(headers or {})})
            reply = connection.getresponse()
            response = Response(reply.status, reply.headers, reply.read())
        finally:
            connection.close()
        if self.check:
            self.check(method, path, response)
        return response

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def delete(self, path):
        return self.request("DELETE", path)

    def post(self, job, query="", headers=None):
        """Sends a job as JSON, or as it is if it is text or bytes."""
        body = job if isinstance(job, (str, bytes)) else json.dumps(job)
        return self.request(
            "POST", "/v1/jobs" + query, body.encode() if isinstance(body, str) else body, headers
        )

    def form(self, fields, query="", headers=None):
        """Sends a job as multipart: a dict, or a list of pairs."""
        body, content_type = multipart(fields)
        return self.request("POST", "/v1/jobs" + query, body, {**content_type, **(headers or {})})

    def run(self, **job):
        """A JSON job that must succeed."""
        return self.post(job).ok()

    def compute(self, **fields):
        """The result of a multipart job, as a NumPy array."""
        return self.form(fields, "?format=npy").array()

    def submit(self, **job):
        """Queues a JSON job, and gives its id."""
        return self.post(job, headers={"Prefer": "respond-async"}).ok(202)["id"]

    def wait(self, job_id):
        """The job, once it has ended."""
        while (job := self.get(f"/v1/jobs/{job_id}?wait=60").ok())["status"] in ("queued", "running"):
            pass
        return job

    def put(self, name, content, query="", headers=None):
        """Stores a NumPy array, or a file's bytes."""
        body = npy(content) if isinstance(content, np.ndarray) else content
        return self.request("PUT", f"/v1/arrays/{name}{query}", body, headers)

    def append(self, name, content, query="", headers=None):
        """Appends a NumPy array, or a file's bytes."""
        body = npy(content) if isinstance(content, np.ndarray) else content
        return self.request("POST", f"/v1/arrays/{name}{query}", body, headers)

    def array(self, name):
        """A stored array's content."""
        return self.get(f"/v1/arrays/{name}?format=npy").array()

    def define(self, name, headers=None, /, **definition):
        """Saves a function."""
        return self.request("PUT", f"/v1/functions/{name}", json.dumps(definition).encode(), headers)

    def call(self, name, inputs, query="", headers=None):
        """Calls a function: with a form if an input is a NumPy array or a File, and else with JSON."""
        is_form = any(isinstance(value, (np.ndarray, File)) for value in inputs.values())
        body, content_type = multipart(inputs) if is_form else (json.dumps(inputs).encode(), {})
        return self.request("POST", f"/v1/functions/{name}{query}", body, {**content_type, **(headers or {})})

    def device(self):
        """The default device."""
        return next(device for device in self.get("/v1/devices").ok()["devices"] if device["default"])
