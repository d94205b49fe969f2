"""Several columns, gaps, and what instruments write around their tables."""

import io
import json
import random
import re
from urllib.parse import urlencode

import numpy as np
import pytest
from harness import File, npy

NAN = "NaN"


@pytest.fixture(autouse=True)
def _forget_array(daemon):
    yield
    daemon.delete("/v1/arrays/table")


def put(daemon, content, **options):
    if isinstance(content, str):
        content = content.replace(" / ", "\n").encode()
    return daemon.put("table", content, "?" + urlencode(options))


def read(daemon, content, **options):
    """The upload's answer, with the array's data."""
    response = put(daemon, content, **options)
    assert response.status in (200, 201), response.body
    return {**response.json(), **daemon.get("/v1/arrays/table").json()}


def refusal(daemon, content, **options):
    return put(daemon, content, **options).problem(422, "invalid")["detail"]


LOG = "date,temp,note,rain / 01-01,1.5,dry,0 / 01-02,2.5,,3"
OVERLOAD = "date,volts,amps / 01-01,OVLD,OVLD / 01-02,2,3 / 01-03,4,5"
SCOPE = "Points,3, / Rate,1000000, / Channel,CH 1,CH 2 / Time,Volt,Volt / 0,1,7 / 1,2,8 / 2,3,9"
PANDAS = "0,1,2 / 1.5,2.5,3.5 / 4.5,5.5,6.5"
READ = [
    (LOG, {"columns": "temp,rain"}, [[1.5, 0], [2.5, 3]]),
    (LOG, {"columns": "Rain, temp"}, [[0, 1.5], [3, 2.5]]),
    (LOG, {"columns": "temp"}, [[1.5], [2.5]]),
    (LOG, {"column_indices": "3,1"}, [[0, 1.5], [3, 2.5]]),
    (LOG, {"column_indices": "[1, 3]", "rows": 1}, [[1.5, 0]]),
    ('"a,b",[c] / 1,2 / 3,4', {"columns": '["[c]", "a,b"]'}, [[2, 1], [4, 3]]),
    ("name,2023,2024 / x,1,2 / y,3,4", {"columns": "[2024, 2023]"}, [[2, 1], [4, 3]]),
    ("1;2,5;x / 3;4,5;y", {"column_indices": "1,0"}, [[2.5, 1], [4.5, 3]]),
    ("1:2 / 3:4", {"separator": ":"}, [[1, 2], [3, 4]]),
    ("1,5 / 2,5", {"separator": "comma"}, [[1, 5], [2, 5]]),
    ("1,5 / 2,5", {"separator": "semicolon"}, [1.5, 2.5]),
    ("1 000 / 2 500", {"separator": "space"}, [[1, 0], [2, 500]]),
    ("9,9,9 /  / 8 / a,b / 1,2 / 3,4", {"skip_lines": 3}, [[1, 2], [3, 4]]),
    (b'"\x00\x01\r\n[1]\r\n5\r\n6\r\n', {"skip_lines": 2}, [5, 6]),
    (PANDAS, {"skip_lines": 1}, [[1.5, 2.5, 3.5], [4.5, 5.5, 6.5]]),
    (PANDAS, {"skip_lines": 0, "column_index": 0}, [0, 1.5, 4.5]),
    (SCOPE, {"column_index": 1, "rows": 2, "skip_lines": 0}, [3, 1000000]),
    (SCOPE, {"column_index": 1, "rows": 2}, [1, 2]),
    ('name,v / a,1 / "# of items",20', {"column": "v"}, [1, 20]),
    ("X,Force,Speed,Comment / 0,1.5,7 / 1,2.5,8", {"column": "Force"}, [1.5, 2.5]),
    ("yyyy mm tmax / 2020 1 5.0 / 2020 2 7.0 Provisional", {"column": "tmax"}, [5, 7]),
    ("Data:  y  x / 1  2 / 3  4", {"column": "y"}, [1, 3]),
    ("Probe 7\0\0\0\0 / nm;I\0\0 / 400;3 / 401;4", {"column": "I"}, [3, 4]),
    ("Rate,1000 / Points,3 / 184, / 307,", {}, [184, 307]),
    ("1;2; / 3;4; / 5;6;7 / 8;9;10", {"rows": 2}, [[1, 2], [3, 4]]),
    ("P2 / 3 / 2 / 255", {"column": "P2"}, [3, 2, 255]),
    ("id,kg / a,4 / b, / c,6", {"column": "kg", "missing": "skip"}, [4, 6]),
    ("a,b / 1,? / 3,4", {"missing": "skip"}, [[3, 4]]),
    ("a,b / 1,? / ?,4", {"missing": "skip"}, []),
    ("a,b / 1,? / 3,4", {"missing": "skip", "column": "a"}, [1, 3]),
    ("[[1, null], [3, 4]]", {"missing": "skip"}, [[3, 4]]),
    ('{"data": [1, null, 3, 4], "shape": [2, 2]}', {"missing": "skip"}, [[3, 4]]),
]
READ += [
    (text, {**options, "missing": "nan"}, expected)
    for text, options, expected in [
        (OVERLOAD, {"column": "volts"}, [NAN, 2, 4]),
        (OVERLOAD, {"column_indices": "2,1"}, [[NAN, NAN], [3, 2], [5, 4]]),
        ("a,b / , / 1,2 /  / , / 3,", {}, [[NAN, NAN], [1, 2], [NAN, NAN], [3, NAN]]),
        ("a\tb / 1\t2 / \t", {}, [[1, 2], [NAN, NAN]]),
        ("a,b / OVLD,OVLD / 1,2", {}, [[NAN, NAN], [1, 2]]),
        ("a,b / low,high / 1,2", {"column": "a"}, [NAN, 1]),
        ("a b / --- *** / 1 2", {}, [[NAN, NAN], [1, 2]]),
        (", / 1, / ,2 / 3,4", {}, [[NAN, NAN], [1, NAN], [NAN, 2], [3, 4]]),
        ("t,v / s,[mV] / 1, / 2,3", {}, [[1, NAN], [2, 3]]),
        ("| a | b | / |---|---| / | 1 | | / | 2 | 3 |", {}, [[1, NAN], [2, 3]]),
        ("v /  / 1 /  / NA / 2 /  / ", {}, [NAN, 1, NAN, NAN, 2]),
        ("v / *** / 1", {}, [NAN, 1]),
        ("*** / 1", {}, [NAN, 1]),
        ("v\r\r\n1\r\r\n2\r\r\n", {}, [1, 2]),
        ("1,,3", {}, [1, NAN, 3]),
        ("[1, null]", {}, [1, NAN]),
    ]
]


