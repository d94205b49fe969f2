"""Arguments other than numbers and their arrays: structs, bare bytes, null pointers, images and samplers."""

import numpy as np
import pytest
from drivers import DIRECT, posing

SOURCE = """
typedef struct { char c; double x; float3 v; } P;
struct light { short at[2][2]; bool on; };
typedef struct { uchar count; struct light lights[3]; P p; ulong big; } Scene;

kernel void by_value(P p, global double* y) {
  y[0] = p.c; y[1] = p.x; y[2] = p.v.x; y[3] = p.v.y; y[4] = p.v.z;
}
kernel void scene(constant Scene* s, global long* y) {
  y[0] = s->count; y[1] = s->lights[2].at[1][0]; y[2] = s->lights[2].on; y[3] = s->lights[0].on;
  y[4] = s->p.c; y[5] = s->big - 1;
}
kernel void copy(global const P* from, global P* to, local P* room) {
  room[0] = from[get_global_id(0)];
  to[get_global_id(0)].x = room[0].x + room[0].c;
}
kernel void bytes(global const uchar* x, global uchar* y) {
  ((global float*)y)[get_global_id(0)] = 2 * ((global const float*)x)[get_global_id(0)];
}
kernel void maybe(global const int* x, int flag, global int* y) { y[0] = x ? x[0] : -flag; }
kernel void pairs(global const float2* z, global float* y) { y[get_global_id(0)] = z[get_global_id(0)].y; }
"""
IMAGES = """
#define HERE (int2)(get_global_id(0), get_global_id(1))
constant sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST | CLK_ADDRESS_NONE;
kernel void show(read_only image2d_t p, global float4* y) {
  y[HERE.y * get_image_width(p) + HERE.x] = read_imagef(p, plain, HERE);
}
kernel void count(read_only image2d_t p, write_only image2d_t q) {
  write_imageui(q, HERE, read_imageui(p, plain, HERE) + 1);
}
kernel void sample(read_only image2d_t p, sampler_t s, float2 at, global float* y) {
  y[0] = read_imagef(p, s, at).x;
}
kernel void volume(read_only image3d_t p) {}
"""
# By the specification, each type is aligned to its size.
P = np.dtype({"names": ["c", "x", "v"], "formats": ["i1", "f8", "4f4"], "offsets": [0, 8, 16]})


def form(kernel, args, source=SOURCE, items=1, **fields):
    sizes = {"global": items, "local": [1] * np.size(items)}
    return {"op": "kernel", "source": source, "kernel": kernel, **sizes, **fields} | {
        f"args.{name}": value for name, value in args.items()
    }


def compute(daemon, *parts, **fields):
    return daemon.compute(**form(*parts, **fields))


def refusal(daemon, *parts, **fields):
    problem = daemon.form(form(*parts, **fields)).problem(422, "invalid")
    return problem["field"], problem["detail"]


def test_each_field_of_a_struct_arrives(daemon):
    p = {"fields": {"c": -3, "x": 0.1, "v": [1, "n / 2", 3]}}
    assert compute(daemon, "by_value", {"p": p, "y.out": 5, "n": 5}).tolist() == [-3, 0.1, 1, 2.5, 3]
    assert compute(daemon, "by_value", {"p.fields.x": 7, "y.out": 5}).tolist() == [0, 7, 0, 0, 0]


def test_structs_nest_and_hold_arrays(daemon):
    lights = [{}, {"on": False}, {"at": [[1, 2], [-30, 4]], "on": True}]
    scene = {"fields": {"count": 255, "lights": lights, "p": {"c": 9}, "big": 2**63}}
    assert compute(daemon, "scene", {"s": scene, "y.out": 6}).tolist() == [255, -30, 1, 0, 9, 2**63 - 1]


