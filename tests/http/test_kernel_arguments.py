"""A user's kernel: how arguments and sizes are bound, and what is refused."""

import numpy as np
import pytest
from harness import File

SCALE = """
kernel void scale(global const float* x, global float* y, float factor) {
  y[get_global_id(0)] = x[get_global_id(0)] * factor;
}"""
BUMP = "kernel void bump(global int* x) { x[get_global_id(0)] += 1; }"
VECTORS = """
kernel void mix(constant int3* x, global int3* y, int3 shift, local int4* scratch) {
  scratch[0].xyz = x[get_global_id(0)] + shift;
  y[get_global_id(0)] = scratch[0].xyz;
}"""
GROUP_OF_16 = """
__attribute__((reqd_work_group_size(16, 1, 1)))
kernel void size(global int* x) { x[get_global_id(0)] = get_local_size(0); }"""


def job(source, args, items=1, **fields):
    return {"op": "kernel", "source": source, "args": args, "global": items, **fields}


def scale(**changes):
    args = {"x": [1, 2, 3], "y": {"out": 3}, "factor": 2.5, **changes}
    return job(SCALE, {name: value for name, value in args.items() if value is not None}, 3)


def vectors(**changes):
    args = {"x": [[1, 2, 3, 0], [4, 5, 6, 0]], "y": {"out": [2, 4]}, "shift": [10, 20, 30]}
    return job(VECTORS, {**args, "scratch": {"local": 4}, **changes}, 2, local=1)


def data(daemon, request, name):
    return daemon.run(**request)["outputs"][name]["data"]


def refusal(daemon, request):
    return daemon.post(request).problem(422, "invalid")


def test_arguments_take_their_types_from_the_signature(daemon):
    done = daemon.run(**scale())
    assert done["inputs"] == {"x": {"dtype": "float32", "shape": [3]}}
    assert list(done["outputs"]) == ["y"]
    assert done["outputs"]["y"]["dtype"] == "float32"
    assert done["outputs"]["y"]["data"] == [2.5, 5.0, 7.5]
    assert done["profile"]["bytes"] == 24
    assert "verification" not in done


def test_files_in_and_a_file_out(daemon):
    x = np.random.default_rng(1).random((300, 400), np.float32)
    fields = {"op": "kernel", "source": File(b"\xef\xbb\xbf" + SCALE.encode()), "global": x.size}
    y = daemon.compute(**fields, **{"args.x": x, "args.y.out": list(x.shape), "args.factor": 0.1})
    np.testing.assert_array_equal(y, x * np.float32(0.1))


def test_every_scalar_type_arrives_whole(daemon):
    types = {"char": "int8", "uchar": "uint8", "short": "int16", "unsigned short": "uint16", "int": "int32"}
    types |= {"unsigned int": "uint32", "long": "int64", "unsigned long": "uint64"}
    parameters = ", ".join(f"{name} v{i}, global {name}* o{i}" for i, name in enumerate(types))
    body = "".join(f"*o{i} = v{i};" for i in range(len(types)))
    values = [np.iinfo(dtype).min or np.iinfo(dtype).max for dtype in types.values()]
    args = {f"v{i}": value for i, value in enumerate(values)}
    args |= {f"o{i}": {"out": 1} for i in range(len(types))}
    outputs = daemon.run(**job(f"kernel void k({parameters}) {{{body}}}", args))["outputs"]
    for i, dtype in enumerate(types.values()):
        assert (outputs[f"o{i}"]["dtype"], outputs[f"o{i}"]["data"]) == (dtype, [values[i]])
    assert (
        "300" in refusal(daemon, job(f"kernel void k({parameters}) {{{body}}}", args | {"v1": 300}))["detail"]
    )


def test_half_void_and_size_t_pointers(daemon):
    source = """kernel void k(global const half* h, global void* any, global size_t* size) {
      ((global float*)any)[0] = vload_half(1, h);
      size[0] = sizeof(size_t);
    }"""
    args = {"h": [0, 0.1], "any": {"out": 1, "dtype": "float32"}, "size": {"out": 1}}
    outputs = daemon.run(**job(source, args))["outputs"]
    assert np.float32(outputs["any"]["data"][0]) == np.float16(0.1)
    assert outputs["size"]["data"] == [np.dtype(outputs["size"]["dtype"]).itemsize]
    assert "dtype" in refusal(daemon, job(source, args | {"any": {"out": 1}}))["detail"]


