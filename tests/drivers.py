"""The test driver (tests/driver), which wraps a real one, poses as another device, and fails on request.

    daemon = start(*DIRECT, env=posing("adreno-320"))
    daemon = start(env={**vendors(tmp_path, test=LIBRARY, pocl=POCL), **posing(faults=["abort-when-listed"])})

Tests that use it are marked `pocl`. A source that contains one of the two markers below makes its compiler
crash or hang.
"""

import os
from pathlib import Path

from harness import ROOT

LIBRARY = Path(os.environ.get("TEST_DRIVER", ROOT / "build/release/tests/libtest_driver.so"))
POCL = "libpocl.so.2"
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
DIRECT = ("--opencl-library", LIBRARY)

# No fp64, but for "discrete". The Adrenos flush denormals. The 320 is OpenCL 1.1, with no int64 and no
# argument info. The Mali prints only through its callback. "minimal" has int64, and otherwise the least
# memory and the loosest floats that the embedded profile allows.
POSES = ["mali-g610", "adreno-830", "adreno-320", "discrete", "minimal"]

COMPILER_CRASH = "TEST_COMPILER_CRASH"
COMPILER_HANG = "TEST_COMPILER_HANG"

FAULTS = {
    "abort-when-listed",
    "hang-when-listed",
    "no-platform",
    "no-icd",  # it exports the API, but the loader cannot use it
    "no-context",
    "no-compiler",
    "needs-socket",  # it gives no context unless it can make one
    "events-run-short",  # the error of `fail_local` is a lack of memory
    "idle-kernels",  # launches succeed, and do nothing
    "adds-wrongly",  # its compiler takes a source's first `(x + y)` for `(x - y)`
    "no-argument-info",
    "argument-info-needs-parameters",  # or the build fails, as on NVIDIA
    "options-end-at-quotes",  # as on rusticl, which then crashes on the rest of -DT="unsigned int"
    "define-needs-space",  # after -D, which is all that the specification promises
    "refuse-binaries",
    "one-compiler-lock",  # as on PoCL, a program's release and a first launch in each size wait for builds
    "scripted-clock",  # only launches take time: as many nanoseconds as a group has work-items
    "slow-in-a-row",  # by that clock, all but the first launch after a wait take ten times as long
    "wild-clock",  # event times are noise
}
SETTINGS = {
    "driver_version",
    "platform",  # a posed device's, by name
    "memory",  # a posed device's, in bytes; its largest buffer is a quarter
    "memory_taken",  # by other programs, unknown to clserve
    "kernel_work_group",  # the largest that a posed device's kernels take, whatever the device allows
    "compiler_hangs",  # a file that appears once it does
    "dropping",  # a file: after so many more launches, that process loses the rest, and reports them complete
    "exclusive",  # a file to lock, so that only one process at a time gets a context
    "refuse_local",  # a launch with this work-group size is refused
    "fail_local",  # one with this size succeeds, and its event ends in an error
    "trace",  # a file that gets a line, such as "write-pinned 4096", for each allocation and transfer
    "launches",  # a folder that gets a file for each kernel launched: its name, its options and its source
    "failure",  # a file through which a test makes one call fail; see tests/driver/failures.cpp
    "wraps",  # another driver than PoCL, which then gets one call at a time
}


def posing(device="", faults=(), **settings):
    """The environment that makes the driver one of POSES, or with no device leaves it PoCL."""
    assert LIBRARY.exists(), "build the target test_driver"
    assert device in ("", *POSES) and set(faults) <= FAULTS and set(settings) <= SETTINGS
    chosen = {"device": device, "faults": ",".join(faults), **settings}
    env = {f"OCL_TEST_{name.upper()}": value for name, value in chosen.items()}
    folders = {str(value.parent) for value in settings.values() if isinstance(value, Path)}
    return env | ({"CLSERVE_SANDBOX_ALLOW": ",".join(folders)} if folders else {})


def vendors(folder, **libraries):
    """The environment in which these are the only .icd files: `vendors(tmp_path, pocl=POCL)`."""
    folder = folder / "vendors"
    folder.mkdir()
    for name, library in libraries.items():
        (folder / f"{name}.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": folder}
