"""`clserve doctor` on made-up machines, each with one fault. Each is a private mount namespace."""

import json
import shutil
import struct
import subprocess
import sysconfig
from itertools import takewhile
from pathlib import Path

import pytest
from harness import BINARY, ROOT, SHARED_CACHE
from tools import need_packages, run

LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
POCL = "libpocl.so.2"
TEST_DRIVER = ROOT / "build/release/tests/libtest_driver.so"
GROUP = 993


@pytest.fixture(scope="session")
def libraries_but_the_loader(tmp_path_factory):
    need_packages("bubblewrap")
    folder = tmp_path_factory.mktemp("libraries")
    for library in LIBRARIES.iterdir():
        if not library.name.startswith("libOpenCL"):
            (folder / library.name).symlink_to(Path("/host-libraries", LIBRARIES.name, library.name))
    return folder


class Machine:
    """This machine's /usr and nothing else, so no loader, .icd file or GPU. Its user is not root."""

    def __init__(self, folder, libraries):
        self.folder = folder
        self.mounts = ["--ro-bind", "/usr", "/usr", "--ro-bind", LIBRARIES.parent, "/host-libraries"]
        self.mounts += [
            "--ro-bind",
            libraries,
            LIBRARIES,
            "--dev",
            "/dev",
            "--proc",
            "/proc",
            "--tmpfs",
            "/tmp",
        ]
        self.mounts += ["--ro-bind", "/sys/devices/system", "/sys/devices/system"]  # PoCL sizes memory by it
        for name in ("bin", "lib", "lib64"):
            self.mounts += ["--symlink", f"usr/{name}", f"/{name}"]
        self.mounts += ["--bind", SHARED_CACHE, "/cache", "--ro-bind", BINARY, "/clserve"]
        SHARED_CACHE.mkdir(exist_ok=True)

    def add(self, path, content="", mode=0o644):
        """A file with this text, these bytes, or the content of this Path."""
        file = self.folder / str(len(self.mounts))
        if isinstance(content, Path):
            shutil.copy(content, file)
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        file.chmod(mode)
        self.mounts += ["--bind", file, path]

    def add_loader(self):
        self.add("/libraries/libOpenCL.so.1", LIBRARIES / "libOpenCL.so.1")

    def register(self, name, library):
        self.add(f"/etc/OpenCL/vendors/{name}.icd", f"{library}\n")

    def add_built(self, path, source, *options):
        """A library, from C."""
        run(
            "gcc",
            "-shared",
            "-fPIC",
            "-xc",
            "-",
            "-xnone",
            *options,
            "-o",
            self.folder / "built",
            input=source,
        )
        self.add(path, self.folder / "built")

    def add_posing(self, name, platform, pose):
        """The test driver, as an ICD with a pose of its own."""
        source = f"""#include <stdlib.h>
            __attribute__((constructor)) static void choose(void) {{
              setenv("OCL_TEST_DEVICE", "{pose}", 1);
              setenv("OCL_TEST_PLATFORM", "{platform}", 1);
            }}"""
        self.add(f"/libraries/{TEST_DRIVER.name}", TEST_DRIVER)
        self.add_built(
            f"/libraries/lib{name}.so",
            source,
            "-Wl,--no-as-needed",
            f"-L{TEST_DRIVER.parent}",
            "-ltest_driver",
        )
        self.register(name, f"lib{name}.so")

    def add_card(self, vendor, slot=1):
        for device in (f"/sys/bus/pci/devices/0000:0{slot}:00.0", "/sys/class/drm/renderD128/device"):
            self.add(f"{device}/vendor", f"{vendor}\n")
            self.add(f"{device}/class", "0x030000\n")

    def command(self, *arguments):
        user = ["--unshare-user", "--unshare-net", "--uid", "1000", "--gid", GROUP, "--die-with-parent"]
        return list(map(str, ["bwrap", *user, *self.mounts, "/clserve", *arguments]))

    def start_log(self, **variables):
        env = {"PATH": "/usr/bin", "LD_LIBRARY_PATH": "/libraries", **variables}
        command = self.command("--cache-dir", "/cache")
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as daemon:
            log = b"".join(takewhile(lambda line: not line.startswith(b"listening"), daemon.stdout))
            daemon.kill()
        return log.decode()

    def doctor(self, *flags, **variables):
        env = {
            "PATH": "/usr/bin",
            "LD_LIBRARY_PATH": "/libraries",
            "CLSERVE_CACHE_DIR": "/cache",
            **variables,
        }
        done = subprocess.run(self.command("doctor", "--json", *flags), env=env, capture_output=True)
        assert done.stdout, done.stderr
        diagnosis = Diagnosis(json.loads(done.stdout))
        assert done.returncode == (0 if diagnosis.ok else 1)
        return diagnosis


