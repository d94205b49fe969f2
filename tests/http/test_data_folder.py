"""--data-dir: arrays as files that outlast the daemon."""

import http.client
import json
import os
import shutil
import signal
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from cgroups import capped_launcher, memory_group, peak_and_kills
from conftest import SHARED_CACHE
from drivers import DIRECT, posing
from harness import BINARY, DTYPES, ROOT, Daemon, io_of, npy, wait_until
from power_cuts import content_of
from slice_judges import nearest_root
from wire import paused

MIB = 2**20
COPY = "kernel void copy(global const int* x, global int* y) { size_t i = get_global_id(0); y[i] = x[i]; }"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data/arrays").mkdir(parents=True)
    yield tmp_path / "data"
    shutil.rmtree(tmp_path / "data")


def run_once(*arguments, launcher=()):
    command = [*launcher, BINARY, *arguments, "--port", "0", "--cache-dir", SHARED_CACHE]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def info(daemon, name):
    return daemon.get(f"/v1/arrays/{name}?format=info").ok()


def evaluate(daemon, expr, **more):
    return daemon.post({"op": "eval", "expr": expr, **more}, "?format=npy").array()


def test_arrays_are_numpy_s_files_and_outlast_a_kill(start, tmp_path):
    folder = tmp_path / "new/er"
    daemon = start("--data-dir", folder)
    arrays = {dtype: np.arange(12, dtype=dtype).reshape(3, 4) for dtype in DTYPES}
    arrays |= {
        "lone": np.array(2.5),
        "empty": np.zeros((0, 3)),
        "large.npy": np.arange(100_000),
        "gone": np.ones(1),
    }
    for name, values in arrays.items():
        daemon.put(name, values).ok(201)
    names = ["t, in s", "°C #'%41", "back\\slash", "coding: utf-7"]
    daemon.put("named", ('"' + '","'.join(names) + '"\n1,2,3,4\n5,6,7,8\n').encode()).ok(201)
    daemon.append("named", b"[9, 10, 11, 12]").ok()
    daemon.run(op="vector_add", a={"array": "large.npy"}, b=1, store="result")
    assert daemon.delete("/v1/arrays/gone").status == 204
    del arrays["gone"]
    arrays |= {"named": np.arange(1, 13).reshape(3, 4), "result": np.arange(1, 100_001)}
    listed = daemon.get("/v1/arrays").ok()
    daemon.stop(signal.SIGKILL)

    assert {path.name for path in (folder / "arrays").iterdir()} == {f"{name}.npy" for name in arrays}
    assert (folder / "clserve.format").read_text() == "1\n"
    daemon = start("--data-dir", f"{folder}/")
    assert daemon.get("/v1/arrays").ok() == listed
    assert info(daemon, "named")["columns"] == names
    for name, values in arrays.items():
        path = folder / f"arrays/{name}.npy"
        for read in daemon.array(name), np.load(path), np.load(path, mmap_mode="r"):
            np.testing.assert_array_equal(read, values, strict=True)
        assert daemon.put("sent", path.read_bytes()).json()["head"] == info(daemon, name)["head"]


def test_the_example_of_a_log_that_outlasts_a_kill(tmp_path):
    env = {**os.environ, "CLSERVE": BINARY, "CLSERVE_CACHE_DIR": SHARED_CACHE, "no_proxy": "*"}
    printed = subprocess.check_output([ROOT / "examples/lasting_log.sh", tmp_path], env=env, timeout=120)
    files = [tmp_path / "day.csv", tmp_path / "hour.csv"]
    day = np.concatenate([np.genfromtxt(file, delimiter=",", skip_header=1)[:, 1:] for file in files])
    assert day.shape == (1440, 2) and np.isnan(day[-60:]).any(axis=0).all()
    np.testing.assert_array_equal(np.load(tmp_path / "data/arrays/day.npy"), day, strict=True)
    temps = [Fraction(temp) for temp in day[:, 0] if not np.isnan(temp)]
    assert float(printed.splitlines()[-1]) == float(sum(temps) / len(temps))


