"""Shows that the tests of the built-ins can fail: python3 tests/mutants.py [WORD]

Breaks the rounding, a tail, a barrier, the arithmetic on the bits, the loader or a statistic in a scratch
copy of build/release/clserve, one at a time, and runs the test of tests/http that should notice. The exit
status is 0 if each does, and passes on the unbroken copy. WORD picks the mutants that have it in their names.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, patch_kernel

BUILD = ROOT / "build/release"
EXACT_CPU = "test_exactness.py::test_sums_and_means_are_exact"
EXACT_GPU = "test_exactness.py::test_sums_and_means_are_exact_in_a_gpus_shape"
RACES_GPU = "test_oclgrind.py::test_every_kernel_in_its_default_shape[gpu]"
RACES_CPU = "test_oclgrind.py::test_every_kernel_in_its_default_shape[cpu]"
RACES_BY_AXIS = "test_oclgrind.py::test_the_kernels_of_statistics[gpu]"
ON_BITS = "test_functions.py::test_exact_functions_give_the_same_bits_on_lesser_devices[mali-g610-float64]"
CASTS = "test_functions.py::test_casts_are_the_same_on_the_bits"
INTEGERS = "test_functions.py::test_exact_functions_give_numpy_s_bits[int8]"
VIEWS = "test_functions.py::test_views_are_read_a_vector_at_a_time"
SLICES_32 = "test_statistics_devices.py::test_hostile_float32_slices"
SLICES_64 = "test_statistics_devices.py::test_hostile_float64_slices"
TIES = "test_statistics_devices.py::test_a_term_far_below_the_others_breaks_a_tie"
ONE_SLICE = "test_statistics_devices.py::test_one_slice_that_doubles_cannot_settle_among_many_that_they_can"
PIECES = "test_statistics_devices.py::test_slices_larger_than_the_device"
PIECES_IN_DOUBLES = "test_statistics_devices.py::test_a_variance_in_doubles_of_slices_larger_than_the_device"
# A test must fail for the right reason, and not because a mutant does not build.
WRONG_BITS = r"(?<=\(\(')[^']*(?=', \{)"  # the expression that has them
WRONG_SLICES = r"job \d+ on device .*(?= at local \w+: \(None)"
SYMPTOMS = rf"case \d+ on device .*, not b.[^{{].*|\S+ data race at .*|{WRONG_BITS}|{WRONG_SLICES}"
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@dataclass
class Mutant:
    name: str
    test: str
    file: str
    old: str
    new: str

    def applied_to(self, text):
        assert text.count(self.old) == 1, f"{self.file} no longer has just one {self.old!r}"
        return text.replace(self.old, self.new.ljust(len(self.old)))


def without_barrier(name, test, file, follows):
    return Mutant(f"barrier: none {name}", test, file, BARRIER + follows, " " * len(BARRIER) + follows)


def in_math(name, test, file, old, new):
    return Mutant(f"math: {name}", test, f"kernels/math/{file}", old, new)


def in_statistics(test, file, *changes):
    return [Mutant(f"statistics: {name}", test, file, old, new) for name, old, new in changes]


LOADER = "core/lower/loader.cpp"
BY_AXIS, COUNT, PICK = (f"kernels/skeletons/{name}.cl" for name in ("by_axis", "count", "pick"))
EXACT, WALK, REDUCE, BINS = (
    "core/model/numbers/float_format.cpp",
    "kernels/skeletons/walk.cl",
    "kernels/skeletons/reduce.cl",
    "kernels/reducers/sum_exact.cl",
)
MUTANTS = [
    Mutant("rounding: ties go away from zero", EXACT_CPU, EXACT, "- (kept & 1)", "- 1"),
    Mutant("rounding: bits past the first 64 are lost", EXACT_CPU, EXACT, "(more ? 1 : 0)", "(more ? 0 : 0)"),
    Mutant("rounding: nothing rounds up to a denormal", EXACT_CPU, EXACT, "dropped > 64", "dropped > 63"),
    Mutant("tail: the last leftover is lost", EXACT_CPU, WALK, "i < (n);", "i+1<(n);"),
    Mutant("tail: the last run's steps are lost", EXACT_CPU, WALK, "+ ALL_WORKERS - 1)", ")"),
    Mutant("tail: leftovers are also stepped over", EXACT_GPU, WALK, "STEPPED(n) / LANES; ", "n / LANES;"),
    without_barrier("after gathering", RACES_CPU, REDUCE, "\n\n  // Two rounds"),
    without_barrier("between the two rounds", RACES_GPU, REDUCE, "\n\n  if (item == 0)"),
    without_barrier("after clearing", RACES_CPU, BINS, "\n}"),
    without_barrier("after sampling", RACES_GPU, BINS, "\n  const uint highest"),
    without_barrier("after filling the bins", RACES_CPU, BINS, "\n\n  // Sixteen"),
    without_barrier("before writing", RACES_GPU, BINS, "\n  global uint* own"),
    in_math(
        "a sum forgets what it shifts out", ON_BITS, "add.cl", "count), (Vector)1)", "count), (Vector)0)"
    ),
    in_math("a product forgets its low half", ON_BITS, "unpacked.cl", "high | (low != 0)", "high"),
    in_math("a quotient forgets its rest", ON_BITS, "unpacked.cl", "digits | (rest != 0)", "digits"),
    in_math("a root forgets its rest", ON_BITS, "unpacked.cl", "3 | (rest != 0)", "3"),
    in_math("-0 is below 0", ON_BITS, "bits.cl", "(RANK(x) - MINUS(x))", "RANK(x)"),
    in_math("ties go towards zero", CASTS, "pack.cl", " - (kept & 1)", ""),
    in_math("a cast saturates one short", CASTS, "pack.cl", "? SIGN : 0) :", "?SIGN-1:0) :"),
    in_math("// rounds towards zero", INTEGERS, "integers.cl", "left % right != 0 &&", "0 &&"),
    Mutant("loader: an index is divided wrongly", VIEWS, LOADER, "/ length + 1)", "/ length)"),
    Mutant("loader: a vector runs past its row", VIEWS, LOADER, "+ LANES > ", "+LANES-1>"),
    Mutant("loader: an offset is lost", VIEWS, LOADER, "(vector, in{0} + at{0})", "(vector, in{0})"),
    Mutant(
        "loader: a reversed vector is read forwards", VIEWS, LOADER, "(stride == 1)", "(stride * stride == 1)"
    ),
    *in_statistics(
        SLICES_32,
        "kernels/reducers/moments_bounded.cl",
        ("products are trusted to add up exactly", "sizes) * 0x1p-51", "sizes) * 0"),
        ("a variance near a tie is trusted", "squares * 0x1p-47", "0"),
    ),
    *in_statistics(
        SLICES_64,
        "kernels/reducers/moments_exact.cl",
        (
            "a product loses its lowest bit",
            "left.mantissa * right.mantissa, ",
            "left.mantissa*right.mantissa&~1,",
        ),
        ("ties go towards zero", " - (kept & 1)", ""),
    ),
    *in_statistics(
        SLICES_64,
        "kernels/math/long_number.cl",
        ("a root forgets its rest", "(rest | left_out)", "left_out"),
        ("a root forgets the digits that it never reads", "(rest | left_out)", "rest"),
    ),
    *in_statistics(
        TIES,
        "kernels/reducers/moments_bounded.cl",
        (
            "a norm near a tie is trusted",
            " * (1 - 0x1p-48), above = value * (1 + 0x1p-48)",
            ", above = value",
        ),
    ),
    *in_statistics(
        TIES,
        "kernels/reducers/moments_exact.cl",
        ("a quotient forgets its rest", "is_inexact |= lost", "is_inexact |= 0"),
    ),
    *in_statistics(
        TIES,
        "core/reducers/moments.cpp",
        ("the host's product has one factor's sign", "x.negative != y.negative", "x.negative"),
    ),
    *in_statistics(
        SLICES_32,
        "kernels/reducers/extreme_by_axis.cl",
        ("the last of equal extremes wins", "rank < state->rank, index", "rank<=state->rank, index"),
    ),
    *in_statistics(
        ONE_SLICE,
        BY_AXIS,
        ("the wrong slice is doubted", "place] = SEAT(uint, slice, seat)", "place] = seat"),
    ),
    *in_statistics(
        PIECES, BY_AXIS, ("earlier pieces are lost", "(HAS_EARLIER(&layout)) absorb", "(0) absorb")
    ),
    *in_statistics(
        PIECES_IN_DOUBLES, BY_AXIS, ("each piece has its own origin", "(HAS_EARLIER(&layout)) {", "(0) {")
    ),
    *in_statistics(
        SLICES_32,
        COUNT,
        ("counting trusts a guess at a bin's edge", "0.5f - bins->slack", "1"),
        ("counting leaves the last edge out", "<= counters->reach", "< counters->reach"),
        ("counting puts an edge in the bin below", "left / 2] <= rank", "left / 2] < rank"),
    ),
    *in_statistics(
        RACES_BY_AXIS,
        COUNT,
        ("counting starts before all is clear", "= 0;\n      SYNCHRONIZE();", "= 0;"),
        ("counting hands in before all have done", "SYNCHRONIZE();\n      for", "for"),
    ),
    *in_statistics(
        SLICES_32,
        PICK,
        ("picking takes no equal element for the next", "next = max(next, low);", ""),
        ("picking counts rows past the end", " & step->present[k]", ""),
    ),
]


def patch(mutant, binary):
    text = (ROOT / mutant.file).read_text()
    patch_kernel(text, mutant.applied_to(text), binary)


def relink(mutant, binary):
    """The broken source comes first in the build's own link command, so its functions are the ones kept."""
    source = binary.with_suffix(".cpp")
    source.write_text(mutant.applied_to((ROOT / mutant.file).read_text()))
    commands = subprocess.check_output(["ninja", "-t", "commands", "-s", "clserve"], cwd=BUILD, text=True)
    compiler, *link = shlex.split(commands.split("&&")[1])
    link = [word for word in link if "--dependency-file" not in word]
    link[link.index("-o") + 1] = binary
    first = ["-std=c++20", f"-I{ROOT}/core", source, "-Wl,--allow-multiple-definition"]
    subprocess.run([compiler, *first, *link], cwd=BUILD, check=True)


