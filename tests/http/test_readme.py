"""The examples of the README and the manual give the output shown. There, … stands for anything."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from drivers import DIRECT, posing
from harness import ROOT
from judges import assert_same_bits, nearest, true_sum
from slice_judges import nearest_root, quantile


def block_of(page, language):
    (block,) = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    return block


def shell(command, folder, daemon=None):
    """Its `python3` is the one that runs the tests, which has NumPy."""
    if daemon:
        command = command.replace("localhost:8642", f"localhost:{daemon.port}")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {**os.environ, "no_proxy": "localhost", "PATH": path}
    return subprocess.check_output(["sh", "-c", command], cwd=folder, env=env, text=True)


def check_examples(page, daemon, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    session = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    examples = re.findall(r"^\$ (.*)\n((?:[^$\n].*\n)*)", session, re.MULTILINE)
    assert len(examples) == session.count(" curl ") > 0
    for command, shown in examples:
        printed = shell(command, folder, daemon)
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed), (command, printed)


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/expressions.md", "docs/statistics.md", "docs/functions.md", "docs/tutorials/data.md"],
)
def test_each_example_prints_what_is_shown(start, tmp_path, page):
    check_examples(page, start(), tmp_path)


@pytest.mark.parametrize("page", ["docs/tutorials/board.md", "docs/tutorials/service.md"])
def test_each_example_with_a_token_prints_what_is_shown(start, tmp_path, monkeypatch, page):
    roles = {"TOKEN": "admin", "ADMIN": "admin", "APP": "call", "MONITOR": "read"}
    for name in roles:
        monkeypatch.setenv(name, name * 8)
    (tmp_path / "tokens").write_text("".join(f"{role} {name * 8}\n" for name, role in roles.items()))
    check_examples(page, start("--tokens", tmp_path / "tokens", "--data-dir", tmp_path / "data"), tmp_path)


def exact_statistics(channel):
    values = np.sort(channel[~np.isnan(channel)])
    mean = true_sum(values) / values.size
    mean_square = true_sum(values.astype(np.float64) ** 2) / values.size  # a double holds a float32's square
    return {
        "count": np.int64(values.size),
        "mean": nearest(mean, values.dtype),
        "std": nearest_root(mean_square - mean**2, values.dtype),
        "min": values[0],
        "max": values[-1],
        "median": quantile(values, values.dtype),
    }


@pytest.fixture(scope="module")
def sensor_day(tmp_path_factory):
    """The example's request, the folder to send it from, and what each channel must give."""
    folder = tmp_path_factory.mktemp("sensors")
    (folder / "examples").symlink_to(ROOT / "examples")
    make, request = block_of("docs/statistics.md", "sh").splitlines()
    shell(make, folder)
    day = np.load(folder / "day.npy")
    assert (day.dtype, day.shape, np.isnan(day).any()) == (np.float32, (2_000_000, 8), True)
    yield request, folder, [exact_statistics(channel) for channel in day.T]
    (folder / "day.npy").unlink()


@pytest.mark.parametrize(
    "pose", [pytest.param("", id="own"), pytest.param("mali-g610", marks=pytest.mark.pocl)]
)
def test_one_request_gives_each_channel_s_exact_statistics(start, sensor_day, pose):
    request, folder, channels = sensor_day
    daemon = start(*DIRECT, env=posing(pose)) if pose else start()
    job = json.loads(shell(request, folder, daemon))
    assert (job["status"], job.get("warnings")) == ("done", None), job
    assert job["outputs"].keys() == channels[0].keys()
    for name, output in job["outputs"].items():
        assert_same_bits(
            daemon.get(output["url"] + "?format=npy").array(), [each[name] for each in channels], name
        )


def anchors_of(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    titles = re.findall(r"(?m)^#+ (.*)", prose)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_of_the_manual_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    links = [
        (page, *link.partition("#")[::2])
        for page in pages
        for link in re.findall(r"\]\(([^):]+)\)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text()))
    ]
    assert len(links) > 100
    broken = []
    for page, path, anchor in links:
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
