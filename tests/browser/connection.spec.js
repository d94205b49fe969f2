import { once } from "node:events";
import { createServer, request } from "node:http";
import {
  download,
  drop,
  elements,
  ENDLESS,
  expect,
  expectAccessible,
  field,
  goTo,
  group,
  outcome,
  press,
  PROXY_PREFIX,
  run,
  shell,
  test,
} from "./fixtures.js";

const TOKEN = "s3cret+/='$x";

test("the token comes from the link, which is then cleared", async ({ page, startDaemon }) => {
  const daemon = await startDaemon({ token: TOKEN });
  await page.goto(`${daemon.url}/#token=${TOKEN}`);
  await expect(page.getByText("Limits and load").first()).toBeVisible();
  expect(page.url()).toBe(`${daemon.url}/`);

  await page.reload();
  await page.getByRole("link", { name: "Run" }).click();
  await run(page);
  expect(JSON.parse(await download(page, "json")).data).toEqual([11, 22, 33]);
  await press(page, "Copy as curl");
  await expect(page.getByText("It contains your token.")).toBeVisible();
  expect(JSON.parse(await shell(await group(page, "curl command").textContent())).result.data).toEqual([11, 22, 33]);
});

test("without a link the token is asked for, and can be forgotten", async ({ page, startDaemon, provokes }) => {
  provokes(/401/);
  const daemon = await startDaemon({ token: TOKEN });
  const job = await daemon.run({ op: "sum", a: [40, 2] });
  await page.goto(`${daemon.url}/#/jobs/${job.id}`);
  await expect(field(page, "Token")).toBeFocused();

  await field(page, "Token").fill("wrong");
  await press(page, "Unlock");
  const refused = await daemon.request("GET", "/v1/devices", undefined, { Authorization: "Bearer wrong" });
  await expect(page.getByRole("alert")).toContainText((await refused.json()).detail);
  await expectAccessible(page);

  await field(page, "Token").fill(` ${TOKEN} `);
  await press(page, "Unlock");
  await expect(page.locator(".scalar")).toHaveText("42");

  await press(page, "Forget token");
  await expect(field(page, "Token")).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("s3cret");
  await page.goto(`${daemon.url}/#token=${encodeURIComponent(TOKEN)}`);
  await expect(page.getByText("Limits and load").first()).toBeVisible();
});

test("a link keeps its view, an old link keeps the good token, and forgetting locks every tab", async ({
  page,
  context,
  startDaemon,
  provokes,
}) => {
  provokes(/401/);
  const daemon = await startDaemon({ token: TOKEN });
  const job = await daemon.run({ op: "sum", a: [40, 2] });
  await daemon.put("precious", "[1]");
  await page.goto(`${daemon.url}/#/jobs/${job.id}#token=${encodeURIComponent(TOKEN)}`);
  await expect(page.locator(".scalar")).toHaveText("42");
  expect(page.url()).toBe(`${daemon.url}/#/jobs/${job.id}`);

  const other = await context.newPage();
  await other.goto(`${daemon.url}/#/arrays#token=outdated`);
  await expect(other.getByRole("button", { name: "Delete precious" })).toBeVisible();
  await page.reload();
  await expect(page.locator(".scalar")).toHaveText("42");

  await press(page, "Forget token");
  await expect(field(other, "Token")).toBeVisible();
  await expect(other.getByText("precious")).toBeHidden();
  await other.close();
});

test("after a restart the page says so, and shows only what still exists", async ({
  page,
  context,
  startDaemon,
  provokes,
}) => {
  provokes(/net::ERR_|404|503/);
  const daemon = await startDaemon();
  await daemon.put("fleeting", "[1, 2]");
  await page.goto(`${daemon.url}/#/run`);
  await run(page);
  const [array, job] = [await context.newPage(), await context.newPage()];
  await array.goto(`${daemon.url}/#/arrays/fleeting`);
  await expect(elements(array)).toHaveText(["1", "2"]);
  await job.goto(`${daemon.url}/#/jobs/${(await daemon.submit(ENDLESS)).id}`);
  await expect(job.getByText("Running")).toBeVisible();

  await daemon.stop("SIGKILL");
  await daemon.start();
  for (const tab of [page, array, job]) await expect(tab.getByText("clserve has restarted.")).toBeVisible();
  await expect(outcome(page)).toContainText("No result yet");
  await expect(array.getByRole("alert")).toContainText("No array is stored as “fleeting”.");
  await expect(job.getByRole("alert")).toContainText("Not found");
  await expect(job.getByText("Running")).toBeHidden();
  await press(page, "Dismiss");
  await expect(page.getByText("clserve has restarted.")).toBeHidden();
  await Promise.all([array.close(), job.close()]);
});

