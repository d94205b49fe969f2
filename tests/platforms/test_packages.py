"""Each way to install, the man page and the systemd unit."""

import json
import re
import shutil
import tarfile

import numpy as np
import pytest
from harness import BINARY, ROOT, Daemon
from tools import check_job_and_dashboard, need_packages, run
from unruly import unruly

BUILD = ROOT / "build/release"
INSTALLED = [
    "bin/clserve",
    "lib/systemd/system/clserve.service",
    "share/man/man1/clserve.1.gz",
    "share/doc/clserve/clserve.toml",
    "share/doc/clserve/copyright",
    "share/doc/clserve/third-party/libfmt-dev",
]


def check_installation(prefix, cache):
    assert [name for name in INSTALLED if not (prefix / name).is_file()] == []
    hide_checkout = ["unshare", "--map-root-user", "--mount", "--wd=/", "sh", "-ec"]
    hide_checkout += ['mount -t tmpfs none "$0"; exec "$@"', ROOT]
    with Daemon(cache_dir=cache, binary=prefix / "bin/clserve", launcher=hide_checkout) as daemon:
        check_job_and_dashboard(daemon)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    need_packages("dpkg-dev", "file")
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return folder


def test_cmake_install(tmp_path, cache):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    check_installation(tmp_path, cache)


def test_tarball(packages, tmp_path, cache):
    with tarfile.open(*packages.glob("*.tar.gz")) as archive:
        archive.extractall(tmp_path)
    check_installation(*tmp_path.iterdir(), cache)


def test_deb(packages, tmp_path, cache):
    (package,) = packages.glob("*.deb")
    needs = set(re.findall(r"(?:^|, )(\S+)", run("dpkg-deb", "--field", package, "Depends")))
    assert needs == {"libc6", "libgcc-s1", "libstdc++6"}
    assert run("dpkg-deb", "--field", package, "Suggests") == "oclgrind\n"
    run("dpkg-deb", "--extract", package, tmp_path)
    check_installation(tmp_path / "usr", cache)


@pytest.mark.slow
def test_clone(tmp_path):
    """Of the last commit, with nothing but `scripts/run`."""
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    with Daemon(cache_dir=tmp_path / "cache", binary=clone / "scripts/run") as daemon:
        check_job_and_dashboard(daemon)
    run("cmake", "--install", clone / "build/release", "--prefix", prefix)
    shutil.rmtree(clone)
    check_installation(prefix, tmp_path / "cache")


def test_the_man_page_has_the_options_of_help():
    need_packages("mandoc")
    page = ROOT / "docs/clserve.1"
    assert run("mandoc", "-T", "lint", "-W", "warning", page) == ""
    text = re.sub(".\b", "", run("mandoc", "-T", "ascii", "-O", "width=999", page))
    in_page = re.search(r"\nOPTIONS\n(.*?)\n[A-Z]", text, re.S)[1]
    in_help = re.search(
        r"\nOptions:\n(.*?)\n\n[A-Z]", run(BINARY, "--help").replace("OPTIONS:", "Options:"), re.S
    )[1]
    assert re.findall(r"[\w$-]+", in_page) == re.findall(r"[\w$-]+", in_help)


def test_the_unit_is_valid_and_hardened(tmp_path):
    need_packages("systemd")
    unit = tmp_path / "clserve.service"
    source = (ROOT / "config/clserve.service").read_text()
    unit.write_text(source.replace("ExecStart=clserve", f"ExecStart={BINARY}"))
    run("sh", "-ec", '! systemd-analyze verify --man=no "$0" 2>&1 | grep clserve', unit)

    analyze = ["systemd-analyze", "security", "--offline=true"]
    run(*analyze, "--threshold=30", unit)  # exposure of 3.0 in 10 at most; a plain unit has 9.6
    closed = {row["name"] for row in json.loads(run(*analyze, "--json=short", unit)) if row["set"]}
    assert {"User=/DynamicUser=", "NoNewPrivileges=", "ProtectSystem=", "ProtectHome="} <= closed
    needed_by_drivers = {
        "PrivateDevices=",
        "ProtectClock=",
        "PrivateUsers=",
        "ProcSubset=",
        "MemoryDenyWriteExecute=",
    }
    assert not closed & needed_by_drivers