def test_a_tag_never_comes_back_for_other_content(start, folder):
    path = folder / "arrays/x.npy"
    np.save(path, [1, 2])
    tags = []

    def note(act=lambda _: None):
        with start("--data-dir", folder) as daemon:
            act(daemon)
            tags.append(info(daemon, "x")["etag"])

    note()
    times = path.stat()
    np.save(path, [1, 3])
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    note()
    note(lambda daemon: daemon.append("x", b"[4]").ok())
    backup = shutil.copy2(path, folder / "backup")
    note(lambda daemon: daemon.append("x", b"[5]").ok())
    shutil.copy2(backup, path)
    note(lambda daemon: daemon.append("x", b"[6]").ok())
    np.load(path, mmap_mode="r+")[0] = 7
    note()
    assert len(set(tags)) == len(tags)


def test_users_files_are_served_as_numpy_reads_them_and_stay_as_they_are(start, folder):
    values = np.arange(120_000, dtype=np.int32).reshape(200, 30, 20)
    arrays = {"plain": values, "swapped": values.astype(">i4"), "fortran": np.asfortranarray(values)}
    arrays |= {f"small_{name}": array[:2, :3, :2].copy("K") for name, array in arrays.items()}
    for name, array in arrays.items():
        np.save(folder / f"arrays/{name}.npy", array)
    for name, length in ("old", 70), ("odd", 71):  # an old NumPy aligned to 16 bytes, and others not at all
        header = (
            repr({"descr": "<i4", "fortran_order": False, "shape": values.shape}).ljust(length - 1) + "\n"
        )
        (folder / f"arrays/{name}.npy").write_bytes(
            b"\x93NUMPY\1\0%c\0" % length + header.encode() + values.tobytes()
        )
    np.save(folder / "outside.npy", values)
    (folder / "arrays/linked.npy").symlink_to("../outside.npy")
    np.save(folder / "arrays/mask.npy", values % 3 == 0)
    (folder / "drafts").mkdir()
    for other in "notes.txt", "arrays/notes.txt", "arrays/my data.npy", "arrays/._plain.npy", "drafts/letter":
        (folder / other).write_text("mine")
    files = content_of(folder)

    daemon = start("--data-dir", folder)
    arrays |= {"old": values, "odd": values, "linked": values}
    assert {each["name"] for each in daemon.get("/v1/arrays").ok()["arrays"]} == {*arrays, "mask"}
    assert np.array_equal(daemon.array("mask"), values % 3 == 0)
    for name, array in arrays.items():
        assert info(daemon, name)["head"] == array.ravel()[:8].tolist()
        assert np.array_equal(daemon.array(name), array)
        assert evaluate(daemon, f"sum({name})") == array.sum()
        job = {
            "op": "kernel",
            "source": COPY,
            "global": array.size,
            "args": {"x": {"array": name}, "y": {"out": array.size}},
        }
        assert np.array_equal(daemon.post(job, "?format=npy").array(), array.ravel())
    findings = daemon.get("/v1/doctor").ok()["findings"]
    assert [each["level"] for each in findings if "my data.npy" in each["message"]] == ["warning"]
    assert content_of(folder).items() >= files.items()

    for name in "fortran", "linked":
        daemon.append(name, values[0]).ok()
        assert np.array_equal(np.load(folder / f"arrays/{name}.npy"), [*values, values[0]])
    os.link(folder / "arrays/linked.npy", folder / "snapshot.npy")
    daemon.append("linked", values[0]).ok()
    assert [len(np.load(folder / f"{name}.npy")) for name in ("outside", "snapshot", "arrays/linked")] == [
        200,
        201,
        202,
    ]


