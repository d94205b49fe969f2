"""Jobs and functions through the Python client."""

from html.parser import HTMLParser
from pathlib import Path

import clserve
import numpy as np
import pytest
from harness import ROOT
from samples import LONG_JOB, SCALE, assert_same, write

X = np.arange(8, dtype=np.float32)


def scaling(**args):
    return {"op": "kernel", "source": SCALE, "global": 8, "args": {"x": X, "y": {"out": 8}, "k": 2, **args}}


def failure_of(action, *args, **fields):
    with pytest.raises(clserve.Problem) as raised:
        action(*args, **fields)
    return raised.value


def test_expressions_give_what_numpy_does(gpu):
    gpu.arrays["stored"] = X
    assert_same(gpu.eval("stored * k + expr", k=0.1, expr=X[::-1]), X * 0.1 + X[::-1])
    assert_same(gpu.eval("stored * k", k=np.float64(0.1)), X * np.float64(0.1))
    assert_same(
        gpu.eval("a + b", a=[1, float("inf")], b=[[np.int8(1)], [2]]), np.array([[2, np.inf], [3, np.inf]])
    )
    total = gpu.eval("sum(stored)")
    assert (type(total), total) == (np.float32, 28)
    named = gpu.eval({"_half": "stored / 2", "top": "max(_half)", "rest": "_half[1:]"})
    assert named.keys() == {"top", "rest"} and named["top"] == 3.5
    assert_same(named["rest"], X[1:] / 2)


def test_a_file_takes_its_options_beside_it(gpu):
    table = write('a;b "c".csv', "day,v\nmon,1\ntue,\nwed,3\n")
    job = gpu.run(op="sum", a={"data": table, "columns": ["v"], "missing": "skip", "dtype": np.int16})
    assert (job.result, job.json["inputs"]["a"]["dtype"]) == (4, "int16")


def test_records_are_a_table_to_an_expression(gpu):
    table = np.rec.array([(1, 0.5), (2, 4.0)], dtype=[("n", "i4"), ("a, b", "f8")])
    assert gpu.eval('t["n"] * t["a, b"]', t=table).tolist() == [0.5, 8]
    assert gpu.eval("t", t={"data": table, "column": "n"}).tolist() == [1, 2]


def test_arrays_stand_for_lists_where_no_file_can(gpu):
    job = gpu.run(op="quantile", a=X, q=np.array([0, 0.5]), dtype=np.dtype("f8"))
    assert_same(job.result, np.array([0, 3.5]))
    sizes = {"global": np.array([8]), "sweep": {"local": 2 ** np.arange(2)}}
    job = gpu.run(scaling(y={"out": X.shape, "expect": X * 3}, k=np.int64(3)), **sizes)
    assert job.passed and [each["local"] for each in job.json["report"]["candidates"]] == [[1], [2]]
    with pytest.raises(TypeError, match="'args.k' is a set"):
        gpu.run(scaling(k={1}))


def test_arguments_by_position(gpu):
    args = [
        {"in": X, "dtype": "float32"},
        {"inout": X, "dtype": np.float32},
        {"value": 2, "dtype": "float32"},
    ]
    assert_same(gpu.run(scaling(), args=args).outputs["1"], 2 * X)


def test_steps_and_printed_text(gpu):
    source = r"""kernel void twice(global float* u) {
      u[get_global_id(0)] *= 2;
      if (get_global_id(0) == 0) printf("hi\n");
    }"""
    steps = [{"times": np.int32(2), "steps": [{"kernel": "twice", "global": "len(u)"}]}]
    job = gpu.run(op="kernel", source=source, args={"u": {"inout": X}}, steps=steps)
    assert_same(job.result, 4 * X)
    assert (job.stdout, job.profile["steps"][0]["runs"]) == ("hi\nhi\n", 2)


def test_run_holds_the_outputs_whatever_the_daemon_forgets(gpu, daemon):
    job = gpu.run(scaling())
    daemon.delete(f"/v1/jobs/{job.id}")
    assert_same(job.outputs["y"], 2 * X)
    assert dict(gpu.run(scaling(), store="y", keep=False).outputs) == {}
    assert_same(gpu.arrays["y"], 2 * X)


def test_a_job_can_be_left_to_run_and_cancelled(gpu):
    job = gpu.submit(LONG_JOB)
    assert job.refresh().status in ("queued", "running") and job.status in repr(job)
    job.cancel()
    assert failure_of(job.wait).code == "cancelled" and not job.passed


