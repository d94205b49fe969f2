"""Small disks that only one daemon sees, and that a test can fill."""

import contextlib
import shlex
from pathlib import Path


def on_small_disks(*folders, size):
    """A launcher that mounts one disk of this size, such as "8m", over all of the folders."""
    first, *others = (shlex.quote(str(folder)) for folder in folders)
    mounts = [
        f"mount -t tmpfs -o size={size} tmpfs {first}",
        *(f"mount --bind {first} {to}" for to in others),
    ]
    return ("unshare", "--map-root-user", "--mount", "sh", "-ec", "; ".join([*mounts, 'exec "$0" "$@"']))


def as_seen_by(daemon, path):
    return Path(f"/proc/{daemon.process.pid}/root{path}")


def fill_disk(daemon, folder):
    """Takes all the room that is left, and gives the file that holds it."""
    filler = as_seen_by(daemon, folder) / "filler"
    with filler.open("ab", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(1 << 16))
    return filler
