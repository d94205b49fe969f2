import { utimes, writeFile } from "node:fs/promises";
import {
  choose,
  download,
  drop,
  elements,
  expect,
  expectAccessible,
  expectStatus,
  expression,
  fact,
  field,
  group,
  outcome,
  press,
  run,
  shell,
  test,
  throttleUploads,
  unfold,
} from "./fixtures.js";

test.beforeEach(({ page }) => page.goto("/#/run"));

const source = (page, array, kind) => choose(group(page, `Array ${array}`), kind);
const type = (page, array, text) => field(group(page, `Array ${array}`), "Numbers").fill(text);
const multiples = (step, suffix) => Array.from({ length: 8 }, (_, index) => `${index * step}${suffix}`);

test("each example takes one click", async ({ page }) => {
  const result = outcome(page);
  await press(page, "Board speed check");
  await expect(elements(result)).toHaveText(multiples(3, ".0"));
  await expect(result).toContainText("All 1,048,576 elements match");
  await expect(fact(result, "Local size")).toHaveText("256");

  await press(page, "Phone stage timing");
  await expect(result).toContainText("All 1,024 elements match the CPU's result. Largest error 0, mean 0.");
  await expect(fact(result, "Local size")).toHaveText("64");

  await press(page, "Desktop integers");
  await expect(elements(result)).toHaveText(multiples(2, ""));
  await expect(fact(result, "Input a")).toHaveText("uint32[10,000]");
  await expect(fact(result, "Local size")).toHaveText("1,000");

  await press(page, "Tree reduction");
  await expect(result.locator(".scalar")).toHaveText("1024");
  await expect(field(page, "Operation")).toHaveValue("sum");

  await press(page, "Ripples");
  await expect(result.getByRole("img", { name: /^Heat map of 240 × 480 values/ })).toBeVisible();
  await press(page, "Statistics");
  await expect(result.getByRole("img", { name: /^Histogram of 40 bins/ })).toContainText("Value");
  expect(Number(await result.locator(".scalar").textContent())).toBeCloseTo(Math.sqrt(1 / 6), 2);

  await press(page, "First contact");
  await expect(group(page, "stdout")).toHaveText("Hello from work-item 0\n");
});

test("a result tells where the time went", async ({ page, daemon }) => {
  await choose(page, "One op");
  await field(page, "Verify on the CPU").check();
  await unfold(page, "Timing");
  await field(page, "Repeat").fill("5");
  await run(page);
  const { profile, verification } = await daemon.latestJob();
  const result = outcome(page);
  const shown = async (term) => parseFloat((await fact(result, term).textContent()).replaceAll(",", ""));
  expect((await shown("Bandwidth")) / profile.bandwidth_gbs).toBeCloseTo(1, 1);
  expect((await shown("Kernel speed-up")) / verification.kernel_speedup).toBeCloseTo(1, 1);
  expect((await shown("End-to-end speed-up")) / verification.end_to_end_speedup).toBeCloseTo(1, 1);
  await expect(result.locator(".verdict")).toHaveText(/takes the most time, \d+% of/);

  const timeline = result.getByRole("img", { name: /^Timeline. Host: receive .* Device: .*kernel/ });
  await expect(timeline.locator(".bar")).toHaveCount(profile.stages.length);
  await expect(timeline).toContainText(/Time since the request began \((µs|ms|s)\)/);
  await expect(result.getByRole("img", { name: /^Plot of all 3 values, which lie between 11 and 33/ })).toContainText(
    "Index",
  );

  expect((await download(page, "csv")).toString().trim().split(/\s+/)).toEqual(["11", "22", "33"]);
  const npy = await download(page, "npy");
  expect([npy.toString("latin1", 1, 6), npy.readBigInt64LE(npy.length - 8)]).toEqual(["NUMPY", 33n]);
});

test("the ops and their parameters are the daemon's", async ({ page, daemon }) => {
  await choose(page, "One op");
  const { ops } = await daemon.get("/v1/ops");
  const takingArrays = ops.filter(({ parameters }) => parameters.some(({ name }) => name === "a"));
  await expect(field(page, "Operation").locator("option")).toHaveText(takingArrays.map(({ name }) => name));

  await type(page, "a", "1 10\n3 30");
  await field(page, "Operation").selectOption("quantile");
  await expect(group(page, "Array b")).toBeHidden();
  await field(page, "q").fill("0.5");
  await field(page, "axis").fill("0");
  await run(page);
  await expect(elements(page)).toHaveText(["2.0", "20.0"]);
});

