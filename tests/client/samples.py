"""Kernels and checks that the client's tests share."""

from pathlib import Path

import numpy as np

SCALE = """kernel void scale(global const float* x, global float* y, float k) {
  y[get_global_id(0)] = k * x[get_global_id(0)];
}
"""
SPIN = """kernel void spin(global uint* n) {
  for (int i = 0; i < 100000; i++) *n = *n * 5 + (*n >> 3) + 1;
}
"""
# It takes hours, unless it is cancelled.
LONG_JOB = {
    "op": "kernel",
    "source": SPIN,
    "args": {"n": {"out": 1}},
    "steps": [{"times": 9_000_000, "steps": [{"kernel": "spin", "global": 1}]}],
}


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == np.asarray(expected).tobytes()


def jobs_of(daemon, query=""):
    return daemon.get(f"/v1/jobs?{query}").ok()["jobs"]
