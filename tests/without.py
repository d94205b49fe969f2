"""Runs a command as on a Linux that lacks some of the sandbox's layers.

python3 tests/without.py landlock,namespaces build/release/clserve
"""

import ctypes
import errno
import functools
import os
import re
import struct
import subprocess
import sys

LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, FAIL = 0x7FFF0000, 0x50000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 22, 38


@functools.cache
def call_numbers():
    """This machine's system calls, by name."""
    macros = subprocess.check_output(
        ["cc", "-E", "-dM", "-include", "sys/syscall.h", "-"], input="", text=True
    )
    values = dict(re.findall(r"#define (__NR\w+) (\w+)$", macros, re.M))
    numbers = {name[5:]: values.get(value, value) for name, value in values.items()}
    return {name: int(number, 0) for name, number in numbers.items() if number[0].isdigit()}


def failing(call, error, first_argument=None):
    check = [] if first_argument is None else [(LOAD, 0, 0, 16), (JUMP_IF_EQUAL, 0, 1, first_argument)]
    number = call_numbers()[call]
    return [(LOAD, 0, 0, 0), (JUMP_IF_EQUAL, 0, len(check) + 1, number), *check, (RETURN, 0, 0, FAIL | error)]


def take_away(layers):
    rules = {
        "namespaces": failing("unshare", errno.EPERM),
        "landlock": failing("landlock_create_ruleset", errno.ENOSYS),
        "seccomp": failing("prctl", errno.EINVAL, PR_SET_SECCOMP),
    }
    steps = [step for layer in layers for step in rules[layer]] + [(RETURN, 0, 0, ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert (
        prctl(PR_SET_SECCOMP, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
    )


def without(*layers):
    """A `launcher` for a daemon."""
    return [sys.executable, __file__, ",".join(layers)] if layers else []


if __name__ == "__main__":
    take_away(sys.argv[1].split(","))
    os.execv(sys.argv[2], sys.argv[2:])
