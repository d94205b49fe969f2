"""Labels, what a listed job shows, and what becomes of a failed check."""

import re
from urllib.parse import quote

import pytest
from drivers import DIRECT, posing
from harness import wait_until
from wire import SMALL_JOB, metrics, occupy, paused, status_of

FILL = """
kernel void fill(global int* y, int value) { y[0] = value; printf("filled"); }
kernel void seven(global int* y, int value) { y[0] = 7; }"""
OVERFLOW = {"op": "sum", "a": [2**63 - 1, 1]}
CHECKS = {
    "expect": ({"expect": [7]}, {}),
    "reference": ({}, {"reference": "seven"}),
    "sweep": ({"expect": [7]}, {"sweep": {"local": [1]}}),
}


def fill(value, check="expect", **fields):
    """A job whose check passes if `value` is 7."""
    beside_output, beside_job = CHECKS[check]
    args = {"y": {"out": 1, **beside_output}, "value": value}
    return {"op": "kernel", "source": FILL, "kernel": "fill", "global": 1, "args": args} | beside_job | fields


def listed(daemon, query):
    return [job["id"] for job in daemon.get("/v1/jobs?" + query).ok()["jobs"]]


def test_jobs_are_found_by_label_and_status(daemon):
    label = 'run 7 & "é"\n'
    done = [daemon.run(**SMALL_JOB, label=label)["id"] for _ in range(2)]
    failed = daemon.post(OVERFLOW | {"label": label}).problem(422, "overflow")["job"]
    daemon.run(**SMALL_JOB, label=label + "more")
    by_label = "label=" + quote(label)
    assert (
        listed(daemon, by_label) == listed(daemon, by_label + "&status=failed,done") == [failed, *done[::-1]]
    )
    assert listed(daemon, by_label + "&status=done&limit=1") == done[1:]
    assert listed(daemon, by_label + "&status=queued") == listed(daemon, "limit=0") == []
    assert daemon.get("/v1/jobs?status=failed").ok()["jobs"][0]["label"] == label
    assert daemon.get("/v1/jobs?status=ended").problem(422, "invalid")["field"] == "status"


def test_a_label_has_at_most_200_bytes(daemon):
    assert daemon.form(SMALL_JOB | {"label": "é" * 100}).ok()["label"] == "é" * 100
    for job in SMALL_JOB, fill(7), {"op": "tune"}, {"op": "benchmark"}:
        assert "200" in daemon.post(job | {"label": "é" * 100 + "!"}).problem(422, "invalid")["detail"]


def test_a_listed_job_shows_its_kernel_and_its_stored_arrays(daemon):
    def newest():
        job = daemon.get("/v1/jobs?limit=1").ok()["jobs"][0]
        return job.get("kernel"), job.get("reads"), job.get("writes")

    daemon.run(**SMALL_JOB, store="from")
    assert newest() == (None, None, ["from"])
    source = "kernel void unnamed(global long* y, int at) { y[at] = 11; }"
    for at, writes in (0, ["to"]), (3, None):
        args = {"y": {"inout": {"array": "from"}, "store": "to"}, "at": at}
        daemon.post({"op": "kernel", "source": source, "global": 1, "args": args})
        assert newest() == ("unnamed", ["from"], writes)
    for name in "from", "to":
        daemon.delete(f"/v1/arrays/{name}")


def test_only_cancel_never_forgets(daemon):
    done = daemon.run(**SMALL_JOB)["id"]
    with paused(daemon):
        running = occupy(daemon)
        for job_id in done, running, running:
            assert daemon.delete(f"/v1/jobs/{job_id}?only=cancel").status == 204
    assert daemon.delete(f"/v1/jobs/{done}?only=forget").problem(422, "invalid")["field"] == "only"
    assert (status_of(daemon, done), status_of(daemon, running)) == ("done", "cancelled")
    daemon.delete("/v1/jobs/none?only=cancel").problem(404, "not_found")


@pytest.mark.parametrize("check", CHECKS)
def test_content_says_how_its_check_went(daemon, check):
    for value, verdict in (7, "passed"), (8, "failed"):
        at_once = daemon.post(fill(value, check), "?format=npy")
        later = daemon.get(at_once.headers["Location"] + "/outputs/y")
        assert at_once.headers["Clserve-Verification"] == later.headers["Clserve-Verification"] == verdict
    assert "Clserve-Verification" not in daemon.post(SMALL_JOB, "?format=npy").headers


@pytest.mark.parametrize("check", CHECKS)
def test_a_strict_job_that_fails_its_check_stores_nothing(daemon, check):
    assert "warnings" not in daemon.run(**fill(7, check, strict=True, store="checked"))
    problem = daemon.post(fill(8, check, strict=True, store="checked"), "?format=npy").problem(
        422, "mismatch"
    )
    assert daemon.get("/v1/arrays/checked").ok()["data"] == [7]
    assert problem["verification"]["first_mismatches"] == [
        {"output": "y", "index": 0, "expected": 7, "actual": 8}
    ]
    assert "y[0] is 8, not 7" in problem["detail"] and problem["stdout"] == "filled"

    job = daemon.get(f"/v1/jobs/{problem['job']}").ok()
    assert (job["status"], job["error"], job["verification"]) == ("failed", problem, problem["verification"])
    assert ("report" in job, "outputs" in job, "writes" in job) == (check == "sweep", False, False)
    daemon.get(f"/v1/jobs/{job['id']}/outputs/y").problem(409, "not_done")

    (warning,) = daemon.run(**fill(8, check, store="checked"))["warnings"]
    assert ("nothing was stored" if check == "sweep" else "strict") in warning
    daemon.delete("/v1/arrays/checked")


def test_a_strict_sweep_in_which_nothing_ran_is_a_mismatch_too(daemon):
    job = fill(7, sweep={"local": [2, 3]}, strict=True)
    assert "No candidate" in daemon.post(job).problem(422, "mismatch")["detail"]


@pytest.mark.pocl
def test_a_strict_built_in_on_a_device_that_miscomputes(start, tmp_path):
    daemon = start(*DIRECT, cache_dir=tmp_path, env=posing(faults=["adds-wrongly"]))
    problem = daemon.post(SMALL_JOB | {"verify": True, "strict": True, "store": "sum"}).problem(
        422, "mismatch"
    )
    assert problem["verification"]["mismatches"] == 3
    daemon.get("/v1/arrays/sum").problem(404, "not_found")
    assert "`verify`" in daemon.run(**SMALL_JOB, strict=True)["warnings"][0]


def test_failures_that_no_status_shows_are_logged_and_counted(start):
    daemon = start()
    failed = daemon.submit(**OVERFLOW)
    daemon.wait(failed)
    daemon.post(OVERFLOW).problem(422, "overflow")
    daemon.run(**fill(7))
    wrong = daemon.run(**fill(8))["id"]
    expected = {
        'clserve_job_failures_total{op="sum",code="overflow"}': 2,
        'clserve_verifications_total{op="kernel",result="passed"}': 1,
        'clserve_verifications_total{op="kernel",result="failed"}': 1,
    }
    assert re.findall(r"warning job (.*)", daemon.log()) == [
        f"sum {failed} failed: overflow",
        f"kernel {wrong} is done, but failed its check",
    ]
    assert expected.items() <= metrics(daemon).items()

    daemon.submit(**OVERFLOW, label="a\nb")
    wait_until(lambda: r"overflow, label 'a\x0ab'" in daemon.log())