def run_tests(binary, *tests):
    return subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            "-p",
            "no:cacheprovider",
            *(f"tests/http/{t}" for t in tests),
        ],
        cwd=ROOT,
        env={**os.environ, "TEST_BINARY": str(binary)},
        capture_output=True,
        text=True,
        check=False,
    )


def main(word=""):
    chosen = [mutant for mutant in MUTANTS if word in mutant.name]
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "clserve")
        binary.write_bytes((BUILD / "clserve").read_bytes())
        binary.chmod(0o755)
        unbroken = run_tests(binary, *sorted({mutant.test for mutant in chosen}))
        if unbroken.returncode != 0:
            sys.exit(f"{unbroken.stdout}The tests fail on the unbroken binary.")
        print("The unbroken binary passes.", flush=True)

        for mutant in chosen:
            (patch if mutant.file.endswith(".cl") else relink)(mutant, binary)
            result = run_tests(binary, mutant.test)
            symptom = re.search(rf"(?m)^E .*?({SYMPTOMS})", result.stdout) if result.returncode == 1 else None
            missed += symptom is None
            verdict = symptom[1][:100] if symptom else f"NOT CAUGHT. Its test ended:\n{result.stdout[-1000:]}"
            print(f"{mutant.name}\n    {verdict}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} mutants were caught.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
