"""Stored arrays and files through the Python client. The harness's own HTTP is the witness."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import clserve
import numpy as np
import pytest
from harness import DTYPES
from PIL import Image
from samples import assert_same, write

LARGE = np.arange(3 * 700 * 1000, dtype=np.int32).reshape(3, 700, 1000)
LAYOUTS = {
    "several pieces": LARGE,
    "fortran": LARGE.T,
    "strides": LARGE[::-1, :, ::2],
    "one long strided row": LARGE.reshape(-1)[::3],
    "swapped axes": LARGE.swapaxes(0, 1),
    "broadcast": np.broadcast_to(np.float32(7), (600, 600)),
    "empty": np.zeros((0, 3), np.float16),
    "no axes": np.array(2.5),
}


def stored(daemon, name):
    return daemon.get(f"/v1/arrays/{name}?format=npy").array()


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_bit_goes_there_and_back(gpu, daemon, dtype):
    array = np.frombuffer(np.random.default_rng(1).bytes(4800), dtype).reshape(-1, 3)
    gpu.arrays["a"] = array
    assert_same(stored(daemon, "a"), array)
    assert_same(gpu.arrays["a"], array)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_in_memory(gpu, layout):
    gpu.arrays["a"] = LAYOUTS[layout]
    back = gpu.arrays["a"]
    assert_same(back, LAYOUTS[layout])
    assert back.flags.writeable


def test_what_numpy_takes_for_an_array(gpu):
    for given, expected in [
        ([[1, 2]], np.array([[1, 2]])),
        (range(3), np.arange(3)),
        (np.array([1, 2], ">i2"), np.array([1, 2], np.int16)),
        (np.array([True, False]), np.array([1, 0], np.uint8)),
        (np.ma.array([1.5, 2.5]), np.array([1.5, 2.5])),
    ]:
        gpu.arrays["a"] = given
        assert_same(gpu.arrays["a"], expected)


def test_what_would_arrive_wrong_is_refused(gpu):
    masked = np.ma.array([1.0, 99.0], mask=[False, True])
    with pytest.raises(ValueError, match="filled"):
        gpu.arrays["a"] = masked
    with pytest.raises(ValueError, match="filled"):
        gpu.eval("sum(a)", a=masked)
    with pytest.raises(TypeError, match="objects"):
        gpu.arrays["a"] = [1, None]
    with pytest.raises(clserve.Problem, match="invalid"):
        gpu.arrays["a"] = np.array(["2020-01-01"], "datetime64[D]")
    assert not gpu.arrays


def test_it_is_a_mapping(gpu):
    gpu.arrays.update(b=[2], a=[1])
    assert (sorted(gpu.arrays), len(gpu.arrays)) == (["a", "b"], 2)
    assert "a" in gpu.arrays
    for name in ("c", "", "..", "a/b", "a?format=csv", "é", 3):
        assert name not in gpu.arrays
    assert gpu.arrays.get("c") is None
    assert gpu.arrays.pop("a").tolist() == [1]
    with pytest.raises(KeyError) as missing:
        del gpu.arrays["a"]
    copy = pickle.loads(pickle.dumps(missing.value))
    assert (copy.code, copy.status) == ("not_found", 404) and str(copy).startswith("not_found: ")
    gpu.arrays.clear()
    assert list(gpu.arrays) == []


def test_append_matches_columns_by_name(gpu):
    gpu.arrays.append("log", write("log.csv", "when,°C,rh\nnoon,20,50\n"), columns=["°C", "rh"])
    info = gpu.arrays.append("log", np.array([(55, 21)], [("rh", "f8"), ("°C", "f8")]))
    assert (info["shape"], info["columns"]) == ([2, 2], ["°C", "rh"])
    assert gpu.arrays["log"].tolist() == [[20, 50], [21, 55]]


def test_options_and_conditions(gpu):
    first = gpu.arrays.put(
        "a", b"v,w\n1,2\n,4\n5,6\n", column="v", missing="skip", dtype=np.int8, replace=False
    )
    assert_same(gpu.arrays["a"], np.array([1, 5], np.int8))
    gpu.arrays.put("a", b"\1\2\3\4", raw=True, dtype="uint8", shape=(2, np.int64(2)), if_match=first["etag"])
    for stale in (
        lambda: gpu.arrays.put("a", LARGE, replace=False),  # refused while it is still being sent
        lambda: gpu.arrays.put("a", [0], if_match=first["etag"]),
        lambda: gpu.arrays.append("a", [[0, 0]], if_match=first["etag"]),
        lambda: gpu.arrays.delete("a", if_match=first["etag"]),
    ):
        with pytest.raises(clserve.Problem, match="precondition_failed"):
            stale()
    assert gpu.arrays["a"].tolist() == [[1, 2], [3, 4]]


def test_threads_share_a_client(gpu):
    with ThreadPoolExecutor(4) as threads:
        sums = threads.map(lambda n: gpu.eval("sum(a)", a=np.arange(n + 2)), range(20))
    assert list(sums) == [sum(range(n + 2)) for n in range(20)]


def test_files_are_written_by_their_names(gpu):
    array = np.array([[0, 100], [200, 255]], np.uint8)
    gpu.arrays["a"] = array
    for name in ("a.NPY", "a.csv", "a.raw", "a.png", "a.bmp"):
        gpu.arrays.save("a", name)
    assert_same(np.load("a.NPY"), array)
    assert_same(np.loadtxt("a.csv", np.uint8, delimiter=","), array)
    assert Path("a.raw").read_bytes() == array.tobytes()
    for name, kind in (("a.png", "PNG"), ("a.bmp", "BMP")):
        with Image.open(name) as picture:
            assert (picture.format, np.asarray(picture).tolist()) == (kind, array.tolist())
    with pytest.raises(ValueError, match=".npy .csv"):
        gpu.arrays.save("a", "a.xlsx")


def test_pictures_are_read_as_they_look(gpu):
    colours = np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8)
    Image.fromarray(colours).convert("P").save("palette.png")
    Image.fromarray(colours).convert("CMYK").save("print.tif")
    sideways = Image.Exif()
    sideways[0x112] = 6  # to be turned clockwise
    Image.fromarray(colours).save("camera.PNG", exif=sideways)
    deep = np.array([[1, 60_000]], np.uint16)
    Image.fromarray(deep).save("deep.png")
    Image.fromarray(np.array([[True, False]])).save("bits.png")
    Image.new("LA", (1, 1), (7, 9)).save("veil.png")
    for name, expected in {
        "palette.png": colours,
        "print.tif": colours,
        "camera.PNG": np.rot90(colours, -1),
        "deep.png": deep,
        "bits.png": np.array([[255, 0]], np.uint8),
        "veil.png": np.array([[[7, 7, 7, 9]]], np.uint8),
    }.items():
        gpu.arrays["a"] = Path(name)
        assert_same(gpu.arrays["a"], expected)
    Image.new("L", (1, 1)).save("stack.tif", save_all=True, append_images=[Image.new("L", (1, 1), 9)])
    with pytest.raises(ValueError, match="several pictures"):
        gpu.arrays["a"] = Path("stack.tif")


def test_only_pictures_need_pillow(gpu, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    gpu.arrays["a"] = [[1, 2]]
    gpu.arrays.save("a", "a.png")
    with pytest.raises(ImportError, match="pip install Pillow"):
        gpu.arrays["b"] = Path("a.png")
