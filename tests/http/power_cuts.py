"""Works out what a power cut could leave, from the file operations that tests/tools/disk_recorder.cpp saw.

A write lasts once its file is synced, and a name once its folder is. Until then each may be kept or dropped
whatever becomes of the others, and a write may leave noise in place of its bytes. A rename is atomic.
"""

import os
import random
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY

LIBRARY = BINARY.parent / "tests/libdisk_recorder.so"
FOLDER = "folder"  # what a folder's path names, where a file's names its number


class Recorder:
    def __init__(self, scratch):
        self.root = scratch / "disk"
        self.root.mkdir()
        self._record = scratch / "record"
        self._failure = scratch / "failure"
        self._record.touch()
        self._read = 0
        self._calls = []
        self.env = {
            "LD_PRELOAD": LIBRARY,
            # With a file for its reports, a sanitizer calls the recorder's mkdir before it can run it.
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0:log_path=stderr",
            "UBSAN_OPTIONS": None,
            "DISK_TEST_ROOT": self.root,
            "DISK_TEST_RECORD": self._record,
            "DISK_TEST_FAILURE": self._failure,
        }
        assert LIBRARY.exists(), "build the target disk_recorder"

    def calls(self):
        """Each as its words."""
        with self._record.open() as record:
            record.seek(self._read)
            self._calls += [line.split() for line in record.readlines()]
            self._read = record.tell()
        return self._calls

    def fail(self, later, error):
        """Makes the call fail that comes after so many more."""
        self._failure.write_text(f"{len(self.calls()) + later} {error}")

    def fail_none(self):
        self._failure.unlink()


@dataclass(eq=False)
class Operation:
    kind: str  # write, resize, names or sync
    owner: object  # the file or the folder whose sync makes it last
    offset: int = 0
    content: bytes = b""
    names: tuple = ()  # paths, each with what it names from now on


def operations_of(calls, root):
    """One for each call, or None where it changes nothing."""
    files, named, mapped = {}, {}, {}

    def naming(*names):
        names = tuple((Path(path).relative_to(root), what) for path, what in names)
        named.update(names)
        return Operation("names", names[-1][0].parent, names=names)

    def at(path):
        return named[Path(path).relative_to(root)]

    operations = []
    for number, call in enumerate(calls):
        match call:
            case ["create", inode, path]:
                files[inode] = number
                operation = naming((path, number))
            case ["mkdir", path]:
                operation = naming((path, FOLDER))
            case ["link", old, new]:
                operation = naming((new, at(old)))
            case ["rename", old, new]:
                operation = naming((old, None), (new, at(old)))
            case ["unlink", path]:
                operation = naming((path, None))
            case ["write", inode, offset, *content]:
                operation = Operation("write", files[inode], int(offset), bytes.fromhex("".join(content)))
            case ["reserve", inode, size]:  # for a mapping to write to: its next sync shows what
                operation = mapped[files[inode]] = Operation("write", files[inode], 0, bytes(int(size)))
            case ["resize", inode, size]:
                operation = Operation("resize", files[inode], int(size))
            case ["sync", "folder", path]:
                operation = Operation("sync", Path(path).relative_to(root))
            case ["sync", inode, *content]:
                operation = Operation("sync", files[inode])
                if operation.owner in mapped:
                    mapped.pop(operation.owner).content = bytes.fromhex("".join(content))
            case _:
                operation = None
        operations.append(operation)
    return operations


def disk_after(operations, fates):
    """Each path's content, or FOLDER. An operation that has no fate is kept."""
    named, files = {}, {}
    for operation in filter(None, operations):
        fate = fates.get(operation, "kept")
        if fate == "dropped" or operation.kind == "sync":
            continue
        named.update(operation.names)
        if operation.kind == "names":
            continue
        file = files.setdefault(operation.owner, bytearray())
        start, content = operation.offset, operation.content
        file += bytes(max(0, start - len(file)))
        if operation.kind == "resize":
            del file[start:]
        elif fate == "torn":
            file[start : start + 64] = content[:64]
        else:
            file[start : start + len(content)] = (
                random.Random(start).randbytes(len(content)) if fate == "garbled" else content
            )
    return {
        path: what if what is FOLDER else bytes(files.get(what, b""))
        for path, what in named.items()
        if what is not None and all(named.get(above) is FOLDER for above in path.parents[:-1])
    }


def unsynced(operations):
    waiting = []
    for operation in filter(None, operations):
        if operation.kind == "sync":
            waiting = [each for each in waiting if each.owner != operation.owner]
        else:
            waiting.append(operation)
    return waiting


def disks_after_a_cut(operations):
    """All that is unsynced shares one fate, but for any one operation; and a few mixtures."""
    choices = {
        operation: ("dropped", "kept", "garbled", "torn")
        if operation.kind == "write"
        else ("dropped", "kept")
        for operation in unsynced(operations)
    }
    for common in ("dropped", "kept", "garbled"):
        fates = {operation: common if common in fates else "kept" for operation, fates in choices.items()}
        yield disk_after(operations, fates)
        for operation, others in choices.items():
            yield from (
                disk_after(operations, {**fates, operation: fate})
                for fate in others
                if fate != fates[operation]
            )
    chance = random.Random(len(operations))
    for _ in range(4):
        yield disk_after(
            operations, {operation: chance.choice(fates) for operation, fates in choices.items()}
        )


def content_of(root):
    return {
        path.relative_to(root): FOLDER if path.is_dir() else path.read_bytes() for path in root.rglob("*")
    }


def lay_out(disk, root):
    root.mkdir()
    for path, content in sorted(disk.items()):
        (root / path).mkdir() if content is FOLDER else (root / path).write_bytes(content)