test("the box completes stored arrays, their columns and functions", async ({ page, daemon }) => {
  await daemon.put("weather", "temp,wind speed\n10,4\n20,8\n");
  await page.reload();
  const options = page.getByRole("listbox").getByRole("option");
  await expression(page).fill("");
  await page.keyboard.type("nanme");
  await expect(options).toHaveText([/^nanmean\(a, axis=None/, /^nanmedian\(/]);
  await expectAccessible(page);
  await page.keyboard.press("Tab");
  await page.keyboard.type("wea");
  await expect(options).toHaveText(["weather Stored, int64[2 × 2]"]);
  await page.keyboard.press("Enter");
  await page.keyboard.type("[");
  await expect(options).toHaveText([/^temp/, /^wind speed/]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type(")");
  await expect(expression(page)).toHaveValue('nanmean(weather["wind speed"])');
  await page.keyboard.press("Enter");
  await expect(page.locator(".scalar")).toHaveText("6.0");
});

test("an error in an expression is marked at its column, and told without routes", async ({ page, provokes }) => {
  provokes(/404/);
  await expression(page).fill("m = mean(a)\nd = a - mm * 2");
  await page.keyboard.press("Enter");
  await expect(page.locator(".editor-marks mark")).toHaveText("mm");
  await expect(page.locator(".editor-marks > div").nth(1)).toHaveText("d = a - mm");
  const message = page.getByRole("form").getByRole("alert");
  await expect(message).toContainText("There is no stored array named 'mm'.");
  await expect(message).not.toContainText(/v1|args|Column/);

  await expression(page).fill("m = mean(a)\nd = a - m * 2");
  await expect(message).toBeHidden();
  await run(page);
  await expect(elements(page)).toHaveText(["-3.0", "-2.0", "-1.0"]);
});

test("a dated table's columns and gaps are offered as choices, in the page's words", async ({ page, provokes }) => {
  provokes(/422/);
  await expression(page).fill("nansum(a)");
  await source(page, "a", "File");
  await drop(page, "log.csv", "date,volts,amps\n2024-01-01,1.5,7\n2024-01-02,,8\n2024-01-03,2.5,9\n");
  await press(page, "Run");
  const message = group(page, "Array a").getByRole("alert");
  await expect(message).toContainText("To leave dates or labels aside, set “Columns”.");
  await expect(group(page, "Columns").locator("label")).toHaveText(["volts", "amps"]);
  await expectAccessible(page);

  await field(page, "volts").check();
  await press(page, "Run");
  await expect(message).toContainText("set “Gaps” to “Read as NaN”");
  await expect(message).not.toContainText(/args|missing/);
  await field(page, "Gaps").selectOption("Read as NaN");
  await run(page);
  await expect(page.locator(".scalar")).toHaveText("4.0");
  await expect(fact(page, "Input a")).toHaveText("float64[3], column “volts”, 1 line skipped, 1 gap");
});

test("no setting is carried over unseen", async ({ page }) => {
  await expression(page).fill("sum(a)");
  await source(page, "a", "File");
  await drop(page, "first.txt", "1\n2\n3\n");
  await unfold(page, "How to read it");
  await field(page, "First rows").fill("2");
  await unfold(page, "How to read it");
  await expect(page.locator("summary", { hasText: "How to read it" })).toContainText("First rows: 2");
  await drop(page, "second.txt", "10\n20\n30\n");
  await run(page);
  await expect(page.locator(".scalar")).toHaveText("60");

  await press(page, "Board speed check");
  await expectStatus(outcome(page), "done");
  await expect(page.locator("summary", { hasText: "Timing" })).toContainText("Local size: 256");
  for (const [array, text] of Object.entries({ a: "16777217.5", b: "1" })) {
    await source(page, array, "Typed");
    await type(page, array, text);
  }
  await run(page);
  await expect(elements(page)).toHaveText(["16777218.5"]);
});

test("a file that was corrected on disk is asked for again, and keeps its settings", async ({
  page,
  provokes,
}, info) => {
  provokes(/422/);
  const path = info.outputPath("readings.txt");
  await writeFile(path, "1\n2x\n4\n8\n");
  await expression(page).fill("sum(a)");
  await source(page, "a", "File");
  await field(page, "File for a").setInputFiles(path);
  await unfold(page, "How to read it");
  await field(page, "First rows").fill("3");
  await press(page, "Run");
  await expect(page.getByRole("alert")).toContainText("2x");

  await writeFile(path, "1\n2\n4\n8\n");
  await utimes(path, 1e9, 1e9);
  await press(page, "Run");
  await expect(page.getByRole("alert")).toContainText("“readings.txt” has changed or moved since it was chosen.");
  await field(page, "File for a").setInputFiles(path);
  await run(page);
  await expect(page.locator(".scalar")).toHaveText("7");
});

test("numbers keep every digit, there and back", async ({ page }) => {
  await type(page, "a", "9007199254740995 -9223372036854775808");
  await type(page, "b", "2");
  await run(page);
  await expect(elements(page)).toHaveText(["9007199254740997", "-9223372036854775806"]);

  await type(page, "a", "nan -0.0\n1.7976931348623157e308 -inf");
  await type(page, "b", "-0.0");
  await run(page);
  await expect(page.locator(".values tbody td")).toHaveText(["NaN", "-0.0", "1.7976931348623157e+308", "-Infinity"]);
});

test("an array may be a dropped file, a stored array or generated", async ({ page, daemon }) => {
  await daemon.request("PUT", "/v1/arrays/offsets", "[0.5, 0.25]");
  await page.reload();
  await source(page, "a", "File");
  await drop(page, "readings.csv", "Bench log\ntime,volts\n1,1.5\n2,2.5\n");
  await page.getByText("How to read it").click();
  await field(page, "Column name").fill("volts");
  await source(page, "b", "Stored");
  await field(page, "Stored array").selectOption("offsets");
  await run(page);
  await expect(elements(page)).toHaveText(["2.0", "2.75"]);
  await expect(fact(page, "Input a")).toContainText("column “volts”");
  await expectAccessible(page);

  await source(page, "b", "Generated");
  await field(page, "n").fill("2");
  await field(page, "start").fill("100");
  await field(page, "step").fill("-50");
  await run(page);
  await expect(elements(page)).toHaveText(["101.5", "52.5"]);
});

test("an upload shows its progress, and can be stopped", async ({ page }) => {
  await expression(page).fill("sum(a)");
  await source(page, "a", "File");
  await field(page, "File for a").setInputFiles({
    name: "ones.txt",
    mimeType: "text/plain",
    buffer: Buffer.from("1\n".repeat(2 ** 19)),
  });
  const fullSpeed = await throttleUploads(page, 50_000);
  await press(page, "Run");
  await expect(outcome(page)).toContainText(/Uploading [\d.]+\sKiB of 1\sMiB · \d+%/);
  await press(page, "Cancel");
  await expect(page.getByRole("alert")).toHaveText("Cancelled");

  await fullSpeed();
  await run(page);
  await expect(page.locator(".scalar")).toHaveText(String(2 ** 19));
});

test("a mistake is told at its field", async ({ page, provokes }) => {
  provokes(/422/);
  for (const [typed, cause] of [
    ["1, two", "“two” is not a number"],
    ["1,234.50", "could be one number or several"],
  ]) {
    await type(page, "a", typed);
    await press(page, "Run");
    await expect(group(page, "Array a").getByRole("alert")).toContainText(cause);
    await expect(field(group(page, "Array a"), "Numbers")).toHaveAttribute("aria-invalid", "true");
  }

  await type(page, "a", "1, 2, 3");
  await type(page, "b", "1, 2, 300");
  await field(page, "dtype").selectOption("uint8");
  await press(page, "Run");
  await expect(group(page, "Array b").getByRole("alert")).toContainText("300");
  await expect(outcome(page)).toContainText("Not run");
  await expectAccessible(page);

  await field(page, "dtype").selectOption("Automatic");
  await unfold(page, "Timing");
  await field(page, "Time limit").fill("1e6");
  await unfold(page, "Timing");
  await press(page, "Run");
  await expect(page.getByRole("alert")).toContainText("“Time limit” can only lower");
  await expect(field(page, "Time limit")).toBeVisible();
});

test("a job goes on while another view is open", async ({ page }) => {
  await press(page, "Run");
  await page.getByRole("link", { name: "Programs" }).click();
  await page.goBack();
  await expectStatus(outcome(page), "done");
  await expect(elements(page)).toHaveText(["11", "22", "33"]);
});

test("a copied curl command works with an awkward file name, and with a very long list", async ({
  page,
  context,
}, info) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const runCopied = async () => {
    await press(page, "Copy as curl");
    await expect(page.getByText("Copied.")).toBeVisible();
    return JSON.parse(await shell(await page.evaluate(() => navigator.clipboard.readText()), info.outputPath()));
  };
  await expression(page).fill("sum(a)");
  await type(page, "a", "1000001 ".repeat(20_000));
  expect((await runCopied()).result.data).toBe(20_000 * 1000001);

  const [name, column] = [`it's "a", $(b); c\\d.csv`, `@Bob's; $HOME`];
  const text = `n\t${column}\n1\t20\n2\t22\n`;
  await writeFile(`${info.outputPath()}/${name}`, text);
  await source(page, "a", "File");
  await drop(page, name, text);
  await page.getByText("How to read it").click();
  await field(page, "Column name").fill(column);
  expect((await runCopied()).result.data).toBe(42);
  await run(page);
  await expect(page.locator(".scalar")).toHaveText("42");
});
