import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { ROOT } from "./daemon.js";
import {
  argument,
  choose,
  drop,
  editor,
  elements,
  expect,
  expectAccessible,
  expectStatus,
  expression,
  fact,
  field,
  goTo,
  group,
  outcome,
  pixels,
  press,
  run,
  shell,
  test,
  unfold,
} from "./fixtures.js";

test.beforeEach(({ page }) => page.goto("/#/kernel"));

const example = (name) => readFile(join(ROOT, "examples/kernels", name), "utf8");
const names = (page) => page.locator(".argument strong");

const SCALE = `kernel void scale(global const int* x, int by, global int* y) {
  y[get_global_id(0)] = by * x[get_global_id(0)];
}`;

async function writeScale(page) {
  await editor(page).fill(SCALE);
  await field(argument(page, "x"), "Numbers").fill("1 2 3");
  await field(argument(page, "by"), "Value").fill("7");
  await field(argument(page, "y"), "Size").fill("3");
  await field(page, "Global size").fill("3");
}

test("the examples give their known answers", async ({ page }) => {
  const firstElements = {
    "Add with bounds": ["0.0", "3.0", "6.0", "9.0", "12.0", "15.0", "18.0", "21.0"],
    float4: ["0.5", "1.5", "2.5", "3.5", "4.5", "5.5", "6.5", "7.5"],
    "Partial sums": Array(8).fill("128"),
  };
  for (const [name, expected] of Object.entries(firstElements)) {
    await press(page, name);
    await expect(elements(page)).toHaveText(expected);
    await expect(outcome(page).locator("h3 .badge")).toHaveText("passed");
  }

  await press(page, "Heat");
  await expect(
    outcome(page).getByRole("img", { name: /^Heat map of 128 × 128 values, which lie between 0 and/ }),
  ).toBeVisible();
  await expect(page.getByRole("img", { name: /^Kernel time of each step/ }).locator("title")).toHaveText([
    "1 · ignite, 1 run",
    "2 · loop of 100 rounds",
    "2.1 · spread, 100 runs",
    "2.2 · no launch, 100 runs",
  ]);
  await expect(fact(page, "Arithmetic")).toHaveText(/GFLOP\/s/);
});

test("the arguments follow the source, and a wrong output is pointed out", async ({ page }) => {
  await writeScale(page);
  await expect(page.locator(".argument strong")).toHaveText(["x", "by", "y"]);
  await run(page);
  await expect(elements(page)).toHaveText(["7", "14", "21"]);

  await unfold(page, "Check and store");
  await argument(page, "y").getByLabel("Compare with expected values").check();
  await group(page, "Expected values").getByRole("radio", { name: "File" }).check();
  await drop(group(page, "Expected values"), "expected.txt", "7\n15\n21\n");
  await run(page, "mismatch");
  await expect(outcome(page)).toContainText("1 of 3 elements differs");
  await expect(page.getByRole("table", { name: "First mismatches" }).getByRole("cell")).toHaveText([
    "y[1]",
    "15",
    "14",
  ]);
  await expectAccessible(page);

  await choose(group(page, "Expected values"), "Expression");
  await field(page, "Of the arguments").fill("by * x");
  await run(page);
  await expect(outcome(page)).toContainText("All 3 elements match");
});

test("kernels and parameters are those that the compiler sees, and asking leaves no job behind", async ({
  page,
  daemon,
}) => {
  await expect(page.getByText("None is needed.")).toBeVisible();
  const before = (await daemon.get("/v1/jobs?label=dashboard")).jobs.length;
  await editor(page).fill(await example("matmul.cl"));
  await expect(field(page, "Kernel").locator("option")).toHaveText(["plain", "tiled"]);
  await expect(names(page)).toHaveText(["a", "b", "c", "n"]);

  await editor(page).fill(
    "#define ENTRY kernel void bump\nENTRY(\n#ifdef BY\n  long by,\n#endif\n  global long* x) { x[0] += STEP; }",
  );
  await expect(page.getByText("-DSTEP=…")).toBeVisible();
  await field(page, "Options").fill("-DSTEP=1");
  await expect(names(page)).toHaveText(["x"]);
  await field(page, "Options").fill("-DSTEP=by -DBY");
  await expect(names(page)).toHaveText(["by", "x"]);
  await expect.poll(async () => (await daemon.get("/v1/jobs?label=dashboard")).jobs.length).toBe(before);

  await page.getByLabel("Write them as JSON").check();
  await field(page, "Arguments as JSON").fill('{"by": 1, "x": {"inout": [9007199254740992]}}');
  await field(page, "Global size").fill("1");
  await run(page);
  await expect(elements(page)).toHaveText(["9007199254740993"]);
});

