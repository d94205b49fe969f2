import { elements, ENDLESS, expect, expectAccessible, expectStatus, field, press, shell, test } from "./fixtures.js";

test("curl's jobs appear by themselves, each with a link of its own", async ({ page, daemon, provokes }) => {
  await page.goto("/#/jobs");
  await expect(page.getByText("Live: newest first")).toBeVisible();
  await field(page, "Search the jobs").focus();
  const { id } = JSON.parse(await shell(`curl ${daemon.url}/v1/jobs -d '{"op":"sum","a":[40,2]}'`));
  await expect(page.locator("tbody tr").first()).toContainText(id);
  await expect(field(page, "Search the jobs")).toBeFocused();

  await page.getByRole("link", { name: id }).click();
  await expect(page).toHaveURL(`/#/jobs/${id}`);
  await page.reload();
  await expect(page.locator(".scalar")).toHaveText("42");

  await page.getByRole("button", { name: "Forget this job" }).dblclick();
  await expect(page.getByRole("button", { name: "Confirm: Forget this job" })).toBeEnabled();
  expect((await daemon.get(`/v1/jobs/${id}`)).status).toBe("done");
  await press(page, "Confirm: Forget this job");
  await expect(page).toHaveURL("/#/jobs");
  provokes(/404/);
  await page.goBack();
  await expect(page.getByRole("alert")).toContainText((await daemon.get(`/v1/jobs/${id}`)).detail);
});

test("a search finds a job that came after it began, by its id, its start or its expression", async ({
  page,
  daemon,
}) => {
  await daemon.run({ op: "max", a: [1] });
  await page.goto("/#/jobs");
  await field(page, "Search the jobs").fill("max");
  await expect(page.getByText(/^1 to \d+ of/)).toBeVisible();
  const { id } = await daemon.run({ op: "eval", expr: "1234 + 4321" });
  for (const words of [id, id.slice(0, 4), "4321 eval"]) {
    await field(page, "Search the jobs").fill(words);
    await expect(page.locator("tbody tr").first()).toContainText(id);
  }
});

test("jobs of expressions are listed and shown", async ({ page, daemon }) => {
  const named = { op: "eval", expr: { both: "x + x", n: "len(x)" }, args: { x: [20, 1] }, verify: true };
  const jobs = [await daemon.run(named), await daemon.run({ op: "eval", expr: "6 * 7" })];
  await page.goto("/#/jobs");
  await page.getByRole("link", { name: jobs[0].id }).click();
  await expect(elements(page)).toHaveText(["40", "2"]);
  await expect(page.locator(".scalar")).toHaveText("2");
  await page.goto(`/#/jobs/${jobs[1].id}`);
  await expect(page.locator(".scalar")).toHaveText("42");
  await expect(page.getByRole("main")).not.toContainText(/NaN|undefined/);
});

test("statistics are shown, also as arrays and with no kernel's time", async ({ page, daemon }) => {
  const a = { data: [1, 10, 3, 30], shape: [2, 2] };
  for (const [job, shown] of [
    [{ op: "sum", a, axis: 0, verify: true }, ["4", "40"]],
    [{ op: "argmax", a: [1, 10, 3, 30], keepdims: true, verify: true }, ["3"]],
    [{ op: "histogram_bin_edges", a, bins: [0, 5, 50] }, ["0", "5", "50"]],
  ]) {
    await page.goto(`/#/jobs/${(await daemon.run(job)).id}`);
    await expect(elements(page)).toHaveText(shown);
    await expect(page.getByRole("main")).not.toContainText(/NaN|undefined|null|Infinity/);
  }
});

