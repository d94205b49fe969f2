"""scripts/check-device, with which owners check hardware that we have never run on."""

import os
import re
import subprocess

import pytest
from drivers import DIRECT, posing
from harness import ROOT

pytestmark = pytest.mark.slow  # PoCL builds some forty programs


def check(daemon):
    env = {**os.environ, "CLSERVE_URL": daemon.url, "no_proxy": "127.0.0.1"}
    return subprocess.run(
        [ROOT / "scripts/check-device"], env=env, capture_output=True, text=True, check=False
    )


def verdicts(done):
    return done.returncode, set(re.findall(r"^(ok|refused|FAILED) ", done.stdout, re.MULTILINE))


def test_a_sound_device_passes(daemon):
    done = check(daemon)
    assert verdicts(done) == (0, {"ok"})
    assert 'clserve_build_info{version="' in done.stdout


def test_a_missing_token_is_named(start):
    done = check(start("--token", "secret" * 6))
    assert done.returncode != 0 and "Authorization: Bearer" in done.stdout


@pytest.mark.pocl
def test_a_device_that_loses_launches_fails(start, tmp_path):
    daemon = start(*DIRECT, env=posing(dropping=tmp_path / "left"))
    (tmp_path / "left").write_text("3")
    status, seen = verdicts(check(daemon))
    assert (status, "FAILED" in seen) == (1, True)