@pytest.mark.parametrize(("text", "options", "expected"), READ, ids=range(len(READ)))
def test_reading(daemon, text, options, expected):
    assert read(daemon, text, **options)["data"] == expected
    if isinstance(text, str):  # a file's last bytes are read in another way
        assert read(daemon, text + "\n" * 40, **options)["data"] == expected


REFUSED = [
    (OVERLOAD, {"column": "volts"}, ["line 2", "OVLD", "missing=nan"]),
    ("id,a,b / x,OVLD,OVLD / y,1,2", {"column": "a"}, ["line 2", "missing=nan"]),
    (PANDAS, {}, ["skip_lines=1", "skip_lines=0"]),
    ("7\n" * 1001 + "100 200", {}, ["line 1002"]),
    ("7\n" * 1001 + "3,4", {}, ["Line 1002", "ambiguous"]),
    ("x / 1 / 2O", {"skip_lines": 1, "missing": "nan"}, ["line 3", "2O"]),
    ("1 / 2", {"skip_lines": 5}, ["no numbers", "skipped"]),
    ("id,kg / a,4 / b,", {"missing": "nan"}, ["'id'", "no number at all"]),
    ("a,b / 1, / 2,NA", {"missing": "skip"}, ["'b'", "no number at all"]),
    ("1;2 / 3;4 / Sum;6", {"missing": "nan"}, ["line 3", "total", "rows=2"]),
    ("a,b / 1,2 / 3", {"missing": "nan"}, ["ragged", "line 3"]),
    ("d,n / 01-01,1 / 01-02,2 / 01-03,6 / Mittel,3", {"column": "n"}, ["line 5", "total"]),
    # Between spaces, nothing tells which cell is absent or extra.
    ("Time (s) a b / 0 1 2 / 3 4 5", {"column": "a"}, ["ragged"]),
    ("city a b note / Rome 1 2 ok / New York 5 6 ok", {"column": "b"}, ["ragged", "line 3"]),
    (LOG, {"columns": "temp,rian"}, ["Did you mean 'rain'"]),
    (LOG, {"columns": "temp,Temp"}, ["twice"]),
    (LOG, {"column_indices": "1,4"}, ["at most 3"]),
    (LOG, {"column_indices": "1,-1"}, ["whole numbers"]),
    (LOG, {"columns": "[]"}, ["a list of 1"]),
    (LOG, {"columns": "temp", "column_index": 1}, ["not both"]),
    (LOG, {"missing": "0"}, ["nan or skip"]),
    (LOG, {"separator": ""}, ["semicolon"]),
    (LOG, {"shape": "2,2"}, ["not used"]),
    ("1 / NA", {"missing": "nan", "dtype": "int32"}, ["body[1] is a gap"]),
    ("[[1, 2], [3, null]]", {}, ["body[1][1] is null", "missing=nan"]),
    ("[null, null]", {"missing": "nan"}, ["no number at all"]),
    ('{"data": [[1, 2]], "columns": ["a"]}', {}, ["Name each column"]),
    (bytes(6), {"raw": "true", "dtype": "uint8", "shape": "-1,4"}, ["6 values"]),
    (bytes(6), {"raw": "true", "dtype": "uint8", "shape": "-1,-1"}, ["one may be -1"]),
    (npy(np.ones((2, 2))), {"column": "a"}, ["no names", "column_index"]),
    (npy(np.ones((2, 2))), {"column_indices": "2"}, ["at most 1"]),
]


