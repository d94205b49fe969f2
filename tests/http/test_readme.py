"""The examples of the README and the manual give the output shown. There, … stands for anything."""

import os
import re
import subprocess

import pytest
from harness import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/expressions.md"])
def test_each_example_prints_what_is_shown(start, tmp_path, page):
    daemon = start()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (session,) = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    examples = re.findall(r"^\$ (.*)\n((?:[^$\n].*\n)*)", session, re.MULTILINE)
    assert len(examples) == session.count("$ curl") > 0
    for command, shown in examples:
        printed = subprocess.check_output(
            ["sh", "-c", command.replace("localhost:8642", f"localhost:{daemon.port}")],
            cwd=tmp_path,
            env={**os.environ, "no_proxy": "localhost"},
            text=True,
        )
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed), (command, printed)
