"""Requests past every limit, for the tests of the refusals and the benchmark of their cost alike.

They are sized for a daemon with 1 GiB of memory, and written piece by piece, so the sender needs little.
"""

import functools
import json
import select
import struct
import time
from dataclasses import dataclass

from harness import BOUNDARY, Response
from wire import connect, head, receive

KIB, MIB, GIB = 2**10, 2**20, 2**30
MAX_BODY, MAX_MEMORY, MAX_TEXT, MAX_HEAD = GIB // 4, GIB // 2, 256 * MIB, 32_000
MILLION = 10**6
ARRAY = "/v1/arrays/x"
RAW = ARRAY + "?raw=true&dtype=uint8"
FORM = f"Content-Type: multipart/form-data; boundary={BOUNDARY}"
CHUNKED = "Transfer-Encoding: chunked"
FORM_END = f"\r\n--{BOUNDARY}--\r\n".encode()
STATUSES = {"malformed": 400, "too_large": 413, "invalid": 422, "build_failed": 422, "out_of_memory": 507}


@dataclass
class Repeated:
    """`unit`, many times over. Each `#######` in it becomes a serial number."""

    unit: bytes
    count: int

    def __len__(self):
        return len(self.unit) * self.count

    def __iter__(self):
        step = max(256 * KIB // len(self.unit), 1)
        for first in range(0, self.count, step):
            serials = range(first, min(first + step, self.count))
            if b"#######" in self.unit:
                yield b"".join(self.unit.replace(b"#######", b"%07d" % serial) for serial in serials)
            else:
                yield self.unit * len(serials)


def endless(unit):
    """Well past every limit."""
    return Repeated(unit, (2 * GIB - 1) // len(unit))


def sized(method, path, *body, headers=()):
    return [head(method, path, f"Content-Length: {sum(map(len, body))}", *headers), *body]


def unsized(method, path, *body, headers=()):
    """One chunk that never ends."""
    return [head(method, path, CHUNKED, *headers), b"7fffffff\r\n", *body]


def post(*body):
    return sized("POST", "/v1/jobs", *body)


def put(*body):
    return sized("PUT", ARRAY, *body)


def job(**fields):
    return post(json.dumps(fields).encode())


def part(name, filename=None):
    named = f'name="{name}"' + (f'; filename="{filename}"' if filename else "")
    return f"\r\n--{BOUNDARY}\r\nContent-Disposition: form-data; {named}\r\n\r\n".encode()


def form(*parts):
    return sized("POST", "/v1/jobs", *parts, FORM_END, headers=[FORM])


def endless_form(*parts):
    return unsized("POST", "/v1/jobs", *parts, headers=[FORM])


def npy_header(shape):
    text = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(text)) + text


def fill(n):
    return {"generate": "fill", "n": n, "value": 1}


KERNEL = {
    "op": "kernel",
    "source": "kernel void f(global char* y, local char* s) { s[0] = 1; y[0] = s[0]; }",
    "global": 1,
    "args": {"y": {"out": 1}, "s": {"local": 1}},
}


def kernel(y=None, s=None, **changes):
    args = {"y": y or KERNEL["args"]["y"], "s": s or KERNEL["args"]["s"]}
    return job(**{**KERNEL, "args": args, **changes})


def evaluate(expr, **args):
    return job(op="eval", expr=expr, args={"x": [1.5, 2.5], **args})


def steps(*listed):
    return job(op="kernel", source=KERNEL["source"], args=KERNEL["args"], steps=listed)


def loop(times, *listed, **fields):
    return {"times": times, "steps": listed, **fields}


def including(headers, **changes):
    return kernel(source='#include "0"\n' + KERNEL["source"], headers=headers, **changes)


def chain(count, includes_each):
    """Headers of which each includes the next."""
    return {str(i): f'#include "{i + 1}"\n' * includes_each for i in range(count)} | {str(count): ""}


def taking(parameter, argument):
    source = f"struct S {{ char c; }}; kernel void f({parameter} p) {{}}"
    return job(**{"op": "kernel", "source": source, "global": 1, "args": {"p": argument}})


def built(parameter):
    """So that the refusal of a `taking` waits for no build."""
    source = json.loads(taking(parameter, None)[1])["source"]
    return [job(op="kernel", source=source, build_only=True)]


def function(name="f", **changes):
    definition = {"op": "eval", "expr": "x", "args": {"x": NUMBER_INPUT}, **changes}
    return sized("PUT", f"/v1/functions/{name}", json.dumps(definition).encode())


@dataclass
class Excess:
    name: str
    request: list  # of bytes and Repeated
    code: str
    clue: str  # what the problem's detail must say
    passed_at: int = None  # the bytes that show the limit to be passed, if that takes less than all
    before: list = ()  # requests that set the scene, and must succeed


def excesses(*rows):
    return [Excess(*row) for row in rows]


SUM = b'{"op":"sum","a":'
LAUNCH = {"global": 1}
NUMBER_INPUT = {"input": {"dtype": "float32"}}
ROWS = "/v1/arrays/rows"
IMAGE = "write_only image2d_t"
HALF_TEXT = MAX_TEXT // 2 - KIB

# fmt: off
HEADS = excesses(
    ("an endless request line", [b"GET /", endless(b"a")], "too_large", "too long", MAX_HEAD),
    ("a million query parameters", [b"GET /healthz?", Repeated(b"p#######=1&", MILLION)], "too_large",
     "too long", MAX_HEAD),
    ("an endless header", [b"GET / HTTP/1.1\r\nX: ", endless(b"a")], "too_large", "too long", MAX_HEAD),
    ("a million headers", [b"GET / HTTP/1.1\r\n", Repeated(b"X#######: 1\r\n", MILLION)], "too_large",
     "too long", MAX_HEAD),
    ("endless blank lines", [endless(b"\r\n")], "too_large", "too long", MAX_HEAD),
    *[(f"Content-Length: {name}", [head("PUT", RAW, f"Content-Length: {length}"), endless(b"a")], "too_large",
       "--max-body", 0)
      for name, length in [("2^28 + 1", MAX_BODY + 1), ("2^32 + 3", 2**32 + 3), ("10^30", 10**30)]],
)

CHUNKS = excesses(
    ("an endless chunk-size line", [head("PUT", RAW, CHUNKED), b"1;", endless(b"a")], "malformed", "chunks",
     64 * KIB),
    ("long extensions without end", [head("PUT", RAW, CHUNKED), endless(b"1;" + b"a" * KIB + b"\r\n1\r\n")],
     "too_large", "extensions", 128 * KIB),
    ("an endless trailer", [head("PUT", RAW, CHUNKED), b"0\r\nX: ", endless(b"a")], "malformed", "chunks",
     64 * KIB),
    ("endless trailers", [head("PUT", RAW, CHUNKED), b"0\r\n", Repeated(b"X: 1\r\n", 10 * MILLION)],
     "too_large", "trailers", MIB),
    ("an endless chunk", unsized("PUT", RAW, endless(b"a")), "too_large", "--max-body", MAX_BODY),
)

FORMS = excesses(
    ("a million parts", form(Repeated(part("args.x#######") + b"1", MILLION)), "too_large", "parts", MIB),
    ("an endless part header", endless_form(part("a")[:-5], endless(b"a")), "malformed", "headers", 8 * KIB),
    ("a million part headers", endless_form(part("a")[:-2], Repeated(b"X: 1\r\n", MILLION)), "malformed",
     "headers", 8 * KIB),
    ("a part nested 1,000 deep", form(part("a" + ".a" * 1000), b"1"), "malformed", "deep"),
    ("an endless source", endless_form(part("source", "f.cl"), endless(b" ")), "too_large", "1 MiB", 3 * MIB),
)

JSON = excesses(
    ("lists nested a million deep", post(SUM, Repeated(b"[", MILLION)), "malformed", "deep"),
    ("objects nested a million deep", post(Repeated(b'{"a":', MILLION)), "malformed", "deep"),
    ("a million fields", post(b"{", Repeated(b'"f#######":1,', MILLION)), "too_large", "fields"),
    ("a million arguments", post(b'{"args":[', Repeated(b"{},", MILLION)), "too_large", "fields"),
    ("a million dimensions", post(SUM, b'{"data":[1],"shape":[', Repeated(b"1,", MILLION), b"1]}}"),
     "invalid", "at most"),
    ("a string of 20 MB", post(b'{"op":"', Repeated(b"a", 20 * MILLION)), "too_large", "1 MiB"),
    ("a number of 20 MB", post(SUM, b"[", Repeated(b"1", 20 * MILLION)), "too_large", "1 MiB"),
)

FILES = excesses(
    (".npy of shape (10^12,)", put(npy_header((10**12,)), b"1"), "invalid", "cut short"),
    (".npy of shape (10^12,), in chunks", unsized("PUT", ARRAY, npy_header((10**12,)), endless(b"a")),
     "out_of_memory", "--max-memory", KIB),
    (".npy of a shape that overflows", put(npy_header((2**40, 2**40))), "invalid", "overflows"),
    (".npy of 10^12 empty rows", put(npy_header((10**12, 0))), "invalid", "empty rows"),
    (".npy of a million dimensions", put(npy_header((1,) * MILLION)), "invalid", "header"),
    (".npy with an endless tail", unsized("PUT", ARRAY, npy_header((1,)), endless(b"a")), "invalid",
     "left over", KIB),
)

SIZES = excesses(
    ("a sum of 10^13", job(op="sum", a=fill(10**13)), "out_of_memory", "a.n"),
    ("a sum of 10^30", job(op="sum", a=fill(10**30)), "invalid", "whole number"),
    ("an add of 10^9", job(op="vector_add", a=fill(10**9), b=1), "out_of_memory", "--max-memory"),
    ("a verified sum of 10^10", job(op="sum", a=fill(10**10), verify=True), "out_of_memory", "--max-memory"),
    ("a stored array of 10^10", put(json.dumps(fill(10**10)).encode()), "out_of_memory", "--max-memory"),
    ("a shape of 10^18", job(op="sum", a={"data": [1], "shape": [10**9, 10**9]}), "invalid", "shape"),
    ("10^12 empty rows", job(op="sum", a={"data": [], "shape": [10**12, 0]}), "invalid", "empty rows"),
    ("inline: 10^30", job(op="sum", a=[1], inline=10**30), "invalid", "whole number"),
    ("repeat: 10^9", job(op="sum", a=[1], repeat=10**9), "invalid", "10000"),
    ("a built-in's local of 10^12", job(op="sum", a=[1], local=10**12), "invalid", "work-groups"),
    ("max_n: 10^30", job(op="benchmark", max_n=10**30), "invalid", "whole number"),
    ("global: 10^18", kernel(**{"global": 10**18}), "invalid", "work-items"),
    ("global: 2^40 cubed", kernel(**{"global": [2**40] * 3}), "invalid", "work-items"),
    ("local: 10^12", kernel(local=10**12), "invalid", "work-items"),
    ("local memory of 10^12", kernel(s={"local": 10**12}), "invalid", "local memory"),
    ("out: 10^12", kernel(y={"out": 10**12}), "out_of_memory", "args.y"),
    ("out: 600 MiB", kernel(y={"out": 600 * MIB}), "out_of_memory", "memory"),
    ("an expect of 10^10", kernel(y={"out": 1, "expect": fill(10**10)}), "invalid", "shape"),
    ("a sweep of 10^12", kernel(sweep={"defines": {name: list(range(1000)) for name in "ABCD"}}), "invalid",
     "at most 1000"),
)

EXPRESSIONS = excesses(
    ("an expression of 1 MB", evaluate("x+" * 500_000 + "x"), "invalid", "16384"),
    ("a thousand expressions of 10 kB", evaluate({f"e{i}": "x+" * 5000 + "x" for i in range(1000)}),
     "invalid", "16384"),
    *[(f"{name} nested 4,000 deep", evaluate(opening * 4000 + "x" + closing * 4000), "invalid", "64")
      for name, opening, closing in [("brackets", "(", ")"), ("signs", "-", ""), ("powers", "x**", "")]],
    ("3,000 views of a long formula",
     evaluate({"_sum": "x+" * 90 + "x", "y": "_sum" + "[1:]" * 3000}, x=fill(MILLION)), "invalid", "100000"),
    ("a thousand arrays", evaluate("x", **{f"a{i}": [1] for i in range(1000)}), "invalid", "at most 32"),
    ("an expression on 10^18 elements", evaluate("sum(a[:, None] * a)", a=fill(10**9)), "invalid", "2^44"),
    ("an expression of 5,000 dimensions", evaluate("reshape(x, (" + "1," * 5000 + "2))"), "invalid", "28"),
    ("an integer of 10^10 bits", evaluate("2**10**10"), "invalid", "bits"),
    ("a million quantiles", job(op="quantile", a=[1], q=[0] * MILLION), "invalid", "4097"),
    ("10^9 generated quantiles", evaluate("quantile(x, q)", q=fill(10**9)), "invalid", "1024"),
    ("10^12 bins", job(op="histogram", a=[1], bins=10**12), "invalid", "1048576"),
    ("10^9 generated edges", evaluate("histogram(x, bins=e)", e=fill(10**9)), "invalid", "1048576"),
    ("ddof: 10^18", job(op="var", a=[1], ddof=10**18), "invalid", "2^44"),
)

STEPS = excesses(
    ("9,000 steps", steps(*[{}] * 9000), "invalid", "256 steps"),
    ("loops nested 14 deep", steps(functools.reduce(lambda step, _: loop(1, step), range(14), LAUNCH)),
     "invalid", "4 deep"),
    ("10^18 rounds", steps(loop(10**18, LAUNCH)), "invalid", "launches"),
    ("10^28 rounds in four loops", steps(loop(10**7, loop(10**7, loop(10**7, loop(10**7, LAUNCH))))),
     "invalid", "launches"),
    ("10^13 rounds that an index counts", steps(loop(10**7, loop("i", LAUNCH), index="i")), "invalid",
     "launches"),
    ("a formula of 1 MB", kernel(**{"global": "1+" * 500_000 + "1"}), "invalid", "1024"),
    ("formulas resting on others 1,000 deep",
     kernel(args=KERNEL["args"] | {f"a{i}": f"a{(i + 1) % 1000}" for i in range(1000)}, flops="a0"),
     "invalid", "32 deep"),
)

KERNELS = excesses(
    ("headers included 2^60 times", including(chain(60, 2)), "invalid", "8 MiB"),
    ("a missing header, included 10^9 times", including(chain(20, 2) | {"20": '#include "m"\n' * 1000},
                                                        options="-Ie " * 64), "invalid", "8 MiB"),
    ("headers nested 1,000 deep", including(chain(1000, 1)), "build_failed", "too deeply", None, [kernel()]),
    ("100,000 folders of headers", kernel(options="-Ie " * 100_000), "invalid", "at most 64"),
    ("a swept define of 1 MB", kernel(sweep={"defines": {"A": ["a" * MILLION]}}), "invalid", "4096"),
    ("a struct of 9,000 fields",
     taking("struct S", {"fields": {f"s{i}": {f"f{j}": 1 for j in range(1000)} for i in range(9)}}),
     "invalid", "4096", None, built("struct S")),
    ("10^15 structs", taking("global struct S*", {"out": 10**15}), "out_of_memory", "args.p", None,
     [taking("global struct S*", {"out": 1})]),
    ("an image of 10^12 pixels", taking(IMAGE, {"out": [MILLION, MILLION]}), "invalid", "at most", None,
     built(IMAGE)),
    ("a PNG 10^7 pixels wide", [head("GET", "/v1/arrays/wide?format=png")], "invalid", "on a side", None,
     [sized("PUT", "/v1/arrays/wide?raw=true&dtype=uint8&shape=1,-1", Repeated(b"a", 10 * MILLION))]),
)

TABLES = excesses(
    ("a choice of 500,000 columns", form(part("op"), b"sum", part("a.columns"), Repeated(b"c,", 500_000),
                                         part("a", "a.csv"), b"c\n1\n"), "invalid", "65536"),
    ("an append of 10^10", sized("POST", ROWS, json.dumps(fill(10**10)).encode()), "out_of_memory",
     "--max-memory"),
    ("an append of a million columns", sized("POST", ROWS, Repeated(b"1,", MILLION), b"1\n"), "invalid",
     "to a row", None, [sized("POST", ROWS, b"[[1, 2]]")]),
    ("an append of 2^32 bytes", [head("POST", ROWS, f"Content-Length: {2**32}"), endless(b"a")], "too_large",
     "--max-body", 0),
)

FUNCTIONS = excesses(
    ("an endless definition", unsized("PUT", "/v1/functions/f", endless(b" ")), "too_large", "4 MiB",
     4 * MIB),
    ("a description of 1 MB", function(description="a" * MILLION), "invalid", "4096"),
    ("9,000 conditions", function(require=["x"] * 9000), "invalid", "32 conditions"),
    ("50,000 inputs", function(args={f"x{i}": NUMBER_INPUT for i in range(50_000)}), "too_large", "fields"),
    ("an input of 9,000 dimensions",
     function(args={"x": {"input": {"dtype": "int8", "shape": ["n"] * 9000}}}), "invalid", "28"),
    ("a call with a million inputs",
     sized("POST", "/v1/functions/g", b"{", Repeated(b'"x#######":1,', MILLION)), "too_large", "fields",
     None, [function("g")]),
)

# Too much work for the tests, so only for the benchmark.
LARGE_EXCESSES = excesses(
    ("an endless preamble", endless_form(endless(b"a")), "too_large", "--max-body", MAX_BODY),
    ("an endless line of text", unsized("PUT", ARRAY, endless(b"1")), "too_large", "256 MiB", MAX_TEXT),
    ("256 MiB of spaces", post(Repeated(b"  ", HALF_TEXT), b"{"), "too_large", "1 MiB"),
    ("256 MiB of empty lists", post(SUM, b"[", Repeated(b"[],", HALF_TEXT // 3 * 2)), "too_large", "stretch"),
    ("a word of 256 MiB", put(Repeated(b"aa", HALF_TEXT)), "invalid", "no numbers"),
    ("a numeral of 256 MiB", put(Repeated(b"11", HALF_TEXT)), "invalid", "111..."),
    ("a header of 256 MiB", put(Repeated(b"aa", HALF_TEXT), b"\n1\nx\n"), "invalid", "not a number"),
    ("16 MB of headers", including({str(i): f'#include "{i + 1}"\n' + "a;" * 500_000 for i in range(16)}),
     "invalid", "8 MiB"),
    ("a function too many", function(), "out_of_memory", "1000 functions", None,
     [function(f"f{i}") for i in range(1000)]),
    ("sanitize on 100 MiB", kernel(y={"out": 100 * MIB}, sanitize=True), "out_of_memory", "shrink", None,
     [kernel(sanitize=True)]),
    ("10^8 rounds, ten for each index", steps(loop(10**7, loop("10 + i % 2", LAUNCH), index="i")), "invalid",
     "launches"),
    ("two launches in each of 6 million rounds, and some more",
     steps(loop(6 * MILLION, LAUNCH, LAUNCH, loop("i % 100 == 0", LAUNCH), index="i")), "invalid",
     "launches"),
    ("just over 10^7 rounds, ten for each index", steps(loop(10**6, loop("10 + i % 2", LAUNCH), index="i")),
     "invalid", "launches"),
)

# These keep every limit on a request. Only once they are parsed does it show that their arrays do not fit.
TOO_MANY_NUMBERS = excesses(
    ("134 million numbers in JSON", post(SUM, b"[", Repeated(b"1,", HALF_TEXT), b"1]}"), "out_of_memory",
     "--max-memory"),
    ("134 million columns", put(Repeated(b"1,", HALF_TEXT), b"1"), "out_of_memory", "--max-memory"),
    ("134 million rows", put(Repeated(b"1\n", HALF_TEXT)), "out_of_memory", "--max-memory"),
)
# Only the last of its rounds shows it.
TOO_MANY_ROUNDS = excesses(
    ("10^7 rounds, the last with two launches",
     steps(loop(10**7, loop("1 + i // 9999999", LAUNCH), index="i")), "invalid", "launches"),
)
# fmt: on

EXCESSES = HEADS + CHUNKS + FORMS + JSON + FILES + SIZES + EXPRESSIONS + STEPS + KERNELS + TABLES + FUNCTIONS


@dataclass
class Attempt:
    response: Response
    sent: int  # bytes, before the answer came
    seconds: float  # from passing the limit to the answer


def pieces(request):
    for stretch in request:
        yield from [stretch] if isinstance(stretch, bytes) else stretch


def attempt(daemon, request, passed_at=None):
    """Sends a request until it ends or is answered."""
    with connect(daemon) as connection:
        sent, passed = 0, time.perf_counter()
        for piece in pieces(request):
            if select.select([connection], [], [], 0)[0]:
                break
            connection.sendall(piece)
            if passed_at is None or sent < passed_at:
                passed = time.perf_counter()
            sent += len(piece)
        return Attempt(receive(connection), sent, time.perf_counter() - passed)


def set_scene(daemon, excess):
    for request in excess.before:
        response = attempt(daemon, request).response
        assert response.status in (200, 201), response.body[:1000]


def check_refusal(excess, attempted):
    detail = attempted.response.problem(STATUSES[excess.code], excess.code)["detail"]
    assert excess.clue in detail and len(detail) < 1000, detail[:1000]
