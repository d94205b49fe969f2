"""Queued jobs, the history, and several devices and clients at once."""

import json
import select
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import pytest
from wire import SMALL_JOB, connect, head, occupy, paused, read_response, status_of


@pytest.fixture
def warm(daemon):
    daemon.run(**SMALL_JOB)
    return daemon


def test_a_queued_job_can_be_watched_and_waited_for(warm):
    with paused(warm):
        occupy(warm)
        accepted = warm.post(SMALL_JOB, headers={"Prefer": "wait=1, Respond-Async"})
        job = accepted.ok(202)
        url = accepted.headers["Location"]
        assert (job["status"], url) == ("queued", f"/v1/jobs/{job['id']}")
        assert warm.get(url + "?wait=0.05").ok()["status"] == "queued"
        assert warm.device()["state"] == "busy"
        assert warm.get(url + "/outputs/result").problem(409, "not_done")["job"] == job["id"]
        waiting = connect(warm, head("GET", url + "?wait=3600"))
        assert select.select([waiting], [], [], 0.1)[0] == []
    with waiting:
        assert read_response(waiting, "GET", url).ok()["result"]["data"] == [11, 22, 33]
    created = datetime.strptime(job["created"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert abs((datetime.now(timezone.utc) - created).total_seconds()) < 600


def test_a_job_keeps_the_array_that_it_was_accepted_with(warm):
    warm.put("swapped", b"[1, 2, 3]")
    with paused(warm):
        occupy(warm)
        job_id = warm.submit(op="vector_add", a={"array": "swapped"}, b=[1, 1, 1])
        warm.put("swapped", b"[7]").ok()
        warm.delete("/v1/arrays/swapped")
    assert warm.wait(job_id)["result"]["data"] == [2, 3, 4]


def test_cancelling_a_queued_and_a_running_job(warm):
    with paused(warm):
        running = occupy(warm, store="never")
        queued = warm.submit(**SMALL_JOB, store="never")
        for job_id in queued, running:
            assert warm.delete(f"/v1/jobs/{job_id}").status == 204
            job = warm.wait(job_id)
            assert (job["status"], job["error"]["code"]) == ("cancelled", "cancelled")
            warm.get(f"/v1/jobs/{job_id}/outputs/result").problem(409, "cancelled")
    warm.run(**SMALL_JOB)
    warm.get("/v1/arrays/never").problem(404, "not_found")


def test_a_failed_job_is_remembered_with_its_problem(daemon):
    problem = daemon.post({"op": "sum", "a": [2**63 - 1, 1]}).problem(422, "overflow")
    job = daemon.get(f"/v1/jobs/{problem['job']}").ok()
    assert (job["status"], job["error"]) == ("failed", problem)
    daemon.get(f"/v1/jobs/{job['id']}/outputs/result").problem(409, "not_done")


def test_the_history_is_newest_first_without_data_and_forgets(daemon):
    ids = [daemon.run(**SMALL_JOB)["id"] for _ in range(51)]
    listed = daemon.get("/v1/jobs").ok()["jobs"]
    assert [job["id"] for job in listed] == ids[:0:-1]
    assert listed[0]["result"].keys() == {"dtype", "shape", "url"}
    assert daemon.delete(f"/v1/jobs/{ids[-1]}").status == 204
    daemon.get(f"/v1/jobs/{ids[-1]}").problem(404, "not_found")
    assert [job["id"] for job in daemon.get("/v1/jobs?limit=1").ok()["jobs"]] == [ids[-2]]


def test_only_the_last_1000_jobs_are_remembered_and_queued_ones_that_nobody_has_fetched(warm):
    unfetched, fetched = warm.submit(**SMALL_JOB), warm.submit(**SMALL_JOB)
    warm.wait(fetched)
    first = warm.run(**SMALL_JOB)["id"]
    connection = warm.connect()
    fillers = []
    for _ in range(1000):
        connection.request("POST", "/v1/jobs", json.dumps(SMALL_JOB))
        fillers.append(json.load(connection.getresponse())["id"])
    connection.close()
    for forgotten in fetched, first:
        warm.get(f"/v1/jobs/{forgotten}").problem(404, "not_found")
    assert warm.wait(unfetched)["result"]["data"] == [11, 22, 33]
    assert warm.get("/v1/jobs?limit=5000").ok()["jobs"][999]["id"] == fillers[0]


def test_a_long_job_shows_progress(daemon):
    source = "kernel void fill(global int* x) { x[get_global_id(0)] = 1; }"
    job_id = daemon.submit(
        op="kernel", source=source, args={"x": {"out": 1}}, sweep={"local": [1]}, **{"global": 1}
    )
    assert daemon.wait(job_id)["progress"] == 1


def test_a_full_queue_refuses_until_there_is_room(start):
    daemon = start("--max-queue", 2)
    daemon.run(**SMALL_JOB)
    with paused(daemon):
        ids = [occupy(daemon), daemon.submit(**SMALL_JOB), daemon.submit(**SMALL_JOB)]
        refused = daemon.post(SMALL_JOB)
        assert "job" not in refused.problem(429, "queue_full")
        assert int(refused.headers["Retry-After"]) > 0
    assert [daemon.wait(job_id)["status"] for job_id in ids] == ["done"] * 3
    daemon.run(**SMALL_JOB)


@pytest.mark.pocl
def test_a_second_device_works_while_the_first_is_stuck(start):
    daemon = start(env={"POCL_DEVICES": "pthread pthread"})
    daemon.run(**SMALL_JOB)
    assert [device["state"] for device in daemon.get("/v1/devices").ok()["devices"]] == ["ready", "idle"]
    daemon.put("shared", b"[1, 2, 3]")
    with paused(daemon):
        stuck = occupy(daemon)
        for device in 1, "any":
            job = daemon.run(op="vector_add", a={"array": "shared"}, b=[1, 1, 1], device=device)
            assert (job["device"], job["result"]["data"]) == (1, [2, 3, 4])
        assert status_of(daemon, stuck) == "running"
    assert daemon.wait(stuck)["device"] == 0
    daemon.post({**SMALL_JOB, "device": 2}).problem(404, "not_found")


def test_64_clients_each_get_their_own_answers(warm):
    def client(number):
        for turn in range(4):
            values = [number * 1000 + turn + i for i in range(number + 1)]
            job = {"op": "vector_add", "a": values, "b": values} if turn % 2 else {"op": "sum", "a": values}
            ended = warm.run(**job) if turn < 2 else warm.wait(warm.submit(**job))
            assert ended["result"]["data"] == ([2 * value for value in values] if turn % 2 else sum(values))

    with ThreadPoolExecutor(64) as pool:
        list(pool.map(client, range(64)))
