// The dashboard's pure functions, without a browser.
import { expect, test } from "@playwright/test";
import { parse, stringify } from "../../web/api/json.js";
import { linearScale, logScale } from "../../web/charts/scale.js";
import { dimensions, numbers, wholeNumber } from "../../web/forms/numbers.js";
import { expressionsOf, marksIn } from "../../web/forms/expression.js";
import { parametersOfSteps } from "../../web/forms/steps.js";
import { tuningSummary } from "../../web/report/tune.js";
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
    "1,234.50": "“1,234.50” could be",
    "1.234,5": "“1.234,5” could be",
    "1,5": "“1,5” could be",
    "1,,2": "no number between them",
    "1 two": "“two” is not a number",
    ".": "is not a number",
    "[1, [2]": "A bracket",
    '[1],"op":"sum"': "is not a number",
    " ": "at least one number",
    ",": "at least one number",
  };
  for (const [typed, cause] of Object.entries(cases)) expect(() => numbers(typed, "a", false), typed).toThrow(cause);
});

test("sizes may be written in the usual ways", () => {
  const counts = ["1048576", "1,048,576", "1 048 576", "2^20"].map((typed) => wholeNumber(typed, "n").text);
  expect(new Set(counts)).toEqual(new Set(["1048576"]));
  const sizes = {
    "1e3": "1000",
    "64 x 32": "[64,32]",
    "8x8": "[8,8]",
    "[8, 4]": "[8,4]",
    "1,024": "1024",
    "n x n": '["n","n"]',
    "len(x)": '"len(x)"',
    "x.shape[1] x 2 * x.shape[0]": '["x.shape[1]","2 * x.shape[0]"]',
    "[n, ceil(maximum(n, 2) / WPT)]": '["n","ceil(maximum(n, 2) / WPT)"]',
  };
  for (const [typed, json] of Object.entries(sizes)) expect(stringify(dimensions(typed, "global")), typed).toBe(json);
  for (const typed of ["1.5", "-1", "8 x", "256,256", "1, 2, 3"])
    expect(() => dimensions(typed, "global"), typed).toThrow();
});

test("an expression box is read as Python reads lines", () => {
  expect(expressionsOf("# twice\n(a ==\n  b) * 2\n")).toBe("(a ==\n  b) * 2");
  const typed = 'm = mean(x["a ("])\n\n  x - m';
  expect(expressionsOf(typed)).toEqual({ m: 'mean(x["a ("])', result: "  x - m" });
  expect(marksIn(typed, { field: "expr.m", diagnostics: [{ line: 1, column: 6 }] })).toEqual([{ line: 1, column: 10 }]);
  expect(marksIn(typed, { field: "expr.result", diagnostics: [{ line: 1, column: 3 }] })).toEqual([
    { line: 3, column: 3 },
  ]);
  expect(() => expressionsOf("a = 1\na = 2")).toThrow("Two lines are named a.");
});

test("steps need the names that they pass, and no loop's index", () => {
  const parameters = ["src", "dst", "t", "gain"].map((name) => ({ name, type: name }));
  const launch = { kernel: "k", args: { src: "u", gain: "2 * t" } };
  const steps = [
    { times: 3, index: "t", steps: [launch, { swap: ["u", "dst"] }] },
    { expr: "sum(u)", into: "total" },
    null,
  ];
  const needed = parametersOfSteps(steps, [{ name: "k", parameters }]);
  expect(needed.map(({ name, type }) => [name, type])).toEqual([
    ["u", "src"],
    ["dst", "dst"],
    ["total", ""],
  ]);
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
  expect([element(1.2345679e10, "float32"), element(1e15, "float64"), element(4e9, "uint32")]).toEqual([
    "1.2345679e+10",
    "1000000000000000.0",
    "4000000000",
  ]);
});

test("the verdict names what took longest, and leaves verifying aside", () => {
  const stages = (times) => Object.entries(times).map(([name, duration_us]) => ({ name, start_us: 0, duration_us }));
  expect(whatDominates(stages({ upload: 30, kernel: 40, download: 30, verify: 900 }), 1000)).toMatch(
    /^Moving data .* 60% of 100\sµs/,
  );
  expect(whatDominates(stages({ build: 90, kernel: 5 }), 100)).toMatch(/^Building or loading the program .* 90%/);
  expect(whatDominates(stages({ kernel: 5 }), 100)).toMatch(/^Overhead .* 95%/);
});

test("tuning says that nothing is faster only if it had time to look", () => {
  const summary = (tried) => tuningSummary([{ op: "sum", default_us: 5, best_us: 5, tried }]);
  expect(summary(2)).toMatch(/^Little was tried/);
  expect(summary(40)).toMatch(/^Tuning found nothing faster/);
});
