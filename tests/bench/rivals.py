"""The libraries that peers.py measures beside clserve.

Each has `prepare(op, a, b)`, which gives a function that does the work once (or None for an op it lacks),
`median_us(function, repeat)`, and `fetch(result)`. Operands are in place before any timing, and so is the
room for an elementwise result. A constructor raises ImportError or OSError if its library is absent.
"""

import ctypes
import math
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np


class OnHost:
    """Timed by the host's clock."""

    def median_us(self, work, repeat):
        times = []
        for _ in range(repeat + 1):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        return statistics.median(times[1:]) * 1e6

    def fetch(self, result):
        return np.asarray(result)


class NumPy(OnHost):
    name = f"NumPy {np.__version__}"

    def prepare(self, op, a, b):
        if op == "vector_add":
            out = np.empty_like(a)
            return lambda: np.add(a, b, out=out)
        return getattr(a, op)


class Fsum(OnHost):
    name = "math.fsum"

    def prepare(self, op, a, _):
        if (op, a.dtype) != ("sum", "float64"):
            return None
        values = a.tolist()  # it reads a list much faster than an array
        return lambda: math.fsum(values)

    def median_us(self, work, _):
        return super().median_us(work, 1)


class PyOpenCL(OnHost):
    def __init__(self, device_name):
        import pyopencl
        import pyopencl.array

        devices = [device for platform in pyopencl.get_platforms() for device in platform.get_devices()]
        device = next(device for device in devices if device.name.strip() == device_name)
        self.queue = pyopencl.CommandQueue(pyopencl.Context([device]))
        self.arrays = pyopencl.array
        self.name = f"PyOpenCL {pyopencl.VERSION_TEXT}"

    def prepare(self, op, a, _):
        if op not in ("sum", "min", "max"):
            return None
        on_device = self.arrays.to_device(self.queue, a)
        return lambda: getattr(self.arrays, op)(on_device).get()

    def median_us(self, work, repeat):
        return super().median_us(work, min(repeat, 3))


class OnCuda:
    """Timed by the device's events. All calls are queued before the first is waited for."""

    def median_us(self, work, repeat):
        events = [(self.event(), self.event()) for _ in range(repeat + 1)]
        for start, end in events:
            start.record()
            work()
            end.record()
        end.synchronize()
        return statistics.median(self.elapsed_ms(start, end) for start, end in events[1:]) * 1e3


class PyTorch(OnCuda):
    def __init__(self):
        import torch

        if not torch.cuda.is_available():
            raise ImportError("it sees no GPU")
        self.torch = torch
        self.name = f"PyTorch {torch.__version__}"
        self.event = lambda: torch.cuda.Event(enable_timing=True)
        self.elapsed_ms = torch.cuda.Event.elapsed_time

    def prepare(self, op, a, b):
        a = self.torch.from_numpy(a).cuda()
        if op == "vector_add":
            b, out = self.torch.from_numpy(b).cuda(), self.torch.empty_like(a)
            return lambda: self.torch.add(a, b, out=out)
        return getattr(a, op)

    def fetch(self, result):
        return result.cpu().numpy()


class CuPy(OnCuda):
    def __init__(self):
        import cupy

        self.cupy = cupy
        self.name = f"CuPy {cupy.__version__}"
        self.event = cupy.cuda.Event
        self.elapsed_ms = cupy.cuda.get_elapsed_time

    def prepare(self, op, a, b):
        a = self.cupy.asarray(a)
        if op == "vector_add":
            b, out = self.cupy.asarray(b), self.cupy.empty_like(a)
            return lambda: self.cupy.add(a, b, out=out)
        return getattr(a, op)

    def fetch(self, result):
        return result.get()


class Cub(CuPy):
    """Built by nvcc; CuPy holds its memory."""

    def __init__(self):
        super().__init__()
        self.name = "CUB"
        with tempfile.TemporaryDirectory() as folder:
            source, library = Path(__file__).with_name("cub_sum.cu"), f"{folder}/cub_sum.so"
            subprocess.run(
                ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", source, "-o", library],
                check=True,
            )
            self.library = ctypes.CDLL(library)

    def prepare(self, op, a, _):
        if op != "sum":
            return None
        a, out, size = self.cupy.asarray(a), self.cupy.empty((), a.dtype), ctypes.c_size_t()

        def run(scratch):
            pointers = (ctypes.c_void_p(array.data.ptr) for array in (a, out))
            status = getattr(self.library, f"sum_{a.dtype}")(scratch, ctypes.byref(size), *pointers, a.size)
            assert status == 0, f"CUDA error {status}"
            return out

        run(None)
        scratch = self.cupy.empty(size.value, "uint8")
        return lambda: run(ctypes.c_void_p(scratch.data.ptr))


def installed(device):
    """Those that are here, and that compute on the same hardware as this device of clserve's."""
    makers = [NumPy, Fsum, lambda: PyOpenCL(device["name"])] if device["type"] == "cpu" else []
    if "NVIDIA" in device["vendor"]:
        makers = [PyTorch, CuPy, Cub]
    found = []
    for make in makers:
        try:
            found.append(make())
        except (ImportError, OSError) as error:
            print(f"Left out a peer: {error}")
    return found
