"""Holds one daemon's results to another's, bit for bit."""

import numpy as np

REDUCTIONS = ["sum", "mean", "min", "max", "argmin", "argmax"]
COUNT = 70_001  # several work-groups and a tail; for most dtypes too large to travel inside a message


def samples(dtype):
    """Arrays by name, that between them take each path of the kernels."""
    random = np.random.default_rng(7)
    dtype = np.dtype(dtype)
    any_bits = np.frombuffer(random.bytes(COUNT * dtype.itemsize), dtype)
    if dtype.kind != "f":
        return {"any bits": any_bits, "small": random.integers(0, 100, COUNT).astype(dtype)}
    limits = np.finfo(dtype)
    wide = any_bits[np.isfinite(any_bits)]
    return {
        "normal": random.standard_normal(COUNT).astype(dtype),
        "cancelling": random.permutation(np.concatenate([wide, -wide[:-1]])),
        "subnormal": (random.integers(-99, 99, 1001) * limits.smallest_subnormal).astype(dtype),
        "special": np.array([0.0, -0.0, np.inf, limits.max, np.nan, 1, limits.max, -np.inf, 0.0], dtype),
    }


def outcome(daemon, fields):
    """A job's outputs as bytes, or the code of its refusal."""
    response = daemon.form({**fields, "inline": 0})
    if response.status == 422 and response.json()["code"] == "overflow":
        return "overflow"
    job = response.ok()
    assert job.get("verification", {"passed": True})["passed"], job["verification"]
    outputs = job["outputs"] if "outputs" in job else {"result": job["result"]}
    return {name: daemon.get(f"/v1/jobs/{job['id']}/outputs/{name}?format=npy").body for name in outputs}


class Comparison:
    def __init__(self, reference):
        self.reference = reference

    def same(self, daemon, **fields):
        return outcome(daemon, fields) == outcome(self.reference, fields)

    def differences(self, daemon, op, dtype):
        """The names of the samples on which a built-in differs."""
        jobs = {name: {"a": array} for name, array in samples(dtype).items()}
        if op == "vector_add":
            jobs = {name: {**job, "b": job["a"][::-1].copy()} for name, job in jobs.items()}
        return [name for name, job in jobs.items() if not self.same(daemon, op=op, verify=True, **job)]
