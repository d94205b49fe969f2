"""Binary files in and out, judged by NumPy."""

import io
import struct

import numpy as np
import pytest
from harness import DTYPES, File, npy


@pytest.fixture(autouse=True)
def _forget_array(daemon):
    yield
    daemon.delete("/v1/arrays/npy")


def through(daemon, content, query=""):
    assert daemon.put("npy", content, query).status in (200, 201)
    return daemon.get("/v1/arrays/npy?format=npy").array()


def assert_same(actual, expected):
    expected = expected.astype(expected.dtype.newbyteorder("="))
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def any_bits(dtype, shape):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(1).bytes(size), dtype).reshape(shape)


def with_header(text, values=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + values


def with_shape(shape, values=b""):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n", values)


def saved(save, *arguments, **options):
    stream = io.BytesIO()
    save(stream, *arguments, **options)
    return stream.getvalue()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", "<>")
def test_every_dtype_in_both_byte_orders(daemon, dtype, order):
    for shape in [(), (0,), (2, 3), (3, 0, 2), (70_001,)]:
        array = any_bits(np.dtype(dtype).newbyteorder(order), shape)
        assert_same(through(daemon, array), array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version(daemon, version):
    array = any_bits("float32", (4, 5))
    assert_same(through(daemon, saved(np.lib.format.write_array, array, version=version)), array)


@pytest.mark.parametrize("shape", [(2, 3), (65, 130), (3, 4, 5), (2, 1, 3, 4, 1, 35), (1, 7), (300, 200)])
@pytest.mark.parametrize("dtype", ["uint8", ">i2", "float64"])
def test_fortran_order(daemon, shape, dtype):
    array = np.asfortranarray(any_bits(dtype, shape))
    assert_same(through(daemon, array), array)


def test_bool_counts_as_uint8(daemon):
    array = np.array([0, 1, 2, 255], np.uint8).view(bool)
    assert_same(through(daemon, array), np.array([0, 1, 1, 1], np.uint8))


def test_headers_that_other_writers_make(daemon):
    content = with_header('{"shape":(2L,),"fortran_order":False,"descr":"<i2"}', b"\x01\x00\xff\xff")
    assert_same(through(daemon, content), np.array([1, -1], np.int16))


def test_what_we_write_is_what_numpy_writes_after_an_aligned_header(daemon):
    array = any_bits("int32", (3, 2))
    through(daemon, array)
    content = daemon.get("/v1/arrays/npy?format=npy").body
    assert content.endswith(array.tobytes())
    assert (len(content) - array.nbytes) % 64 == 0


GOOD = npy(np.arange(6.0))
REFUSED = {
    "cut short": (GOOD[:-1], "cut short"),
    "cut in the header": (GOOD[:30], "cut short"),
    "only the magic": (GOOD[:6], "cut short"),
    "left over": (GOOD + b"\0", "left over"),
    "two arrays": (GOOD + GOOD, "left over"),
    "objects": (npy(np.array([{}, 1], object)), "objects"),
    "strings": (npy(np.array(["a"])), "strings"),
    "bytes": (npy(np.array([b"a"])), "strings"),
    "records": (npy(np.zeros(2, [("x", "f4")])), "records"),
    "complex": (npy(np.zeros(2, complex)), "complex"),
    "dates": (npy(np.zeros(2, "datetime64[s]")), "dates"),
    "npz": (saved(np.savez, a=np.arange(3)), ".npz"),
    "a shape that overflows": (with_shape((2**40, 2**40)), "overflows"),
    "a length that overflows": (with_shape((2**64,)), "overflows"),
    "a huge shape": (with_shape((10**15,)), "cut short"),
    "endless empty rows": (with_shape((10**12, 0)), "empty rows"),
    "a negative length": (with_shape((-1,)), "shape"),
    "too many dimensions": (with_shape((1,) * 29, bytes(4)), "dimensions"),
    "no shape": (with_header("{'descr': '<f4', 'fortran_order': False}"), "shape"),
    "a later version": (b"\x93NUMPY\x04\x00" + GOOD[8:], "version"),
    "a huge header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "header"),
    "bare values": (np.arange(4.0).tobytes(), "raw=true"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause(daemon, name):
    content, cause = REFUSED[name]
    problem = daemon.form({"op": "sum", "a": File(content)}).problem(422, "invalid")
    assert problem["field"] == "a"
    assert cause in problem["detail"]
    assert cause in daemon.put("npy", content).problem(422, "invalid")["detail"]


def test_the_deepest_array_can_be_sent_back_in_the_deepest_place(daemon):
    through(daemon, np.ones((1,) * 28, np.int32))
    result = daemon.get("/v1/arrays/npy").ok()
    job = daemon.run(
        op="kernel", source="kernel void f(global int* x) {}", args={"x": {"inout": result}}, **{"global": 1}
    )
    assert job["outputs"]["x"]["data"] == result["data"]


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int64"])
def test_raw_values(daemon, dtype):
    for count in (0, 1, 50_000):
        array = any_bits(dtype, (count,))
        assert_same(through(daemon, array.tobytes(), f"?raw=true&dtype={dtype}"), array)
        assert daemon.get("/v1/arrays/npy?format=raw").body == array.tobytes()


def test_raw_options_may_come_before_or_after_the_file(daemon):
    parts = [("op", "sum"), ("a", File(np.arange(5).tobytes())), ("a.raw", True), ("a.dtype", "int64")]
    for ordered in (parts, parts[::-1]):
        assert daemon.form(ordered).ok()["result"]["data"] == 10


@pytest.mark.parametrize(
    ("content", "query", "field", "cause"),
    [
        (bytes(8), "?raw=true", "dtype", "missing"),
        (bytes(7), "?raw=true&dtype=int32", "body", "7 bytes"),
        (GOOD, "?raw=true&dtype=float64", "raw", ".npy"),
        (GOOD, "?column=x", "column", "not used"),
        (bytes(8), "?raw=true&dtype=int8&rows=2", "rows", "not used"),
    ],
    ids=range(5),
)
def test_options_that_do_not_fit_the_file(daemon, content, query, field, cause):
    problem = daemon.put("npy", content, query).problem(422, "invalid")
    assert problem["field"] == field
    assert cause in problem["detail"]
