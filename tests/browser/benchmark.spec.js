import { expect, expectAccessible, expectStatus, fact, field, outcome, press, run, test } from "./fixtures.js";

test("a benchmark charts the times by size, and gives later jobs a peak", async ({ page, daemon }) => {
  await page.goto("/#/benchmark");
  await field(page, "Largest size").fill("2^20");
  await field(page, "Seconds to spend").first().fill("3");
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

  await page.reload();
  await expectStatus(result, "done");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Run" }).click();
  await run(page);
  await expect(outcome(page)).toContainText(/\d% of the peak/);
});

test("crossovers are marked at their sizes", async ({ page, daemon }) => {
  // Whether a device beats the CPU is up to the hardware, so this report is made up.
  const job = await daemon.run({ op: "sum", a: [1] });
  const sizes = [1e2, 1e4, 1e6].map((n) => ({ op: "sum", n, cpu_us: n / 100, kernel_us: 20, end_to_end_us: 500 }));
  const crossover = { sum: { resident_n: 1e4, end_to_end_n: 1e6 } };
  await page.route("**/v1/jobs/made-up", (route) => route.fulfill({ json: { ...job, report: { sizes, crossover } } }));
  await page.goto("/#/jobs/made-up");

  await expect(page.locator(".verdict")).toContainText("from 10,000 elements; counting transfers, from 1,000,000");
  await expect(page.locator(".crossover")).toHaveText(["kernel wins from 10K", "end to end wins from 1M"]);
  const places = (selector) =>
    page
      .locator(selector)
      .evaluateAll((all) => all.map((shape) => Math.round(shape.getBBox().x + shape.getBBox().width / 2)));
  const [small, middle, large] = await places(".amber circle");
  expect(await places(".crossover path")).toEqual([middle, large]);
  expect(Math.abs(large - middle - (middle - small))).toBeLessThan(2);
});

test("tuning shows its progress, can be cancelled, and tells what it gained", async ({ page, startDaemon }, info) => {
  // Its own cache, since winners would change the shapes that other tests run with.
  const daemon = await startDaemon({ cacheDir: info.outputPath("cache") });
  await page.goto(`${daemon.url}/#/benchmark`);
  const result = outcome(page).last();
  await press(page, "Tune");
  await expect(result).toContainText(/Running · <?\d+%/);
  await press(page, "Cancel");
  await expectStatus(result, "cancelled");
  expect((await daemon.latestJob()).status).toBe("cancelled");

  await field(page, "Seconds to spend").last().fill("3");
  await press(page, "Tune");
  await expect(result.locator("h2 .badge")).toHaveText("done", { timeout: 280_000 });
  const { kernels } = (await daemon.latestJob()).report;
  const rows = page.getByRole("table", { name: "Tuned kernels" }).locator("tbody tr");
  await expect(rows).toHaveText(
    kernels.map(({ op, best }) => new RegExp(`^${op} float32local ${best.local}, ${best.access}`)),
  );
  const gain = parseFloat(await rows.first().getByRole("cell").last().textContent());
  expect(gain).toBeCloseTo(kernels[0].default_us / kernels[0].best_us, 1);
  await page.setViewportSize({ width: 360, height: 740 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await expectAccessible(page);
});
