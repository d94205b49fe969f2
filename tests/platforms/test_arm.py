"""The cross builds, under qemu: on an ARM Debian with PoCL, and on the oldest glibc that they claim."""

import re
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, Daemon
from tools import check_job_and_dashboard, conda, debian, need_packages, run, unpacked

pytestmark = pytest.mark.slow

# Debian's name, qemu's, and the ELF header's class and machine.
TARGETS = {"aarch64": ("arm64", "aarch64", 2, 183), "armhf": ("armhf", "arm", 1, 40)}
OLDEST_GLIBC = (2, 17)

# Workers are started by exec, so the kernel must know the emulator. A user namespace has a binfmt_misc
# of its own since Linux 6.7.
ENTER = """
rule=$1 root=$2 binary=$3; shift 3
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
printf %s "$rule" >/proc/sys/fs/binfmt_misc/register
mkdir -p "$root/dev" "$root/proc" "$root/sys" "$root/tmp"
for folder in dev proc sys; do mount --rbind "/$folder" "$root/$folder"; done
mount -t tmpfs none "$root/tmp"
cp "$binary" "$root/tmp/clserve"
exec unshare --root="$root" /tmp/clserve "$@"
"""


def emulated(target, binary, root, *flags):
    """A daemon with `root` as its whole file system."""
    _, qemu, elf_class, elf_machine = TARGETS[target]
    magic = b"\x7fELF" + bytes([elf_class]) + bytes(13) + struct.pack("<H", elf_machine)
    mask = b"\xff" * 5 + bytes(13) + b"\xff" * 2
    magic, mask = ("".join(f"\\x{byte:02x}" for byte in text) for text in (magic, mask))
    rule = f":qemu:M::{magic}:{mask}:{unpacked('qemu-user-static')}/usr/bin/qemu-{qemu}-static:F"
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-ec", ENTER, "-", rule, root]
    # With glib's own allocator, a child that qemu forks can wait for ever on another thread's lock.
    env = {"TMPDIR": None, "G_SLICE": "always-malloc"}
    flags = ("--timeout", 3000, "--driver-env", "G_SLICE", *flags)
    return Daemon(*flags, cache_dir="/cache", binary=binary, launcher=launcher, env=env)


@pytest.fixture(scope="module", params=TARGETS)
def target(request):
    return request.param


@pytest.fixture(scope="module")
def binary(target):
    return Path(run("scripts/cross", target).strip())


@pytest.fixture(scope="module")
def root(target):
    name = TARGETS[target][0]
    packages = "base-files,libc6-dev,libstdc++6,pocl-opencl-icd,ocl-icd-libopencl1"
    return debian(f"sysroot-{name}", f"--arch={name}", "--variant=extract", f"--include={packages}")


@pytest.fixture(scope="module")
def daemon(target, binary, root):
    with emulated(target, binary, root) as running:
        yield running


def test_it_needs_only_an_old_glibc(binary):
    need_packages("binutils")
    needs = run("readelf", "--wide", "--dynamic", "--version-info", binary)
    libraries = set(re.findall(r"\(NEEDED\).*\[([^.]+)", needs))
    assert (
        {"libc"}
        <= libraries
        <= {"libc", "libm", "libdl", "libpthread", "librt", "ld-linux-aarch64", "ld-linux-armhf"}
    )
    versions = [tuple(map(int, version.split("."))) for version in re.findall(r"Name: GLIBC_([\d.]+)", needs)]
    assert max(versions) <= OLDEST_GLIBC


def test_it_serves_on_the_oldest_glibc():
    prefix = conda("old-glibc", "--no-deps", "sysroot_linux-aarch64=2.17")
    binary = run("scripts/cross", "aarch64").strip()
    with emulated("aarch64", binary, prefix / "aarch64-conda-linux-gnu/sysroot") as daemon:
        assert daemon.put("small", b"1\n2\n3\n").ok(201)["head"] == [1, 2, 3]
        # That system has no driver, which only a worker that started can have found out.
        assert "There is no ICD loader" in daemon.get("/readyz").problem(503, "no_device")["detail"]
        assert "did not answer" not in daemon.log() and "left out" not in daemon.log()


def test_its_deb_is_for_the_board(target, binary):
    run("scripts/package", target)
    package = max((ROOT / "build/packages").glob(f"*_{TARGETS[target][0]}.deb"))
    assert run("dpkg-deb", "--field", package, "Depends") == "libc6 (>= {}.{})\n".format(*OLDEST_GLIBC)
    assert f" {binary.stat().st_size} " in run("dpkg-deb", "--contents", package)


def test_job_and_dashboard(daemon):
    check_job_and_dashboard(daemon)


# One for each kind of kernel, as an emulated compiler is slow.
@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("vector_add", "float32"),
        ("vector_add", "float16"),
        ("sum", "float32"),
        ("mean", "float64"),
        ("sum", "int64"),
        ("argmax", "float32"),
    ],
)
def test_built_in(daemon, comparison, op, dtype):
    assert comparison.differences(daemon, op, dtype) == []


def test_generator(daemon, comparison):
    assert comparison.same(daemon, op="sum", a={"generate": "random", "n": 100_003, "seed": 7})


def test_users_kernel(daemon, comparison):
    source = "kernel void f(global ulong* x, ulong k) { x[get_global_id(0)] = k * get_global_id(0); }"
    job = {"op": "kernel", "source": source, "global": 64, "args": {"x": {"out": 64}, "k": 2**57 + 1}}
    assert comparison.same(daemon, **job)
    assert "seccomp" not in daemon.device()["sandbox"]["layers"]  # qemu refuses filters


def test_a_data_folder_outlasts_the_daemon(target, binary, root):
    values = np.arange(100_000, dtype=np.int64)
    with tempfile.TemporaryDirectory(dir=root) as folder:
        flags = ("--data-dir", f"/{Path(folder).name}")
        with emulated(target, binary, root, *flags) as first:
            first.put("log", values[:60_000]).ok(201)
            first.append("log", values[60_000:]).ok()
        with emulated(target, binary, root, *flags) as second:
            assert second.run(op="sum", a={"array": "log"})["result"]["data"] == values.sum()
