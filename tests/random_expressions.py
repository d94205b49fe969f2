"""Seeded random expressions, shapes, views and dtypes, against NumPy.

python3 tests/random_expressions.py COUNT [--on host|DEVICE|POSE]
"""

import argparse
import ast
import json
import math
import subprocess
import tempfile
from collections import defaultdict

import judges
import numpy as np
from drivers import DIRECT, POSES, posing
from harness import BINARY, DTYPES, Daemon
from numpy_judge import Refused, as_output, is_number, judge, kind
from slice_judges import BY_AXIS

SHAPES = [(37,), (1,), (5, 8), (3, 4, 5), (7, 1, 3), (0, 3), (2, 3, 2, 4)]
LONG_SHAPES = [(9001,), (131, 67), (17, 24, 21)]  # past a whole step of every kernel
OPERATORS = ["+", "-", "*", "/"] * 2 + [
    "//",
    "%",
    "<",
    "<=",
    ">",
    ">=",
    "==",
    "!=",
    "&",
    "|",
    "^",
    "<<",
    ">>",
]
UNARY = ["abs", "sqrt", "square", "floor", "ceil", "rint", "sign", "isnan", "isfinite", "-", "~"]
NUMBERS = [
    *("0", "1", "2", "3", "-1", "-2", "7", "100", "255", "256", "-129", "70000", "2**40", "2**63"),
    *("0.5", "-0.0", "0.1", "1.5", "-2.5", "1e-40", "1e30", "1e300", "nan", "inf", "pi"),
]
REDUCTIONS = ["sum", "mean", *judges.SEARCHES]


def values_of(rng, dtype, shape):
    """Some at the edges, some of any bits, and some so small that arithmetic on them is telling."""
    n = math.prod(shape)
    edges = rng.choice(judges.edge_values(dtype), n)
    small = (rng.integers(0 if dtype[0] == "u" else -40, 40, n) / (8 if dtype[0] == "f" else 1)).astype(dtype)
    mixed = np.choose(rng.choice(3, n, p=[0.2, 0.3, 0.5]), [edges, judges.any_bits(rng, dtype, n), small])
    return (mixed if rng.random() < 0.7 else small).reshape(shape)


class Writer:
    """Grows expressions from the arrays up, and keeps those that NumPy takes."""

    def __init__(self, rng, shapes, dtypes=DTYPES):
        self.rng = rng
        self.shape = self.pick(shapes)
        self.dtypes = [self.pick(dtypes) for _ in range(2)]
        parts = [self.shape, self.shape, self.shape[::-1], self.shape[1:], (*self.shape[:-1], 1)]
        self.arrays = {
            name: values_of(rng, self.pick(self.dtypes), shape)
            for name, shape in zip("abcde", parts, strict=True)
        }
        self.refused = []

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def bound(self):
        return self.pick(["", "", self.rng.integers(-6, 7)])

    def index(self, length):
        step = self.pick(["", "", "", -1, 2, -2, 3])
        return self.pick(
            [
                f"{self.bound()}:{self.bound()}:{step}",
                ":",
                "::-1",
                f"{self.rng.integers(-length - 1, length + 1)}",
            ]
        )

    def view(self, x):
        shape = np.shape(judge(x, self.arrays))
        items = [self.index(length) for length in shape[: self.rng.integers(len(shape) + 1)]]
        items.insert(self.rng.integers(len(items) + 1), self.pick(["None", "..."]))
        lengths = [int(n) for n in self.rng.permutation(shape)]
        return self.pick(
            [
                f"({x})[{', '.join(items)}]",
                f"({x}).T",
                f"reshape({x}, {(-1, *lengths[1:])})",
                f"reshape({x}, {self.shape})",
                f"({x})[::-1]",
            ]
        )

    def by_axis(self, x):
        name, axes = self.pick(list(BY_AXIS)), np.ndim(judge(x, self.arrays))
        arguments = [
            x,
            f"axis={self.pick([None, *range(-axes, axes)])}",
            f"keepdims={self.pick([True, False])}",
        ]
        if name.endswith("quantile"):
            arguments.insert(1, self.pick(["0.3", "1", "[0.75, 0.1]"]))
        if name.endswith(("var", "std")):
            arguments.append(f"ddof={self.pick([0, 1])}")
        return f"{name}({', '.join(arguments)})"

    def candidate(self, depth):
        def part():
            return self.array(depth - 1 if self.rng.random() < 0.7 else 0)

        def any_part():
            return self.pick(NUMBERS) if self.rng.random() < 0.35 else part()

        forms = [
            (20, lambda: f"({part()}) {self.pick(OPERATORS)} ({any_part()})"),
            (4, lambda: f"({self.pick(NUMBERS)}) {self.pick(OPERATORS)} ({part()})"),
            (8, lambda: f"{self.pick(UNARY)}({part()})"),
            (4, lambda: f"{self.pick([*self.dtypes, self.pick(DTYPES)])}({part()})"),
            (3, lambda: f"{self.pick(['minimum', 'maximum'])}({part()}, {any_part()})"),
            (2, lambda: f"where({part()}, {any_part()}, {any_part()})"),
            (1, lambda: f"clip({part()}, {any_part()}, {any_part()})"),
            (2, lambda: self.power(part(), any_part())),
            (7, lambda: self.view(part())),
            (1, lambda: f"{self.pick(REDUCTIONS)}({part()})"),
            (1, lambda: self.by_axis(part())),
        ]
        weights = np.array([weight for weight, _ in forms])
        return forms[self.rng.choice(len(forms), p=weights / weights.sum())][1]()

    def power(self, base, exponent):
        whole = all(kind(judge(text, self.arrays)) in "iub" for text in (base, exponent))
        is_exact = whole and self.is_whole(base, exponent)
        return f"({base}) ** ({exponent if is_exact else self.pick([2, 0.5, -1])})"

    def is_whole(self, *texts):
        return np.result_type(*(judge(text, self.arrays) for text in texts)).kind != "f"

    def array(self, depth):
        while depth > 0:
            # Python's own printer leaves out every parenthesis that its precedence allows.
            text = ast.unparse(ast.parse(self.candidate(depth)))
            try:
                if not is_number(judge(text, self.arrays)):
                    return text
            except Refused:
                self.refused.append(text)
        return self.pick("aaabbcde")


