"""Every built-in kernel under Oclgrind, which looks for races, stray accesses and wrong calls.

Oclgrind is a CPU to clserve. Behind the test driver it is a GPU, and the driver records what is launched.
"""

import contextlib
import itertools
import re
import shutil
from dataclasses import dataclass

import numpy as np
import pytest
from drivers import DIRECT, OCLGRIND, posing
from harness import DTYPES, ROOT, Daemon
from judges import FLOATS, SEARCHES, any_bits, assert_same_bits, check, edge_values, floats_between
from numpy_judge import Refused, as_output, judge
from random_expressions import OPERATORS, UNARY, Writer, values_of
from tuning_files import write_winners

pytestmark = pytest.mark.pocl

OPS = ["vector_add", "sum", "mean", *SEARCHES]
BOTH = [pytest.param("", id="cpu"), pytest.param("discrete", id="gpu")]
INTEGERS = ["int8", "uint16", "int32", "uint64"]  # those of one size share their programs
LOCALS = {"float16": 33, "float32": 19, "float64": 7, "int8": 3, "uint16": 6, "int32": 17, "uint64": 1}
# A device that uses none of its own floats, and so has other programs for them.
ON_THE_BITS = "minimal"
OF_STATISTICS = [
    *(f"skeletons/{name}.cl" for name in ("seats", "step", "settings", "by_axis", "pick", "count")),
    *("reducers/moments*.cl", "reducers/extreme_by_axis.cl", "reducers/small_state.cl"),
    *("math/long_number.cl", "generators/zeros.cl"),
]


@dataclass
class Launch:
    kernel: str
    defines: dict
    source: str


@contextlib.contextmanager
def simulator(folder, pose, optimised=True):
    """A daemon under Oclgrind, which must have nothing to report after any job."""
    (folder / "launches").mkdir(exist_ok=True)
    shutil.rmtree(folder / "cache/programs", ignore_errors=True)  # a loaded program has no source to record
    findings = folder / "findings"
    env = posing(pose, wraps=OCLGRIND, launches=folder / "launches") | {
        "OCLGRIND_CHECK_API": 1,
        "OCLGRIND_DATA_RACES": 1,
        "OCLGRIND_UNIFORM_WRITES": 1,
        "OCLGRIND_LOCAL_MEM_SIZE": 48 << 10,
        "OCLGRIND_COMPUTE_UNITS": 8,
        "OCLGRIND_NUM_THREADS": 1,
        # Optimised, an integer sum's carry comes from comparing vectors, and Oclgrind 21.10 makes it 255.
        # It also crashes on the note that its compiler leaves where it inlines a returned struct.
        "OCLGRIND_BUILD_OPTIONS": None if optimised else "-cl-opt-disable -Dalways_inline=",
        "OCLGRIND_MAX_ERRORS": 5,
        "OCLGRIND_LOG": findings,
    }

    def check_findings(*_):
        found = findings.read_text()  # its exit status does not tell
        assert not found, found[:3000]

    with Daemon(
        *DIRECT, "--timeout", 300, cache_dir=folder / "cache", env=env, check=check_findings
    ) as daemon:
        device = daemon.device()
        assert device["driver_version"].startswith("Oclgrind")
        assert device["type"] == ("gpu" if pose else "cpu")
        yield daemon
        assert daemon.device()["restarts"] == 0  # a new worker would begin the log anew
    assert "Oclgrind - " not in daemon.log()  # where it reports wrong calls


def launches_in(folder):
    for record in (folder / "launches").iterdir():
        kernel, options, source = record.read_text().split("\n", 2)
        yield Launch(kernel, dict(re.findall(r"-D (\w+)=?(\w*)", options)), source)


def assert_launched(folder, *patterns, but=()):
    """Each of these files of kernels/ was part of a launch, and each of its kernels has run."""
    launches = list(launches_in(folder))
    for pattern in patterns:
        files = [file for file in (ROOT / "kernels").glob(pattern) if not any(map(file.match, but))]
        assert files, pattern
        for file in files:
            text = file.read_text()
            kernels = {launch.kernel for launch in launches if text in launch.source}
            assert kernels and kernels >= set(re.findall(r"(?i)\bkernel void (\w+)", text)), file.name