def test_arrays_of_structs_go_in_as_a_list_or_as_records_and_leave_as_bytes(daemon):
    records = np.zeros(2, P)
    records["c"], records["x"] = [1, 2], [0.5, 0.25]
    listed = {"from": [{"fields": {"c": 1, "x": 0.5}}, {"fields": {"c": 2, "x": 0.25}}]}
    for sent in (listed, {"from": records, "from.reinterpret": True}):
        got = compute(daemon, "copy", {**sent, "to.out": 2, "room.local": 1}, items=2)
        assert (got.dtype, got.shape) == (np.uint8, (2, P.itemsize))
        assert got.view(P)["x"].ravel().tolist() == [1.5, 2.25]


def test_records_need_reinterpret_and_the_structs_padding(daemon):
    packed = np.zeros(P.itemsize, [("c", "i1"), ("x", "f4")])
    args = {"from": packed, "to.out": 1, "room.local": 1}
    assert "args.from.reinterpret" in refusal(daemon, "copy", args)[1]
    assert "takes 32" in daemon.form(form("copy", {**args, "from.reinterpret": True})).ok()["warnings"][0]


def test_the_advice_on_padding_suits_a_struct_with_a_float3(daemon):
    source = """struct S { float3 at; float mass; };
        kernel void f(global struct S* s, global float* y) { *y = s[1].mass; }"""

    def job_with(**layout):
        records = np.zeros(4, np.dtype({"names": ["at", "mass"], "formats": ["3f4", "f4"], **layout}))
        records["mass"] = [1, 2, 3, 4]
        return daemon.form(form("f", {"s": records, "s.reinterpret": True, "y.out": 1}, source)).ok()

    (warning,) = job_with(aligned=True)["warnings"]
    assert "`offsets` and `itemsize`" in warning and "a vector of 3 takes the room of 4" in warning
    advised = job_with(offsets=[0, 16], itemsize=32)
    assert "warnings" not in advised and advised["outputs"]["y"]["data"] == [2]


@pytest.mark.parametrize(
    ("p", "field", "words"),
    [
        ({"fields": {"c": 1, "gain": 2}}, "args.p.fields.gain", "has no field 'gain'"),
        ({"fields": {"v": 1}}, "args.p.fields.v", "a list for a vector"),
        ({"fields": {"c": [1]}}, "args.p.fields.c", "a number for a scalar"),
        ({"fields": {"c": 128, "x": 0.1, "v": [1]}}, "args.p.fields.c", "int8"),
        ({"fields": {"c": 1, "x": 0.1, "v": [1] * 5}}, "args.p.fields.v", "holds 4"),
        ({"fields": {"x);": 1}}, "args.p.fields.x);", "no name"),
        ([1, 2], "args.p", '{"fields"'),
        ({"data": [1, 2], "dtype": "int8", "reinterpret": True}, "args.p", "takes 32"),
    ],
)
def test_a_wrong_struct_is_refused_by_its_field(daemon, p, field, words):
    found, detail = refusal(daemon, "by_value", {"p": p, "y.out": 5})
    assert (found, words in detail) == (field, True), detail


def test_floats_for_a_byte_pointer_are_offered_reinterpret_first(daemon):
    args = {"x": np.float32([1.5, 300]), "y": {"out": 2, "dtype": "float32", "reinterpret": True}}
    _, detail = refusal(daemon, "bytes", args, items=2)
    assert detail.index("args.x.reinterpret") < detail.index("args.x.dtype")
    assert compute(daemon, "bytes", {**args, "x.reinterpret": True}, items=2).tolist() == [3, 600]


def test_a_complex_file_suits_a_pointer_to_pairs(daemon):
    z = np.complex64([1 + 2j, 3 - 4j])
    assert compute(daemon, "pairs", {"z": z, "y.out": "len(z)"}, items=2).tolist() == [2, -4]
    square = np.complex64([[1 + 2j, 3 - 4j], [5 + 6j, 7 + 8j]])
    for saved in (np.asfortranarray(square), square.astype(">c8")):
        assert compute(daemon, "pairs", {"z": saved, "y.out": 4}, items=4).tolist() == [2, -4, 6, 8]
    assert "float2" in refusal(daemon, "maybe", {"x": z, "flag": 0, "y.out": 1})[1]
    assert "complex" in daemon.form({"op": "sum", "a": z}).problem(422, "invalid")["detail"]