def test_a_failed_check_raises_only_if_strict(gpu):
    job = gpu.run(scaling(y={"out": 8, "expect": X}))
    assert not job.passed and "check FAILED: 7 of 8" in repr(job) and "y[1] is 2.0, not 1.0" in repr(job)
    assert failure_of(gpu.run, scaling(y={"out": 8, "expect": X}), strict=True).code == "mismatch"


def test_warnings_point_at_the_caller(gpu):
    with pytest.warns(clserve.ClserveWarning, match="args.spare") as warned:
        gpu.eval("sum(x)", x=X, spare=1)
    assert [warning.filename for warning in warned] == [__file__]


def test_the_client_s_device_is_a_default(daemon):
    with clserve.connect(device="no such") as gpu:
        assert failure_of(gpu.eval, "1 + x", x=X).field == "device"
        assert gpu.run(op="sum", a=X, device=0).result == 28


def test_headers_are_found_as_a_compiler_finds_them(gpu):
    write("src/near.h", '\ufeff#pragma once\r\n#include "sub/deep.h"\r\n#define NEAR 1\r\n')
    write("src/sub/deep.h", '#pragma once\n#include "peer.h"\n#include "../near.h"\n'.encode("utf-16"))
    write("src/sub/peer.h", b"// caf\xe9\n#define PEER 20\n")
    write("src/peer.h", "#error not the nearest\n")
    write("common/up.h", "#define UP 300\n")
    write("inc/lib.h", "#define LIB 4000\n")
    write("src/given.h", "#error not the given one\n")
    write("src/unused.h", "")
    source = write(
        "src/k.cl",
        '#include "near.h"\n  #  include "..\\common\\up.h"\n#include <lib.h>\n#include "given.h"\n'
        '/*\n#include "unused.h"\n*/\n#ifndef __OPENCL_VERSION__\n#include <stdint.h>\n#endif\n'
        "kernel void k(global int* n) { *n = NEAR + PEER + UP + LIB + GIVEN; }\n",
    )
    job = {"op": "kernel", "source": source, "global": 1, "args": {"n": {"out": 1}}}
    for folder in ("inc", "../inc", Path("inc").absolute()):
        ran = gpu.run(job, options=f"-I {folder}", headers={"given.h": "#define GIVEN 50000"})
        assert ran.result.tolist() == [54321]
    assert "unused.h" not in ran._sources.files


def test_a_source_that_is_a_string_reads_no_files(gpu):
    write("mine.h", "#define N 1\n")
    job = {"op": "kernel", "source": '#include "mine.h"\nkernel void k() {}', "build_only": True}
    assert "was not sent" in str(failure_of(gpu.run, job))
    assert gpu.run(job, headers=[Path("mine.h")]).passed


def test_diagnostics_name_the_user_s_files(gpu):
    write("src/lib/bad.h", "\n\tint f(void) { return /* é */ nope; }\n")
    source = write("src/k.cl", '#include "lib/bad.h"\nkernel void k(global int* n) { *n = missing; }\n')
    problem = failure_of(gpu.run, op="kernel", source=source, build_only=True)
    assert problem.code == "build_failed"
    errors = [(each.file, each.line) for each in problem.diagnostics if each.severity == "error"]
    assert errors == [("src/lib/bad.h", 2), ("src/k.cl", 2)]
    _, line, caret = str(problem.diagnostics[0]).splitlines()
    assert line[caret.index("^") :].startswith("nope")
    assert "\nsrc/k.cl:2:37: error: " in str(problem)


@pytest.mark.parametrize("text", ["x + sort(x)", 'log["°C"] + sort(x)', "x + nothing"])
def test_diagnostics_point_into_an_expression(gpu, text):
    gpu.arrays["log"] = "°C,rh\n1,2\n3,4\n".encode()
    (diagnostic,) = failure_of(gpu.eval, {"fine": "x", "bad": text}, x=X).diagnostics
    assert (diagnostic.file, diagnostic.text) == ("<expr.bad>", text)
    assert str(diagnostic).splitlines()[-1].index("^") == text.index("+") + 2


def test_a_notebook_shows_users_text_as_text(gpu):
    source = 'kernel void k(global int* n) { printf("<script>alert(1)</script>\\n"); *n = 42; }'
    job = gpu.run({"op": "kernel", "source": source, "global": 1, "args": {"n": {"out": 1}}})
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(job._repr_html_())
    assert "table" in tags and "script" not in tags
    assert {"<script>alert(1)</script>", "int32[1]", "42", "kernel"} <= set(texts)


PARTICLES = f"""{(ROOT / "examples/kernels/particle.h").read_text().replace("#pragma once", "")}
kernel void push(global Particle* particles, World world) {{
  global Particle* p = particles + get_global_id(0);
  p->velocity += world.gravity * world.seconds * p->mass;
}}"""


