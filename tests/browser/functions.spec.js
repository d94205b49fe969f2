import { writeFile } from "node:fs/promises";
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
  expression,
  field,
  goTo,
  group,
  press,
  run,
  shell,
  test,
} from "./fixtures.js";

/** One with what the Python client needs; scripts/test names it. */
const PYTHON = process.env.TEST_PYTHON ?? join(ROOT, "build/tools/python/bin/python3");

const dialog = (page) => page.getByRole("dialog");
const tabs = (page) => page.getByRole("navigation").getByRole("link");

test("an expression is published, called through its form, and copied as curl and Python", async ({
  page,
  daemon,
  provokes,
}, info) => {
  provokes(/422/);
  await daemon.put("catalogue", "[[0.0, 0.0], [1.0, 1.0], [5.0, 5.0]]");
  await page.goto("/#/run");
  await expression(page).fill("argmin(sum((catalogue - a)**2, axis=1)) + b");
  await field(group(page, "Array a"), "Numbers").fill("0.9, 1.2");
  await field(group(page, "Array b"), "Numbers").fill("100");
  await run(page);
  await expect(page.locator(".scalar")).toHaveText("101");

  await press(page, "Publish…");
  await field(dialog(page), "Name").fill("nearest");
  await field(dialog(page), "Description").fill("The <b>nearest</b> row");
  await field(group(page, "Input a"), "Shape").fill("2");
  await field(dialog(page), "b").check();
  await field(group(page, "Input b"), "dtype").selectOption("int64");
  await expectAccessible(page);
  await press(page, "Publish");
  await expect(dialog(page)).toContainText("Published.");
  await press(page, "Publish");
  await expect(dialog(page).getByRole("alert")).toContainText("A function is already named nearest.");
  await press(page, "Close");

  await goTo(page, "Functions");
  await expect(page.getByRole("row", { name: "nearest" })).toContainText(/The <b>nearest<\/b> row.*a: float64\[2\]/);
  await page.getByRole("link", { name: "nearest" }).click();
  await field(page, "Numbers").fill("4, 3, 2");
  await press(page, "Call");
  await expect(group(page, "Input a").getByRole("alert")).toContainText("the shape [3]");
  await field(page, "Numbers").fill("4, 3");
  await run(page, "done", "Call");
  await expect(page.locator(".scalar")).toHaveText("102");
  await expectAccessible(page);

  const folder = info.outputPath();
  await writeFile(join(folder, "it's.csv"), "0.1\n0.2\n");
  await choose(page, "File");
  await drop(page, "it's.csv", "0.1\n0.2\n");
  await field(page, "Value").fill("7");
  await press(page, "Copy as curl");
  expect(JSON.parse(await shell(await group(page, "curl command").textContent(), folder)).result.data).toBe(7);
  await press(page, "Copy as Python");
  await writeFile(join(folder, "call.py"), await group(page, "Python script").textContent());
  expect(await shell(`PYTHONPATH='${join(ROOT, "python")}' '${PYTHON}' -B call.py`, folder)).toBe("7\n");

  await goTo(page, "Functions");
  await press(page, "Delete nearest");
  await press(page, "Confirm: Delete nearest");
  await expect(page.getByRole("row", { name: "nearest" })).toBeHidden();
});

test("a stored array is offered with its own type, also with no run to go by", async ({ page, daemon }) => {
  await daemon.put("table", "[[1, 2], [3, 4], [5, 6]]", "dtype=int16");
  await page.goto("/#/arrays");
  await expect(page.getByRole("link", { name: "table" })).toBeVisible();
  await page.goto("/#/run");
  await expression(page).fill("sum(table)");
  await press(page, "Publish…");
  await field(dialog(page), "table").check();
  await expect(field(group(page, "Input table"), "dtype")).toHaveValue("int16");
  await expect(field(group(page, "Input table"), "Shape")).toHaveValue("n x 2");
});

test("a kernel is published with its parameters' types", async ({ page }) => {
  await page.goto("/#/kernel");
  await editor(page).fill("kernel void twice(global short* x) { x[get_global_id(0)] *= 2; }");
  await choose(argument(page, "x"), "inout");
  await field(page, "Numbers").first().fill("1");
  await field(page, "Global size").fill("len(x)");
  await press(page, "Publish…");
  await expect(field(group(page, "Input x"), "dtype")).toHaveValue("int16");
  await field(dialog(page), "Name").fill("twice");
  await press(page, "Publish");
  await page.getByRole("link", { name: "Call twice" }).click();
  await field(group(page, "Input x"), "Numbers").fill("1, 2, 3");
  await run(page, "done", "Call");
  await expect(elements(page)).toHaveText(["2", "4", "6"]);
});

// Any request outside its role would be a 403, which fails the test.
test("a read or a call token sees only what it may use", async ({ page, startDaemon }, info) => {
  const tokens = info.outputPath("tokens");
  await writeFile(tokens, "read r0123456789abcdef\ncall c0123456789abcdef\n", { mode: 0o600 });
  const daemon = await startDaemon({ token: "s3cret", flags: ["--tokens", tokens] });
  await daemon.put("prices", "[5, 7]");
  const definition = {
    op: "eval",
    expr: "p * x",
    args: { p: { array: "prices" }, x: { input: { dtype: "int64", shape: [2] } } },
  };
  await daemon.request("PUT", "/v1/functions/cost", JSON.stringify(definition));

  await page.goto(`${daemon.url}/#token=c0123456789abcdef`);
  await expect(tabs(page)).toHaveText(["Functions"]);
  await page.getByRole("link", { name: "cost" }).click();
  await expect(page.locator(".segments label")).toHaveText(["Typed", "File"]);
  await field(page, "Numbers").fill("2, 3");
  await run(page, "done", "Call");
  await page.locator(".aside a").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Job");
  await expect(elements(page)).toHaveText(["10", "21"]);
  await expect(page.getByRole("img", { name: /^Plot of all 2 values/ })).toBeVisible();
  await page.goto(`${daemon.url}/#/arrays`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Not for this token");

  await page.goto(`${daemon.url}/#token=r0123456789abcdef`);
  await expect(tabs(page)).toHaveText(["Devices", "Jobs", "Arrays", "Functions"]);
  const landmarks = {
    devices: "Start-up",
    jobs: "done",
    arrays: "prices",
    "arrays/prices": "Index",
    functions: "cost",
    "functions/cost": "Takes",
  };
  for (const [path, landmark] of Object.entries(landmarks)) {
    await page.goto(`${daemon.url}/#/${path}`);
    await expect(page.getByText(landmark, { exact: true }).first()).toBeVisible();
    await expect(page.getByRole("button", { name: /Delete|Upload|Call|Compare|Run|Check/ }), path).toHaveCount(0);
    await expect(page.locator("main a[href^='#/jobs/']"), path).toHaveCount(0);
  }
});
