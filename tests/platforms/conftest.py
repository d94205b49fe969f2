import pytest
from comparison import Comparison
from harness import SHARED_CACHE, Daemon


@pytest.fixture(scope="session")
def comparison():
    """Against the usual build on the system's PoCL, which tests/http holds to NumPy."""
    with Daemon("--opencl-library", "libpocl.so.2", cache_dir=SHARED_CACHE) as reference:
        yield Comparison(reference)