def test_null_true_and_false(daemon):
    assert compute(daemon, "maybe", {"x": None, "flag": True, "y.out": 1}).tolist() == [-1]
    assert compute(daemon, "maybe", {"x": [True, False], "flag": False, "y.out": 1}).tolist() == [1]
    assert refusal(daemon, "maybe", {"x": [1], "flag": None, "y.out": 1})[0] == "args.flag"


@pytest.mark.parametrize(
    ("dtype", "channels", "scale"),
    [
        ("uint8", 3, 255),
        ("uint8", 4, 255),
        ("int16", 4, 32767),
        ("float16", 4, 1),
        ("float32", 3, 1),
        ("float32", 1, 1),
    ],
)
def test_an_array_becomes_an_image(daemon, dtype, channels, scale):
    picture = np.arange(2 * 3 * channels).astype(dtype).reshape(2, 3, channels)
    seen = compute(daemon, "show", {"p": picture, "y.out": [2, 3, 4]}, IMAGES, [3, 2])
    expected = np.tile([0.0, 0, 0, 1], (2, 3, 1))
    expected[..., :channels] = picture / scale
    np.testing.assert_allclose(seen, expected, rtol=1e-6)


def test_integer_images_swap_in_steps_and_three_channels_come_back_as_three(daemon):
    picture = np.arange(18, dtype=np.uint8).reshape(2, 3, 3)
    steps = [{"times": 3, "steps": [{"kernel": "count", "global": [3, 2]}, {"swap": ["p", "q"]}]}]
    args = {"args.p.inout": picture, "args.p.normalized": False}
    args["args.q"] = {"scratch": "p.shape", "dtype": "uint8", "normalized": False}
    got = daemon.compute(op="kernel", source=IMAGES, steps=steps, **args)
    np.testing.assert_array_equal(got, picture + 3, strict=True)


@pytest.mark.parametrize(
    ("sampler", "at", "expected"),
    [
        ({}, [9, 0], 30),
        ({"address": "clamp"}, [9, 0], 0),
        ({"filter": "linear"}, [1, 0.5], 20),
        ({"normalized": True, "address": "repeat"}, [1.25, 0.5], 10),
    ],
)
def test_samplers(daemon, sampler, at, expected):
    args = {"p": [[10, 30]], "s.sampler": sampler, "at": at, "y.out": 1}
    assert compute(daemon, "sample", args, IMAGES).tolist() == [expected]


@pytest.mark.parametrize(
    ("p", "words"),
    [
        ([1, 2], "[H, W]"),
        ({"out": [2, 2, 5]}, "1 to 4 channels"),
        ({"out": [1, 2**30]}, "at most"),
        (np.zeros((2, 2)), "dtype` to float32"),
        ({"out": [2, 2], "normalized": True}, "8 or 16 bits"),
        (None, "must be an array"),
    ],
)
def test_an_image_is_checked_before_the_launch(daemon, p, words):
    field, detail = refusal(daemon, "show", {"p": p, "y.out": 16}, IMAGES)
    assert (field, words in detail) == ("args.p", True), detail


def test_other_images_than_image2d_t_are_refused_by_name(daemon):
    assert "image3d_t" in refusal(daemon, "volume", {"p": [[[1]]]}, IMAGES)[1]


@pytest.mark.pocl
def test_a_device_without_images_says_so(start):
    daemon = start(*DIRECT, env=posing("minimal"))
    assert not daemon.device()["images"]
    assert "has no images" in refusal(daemon, "show", {"p": [[1]], "y.out": 4}, IMAGES)[1]
