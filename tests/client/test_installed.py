"""The package as users get it, outside the checkout and with no index, runs its README's examples."""

import os
import re
import shutil
import subprocess
import sys
import venv

import pytest
from harness import ROOT

README = (ROOT / "python/README.md").read_text()
OFFLINE = ("--quiet", "--no-index", "--no-build-isolation", "--no-cache-dir")


def output_of(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def as_wheel(project):
    output_of(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--no-deps", "-w", project, project / "python")
    (wheel,) = project.glob("clserve-*-py3-none-any.whl")
    return f"{wheel}[pictures]"


def as_git_url(project):
    git = ("git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "The package"]):
        output_of(*git, *command)
    return f"git+{project.as_uri()}#subdirectory=python"


@pytest.mark.parametrize("packed", [as_wheel, as_git_url])
def test_it_runs_its_readme(start, tmp_path, packed):
    project, home, folder = tmp_path / "project", tmp_path / "venv", tmp_path / "work"
    shutil.copytree(ROOT / "python", project / "python", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    venv.create(home, system_site_packages=True, symlinks=True)  # for pip, NumPy, urllib3 and Pillow
    output_of(home / "bin/python", "-m", "pip", "install", *OFFLINE, packed(project))
    shutil.rmtree(project)

    folder.mkdir()
    for text, name in re.findall(r"```c\n(// (\S+)\n.*?)```", README, re.DOTALL):
        (folder / name).write_text(text)
    (folder / "README.md").write_text(README)
    env = {
        "PATH": f"{home / 'bin'}:{os.defpath}",
        "CLSERVE_URL": start("--token", "t").url,
        "CLSERVE_TOKEN": "t",
    }

    def shell(command):
        return output_of("sh", "-c", command, cwd=folder, env=env)

    installed = shell("python -c 'import clserve; print(clserve.__path__[0])'").strip()
    assert installed.startswith(str(home)) and os.path.exists(f"{installed}/py.typed")
    assert ">>> " in README and shell("python -m doctest -o ELLIPSIS README.md") == ""
    examples = re.findall(r"^\$ (.*)\n((?:[^$`\n].*\n)*)", README, re.MULTILINE)
    assert len(examples) == README.count("$ clserve-cli") > 0
    for command, shown in examples:
        printed = shell(command)
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed), (command, printed)
