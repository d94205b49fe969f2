import contextlib

import pytest
from contract import check_response
from harness import ROOT, Daemon

# Kept between runs, so that each program is compiled once. Tests of the cache bring their own folder.
SHARED_CACHE = ROOT / "build/test-cache"


@pytest.fixture(scope="session")
def daemon():
    """One daemon with default settings, for tests that leave it as they found it."""
    with Daemon(cache_dir=SHARED_CACHE, check=check_response) as running:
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