class Diagnosis:
    def __init__(self, report):
        self.ok = report["ok"]
        self.findings = report["findings"]
        self.faults = [finding for finding in self.findings if finding["level"] != "info"]

    def says(self, words):
        return any(words in finding["message"] for finding in self.findings)

    def fix(self, words):
        """The fix of the one fault that has these words."""
        matches = [fault["fix"] for fault in self.faults if words in fault["message"]]
        assert len(matches) == 1, self.findings
        return matches[0]


@pytest.fixture
def machine(tmp_path, libraries_but_the_loader):
    return Machine(tmp_path, libraries_but_the_loader)


def library_for(elf_class, elf_machine):
    """A real library, relabelled."""
    image = bytearray((LIBRARIES / "libOpenCL.so.1").read_bytes())
    image[4] = elf_class
    struct.pack_into("<H", image, 18, elf_machine)
    return bytes(image)


def test_a_sound_machine_has_no_fault(machine):
    machine.add_loader()
    machine.register("pocl", POCL)
    diagnosis = machine.doctor()
    assert diagnosis.ok and diagnosis.faults == []
    assert diagnosis.says("pocl.icd, was loaded through the ICD loader")
    assert diagnosis.says("A kernel ran on device 0")


def test_no_loader(machine):
    machine.register("pocl", POCL)
    diagnosis = machine.doctor()
    assert not diagnosis.ok
    assert diagnosis.fix("only be reached through an ICD loader") == "sudo apt install ocl-icd-libopencl1"


def test_no_icd_file(machine):
    machine.add_loader()
    diagnosis = machine.doctor()
    assert not diagnosis.ok and not diagnosis.says("no ICD loader")
    assert "apt install pocl-opencl-icd" in diagnosis.fix("/etc/OpenCL/vendors holds no .icd file")


@pytest.mark.parametrize("library", ["libgone.so.1", "/opt/gone/libgone.so"])
def test_a_missing_library(machine, library):
    machine.add_loader()
    machine.register("gone", library)
    assert "sudo rm /etc/OpenCL/vendors/gone.icd" in machine.doctor().fix("gone.icd, is missing")


def test_a_library_that_lacks_another(machine, tmp_path):
    build = ["g++", "-shared", "-Wl,--no-as-needed", "-x", "c", "/dev/null", "-o"]
    run(*build, "libneeded.so", cwd=tmp_path)
    run(*build, "libmali.so", "-L.", "-lneeded", cwd=tmp_path)
    machine.add("/libraries/libmali.so", tmp_path / "libmali.so")
    assert "ldd" in machine.doctor().fix("libmali.so does not load (libneeded.so: cannot open")


@pytest.mark.parametrize(
    ("content", "mode", "cause", "fix"),
    [("<html>" * 99, 0o644, "invalid ELF header", "Reinstall"), ("", 0o000, "Permission denied", "chmod")],
)
def test_a_library_that_is_damaged_or_closed(machine, content, mode, cause, fix):
    machine.add("/opt/libmali.so", content, mode)
    assert fix in machine.doctor("--opencl-library", "/opt/libmali.so").fix(cause)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("elf", "architecture"), [((1, 40), "32-bit ARM"), ((2, 243), "ELF machine 243")])
def test_a_library_for_another_architecture(machine, named, elf, architecture):
    machine.add_loader()
    machine.add("/libraries/libmali.so", library_for(*elf))
    if named:
        machine.register("mali", "/libraries/libmali.so")
    diagnosis = machine.doctor()
    assert diagnosis.says(f"/libraries/libmali.so is built for {architecture}")
    assert "Install the driver's build for" in diagnosis.fix("is for another architecture")
    assert not diagnosis.says("is missing")


