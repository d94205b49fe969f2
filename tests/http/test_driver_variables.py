"""Which of the daemon's variables reach a driver."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.pocl


def variables_of_workers(daemon):
    """Those that every worker has."""
    daemon.run(op="kernel", source="kernel void k(void) {}")
    each = [Path(f"/proc/{pid}/environ").read_text().split("\0")[:-1] for pid in daemon.workers()]
    return dict(entry.split("=", 1) for entry in set.intersection(*map(set, each)))


def test_those_of_intel_and_mesa_do_and_their_namesakes_do_not(start):
    wanted = {
        "NEOReadDebugKeys": "1",
        "OverrideGpuAddressSpace": "48",
        "OverrideDefaultFP64Settings": "1",
        "NEO_CACHE_PERSISTENT": "0",
        "DRI_PRIME": "1",
    }
    seen = variables_of_workers(start(env={**wanted, "NEO4J_AUTH": "made/up", "NEO_API_KEY": "made-up"}))
    assert wanted.items() <= seen.items() and not {"NEO4J_AUTH", "NEO_API_KEY"} & set(seen)


@pytest.mark.parametrize("source", ["flag", "variable", "file"])
def test_driver_env_lets_more_through(start, tmp_path, source):
    (tmp_path / "clserve.toml").write_text('driver_env = ["VENDOR_MODE", "VENDOR_KEY"]')
    flags, env = {
        "flag": (["--driver-env", "VENDOR_MODE", "--driver-env=VENDOR_KEY"], {}),
        "variable": ([], {"CLSERVE_DRIVER_ENV": "VENDOR_MODE,VENDOR_KEY"}),
        "file": (["--config", tmp_path / "clserve.toml"], {}),
    }[source]
    named = {"VENDOR_MODE": "a=b c", "VENDOR_KEY": ""}
    seen = variables_of_workers(start(*flags, env={**env, **named, "VENDOR_OTHER": "1"}))
    assert {name: value for name, value in seen.items() if name.startswith("VENDOR_")} == named


def test_a_named_variable_that_is_not_set_is_reported(start):
    daemon = start("--driver-env", "VENDOR_MDOE")
    assert "--driver-env names VENDOR_MDOE, which is not set" in daemon.log()
    assert "VENDOR_MDOE" not in variables_of_workers(daemon)
