"""The data folder through power cuts, failing calls and a full disk."""

import errno
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from contract import check_response
from disks import as_seen_by, fill_disk, on_small_disks
from harness import ROOT, Daemon, npy
from power_cuts import Recorder, content_of, disk_after, disks_after_a_cut, lay_out, operations_of

pytestmark = pytest.mark.pocl
CACHE = ROOT / "build/test-cache"
# With it a body or a result of LARGE's size is written to its file at once, and not copied there.
LITTLE_MEMORY = ("--max-memory", "128KiB")
NO_DEVICE = ("--opencl-library", "/none", "--log-level", "off")
LARGE = np.arange(9000.0)
WIDE = [f"channel {index}" for index in range(400)]


def held(values, columns=None):
    values = np.asarray(values)
    return values.dtype.name, values.shape, values.tobytes(), columns


def table(columns, *rows):
    return "".join(",".join(map(str, row)) + "\n" for row in (columns, *rows)).encode()


def evaluate(daemon, **stored):
    expr = {f"to_{name}": text for name, text in stored.items()}
    return daemon.post(
        {"op": "eval", "expr": expr, "store": {f"to_{name}": name for name in stored}, "keep": False}
    )


@dataclass
class Step:
    name: str
    act: Callable
    changes: dict  # None for an array that goes


STEPS = [
    Step(
        "create",
        lambda d: d.put("a", table("tv", [1, 0.5], [2, 1.5])),
        {"a": held([[1, 0.5], [2, 1.5]], ["t", "v"])},
    ),
    Step(
        "append",
        lambda d: d.append("a", table("vt", [2.5, 3])),
        {"a": held([[1, 0.5], [2, 1.5], [3, 2.5]], ["t", "v"])},
    ),
    Step(
        "append again",
        lambda d: d.append("a", np.ones((700, 2))),
        {"a": held([[1, 0.5], [2, 1.5], [3, 2.5], *[[1, 1]] * 700], ["t", "v"])},
    ),
    Step("replace", lambda d: d.put("a", LARGE), {"a": held(LARGE)}),
    Step("store", lambda d: evaluate(d, b="a + 1"), {"b": held(LARGE + 1)}),
    Step(
        "store two",
        lambda d: evaluate(d, b="a[:3] + 2", c="a[:3] + 3"),
        {"b": held([2.0, 3, 4]), "c": held([3.0, 4, 5])},
    ),
    Step("delete", lambda d: d.delete("/v1/arrays/a"), {"a": None}),
    Step("many names", lambda d: d.append("w", table(WIDE, [0.5] * 400)), {"w": held([[0.5] * 400], WIDE)}),
]


def changed(arrays, step):
    return {name: array for name, array in {**arrays, **step.changes}.items() if array}


def served(daemon):
    """Each array, and its tag."""
    listed = daemon.get("/v1/arrays").ok()["arrays"]
    arrays = {each["name"]: held(daemon.array(each["name"]), each.get("columns")) for each in listed}
    return arrays, {each["name"]: each["etag"] for each in listed}


def loaded_by_numpy(folder):
    return {path.stem: held(np.load(path))[:3] for path in (folder / "arrays").iterdir()}


class Aftermath:
    """What a daemon serves that starts on a disk; None if it finds damage, or NumPy reads something else."""

    def __init__(self, scratch):
        self.root = scratch / "after"
        self.known = {}

    def __call__(self, disk):
        has_journal = any(path.suffix == ".clserve-commit" for path in disk)
        key = frozenset(entry for entry in disk.items() if has_journal or entry[0].suffix != ".clserve-draft")
        if key not in self.known:
            self.known[key] = self.start_on(disk)
        return self.known[key]

    def start_on(self, disk):
        shutil.rmtree(self.root, ignore_errors=True)
        lay_out(disk, self.root)
        folder = self.root / "data"
        with Daemon("--data-dir", folder, *NO_DEVICE, cache_dir=CACHE) as daemon:
            arrays, _ = served(daemon)
        assert not list((folder / "drafts").iterdir())
        if {path.stem for path in (folder / "arrays").iterdir()} != arrays.keys():
            return None
        return (
            arrays if loaded_by_numpy(folder) == {name: array[:3] for name, array in arrays.items()} else None
        )


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """All operations; each step's first and last, with the arrays before and after; an Aftermath."""
    scratch = tmp_path_factory.mktemp("cuts")
    recorder = Recorder(scratch)
    with Daemon(
        "--data-dir", recorder.root / "data", *LITTLE_MEMORY, cache_dir=CACHE, env=recorder.env
    ) as daemon:
        spans = {"start": (0, len(recorder.calls()), {}, {})}
        arrays = {}
        for step in STEPS:
            first = len(recorder.calls())
            assert step.act(daemon).status < 300, step.name
            spans[step.name] = (first, len(recorder.calls()), arrays, arrays := changed(arrays, step))
    operations = operations_of(recorder.calls(), recorder.root)
    assert disk_after(operations, {}) == content_of(recorder.root), "the record lacks a kind of call"
    return operations, spans, Aftermath(scratch)