def test_records_fill_structs(gpu):
    particle = {"names": ["at", "velocity", "mass"], "formats": ["3f4", "3f4", "f4"]}
    particles = np.zeros(5000, np.dtype({**particle, "offsets": [0, 16, 32], "itemsize": 48}))
    particles["mass"], particles["at"] = np.arange(5000), [1, 2, 3]
    world = np.array((0.5, [0, 0, -8]), [("seconds", "f8"), ("gravity", "3i4")])[()]
    args = {"particles": {"inout": particles}, "world": world}
    pushed = gpu.run({"op": "kernel", "source": PARTICLES, "global": 5000, "args": args}).result
    assert (pushed.dtype, pushed.shape) == (particles.dtype, particles.shape)
    assert pushed["velocity"].tolist() == [[0, 0, -4 * mass] for mass in range(5000)]
    assert_same(pushed["at"], particles["at"])


def test_a_list_of_records_goes_by_name(gpu):
    particles = np.array([(2, 0), (3, 0)], [("mass", "i8"), ("at", "3f8")])
    args = {
        "particles": {"inout": list(particles)},
        "world": {"fields": {"gravity": np.ones(3), "seconds": 1}},
    }
    job = {"op": "kernel", "source": PARTICLES, "global": 2, "args": args}
    assert gpu.run(job).result.view(np.float32)[:, 4:7].tolist() == [[2, 2, 2], [3, 3, 3]]
    args["particles"] = np.zeros(4, particles.dtype)
    with pytest.warns(clserve.ClserveWarning, match="records of 32 bytes"):
        gpu.run(job)


def test_complex_numbers_come_back_as_such(gpu):
    z = np.array([[1 + 2j, 3], [4j, 5]], np.complex64).T
    source = "kernel void k(global float2* z) { z[get_global_id(0)].y += 1; }"
    assert_same(
        gpu.run({"op": "kernel", "source": source, "global": 4, "args": {"z": {"inout": z}}}).result, z + 1j
    )


def test_functions(gpu):
    gpu.arrays["rows"] = np.eye(3, dtype=np.float32)
    gpu.functions["nearest"] = {
        "op": "eval",
        "description": "The nearest row",
        "expr": "argmin(sum((rows - q * k)**2, axis=1))",
        "args": {
            "rows": {"array": "rows"},
            "q": {"input": {"dtype": np.float32, "shape": (3,)}},
            "k": {"input": {"dtype": "float32", "default": 1}},
        },
    }
    nearest = gpu.functions["nearest"]
    assert (list(gpu.functions), nearest.__doc__) == (["nearest"], "The nearest row")
    assert "nearest(q, k)" in repr(nearest)
    assert nearest(q=X[:3]) == 2 and nearest(q=X[:3], k=-1) == 0
    assert nearest(q=[0, 1, 2], k=np.float64(-1)) == 0
    assert failure_of(nearest, q=X).code == "invalid"
    assert failure_of(gpu.functions.put, "nearest", {"op": "eval", "expr": "1"}, replace=False).status == 412
    del gpu.functions["nearest"]
    assert "nearest" not in gpu.functions and failure_of(nearest, q=X[:3]).code == "not_found"


def test_a_kernel_function_with_the_role_call(start, tmp_path):
    daemon = start("--tokens", write(tmp_path / "tokens", f"admin {'a' * 32}\ncall {'c' * 32}\n"))
    source = write(tmp_path / "k.cl", '#include "scale.h"\n')
    write(tmp_path / "scale.h", SCALE)
    with clserve.connect(daemon.url, "a" * 32) as admin, clserve.connect(daemon.url, "c" * 32) as caller:
        admin.functions["scale"] = {
            **scaling(x={"input": {"dtype": "float32", "shape": [8]}}),
            "source": source,
        }
        assert_same(caller.functions["scale"](x=X)["y"], 2 * X)
        assert "done" in repr(caller.functions["scale"].submit(x=X).wait())
        assert failure_of(caller.eval, "1").code == "forbidden"


HALVING = {
    "op": "kernel",
    "source": "kernel void halve(global int* x) { *x /= 2; }",
    "args": {"x": {"inout": [8]}, "rounds": 9},
    "steps": [{"times": "rounds", "until": "x[0] == 1", "steps": [{"global": 1}]}],
}


def test_a_keyword_replaces_one_argument_and_an_unmet_loop_has_not_passed(gpu):
    assert gpu.run(HALVING).passed
    with pytest.warns(match="until"):
        short = gpu.run(HALVING, args={"rounds": 2})
    assert (short.outputs["x"].tolist(), short.passed) == ([2], False)
