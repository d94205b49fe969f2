import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT, SIMULATED_GPU } from "./daemon.js";
import { expect, expectAccessible, expectStatus, fact, field, outcome, press, run, test } from "./fixtures.js";

test("a benchmark charts the times by size, outlasts other jobs, and gives later jobs a peak", async ({
  page,
  daemon,
}) => {
  await page.goto("/#/benchmark");
  await field(page, "Largest size").fill("2^20");
  await field(page, "Seconds to spend").first().fill("1");
  await press(page, "Benchmark");
  const result = outcome(page).first();
  await expect(result.getByRole("progressbar")).toBeVisible();
  await expectStatus(result, "done");

  const { sizes, crossover } = (await daemon.latestJob()).report;
  for (const [op, crossings] of Object.entries(crossover)) {
    const chart = page.getByRole("img", { name: `time of ${op} by size` });
    await expect(chart.locator("polyline")).toHaveCount(3);
    await expect(chart.locator("circle")).toHaveCount(3 * sizes.filter((size) => size.op === op).length);
    await expect(chart.locator(".crossover")).toHaveCount(Object.values(crossings).filter(Boolean).length);
    await expect(chart).toContainText(/1M.*Elements.*µs.*Time/);
  }
  await expect(fact(result, "Peak bandwidth")).toHaveText(/GB\/s/);

  for (let count = 0; count < 51; count++) await daemon.run({ op: "sum", a: [count] });
  await page.reload();
  await expectStatus(result, "done");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Run" }).click();
  await run(page);
  await expect(outcome(page)).toContainText(/\d% of the peak/);
});

test("a sentence agrees with a chart in which the device wins at all sizes but the last", async ({ page, daemon }) => {
  // No device can be made to do that, so this report is made up.
  const job = await daemon.run({ op: "sum", a: [1] });
  const sizes = [1, 2, 3, 4, 5, 6, 7].map((power) => ({
    op: "sum",
    n: 10 ** power,
    cpu_us: 10,
    kernel_us: power < 7 ? 5 : 20,
    end_to_end_us: 50,
  }));
  const crossover = { sum: { resident_n: null, end_to_end_n: null } };
  await page.route("**/v1/jobs/made-up", (route) => route.fulfill({ json: { ...job, report: { sizes, crossover } } }));
  await page.goto("/#/jobs/made-up");
  await expect(page.locator(".verdict")).toContainText(
    "beats the CPU from 10 to 1,000,000 elements, but not above; counting transfers, at no size up to 10,000,000",
  );
});

/** Tuning always tries its last winner, so with this one a gain does not depend on how much else it has time for. */
async function rememberQuickShape(daemon, cache) {
  const [device] = (await daemon.get("/v1/devices")).devices;
  const shape = { local: 1, vector_bytes: 32, loads_per_step: 16, groups_per_unit: 4, access: "contiguous" };
  const input = JSON.stringify([device, [{ op: "sum", dtype: "uint32", ...shape }]]);
  const script =
    "import json, pathlib, sys, tuning_files as t; t.write_winners(pathlib.Path(sys.argv[1]), *json.load(sys.stdin))";
  await daemon.stop();
  execFileSync("/usr/bin/python3", ["-B", "-c", script, cache], { cwd: join(ROOT, "tests/http"), input });
  await daemon.start();
}

test("on the simulated discrete GPU, a crossover is marked and tuning gains", async ({ page, startDaemon }, info) => {
  // Its own cache, since winners would change the shapes that other tests run with.
  const daemon = await startDaemon({ ...SIMULATED_GPU, cacheDir: info.outputPath("cache") });
  await rememberQuickShape(daemon, info.outputPath("cache"));
  await page.goto(`${daemon.url}/#/benchmark`);
  await field(page, "Largest size").fill("2^18");
  await field(page, "Seconds to spend").first().fill("1");
  await press(page, "Benchmark");
  await expectStatus(outcome(page).first(), "done");

  // By this device's clock a launch takes the same few microseconds at any size, so it must overtake the CPU.
  const { sizes, crossover } = (await daemon.latestJob()).report;
  const { resident_n } = crossover.vector_add;
  expect(resident_n).toBeGreaterThan(0);
  const pane = page.locator(".panes > *", { hasText: "vector_add" });
  await expect(pane.locator(".verdict")).toContainText(
    `beats the CPU from ${resident_n.toLocaleString("en")} elements`,
  );
  const middle = (shape) => shape.evaluate((own) => Math.round(own.getBBox().x + own.getBBox().width / 2));
  const index = sizes.filter(({ op }) => op === "vector_add").findIndex(({ n }) => n === resident_n);
  expect(await middle(pane.locator(".crossover.blue path"))).toBe(
    await middle(pane.locator(".amber circle").nth(index)),
  );

  const result = outcome(page).last();
  await field(page, "dtype").selectOption("uint32");
  await press(page, "Tune");
  await expect(result).toContainText(/Running · <?\d+%/);
  await press(page, "Cancel");
  await expectStatus(result, "cancelled");
  expect((await daemon.latestJob()).status).toBe("cancelled");

  // By that clock a smaller work-group is quicker.
  await field(page, "Seconds to spend").last().fill("0.001");
  await press(page, "Tune");
  await expect(result.locator("h2 .badge")).toHaveText("done", { timeout: 200_000 });
  const { kernels } = (await daemon.latestJob()).report;
  const gains = kernels.map(({ default_us, best_us }) => default_us / best_us);
  expect(Math.max(...gains)).toBeGreaterThan(1.5);
  await expect(result.locator(".verdict")).toContainText(/Tuning sped up [1-9].* Little was tried/);
  const rows = page.getByRole("table", { name: "Tuned kernels" }).locator("tbody tr");
  await expect(rows).toHaveText(
    kernels.map(({ op, best }) => new RegExp(`^${op} uint32local ${best.local}, ${best.access}`)),
  );
  const shown = await rows.locator("td:last-child").allTextContents();
  shown.forEach((text, row) => expect(parseFloat(text) / gains[row]).toBeCloseTo(1, 1));
  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await expectAccessible(page);
});
