"""`sanitize`, which runs a kernel job on Oclgrind."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, wait_until

pytestmark = pytest.mark.pocl
EXAMPLES = ROOT / "examples/kernels"
FAULT = "// the fault"
# Oclgrind 21.10 deletes an image as if it were a buffer, which ASan would report.
FOR_IMAGES = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":new_delete_type_mismatch=0"}


def job(body, **changes):
    """Four work-items in one group, on three arrays of four floats."""
    source = f"""kernel void k(global const float* x, global float* y, local float* shared) {{
        int i = get_global_id(0), me = get_local_id(0);
        {body}
    }}"""
    args = {"x": [1, 2, 3, 4], "y": {"out": 4}, "shared": {"local": 4}}
    return {"op": "kernel", "sanitize": True, "source": source, "global": 4, "args": args, **changes}


def marked_line(source):
    (line,) = (number for number, text in enumerate(source.splitlines(), 1) if FAULT in text)
    return line


def fault_in(daemon, request):
    return daemon.post(request).problem(422, "kernel_fault")


FAULTS = [
    ("y[i] = x[i] + x[i + 1]; @", "x", "work-item 3 reads 4 bytes at byte 16 of `x`, which has 16 bytes"),
    ("y[i] = x[i - 1]; @", "x", "work-item 0 reads 4 bytes at byte -4 of `x`"),
    ("y[i] = x[(uint)i - 1]; @", "x", f"at byte {4 * (2**32 - 1)} of `x`"),
    ("y[i + 1] = 1; @", "y", "work-item 3 writes 4 bytes at byte 16 of `y`"),
    ("y[i] = vload4(0, x + 1).x; @", "x", "reads 16 bytes at byte 4 of `x`"),
    ("atomic_inc((global int*)y + 4); @", "y", "at byte 16 of `y`"),
    ("shared[me + 1] = 1; @", "shared", "writes 4 bytes at byte 16 of `shared`, which has 16 bytes"),
    ("local float own[4];\n own[me] = 1;\n shared[me + 1] = own[me]; @", "shared", "byte 16 of `shared`"),
    ("local float own[4];\n shared[me] = 1;\n own[me + 1] = shared[me]; @", None, "byte 16 of a local array"),
    ("float own[3];\n own[i] = 1; @", None, "byte 12 of a private array"),
    ("global float* none = 0;\n y[i] = none[i]; @", None, "a null pointer"),
    ("y[0] = i; @", "y", "of `y`, which work-item 0 writes on the same line"),
    ("y[0] += x[i]; @", "y", "A data race"),
    ("shared[me] = x[i];\n y[i] = shared[3 - me]; @", "shared", "A data race"),
    (
        "if (i < 2)\n barrier(CLK_LOCAL_MEM_FENCE); @",
        None,
        "only 2 out of 4 work-items of a group come to it",
    ),
    (
        "if (i) barrier(CLK_LOCAL_MEM_FENCE);\n else barrier(CLK_LOCAL_MEM_FENCE); @",
        None,
        "A divergent barrier",
    ),
]


@pytest.mark.parametrize(("body", "argument", "words"), FAULTS)
def test_a_fault_is_found_at_its_line_with_its_argument(daemon, body, argument, words):
    request = job(body.replace("@", FAULT))
    problem = fault_in(daemon, request)
    first = problem["diagnostics"][0]
    assert (first["line"], first["severity"]) == (marked_line(request["source"]), "error")
    assert words in first["message"] and first["message"] in problem["detail"]
    assert problem["field"] == (f"args.{argument}" if argument else "source")


RIGHT = [
    ("shared[me] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = shared[3 - me];", [4, 3, 2, 1]),
    ("y[i] = i < 3 ? x[i + 1] : 0;", [2, 3, 4, 0]),
    ("int2 at = clamp((int2)(i - 1, i + 1), 0, 3); y[i] = x[at.x] + x[at.y];", [3, 4, 6, 7]),
    ("uint3 at = max(min((uint3)(i + 1), 3u), 2u); y[i] = ldexp((float2)x[at.z], 1).y;", [6, 6, 8, 8]),
    ("if (x[i] > 1) y[0] = 1;", [1, 0, 0, 0]),
    (
        "event_t e = async_work_group_copy(shared, x, 4, 0); wait_group_events(1, &e); y[i] = shared[me];",
        [1, 2, 3, 4],
    ),
    (
        """volatile global int* sum = (global int*)y;
        int old;
        do old = *sum; while (atomic_cmpxchg(sum, old, as_int(as_float(old) + x[i])) != old);""",
        [10, 0, 0, 0],
    ),
]


@pytest.mark.parametrize(("body", "expected"), RIGHT)
def test_a_right_kernel_gets_no_finding(daemon, body, expected):
    done = daemon.run(**job(body, repeat=3))
    assert done["outputs"]["y"]["data"] == expected
    assert "Oclgrind" in done["device_name"] and not done.get("diagnostics")


@pytest.mark.parametrize("name", ["jacobi", "particles", "edges"])
def test_examples_with_expressions_structs_and_images_give_what_the_device_gives(daemon, start, name):
    fields = {"job": (EXAMPLES / f"{name}.json").read_text(), "source": (EXAMPLES / f"{name}.cl").read_text()}
    if name == "edges":
        daemon = start(env=FOR_IMAGES)
        fields["args.photo"] = np.load(EXAMPLES / "shapes.npy")[30:50, 20:44].copy()
    if name == "particles":
        headers = {"particle.h": (EXAMPLES / "particle.h").read_text()}
        fields["job"] = json.dumps({**json.loads(fields["job"]), "headers": headers})

    def outputs(**more):
        found = daemon.form({**fields, **more}).ok()["outputs"].values()
        return [daemon.get(output["url"] + "?format=npy").array() for output in found]

    for simulated, real in zip(outputs(sanitize=True), outputs(), strict=True):
        np.testing.assert_allclose(simulated, real, atol=1 if name == "edges" else 1e-5)


def test_large_generated_arrays_go_in_and_come_out(daemon):
    request = job("y[i] = x[69999 - i];")
    request["args"] |= {"x": {"generate": "range", "n": 70000}, "y": {"out": 70000}}
    expected = np.zeros(70000, np.float32)
    expected[:4] = 69999 - np.arange(4)
    np.testing.assert_array_equal(daemon.post(request, "?format=npy").array(), expected, strict=True)


def test_a_fault_in_a_header_names_the_header_and_the_kernels_own_parameter(daemon):
    header = "// Rows.\ninline float next(global const float* row, int at) {\n  return row[at + 1];\n}"
    request = job("y[i] = next(x, i);", headers={"lib/rows.h": header})
    request["source"] = '#include "lib/rows.h"\n' + request["source"]
    problem = fault_in(daemon, request)
    (found,) = problem["diagnostics"]
    assert (found["file"], found["line"], found["column"]) == ("lib/rows.h", 3, 10)
    assert problem["detail"].startswith("Line 3 of lib/rows.h: ") and problem["field"] == "args.x"


def test_each_place_is_reported_once_and_a_race_has_both_its_sides(daemon):
    found = fault_in(daemon, job("shared[me] = x[i + 9];\n y[i] = shared[3 - me];"))["diagnostics"]
    assert sorted((each["line"], each["severity"]) for each in found) == [
        (3, "error"),
        (3, "note"),
        (4, "error"),
    ]


def test_a_race_between_work_groups_in_two_dimensions(daemon):
    problem = fault_in(daemon, job("y[i] = get_global_id(1);", **{"global": [4, 2], "local": [4, 1]}))
    assert re.search(
        r"work-item \((\d), 1\) writes byte \d+ of `y`, which work-item \(\1, 0\)", problem["detail"]
    )


def test_work_items_are_named_with_their_offset(daemon):
    assert "work-item 8 reads" in fault_in(daemon, job("y[me] = x[i];", offset=8))["detail"]
    assert "work-item 9 writes" in fault_in(daemon, job("y[0] = i;", offset=8))["detail"]


def test_a_stray_write_to_an_image(start):
    daemon = start(env=FOR_IMAGES)
    source = (
        "kernel void k(write_only image2d_t a, write_only image2d_t b) { write_imagef(b, (int2)(0, 2), 1); }"
    )
    problem = fault_in(daemon, job("", source=source, args={"a": {"out": [2, 2]}, "b": {"out": [2, 2]}}))
    assert problem["field"] == "args.b"


def test_steps_name_the_step_the_round_and_the_parameter_after_swaps(daemon):
    source = f"""kernel void copy(global const int* from, global int* to, int shift) {{
        to[get_global_id(0)] = from[get_global_id(0) + shift]; {FAULT}
    }}"""
    launch = {"global": 4, "args": {"from": "u", "to": "v", "shift": "round // 3"}}
    steps = [{"times": 6, "index": "round", "steps": [launch, {"swap": ["u", "v"]}]}]
    args = {"u": {"inout": [1, 2, 3, 4], "store": "sanitized"}, "v": {"scratch": 4}}
    problem = fault_in(
        daemon, {"op": "kernel", "sanitize": True, "source": source, "args": args, "steps": steps}
    )
    assert problem["field"] == "steps.0.steps.0" and "round 3" in problem["detail"]
    assert "of `from`" in problem["detail"] and problem["diagnostics"][0]["line"] == marked_line(source)
    daemon.get("/v1/arrays/sanitized").problem(404, "not_found")


def test_a_sweep_ends_at_the_candidate_that_has_a_fault(daemon):
    assert (
        "SHIFT=1"
        in fault_in(daemon, job("y[i] = x[i + SHIFT];", sweep={"defines": {"SHIFT": [0, 1]}}))["detail"]
    )
    done = daemon.run(**job("y[i] = x[i];", sweep={"local": [1, 2]}))
    assert done["outputs"]["y"]["data"] == [1, 2, 3, 4]


def test_a_fault_is_reported_though_the_kernel_never_ends_and_the_next_job_is_clean(daemon):
    assert fault_in(daemon, job("while (x[4] == 0) y[i] += 1;"))["field"] == "args.x"
    assert daemon.run(**job("y[i] = x[i];"))["outputs"]["y"]["data"] == [1, 2, 3, 4]


def test_a_job_that_is_too_long_or_too_large_is_told_how_to_shrink(daemon):
    endless = job("while (x[0] > 0) y[i] += 1;")
    daemon.run(**endless, build_only=True)
    assert "shrink the job" in daemon.post({**endless, "timeout": 2}).problem(422, "timed_out")["detail"]
    swept = {**endless, "timeout": 2, "sweep": {"local": [1, 2]}}
    assert "shrink the job" in daemon.post(swept).problem(422, "timed_out")["detail"]
    endless["args"]["y"] = {"out": 2**23}
    assert "shrink the job" in daemon.post(endless).problem(507, "out_of_memory")["detail"]


def test_what_oclgrind_cannot_run_is_not_called_a_fault(daemon):
    request = job("y[i] = undefined(x[i]);")
    request["source"] = "float undefined(float);\n" + request["source"]
    problem = daemon.post(request).problem(422, "invalid")
    assert "Oclgrind cannot run" in problem["detail"] and "undefined" in problem["detail"]


def test_the_devices_stay_as_they_are_and_do_not_wait_and_a_waiting_job_can_be_cancelled(start):
    own = start("--timeout", 600, env={"OCLGRIND_DATA_RACES": 0, "OCLGRIND_LOG": os.devnull})
    before = [
        (device["id"], device["name"], device["default"]) for device in own.get("/v1/devices").ok()["devices"]
    ]
    assert fault_in(own, job("y[0] = i;"))["field"] == "args.y"
    running = own.submit(**job("while (x[0] > 0) y[i] += 1;"))
    wait_until(lambda: own.get(f"/v1/jobs/{running}").ok()["status"] == "running")
    waiting = own.submit(**job("y[i] = 1;"))
    assert own.run(**job("y[i] = 2;", sanitize=False))["device_name"] == own.device()["name"]
    for each in (waiting, running):
        own.delete(f"/v1/jobs/{each}")
    assert own.wait(running)["status"] == "cancelled"
    after = own.get("/v1/devices").ok()["devices"]
    assert [(device["id"], device["name"], device["default"]) for device in after] == before


def test_without_oclgrind_the_job_and_the_doctor_say_how_to_install_it(start, tmp_path):
    def finding():
        (found,) = (
            each for each in own.get("/v1/doctor").ok()["findings"] if "`sanitize`" in each["message"]
        )
        return found

    (tmp_path / "ld").symlink_to(shutil.which("ld"))  # for PoCL
    own = start(env={"PATH": tmp_path})
    problem = own.post(job("y[i] = x[i];")).problem(422, "invalid")
    assert problem["field"] == "sanitize" and "apt install oclgrind" in problem["detail"]
    assert "not available" in finding()["message"] and finding()["fix"] == "sudo apt install oclgrind"

    (tmp_path / "oclgrind").symlink_to(Path(shutil.which("oclgrind")))
    assert "is available, on Oclgrind" in finding()["message"]
    assert own.run(**job("y[i] = x[i];"))["outputs"]["y"]["data"] == [1, 2, 3, 4]


def test_a_function_that_must_be_inlined_and_statistics_in_a_step(daemon):
    source = """typedef struct { float low, high; } Pair;
    __attribute__((always_inline)) Pair pair(global const float* restrict x) { return (Pair){x[0], x[3]}; }
    kernel void k(global const float* x, global float* y) { y[0] = pair(x).low + pair(x).high; }"""
    steps = [{"global": 1}, {"expr": "y + var(x)", "into": "y"}]
    args = {"x": [1, 2, 3, 4], "y": {"out": 1}}
    done = daemon.run(op="kernel", sanitize=True, source=source, args=args, steps=steps)
    assert done["outputs"]["y"]["data"] == [5 + np.var(args["x"])]
