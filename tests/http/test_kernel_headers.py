"""`headers`, and `build_only`."""

import pytest
from harness import File

KERNEL = "\nkernel void k(global int* y) { y[0] = VALUE; }"


def job(source, headers, **fields):
    sizes = {"global": 1, "args": {"y": {"out": 1}}}
    return {"op": "kernel", "source": source + KERNEL, "headers": headers, **sizes, **fields}


def value(daemon, *parts, **fields):
    return daemon.run(**job(*parts, **fields))["outputs"]["y"]["data"][0]


def test_headers_are_found_beside_their_includer_then_by_option_then_from_the_top(daemon):
    headers = {
        "lib/m.h": '#include "near.h"\n#include <far.h>\n#include "top.h"\n#define VALUE (NEAR + FAR + TOP)',
        "lib/near.h": "#define NEAR 1",
        "near.h": "#define NEAR 1000",
        "inc/far.h": "\ufeff#define FAR 20\r\n",
        "far.h": "#define FAR 1000",
        "top.h": "#define TOP 300",
    }
    assert value(daemon, '#include "lib/m.h"', headers, options="-I ./inc/") == 321


def test_a_changed_header_is_another_program(daemon):
    assert [value(daemon, '#include "v.h"', {"v.h": f"#define VALUE {n}"}) for n in (1, 2, 1)] == [1, 2, 1]


def test_guards_once_and_conditions_work_as_in_c(daemon):
    headers = {
        "a.h": '#ifndef A_H\n#define A_H\n#include "b.h"\nconstant int a = 1;\n#endif',
        "b.h": '#pragma once\n#include "a.h"\nconstant int b = 20;',
        "twice.h": "+ 100",
    }
    source = """#ifndef __OPENCL_VERSION__
    #include <stdint.h>
    #include "a.h"
    #endif
    #include "b.h"
    #include "a.h"
    #include "b.h"
    constant int c = 0
    #include "twice.h"
    #include "twice.h"
    ;
    #define VALUE (a + b + c)"""
    assert value(daemon, source, headers) == 221


def test_in_a_form_each_header_is_named_by_its_filename(daemon):
    fields = [(name, part) for name, part in job('#include "lib/m.h"', None).items() if part]
    files = [File(b'#include "../p.h"\n#define VALUE 2 * P', "lib/m.h"), File(b"#define P 21", "p.h")]
    done = daemon.form([*fields, *(("headers", file) for file in files)]).ok()
    assert done["outputs"]["y"]["data"] == [42]
    files[0].name = "m.h"
    problem = daemon.form([*fields, *(("headers", file) for file in files)]).problem(422, "build_failed")
    assert ";filename=lib/m.h" in problem["detail"]


@pytest.mark.parametrize(
    "line", ['#include "{}"', "#include <{}>", '#define P "{}"\n#include P', '#import "{}"']
)
def test_an_include_never_reads_the_daemons_disk(daemon, tmp_path, line):
    secret = tmp_path / "secret.h"
    secret.write_text("#define VALUE 1\n#warning the_content\n")
    response = daemon.post(job(line.format(secret), {}, options=f"-I{tmp_path}"))
    assert response.problem(422, "build_failed")["diagnostics"][0]["line"] == line.count("\n") + 1
    assert b"the_content" not in response.body


def test_diagnostics_name_the_file_and_its_own_line(daemon):
    source = '#include "lib/m.h"\n#define VALUE 1\nconstant int late = nothing;'
    problem = daemon.post(job(source, {"lib/m.h": "\n\n\nconstant int early = none;\n\n"})).problem(
        422, "build_failed"
    )
    assert {(each.get("file"), each["line"]) for each in problem["diagnostics"]} == {
        ("lib/m.h", 4),
        (None, 3),
    }
    assert "Line 4 of lib/m.h" in problem["detail"]
    assert "lib/m.h:4:" in problem["build_log"]


def test_a_header_that_overrides_a_swept_define_is_named(daemon):
    sent = job('#include "v.h"', {"v.h": "\n#define VALUE 1"}, sweep={"defines": {"VALUE": [1, 2]}})
    assert "Line 2 of v.h" in daemon.post(sent).problem(422, "invalid")["detail"]


def test_build_only_describes_the_kernels_and_runs_none(daemon):
    source = """#warning look
    kernel __attribute__((reqd_work_group_size(8, 2, 1))) void a(global const float4* x, int step) {
      local volatile float room[100];
      room[step] = x->x;
      printf("%f", room[0]);
    }
    kernel void b(local uint* room) {}"""
    done = daemon.run(op="kernel", source=source, build_only=True)
    a, b = sorted(done["kernels"], key=lambda kernel: kernel["name"])
    assert a["parameters"] == [
        {"name": "x", "type": "float4*", "space": "global", "const": True},
        {"name": "step", "type": "int", "space": "private", "const": False},
    ]
    assert (a["required_local"], b["required_local"]) == ([8, 2, 1], None)
    assert a["local_memory"] >= 400 > b["local_memory"]
    assert (done["stdout"], done["outputs"], done["diagnostics"][0]["line"]) == ("", {}, 1)
