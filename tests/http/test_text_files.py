"""Numbers in rows and columns, as people and their programs save them."""

import csv
import io
import json
import random
from urllib.parse import urlencode

import numpy as np
import pytest
from harness import File


@pytest.fixture(autouse=True)
def _forget_array(daemon):
    yield
    daemon.delete("/v1/arrays/text")


def put(daemon, text, options):
    return daemon.put("text", text if isinstance(text, bytes) else text.encode(), "?" + urlencode(options))


def and_padded(text):
    """A file's last bytes are read with more care and less speed, so a short file must pass both ways."""
    return [text] if isinstance(text, bytes) or len(text) > 200 else [text, text + "\n" * 40]


def read(daemon, text, **options):
    results = []
    for content in and_padded(text):
        response = put(daemon, content, options)
        assert response.status in (200, 201), (text[:300], response.body)
        results.append(daemon.get("/v1/arrays/text").body)
    assert results[0] == results[-1]
    return json.loads(results[0])["data"]


def savetxt(values, **options):
    stream = io.StringIO()
    np.savetxt(stream, values, **options)
    return stream.getvalue()


MATRIX = [[0.5, 1000.0], [1.0, -2.25], [1.5, 3.0]]
CLEAN = "time,volts\n0.5,1000\n1,-2.25\n1.5,3\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "UTF-16": ("\ufeff" + CLEAN.replace(",", "\t")).encode("utf-16-le"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Latin-1": CLEAN.replace("time", "durée").encode("latin-1"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons and decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "quoted decimal commas": 'time,volts\n"0,5",1000\n1,"-2,25"\n"1,5",3\n',
    "Excel's sep line": "sep=;\r\n" + GERMAN,
    "aligned": "  time    volts\n   0.5  1000.00\n   1.0    -2.25  \n   1.5     3.00\n",
    "aligned names with spaces": "Time (s)  volts\n--------  -----\n0.5    1000\n1     -2.25\n1.5       3\n",
    "padded": CLEAN.replace(",", " , "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "no-break spaces": CLEAN.replace(",", "\u00a0,\u00a0"),
    "quoted": '"time","volts"\n"0.5","1000"\n"1","-2.25"\n"1.5","3"\n',
    "a name on two lines": CLEAN.replace("time", '"time,\n""local"""'),
    "title": "Bench 4, second run\nMeasured on 2024-05-01\n\n" + CLEAN,
    "padded title": "Bench 4;\n;\n" + GERMAN,
    "title that is a column's name": "Volts\n" + CLEAN,
    "title with a stray quote": '"Bench 4\n' + CLEAN,
    "preamble": "Device,Scope,A\nRate,1000,Hz\n\n" + CLEAN,
    "units": CLEAN.replace("volts\n", "volts\ns,V\n"),
    "one unit": CLEAN.replace("volts\n", "volts\n,[mV]\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n , \n"),
    "comments": "# made by hand, 1, 2\n" + CLEAN.replace("\n1,", "\n# paused\n#\n1,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": "time,volts\n0.5,1000,\n1,-2.25,,\n1.5,3\n",
    "an empty first column": ",,\n,time,volts\n,0.5,1000\n,1,-2.25\n,1.5,3\n",
    "savetxt": savetxt(MATRIX, header="time volts"),
    "savetxt with commas": savetxt(MATRIX, header="time,volts", delimiter=",", footer="end"),
    "other spellings": "time,volts\n.5,1E3\n+1,\u22122.25\n0.15D+01,3.\n",
    "thousands": 'time,volts\n0.5,"1,000.00"\n1,-2.25\n1.5,3\n',
    "German thousands": GERMAN.replace("1000", "1.000,00"),
    "French thousands": GERMAN.replace("1000", "1\u202f000"),
    "Swiss thousands": CLEAN.replace("1000", "1'000"),
    "pandas' index": ",time,volts\n0,0.5,1000\n1,1,-2.25\n2,1.5,3\n",
    "R's row names": '"","time","volts"\n"1",0.5,1000\n"2",1,-2.25\n"3",1.5,3\n',
    "Markdown": "| time | volts |\n|---|---|\n| 0.5 | 1000 |\n| 1 | -2.25 |\n| 1.5 | 3 |\n",
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_the_same_as_the_clean_file(daemon, name):
    assert read(daemon, SAME_AS_CLEAN[name]) == MATRIX
    assert read(daemon, SAME_AS_CLEAN[name], column=" VOLTS ") == [row[1] for row in MATRIX]


DATED = "date,volts,note\n2024-01-01,1.5,fine\n2024-01-02,2.5,\n"
READ = [
    ("1\n2\n3", {}, [1, 2, 3]),
    ("1,2,3\n", {}, [1, 2, 3]),
    ("1 2 3", {}, [1, 2, 3]),
    ("7", {}, [7]),
    ("1,\n2,\n", {}, [1, 2]),
    ("Second run\nProbe 1\n1\n2\n", {}, [1, 2]),
    ("nan\ninf\n-Infinity\nNaN\n", {}, ["NaN", "Infinity", "-Infinity", "NaN"]),
    ("9007199254740993\n-9223372036854775808\n", {}, [2**53 + 1, -(2**63)]),
    ("100,200,300\n400,500,600\n", {}, [[100, 200, 300], [400, 500, 600]]),
    ("100 200\n300 400\n", {}, [[100, 200], [300, 400]]),
    ("1,5\n2,5\n", {"decimal": ","}, [1.5, 2.5]),
    ("1,5\n2,5\n", {"decimal": "."}, [[1, 5], [2, 5]]),
    ("1,5\n2,5\n", {"column_index": 1}, [5, 5]),
    ("1,5\n2.5,5\n", {}, [[1, 5], [2.5, 5]]),
    ("volts\n1,5\n2\n", {}, [1.5, 2]),
    ("Volts, peak\n1,5\n2,5\n", {"column": "volts, peak"}, [1.5, 2.5]),
    ("x,y\n1,5\n2,5\n", {}, [[1, 5], [2, 5]]),
    ("# x,y\n1,5\n2,5\n", {}, [[1, 5], [2, 5]]),
    ('"1,234"\n', {"thousands": ","}, [1234]),
    ('"1,234"\n', {"decimal": ","}, [1.234]),
    ('"1,234"\n', {"decimal": "."}, [1234]),
    ("1,234\n12\n", {"thousands": ","}, [1234, 12]),
    ("1.234\n12\n", {"thousands": "."}, [1234, 12]),
    ("1 234,5\n12\n", {"thousands": " ", "decimal": ","}, [1234.5, 12]),
    ("1 234\n5 678\n", {"thousands": " "}, [1234, 5678]),
    ("price\n1,234.50\n12.00\n", {}, [1234.5, 12]),
    ("1.234;2\n1.234,5;3\n", {}, [[1234, 2], [1234.5, 3]]),
    ("1,234;2,345\n", {}, [1.234, 2.345]),
    ("1,;2,5\n3,5;4,\n", {"decimal": ","}, [[1, 2.5], [3.5, 4]]),
    ("t;U\n01,;5.000,25\n+1;2\n", {}, [[1, 5000.25], [1, 2]]),
    ("1.234;2.345\n", {}, [1.234, 2.345]),
    (DATED, {"column": "volts"}, [1.5, 2.5]),
    (DATED, {"column_index": 1}, [1.5, 2.5]),
    ("01.02.2024 10:00;1,5\n02.02.2024 10:00;2\n", {"column_index": 1}, [1.5, 2]),
    ("Room 101 A;3\nRoom 102 B;4\n", {"column_index": 1}, [3, 4]),
    ("[12:00:01] 5\n[12:00:02] 6\n", {"column_index": 1}, [5, 6]),
    ('name,n\n"Doe, J\n3,4",1\nRoe,2\n', {"column": "n"}, [1, 2]),
    ("op,us\nsum,1\nmean,2\nmin,3\n", {"column": "us"}, [1, 2, 3]),
    ("name,2023,2024\nx,1,2\ny,3,4\n", {"column": "2024"}, [2, 4]),
    ("t,T\n1,2\n", {"column": "T"}, [2]),
    ("n,Température\n1,2\n", {"column": "TEMPÉRATURE"}, [2]),
    ("a,b\n#N/A,1\n,2\n", {"column": "b"}, [1, 2]),
    (",0,1\n0,5,6\n1,7,8\n", {}, [[5, 6], [7, 8]]),
    ("item,cost\npen,1\nink,2\nTotal,3\n", {"column": "cost", "rows": 2}, [1, 2]),
    ("1\n2\nTotal\n", {"rows": 2}, [1, 2]),
    ("1\n2\n", {"rows": 9}, [1, 2]),
    ("[Data]\n1\n2\n", {}, [1, 2]),
    ("\ufeff [[1, 2],\r\n [3, 4]]\r\n", {}, [[1, 2], [3, 4]]),
    ("[1, 2]".encode("utf-16"), {}, [1, 2]),
]


@pytest.mark.parametrize(("text", "options", "expected"), READ, ids=range(len(READ)))
def test_reading(daemon, text, options, expected):
    assert read(daemon, text, **options) == expected


REFUSED = [
    ("1,5\n2,5\n", {}, ["ambiguous", "decimal=,"]),
    ("Readings\n\n1,5\n2,5\n", {}, ["ambiguous"]),
    ("1\n2\n3,5\n", {}, ["Line 3", "ambiguous"]),
    ("1,000,000\n2,500,000\n", {}, ["ambiguous", "thousands=,"]),
    ("1 000\n2 500\n", {}, ["ambiguous", "thousands"]),
    ('"1,234"\n', {}, ["'1,234'", "thousands=,", "decimal=,"]),
    ('a,b\n2.5,"1,234"\n', {}, ["Line 2", "thousands=,"]),
    ("1,5;1.234\n", {}, ["'1.234'", "thousands=."]),
    ("1,5;2\n2.5;3\n", {}, ["line 2", "'2.5'", "decimal"]),
    ('"12,34,5"\n1\n', {}, ["line 1", "not a number"]),
    ("1,2,3\n4,5\n", {}, ["ragged", "line 2"]),
    ("1 2\n3 4 5\n", {}, ["ragged", "line 2"]),
    ("5\n1.5,2,3\n4,5,6\n", {}, ["ragged", "line 2"]),
    ("x,y\n1,5,2,5\n", {}, ["ragged", "line 2"]),
    ("x,y\n1,2\n3\n", {"column": "x"}, ["ragged", "line 3"]),
    ("1,2,3\n4,,6\n", {}, ["line 2", "empty"]),
    ("1\t\t3\n4\t\t6\n", {}, ["line 1", "empty"]),
    ("a,b,c\n1,2,\n3,4,\n", {}, ["line 2", "empty", "'c'"]),
    (",5,6\n7,8,9\n", {}, ["line 1", "empty"]),
    ('x\n1\n""\n2\n', {}, ["line 3", "empty"]),
    ("x\n1\n#N/A\n2\n", {}, ["line 3", "#N/A"]),
    ("x\r\n1\r\n\r\n12%\r\n", {}, ["line 4", "12%"]),
    ("1\n2\nTotal\n", {}, ["line 3", "rows=2"]),
    ("a,b\n1,2\n3,4\nTotal,6\n", {}, ["line 4", "Total", "rows=2"]),
    ("item,cost\npen,1\nink,2\nTotal:,3\n", {"column": "cost"}, ["line 4", "Total", "rows=2"]),
    ("item,cost\npen,1\nSubtotal,1\nink,2\n", {"column": "cost"}, ["line 3", "Subtotal"]),
    ("item,cost\npen,1\nink,2\nSum,3\nMean,1.5\n", {"column": "cost"}, ["line 4", "rows=2"]),
    ("day,n\n2024-01-01,1\n2024-01-02,2\nYhteensä,3\n", {"column": "n"}, ["line 4", "rows=2"]),
    ("day,n\n2024-01-01,1\n2024-01-02,2\n,3\n", {"column": "n"}, ["line 4", "rows=2"]),
    # A bad cell in the first row of data must not make that row pass for a header.
    ("#N/A\n1\n2\n", {}, ["line 1", "#N/A"]),
    ("1O\n2\n3\n", {}, ["line 1", "1O"]),
    ("volts\nabout 1.5\n3\n", {}, ["line 2", "about 1.5"]),
    ("volts\n\uff11\uff12\n3\n", {}, ["line 2", "not a number"]),
    ("1,oops,3\n4,5,6\n", {}, ["line 1", "oops"]),
    ("x,y\n1,oops\n4,5\n", {}, ["line 2", "oops"]),
    ("x,y\n#N/A,#DIV/0!\n4,5\n", {}, ["line 2", "#N/A"]),
    ("x\noops\n1\n", {"column": "x"}, ["line 2", "oops"]),
    ("day,n\n2024-01-01,oops\n2024-01-02,2\n", {"column": "n"}, ["line 2", "oops"]),
    ("day,n\n2024-01-01,\n2024-01-02,2\n", {"column_index": 1}, ["line 2", "empty"]),
    ("name,n\nann,oops\nbob,2\n", {"column_index": 1}, ["line 2", "oops"]),
    ("name,n\nann,\nbob,2\n", {"column": "n"}, ["line 2", "empty"]),
    ("ann,\nbob,2\n", {"column_index": 1}, ["line 1", "empty"]),
    (DATED, {}, ["line 2", "2024-01-01", "set column", "'volts'"]),
    (DATED, {"column": "vlots"}, ["Did you mean 'volts'"]),
    (DATED, {"column": "date"}, ["line 2", "not a number"]),
    (DATED, {"column_index": 3}, ["at most 2"]),
    ("v,v\n1,2\n", {"column": "v"}, ["more than one", "column_index=1"]),
    ("1,2,3\n4,5,6\n", {"column": "1"}, ["column_index"]),
    (",x\n3,1\n9,2\n", {}, ["index"]),
    ("", {}, ["no numbers"]),
    ("time,volts\n", {}, ["no numbers"]),
    ("1\n2\n".encode("utf-16-le"), {}, ["UTF-8"]),
    ("1\n2\n".encode("utf-16")[:-1], {}, ["UTF-16"]),
    (CLEAN, {"column": "time", "column_index": 0}, ["not both"]),
    (CLEAN, {"decimal": ";"}, ["a point or a comma"]),
    (CLEAN, {"decimal": ",", "thousands": ","}, ["different"]),
    (CLEAN, {"rows": 0}, ["'rows'"]),
    (CLEAN, {"colum": "time"}, ["Did you mean 'column'"]),
    ("[1, 2]", {"rows": 1}, ["not used"]),
]


@pytest.mark.parametrize(("text", "options", "words"), REFUSED, ids=range(len(REFUSED)))
def test_refusals_name_the_cause(daemon, text, options, words):
    for content in and_padded(text):
        detail = put(daemon, content, options).problem(422, "invalid")["detail"]
        assert all(word in detail for word in words), detail


def test_a_job_shows_how_its_file_was_read(daemon):
    content = File(("Bench 4\n\n" + CLEAN.replace("volts", "Volts") + "# end\n").encode())
    for parts in (
        [("a.column", "volts"), ("a", content)],
        [("a", content), ("job", {"a": {"column": "volts"}})],
    ):
        job = daemon.form([*parts, ("op", "sum")]).ok()
        assert job["inputs"]["a"] == {"dtype": "float64", "shape": [3], "column": "Volts", "skipped_lines": 4}
        assert job["result"]["data"] == 1000.75


def test_a_job_s_messages_name_its_own_fields(daemon):
    problem = daemon.form({"op": "sum", "a": File(b"1,5\n2,5\n")}).problem(422, "invalid")
    assert problem["field"] == "a"
    assert "a.decimal=," in problem["detail"]


def test_text_that_lost_its_line_ends_to_curl_is_refused(daemon):
    form_typed = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "-T" in daemon.put("text", b"123", headers=form_typed).problem(422, "invalid")["detail"]
    for content in (b"1\n2\n", b"[1,2]", b'{"generate":"range","n":2}', np.arange(2)):
        assert daemon.put("text", content, headers=form_typed).json()["shape"] == [2]


def test_long_rows_and_many_rows(daemon):
    values = list(range(100_000))
    assert read(daemon, ",".join(map(str, values))) == values
    lines = "\n".join(map(str, values))
    assert read(daemon, lines) == values
    assert "line 100001" in put(daemon, lines + "\nx", {}).problem(422, "invalid")["detail"]


def test_a_file_that_is_read_in_pieces(daemon):
    count = 200_000
    rows = [f"2024-01-01,{row}\r\n" for row in range(count)]

    def send(changes, end="", **options):
        text = "day,n\r\n\r\n" + "".join(changes.get(index, row) for index, row in enumerate(rows)) + end
        return put(daemon, text, {"column": "n", **options})

    def fault(*arguments, **options):
        return send(*arguments, **options).problem(422, "invalid")["detail"]

    assert send({count - 9: "# paused\r\n2024-01-01,0.5\r\n"}).status == 201
    expected = np.arange(count, dtype=float)
    expected[-9] = 0.5
    np.testing.assert_array_equal(daemon.get("/v1/arrays/text?format=npy").array(), expected)
    assert send({}, rows=10).ok()["shape"] == [10]

    late = fault({150_000: "2024-01-01,x\r\n"})
    assert "line 150003" in late
    assert "rows=" not in late
    assert "line 90003" in fault({90_000: "2024-01-01,x\r\n", 110_000: "2024-01-01,y\r\n"})
    assert f"rows={count}" in fault({}, "Sum,1\r\n")
    assert f"line {count + 3}" in fault({}, "Sum,1" + "\n" * 5_000_000)
    assert "body[150000]" in fault({150_000: "2024-01-01,-1\r\n"}, dtype="uint32")
    assert "body[65536]" in fault({}, dtype="uint16")


def test_random_tables_as_python_s_csv_module_writes_them(daemon):
    rng = random.Random(3)
    for _ in range(80):
        width, height = rng.randint(2, 5), rng.randint(2, 6)
        values = [
            [round(rng.uniform(-5000, 5000), rng.choice([1, 2, 4])) for _ in range(width)]
            for _ in range(height)
        ]
        separator, decimal = rng.choice(",;\t|"), rng.choice(".,")
        labels = rng.choice([None, "2024-01-0{}", 'probe {}, "left"', "a;b|c\n{}"])
        stream = io.StringIO()
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(
            stream, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])
        )
        writer.writerows(rng.choice([[], [["Report 2024"], []], [["Report"] + [""] * (width - 1)]]))
        writer.writerow(["label"] * bool(labels) + [f"Probe {column}" for column in range(width)])
        for number, row in enumerate(values):
            writer.writerow(
                ([labels.format(number)] if labels else [])
                + [str(value).replace(".", decimal) for value in row]
            )
        text, column = stream.getvalue(), rng.randrange(width)
        expected = [row[column] for row in values]
        assert read(daemon, text, column=f"probe {column}") == expected, text
        assert read(daemon, text, column_index=column + bool(labels)) == expected, text
        if not labels:
            assert read(daemon, text) == values, text
