"""Kernels that nobody here wrote: darktable's, from Debian's package. PyOpenCL on PoCL is the judge."""

import re
import warnings

import numpy as np
import pytest
from harness import ROOT, Daemon
from tools import need_packages, unpacked

pytestmark = pytest.mark.slow
HEIGHT, WIDTH = 24, 32


class Judge:
    def __init__(self, folder):
        need_packages("python3-pyopencl")
        import pyopencl

        self.cl = pyopencl
        self.folder = folder
        (pocl,) = (each for each in pyopencl.get_platforms() if each.name == "Portable Computing Language")
        self.context = pyopencl.Context(pocl.get_devices()[:1])
        self.queue = pyopencl.CommandQueue(self.context)

    def build(self, name):
        """None if PoCL does not build it."""
        program = self.cl.Program(self.context, (self.folder / name).read_text())
        try:
            with warnings.catch_warnings(action="ignore"):
                return program.build(["-I", str(self.folder)], cache_dir=False)
        except self.cl.RuntimeError:
            return None

    def image(self, pixels, mode="r"):
        return self.cl.image_from_array(
            self.context, pixels, pixels.shape[2] if pixels.ndim == 3 else None, mode
        )

    def buffer(self, array):
        return self.cl.Buffer(self.context, self.cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def filtered(self, name, kernel, picture, *rest, local=None):
        """What a kernel whose first parameters are the images `in` and `out` makes of the picture."""
        result = np.zeros_like(picture)
        source, target = self.image(picture), self.image(result, "w")
        getattr(self.build(name), kernel)(self.queue, (WIDTH, HEIGHT), local, source, target, *rest)
        self.cl.enqueue_copy(self.queue, result, target, origin=(0, 0), region=(WIDTH, HEIGHT))
        return result


@pytest.fixture(scope="module")
def folder():
    return unpacked("darktable") / "usr/share/darktable/kernels"


@pytest.fixture(scope="module")
def judge(folder):
    return Judge(folder)


@pytest.fixture(scope="module")
def daemon():
    with Daemon(
        "--opencl-library", "libpocl.so.2", "--timeout", 300, cache_dir=ROOT / "build/test-cache"
    ) as running:
        yield running


def job_of(folder, name, **fields):
    headers = {path.name: path.read_text() for path in folder.iterdir() if path.suffix in (".h", ".cl")}
    return {"op": "kernel", "source": headers.pop(name), "headers": headers, **fields}


def argument_for(parameter):
    """Ones for sizes and zeros for data, so that a lone work-item has little to do."""
    spelling = parameter["type"]
    if spelling == "image2d_t":
        return {"scratch": [16, 16, 4]}
    if parameter["space"] == "local":
        return {"local": 4096}
    if parameter["space"] == "private":
        lanes = re.fullmatch(r"[a-z]+(2|3|4|8|16)", spelling)
        return [1] * int(lanes[1]) if lanes else 1
    if spelling.endswith("_t*"):
        return {"fields": {}}
    return [0] * 6144


def test_every_file_builds_and_every_kernel_runs(folder, judge, daemon):
    ran, failures = [], []
    for path in sorted(folder.glob("*.cl")):
        program = judge.build(path.name)
        if program is None:
            continue
        kernels = daemon.run(**job_of(folder, path.name, build_only=True))["kernels"]
        assert sorted(kernel["name"] for kernel in kernels) == sorted(
            filter(None, program.kernel_names.split(";"))
        )
        for kernel in kernels:
            args = {parameter["name"]: argument_for(parameter) for parameter in kernel["parameters"]}
            launch = {"kernel": kernel["name"], "global": [1, 1], "local": [1, 1], "args": args}
            answer = daemon.post(job_of(folder, path.name, **launch)).json()
            if answer["status"] == "done":
                ran.append(path.name)
            else:
                failures.append((path.name, kernel["name"], answer["detail"]))
    print(f"{len(ran)} kernels of {len(set(ran))} files ran")
    assert failures == []
    assert len(set(ran)) >= 30


@pytest.fixture(scope="module")
def picture():
    return np.random.default_rng(1).random((HEIGHT, WIDTH, 4), np.float32)


def check(daemon, request, picture, expected):
    """On the device it must be exact. The sanitizer must find nothing, but has its own arithmetic."""
    assert not np.array_equal(expected, picture) and expected.any()
    request["global"] = [WIDTH, HEIGHT]
    request["args"] |= {"out": {"out": ["height", "width", 4]}, "width": WIDTH, "height": HEIGHT}
    fields = {"job": request, "args.in": picture}
    np.testing.assert_array_equal(daemon.compute(**fields), expected, strict=True)
    np.testing.assert_allclose(daemon.compute(**fields, sanitize=True), expected, rtol=1e-4, atol=1e-3)


SIZE = np.int32(WIDTH), np.int32(HEIGHT)


def test_exposure(folder, judge, daemon, picture):
    expected = judge.filtered("basic.cl", "exposure", picture, *SIZE, np.float32(0.1), np.float32(1.7))
    check(
        daemon,
        job_of(folder, "basic.cl", kernel="exposure", args={"black": 0.1, "scale": 1.7}),
        picture,
        expected,
    )


def test_a_blur_in_local_memory(folder, judge, daemon, picture):
    weights = np.float32([1, 4, 6, 4, 1]) / 16
    rest = judge.buffer(weights), np.int32(2), *SIZE, np.int32(16), judge.cl.LocalMemory(20 * 4)
    expected = judge.filtered("sharpen.cl", "sharpen_hblur", picture, *rest, local=(16, 1))
    args = {"m": weights.tolist(), "rad": 2, "blocksize": 16, "buffer": {"local": "blocksize + 2 * rad"}}
    check(
        daemon,
        job_of(folder, "sharpen.cl", kernel="sharpen_hblur", local=[16, 1], args=args),
        picture,
        expected,
    )


def test_a_colour_profile_in_a_struct(folder, judge, daemon, picture):
    fields = {
        "matrix_in": [0.44, 0.39, 0.14, 0.22, 0.72, 0.06, 0.01, 0.1, 0.71],
        "matrix_out": [0] * 9,
        "lutsize": 2,
        "unbounded_coeffs_in": [[1, 1, 2], [-1, 0, 0], [1, 1, 2]],
        "unbounded_coeffs_out": [[0] * 3] * 3,
        "nonlinearlut": 1,
        "grey": 0.18,
    }
    whole = ("lutsize", "nonlinearlut")
    packed = b"".join(
        np.array(value, "i4" if name in whole else "f4").tobytes() for name, value in fields.items()
    )
    curves = np.random.default_rng(2).random((768, 2), np.float32)
    kernel = "colorspaces_transform_rgb_matrix_to_lab"
    expected = judge.filtered(
        "colorspaces.cl", kernel, picture, *SIZE, judge.buffer(packed), judge.image(curves)
    )
    args = {"profile_info": {"fields": fields}, "lut": curves.tolist()}
    check(daemon, job_of(folder, "colorspaces.cl", kernel=kernel, args=args), picture, expected)
