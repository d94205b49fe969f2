import { writeFile } from "node:fs/promises";
import {
  download,
  drop,
  elements,
  expect,
  expectAccessible,
  expectStatus,
  fact,
  field,
  group,
  outcome,
  press,
  run,
  shell,
  test,
  throttleUploads,
} from "./fixtures.js";

test.beforeEach(({ page }) => page.goto("/#/run"));

const preset = (page, name) => page.getByRole("button", { name }).click();
const source = (page, array, kind) => group(page, `Array ${array}`).getByRole("radio", { name: kind }).check();
const type = (page, array, text) => field(group(page, `Array ${array}`), "Numbers").fill(text);
const multiples = (step, suffix) => Array.from({ length: 8 }, (_, index) => `${index * step}${suffix}`);

test("each of the five presets takes one click", async ({ page }) => {
  const result = outcome(page);
  await preset(page, "Board speed check");
  await expect(elements(result)).toHaveText(multiples(3, ".0"));
  await expect(result).toContainText("All 1,048,576 elements match");
  await expect(fact(result, "Local size")).toHaveText("256");

  await preset(page, "Phone stage timing");
  await expect(result).toContainText("All 1,024 elements match the CPU's result. Largest error 0, mean 0.");
  await expect(fact(result, "Local size")).toHaveText("64");

  await preset(page, "Desktop integers");
  await expect(elements(result)).toHaveText(multiples(2, ""));
  await expect(fact(result, "Input a")).toHaveText("uint32[10,000]");
  await expect(fact(result, "Local size")).toHaveText("1,000");

  await preset(page, "Tree reduction");
  await expect(result.locator(".scalar")).toHaveText("1024");
  await expect(field(page, "Operation")).toHaveValue("sum");

  await preset(page, "First contact");
  await expect(group(page, "stdout")).toHaveText("Hello from work-item 0\n");
});

test("a result tells where the time went", async ({ page, daemon }) => {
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
  await expect(
    result.getByRole("img", { name: /^Plot of elements 0 to 2, which lie between 11 and 33/ }),
  ).toContainText("Flat index");

  expect((await download(page, "csv")).toString().trim().split(/\s+/)).toEqual(["11", "22", "33"]);
  const npy = await download(page, "npy");
  expect([npy.toString("latin1", 1, 6), npy.readBigInt64LE(npy.length - 8)]).toEqual(["NUMPY", 33n]);
});

test("every reduction runs from the form", async ({ page }) => {
  await type(page, "a", "4, 9, -2.5, 9");
  const answers = { sum: "19.5", mean: "4.875", min: "-2.5", max: "9.0", argmin: "2", argmax: "1" };
  for (const [op, answer] of Object.entries(answers)) {
    await field(page, "Operation").selectOption(op);
    await expect(group(page, "Array b")).toBeHidden();
    await run(page);
    await expect(outcome(page).locator(".scalar"), op).toHaveText(answer);
  }
});

test("numbers keep every digit, there and back", async ({ page }) => {
  await type(page, "a", "9007199254740995 -9223372036854775808");
  await type(page, "b", "2");
  await run(page);
  await expect(elements(page)).toHaveText(["9007199254740997", "-9223372036854775806"]);

  await type(page, "a", "nan -0.0\n1.7976931348623157e308 -inf");
  await type(page, "b", "-0.0");
  await run(page);
  await expect(elements(page)).toHaveText(["NaN", "-0.0", "1.7976931348623157e+308", "-Infinity"]);
  await expect(page.locator(".elements dt").last()).toHaveText("[1, 1]");
});

test("an array may be a dropped file, a stored array or generated", async ({ page, daemon }) => {
  await daemon.request("PUT", "/v1/arrays/offsets", "[0.5, 0.25]");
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
  await field(page, "Operation").selectOption("sum");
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
  await expect(page.getByRole("alert")).toContainText("The upload was stopped.");

  await fullSpeed();
  await run(page);
  await expect(page.locator(".scalar")).toHaveText(String(2 ** 19));
});

test("an error shows its detail, and marks its field", async ({ page, daemon, provokes }) => {
  provokes(/422/);
  await type(page, "a", "1, two");
  await press(page, "Run");
  await expect(page.getByRole("alert")).toContainText("“two” is not a number");
  await expect(field(group(page, "Array a"), "Numbers")).toHaveAttribute("aria-invalid", "true");

  await type(page, "a", "1, 2, 3");
  await type(page, "b", "1, 2, 300");
  await field(page, "dtype").selectOption("uint8");
  await press(page, "Run");
  const { detail } = await daemon.run({ op: "vector_add", a: [1, 2, 3], b: [1, 2, 300], dtype: "uint8" });
  await expect(page.getByRole("alert")).toContainText(detail);
  await expect(page.locator("[aria-invalid]")).toHaveAttribute("data-field", "b");
  await expectAccessible(page);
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
  await field(page, "Operation").selectOption("sum");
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