def varied(rng, dtype, n):
    """Floats take an exact sum's quick path and its slow one, and some lie outside its window."""
    if dtype not in FLOATS:
        return any_bits(rng, dtype, n) >> np.dtype(dtype).type(20 if dtype.endswith("64") else 0)
    top = (1 << np.finfo(dtype).nexp) - 2
    values = floats_between(rng, dtype, n, top // 2 - 12, top // 2)
    values[n // 3 : n // 3 + 9] = floats_between(rng, dtype, 9, 0, top * 3 // 4)[: n - n // 3]
    return values


def run_programs(daemon, dtype, n, ops=OPS, **fields):
    """Each program that these ops have for a dtype."""
    rng = np.random.default_rng(n)
    a = varied(rng, dtype, n)
    for op in ops:
        if op == "vector_add":
            b = np.concatenate([edge_values(dtype), any_bits(rng, dtype, n)])[:n]
            check(daemon, op, a, b, **fields)
            check(daemon, op, b, np.array(3, dtype), **fields)
        else:
            check(daemon, op, a, **fields)
    if "sum" in ops and dtype in FLOATS:
        a[n // 2] = -np.inf  # which makes its work-item look through its share again
        check(daemon, "sum", a, **fields)
        check(daemon, "sum", rng.integers(-3, 4, n).astype(dtype), exact=False, **fields)


def run_generators(daemon, dtype, **fields):
    for generator in ({"generate": "random"}, {"generate": "range"}, {"generate": "fill", "value": 7}):
        job = daemon.run(op="vector_add", a={**generator, "n": 101}, b=0, dtype=dtype, verify=True, **fields)
        assert job["verification"]["passed"], (generator, dtype)


def count_in(size, dtype):
    """Elements that fill so many bytes, and leave a tail."""
    return size // np.dtype(dtype).itemsize + 37


def run_merge(daemon, dtype):
    """Just enough groups that their results, past 64 KiB, are merged on the device."""
    groups = {"float32": 683, "float64": 119}[dtype]
    step = {"float32": 192, "float64": 64}[dtype] if daemon.device()["type"] == "gpu" else 65536
    a = np.zeros(count_in(groups * step, dtype), dtype)
    some = a[:: step // 64]
    some[:] = floats_between(np.random.default_rng(1), dtype, some.size, 100, 103)
    check(daemon, "sum", a, local=1)


@pytest.mark.parametrize("pose", BOTH)
def test_every_kernel_in_its_default_shape(tmp_path, pose):
    for dtypes in (FLOATS, INTEGERS):
        with simulator(tmp_path, pose, dtypes == FLOATS) as daemon:
            for dtype in dtypes:
                local = LOCALS[dtype]
                run_programs(
                    daemon, dtype, count_in(2 * local * 192 if pose else 3 * 2048, dtype), local=local
                )
                run_programs(daemon, dtype, 3, local=local)
                run_generators(daemon, dtype, local=local)
    with simulator(tmp_path, pose) as daemon:
        for dtype in ("float32", "float64"):
            # Several groups; and one so large that only some of its work-items get local memory.
            run_programs(daemon, dtype, count_in(65536, dtype), ["sum", "argmin"])
            run_programs(daemon, dtype, 3001, ["mean", "argmin"], local=1000)
        run_merge(daemon, "float64")
        if pose:  # a CPU's 683 groups would cost Oclgrind 7 GB
            run_merge(daemon, "float32")

    assert_launched(tmp_path, "*.cl", "*/*.cl", but=["math/*", *OF_STATISTICS])  # which other tests reach
    accesses = {launch.defines.get("CONTIGUOUS") for launch in launches_in(tmp_path)}
    assert accesses == {None, "0" if pose else "1"}


def test_floats_that_are_added_on_their_bits(tmp_path):
    with simulator(tmp_path, ON_THE_BITS) as daemon:
        for dtype in FLOATS:
            run_programs(daemon, dtype, 1201, ["vector_add", "sum"], local=19)
    assert not any("#define NATIVE_FLOATS 1" in launch.source for launch in launches_in(tmp_path))
    assert_launched(tmp_path, "math/add.cl")


def check_expression(daemon, text, names, **fields):
    """Only exact sums have a judge, so an inexact one must not need to round."""
    used = {f"args.{name}": array for name, array in names.items() if re.search(rf"\b{name}\b", text)}
    right = as_output(judge(text.replace(", exact=False", ""), names))
    assert_same_bits(daemon.compute(op="eval", expr=text, **used, **fields), right, (text, right.dtype))


# Each way in which the loader reads, to both ends of an array. All give the same shape.
LOADS = {
    "aligned": "plain",
    "offset": "longer[1:]",
    "rows": "wider[:, 1:]",
    "strided": "double[:, 1::2]",
    "transposed": "turned.T",
    "reversed": "backward[::-1, ::-1]",
    "broadcast": "(column + row)",
}
EVERY_LOAD = " + ".join(LOADS.values())
CONSUMERS = ["{}", "sum({})", "sum({}, exact=False)", "max({})", "argmin({})"]  # the rest share their kernels


def run_loads(daemon, text, dtype, consumers=CONSUMERS):
    """In rows that hold several vectors, and in rows so short that each vector crosses some."""
    rng = np.random.default_rng(1)
    local = LOCALS[dtype] if daemon.device()["type"] == "gpu" else 1
    for columns in (37, 3):
        rows = count_in(max(2 * local * 192, 4096), dtype) // columns | 1
        shapes = {
            **dict.fromkeys(["plain", "backward"], (rows, columns)),
            **{"longer": (rows + 1, columns), "wider": (rows, columns + 1), "double": (rows, 2 * columns)},
            **{"turned": (columns, rows), "column": (rows, 1), "row": (columns,)},
        }
        for consumer in consumers:
            is_inexact = "exact=False" in consumer
            if is_inexact and dtype not in FLOATS:
                continue
            names = {
                name: rng.integers(-3, 4, shape).astype(dtype)
                if is_inexact or dtype == "float16"
                else varied(rng, dtype, np.prod(shape)).reshape(shape)
                for name, shape in shapes.items()
            }
            check_expression(daemon, consumer.format(text), names, local=local)


@pytest.mark.parametrize("pose", BOTH)
def test_every_load_at_once_into_each_kernel(tmp_path, pose):
    with simulator(tmp_path, pose) as daemon:
        run_loads(daemon, EVERY_LOAD, "float32")
        run_loads(daemon, LOADS["reversed"], "float64", ["{}", "sum({})"])  # alone, it has one axis
        run_loads(daemon, "longer[1:] + turned.T", "float16", ["sum({})"])
    with simulator(tmp_path, pose, optimised=False) as daemon:
        run_loads(daemon, "longer[1:] + turned.T", "int32", ["sum({})"])
    assert_launched(
        tmp_path, "skeletons/*.cl", "reducers/sum_[hi]*.cl", "reducers/extreme.cl", but=OF_STATISTICS
    )


@pytest.mark.slow
@pytest.mark.parametrize("dtype", LOCALS)
@pytest.mark.parametrize("pose", BOTH)
def test_each_load_into_each_kernel(tmp_path, pose, dtype):
    with simulator(tmp_path, pose, dtype in FLOATS) as daemon:
        for text in LOADS.values():
            run_loads(daemon, text, dtype)


@pytest.mark.parametrize("pose", BOTH)
def test_loads_of_mixed_widths(tmp_path, pose):
    rng = np.random.default_rng(2)
    dtypes = {"b": "int8", "h": "float16", "i": "uint32", "d": "float64"}
    names = {name: values_of(rng, dtype, (5, 7, 19)) for name, dtype in dtypes.items()}
    with simulator(tmp_path, pose, optimised=False) as daemon:
        for text in [
            "b + d",  # a vector has as few as two bytes
            "where(b[1:] > 0, h[:-1], i[1:, :1, ::-1])",
            "int8(d.T) + b.T",
            "float64(b)",
            "sum(d > h)",
            "argmax(i[:, 1:] * b[:, :-1])",
        ]:
            check_expression(daemon, text, names, local=3)


def run_by_axis(daemon, text, dtype, shapes, local=19):
    rng = np.random.default_rng(4)
    for shape in shapes:
        a = varied(rng, dtype, np.prod(shape)).reshape(shape)
        if "nan" in text:
            a[1::3] = np.nan
        check_expression(daemon, text, {"a": a}, local=local)


# A work-group of 19 has seats left over beside teams for three columns. Groups share the rows of the first
# shape, and the last has several tiles.
SEATINGS = [(701, 3), (9, 5), (2, 83)]


@pytest.mark.parametrize("pose", BOTH)
def test_the_kernels_of_statistics(tmp_path, pose):
    shared = [] if pose else [(5501, 3)]  # a CPU's groups share only longer ones
    with simulator(tmp_path, pose, optimised=False) as daemon:
        run_by_axis(daemon, "nanvar(a, axis=0)", "float32", SEATINGS + shared)
        run_by_axis(daemon, "dot(a, a[0])", "float32", [(3, 701), (83, 2)])
        run_by_axis(daemon, "nanargmax(a, axis=0)", "float64", SEATINGS)
        run_by_axis(daemon, "nanstd(a, axis=0)", "float64", SEATINGS[:2])
        run_by_axis(daemon, "sum(a, axis=0)", "int16", SEATINGS + shared)
        run_by_axis(daemon, "nanquantile(a, [0.1, 1], axis=0)", "float16", [(2051, 3), *SEATINGS[1:]])
        for bins in (7, 13_000):  # in local memory, and too many for it
            run_by_axis(daemon, f"histogram(a, bins={bins}, range=(-1, 1))", "float32", [(701,)])
    assert_launched(tmp_path, *OF_STATISTICS)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", LOCALS)
@pytest.mark.parametrize("pose", [*BOTH, ON_THE_BITS])
def test_the_kernels_of_statistics_for_each_dtype(tmp_path, pose, dtype):
    local = min(LOCALS[dtype], 24)
    with simulator(tmp_path, pose, optimised=False) as daemon:
        for name in ("mean", "std", "norm", "min", "argmin", "median"):
            run_by_axis(daemon, f"{name}(a, axis=0)", dtype, [(2051, 3), *SEATINGS[1:]], local)
            run_by_axis(daemon, f"{name}(a[:, ::-1], axis=1)", dtype, [(2, 701), (83, 2)], local)
        # Given edges are searched, while equal bins are guessed.
        for bins in ("bins=[-3, 0, 1, 9]", "bins=7, range=(-1, 9)"):
            run_by_axis(daemon, f"histogram(a, {bins})", dtype, [(701,)], local)


def edge_pairs(dtype):
    x, y = np.meshgrid(*[np.append(edge_values(dtype), np.array([3, 2.5]).astype(dtype))] * 2)
    return {"x": x.ravel(), "y": y.ravel()}


def test_arithmetic_on_the_bits(tmp_path):
    with simulator(tmp_path, ON_THE_BITS, optimised=False) as daemon:
        for dtype, text in [
            ("float32", "rint(x) * y + sqrt(x) / y"),
            ("float64", "x % y"),
            ("float16", "int32(x) + float32(uint8(y))"),
            ("int8", "x // y + x % y + x ** (y & 7)"),
        ]:
            check_expression(daemon, text, edge_pairs(dtype), local=5)
    assert_launched(tmp_path, "math/*.cl", but=OF_STATISTICS)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("pose", [*BOTH, ON_THE_BITS])
def test_every_exact_function(tmp_path, pose, dtype):
    texts = [f"x {symbol} y" for symbol in dict.fromkeys(OPERATORS)]
    texts += [f"{function}(x)" for function in UNARY + DTYPES]
    texts += ["minimum(x, y)", "maximum(x, y)", "where(x, y, 1)", "x ** (y & 63)"]
    with simulator(tmp_path, pose, optimised=False) as daemon:
        for text in texts:
            with contextlib.suppress(Refused):  # by the judge, for this dtype
                check_expression(daemon, text, edge_pairs(dtype), local=5)


@pytest.mark.slow
@pytest.mark.parametrize("pose", [*BOTH, ON_THE_BITS])
def test_random_expressions(tmp_path, pose):
    rng = np.random.default_rng(3)
    with simulator(tmp_path, pose, optimised=False) as daemon:
        for _ in range(10):
            writer = Writer(rng, [(601,), (23, 29), (7, 9, 11)])
            for _ in range(10):
                check_expression(daemon, writer.array(3), writer.arrays, local=3)


def tunable_shapes():
    """Every access, width and length of step of tiling_choices() in core/lower/tiling.cpp. Its sizes and
    numbers of groups take turns, the large ones with the short steps."""
    choices = {"strided": [1, 2, 4, 8, 12], "contiguous": [1, 2, 4, 8, 16, 32, 64]}
    locals_ = {"strided": [1024, 512, 256, 128, 64, 32], "contiguous": [64, 8, 1]}
    groups = itertools.cycle([1, 2, 4, 8, 16, 32, 64, 0])
    for access, lengths in choices.items():
        turns = itertools.cycle(locals_[access])
        for loads, width in itertools.product(lengths, [8, 16, 32, 64]):
            if access == "contiguous" or loads * width <= 256:
                local = next(local for local in turns if local * loads * width <= 8192)
                shape = {"local": local, "vector_bytes": width, "loads_per_step": loads}
                yield {**shape, "groups_per_unit": next(groups), "access": access}


def tuned_cases():
    """CI has each kind of device in the other one's access."""
    quick = [("", "strided", 32, 2), ("discrete", "contiguous", 64, 8)]
    for pose, shape in itertools.product(["", "discrete", ON_THE_BITS], tunable_shapes()):
        key = (pose, shape["access"], shape["vector_bytes"], shape["loads_per_step"])
        name = "-".join(map(str, [pose or "cpu", *shape.values()]))
        yield pytest.param(pose, shape, id=name, marks=[] if key in quick else [pytest.mark.slow])


@pytest.mark.parametrize(("pose", "shape"), list(tuned_cases()))
def test_every_kernel_in_a_tuned_shape(tmp_path, pose, shape):
    width = shape["vector_bytes"]
    ops, kinds = ["vector_add", "sum", "max", "argmin"], [FLOATS, INTEGERS]  # other ops share their programs
    if pose == ON_THE_BITS:
        ops, kinds, shape = ops[:2], [FLOATS], {**shape, "local": min(shape["local"], 24)}
    with simulator(tmp_path, pose) as daemon:
        winners = [{"op": op, "dtype": dtype, **shape} for op in ops for dtype in LOCALS]
        write_winners(tmp_path / "cache", daemon.device(), winners)

    step = shape["local"] * shape["loads_per_step"] * width
    for dtypes in kinds:
        with simulator(tmp_path, pose, dtypes == FLOATS) as daemon:
            for dtype in dtypes:
                if 2 <= width // np.dtype(dtype).itemsize <= 16:  # the lanes that a vector can have
                    run_programs(daemon, dtype, count_in(step * (9 if step <= 1024 else 2), dtype), ops)

    # A shape that is not allowed would be ignored.
    shaped = [launch for launch in launches_in(tmp_path) if "LOADS" in launch.defines]
    assert shaped
    for launch in shaped:
        assert f"#define WORDS uint{width // 4}\n" in launch.source
        assert launch.defines["CONTIGUOUS"] == str(int(shape["access"] == "contiguous"))
        is_long = "Unpacked" in launch.source  # as float16's sum is on the bits, so a GPU's step is cut short
        assert launch.defines["LOADS"] == str(shape["loads_per_step"]) or is_long
