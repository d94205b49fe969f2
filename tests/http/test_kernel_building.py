"""A user's kernel: the source, the compiler's messages, printf, and the program cache."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

SAY = 'kernel void say(int word) { printf("%d\\n", word); }'
ASYNC = {"Prefer": "respond-async"}


def kernel(source, **fields):
    return {"op": "kernel", "source": source, **fields}


def test_a_build_error_gives_the_users_line(daemon):
    source = "#define BAD missing\n\nkernel void k(global int* x) {\n  x[0] = BAD;\n  x[1] = absent;\n}"
    problem = daemon.post(kernel(source)).problem(422, "build_failed")
    errors = [found for found in problem["diagnostics"] if found["severity"] == "error"]
    assert [(error["line"], error["column"]) for error in errors] == [(4, 10), (5, 10)]
    assert "missing" in errors[0]["message"]
    assert "Line 4" in problem["detail"]
    assert "absent" in problem["build_log"]
    assert "tempfile" not in str(problem)


@pytest.mark.pocl
def test_a_link_error_is_quoted_though_it_has_no_line(daemon):
    source = "int undefined(void); kernel void k(global int* x) { x[0] = undefined(); }"
    assert "undefined" in daemon.post(kernel(source)).problem(422, "build_failed")["detail"]


def test_a_good_build_keeps_its_warnings(daemon):
    source = f"kernel void k(void) {{}}\n#warning careful {uuid.uuid4().hex}\n"
    for _ in range(2):
        done = daemon.run(**kernel(source))
        assert [(found["line"], found["severity"]) for found in done["diagnostics"]] == [(2, "warning")]
        assert "careful" in done["build_log"]


def test_a_choice_about_warnings_holds_only_for_its_own_job(daemon):
    source = "kernel void k(void) {}\n#warning mind this\n"
    strict = daemon.post(kernel(source) | {"options": "-Werror"}).problem(422, "build_failed")
    assert [(found["line"], found["severity"]) for found in strict["diagnostics"]] == [(2, "error")]
    assert daemon.run(**kernel(source) | {"options": "-w"})["diagnostics"] == []
    later = daemon.run(**kernel(source) | {"rebuild": True})
    assert [found["severity"] for found in later["diagnostics"]] == ["warning"]


def test_a_source_cut_by_curl_gets_a_hint(daemon):
    for cut in ("kernel void f(){ int x", "scale.cl"):
        assert "source=@file" in daemon.form(kernel(cut)).problem(422, "build_failed")["detail"]
    assert (
        "source=@" not in daemon.post(kernel("kernel void f(){ x; }")).problem(422, "build_failed")["detail"]
    )


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"source": "k\0e\0r\0"}, "source", "UTF-8"),
        ({"source": " \n"}, "source", "empty"),
        ({"options": "-O2"}, "options", "-cl-*"),
        ({"options": '-DA="1 -I."'}, "options", "#define"),
        ({"sweep": {"local": [1, 2], "defines": {"A": list(range(501))}}}, "sweep", "1000"),
        ({"sweep": {"local": [1]}, "local": 1}, "local", "sweep.local"),
        ({"global": 10, "local": 4}, "global", "round_up"),
    ],
)
def test_what_needs_no_build_is_refused_before_it_is_queued(daemon, fields, field, words):
    problem = daemon.post({**kernel(SAY), **fields}, headers=ASYNC).problem(422, "invalid")
    assert problem["field"] == field
    assert words in problem["detail"]


def test_an_include_in_a_comment_or_string_builds(daemon):
    source = '// #include "x.h"\n/*\n#include "x.h"\n*/ kernel void k(void) { printf("#include <x>\\n"); }'
    assert daemon.run(**kernel(source))["stdout"] == "#include <x>\n"


@pytest.mark.pocl
def test_options_reach_the_compiler(daemon):
    source = 'kernel void k(void) { printf("%d", (WHOLE)-1 > 0 ? N : 0); }'
    assert (
        daemon.run(**kernel(source, options='-D N=7 -DWHOLE="unsigned int" -cl-mad-enable'))["stdout"] == "7"
    )
    assert (
        daemon.post(kernel(source, options="-cl-nonsense")).problem(422, "build_failed")["field"] == "options"
    )


def test_choosing_the_kernel(daemon):
    two = 'kernel void first(void) {}\nkernel void second(void) { printf("2\\n"); }'
    assert daemon.run(**kernel(two, kernel="second"))["stdout"] == "2\n"
    several = daemon.post(kernel(two)).problem(422, "invalid")
    assert (several["field"], "first" in several["detail"], "second" in several["detail"]) == (
        "kernel",
        True,
        True,
    )
    assert "mean 'second'" in daemon.post(kernel(two, kernel="secnd")).problem(422, "invalid")["detail"]
    assert "no kernel" in daemon.post(kernel("int one(void) { return 1; }")).problem(422, "invalid")["detail"]


def test_printf_reaches_the_right_job_once(daemon):
    def say(word):
        return daemon.run(**kernel(SAY, args={"word": word}, repeat=3))["stdout"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(say, range(40))) == [f"{word}\n" for word in range(40)]


def test_printed_bytes_that_are_not_utf8_leave_the_json_valid(daemon):
    printed = daemon.run(**kernel('kernel void k(int c) { printf("a%cb\\n", c); }', args={"c": 255}))[
        "stdout"
    ]
    assert printed == "a\ufffdb\n"


def test_a_program_is_built_once_also_across_restarts(start, tmp_path):
    source = "typedef short whole; kernel void k(global whole* x) { x[0] = 9; }"
    request = kernel(source, args={"x": {"out": 1}}, **{"global": 1})

    def origin(daemon, **fields):
        done = daemon.run(**request, **fields)
        assert (done["outputs"]["x"]["dtype"], done["outputs"]["x"]["data"]) == ("int16", [9])
        return done["profile"]["program"]

    first = start(cache_dir=tmp_path / "cache")
    assert [origin(first), origin(first)] == ["built", "memory"]
    first.stop()
    second = start(cache_dir=tmp_path / "cache")
    assert [origin(second), origin(second), origin(second, rebuild=True)] == ["disk", "memory", "built"]


def test_no_kernels_refuses_only_users_kernels(start):
    daemon = start("--no-kernels")
    daemon.post(kernel(SAY, args={"word": 1})).problem(403, "forbidden")
    assert daemon.run(op="sum", a=[1, 2])["result"]["data"] == 3
