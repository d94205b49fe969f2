"""Printing, parsing and converting numbers, judged by NumPy and by exact fractions."""

import json
import random
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from harness import DTYPES

FLOATS = [dtype for dtype in DTYPES if dtype.startswith("float")]
INTEGERS = [dtype for dtype in DTYPES if dtype not in FLOATS]


@pytest.fixture(autouse=True)
def _forget_array(daemon):
    yield
    daemon.delete("/v1/arrays/numbers")


def stored(daemon, content, dtype=None):
    response = daemon.put("numbers", content, f"?dtype={dtype}" if dtype else "")
    assert response.status in (200, 201), response.body
    return daemon.get("/v1/arrays/numbers?format=npy").array()


def refusal(daemon, content, dtype):
    return daemon.put("numbers", content, f"?dtype={dtype}").problem(422, "invalid")["detail"]


def samples(dtype):
    """Every float16; of the others, random bits, and each power of two with its neighbours. No NaN."""
    bits = np.dtype(f"u{np.dtype(dtype).itemsize}")
    if bits.itemsize <= 2:
        values = np.arange(1 << 8 * bits.itemsize).astype(bits)
    else:
        values = np.frombuffer(np.random.default_rng(2).bytes(40_000), bits)
    if dtype in FLOATS:
        powers = np.arange(2 * np.finfo(dtype).maxexp).astype(bits) << bits.type(np.finfo(dtype).nmant)
        values = np.concatenate([values, powers, powers + bits.type(1), powers - bits.type(1)])
    values = values.view(dtype)
    return values[~np.isnan(values)]


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_print_as_numpy_s_shortest_digits(daemon, dtype):
    values = samples(dtype)
    values = values[np.isfinite(values)]
    stored(daemon, values)
    printed = json.loads(daemon.get("/v1/arrays/numbers").body, parse_float=Decimal)["data"]
    assert all(isinstance(number, Decimal) for number in printed)
    assert printed == [Decimal(np.format_float_scientific(value, unique=True)) for value in values]


def test_floats_are_laid_out_as_python_does(daemon):
    values = [0.1, 3.0, -0.0, 1e15, 1e16, 1e-4, 1.5e-5, 123456.789, -120.0, 5e-324, 1.7976931348623157e308]
    stored(daemon, np.array(values))
    assert daemon.get("/v1/arrays/numbers?format=csv").body.decode().split() == [
        repr(value) for value in values
    ]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", ["", "?format=csv"])
def test_what_is_printed_reads_back_the_same(daemon, dtype, form):
    values = samples(dtype)
    values = values[: len(values) // 5 * 5].reshape(-1, 5)
    stored(daemon, values)
    again = stored(daemon, daemon.get(f"/v1/arrays/numbers{form}").body, dtype if form else None)
    assert (again.dtype, again.shape, again.tobytes()) == (values.dtype, values.shape, values.tobytes())


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (0, 3), (2, 1, 2)])
def test_data_nests_like_tolist_and_can_be_sent_back(daemon, shape):
    array = np.arange(int(np.prod(shape)), dtype=np.int16).reshape(shape)
    stored(daemon, array)
    response = daemon.get("/v1/arrays/numbers")
    assert response.ok() == {"dtype": "int16", "shape": list(shape), "data": array.tolist()}
    assert stored(daemon, response.body).shape == shape


def test_special_values_are_strings(daemon):
    text = b'["NaN","Infinity","-Infinity"]'
    np.testing.assert_array_equal(stored(daemon, text), [np.nan, np.inf, -np.inf])
    assert text in daemon.get("/v1/arrays/numbers").body


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("layout", ["[{}]", "{}\n"])
def test_numerals_at_and_next_to_a_tie_round_once(daemon, dtype, layout):
    lower = np.abs(samples(dtype))[:: 7 if dtype == "float16" else 11]
    lower = lower[lower < np.finfo(dtype).max]
    upper = np.nextafter(lower, np.array(np.inf, dtype))
    even = np.where(lower.view(f"u{lower.itemsize}") % 2 == 0, lower, upper)
    with localcontext() as context:
        context.prec = 1200
        ties = [(Decimal(float(a)) + Decimal(float(b))) / 2 for a, b in zip(lower, upper, strict=True)]
        for nudge, expected in [(0, even), (Decimal("-1e-50"), lower), (Decimal("1e-50"), upper)]:
            text = ",".join(f"{tie * (1 + nudge):e}" for tie in ties)
            assert stored(daemon, layout.format(text).encode(), dtype).tobytes() == expected.tobytes()