@pytest.mark.parametrize("name", ["libmali.so", "libOpenCL.so", "libOpenCL.so.1"])
def test_a_vendors_library_with_no_loader(machine, name):
    machine.add(f"/libraries/{name}", TEST_DRIVER)
    diagnosis = machine.doctor(OCL_TEST_DEVICE="mali-g610")
    assert diagnosis.ok and diagnosis.faults == []
    assert diagnosis.says(f"{name} was loaded directly") and diagnosis.says("ran on device 0 (Mali-G610)")
    assert not diagnosis.says("device 1")


def test_a_vendors_library_under_the_loaders_name_stands_in_for_no_other(machine):
    machine.add("/libraries/libOpenCL.so.1", TEST_DRIVER)
    diagnosis = machine.doctor("--opencl-library", "/opt/libmali.so")
    assert not diagnosis.ok and diagnosis.fix("is missing")


def test_a_driver_for_absent_hardware_is_no_fault_beside_a_gpu(machine):
    machine.add_loader()
    machine.register("rusticl", "/opt/libRusticlOpenCL.so.1")
    machine.add("/opt/libRusticlOpenCL.so.1", LIBRARIES / "libm.so.6")
    assert "RUSTICL_ENABLE" in machine.doctor().fix("lists no OpenCL device")
    machine.add("/libraries/libmali.so", TEST_DRIVER)
    diagnosis = machine.doctor(OCL_TEST_DEVICE="mali-g610")
    assert diagnosis.ok and diagnosis.faults == [] and diagnosis.says("lists no OpenCL device")


def test_a_driver_that_cannot_compile_gives_its_reason(machine):
    machine.add_loader()
    machine.register("pocl", POCL)
    machine.mounts += ["--tmpfs", "/usr/share/pocl/include"]
    diagnosis = machine.doctor("--cache-dir", "/tmp/empty")
    assert not diagnosis.ok and diagnosis.fix("file not found")


def test_a_named_driver_that_is_only_an_icd(machine):
    assert "ocl-icd-libopencl1" in machine.doctor("--opencl-library", POCL).fix("through an ICD loader")
    machine.add_loader()
    assert machine.doctor("--opencl-library", POCL).ok


def test_nvidias_driver_is_found_without_an_icd_file_and_becomes_the_default(machine):
    machine.add_loader()
    machine.register("pocl", POCL)
    machine.add("/libraries/libnvidia-opencl.so.1", TEST_DRIVER)
    assert "the default is device 1 (Discrete Test GPU)" in machine.start_log(OCL_TEST_DEVICE="discrete")


def test_a_card_that_clover_and_rusticl_both_list_is_one_device(machine):
    machine.add_loader()
    machine.add_posing("mesa", "Clover", "discrete")
    machine.add_posing("rusticl", "rusticl", "discrete")
    assert "the default is device 0 (Discrete Test GPU), a gpu of rusticl" in machine.start_log()
    diagnosis = machine.doctor()
    assert diagnosis.faults == [] and not diagnosis.says("device 1")
    assert diagnosis.says("For Clover: --opencl-library libmesa.so")
    assert machine.doctor("--opencl-library", "libmesa.so").ok


def test_a_card_that_only_clover_lists_stays_but_yields_to_another_gpu(machine):
    machine.add_loader()
    machine.register("cpu", POCL)
    machine.add_posing("mesa", "Clover", "discrete")
    machine.register("idle", "/opt/libRusticlOpenCL.so.1")
    machine.add("/opt/libRusticlOpenCL.so.1", LIBRARIES / "libm.so.6")
    log = machine.start_log()
    assert "the default is device 1 (Discrete Test GPU), a gpu of Clover" in log and "RUSTICL_ENABLE" in log
    machine.add_posing("rusticl", "rusticl", "mali-g610")
    assert "the default is device 2 (Mali-G610)" in machine.start_log()


def test_an_intel_driver_that_lists_nothing_may_be_too_old(machine):
    machine.add_loader()
    machine.register("intel", "/opt/libigdrcl.so")
    machine.add("/opt/libigdrcl.so", LIBRARIES / "libm.so.6")
    assert "Meteor Lake" in machine.doctor().fix("lists no OpenCL device")


def test_a_pixels_library_is_switched_on_and_asked_for_its_functions(machine):
    source = """#include <dlfcn.h>
        static void* driver;
        void enableOpenCL(void) { driver = dlopen("/opt/driver.so", RTLD_NOW); }
        void* loadOpenCLPointer(const char* name) { return driver ? dlsym(driver, name) : 0; }"""
    machine.add("/opt/driver.so", TEST_DRIVER)
    machine.add_built("/libraries/libOpenCL-pixel.so", source)
    diagnosis = machine.doctor("--opencl-library", "libOpenCL-pixel.so", OCL_TEST_DEVICE="mali-g610")
    assert diagnosis.ok and diagnosis.says("ran on device 0 (Mali-G610)")


