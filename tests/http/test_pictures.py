"""format=png, read back by libpng."""

from fractions import Fraction

import numpy as np
import pytest
from harness import DTYPES
from pictures import picture

URL = "/v1/arrays/picture"


@pytest.fixture
def png(daemon):
    def stored_as_png(array, query=""):
        assert daemon.put("picture", array).status in (200, 201)
        return daemon.get(f"{URL}?format=png{query}")

    yield stored_as_png
    daemon.delete(URL)


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (5, 7, 1), (7, 5, 3), (2, 3, 4), (300, 401, 3)])
def test_uint8_is_shown_as_it_is(png, shape):
    array = np.random.default_rng(1).integers(40, 200, shape, np.uint8)
    np.testing.assert_array_equal(
        picture(png(array)), array[..., 0] if shape[2:] == (1,) else array, strict=True
    )


@pytest.mark.parametrize("dtype", sorted(set(DTYPES) - {"uint8"}))
def test_other_dtypes_are_scaled_over_their_whole_range(png, dtype):
    limits = np.finfo(dtype) if "float" in dtype else np.iinfo(dtype)
    array = (
        np.random.default_rng(2).uniform(-0.9 if limits.min else 0, 0.9, (6, 5, 3)) * float(limits.max)
    ).astype(dtype)
    array[0, 0, 0], array[1, 1, 1] = limits.min, limits.max
    values = [Fraction(value) for value in array.ravel().tolist()]
    least, greatest = min(values), max(values)
    expected = [int(255 * (value - least) / (greatest - least) + Fraction(1, 2)) for value in values]
    assert picture(png(array)).ravel().tolist() == expected


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ([np.nan, -np.inf, np.inf, 10, 11, 15], [0, 0, 255, 0, 51, 255]),
        ([7.0, 7.0, np.inf], [0, 0, 255]),
        ([np.nan, np.nan], [0, 0]),
        ([0, 5e-324, 25e-324], [0, 51, 255]),
        ([2**62, 2**62 + 1, 2**62 + 5], [0, 51, 255]),
        ([-3, -3], [0, 0]),
    ],
)
def test_the_edges_of_scaling(png, row, shown):
    assert picture(png(np.array([row]))).tolist() == [shown]


@pytest.mark.parametrize("shape", [(), (6,), (2, 3, 2), (2, 3, 5), (1, 2, 3, 4), (0, 3), (1, 1_000_001)])
def test_other_shapes_are_refused(png, shape):
    problem = png(np.zeros(shape, np.uint8)).problem(422, "invalid")
    assert problem["field"] == "format"
    assert str(list(shape)) in problem["detail"]


def test_a_picture_has_no_slices(png):
    assert "whole array" in png(np.eye(3), "&count=2").problem(422, "invalid")["detail"]


def test_a_picture_has_a_tag_of_its_own(daemon, png):
    tag = png(np.eye(3)).headers["ETag"]
    assert tag != daemon.get(URL).headers["ETag"]
    assert daemon.get(URL + "?format=png", {"If-None-Match": tag}).status == 304


def test_a_job_answers_with_a_picture(daemon):
    job = {"op": "eval", "expr": "reshape(x, (2, 3))", "args": {"x": [0, 1, 2, 3, 4, 5]}}
    answer = daemon.post(job, "?format=png")
    assert picture(answer).tolist() == [[0, 51, 102], [153, 204, 255]]
    url = daemon.get(answer.headers["Location"]).ok()["result"]["url"]
    assert daemon.get(url + "?format=png").body == answer.body


def test_a_result_that_is_no_picture_is_not_lost(daemon):
    answer = daemon.post({"op": "eval", "expr": "x + 1", "args": {"x": [1, 2]}}, "?format=png")
    answer.problem(422, "invalid")
    assert daemon.get(answer.headers["Location"]).ok()["result"]["data"] == [2, 3]
