"""Programs are built once: in memory, across restarts, and whatever happens to the folder."""

import os
import shutil
import signal
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from drivers import COMPILER_HANG, DIRECT, posing
from harness import Daemon, stages_of, wait_until

SOURCE = (
    "#warning kept with the binary\nkernel void scale(global int* x, int by) { x[get_global_id(0)] *= by; }"
)
SCALE = {"op": "kernel", "source": SOURCE, "global": 3, "args": {"x": {"inout": [1, 2, 3]}, "by": 7}}


def origin(daemon, **changes):
    """Where the program came from, for a job that must give the right result."""
    job = daemon.run(**SCALE | changes)
    assert job["outputs"]["x"]["data"] == [7, 14, 21]
    assert "kept with the binary" in job["build_log"]
    return job["profile"]["program"]


def programs(daemon):
    return daemon.get("/v1/programs").ok()["programs"]


def file_of_scale(cache):
    return next((path for path in cache.glob("programs/*.bin") if b"void scale" in path.read_bytes()), None)


def saver_of(daemon):
    found = subprocess.run(["pgrep", "-P", str(daemon.guest()), "clserve"], capture_output=True, check=False)
    return int(found.stdout or 0)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A cache folder in which a daemon has saved the program."""
    folder = tmp_path_factory.mktemp("saved")
    with Daemon(cache_dir=folder) as daemon:
        assert origin(daemon) == "built"
    return folder


@pytest.fixture
def cache(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "cache")


def test_a_program_is_listed_with_its_hits_and_can_be_rebuilt_and_dropped(start, cache):
    daemon = start(cache_dir=cache)
    assert programs(daemon) == []
    assert origin(daemon) == "disk"
    (listed,) = programs(daemon)
    assert (listed["device"], listed["kernels"], listed["hits"]) == (daemon.device()["id"], ["scale"], 0)
    assert listed["build_us"] > 0
    assert [origin(daemon), origin(daemon)] == ["memory", "memory"]
    assert programs(daemon)[0]["hits"] == 2

    assert origin(daemon, rebuild=True) == "built"
    assert len(programs(daemon)) == 1
    assert daemon.delete("/v1/programs").status == 204
    assert programs(daemon) == []
    daemon.stop()
    assert not list(cache.glob("programs/*"))


def test_options_are_part_of_a_programs_identity(start, cache):
    daemon = start(cache_dir=cache)
    assert [origin(daemon), origin(daemon, options="-DUNUSED")] == ["disk", "built"]


def test_a_program_is_saved_without_a_stop_even_into_a_deleted_folder(start, cache):
    daemon = start(cache_dir=cache)
    shutil.rmtree(cache)
    assert origin(daemon) == "built"
    wait_until(lambda: file_of_scale(cache))


def test_jobs_that_arrive_together_share_one_build(start, cache):
    file_of_scale(cache).unlink()
    daemon = start(cache_dir=cache)
    with ThreadPoolExecutor(6) as pool:
        origins = list(pool.map(lambda _: origin(daemon), range(6)))
    assert sorted(origins) == ["built"] + 5 * ["memory"]


@pytest.mark.pocl
def test_jobs_pass_a_save_that_takes_for_ever(start, cache):
    daemon = start(cache_dir=cache)
    others = "".join(f"kernel void k{i}(global int* x) {{ x[0] = {i}; }}\n" for i in range(300))
    origin(daemon, source=others + SOURCE, kernel="scale")
    saver = wait_until(lambda: saver_of(daemon))
    os.kill(saver, signal.SIGSTOP)
    assert origin(daemon, options="-DNEW") == "built"
    assert daemon.run(op="sum", a=[1, 2])["result"]["data"] == 3
    assert daemon.delete("/v1/programs").status == 204
    assert not Path(f"/proc/{saver}").exists()


def test_only_files_that_clserve_wrote_are_removed(start, cache):
    folder = cache / "programs"
    (folder / "mine").mkdir()
    theirs = [folder / name for name in ("notes.txt", "mine/kernel.cl", "0123456789abcdef" * 2 + ".bin")]
    for path in theirs:
        path.write_text("mine")
        os.truncate(path, 300 << 20)  # past the cache's limit, without taking any room
    lookalike = cache / "clserve-worker-stuff1/notes.txt"
    lookalike.parent.mkdir()
    lookalike.touch()
    os.utime(lookalike.parent, (0, 0))
    with start(cache_dir=cache) as daemon:
        origin(daemon, options="-DNEW")
    daemon = start(cache_dir=cache)
    assert origin(daemon, options="-DNEW") == "disk"
    assert daemon.delete("/v1/programs").status == 204
    assert {path for path in folder.rglob("*") if path.is_file()} == set(theirs)
    assert lookalike.exists()


@pytest.mark.pocl
def test_a_compile_at_the_first_launch_in_a_size_is_a_stage(daemon):
    source = f"{SOURCE} // {uuid.uuid4()}"
    jobs = [daemon.run(**SCALE | {"source": source, "local": local}) for local in (1, 1, 3)]
    assert ["compile" in stages_of(job) for job in jobs] == [True, False, True]


DAMAGE = {
    "cut short": lambda content: content[: len(content) // 2],
    "altered": lambda content: content[:-100] + bytes([content[-100] ^ 1]) + content[-99:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt_and_replaced(start, cache, damage):
    path = file_of_scale(cache)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    daemon = start(cache_dir=cache)
    assert origin(daemon) == "built"
    assert daemon.device()["restarts"] == 0
    daemon.stop()
    assert origin(start(cache_dir=cache)) == "disk"


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("driver", "expected"),
    [({}, "disk"), ({"driver_version": "99.1"}, "built"), ({"faults": ["refuse-binaries"]}, "built")],
)
def test_a_binary_is_only_for_the_driver_that_made_it(start, cache, driver, expected):
    assert origin(start(*DIRECT, cache_dir=cache, env=posing(**driver))) == expected


@pytest.mark.pocl
def test_a_file_that_was_saved_outside_the_sandbox_is_loaded_inside(start, tmp_path):
    """With no guest, the one worker writes to the cache itself, as it did before there was a sandbox."""
    with start(*DIRECT, cache_dir=tmp_path, env=posing(exclusive=tmp_path / "lock")) as alone:
        assert origin(alone) == "built"
    assert file_of_scale(tmp_path).read_bytes().startswith(b"clserve program 1\n")
    daemon = start(*DIRECT, "--require-sandbox", cache_dir=tmp_path, env=posing())
    assert origin(daemon) == "disk"


def test_four_daemons_start_at_once_on_one_folder(start, tmp_path):
    def serve_one_job(_):
        daemon = start(cache_dir=tmp_path / "cache")
        origin(daemon)
        return daemon.stop()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(serve_one_job, range(4))) == [0] * 4
    assert origin(start(cache_dir=tmp_path / "cache")) == "disk"
    assert all(path.suffix == ".bin" for path in (tmp_path / "cache/programs").iterdir())


def test_a_read_only_folder_is_read_and_left_alone(start, cache):
    files = sorted(cache.glob("programs/*"))
    for folder in (cache, cache / "programs"):
        folder.chmod(0o500)
    # Root writes wherever it likes, unless it gives that power up.
    launcher = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    daemon = start(cache_dir=cache, launcher=launcher)
    assert [origin(daemon), origin(daemon, options="-DUNUSED")] == ["disk", "built"]
    assert daemon.stop() == 0
    assert sorted(cache.glob("programs/*")) == files


def test_no_writable_home_is_needed(start, tmp_path):
    (tmp_path / "file").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"), tmp_path / "file/home")
    assert origin(start(cache_dir=None, env=nowhere | {"POCL_CACHE_DIR": None})) == "built"


@pytest.mark.pocl
def test_a_built_program_passes_a_slow_build(start, cache):
    daemon = start(*DIRECT, cache_dir=cache, env=posing())
    origin(daemon)
    stuck = daemon.submit(op="kernel", source=f"kernel void f() {{}} // {COMPILER_HANG}")
    wait_until(lambda: daemon.get(f"/v1/jobs/{stuck}").ok()["status"] == "running")
    assert [origin(daemon) for _ in range(3)] == 3 * ["memory"]
    assert daemon.get(f"/v1/jobs/{stuck}").ok()["status"] == "running"
    daemon.stop(signal.SIGKILL)