test("two jobs stand side by side, on one time scale", async ({ page, daemon }) => {
  const jobs = [];
  for (const n of [1000, 1_000_000]) jobs.push(await daemon.run({ op: "sum", a: { generate: "range", n } }));
  await page.goto("/#/jobs");
  await expect(page.getByRole("button", { name: "Compare two" })).toBeDisabled();
  for (const { id } of jobs) await field(page, `Compare job ${id}`).check();
  await press(page, "Compare two");

  const sides = page.locator(".workbench > section");
  await expect(sides).toHaveText([/A: sum.*float32\[1,000\]/s, /B: sum.*float32\[1,000,000\]/s]);
  const axis = (side) => sides.nth(side).locator("svg > g").first();
  await expect(axis(0)).toContainText("Time since");
  await expect(axis(1)).toHaveText(await axis(0).textContent());
  const ratio = await page.getByRole("row", { name: "Kernel time" }).getByRole("cell").last().textContent();
  expect(parseFloat(ratio.replaceAll(",", "")) / (jobs[1].profile.kernel_us / jobs[0].profile.kernel_us)).toBeCloseTo(
    1,
    1,
  );
  await expectAccessible(page);
});

test("a comparison's headline tells a failed check", async ({ page, daemon }) => {
  const job = (expected) => ({
    op: "kernel",
    source: "kernel void one(global int* x) { *x = 1; }",
    global: 1,
    args: { x: { out: 1, expect: [expected] } },
  });
  await page.goto(`/#/jobs/${(await daemon.run(job(1))).id}/${(await daemon.run(job(2))).id}`);
  await expectStatus(page, ["done", "mismatch"]);
});

test("the program cache counts its hits, tells versions and probes apart, and can be emptied", async ({
  page,
  startDaemon,
}, info) => {
  const daemon = await startDaemon({ cacheDir: info.outputPath("cache") });
  const job = { op: "kernel", source: "kernel void idle(void) {}" };
  await daemon.run(job);
  await page.goto(`${daemon.url}/#/programs`);
  const hits = page.getByRole("row", { name: "idle yours" }).getByRole("cell").last();
  const before = await hits.textContent();
  await daemon.run(job);
  const after = (await daemon.get("/v1/programs")).programs.find(({ kernels }) => kernels.includes("idle")).hits;
  expect(after).toBeGreaterThan(Number(before));
  await expect(hits).toHaveText(String(after));

  for (const factor of [2, 3]) {
    const source = `typedef float real; kernel void scale(global real* x) { *x *= ${factor}; }`;
    await daemon.run({ op: "kernel", source, global: 1, args: { x: { inout: [1] } } });
  }
  const versions = page.getByRole("cell", { name: "scale yours" });
  await expect(versions).toHaveCount(2);
  expect(new Set(await versions.allTextContents()).size).toBe(2);
  await expect(page.getByRole("cell", { name: "scale clserve's probe" })).toHaveCount(2);

  await press(page, "Empty the cache");
  await press(page, "Confirm: Empty the cache");
  await expect(page.getByText("No programs in memory")).toBeVisible();
  expect((await daemon.get("/v1/programs")).programs).toEqual([]);
});

test("a job's page follows it while it runs, and can cancel it", async ({ page, startDaemon }) => {
  const daemon = await startDaemon();
  await page.goto(`${daemon.url}/#/jobs/${(await daemon.submit(ENDLESS)).id}`);
  await expect(page.getByText("Running")).toBeVisible();
  await page.getByRole("button", { name: "Cancel" }).dblclick();
  await expectStatus(page, "cancelled");
  expect((await daemon.latestJob()).status).toBe("cancelled");
});

test("an evicted result says so", async ({ page, startDaemon, provokes }) => {
  provokes(/410/);
  const daemon = await startDaemon({ flags: ["--max-memory", "64MiB"] });
  const large = { op: "vector_add", a: { generate: "range", n: 10_000_000 }, b: 1 };
  const job = await daemon.run(large);
  await page.goto(`${daemon.url}/#/jobs/${job.id}`);
  await expect(elements(page).first()).toHaveText("1.0");
  await expect(page.getByRole("img", { name: /^Plot of all/ })).toBeVisible();

  await daemon.run(large);
  await press(page, "Download as npy");
  await expect(page.getByRole("alert")).toContainText((await daemon.get(job.result.url)).detail);
  await page.reload();
  await expect(page.getByText("It was evicted to free memory.")).toBeVisible();
});