def test_names_may_be_those_of_built_in_functions(daemon):
    source = """kernel void normalize(global int* min, int length) { min[0] = length; }
    kernel void dot(global int* min, int length) { min[0] = length; }"""
    done = daemon.run(**job(source, {"min": {"out": 1}, "length": 3}, kernel="normalize", reference="dot"))
    assert (done["outputs"]["min"]["data"], done["verification"]["passed"]) == ([3], True)


def test_a_3_vector_takes_the_room_of_4(daemon):
    assert [row[:3] for row in data(daemon, vectors(), "y")] == [[11, 22, 33], [14, 25, 36]]


@pytest.mark.parametrize(
    "changes",
    [
        {"x": [1, 2, 3, 4, 5, 6]},
        {"x": [[1, 2, 3]] * 4},
        {"x": {"out": 8}},
        {"y": {"out": 6}},
        {"shift": 1},
        {"shift": [1, 2]},
        {"scratch": {"local": 3}},
        {"scratch": [1, 2, 3, 4]},
    ],
)
def test_ill_fitting_vectors_and_spaces_are_refused(daemon, changes):
    problem = refusal(daemon, vectors(**changes))
    assert problem["field"] == f"args.{next(iter(changes))}"
    assert " mix(constant int3* x, global int3* y, int3 shift, local int4* scratch)" in problem["detail"]


def test_typedefs_resolve_through_chains_macros_and_options(daemon):
    source = """
    typedef float real;
    #define PAIR(type) type##2
    #define TWO_OF(type) PAIR(type)
    typedef TWO_OF(WHOLE) pair;
    #if 0
    typedef double couple;
    #else
    typedef const pair couple;
    #endif
    kernel void k(global real* x, couple step, global pair* y) { x[0] += 0.5f; y[0] = step; }
    #define float int
    // no line end"""
    args = {"x": {"inout": [1]}, "step": [7, 65535], "y": {"out": 2}}
    outputs = daemon.run(**job(source, args, options="-DWHOLE=ushort -Werror"))["outputs"]
    assert (outputs["x"]["dtype"], outputs["x"]["data"]) == ("float32", [1.5])
    assert (outputs["y"]["dtype"], outputs["y"]["data"]) == ("uint16", [7, 65535])


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"factor": None}, "args.factor", "missing"),
        ({"factor": None, "facter": 2}, "args.facter", "Did you mean 'factor'"),
        ({"factor": [1, 2]}, "args.factor", "one number"),
        ({"factor": {"out": 1}}, "args.factor", "a number"),
        ({"x": 1}, "args.x", "an array"),
        ({"y": {"local": 3}}, "args.y", "an array"),
        ({"y": {"out": 3, "dtype": "int32"}}, "args.y", "takes float32"),
        ({"x": {"dtype": "int32", "data": [1, 2, 3]}}, "args.x", "takes float32"),
    ],
)
def test_a_wrong_argument_shows_the_signature(daemon, changes, field, words):
    problem = refusal(daemon, scale(**changes))
    assert problem["field"] == field
    assert words in problem["detail"]
    assert "scale(global const float* x, global float* y, float factor)" in problem["detail"]


def test_an_array_of_another_dtype_is_converted_only_when_asked(daemon):
    fields = {"op": "kernel", "source": SCALE, "global": 2, "args.y.out": 2, "args.factor": 1}
    fields["args.x"] = np.array([0.1, 3.0])
    assert "args.x.dtype" in daemon.form(fields).problem(422, "invalid")["detail"]
    converted = daemon.compute(**fields, **{"args.x.dtype": "float32"})
    np.testing.assert_array_equal(converted, np.float32([0.1, 3.0]))


def test_arguments_by_position(daemon):
    args = [
        {"in": [1, 2, 3], "dtype": "float32"},
        {"out": 3, "dtype": "float32"},
        {"value": 2, "dtype": "float32"},
    ]
    assert data(daemon, job(SCALE, args, 3), "1") == [2.0, 4.0, 6.0]
    assert "3 in all" in refusal(daemon, job(SCALE, args[:2], 3))["detail"]
    assert (
        "takes float32"
        in refusal(daemon, job(SCALE, [*args[:2], {"value": 2, "dtype": "int32"}], 3))["detail"]
    )


@pytest.mark.parametrize("start", [[5], {"generate": "fill", "n": 1, "value": 5}])
def test_repeat_resets_the_buffers(daemon, start):
    done = daemon.run(**job(BUMP, {"x": {"inout": start}}, repeat=10))
    assert done["outputs"]["x"]["data"] == [6]
    assert done["profile"]["bytes"] == 8
    assert (
        done["profile"]["kernel_min_us"] <= done["profile"]["kernel_us"] <= done["profile"]["kernel_max_us"]
    )
    assert data(daemon, job(BUMP, {"x": {"out": 2}}, repeat=10), "x") == [1, 0]