def harmful_cuts(operations, span, aftermath, start):
    """The places from `start` on at which a cut can leave anything else than the step's before or after."""
    _, answered, before, after = span
    for cut in range(answered, start - 1, -1):
        if cut == answered or operations[cut - 1]:
            allowed = [after] if cut == answered else [before, after]
            if any(aftermath(disk) not in allowed for disk in disks_after_a_cut(operations[:cut])):
                yield cut


@pytest.mark.parametrize("step", ["start", *(step.name for step in STEPS)])
def test_a_power_cut_leaves_the_old_arrays_or_the_new_and_all_that_was_answered(history, step):
    operations, spans, aftermath = history
    assert list(harmful_cuts(operations, spans[step], aftermath, spans[step][0] + 1)) == []


@pytest.mark.parametrize(
    ("step", "count"),
    [("create", 2), ("append", 2), ("replace", 2), ("store", 2), ("store two", 6), ("delete", 1)],
)
def test_without_any_one_sync_a_power_cut_does_harm(history, step, count):
    operations, spans, aftermath = history
    first, answered, *_ = spans[step]
    syncs = [
        place for place in range(first, answered) if operations[place] and operations[place].kind == "sync"
    ]
    assert len(syncs) == count
    for sync in syncs:
        without = [None if place == sync else operation for place, operation in enumerate(operations)]
        assert next(harmful_cuts(without, spans[step], aftermath, sync), None), sync - first


def test_a_call_that_fails_gives_its_cause_and_changes_nothing(tmp_path):
    recorder = Recorder(tmp_path)
    folder = recorder.root / "data"
    users_own = Step("append to a user's file", lambda d: d.append("u", b"[3]"), {"u": held([1, 2, 3])})
    (folder / "arrays").mkdir(parents=True)
    np.save(folder / "arrays/u.npy", [1, 2])
    kinds = set()
    with Daemon(
        "--data-dir", folder, *LITTLE_MEMORY, cache_dir=CACHE, env=recorder.env, check=check_response
    ) as daemon:
        for step in [*STEPS, users_own]:
            for later in range(1000):
                before, files = served(daemon), content_of(folder / "arrays")
                first = len(recorder.calls())
                recorder.fail(later, errno.EIO)
                response = step.act(daemon)
                recorder.fail_none()
                calls = recorder.calls()[first:]
                failed = [call[1] for call in calls if call[0] == "failed"]
                if response.status < 300:  # only tidying up may fail unsaid
                    assert set(failed) <= {"unlink", "resize"}, (step.name, failed)
                    arrays = changed(before[0], step)
                    assert served(daemon)[0] == arrays
                    for left in (folder / "drafts").iterdir():
                        left.unlink()
                    if not any(call[0] == "sync" for call in calls[later:]):
                        break
                    for name in step.changes:  # it has more to write, so it is taken again
                        assert name not in before[0] and daemon.delete(f"/v1/arrays/{name}").status == 204
                    continue
                kinds.update(failed)
                assert os.strerror(errno.EIO) in response.problem(507, "disk_failed")["detail"], failed
                after = served(daemon)
                if step is users_own:  # whose tag follows its file's links too
                    after[1]["u"] = before[1]["u"]
                assert (after, content_of(folder / "arrays")) == (before, files), (step.name, later, failed)
                assert not list((folder / "drafts").iterdir()), (step.name, later, failed)
    assert " ".join(sorted(kinds)) == "create link mkdir open read rename reserve status sync unlink write"
    with Daemon("--data-dir", folder, *NO_DEVICE, cache_dir=CACHE) as daemon:
        assert served(daemon)[0] == arrays


def test_a_full_disk_changes_nothing_and_deleting_makes_room(start, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    daemon = start("--data-dir", folder, *LITTLE_MEMORY, launcher=on_small_disks(folder, size="1m"))
    for name in "a", "spare":
        daemon.put(name, LARGE).ok(201)
    before, files = served(daemon), content_of(as_seen_by(daemon, folder))
    filler = fill_disk(daemon, folder)
    for room in 0, 8192:
        os.truncate(filler, filler.stat().st_size - room)
        for response in (
            daemon.put("a", LARGE + 1),
            daemon.put("new", iter([npy(LARGE)])),  # of no known length
            daemon.put("a", json.dumps({"generate": "range", "n": 100_000})),
            daemon.put("a", LARGE[:1000]),
            daemon.append("a", LARGE[:1000]),
            evaluate(daemon, a="a + 1"),
            evaluate(daemon, a="a[:1] + 1", new="a[:1000] + 1"),
        ):
            assert "full" in response.problem(507, "disk_full")["detail"]
        now = content_of(as_seen_by(daemon, folder))
        del now[filler.relative_to(filler.parent)]
        assert (served(daemon), now) == (before, files)

    fill_disk(daemon, folder)
    assert daemon.delete("/v1/arrays/spare").status == 204
    daemon.append("a", LARGE[:1000]).ok()
    assert np.array_equal(daemon.array("a"), [*LARGE, *LARGE[:1000]])