def test_termux_has_its_icd_files_under_its_prefix(machine):
    machine.add_loader()
    machine.add("/termux/etc/OpenCL/vendors/pocl.icd", POCL)
    assert machine.doctor(PREFIX="/termux", TERMUX_VERSION="0.118.3").ok
    assert not machine.doctor(PREFIX="/termux").ok


NVIDIA, AMD, INTEL = "0x10de", "0x1002", "0x8086"
RENDER = "/dev/dri/renderD128"
DOCKER = {"/.dockerenv": 0o644}
NVIDIA_NODES = {"/dev/nvidiactl": 0o666, "/dev/nvidia-uvm": 0o666, "/dev/nvidia3": 0o666}
MAKE_NODES = "sudo nvidia-modprobe -c 0 -c 255 && sudo nvidia-modprobe -u -c 0"
CLOSED = 0o060  # to its owner, who is the user


@pytest.mark.parametrize(
    ("card", "files", "cause", "fix"),
    [
        (NVIDIA, {}, "kernel driver is not loaded", "sudo modprobe nvidia"),
        (NVIDIA, {"/dev/nvidiactl": 0o666}, "/dev/nvidia-uvm", MAKE_NODES),
        (NVIDIA, {"/sys/module/nvidia/version": 0o444}, "/dev/nvidiactl", MAKE_NODES),
        (NVIDIA, {"/dev/nvidiactl": 0o666, "/dev/nvidia-uvm": 0o666}, "/dev/nvidia0", MAKE_NODES),
        (NVIDIA, NVIDIA_NODES, "no OpenCL driver", "sudo apt install nvidia-opencl-icd"),
        (NVIDIA, DOCKER, "container was started without it", "--gpus all"),
        (NVIDIA, DOCKER | NVIDIA_NODES, "no OpenCL driver", "NVIDIA_DRIVER_CAPABILITIES=compute"),
        (INTEL, {RENDER: 0o666}, "no OpenCL driver", "sudo apt install intel-opencl-icd"),
        (INTEL, {RENDER: 0o666}, "no OpenCL driver", "Debian 13 has none"),
        (INTEL, {RENDER: CLOSED}, f"{RENDER} is closed to this user", "sudo usermod -aG"),
        (INTEL, DOCKER, "container was started without it", "--device /dev/dri"),
        (INTEL, DOCKER | {RENDER: CLOSED}, "is closed to this user", f"--group-add {GROUP}"),
        (INTEL, DOCKER | {RENDER: 0o666}, "no OpenCL driver", "DRIVER=intel"),
        (AMD, {RENDER: 0o666, "/dev/kfd": CLOSED}, "no OpenCL driver", "RUSTICL_ENABLE=radeonsi"),
        (AMD, {RENDER: 0o666, "/dev/kfd": CLOSED, "/opt/rocm/lib/x": 0o644}, "/dev/kfd is closed", "usermod"),
        (None, {"/dev/mali0": 0o000}, "/dev/mali0 is closed", "sudo chmod a+rw /dev/mali0"),
        (None, {"/dev/mali0": 0o666}, "a Mali GPU, but no OpenCL driver", "libmali"),
    ],
)
def test_a_gpu_out_of_reach(machine, card, files, cause, fix):
    if card:
        machine.add_card(card)
    for path, mode in files.items():
        machine.add(path, mode=mode)
    assert fix in machine.doctor().fix(cause)


def test_each_nvidia_card_needs_its_node(machine):
    machine.add_card(NVIDIA, slot=1)
    machine.add_card(NVIDIA, slot=2)
    machine.add("/sys/module/nvidia/version")
    assert "nvidia-modprobe -c 0 -c 1 -c 255 " in machine.doctor().fix("/dev/nvidiactl")


def test_a_gpu_out_of_reach_is_named_although_the_cpu_works(machine):
    machine.add_loader()
    machine.register("pocl", POCL)
    machine.add_card(NVIDIA)
    diagnosis = machine.doctor()
    assert diagnosis.ok and diagnosis.fix("This machine has an NVIDIA GPU")
