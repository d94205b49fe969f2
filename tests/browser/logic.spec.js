// The dashboard's pure functions, without a browser.
import { expect, test } from "@playwright/test";
import { parse, stringify } from "../../web/api/json.js";
import { linearScale, logScale } from "../../web/charts/scale.js";
import { dimensions, numbers, wholeNumber } from "../../web/forms/numbers.js";
import { signaturesOf } from "../../web/forms/signature.js";
import { whatDominates } from "../../web/report/verdict.js";
import { bytes, duration, element } from "../../web/ui/format.js";

test("JSON keeps the digits of long integers, and strings as they are", () => {
  const text = String.raw`[18446744073709551615,-9223372036854775808,999999999999999,0.30000000000000004,1.2345678901234567e+300,"\\","\" 12345678901234567",9007199254740993]`;
  expect(parse(text)).toEqual([
    "18446744073709551615",
    "-9223372036854775808",
    999999999999999,
    0.30000000000000004,
    1.2345678901234567e300,
    "\\",
    '" 12345678901234567',
    "9007199254740993",
  ]);
});

test("typed numbers are sent as they were written", () => {
  const cases = {
    "1, 2, 3": "[1,2,3]",
    "1,2,3": "[1,2,3]",
    "1;2\t3 ,4,": "[1,2,3,4]",
    "1\n\n2\n3\n": "[1,2,3]",
    "1 2\n3 4": "[[1,2],[3,4]]",
    "1,2,3\n4,5,6": "[[1,2,3],[4,5,6]]",
    "[[1. 2.]\n [3. 4.]]": "[[1.0,2.0],[3.0,4.0]]",
    "[ ]": "[]",
    "+1 .5 007 −2 1E3 1.0 -0.0": "[1,0.5,7,-2,1E3,1.0,-0.0]",
    "nan -inf Infinity": '["NaN","-Infinity","Infinity"]',
    "9007199254740993 7.038531e-26": "[9007199254740993,7.038531e-26]",
  };
  for (const [typed, json] of Object.entries(cases)) expect(numbers(typed, "a", false).text, typed).toBe(json);
  expect([numbers("5", "a", true).text, numbers("5", "a", false).text]).toEqual(["5", "[5]"]);
});

test("doubtful numbers are refused with their cause", () => {
  const cases = {
    "1,5 2,5": "“1,5” could be one number or several",
    "1,5; 2": "“1,5” could be",
    "1,000": "“1,000” could be",
    "1,234.5, 7": "“1,234.5” could be",
    "1,,2": "no number between them",
    "1 two": "“two” is not a number",
    ".": "is not a number",
    "[1, [2]": "a bracket",
    '[1],"op":"sum"': "is not a number",
    " ": "at least one number",
    ",": "at least one number",
  };
  for (const [typed, cause] of Object.entries(cases)) expect(() => numbers(typed, "a", false), typed).toThrow(cause);
});

test("sizes may be written in the usual ways", () => {
  const counts = ["1048576", "1,048,576", "1 048 576", "2^20"].map((typed) => wholeNumber(typed, "n").text);
  expect(new Set(counts)).toEqual(new Set(["1048576"]));
  expect(stringify(["1e3", "64 x 32", "[8, 4]", "16,16", "1,024"].map((typed) => dimensions(typed, "global")))).toBe(
    "[1000,[64,32],[8,4],[16,16],1024]",
  );
  for (const typed of ["1.5", "-1", "ten", "8 x", "256,256"])
    expect(() => dimensions(typed, "global"), typed).toThrow("global");
});

test("kernels and their parameters are found", () => {
  const source = `// kernel void commented(int x) {}
    kernel void declared(int x);
    __kernel __attribute__((reqd_work_group_size(16, 1, 1)))
    void first(__global const float4 *restrict in, global real* const out, /* a, b */ __local int tile[], uint n) {}
    kernel void second(void) { printf("kernel void quoted(int x) {"); }`;
  const found = signaturesOf(source);
  expect(found.map(({ name }) => name)).toEqual(["first", "second"]);
  expect(found[0].parameters.map(({ name, kind, readOnly }) => [name, kind, readOnly])).toEqual([
    ["in", "buffer", true],
    ["out", "buffer", false],
    ["tile", "local", false],
    ["n", "value", false],
  ]);
  expect(found[1].parameters).toEqual([]);
});

test("a scale has a few finite ticks for any range", () => {
  expect(linearScale(3, 97, 5, { widen: true }).ticks).toEqual([0, 20, 40, 60, 80, 100]);
  expect(logScale(0.3, 4000, 8).ticks).toEqual([0.1, 1, 10, 100, 1000]);
  const ends = [
    -Number.MAX_VALUE,
    -1,
    0,
    Number.MIN_VALUE,
    1e-45,
    1,
    1 + 2 ** -52,
    1 + 2 ** -47,
    2 ** 63,
    Number.MAX_VALUE,
  ];
  for (const [index, low] of ends.entries()) {
    for (const high of ends.slice(index)) {
      const { at, ticks } = linearScale(low, high, 4, { widen: true });
      expect(ticks.length > 0 && ticks.length < 9, `${low} to ${high}`).toBe(true);
      expect(
        [low, high, ...ticks].map(at).every((share) => share > -0.1 && share < 1.1),
        `${low} to ${high}`,
      ).toBe(true);
    }
  }
});

test("quantities carry their units", () => {
  const texts = [...[0, 0.25, 999.4, 999.6, 2.5e6].map(duration), ...[0, 1023, 1536, 2 ** 33].map(bytes)];
  expect(texts.join("|").replaceAll("\u00a0", " ")).toBe("0 µs|250 ns|999 µs|1 ms|2.5 s|0 B|1,023 B|1.5 KiB|8 GiB");
  expect([element(3, "float32"), element(-0, "float16"), element(3, "int8")]).toEqual(["3.0", "-0.0", "3"]);
});

test("the verdict names what took longest, and leaves verifying aside", () => {
  const stages = (times) => Object.entries(times).map(([name, duration_us]) => ({ name, start_us: 0, duration_us }));
  expect(whatDominates(stages({ upload: 30, kernel: 40, download: 30, verify: 900 }), 1000)).toMatch(
    /^Moving data .* 60% of 100\sµs/,
  );
  expect(whatDominates(stages({ build: 90, kernel: 5 }), 100)).toMatch(/^Building or loading the program .* 90%/);
  expect(whatDominates(stages({ kernel: 5 }), 100)).toMatch(/^Overhead .* 95%/);
});