test("an output plainly wants a size, and takes no list of values for one", async ({ page }) => {
  await editor(page).fill("kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }");
  await expect(argument(page, "x")).toContainText("It starts as this many zeros.");
  await field(page, "Size").fill("1, 2, 3");
  await field(page, "Global size").fill("len(x)");
  await press(page, "Run");
  await expect(argument(page, "x").getByRole("alert")).toContainText("“1, 2, 3” is no size.");
  await choose(page, "inout");
  await field(page, "Numbers").first().fill("1, 2, 3");
  await run(page);
  await expect(elements(page)).toHaveText(["2.0", "4.0", "6.0"]);
});

test("a header brings structs, and its errors are shown in it", async ({ page }) => {
  await editor(page).fill(await example("particles.cl"));
  await expect(page.locator(".diagnostics")).toContainText("particle.h");
  await unfold(page, "Headers");
  await drop(page, "particle.h", (await example("particle.h")).replace("float mass", "flaot mass"));
  await page.getByRole("button", { name: /^particle.h, line 6: error/ }).click();
  await expect(field(page, "Header's text")).toBeFocused();
  await field(page, "Header's text").fill(await example("particle.h"));

  await field(page, "Run as").selectOption("Steps");
  await field(page, "Steps as JSON").fill('[{"kernel": "fall", "global": 2}, {"kernel": "locate", "global": 2}]');
  await expect(names(page)).toHaveText(["particles", "world", "places"]);
  await choose(argument(page, "particles"), "in");
  await field(page, "Numbers, or structs as JSON").fill('[{"at": [0, 0, 100]}, {"velocity": [3, 0, 0]}]');
  await field(page, "Value").fill('{"gravity": [0, 0, -8], "seconds": 0.5}');
  await field(page, "Size").fill("6");
  await run(page);
  await expect(elements(page)).toHaveText(["0.0", "0.0", "98.0", "1.5", "0.0", "-2.0"]);
});

test("a dropped picture is an input, and the output is one too", async ({ page, daemon }) => {
  const colours = [
    [
      [255, 0, 0],
      [0, 200, 0],
      [0, 0, 50],
    ],
    [
      [1, 2, 3],
      [40, 50, 60],
      [250, 251, 252],
    ],
  ];
  await daemon.put("photo", JSON.stringify(colours), "dtype=uint8");
  const png = await (await daemon.request("GET", "/v1/arrays/photo?format=png")).arrayBuffer();
  await editor(page).fill(`#include "white.h"
kernel void negative(read_only image2d_t in, write_only image2d_t out, sampler_t how) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, (float4)(WHITE - read_imagef(in, how, at).xyz, 1));
}`);
  await unfold(page, "Headers");
  await drop(page, "white.h", "#define WHITE 1.0f\n");
  await choose(argument(page, "in"), "File");
  await drop(argument(page, "in"), "photo.png", png, "image/png");
  await field(argument(page, "out"), "Size").fill("2 x 3 x 4");
  await field(argument(page, "out"), "dtype").selectOption("uint8");
  await field(page, "Global size").fill("3 x 2");
  await run(page);
  const shown = page.getByRole("img", { name: "Picture, 3 pixels wide and 2 high." });
  expect(await pixels(shown)).toEqual(colours.flat().flatMap((colour) => [...colour.map((value) => 255 - value), 255]));
});

test("Tab indents, and can be undone", async ({ page }) => {
  await editor(page).fill("a\nb");
  await editor(page).selectText();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Shift+Tab");
  await expect(editor(page)).toHaveValue("  a\n  b");
  await page.keyboard.press("ControlOrMeta+Z");
  await expect(editor(page)).toHaveValue("    a\n    b");
});

test("a build error is marked at its line", async ({ page }) => {
  await editor(page).fill(`${"\n".repeat(200)}kernel void f(void) {\n  int x = missing;\n}`);
  await run(page, "failed");
  await expect(group(page, "Build log")).toContainText("missing");
  await page.getByRole("button", { name: /^Line 202: error .*missing/ }).click();
  await expect(page.locator(".editor-lines .error")).toHaveText("202");
  await expect(page.locator(".editor-lines .error")).toBeInViewport();
  await expect(editor(page)).toBeFocused();
  expect(await editor(page).evaluate((input) => input.value.slice(input.selectionStart))).toBe("missing;\n}");
  expect(await page.locator(".editor-lines > *").count()).toBeLessThan(40);
  await expectAccessible(page);

  await editor(page).fill("kernel void f(void) {}");
  await page.keyboard.press("Control+Enter");
  await expectStatus(outcome(page), "done");
  await expect(page.locator(".editor-lines .error, .diagnostics li")).toHaveCount(0);
});

