"""Jobs that are sent without waiting, and read what earlier ones store."""

import random
import signal

import numpy as np
import pytest
from harness import wait_until
from wire import SMALL_JOB, occupy, paused, status_of

TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}
SWAP = "kernel void swap(global long* p, global long* q) { long t = p[0]; p[0] = q[0]; q[0] = t; }"


@pytest.fixture
def warm(daemon):
    daemon.run(**SMALL_JOB)
    yield daemon
    for name in "xyz":
        daemon.delete(f"/v1/arrays/{name}")


def add(a, b, store=None, **fields):
    """An ordered job, in which a string names a stored array."""
    a, b = ({"array": operand} if isinstance(operand, str) else operand for operand in (a, b))
    return {"op": "vector_add", "a": a, "b": b, "ordered": True, **fields} | (
        {"store": store} if store else {}
    )


def unordered(job):
    return {name: value for name, value in job.items() if name != "ordered"}


def stored(daemon, name):
    return daemon.get(f"/v1/arrays/{name}").ok()["data"]


def test_twenty_ordered_jobs_add_twenty(warm):
    warm.put("x", b"[0]")
    with paused(warm):
        ids = [warm.submit(**add("x", 1, "x")) for _ in range(20)]
        wait_until(lambda: warm.device()["queued"] == 19)
        assert status_of(warm, ids[-1]) == "queued"
    jobs = [warm.wait(job_id) for job_id in ids]
    assert [job["result"]["data"] for job in jobs] == [[n] for n in range(1, 21)]
    assert stored(warm, "x") == [20]
    assert not any("warnings" in job for job in jobs)


def test_without_ordered_they_add_one_and_are_warned(warm):
    warm.put("x", b"[0]")
    with paused(warm):
        first, second = (warm.submit(**unordered(add("x", 1, "x"))) for _ in range(2))
        blind = warm.submit(**unordered(add([0], 1, "x")))
        assert "'x'" in warm.put("x", b"[5]").ok()["warnings"][0]
    assert "warnings" not in warm.wait(first)
    for job_id in second, blind:
        (warning,) = warm.wait(job_id)["warnings"]
        assert "'x'" in warning and "ordered" in warning
    assert stored(warm, "x") == [1]
    assert not any("warnings" in warm.run(**unordered(add("x", 1, "x"))) for _ in range(20))
    assert "warnings" not in warm.put("x", b"[5]").ok()


def test_the_array_need_not_exist_yet_and_may_change_its_dtype_and_shape(warm):
    with paused(warm):
        warm.submit(**add([1, 2], [1, 2], "x"))
        assert "ordered" in warm.post(unordered(add("x", 1))).problem(404, "not_found")["detail"]
        assert warm.post(add("x", "y")).problem(404, "not_found")["field"] == "b.array"
        warm.submit(op="mean", a={"array": "x"}, store="x", ordered=True)
        warm.submit(**add("x", [1, 2, 3], "x"))
        misfit = warm.submit(**add("x", [1, 2], "x"))
    last = warm.run(**add("x", 0.5))
    assert (last["inputs"]["a"], last["result"]["data"]) == (
        {"dtype": "float64", "shape": [3]},
        [4.5, 5.5, 6.5],
    )
    refusal = warm.post(add("x", [1, 2], "x")).problem(422, "invalid")
    assert warm.wait(misfit)["error"] == refusal | {"job": misfit}


def test_a_failed_or_cancelled_job_leaves_the_array_as_it_found_it(warm):
    warm.put("x", b"[0]")
    overflow = {"op": "sum", "a": [2**63 - 1, 1]}
    with paused(warm):
        warm.submit(**add("x", 1, "x"))
        cancelled = warm.submit(**add("x", 10, "x"))
        warm.submit(**overflow, store="x", ordered=True)
        last = warm.submit(**add("x", 100, "x"))
        warm.submit(**overflow, store="y")
        orphan = warm.submit(**add("y", 1))
        warm.delete(f"/v1/jobs/{cancelled}")
    assert warm.wait(last)["result"]["data"] == stored(warm, "x") == [101]
    (warning,) = warm.wait(last)["warnings"]
    assert "was to store 'x' ended without" in warning
    error = warm.wait(orphan)["error"]
    assert (error["code"], error["field"]) == ("not_found", "a.array")


@pytest.mark.pocl
def test_a_waiting_job_holds_up_nobody_and_sees_nothing_that_came_later(start):
    daemon = start(env=TWO_DEVICES)
    daemon.run(**SMALL_JOB)
    daemon.put("y", b"[100, 200, 300]")
    with paused(daemon):
        occupy(daemon, store="x")
        waiting = daemon.submit(**add("x", "y", device=1))
        daemon.run(**add("y", 1, "y", device=1))
        daemon.run(**unordered(add([0], 0, "x", device=1)))
        daemon.delete("/v1/arrays/y")
        assert status_of(daemon, waiting) == "queued"
    assert daemon.wait(waiting)["result"]["data"] == [111, 222, 333]


@pytest.mark.pocl
def test_a_random_program_on_two_devices_gives_what_it_gives_in_turn(start):
    daemon = start(env=TWO_DEVICES)
    rng = random.Random(1)
    model = {name: np.array([number]) for number, name in enumerate("wxyz", 1)}
    for name, value in model.items():
        daemon.put(name, value)
    sums = {}
    for _ in range(150):
        (p, q), target, device = rng.sample("wxyz", 2), rng.choice("wxyz"), rng.choice([0, 1, "any"])
        if rng.random() < 0.2:
            args = {"p": {"inout": {"array": p}, "store": p}, "q": {"inout": {"array": q}, "store": q}}
            daemon.submit(op="kernel", source=SWAP, args=args, device=device, ordered=True, **{"global": 1})
            model[p], model[q] = model[q], model[p]
        else:
            job_id = daemon.submit(**add(p, q, target, device=device))
            sums[job_id] = model[target] = model[p] + model[q]
    for job_id, total in sums.items():
        assert daemon.wait(job_id)["result"]["data"] == total.tolist()
    for name, value in model.items():
        assert daemon.run(**add(name, 0))["result"]["data"] == value.tolist()


def test_at_shutdown_a_waiting_job_is_turned_away_and_a_running_one_ends(start):
    daemon = start()
    daemon.run(**SMALL_JOB)
    with paused(daemon):
        running = occupy(daemon, store="x")
        waiting = [daemon.submit(**add("x", 1, "x")) for _ in range(3)]
        daemon.process.send_signal(signal.SIGTERM)
        assert [daemon.wait(job_id)["error"]["code"] for job_id in waiting] == ["shutting_down"] * 3
        assert status_of(daemon, running) == "running"
    assert daemon.process.wait(60) == 0
