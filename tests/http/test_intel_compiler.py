"""Every built-in kernel through Intel's GPU compiler, which needs no GPU. It builds them, and runs none."""

import os
import subprocess

import numpy as np
import pytest
from harness import ROOT
from test_oclgrind import simulator

pytestmark = [pytest.mark.slow, pytest.mark.pocl]

EXPRESSIONS = [
    *(
        "a + a",
        "sum(a)",
        "min(a)",
        "argmax(a)",
        "var(a)",
        "dot(a, a)",
        "median(a)",
        "median(a[:99])",
        "histogram(a)",
    ),
    *(f"{name}(reshape(a, (-1, 2)), axis=0)" for name in ("sum", "argmin")),
]
OF_FLOATS = ["sum(a, exact=False)", "sqrt(a / (a + 1)) // 2 + float32(floor(a % 3))", "exp(float32(a))"]


@pytest.fixture(scope="module")
def ocloc():
    folder = ROOT / "build/tools/ocloc"
    if not folder.exists():  # unpacked, since installing it would add a driver to the machine
        script = """. "$0/scripts/common.sh" && need_packages libigc1 libigdfcl1 libigdgmm12 &&
            mkdir -p "$1.new" && cd "$1.new" &&
            apt-get download intel-opencl-icd && dpkg-deb -x ./*.deb . && mv "$1.new" "$1" """
        subprocess.run(["bash", "-c", script, ROOT, folder], check=True)
    (library,) = folder.rglob("libocloc.so")
    return folder / "usr/bin/ocloc", {**os.environ, "LD_LIBRARY_PATH": str(library.parent)}


@pytest.mark.parametrize(
    ("pose", "gpu"), [("discrete", "skl"), ("mali-g610", "tgllp")], ids=["fp64", "no fp64"]
)
def test_every_built_in_kernel_builds(tmp_path, ocloc, pose, gpu):
    with simulator(tmp_path, pose, optimised=False) as daemon:
        for dtype in ("int16", "float16", "float32", "float64"):
            a = (np.arange(2100) % 7).astype(dtype)
            for expr in EXPRESSIONS + (OF_FLOATS if "float" in dtype else []):
                daemon.compute(op="eval", expr=expr, **{"args.a": a if expr == "median(a)" else a[:100]})
        for generator in ({"generate": "range"}, {"generate": "random"}, {"generate": "fill", "value": 1}):
            for dtype in ("int16", "float32"):
                daemon.run(op="max", a={**generator, "n": 100}, dtype=dtype)
        daemon.run(
            op="kernel", source="kernel void f(global int* x) {}", args={"x": {"out": 1}}, **{"global": 1}
        )
    program, env = ocloc
    programs = {tuple(record.read_text().split("\n", 2)[1:]) for record in (tmp_path / "launches").iterdir()}
    for options, source in programs:
        (tmp_path / "program.cl").write_text(source)
        options = options.replace("-cl-opt-disable -Dalways_inline=", "")
        command = [program, "compile", "-file", "program.cl", "-device", gpu, "-options", options]
        built = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert built.returncode == 0, (options, built.stdout[-3000:])
    if pose == "discrete":
        files = [
            file
            for part in ("skeletons", "reducers", "generators")
            for file in ROOT.glob(f"kernels/{part}/*")
        ]
        assert [
            file.name for file in files if not any(file.read_text() in source for _, source in programs)
        ] == []
