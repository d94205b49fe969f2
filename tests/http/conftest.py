import contextlib

import pytest
from contract import check_response
from harness import POCL_CACHE, SHARED_CACHE, Daemon


@pytest.fixture(scope="session")
def daemon():
    """One daemon with default settings, for tests that leave it as they found it.

    It builds most of the programs and saves none, since PoCL would compile each again for that.
    """
    with Daemon(cache_dir="/dev/null", env=POCL_CACHE, check=check_response) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    """Starts daemons of the test's own: `start("--max-queue", 2, env={...})`."""
    with contextlib.ExitStack() as stack:

        def launch(*flags, cache_dir=SHARED_CACHE, env=None, **options):
            env = {"XDG_STATE_HOME": tmp_path / "state", **(env or {})}
            started = Daemon(*flags, cache_dir=cache_dir, env=env, check=check_response, **options)
            return stack.enter_context(started)

        yield launch
