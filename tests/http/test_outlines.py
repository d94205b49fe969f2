"""What the API offers for drawing and for forms: outlines, jobs by op, and a refused table's columns."""

import itertools

import numpy as np
import pytest
from harness import DTYPES

URL = "/v1/arrays/outlined"


@pytest.fixture
def outline(daemon):
    def of(array, tiles):
        assert daemon.put("outlined", array).status in (200, 201)
        return daemon.get(f"{URL}?format=npy&outline={tiles}")

    yield of
    daemon.delete(URL)


def summary(values):
    finite = values[np.isfinite(values)].astype(np.float64)
    extremes = [finite.min(), finite.max(), finite.mean()] if finite.size else [np.nan] * 3
    return [*extremes, values.size - finite.size]


def runs(length, count):
    return [slice(*ends) for ends in itertools.pairwise(i * length // count for i in range(count + 1))]


@pytest.mark.parametrize("dtype", DTYPES)
def test_runs_of_a_vector(outline, dtype):
    least = 0 if np.dtype(dtype).kind == "u" else -100
    array = np.random.default_rng(1).integers(least, 100, 1003).astype(dtype)
    expected = [summary(array[run]) for run in runs(1003, 17)]
    np.testing.assert_array_equal(outline(array, "17").array(), expected, strict=True)


@pytest.mark.parametrize(("asked", "down", "across"), [("4,3", 4, 3), ("1,7", 1, 7), ("500,500", 30, 7)])
def test_tiles_of_a_matrix_with_gaps(outline, asked, down, across):
    array = np.random.default_rng(2).choice([1.5, -2, 8, np.nan, np.inf, -np.inf], (5, 6, 7))
    rows = array.reshape(30, 7)
    expected = [[summary(rows[band, part]) for part in runs(7, across)] for band in runs(30, down)]
    np.testing.assert_array_equal(outline(array, asked).array(), expected, strict=True)


def test_extreme_arrays(outline):
    large = np.array([1.5, 1.0]) * 2.0**1023
    assert outline(large, "1").array().tolist() == [[large[1], large[0], 1.25 * 2.0**1023, 0]]
    assert outline(np.array(7.0), "9,9").array().tolist() == [[[7, 7, 7, 0]]]
    assert outline(np.zeros((3, 0)), "9,9").array().shape == (0, 0, 4)


@pytest.mark.parametrize("tiles", ["", "0", "x", "1,2,3", "-1", "513,512", "4&count=1"])
def test_a_wrong_outline_is_refused(outline, tiles):
    assert outline(np.arange(9), tiles).problem(422, "invalid")["field"] == "outline"


def test_an_output_has_an_outline_and_jobs_are_found_by_op(daemon):
    job = daemon.run(op="vector_add", a=[1, 2, 6, 3], b=1)
    assert daemon.get(job["result"]["url"] + "?outline=2").ok()["data"] == [[2, 3, 2.5, 0], [4, 7, 5.5, 0]]
    daemon.run(op="sum", a=[1])
    assert [found["id"] for found in daemon.get("/v1/jobs?op=vector_add&limit=1").ok()["jobs"]] == [job["id"]]


def test_a_refused_table_names_the_columns_that_hold_numbers(daemon):
    text = b"date,site,volts,amps\n2024-01-01,north,1.5,2\n2024-01-02,south,2.5,3\n"
    assert daemon.put("dated", text).problem(422, "invalid")["columns"] == ["volts", "amps"]
    records = np.zeros(2, [("site", "U4"), ("volts", "f4")])
    assert daemon.put("dated", records).problem(422, "invalid")["columns"] == ["volts"]
