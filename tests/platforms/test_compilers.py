"""Every built-in on every dtype, through other OpenCL compilers."""

import pytest
from comparison import REDUCTIONS
from harness import DTYPES, SHARED_CACHE, Daemon
from spaced_defines import check_spaced_defines
from tools import check_users_kernels, conda, need_packages, run, unpacked

pytestmark = pytest.mark.slow


def rusticl():
    needs = run("apt-cache", "depends", "--important", "mesa-opencl-icd").split("\n")
    need_packages(*(line.split()[1] for line in needs if line.startswith("  Depends: lib")))
    (library,) = unpacked("mesa-opencl-icd").glob("usr/lib/*/libRusticlOpenCL.so.1")
    return "rusticl", library, {"RUSTICL_ENABLE": "llvmpipe"}


def intel():
    prefix = conda("intel", "intel-opencl-rt=2025.3.2")
    return "Intel", prefix / "lib/intel-ocl-cpu/libintelocl.so", {"LD_LIBRARY_PATH": prefix / "lib"}


def current_pocl():
    return "PoCL 7.1", conda("pocl", "pocl-cpu=7.1") / "lib/libpocl.so.2", {}


@pytest.fixture(scope="module", params=[rusticl, intel, current_pocl])
def daemon(request):
    name, library, env = request.param()
    with Daemon("--opencl-library", library, "--timeout", 300, cache_dir=SHARED_CACHE, env=env) as running:
        assert name in " ".join(running.device()["platform"].values())
        yield running


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", ["vector_add", *REDUCTIONS])
def test_built_in(daemon, comparison, op, dtype):
    assert comparison.differences(daemon, op, dtype) == []


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float32", "float64"])
@pytest.mark.parametrize("generator", [{"generate": "random", "seed": 7}, {"generate": "range", "step": 1}])
def test_generator(daemon, comparison, generator, dtype):
    assert comparison.same(daemon, op="vector_add", a={**generator, "n": 101}, b=0, dtype=dtype)


def test_users_kernels_in_the_sandbox(daemon):
    assert check_users_kernels(daemon) == ["namespaces", "landlock", "seccomp"]


def test_defines_with_spaces(daemon):
    check_spaced_defines(daemon)


def test_a_conditional_override_of_a_swept_define_is_found(daemon):
    source = "#ifndef TUNING\n#define N 1\n#endif\nkernel void k(global int* y) { y[0] = N; }"
    job = {"op": "kernel", "source": source, "global": 1, "args": {"y": {"out": 1}}}
    job["sweep"] = {"defines": {"N": [2]}}
    assert "Line 2" in daemon.post(job).problem(422, "invalid")["detail"]
    assert daemon.run(**job, options="-DTUNING")["outputs"]["y"]["data"] == [2]


def test_rusticl_is_preferred_to_clover(tmp_path):
    _, library, env = rusticl()
    (tmp_path / "mesa.icd").write_text(str(library.with_name("libMesaOpenCL.so.1")))
    (tmp_path / "rusticl.icd").write_text(str(library))
    # LP_CL has Clover list llvmpipe too.
    env |= {
        "OCL_ICD_VENDORS": tmp_path,
        "LP_CL": 1,
        "GALLIUM_PIPE_SEARCH_DIR": library.parent / "gallium-pipe",
    }
    with Daemon(cache_dir=SHARED_CACHE, env=env) as daemon:
        assert [each["platform"]["name"] for each in daemon.get("/v1/devices").ok()["devices"]] == ["rusticl"]
        assert "not also through Clover" in daemon.get("/v1/doctor").body.decode()
