// Large data must cost the page little. These count bytes and nodes, which a busy machine does not change.
import { elements, expect, field, press, test } from "./fixtures.js";

/** The size of every answer from the API so far. */
const answerSizes = (page) =>
  page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .filter(({ name }) => name.includes("/v1/jobs"))
      .map(({ decodedBodySize }) => decodedBodySize),
  );
const nodeCount = (page) => page.locator("*").count();

test("of 20 million elements only a few and an outline are fetched", async ({ page, startDaemon }) => {
  const daemon = await startDaemon();
  const job = await daemon.run({ op: "vector_add", dtype: "int32", a: { generate: "range", n: 2e7 }, b: 1 });
  await page.goto(`${daemon.url}/#/jobs/${job.id}`);
  await expect(elements(page).first()).toHaveText("1");
  await expect(
    page.getByRole("img", { name: "Plot of all 20,000,000 values, which lie between 1 and 2e+7." }),
  ).toBeVisible();

  await field(page, "From index").fill("19,999,998");
  await press(page, "Show");
  await expect(elements(page)).toHaveText(["19999999", "20000000"]);
  await field(page, "From index").fill("1e8");
  await press(page, "Show");
  await expect(page.getByRole("alert")).toContainText("The last index is 19,999,999.");

  const fetched = (await answerSizes(page)).reduce((sum, size) => sum + size);
  expect(fetched).toBeGreaterThan(1000);
  expect(fetched).toBeLessThan(50_000);
  expect(await nodeCount(page)).toBeLessThan(500);
});

test("of 1,000 jobs one page is drawn, and all are fetched only once, to search them", async ({
  page,
  startDaemon,
}) => {
  const daemon = await startDaemon();
  const oldest = await daemon.run({ op: "max", a: [1] });
  for (let count = 1; count < 1000; count++) await daemon.run({ op: "sum", a: [count] });
  await page.goto(`${daemon.url}/#/jobs`);
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveCount(25);
  const firstRow = await rows.first().elementHandle();
  await expect.poll(async () => (await answerSizes(page)).length).toBeGreaterThan(1);
  expect(await firstRow.evaluate((row) => row.isConnected)).toBe(true);
  expect(Math.max(...(await answerSizes(page)))).toBeLessThan(60_000);

  await press(page, "Older");
  await expect(page.getByText("26 to 50 of 1,000")).toBeVisible();
  expect(await nodeCount(page)).toBeLessThan(1000);
  await field(page, "Search the jobs").pressSequentially("MAX Done");
  await expect(rows).toHaveText([new RegExp(oldest.id)]);
  expect((await answerSizes(page)).filter((size) => size > 60_000)).toHaveLength(1);
});