test("a sweep is charted, and a candidate that fails says why", async ({ page, daemon }) => {
  await press(page, "Sweep");
  const chart = page.getByRole("img", { name: /^Kernel time of each candidate/ });
  await expect(chart.locator(".bar")).toHaveCount(4);
  const { best } = (await daemon.latestJob()).report;
  await expect(chart.locator(".blue title")).toHaveText(`local ${best.local[0]}`);
  await expect(chart).toContainText(/Kernel time \((µs|ms)\)/);

  await unfold(page, "Sweep and reference");
  await field(page, "Local sizes to try").fill("64, 1000");
  await field(page, "Defines to try, one a line").fill("UNUSED = 1");
  await run(page, "some candidates failed");
  const { candidates } = (await daemon.latestJob()).report;
  await expect(page.getByRole("row", { name: "local 1000, UNUSED=1" })).toContainText(candidates[1].error.detail);
  await expect(chart.locator(".bar")).toHaveCount(1);
  await expectAccessible(page);
});

test("a sweep's headline tells when candidates disagree or none is right, and rtol settles rounding", async ({
  page,
}) => {
  await editor(page).fill(`#ifndef NUDGE
#define NUDGE 0
#endif
kernel void nudged(global float* y) { *y = 1 + NUDGE * 1e-6f; }
kernel void plain(global float* y) { *y = 1; }`);
  await field(page, "Size").fill("1");
  await field(page, "Global size").fill("1");
  await field(page, "Kernel").selectOption("nudged");
  await unfold(page, "Sweep and reference");
  await field(page, "Defines to try, one a line").fill("NUDGE = 1, 2");
  await run(page, "candidates disagree");
  await field(page, "Reference kernel").fill("plain");
  await run(page, "no right candidate");
  await unfold(page, "Check and store");
  await field(page, "rtol").fill("1e-5");
  await run(page, "done");
});

test("text from kernels, compilers and files stays text, on the page and in a shell", async ({ page }) => {
  const markup = "<img src=x onerror=alert(1)><b>it's</b> $(echo no) `echo no` !!";
  await editor(page).fill(`#warning "${markup}"\nkernel void f(void) { printf("${markup} \\"\\\\\\n"); }`);
  await run(page);
  const printed = `${markup} "\\\n`;
  expect(await group(page, "stdout").textContent()).toBe(printed);
  await expect(page.locator(".diagnostics")).toContainText(markup);
  await expect(page.locator("main img, main b")).toHaveCount(0);

  await press(page, "Copy as curl");
  expect(JSON.parse(await shell(await group(page, "curl command").textContent())).stdout).toBe(printed);

  await goTo(page, "Run");
  await expression(page).fill("sum(a)");
  await group(page, "Array a").getByRole("radio", { name: "File" }).check();
  await drop(page, "<b>name.csv", "<b>volts</b>\n1\n2\n");
  await run(page);
  await expect(fact(page, "Input a")).toContainText("<b>volts</b>");
  await expect(page.locator("main b")).toHaveCount(0);
});

test("Sanitize marks a stray read at its line, and passes the mended kernel", async ({ page }) => {
  const source = (index) =>
    `kernel void next(global const int* x, global int* y) {\n  int i = get_global_id(0);\n  y[i] = x[${index}];\n}`;
  await editor(page).fill(source("i + 1"));
  await field(argument(page, "x"), "Numbers").fill("1, 2, 3");
  await field(page, "Size").fill("3");
  await field(page, "Global size").fill("3");
  await run(page, "failed", "Sanitize");
  await expect(page.locator(".editor-lines .error")).toHaveText("3");
  await expect(argument(page, "x")).toContainText("stray read");
  await field(argument(page, "x"), "Numbers").fill("1, 2");
  await expect(argument(page, "x")).not.toContainText("stray read");
  await expect(outcome(page)).toContainText("stray read");

  await field(argument(page, "x"), "Numbers").fill("1, 2, 3");
  await press(page, "Sanitize");
  await expect(argument(page, "x")).toContainText("stray read");
  await editor(page).fill(source("2 - i"));
  await expect(argument(page, "x")).not.toContainText("stray read");
  await run(page, "done", "Sanitize");
  await expect(outcome(page)).toContainText("The sanitizer found no fault");
  await expect(elements(page)).toHaveText(["3", "2", "1"]);
});
