"""On a machine with an NVIDIA GPU and PoCL: python3 -m pytest tests/platforms/test_nvidia.py"""

import pytest
from comparison import REDUCTIONS
from harness import DTYPES, SHARED_CACHE, Daemon

pytestmark = pytest.mark.nvidia


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """No .icd file names NVIDIA's driver, so clserve must find it by itself."""
    vendors = tmp_path_factory.mktemp("vendors")
    (vendors / "pocl.icd").write_text("libpocl.so.2\n")
    env = {"OPENCL_VENDOR_PATH": vendors, "OCL_ICD_VENDORS": None, "OCL_ICD_FILENAMES": None}
    with Daemon(cache_dir=SHARED_CACHE, env=env) as running:
        yield running


def test_the_gpu_is_the_default_though_only_pocl_is_registered(daemon):
    assert daemon.get("/v1/devices/0").ok()["type"] == "cpu"
    assert "NVIDIA" in daemon.device()["name"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", ["vector_add", *REDUCTIONS])
def test_results_are_bit_for_bit_those_of_pocl(daemon, comparison, op, dtype):
    assert "NVIDIA" in daemon.device()["name"]
    assert comparison.differences(daemon, op, dtype) == []