@pytest.mark.parametrize(("text", "options", "words"), REFUSED, ids=range(len(REFUSED)))
def test_refusals_name_the_cause(daemon, text, options, words):
    detail = refusal(daemon, text, **options)
    assert all(word in detail for word in words), detail


ADVISED = [
    ("Hilltop / 40.1 105.2 1650 m / 2020 1 0 0.5 10 0 / 2020 1 1 0.6 20 0", {"column_index": 4}, [10, 20]),
    ("Rate,1000 / name,v / a,1 / b,2", {"column_index": 1}, [1, 2]),
    ("month,year / 1,2018 / t,a,b / 1,2,3 / 4,5,6", {"column_index": 1}, [2, 5]),
    ("id,kg / a,4 / b, / c,6", {"column": "kg"}, [4, NAN, 6]),
    ("id,kg / a,4 / b,heavy / c,6 / d,7", {"column": "kg"}, [4, NAN, 6, 7]),
    ("id,kg / 1,4 / 2,5 / spare,heavy / other,7", {"column": "kg"}, [4, 5, NAN, 7]),
    ("a,b / 1,2 / 3,4 / Yhteensä,6 / Keskiarvo,3", {}, [[1, 2], [3, 4]]),
    ("item,n / pen,1 / ink,2 / Total,3 / Mean,1.5", {"column": "n"}, [1, 2]),
    ("a,b / 1,2 / 3 / 4,5 / 6,7", {}, None),
    ("1,2,3 / 4,5 / 6,7,8 / 9,10,11", {}, None),
    ("v / 1 / 2* / 3", {}, None),
    ("OVLD,1 / 2,3 / 4,5", {"column_index": 0}, [NAN, 2, 4]),
    ("Site,40.1,105.2 / ann,1 / bob,2 / cy,3", {"column_index": 1}, [1, 2, 3]),
    ("item,n / pen,1 / Subtotal,1 / ink,2", {"column": "n"}, None),
]


@pytest.mark.parametrize(("text", "options", "expected"), ADVISED, ids=range(len(ADVISED)))
def test_advice_leads_to_the_right_numbers_or_is_not_given(daemon, text, options, expected):
    advice = re.search(r"\b(rows|skip_lines|missing)=(\w+)", refusal(daemon, text, **options))
    assert (advice and read(daemon, text, **options, **{advice[1]: advice[2]})["data"]) == expected


WARNED = [
    ("400,500 / 0.1,0.2 / 0.3,0.4", {"column_index": 0}, [400, 0.1, 0.3], "skip_lines=1"),
    ("host,ms / 10.0.0.1,5 / 10.0.0.2,6 / localhost,7", {"column": "ms"}, [5, 6, 7], "localhost"),
    ("nm;I / 400;3 / 401;4 / >>End of data<<", {"column": "I"}, [3, 4], "End of data"),
    ("a,b / low,high / 1,2", {"column": "a"}, [1], "Line 2"),
    ("volts / oops / 1", {}, [1], "Line 2"),
    ("Rate,1000 / Points,3 / 0,1 / 1,2 / 2,3", {"column_index": 1}, [1000, 3, 1, 2, 3], "skip_lines=2"),
    (SCOPE, {"column_index": 1}, [1, 2, 3], "skip_lines=0"),
    ("a,b / 1,2 / 3,4 / ,5", {"column": "b"}, [2, 4, 5], "no label"),
]


