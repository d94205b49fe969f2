"""Statistics give the same bits on hostile slices, on lesser devices, and on arrays larger than those."""

import exactness_by_axis
import numpy as np
import pytest
from contract import check_response
from drivers import DIRECT, POSES, posing
from exactness_by_axis import FUNCTIONS, ROUNDING
from harness import DTYPES, SHARED_CACHE, Daemon, patch_kernel
from judges import assert_same_bits
from numpy_judge import as_output, judge
from statistics_checks import ask, check, readings


def check_jobs(daemon, count, functions, dtypes, layouts=("rows", "columns"), **limits):
    limits |= {"functions": functions, "dtypes": dtypes, "layouts": layouts, "elements": 1500}
    device = daemon.device()["id"]
    counts, differences = exactness_by_axis.judge(daemon.port, [device], 1, range(count), **limits)
    assert not differences, "\n".join(differences[:5])
    assert all(counts[name] > 0 for name in functions), counts
    return counts


def test_hostile_float32_slices(daemon):
    counts = check_jobs(daemon, 250, FUNCTIONS + ROUNDING, ["float32"], locals_=(None,))
    assert min(counts[kind] for kind in ("ordinary", "hostile", "around a tie")) > 500


def test_hostile_float64_slices(daemon):
    check_jobs(daemon, 60, ["mean", "var", "std", "dot"], ["float64"])


def test_a_term_far_below_the_others_breaks_a_tie(daemon):
    # Without the last, their squares add up to that of 1 + 2^-24.
    terms = np.array([1, 2**-12, 2**-12, 2**-24, 2**-40], np.float32)
    random = np.random.default_rng(1)
    for length in 5 * [5, 16, 64]:
        row = random.permutation(np.pad(terms, (0, length - terms.size)))
        check(daemon, "norm(a, axis=0)", a=np.tile(row, (16, 1)).T.copy())
    check(daemon, "dot(a, b)", a=-np.array([1, 2**-24, 2**-100], np.float32), b=np.full(3, -1, np.float32))
    # For some of these the term is the last bit of a long integer, which the division leaves over.
    rows = [[4, 2**-51, (1 + 2**-52) * 2.0**-power, -(2.0**-power)] for power in range(200, 232)]
    check(daemon, "mean(a, axis=1)", a=np.array(rows))


def rows_with_one_in_doubt():
    rows = np.tile(np.array([1, 2, 3, 5], np.float32), (1000, 1))
    rows[777] = [1, 2**-24, 0, 2**-100]  # doubles lose the last term, which leaves a tie that rounds down
    return rows


def test_one_slice_that_doubles_cannot_settle_among_many_that_they_can(daemon):
    check(daemon, "sum(a, axis=1)", a=rows_with_one_in_doubt())
    check(daemon, "sum(a, axis=0)", a=rows_with_one_in_doubt().T.copy())


def test_a_device_that_doubts_a_slice_past_the_last_fails_only_that_job(tmp_path):
    broken = tmp_path / "clserve"
    sound = "place] = SEAT(uint, slice, seat)"
    patch_kernel(sound, "place] = layout->slices".ljust(len(sound)), broken)
    with Daemon(binary=broken, cache_dir=SHARED_CACHE) as daemon:
        problem = ask(daemon, "sum(a, axis=1)", a=rows_with_one_in_doubt()).problem(500, "internal")
        assert "a slice that does not exist" in problem["detail"]
        check(daemon, "sum(a, axis=1)", a=rows_with_one_in_doubt()[:777])


@pytest.mark.pocl
@pytest.mark.parametrize(
    ("pose", "dtype", "functions"),
    [
        ("discrete", "float32", ["var", "std", "nanargmin"]),
        ("mali-g610", "float64", ["nanvar", "nanstd", "median"]),
        ("adreno-830", "float32", ["norm", "histogram"]),
        ("adreno-320", "int16", ["max", "quantile"]),
        ("minimal", "float16", ["dot"]),
    ],
)
def test_hostile_slices_on_simulated_gpus(start, pose, dtype, functions):
    daemon = start(*DIRECT, "--timeout", 300, env=posing(pose))  # PoCL takes seconds to compile these
    check_jobs(daemon, 12 * len(functions), functions, [dtype])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_function_of_every_dtype(daemon, dtype):
    check_jobs(daemon, 8 * len(FUNCTIONS), FUNCTIONS, [dtype], layouts=None, locals_=(None, 6))


@pytest.mark.slow
@pytest.mark.pocl
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint64"])
@pytest.mark.parametrize("pose", [pose for pose in POSES if pose != "adreno-320"])
def test_every_function_on_simulated_gpus(start, pose, dtype):
    check_jobs(start(*DIRECT, env=posing(pose)), 4 * len(FUNCTIONS), FUNCTIONS, [dtype], locals_=(None, 6))


@pytest.mark.pocl
def test_without_64_bit_integers_the_host_steps_in_and_says_so(start):
    daemon = start(*DIRECT, env=posing("adreno-320"))
    a = readings((40, 3))
    for text in "mean(a, axis=0)", "std(a)", "norm(a, axis=1)", "dot(a, a[0])", "nanmean(a)":
        check(daemon, text, a=a)
    (warning,) = daemon.form({"op": "std", "a": a}).ok()["warnings"]
    assert "the host worked this std out" in warning
    for text in "sum(a)", "nansum(a)", "mean(a)":
        assert "needs 64-bit integers" in ask(daemon, text, a=a).problem(422, "invalid")["detail"]


# Each is larger than all of the device's memory. A row of `wide` is larger than its largest buffer.
LARGE = {"tall": readings((400_001, 3), with_nans=True), "wide": readings((3, 400_001))}


@pytest.fixture(scope="module")
def tiny():
    flags = (*DIRECT, "--timeout", 300)
    with Daemon(*flags, cache_dir=SHARED_CACHE, env=posing("minimal"), check=check_response) as daemon:
        assert daemon.device()["global_memory"] < min(array.nbytes for array in LARGE.values())
        for name, array in LARGE.items():
            daemon.put(name, array)
        yield daemon


@pytest.mark.pocl
@pytest.mark.parametrize(
    "text",
    [
        *("nanstd(tall, axis=0)", "nanstd(wide, axis=1)"),
        *("nanargmax(tall, axis=0)", "nanargmin(wide, axis=1)"),
        *("nanmedian(tall, axis=0)", "quantile(wide, [0.1, 0.9], axis=1)"),
        *("histogram(tall, range=(-2, 2))", "histogram(wide, bins=300_000, range=(-2, 2))"),
    ],
)
def test_slices_larger_than_the_device(tiny, text):
    assert_same_bits(tiny.compute(op="eval", expr=text), as_output(judge(text, LARGE)), (text, {}))


@pytest.mark.pocl
@pytest.mark.parametrize("name", ["nanargmax", "median"])
def test_more_slices_than_the_device_holds(tiny, name):
    """NumPy rounds nothing in these, and is quick."""
    right = getattr(np, name)(LARGE["wide"], axis=0)
    assert_same_bits(tiny.compute(op=name, a={"array": "wide"}, axis=0), right, (name, {}))


@pytest.mark.pocl
def test_a_variance_in_doubles_of_slices_larger_than_the_device(start):
    daemon = start(*DIRECT, env=posing("discrete", memory=LARGE["wide"].nbytes // 2))
    check(daemon, "var(a, axis=1)", a=LARGE["wide"])
