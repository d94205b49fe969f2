// Phones, dark mode and the keyboard.
import {
  editor,
  elements,
  expect,
  expectAccessible,
  expectStatus,
  expression,
  field,
  group,
  outcome,
  press,
  test,
} from "./fixtures.js";

const LONG_NAME = "a_very_long_name_".repeat(3);

for (const [colorScheme, width] of [
  ["light", 360],
  ["dark", 1280],
]) {
  test(`every view is accessible and fits ${width} px, in ${colorScheme}`, async ({ page, daemon }) => {
    const a = { generate: "range", n: 5000, start: 4e18 };
    const job = await daemon.run({ op: "vector_add", dtype: "int64", a, b: 1, verify: true, store: LONG_NAME });
    const failed = await daemon.run({ op: "kernel", source: `kernel void f(void) { ${LONG_NAME}; }` });
    const definition = { op: "eval", expr: "x", args: { x: { input: { dtype: "int64", shape: ["n"] } } } };
    await daemon.request("PUT", `/v1/functions/${LONG_NAME}`, JSON.stringify(definition));
    const landmarks = {
      devices: "Start-up",
      run: "No result yet",
      kernel: "None is needed.",
      benchmark: "Largest size",
      jobs: "Live: newest first",
      [`jobs/${job.id}`]: "Index",
      [`jobs/${failed.job}`]: "Build log",
      [`jobs/${job.id}/${failed.job}`]: "Differences",
      arrays: LONG_NAME,
      [`arrays/${LONG_NAME}`]: "Std. dev.",
      functions: "Takes",
      [`functions/${LONG_NAME}`]: "Gives",
      programs: "Hits",
      nowhere: "No such page",
    };
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    for (const [path, landmark] of Object.entries(landmarks)) {
      await page.goto(`/#/${path}`);
      await expect(page.getByText(landmark, { exact: true }).first()).toBeVisible();
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(width);
      await expectAccessible(page);
    }
  });
}

test("the theme follows the system until it is switched, and is remembered", async ({ page }) => {
  const isDark = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128);
  await page.goto("/#/run");
  expect(await isDark()).toBe(false);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await isDark()).toBe(true);
  await press(page, "Switch between light and dark");
  await page.reload();
  expect(await isDark()).toBe(false);
});

test("the keyboard alone runs a job and a kernel", async ({ page }) => {
  async function tabTo(target) {
    await expect(target).toBeAttached();
    for (let presses = 0; presses < 80; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await page.keyboard.press("Tab");
    }
    throw new Error(`Tab never reaches ${target}`);
  }
  await page.goto("/");
  await tabTo(page.getByRole("link", { name: "Run" }));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  await tabTo(expression(page));
  await tabTo(group(page, "Array b").getByRole("radio", { name: "Typed" }));
  await page.keyboard.press("ArrowRight");
  await tabTo(field(page, "n"));
  await page.keyboard.type("3");
  await page.keyboard.press("Enter");
  await expect(elements(page)).toHaveText(["1.0", "3.0", "5.0"]);
  await tabTo(page.getByRole("button", { name: "Download as csv" }));
  await Promise.all([page.waitForEvent("download"), page.keyboard.press("Space")]);

  await tabTo(page.getByRole("link", { name: "Kernel" }));
  await page.keyboard.press("Enter");
  await tabTo(editor(page));
  await page.keyboard.press("Escape");
  await tabTo(page.getByRole("button", { name: "Run", exact: true }));
  await page.keyboard.press("Enter");
  await expectStatus(outcome(page), "done");
});

test("on a phone a result comes into view, with its values first", async ({ page }) => {
  await page.setViewportSize({ width: 360, height: 640 });
  await page.goto("/#/run");
  await press(page, "Run");
  await expect(elements(page).last()).toBeInViewport({ ratio: 1 });

  await page.goto("/#/devices");
  await press(page, "Run a speed check");
  await expect(elements(page).nth(1)).toHaveText("3.0");
  await expect(elements(page).nth(1)).toBeInViewport({ ratio: 1 });

  await page.goto("/#/kernel");
  await press(page, "Partial sums");
  await expect(elements(page).first()).toBeInViewport({ ratio: 1 });
});