@pytest.mark.parametrize(("text", "options", "expected", "word"), WARNED, ids=range(len(WARNED)))
def test_a_doubt_is_told(daemon, text, options, expected, word):
    answer = read(daemon, text, **options)
    assert answer["data"] == expected
    assert answer["skipped_lines"] == text.count(" / ") + 1 - len(expected)
    (warning,) = answer["warnings"]
    assert word in warning


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "PNG"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "JPEG"),
        (b"P5\n2 1\n255\nAB", "PGM"),
        (b"P5 2 1 255 \0\1", "PGM"),
        (b"P2\n# a ramp\n2 1\n255\n7 9\n", "PGM"),
    ],
)
def test_a_picture_is_named(daemon, start, name):
    detail = refusal(daemon, start)
    assert name in detail
    assert ".npy" in detail
    assert "raw" not in detail


def test_raw_values_take_a_shape(daemon):
    values = np.arange(12, dtype="int16")
    for shape in ("-1,4", "[2, -1, 3]", "12"):
        expected = values.reshape(json.loads(f"[{shape.strip('[]')}]")).tolist()
        assert read(daemon, values.tobytes(), raw="true", dtype="int16", shape=shape)["data"] == expected


def test_columns_of_a_npy_matrix(daemon):
    matrix = np.arange(12, dtype=">f4").reshape(3, 4, order="F")
    assert read(daemon, matrix, column_index=2)["data"] == matrix[:, 2].tolist()
    assert read(daemon, matrix, column_indices="3,0")["data"] == matrix[:, [3, 0]].tolist()


@pytest.mark.parametrize("align", [False, True])
def test_columns_of_npy_records(daemon, align):
    fields = [("when", "M8[s]"), ("id", "U3"), ("n", "i1"), ("température", ">f4"), ("at", "f4", (3,))]
    fields += [("inner", [("x", "u2"), ("y", "c8")]), (("Title", "big"), "i8"), ("ok", "?")]
    records = np.zeros(3, np.dtype(fields, align=align))
    for name in ("n", "température", "big", "ok"):
        records[name] = [-1, 0, 5]
    for names in (["température", "n"], ["big", "ok", "n"], ["big", "température"]):
        expected = np.column_stack([records[name] for name in names])
        answer = read(daemon, records, columns=",".join(names))
        assert (answer["dtype"], answer["columns"]) == (expected.dtype.name, names)
        assert answer["data"] == expected.tolist()
    assert read(daemon, records, column_index=2, dtype="float16")["data"] == [-1, 0, 5]
    assert "'n', 'température', 'big', 'ok'" in refusal(daemon, records)
    assert "'at' is not one number" in refusal(daemon, records, column="at")
    assert "cut short" in refusal(daemon, npy(records)[:-1], column="n")


def test_gaps_are_counted_and_make_floats(daemon):
    answer = read(daemon, "a,b / 1,2 / , / 3,", missing="nan")
    assert (answer["dtype"], answer["missing"], answer["skipped_lines"]) == ("float64", 3, 1)
    answer = read(daemon, "a,b / 1,2 / , / 3,", missing="skip")
    assert (answer["dtype"], answer["missing"], answer["skipped_lines"]) == ("int64", 3, 3)
    assert read(daemon, "1 / 2", missing="nan")["dtype"] == "float64"
    job = daemon.run(op="nansum", a={"data": [1, None, 2], "missing": "nan"})
    assert (job["result"]["data"], job["inputs"]["a"]["missing"]) == (3, 1)


def test_two_files_cannot_both_skip_rows(daemon):
    files = {"a": File(b"1\nNA\n2\n"), "a.missing": "skip", "b": File(b"NA\n1\n2\n"), "b.missing": "skip"}
    assert "different rows" in daemon.form({"op": "dot", **files}).problem(422, "invalid")["detail"]