def test_the_unit_has_all_of_nvidias_nodes_made(tmp_path):
    unit = (ROOT / "config/clserve.service").read_text().replace("\\\n", " ")
    (script,) = re.findall(r"^ExecStartPre=-\+/bin/sh -c '(.*)'$", unit, re.M)
    (tmp_path / "nvidia-modprobe").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "nvidia-modprobe").chmod(0o755)
    for minor in (0, 2):
        card = tmp_path / f"gpus/0000:0{minor}:00.0"
        card.mkdir(parents=True)
        (card / "information").write_text(f"IRQ: \t\t 16\nDevice Minor: \t {minor}\n")
    script = script.replace("/proc/driver/nvidia", str(tmp_path))
    calls = run("sh", "-c", script, env={"PATH": f"{tmp_path}:/usr/bin"}).splitlines()
    assert calls == ["-c 255", "-u -c 0", "-c 0", "-c 2"]


def with_empty_var(script, *arguments):
    """Runs a script where /var is its own."""
    script = f"mount -t tmpfs none /var; mkdir -p /var/lib/private/clserve; {script}"
    return run("unshare", "--map-root-user", "--mount", "sh", "-ec", script, *arguments)


@pytest.mark.parametrize("stored", ["", "arrays/x.npy"])
def test_purging_keeps_stored_arrays_but_not_the_token(stored):
    script = f"""cd /var/lib; ln -s private/clserve clserve; cd clserve; mkdir arrays; touch token {stored}
        cd /; sh "$0" purge >&2; find /var -type f"""
    left = with_empty_var(script, ROOT / "config/debian/postrm")
    assert left.strip() == (stored and f"/var/lib/private/clserve/{stored}")


def test_buildroots_script_turns_the_data_folder_on(tmp_path):
    (tmp_path / "start-stop-daemon").write_text("#!/bin/sh\nprintenv CLSERVE_DATA_DIR\n")
    (tmp_path / "start-stop-daemon").chmod(0o755)
    script = ROOT / "config/buildroot/package/clserve/S90clserve"
    assert run("sh", script, "start", env={"PATH": f"{tmp_path}:/usr/bin"}) == "/var/lib/clserve\n"


def allowed_calls(*names):
    calls = {name for name in names if not name.startswith("@")}
    for group in set(names) - calls:
        lines = run("systemd-analyze", "syscall-filter", group).splitlines()[1:]
        calls |= allowed_calls(*(line.strip() for line in lines if line.strip() and "#" not in line))
    return calls


def test_pocl_compiles_within_the_units_limits(tmp_path):
    """As near as it gets without systemd: a read-only system, no home, and a trace of the system calls."""
    need_packages("bubblewrap", "strace", "systemd")
    unit = dict(re.findall(r"^(\w+)=(.*)$", (ROOT / "config/clserve.service").read_text(), re.M))
    confine = [
        "bwrap",
        "--unshare-user",
        "--uid",
        "61184",
        "--unshare-pid",
        "--die-with-parent",
        "--tmpfs",
        "/tmp",
    ]
    for folder in ("/usr", "/etc", "/sys"):
        confine += ["--ro-bind", folder, folder]
    for folder in ("bin", "lib", "lib64"):
        confine += ["--symlink", f"usr/{folder}", f"/{folder}"]
    (tmp_path / "state").mkdir()
    confine += ["--ro-bind", BINARY, "/clserve", "--bind", tmp_path, "/var/cache/clserve"]
    confine += ["--bind", tmp_path / "state", "/var/lib/clserve"]
    confine += ["--proc", "/proc", "--dev", "/dev", "--remount-ro", "/"]
    confine += ["strace", "--follow-forks", "--output", "/var/cache/clserve/trace"]
    variables = unit["Environment"].replace("%C", "/var/cache").replace("%S", "/var/lib")
    env = {"HOME": None, "TMPDIR": None, **dict(each.split("=") for each in variables.split())}
    with Daemon(cache_dir=None, binary="/clserve", launcher=confine, env=env) as daemon:
        job = daemon.run(op="vector_add", a=[1] * 10_000, b=2, inline=0, store="x")
        assert job["result"]["head"] == [3] * 8 and job["profile"]["program"] == "built"
        daemon.append("x", b"[4]").ok()
        daemon.run(**unruly())
        assert daemon.device()["sandbox"]["left_out"] == []
    assert np.load(tmp_path / "state/arrays/x.npy").tolist() == [3] * 10_000 + [4]

    trace = (tmp_path / "trace").read_text(errors="replace")
    calls = set(re.findall(r"^\d+ +(\w+)\(", trace, re.M))
    assert "execve" in calls and calls - allowed_calls(*unit["SystemCallFilter"].split()) == set()
    assert set(re.findall(r" socket(?:pair)?\((\w+)", trace)) <= set(unit["RestrictAddressFamilies"].split())
