"""NumPy arrays to clserve and back, with nothing else but Python's own library.

CLSERVE_URL names the daemon, and CLSERVE_TOKEN its token if it has one.
"""

import io
import json
import os
import urllib.error
import urllib.request
from typing import Any

import numpy as np
from numpy.typing import NDArray

URL = os.environ.get("CLSERVE_URL", "http://localhost:8642")
TOKEN = os.environ.get("CLSERVE_TOKEN")


def call(method: str, path: str, body: bytes | None = None) -> bytes:
    headers = {"Authorization": f"Bearer {TOKEN}"} if TOKEN else {}
    try:
        with urllib.request.urlopen(
            urllib.request.Request(URL + path, body, headers, method=method)
        ) as reply:
            return bytes(reply.read())
    except urllib.error.HTTPError as error:
        raise RuntimeError(json.load(error)["detail"]) from None


def store(name: str, array: NDArray[Any]) -> dict[str, str]:
    """Sends an array, and returns what stands for it in a job."""
    file = io.BytesIO()
    np.save(file, array)
    call("PUT", f"/v1/arrays/{name}", file.getvalue())
    return {"array": name}


def compute(op: str, **fields: Any) -> Any:
    """The job's result, as a NumPy array."""
    return np.load(io.BytesIO(call("POST", "/v1/jobs?format=npy", json.dumps({"op": op, **fields}).encode())))


def main() -> None:
    # Large values that cancel, around a 3 that a float32 sum loses.
    noise = np.random.default_rng(1).normal(0, 1e9, 500_000).astype(np.float32)
    values = np.concatenate([noise, np.array([3], np.float32), -noise])

    stored = store("example-values", values)
    print("sum by NumPy:  ", values.sum())
    print("sum by clserve:", compute("sum", a=stored))
    print("a + a is right:", np.array_equal(compute("vector_add", a=stored, b=stored), values + values))
    call("DELETE", "/v1/arrays/example-values")


if __name__ == "__main__":
    main()