def test_names_go_with_an_array(daemon):
    names = ["temp", "rain"]
    assert put(daemon, LOG, columns="TEMP,rain").ok(201)["columns"] == names
    assert [a["columns"] for a in daemon.get("/v1/arrays").ok()["arrays"] if a["name"] == "table"] == [names]
    assert put(daemon, daemon.get("/v1/arrays/table").body).ok()["columns"] == names

    expressions = {"rain": 'table["rain"]', "last": "table[-1]['Temp']", "rest": "table[1:]"}
    job = daemon.run(op="eval", expr=expressions, store={"rest": "table"})
    assert job["inputs"]["table"]["columns"] == job["outputs"]["rest"]["columns"] == names
    assert [job["outputs"][name]["data"] for name in expressions] == [[0, 3], 2.5, [[2.5, 3]]]
    assert daemon.get("/v1/arrays/table").ok()["columns"] == names

    for expression, words in [
        ('table["rian"]', "Did you mean 'rain'"),
        ('table[:, ::-1]["rain"]', "no named columns"),
        ('table.T["rain"]', "no named columns"),
        ('table[:, "rain"]', "stands alone"),
    ]:
        problem = daemon.post({"op": "eval", "expr": expression}).problem(422, "invalid")
        assert words in problem["detail"]
        assert problem["diagnostics"]


def test_a_job_chooses_columns_of_its_file(daemon):
    parts = {"op": "eval", "expr": 'x["temp"]', "args.x": File(LOG.replace(" / ", "\n").encode())}
    for choice in ({"args.x.column": "temp"}, {"job": {"args": {"x": {"columns": ["rain", "temp"]}}}}):
        assert daemon.compute(**parts, **choice).tolist() == [1.5, 2.5]


@pytest.mark.parametrize("rows", [4, 9, 30, 150_000])
def test_random_gaps_against_numpy(daemon, rows):
    """The longest is read in pieces."""
    rng = random.Random(rows)
    for _ in range(1 if rows > 100 else 15):
        width, separator, end = rng.randint(2, 5), rng.choice(",;\t"), rng.choice(["\n", "\r\n"])
        values = np.random.default_rng(rng.randrange(99)).integers(-400, 400, (rows, width)) / 4
        gaps = np.random.default_rng(rng.randrange(99)).random(values.shape) < 0.3
        gaps[rng.randrange(rows)] = False
        values[gaps] = np.nan
        names = [f"c{column}" for column in range(width)]
        stream = io.StringIO()
        np.savetxt(stream, values, "%g", separator, end, separator.join(names), comments="")
        text = stream.getvalue().replace("nan", rng.choice(["", "", "NA", "?", "***"]))
        text = text.removesuffix(rng.choice(["", end]))
        picks = rng.sample(range(width), rng.randint(1, width))
        for missing, expected in [
            ("nan", values[:, picks]),
            ("skip", values[:, picks][~gaps[:, picks].any(axis=1)]),
        ]:
            answer = put(daemon, text, columns=",".join(names[pick] for pick in picks), missing=missing)
            assert answer.json().get("missing") == gaps[:, picks].sum(), (answer.body, text[:300])
            np.testing.assert_array_equal(daemon.get("/v1/arrays/table?format=npy").array(), expected)


def test_a_time_zone_among_units_does_not_make_them_the_header(daemon):
    text = "time,temp,dew / UTC,°C,°C / 06:00,1.5,2.5 / 07:00,3.5,4.5"
    assert read(daemon, text, column_indices="1,2")["columns"] == ["temp", "dew"]


def test_a_column_of_a_stored_array_is_sent_to_an_expression(daemon):
    read(daemon, "temp,wind / 1,10 / 3,30")
    refusal = daemon.form({"op": "mean", "a.array": "table", "a.column": "temp"}).problem(422, "invalid")
    assert 'mean(day["temp"])' in refusal["detail"]
    assert daemon.compute(op="eval", expr='mean(table["temp"])') == 2


@pytest.mark.parametrize(
    ("stored", "args", "advice", "mended_args"),
    [
        ("day", {}, 'day["gust"]', {}),
        ("day", {"args.t.array": "day"}, 't["gust"]', {}),
        ("day", {"args.t": File(b"Gust,rain\n1,0\n3,0")}, 't["gust"]', {}),
        ("day-1", {}, 'x["gust"]', {"job": {"args": {"x": {"array": "day-1"}}}}),
    ],
)
def test_a_column_s_bare_name_is_led_to_its_table(start, stored, args, advice, mended_args):
    daemon = start()
    daemon.put(stored, b"gust,rain\n1,0\n3,0").ok(201)
    problem = daemon.form({"op": "eval", "expr": "mean(gust)", **args}).problem(404, "not_found")
    assert f"write {advice}" in problem["detail"]
    assert daemon.compute(op="eval", expr=f"mean({advice})", **args, **mended_args) == 2
