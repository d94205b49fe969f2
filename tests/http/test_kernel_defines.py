"""Defines: how they reach the driver, and sources that would undo them."""

import pytest
from drivers import DIRECT, posing
from spaced_defines import check_spaced_defines

KERNEL = "kernel void k(global int* y) { y[0] = TILE; }\n"


def sweep(source, values=(4, 8), name="TILE", **fields):
    """Any answer passes, so that only the source can be at fault."""
    args = {"y": {"out": 1, "atol": 100}}
    job = {"op": "kernel", "source": source, "global": 1, "args": args}
    return {**job, "sweep": {"defines": {name: list(values)}}, **fields}


@pytest.mark.pocl
def test_values_with_spaces_on_a_driver_that_splits_at_quotes(start, tmp_path):
    daemon = start(*DIRECT, env=posing(faults=["options-end-at-quotes"]), cache_dir=tmp_path)
    check_spaced_defines(daemon)
    listed = [program["options"] for program in daemon.get("/v1/programs").ok()["programs"]]
    assert '-DVALUE=5 -DT="unsigned short"' in listed


@pytest.mark.pocl
def test_a_driver_that_wants_a_space_after_each_d(start, tmp_path):
    daemon = start(*DIRECT, env=posing(faults=["define-needs-space"]), cache_dir=tmp_path)
    assert daemon.run(op="vector_add", a=[1, 2], b=3)["result"]["data"] == [4, 5]
    assert daemon.run(**sweep(KERNEL, [4]))["outputs"]["y"]["data"] == [4]


@pytest.mark.parametrize(
    ("head", "line", "directive"),
    [
        ("// Tiles.\n#define TILE 16\n", 2, "#define"),
        ("/* a\nb */ # /**/ def\\\nine TILE 16\n", 2, "#define"),
        ("#undef TILE\n#ifndef TILE\n#define TILE 16\n#endif\n", 1, "#undef"),
        ("#ifndef TILE\n#define OTHER\n#endif\n#define TILE 16\n", 4, "#define"),
        ("#ifndef TILE\n#define TILE 2\n#else\n#undef TILE\n#define TILE 16\n#endif\n", 4, "#undef"),
        ("#if 0\n#define TILE 2\n#endif\n#ifndef TUNING\n#define TILE 16\n#endif\n", 5, "#define"),
    ],
)
def test_a_source_that_overrides_a_swept_define_is_refused(daemon, head, line, directive):
    problem = daemon.post(sweep(head + KERNEL)).problem(422, "invalid")
    assert problem["field"] == "source"
    assert problem["detail"].startswith(f"Line {line} of the source has {directive} TILE,")


def test_a_swept_macro_with_parameters_is_held_to_the_same(daemon):
    job = sweep("#define F(x) x\n#define TILE F(2)\n" + KERNEL, ["x", "2*x"], name="F(x)")
    assert "Line 1 of the source has #define F," in daemon.post(job).problem(422, "invalid")["detail"]


@pytest.mark.parametrize(
    "source",
    [
        "#ifndef TILE\n#define TILE 16\n#endif\n" + KERNEL,
        "#if !defined(TILE)\n#define TILE 16\n#endif\n" + KERNEL,
        "#ifndef TUNING\n#define TILE 16\n#endif\n" + KERNEL,
        "// #define TILE 16\n/*\n#undef TILE\n*/\n#define TILES TILE\n" + KERNEL,
        KERNEL + "#undef TILE\n",
    ],
)
def test_a_source_that_leaves_a_swept_define_alone_runs_with_it(daemon, source):
    done = daemon.run(**sweep(source, [4], options="-DTUNING -DTILE=2"))
    assert done["outputs"]["y"]["data"] == [4] and done["diagnostics"] == []


def test_only_the_candidates_that_are_overridden_fail(daemon):
    done = daemon.run(**sweep("#if TILE > 4\n#undef TILE\n#define TILE 4\n#endif\n" + KERNEL, [8, 2]))
    clamped, kept = done["report"]["candidates"]
    assert "Line 2" in clamped["error"]["detail"] and done["report"]["best"] == kept
    assert done["outputs"]["y"]["data"] == [2]


def test_a_build_error_beside_a_conditional_define_keeps_its_line(daemon):
    job = sweep("#if 0\n#define TILE 16\n#endif\n" + KERNEL + "oops\n")
    assert daemon.post(job).problem(422, "build_failed")["diagnostics"][0]["line"] == 5


def test_a_swept_name_that_nothing_uses_gets_a_warning(daemon):
    (warning,) = daemon.run(**sweep(KERNEL + "// TLIE", name="TLIE", options="-DTILE=4"))["warnings"]
    assert "never names 'TLIE'" in warning
    assert "warnings" not in daemon.run(**sweep(KERNEL, name="HALF", options='-DTILE="2 * HALF"'))


def test_an_option_that_the_source_overrides_gets_a_warning(daemon):
    job = {"op": "kernel", "global": 1, "args": {"y": {"out": 1}}, "options": "-DTILE=4 -w"}
    done = daemon.run(**job, source="\n#undef TILE\n#define TILE 16\n" + KERNEL)
    (warning,) = done["warnings"]
    assert warning.startswith("Line 2") and "`options`" in warning and done["outputs"]["y"]["data"] == [16]
    assert "warnings" not in daemon.run(**job, source="#if !TILE\n#define TILE 16\n#endif\n" + KERNEL)