def test_empty_buffers(daemon):
    source = "kernel void k(global int* x, global int* y, global int* z) {}"
    args = {"x": [], "y": {"out": 0, "expect": []}, "z": {"generate": "range", "n": 0}}
    assert data(daemon, job(source, args), "y") == []


def test_store_and_keep(daemon):
    daemon.run(**job(BUMP, {"x": {"inout": [5], "store": "bumped"}}))
    daemon.run(**job(BUMP, {"x": {"inout": {"array": "bumped"}, "store": "bumped"}}))
    timed = daemon.run(**job(BUMP, {"x": {"inout": {"array": "bumped"}}}, keep=False))
    assert timed["outputs"]["x"] == {"dtype": "int32", "shape": [1]}
    assert daemon.get("/v1/arrays/bumped").ok()["data"] == [7]
    unkept = daemon.run(**job(BUMP, {"x": {"inout": {"array": "bumped"}, "store": "bumped"}}, keep=False))
    assert unkept["outputs"] == timed["outputs"]
    assert daemon.get("/v1/arrays/bumped").ok()["data"] == [8]
    daemon.delete("/v1/arrays/bumped")


def test_the_job_s_own_store_keeps_its_only_output(daemon):
    daemon.run(**job(BUMP, {"x": {"inout": [5]}}, store="only", keep=False))
    assert daemon.get("/v1/arrays/only").ok()["data"] == [6]
    daemon.delete("/v1/arrays/only")
    for unclear in (scale(x={"inout": [1, 2, 3]}), scale(y=[0, 0, 0]), scale(y={"out": 3, "store": "other"})):
        assert daemon.post({**unclear, "store": "only"}).problem(422, "invalid")["field"] == "store"


def test_three_dimensions_and_round_up(daemon):
    source = """kernel void k(global int* sizes) {
      if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0) return;
      for (int d = 0; d < 3; ++d) { sizes[d] = get_global_size(d); sizes[3 + d] = get_local_size(d); }
    }"""
    request = job(source, {"sizes": {"out": [2, 3]}}, [5, 4, 3], local=[4, 2, 2])
    assert "round_up" in refusal(daemon, request)["detail"]
    done = daemon.run(**request, round_up=True)
    assert done["outputs"]["sizes"]["data"] == [[8, 4, 4], [4, 2, 2]]
    assert (done["profile"]["global"], done["profile"]["local"]) == ([8, 4, 4], [4, 2, 2])


def test_a_required_work_group_size(daemon):
    request = job(GROUP_OF_16, {"x": {"out": 32}}, 32)
    assert data(daemon, request, "x") == [16] * 32
    assert "[16, 1, 1]" in refusal(daemon, {**request, "local": 32})["detail"]


@pytest.mark.parametrize("items", [None, 0, 2**64 - 1, [2**32, 2**32], [1, 1, 1, 1]])
def test_an_absent_or_absurd_global_is_refused(daemon, items):
    request = {name: value for name, value in job(BUMP, {"x": [1]}, items).items() if value is not None}
    assert refusal(daemon, request)["field"].startswith("global")


def test_limits_are_named_before_any_launch(daemon):
    device = daemon.device()
    largest, memory = device["max_work_group_size"], device["local_memory"]
    assert str(largest) in refusal(daemon, job(BUMP, {"x": [1]}, 2 * largest, local=2 * largest))["detail"]
    assert str(memory) in refusal(daemon, vectors(scratch={"local": memory // 4 + 4}))["detail"]
    assert str(memory) in refusal(daemon, vectors(scratch={"local": 2**50}))["detail"]
    assert "constant" in refusal(daemon, vectors(x={"generate": "range", "n": 2**28}))["detail"]
    for count in (device["max_allocation"] // 4 + 1, 2**50):
        problem = daemon.post(job(BUMP, {"x": {"out": count}})).problem(507, "out_of_memory")
        assert problem["field"] == "args.x"
    assert daemon.device()["restarts"] == device["restarts"]


@pytest.mark.pocl
def test_declared_local_memory_counts_with_the_arguments(daemon):
    memory = daemon.device()["local_memory"]
    source = """kernel void k(global int* x, local char* more) {
      volatile local char own[OWN];
      own[x[0]] = 1; more[x[0]] = 2; x[0] = own[0] + more[0];
    }"""

    def request(more):
        return job(source, {"x": {"out": 1}, "more": {"local": more}}, options=f"-DOWN={memory // 2}")

    assert data(daemon, request(memory // 2), "x") == [3]
    assert str(memory) in refusal(daemon, request(memory // 2 + 1))["detail"]