def test_a_damaged_file_is_reported_harms_no_other_and_is_kept(start, folder):
    with start("--data-dir", folder) as daemon:
        daemon.put("good", np.arange(1000)).ok(201)
    ours = (folder / "arrays/good.npy").read_bytes()
    damaged = {
        "empty": (b"", "does not begin"),
        "text": (b"1,2,3\n" * 10, "does not begin"),
        "headless": (npy(np.arange(9))[:50], "cut short"),
        "short": (ours[:-1], "cut short"),
        "long": (npy(np.arange(9)) * 2, "left over"),
        "flipped": (ours.replace(b"(1000,)", b"( 100,)"), "checksum"),
        "complex": (npy(np.ones(2, complex)), "holds complex"),
        "records": (npy(np.ones(2, "i2,i2")), "holds records"),
    }
    for name, (content, _) in damaged.items():
        (folder / f"arrays/{name}.npy").write_bytes(content)
    os.mkfifo(folder / "arrays/pipe.npy")
    damaged["pipe"] = (None, "not a plain file")

    daemon = start("--data-dir", folder)
    findings = json.loads(run_once("doctor", "--json", "--data-dir", folder).stdout)["findings"]
    assert [each["name"] for each in daemon.get("/v1/arrays").ok()["arrays"]] == ["good"]
    for name, (_, words) in damaged.items():
        for use in (
            daemon.get(f"/v1/arrays/{name}"),
            daemon.post({"op": "eval", "expr": name}),
            daemon.append(name, b"[1]"),
        ):
            detail = use.problem(409, "damaged")["detail"]
            assert f"arrays/{name}.npy" in detail and words in detail
        assert detail in daemon.log()
        for reported in findings, daemon.get("/v1/doctor").ok()["findings"]:
            assert [each["level"] for each in reported if each["message"] == detail] == ["error"]
    assert evaluate(daemon, "sum(good)") == 499500

    daemon.put("short", b"[1]").ok()
    assert daemon.delete("/v1/arrays/text").status == 204
    for name in "short", "text":
        (aside,) = folder.glob(f"arrays/{name}.npy.damaged-*")
        assert aside.read_bytes() == damaged[name][0]
    (folder / "arrays/flipped.npy").write_bytes(ours)
    assert evaluate(daemon, "sum(flipped)") == 499500


def test_a_damaged_list_of_renames_moves_nothing(start, folder):
    np.save(folder / "arrays/x.npy", [1, 2])
    (folder / "drafts").mkdir()
    (folder / "drafts/1.clserve-draft").write_bytes(npy(np.arange(3)))
    (folder / "drafts/0123456789abcdef.clserve-commit").write_text("drafts/1.clserve-draft arrays/x.npy\n")
    daemon = start("--data-dir", folder)
    assert daemon.array("x").tolist() == [1, 2]
    assert "clserve-commit is damaged" in daemon.log()


def test_a_file_that_is_changed_under_the_daemon_does_it_no_harm(start, folder):
    daemon = start("--data-dir", folder)
    path = folder / "arrays/x.npy"
    daemon.put("x", np.arange(8 * MIB)).ok(201)
    assert evaluate(daemon, "max(x)") == 8 * MIB - 1
    download = daemon.connect()
    download.request("GET", "/v1/arrays/x?format=npy")
    reply = download.getresponse()
    os.truncate(path, 5000)
    with pytest.raises(http.client.IncompleteRead):
        reply.read()
    download.close()
    wait_until(lambda: daemon.get("/v1/arrays/x?format=info").status == 409)
    np.save(path, np.arange(100_000))
    assert evaluate(daemon, "max(x)") == 99_999
    path.unlink()
    daemon.get("/v1/arrays/x").problem(404, "not_found")


def test_a_file_that_is_cut_short_while_a_job_waits_is_damaged_and_kills_nobody(start, folder):
    daemon = start("--data-dir", folder)
    daemon.put("x", np.arange(MIB, dtype="int32").reshape(1024, -1)).ok(201)
    total = {"op": "sum", "a": {"array": "x"}, "verify": True}
    fill = {
        "op": "kernel",
        "source": "kernel void fill(global int* y) { y[get_global_id(0)] = get_global_id(0); }",
        "global": MIB,
        "args": {"y": {"out": MIB, "expect": {"array": "x"}}},
    }
    for job in total, fill:
        assert daemon.run(**job)["verification"]["mismatches"] == 0
    with paused(daemon):
        daemon.submit(op="sum", a=[1, 2])
        waiting = [daemon.submit(**job) for job in (total, fill)]
        os.truncate(folder / "arrays/x.npy", 5000)
        for query in "format=png", "outline=10":
            daemon.get(f"/v1/arrays/x?{query}").problem(409, "damaged")
        daemon.post(total | {"dtype": "int64"}).problem(409, "damaged")
    assert [daemon.wait(job)["error"]["code"] for job in waiting] == ["damaged", "damaged"]
    assert daemon.device()["restarts"] == 0


