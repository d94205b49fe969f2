"""Requests past every limit. tests/bench/limits.py times the same ones under a cap on memory."""

import json

import floods
import numpy as np
import pytest
from contract import check_response
from excess import (
    EXCESSES,
    KERNEL,
    MAX_BODY,
    MAX_MEMORY,
    MAX_TEXT,
    MIB,
    attempt,
    check_refusal,
    endless,
    endless_form,
    fill,
    part,
    set_scene,
)
from harness import SHARED_CACHE, Daemon, File, wait_until
from wire import NO_DEVICE, metrics

# What the sockets' buffers may swallow while the answer is on its way.
IN_FLIGHT = 64 * MIB


@pytest.fixture(scope="module")
def limited():
    limits = "--max-body", MAX_BODY, "--max-memory", MAX_MEMORY
    with Daemon(*limits, cache_dir=SHARED_CACHE, check=check_response) as daemon:
        daemon.put("witness", b"[1, 2, 3]").ok(201)
        yield daemon


@pytest.mark.parametrize("excess", EXCESSES, ids=lambda row: row.name)
def test_an_excess_is_refused_and_nothing_is_lost(limited, excess):
    set_scene(limited, excess)
    attempted = attempt(limited, excess.request, excess.passed_at)
    check_refusal(excess, attempted)
    assert excess.passed_at is None or attempted.sent < excess.passed_at + IN_FLIGHT
    assert limited.get("/v1/arrays/witness").ok()["data"] == [1, 2, 3]
    limited.get("/v1/arrays/x").problem(404, "not_found")


def test_a_part_that_can_only_be_text_is_refused_as_it_passes_the_limit(start):
    daemon = start(*NO_DEVICE, "--max-body", "1GiB", "--max-memory", "1GiB")
    attempted = attempt(daemon, endless_form(part("a.column"), b"volts", part("a", "a.csv"), endless(b"1\n")))
    assert "JSON or text" in attempted.response.problem(413, "too_large")["detail"]
    assert attempted.sent < MAX_TEXT + IN_FLIGHT


def test_the_longest_source_may_come_as_utf_16(daemon):
    source = KERNEL["source"].ljust(MIB)
    daemon.form({**KERNEL, "source": File(source.encode("utf-16"))}).ok()


def test_the_names_of_a_form_s_parts_count_against_the_memory(start):
    daemon = start(*NO_DEVICE, "--max-memory", "4MiB")
    daemon.form({name: 1 for name in floods.long_names()}).problem(507, "out_of_memory")
    wait_until(lambda: metrics(daemon)["clserve_memory_used_bytes"] == 0)


def test_the_strings_of_waiting_jobs_count_against_the_memory(start):
    daemon = start("--max-memory", "16MiB")
    statuses = floods.queued_strings(daemon, 8 * MIB)
    assert (statuses[0], statuses[-1]) == (202, 507)


@pytest.mark.parametrize("on_disk", [False, True])
def test_stored_tables_names_count_against_the_memory(start, tmp_path, on_disk):
    daemon = start(
        *NO_DEVICE, "--max-memory", "16MiB", *(["--data-dir", tmp_path / "data"] if on_disk else [])
    )
    statuses = floods.stored_wide_tables(daemon, 12 * MIB)
    assert (statuses[0], statuses[-1]) == (201, 507)
    for name in daemon.get("/v1/arrays").ok()["arrays"]:
        daemon.delete(f"/v1/arrays/{name['name']}")
    wait_until(lambda: metrics(daemon)["clserve_memory_used_bytes"] == 0)


def test_waiting_jobs_share_a_stored_table_s_names_and_pay_for_their_own(start):
    daemon = start("--max-memory", "16MiB")
    assert set(floods.queued_jobs_on_a_wide_table(daemon, 12 * MIB)) == {200, 201, 202}
    statuses = floods.queued_jobs_with_their_own_wide_tables(daemon, 12 * MIB)
    assert (statuses[1], statuses[-1]) == (202, 507)