def batches(texts, names, most_parts=80):
    """Groups expressions of one type and shape. Each group is one build, in which a number picks one."""
    alike = defaultdict(list)
    for text in texts:
        value = np.asarray(judge(text, names))
        alike[value.dtype, value.shape].append(text)
    for group in alike.values():
        batch, parts = [], 0
        for text in group:
            size = (
                sum(
                    isinstance(node, (ast.BinOp, ast.Call, ast.Compare, ast.UnaryOp))
                    for node in ast.walk(ast.parse(text))
                )
                + 3
            )
            if batch and parts + size > most_parts:
                yield batch
                batch, parts = [], 0
            batch.append(text)
            parts += size
        yield batch


def check_on_device(daemon, texts, names, **fields):
    for batch in batches(texts, names):
        joined = batch[-1]
        for number, text in reversed(list(enumerate(batch[:-1]))):
            joined = f"where(pick == {number}, {text}, {joined})"
        arguments = {f"args.{name}": value for name, value in names.items()}
        for number, text in enumerate(batch):
            result = daemon.compute(op="eval", expr=joined, **arguments, **{"args.pick": number}, **fields)
            judges.assert_same_bits(result, as_output(judge(text, names)), (text, names))


def run_on_device(daemon, count, seed, per_writer=25):
    rng = np.random.default_rng(seed)
    for first in range(0, count, per_writer):
        writer = Writer(rng, SHAPES + 3 * LONG_SHAPES)
        texts = [writer.array(rng.integers(1, 4)) for _ in range(min(per_writer, count - first))]
        check_on_device(daemon, texts, writer.arrays)


def as_json(array):
    def written(value):
        return value if math.isfinite(value) else json.dumps(value)

    return {
        "dtype": str(array.dtype),
        "shape": array.shape,
        "data": [written(value) for value in array.ravel().tolist()],
    }


class Interpreter:
    """The host's, without a daemon."""

    def __enter__(self):
        self.process = subprocess.Popen(
            [BINARY.parent / "tests/interpret"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def ask(self, expr, names):
        args = {name: value if is_number(value) else as_json(value) for name, value in names.items()}
        print(json.dumps({"op": "eval", "expr": expr, "args": args}), file=self.process.stdin, flush=True)
        return self.process.stdout.readline().rstrip("\n").split(" ", 1)

    def compute(self, expr, names):
        """The first output."""
        code, answer = self.ask(expr, names)
        assert code == "ok", (expr, names, answer)
        dtype, rest = answer.split(" ", 1)
        shape, content = rest.rsplit(" ", 1)
        return np.frombuffer(bytes.fromhex(content), dtype).reshape(json.loads(shape))

    def check(self, text, names):
        used = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
        names = {name: array for name, array in names.items() if name in used}
        try:
            right = as_output(judge(text, names))
        except Refused:
            code, answer = self.ask(text, names)
            assert code in ("invalid", "overflow"), (text, names, answer)
            return
        judges.assert_same_bits(self.compute(text, names), right, (text, names))


def run_on_host(count, seed):
    """Gives how many refusals it checked besides."""
    rng = np.random.default_rng(seed)
    refusals = 0
    with Interpreter() as interpreter:
        for _ in range(count // 10):
            writer = Writer(rng, SHAPES)
            for text in [writer.array(rng.integers(1, 5)) for _ in range(10)] + writer.refused:
                interpreter.check(text, writer.arrays)
            refusals += len(writer.refused)
    return refusals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--on", default="cpu")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.on == "host":
        print(f"{run_on_host(options.count, options.seed)} refusals, and", end=" ")
    else:
        flags, env = (DIRECT, posing(options.on)) if options.on in POSES else (("--device", options.on), {})
        with (
            tempfile.TemporaryDirectory() as cache,
            Daemon(*flags, "--timeout", 300, cache_dir=cache, env=env) as daemon,
        ):
            run_on_device(daemon, options.count, options.seed)
            daemon.delete("/v1/programs")
    print(f"{options.count} expressions on {options.on}, with no difference from NumPy {np.__version__}")


if __name__ == "__main__":
    main()