def test_a_second_daemon_and_another_format_are_refused(start, folder):
    with start("--data-dir", folder) as daemon:
        second = run_once("--data-dir", folder)
        assert (second.returncode, "Another clserve is using" in second.stderr) == (2, True)
        daemon.put("x", b"[1]").ok(201)
    (folder / "clserve.format").write_text("2\n")
    (folder / "drafts/1.clserve-draft").touch()
    files = content_of(folder)
    later = run_once("--data-dir", folder)
    assert (later.returncode, "the format '2'" in later.stderr) == (2, True)
    assert "the format '2'" in run_once("doctor", "--data-dir", folder).stdout
    assert content_of(folder) == files
    assert "Not a directory" in run_once("--data-dir", folder / "arrays/x.npy").stderr


def test_the_doctor_checks_a_backup_and_notices_a_wrong_path(start, folder, tmp_path):
    def diagnosis(path, launcher=()):
        return run_once("doctor", "--data-dir", path, launcher=launcher).stdout

    daemon = start("--data-dir", folder)
    daemon.put("x", b"t,v\n1,2\n3,4\n").ok(201)
    backup = tmp_path / "backup"
    assert "does not exist" in diagnosis(backup) and not backup.exists()
    subprocess.run(["cp", "-a", f"{folder}/.", backup], check=True)
    mount = 'mount --bind -o ro "$0" "$0"; exec "$@"'
    read_only = ("unshare", "--map-root-user", "--mount", "sh", "-ec", mount, backup)
    printed = " ".join(diagnosis(backup, read_only).split())
    assert "holds 1 array" in printed and "Read-only file system" in printed
    assert info(start("--data-dir", backup), "x") == info(daemon, "x")
    assert run_once("doctor", "--data-dir", backup).returncode == 0
    os.truncate(backup / "arrays/x.npy", 130)
    assert run_once("doctor", "--data-dir", backup).returncode == 1


def test_a_folder_of_format_1_opens(start, folder):
    """As docs/formats.md describes it. The digest is XXH64's."""
    text = "{'descr': '<i2', 'fortran_order': False, 'shape': (1, 2), }"
    text += " # clserve 0123456789abcdef columns,t,%C2%B0C ab11c613258b84e7"
    (folder / "arrays/x.npy").write_bytes(
        b"\x93NUMPY\1\0\xf6\x0f" + text.ljust(4085).encode() + b"\n\1\0\2\0"
    )
    (folder / "clserve.format").write_text("1\n")
    described = info(start("--data-dir", folder), "x")
    assert (described["columns"], described["shape"], described["head"]) == (["t", "°C"], [1, 2], [1, 2])


def test_a_start_reads_no_values_and_an_append_writes_only_its_own(start, folder):
    with start("--data-dir", folder) as daemon:
        empty = io_of(daemon)["rchar"]
        daemon.put("ours", np.zeros(32 * MIB, np.uint8)).ok(201)
    np.save(folder / "arrays/theirs.npy", np.zeros((4096, 8192), np.uint8, order="F"))
    daemon = start("--data-dir", folder)
    assert len(daemon.get("/v1/arrays").ok()["arrays"]) == 2
    before = io_of(daemon)
    assert before["rchar"] < empty + MIB
    daemon.append("ours", np.ones(1000, np.uint8)).ok()
    assert all(io_of(daemon)[name] - before[name] < 16_000 for name in ("rchar", "wchar"))


def test_ten_thousand_arrays_need_no_descriptor_each(start, folder):
    (folder / "arrays/a0.npy").write_bytes(npy(np.arange(10_000)))
    for index in range(1, 10_000):
        os.link(folder / "arrays/a0.npy", folder / f"arrays/a{index}.npy")
    daemon = start("--data-dir", folder, launcher=("prlimit", "--nofile=128"))
    assert len(daemon.get("/v1/arrays").ok()["arrays"]) == 10_000
    for index in range(0, 10_000, 50):
        assert evaluate(daemon, f"max(a{index})") == 9999
    assert "10000 arrays" in daemon.append("more", b"[1]").problem(507, "out_of_memory")["detail"]
    daemon.put("a1", b"[1]").ok()


