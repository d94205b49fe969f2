// How arrays are shown.
import { elements, expect, expectAccessible, field, pixels, press, test } from "./fixtures.js";

async function show(page, daemon, job) {
  await page.goto(`/#/jobs/${(await daemon.run(job)).id}`);
}

test("no digit is made up, and a sign says that more elements follow", async ({ page, daemon }) => {
  await show(page, daemon, { op: "eval", expr: "2.0**60" });
  await expect(page.locator(".scalar")).toHaveText("1.152921504606847e+18");

  await show(page, daemon, { op: "vector_add", dtype: "int32", a: { generate: "range", n: 20 }, b: 0 });
  await expect(elements(page)).toHaveCount(8);
  await expect(page.getByText("… 12 more")).toBeVisible();
  await field(page, "From index").fill("18");
  await press(page, "Show");
  await expect(elements(page)).toHaveText(["18", "19"]);
  await expect(page.getByText(/… \d+ more/)).toBeHidden();
});

test("a long vector shows its whole outline, with a lone peak and its gaps", async ({ page, daemon }) => {
  const expr = "where(i == 99000, 50, where((i >= 40000) & (i < 60000), nan, i % 2))";
  await show(page, daemon, { op: "eval", expr, args: { i: { generate: "range", n: 100_000 } } });
  const plot = page.getByRole("img", { name: "Plot of all 100,000 values, which lie between 0 and 50." });
  await expect(page.getByText("20,000 gaps")).toBeVisible();
  const box = (selector) =>
    plot.locator(selector).evaluate((shape) => (({ x, width }) => ({ x, width }))(shape.getBBox()));
  const [band, gaps] = [await box(".band"), await box(".gaps")];
  expect((gaps.x - band.x) / band.width).toBeCloseTo(0.4, 1);
  expect(gaps.width / band.width).toBeCloseTo(0.2, 1);
});

test("a matrix is a heat map with a scale, and its gaps are clear", async ({ page, daemon }) => {
  await show(page, daemon, {
    op: "vector_add",
    a: [
      [-5, 0],
      ["NaN", 15],
    ],
    b: 0,
  });
  const all = await pixels(page.getByRole("img", { name: "Heat map of 2 × 2 values, which lie between -5 and 15." }));
  const [least, middle, gap, greatest] = [0, 4, 8, 12].map((start) => all.slice(start, start + 4));
  const brightness = ([red, green, blue]) => 0.3 * red + 0.6 * green + 0.1 * blue;
  expect(brightness(least)).toBeLessThan(brightness(middle));
  expect(brightness(middle)).toBeLessThan(brightness(greatest));
  expect(gap[3]).toBe(0);
  await expect(page.locator(".scale > span")).toHaveText(["-5", "", "15"]);
  await expectAccessible(page);
});

test("a table has its column names, and a histogram its bars", async ({ page, daemon }) => {
  await daemon.put("pairs", "volts,<b>amps</b>\n1,10\n2,30\n2,50\n2,70\n");
  await show(page, daemon, { op: "eval", expr: "pairs" });
  await expect(page.getByRole("columnheader")).toHaveText(["volts", "<b>amps</b>"]);
  await field(page, "Plot of column").selectOption("<b>amps</b>");
  await expect(page.getByRole("img", { name: "Plot of all 4 values, which lie between 10 and 70." })).toBeVisible();

  await show(page, daemon, { op: "eval", expr: 'histogram(pairs["volts"], bins=2)' });
  const bars = page.getByRole("img", { name: /^Histogram of 2 bins/ }).locator(".bar");
  await expect(bars).toHaveText(["Bin 0: 1", "Bin 1: 3"]);
  const [low, high] = await bars.evaluateAll((all) => all.map((bar) => bar.getBBox().height));
  expect(high / low).toBeCloseTo(3);

  const advice = page.getByText("edges = histogram_bin_edges(…)");
  await expect(advice).toBeVisible();
  const expr = { counts: 'histogram(pairs["volts"], bins=2)', edges: 'histogram_bin_edges(pairs["volts"], bins=2)' };
  await show(page, daemon, { op: "eval", expr });
  await expect(bars).toHaveText([/^1\S* to 1.5\d*: 1$/, /^1.5\d* to 2\S*: 3$/]);
  await expect(advice).toBeHidden();
});