def test_numerals_of_every_length(daemon):
    rng = random.Random(4)

    def digits(most):
        return "".join(rng.choices("0123456789", k=rng.randint(1, most)))

    def numeral():
        fraction = rng.choice(["", ".", f".{digits(9)}", f".{digits(20)}"])
        return (
            rng.choice(["", "-"])
            + digits(rng.choice([3, 9, 20]))
            + fraction
            + rng.choice(["", "", "e-3", "E+02"])
        )

    numerals = [numeral() for _ in range(20_000)]
    for separator in ("\n", "\r\n", ",", "  "):
        read = stored(daemon, (separator.join(numerals) + "\n").encode())
        assert read.tobytes() == np.array([float(text) for text in numerals]).tobytes()


def test_short_numerals_next_to_float32_ties(daemon):
    texts = [f"{(2 * odd + 1) / 2**21:.8f}" for odd in range(2**24, 2**24 + 2000)]
    texts += [
        f"{whole}.{fraction}" for whole in (8388608, 8388609) for fraction in ("5", "49999999", "50000001")
    ]
    for text, value in zip(texts, stored(daemon, "\n".join(texts * 2).encode(), "float32"), strict=False):
        neighbours = [np.nextafter(value, np.float32(towards)) for towards in (0, np.inf)]
        errors = [abs(Fraction(float(near)) - Fraction(text)) for near in (value, *neighbours)]
        assert errors[0] < min(errors[1:]) or (errors[0] == min(errors[1:]) and value.view("u4") % 2 == 0)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_to_their_limits(daemon, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    text = f"[{least},{most},{least}.0,{most}.000,{most}0e-1,1e2,0.0012e4,-0,0e999]"
    assert stored(daemon, text.encode(), dtype).tolist() == [least, most, least, most, most, 100, 12, 0, 0]
    for bad in [
        least - 1,
        most + 1,
        f"{most + 1}.0",
        1.9,
        "1e-400",
        "1e30",
        '"NaN"',
        '"Infinity"',
        f"1.{'0' * 60}1",
    ]:
        assert "body[1][0]" in refusal(daemon, f"[[0],[{bad}]{',[0]' * 20}]".encode(), dtype)


@pytest.mark.parametrize(
    ("dtype", "largest", "too_large"),
    [
        ("float16", "65519.99999999999999999", "65520"),
        ("float32", "3.4028235e38", "1e39"),
        ("float64", "1.7976931348623158e308", "-1e999"),
    ],
)
def test_a_finite_number_never_becomes_infinite(daemon, dtype, largest, too_large):
    for layout in ("[0.5,{}]", "0.5\n{}\n"):
        assert stored(daemon, layout.format(largest).encode(), dtype)[1] == np.finfo(dtype).max
        assert "body[1]" in refusal(daemon, layout.format(too_large).encode(), dtype)


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("[1,2]", "int64"),
        ("[1,2.0]", "float64"),
        ("[1e3]", "float64"),
        ('[1,"NaN"]', "float64"),
        ("[]", "float32"),
        ("1\n+2\n", "int64"),
        ("1,\t2,\t3\n", "int64"),
        ("1\n2.\n", "float64"),
    ],
)
def test_the_dtype_follows_how_numbers_are_written(daemon, text, dtype):
    assert stored(daemon, text.encode()).dtype == dtype


def test_negative_zero_keeps_its_sign(daemon):
    assert np.signbit(stored(daemon, b"[-0,-0.0,0,-1e-999]")).tolist() == [True, True, False, True]


@pytest.mark.parametrize("source", DTYPES)
@pytest.mark.parametrize("target", DTYPES)
def test_conversion_rounds_floats_and_refuses_what_does_not_fit(daemon, source, target):
    values = np.concatenate([samples(source)[::23], np.array([0, 1, 100], source)])
    with np.errstate(all="ignore"):
        expected = values.astype(target)
    if target in FLOATS:
        fits = np.isfinite(expected) == np.isfinite(values)
    else:
        limits = np.iinfo(target)
        fits = np.array(
            [limits.min <= value <= limits.max and value == int(value) for value in values.tolist()]
        )
    assert stored(daemon, values[fits], target).tobytes() == expected[fits].tobytes()
    if not fits.all():
        assert f"body[{np.argmin(fits)}]" in refusal(daemon, values, target)


@pytest.mark.parametrize(
    ("value", "dtype"), [(2.0**63, "int64"), (2.0**64, "uint64"), (np.nan, "int8"), (-0.5, "uint8")]
)
def test_conversion_just_past_a_limit(daemon, value, dtype):
    assert dtype in refusal(daemon, np.array([value]), dtype)