def test_a_remembered_job_holds_no_room_for_a_deleted_table_s_names(start):
    daemon = start()
    daemon.put("day", b"t,v\n1,2\n3,4\n").ok(201)
    job = daemon.run(op="eval", expr="day[1:]", store="rest")
    for name in ("day", "rest"):
        daemon.delete(f"/v1/arrays/{name}")
    assert daemon.get(f"/v1/jobs/{job['id']}").ok()["result"]["columns"] == ["t", "v"]
    wait_until(lambda: metrics(daemon)["clserve_memory_used_bytes"] < 64)  # the result's two numbers


def test_a_long_sweep_s_report_is_evicted_like_an_output(start):
    daemon = start("--max-memory", "4MiB")
    short = daemon.run(**KERNEL, sweep={"local": [1, 2]})
    long = daemon.run(**KERNEL, sweep={"local": list(range(1, 1001))})
    assert len(long["report"]["candidates"]) == 1000
    daemon.put("x", json.dumps(fill(MIB - 10_000)).encode()).ok(201)
    best = long["report"]["best"]
    assert daemon.get(f"/v1/jobs/{long['id']}").ok()["report"] == {"best": best, "candidates": [best]}
    assert daemon.get(f"/v1/jobs/{short['id']}").ok()["report"] == short["report"]
    daemon.post({**KERNEL, "sweep": {"local": list(range(1, 1001))}}).problem(507, "out_of_memory")


@pytest.mark.pocl
def test_a_problem_stays_short_whatever_it_quotes(daemon):
    missing = daemon.post(floods.LONG_PARAMETER).problem(422, "invalid")
    assert len(missing["detail"]) + len(missing["field"]) < 20_000
    failed = daemon.post(floods.LONG_ERRORS).problem(422, "build_failed")
    assert len(failed["diagnostics"][0]["message"]) <= 1000


@pytest.mark.pocl
def test_a_long_response_arrives_whole_with_its_length(daemon):
    printed = daemon.post({"op": "kernel", "source": floods.PRINTS_CONTROL_BYTES})
    assert printed.ok()["stdout"] == "\1" * MIB
    assert int(printed.headers["Content-Length"]) == len(printed.body)


def test_long_lists_are_read_as_python_reads_them(daemon):
    """They take a shorter way than the parser's."""
    random = np.random.default_rng(8)
    numerals = [
        "0",
        "-0.0",
        "7",
        "-12",
        "0.5",
        "1e5",
        "1E+22",
        "-2.5e-07",
        "1e-300",
        "1" * 70,
        "0." + "3" * 90,
    ]
    separators = [",", ",", ",", ", ", " ,", ",\r\n\t", "," + " " * 200]
    text = "".join(map(str.__add__, random.choice(numerals, 30_000), random.choice(separators, 30_000))) + "1"
    daemon.put("long", f"[[{text}],[{text}]]".encode()).ok(201)
    expected = np.array([[float(numeral) for numeral in text.split(",")]] * 2)
    assert daemon.get("/v1/arrays/long?format=npy").array().tobytes() == expected.tobytes()

    ones = "1," * 200
    assert daemon.put("long", f"[{ones}-0,{ones}1]".encode()).ok()["dtype"] == "int64"
    assert daemon.put("long", f"[{ones}1.0,{ones}1]".encode()).ok()["dtype"] == "float64"
    for wrong in "01", "1.", ".5", "-", "+1", "1e", "1e+", "", "1 2", "0x1", "--1", "1.5.2", "\x0b1":
        detail = daemon.put("long", f"[{ones}\n{wrong},{ones}1]".encode()).problem(400, "malformed")["detail"]
        assert "line 2" in detail
    for wrong in "1e999", "null", "[1]":
        assert (
            "[200]"
            in daemon.put("long", f"[{ones}{wrong},{ones}1]".encode()).problem(422, "invalid")["detail"]
        )
    daemon.delete("/v1/arrays/long")