test("a lost connection shows, and heals", async ({ page, startDaemon, provokes }) => {
  provokes(/net::ERR_|503/);
  const daemon = await startDaemon();
  await page.goto(`${daemon.url}/#/run`);
  await field(group(page, "Array b"), "Numbers").fill("100");

  await daemon.stop();
  const banner = page.getByText("The connection to clserve is lost");
  await expect(banner).toBeVisible();
  await press(page, "Run");
  await expect(page.getByRole("alert")).toContainText("clserve did not answer");
  await page.getByRole("link", { name: "Jobs" }).click();
  await expect(page.getByRole("heading", { name: "Jobs" })).toBeVisible();
  await expectAccessible(page);

  await daemon.start();
  await expect(banner).toBeHidden();
  await expect(page.getByText("No jobs to show")).toBeVisible();
  await page.getByRole("link", { name: "Run" }).click();
  await run(page);
  await expect(elements(page)).toHaveText(["101", "102", "103"]);
});

test("over plain HTTP, with no clipboard API, copying still works", async ({ page, daemon }) => {
  await page.goto(`http://board.test:${daemon.port}/#/run`);
  expect(await page.evaluate(() => [isSecureContext, "clipboard" in navigator])).toEqual([false, false]);
  await run(page);
  await press(page, "Copy as curl");
  await expect(page.getByText("Copied.")).toBeVisible();
  const command = await group(page, "curl command").textContent();
  expect(command).toContain(`http://board.test:${daemon.port}/v1/jobs`);

  const target = field(group(page, "Array a"), "Numbers");
  await target.selectText();
  await page.keyboard.press("ControlOrMeta+V");
  await expect(target).toHaveValue(command);
});

test("it works under a proxy's prefix, with the token of the logged link", async ({ page, startDaemon }, info) => {
  const daemon = await startDaemon({ flags: ["--host", "0.0.0.0"], env: { XDG_STATE_HOME: info.outputPath("state") } });
  await expect.poll(() => daemon.log).toMatch(/#token=\w+/);
  const [logged] = /#token=\w+/.exec(daemon.log);
  const proxy = createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith(`${PROXY_PREFIX}/`)) return outgoing.writeHead(404).end();
    const { method, headers } = incoming;
    const upstream = request(daemon.url + incoming.url.slice(PROXY_PREFIX.length), { method, headers });
    upstream.on("response", (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)));
    incoming.pipe(upstream);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  try {
    await page.goto(`http://127.0.0.1:${proxy.address().port}${PROXY_PREFIX}/${logged}`);
    await goTo(page, "Run");
    await run(page);
    expect(JSON.parse(await download(page, "json")).data).toEqual([11, 22, 33]);
    await goTo(page, "Arrays");
    await drop(page, "grid.csv", "1,2,3\n4,5,9\n");
    await press(page, "Upload");
    await page.getByRole("link", { name: "grid" }).first().click();
    await expect(page.getByRole("img", { name: /^Heat map of 2 × 3 values, which lie between 1 and 9/ })).toBeVisible();
    await expect(page.getByRole("row", { name: "All values" }).getByRole("cell").first()).toHaveText("6");
  } finally {
    await page.goto("about:blank");
    proxy.closeAllConnections();
    proxy.close();
  }
});

test("the page is served under a strict Content-Security-Policy", async ({ page }) => {
  const policy = (await page.goto("/")).headers()["content-security-policy"];
  expect(policy).toMatch(/default-src '(self|none)'/);
  expect(policy).not.toMatch(/unsafe|\*|https?:/);
});

test("a hidden tab stops asking", async ({ page }) => {
  await page.clock.install();
  await page.goto("/#/jobs");
  await expect(page.getByText("Live: newest first")).toBeVisible();
  // A headless page is always visible.
  await page.evaluate(() => {
    const realFetch = window.fetch;
    window.requests = 0;
    window.fetch = (...given) => {
      window.requests++;
      return realFetch(...given);
    };
    Object.defineProperty(document, "hidden", { value: true, configurable: true });
  });
  await page.clock.runFor(60_000);
  expect(await page.evaluate(() => window.requests)).toBe(0);

  await page.evaluate(() => {
    delete document.hidden;
    document.dispatchEvent(new Event("visibilitychange"));
  });
  await expect.poll(() => page.evaluate(() => window.requests)).toBeGreaterThan(0);
});