@pytest.mark.pocl
@pytest.mark.parametrize("pose", ["", "discrete"])
def test_arrays_larger_than_max_memory_are_mapped_in_pieces_and_only_for_reading(start, folder, pose):
    env = posing(pose, memory=64 * MIB) if pose else {}
    daemon = start("--data-dir", folder, "--max-memory", "8MiB", *(DIRECT if pose else ()), env=env)
    values = np.arange(10 * MIB, dtype=np.int32)
    daemon.put("x", values).ok(201)
    daemon.put("y", values[: 3 * MIB].tobytes(), "?raw=true&dtype=int32").ok(201)
    daemon.append("y", values[3 * MIB :].astype(np.int64)).ok()
    daemon.put("z", b'{"generate": "range", "n": 3000000}').ok(201)
    daemon.run(op="eval", expr="x + y", store="z")
    assert np.array_equal(daemon.array("z"), 2 * values)
    assert evaluate(daemon, "sum(z - x)") == values.sum()
    assert np.array_equal(evaluate(daemon, "x[::-1000000] + x[7]"), values[::-1_000_000] + 7)
    assert np.array_equal(daemon.get(f"/v1/arrays/x?format=npy&offset={9 * MIB}").array(), values[9 * MIB :])
    assert daemon.get("/v1/arrays/x?format=csv&offset=1023&count=2").body == b"1023\n1024\n"

    def mappings():
        maps = "".join(
            Path(f"/proc/{pid}/maps").read_text() for pid in [daemon.process.pid, *daemon.workers()]
        )
        return [line.split() for line in maps.splitlines() if str(folder) in line]

    assert {mapping[1] for mapping in mappings()} == (set() if pose else {"r--s"})
    for name in "xyz":
        daemon.delete(f"/v1/arrays/{name}")
    wait_until(lambda: not mappings())
    held = [os.path.realpath(link) for link in Path(f"/proc/{daemon.process.pid}/fd").iterdir()]
    assert [path for path in held if str(folder) in path] == [str(folder / "clserve.lock")]


def test_a_waiting_job_keeps_the_version_that_it_was_accepted_with(start, folder):
    daemon = start("--data-dir", folder)
    values = np.arange(100_000)
    for name in "abc":
        daemon.put(name, values).ok(201)
    (worker,) = daemon.workers()
    os.kill(worker, signal.SIGSTOP)
    try:
        jobs = [daemon.submit(op="sum", a={"array": name}) for name in "abc"]
        daemon.append("a", values).ok()
        daemon.put("b", values + 1).ok()
        daemon.delete("/v1/arrays/c")
    finally:
        os.kill(worker, signal.SIGCONT)
    assert [daemon.wait(job)["result"]["data"] for job in jobs] == [values.sum()] * 3


@pytest.mark.slow
@pytest.mark.pocl
def test_four_gibibytes_in_a_control_group_of_one(folder):
    """The array is 1,024 times the same numbers, each part a quarter higher than the last."""
    part = np.random.default_rng(1).integers(0, 1000, MIB)
    counts = np.convolve(np.bincount(4 * part), np.ones(1024, int))  # of each number of quarters
    quarters = np.arange(len(counts))
    mean = Fraction(int(counts @ quarters), 4 * 2**30)
    variance = Fraction(int(counts @ quarters**2), 16 * 2**30) - mean**2
    middle = np.searchsorted(counts.cumsum(), [2**29, 2**29 + 1])
    flags = ("--device", "cpu", "--timeout", "300")
    with (
        capped_launcher() as launcher,
        Daemon("--data-dir", folder, *flags, cache_dir=SHARED_CACHE, launcher=launcher) as daemon,
    ):
        assert f"memory_limit_bytes {512 * MIB}\n".encode() in daemon.get("/metrics").body
        body = (np.float32(part + index / 4).tobytes() for index in range(1024))
        assert daemon.put("x", body, "?raw=true&dtype=float32").ok(201)["bytes"] == 4 * 2**30
        assert evaluate(daemon, "std(x)") == nearest_root(variance, np.dtype("float32"))
        assert evaluate(daemon, "median(x)") == middle.mean() / 4
        assert evaluate(daemon, "sum(x > mean(x))") == counts[quarters / 4 > np.float32(float(mean))].sum()
        daemon.run(op="eval", expr="x * 4", store="y")
        assert evaluate(daemon, "sum(int32(y))") == counts @ quarters
        assert daemon.device()["restarts"] == 0
        assert peak_and_kills(*memory_group(daemon.process.pid))[1] == 0
