// Every test gets a daemon, and fails on a console error or on a request to another host.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { test as base, expect } from "@playwright/test";
import axe from "axe-core";
import { Daemon, ROOT } from "./daemon.js";

export { expect };
export const PROXY_PREFIX = "/lab/gpu";

export const test = base.extend({
  /** One daemon for all tests that need nothing special of it. */
  daemon: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const daemon = await new Daemon({ flags: ["--allow-host", "board.test"] }).start();
      await use(daemon);
      await daemon.stop();
    },
    { scope: "worker" },
  ],

  baseURL: ({ daemon }, use) => use(daemon.url),

  /** With TEST_WEB=disk, an edit of a script or a style sheet is tested without building the binary again. */
  context: async ({ context }, use) => {
    if (process.env.TEST_WEB === "disk") {
      await context.route(/\.(js|css)$/, (route) => {
        const path = new URL(route.request().url()).pathname.replace(PROXY_PREFIX, "");
        return route.fulfill({ path: join(ROOT, "web", path) });
      });
    }
    await use(context);
  },

  /** Starts a daemon of the test's own. */
  startDaemon: async ({ page }, use) => {
    const started = [];
    await use((options) => started[started.push(new Daemon(options)) - 1].start());
    await page.goto("about:blank");
    await Promise.all(started.map((daemon) => daemon.stop()));
  },

  /** Chromium logs each refused request by itself. A test that provokes some names them: `provokes(/422/)`. */
  provokes: [
    async ({ context, page }, use) => {
      const provoked = [];
      const errors = [];
      // Chromium may still fetch the icon of a page that the test has left.
      const hasLeft = () => page.url() === "about:blank";
      context.on("weberror", (error) => errors.push(error.error().stack));
      context.on("console", (message) => {
        if (hasLeft()) return;
        const text = message.text();
        const isProvoked = text.startsWith("Failed to load resource") && provoked.some((cause) => cause.test(text));
        if (message.type() === "error" && !isProvoked) errors.push(`${text} (${message.location().url})`);
      });
      context.on("request", (request) => {
        if (hasLeft() || request.isNavigationRequest()) return;
        if (new URL(request.url()).origin !== new URL(page.url()).origin) {
          errors.push(`A request left the page's origin: ${request.url()}`);
        }
      });
      await use((cause) => provoked.push(cause));
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

export async function expectAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
}

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const field = (scope, label) => scope.getByLabel(label, { exact: true });
export const group = (scope, name) => scope.getByRole("group", { name, exact: true });
export const outcome = (page) => page.locator(".outcome");
export const editor = (page) => field(page, "Kernel source");
export const expression = (page) => page.getByRole("textbox", { name: "Expression" });
export const argument = (page, name) => group(page, `Argument ${name}`);
export const unfold = (scope, title) => scope.locator("summary", { hasText: title }).click();
export const choose = (scope, name) => scope.getByRole("radio", { name, exact: true }).check();
export const goTo = (page, tab) => page.getByRole("navigation").getByRole("link", { name: tab }).click();
export const elements = (scope) => scope.locator(".elements dd");

/** The value that stands under a term. */
export const fact = (scope, term) => scope.locator(`dt:text-is("${term}") + dd`);

export const expectStatus = (scope, status) => expect(scope.locator("h2 .badge")).toHaveText(status);

export const ENDLESS = {
  op: "kernel",
  source: "kernel void spin(global volatile int* x) { while (x[0] == 0) x[1]++; }",
  global: 1,
  args: { x: { out: 2 } },
};

/** Presses Run, and waits for the job to end that way. */
export async function run(page, status = "done", button = "Run") {
  await press(page, button);
  await expectStatus(outcome(page), status);
}

/** Drops a file on a drop zone, as a file manager would. */
export async function drop(scope, name, content, type = "") {
  const zone = scope.locator(".dropzone").filter({ visible: true });
  const dataTransfer = await zone.evaluateHandle(
    (_, file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(file.bytes)], file.name, { type: file.type }));
      return transfer;
    },
    { name, type, bytes: [...Buffer.from(content)] },
  );
  await zone.dispatchEvent("drop", { dataTransfer });
}

/** The red, green, blue and opacity of a canvas's pixels. */
export const pixels = (canvas) =>
  canvas.evaluate((own) => [...own.getContext("2d").getImageData(0, 0, own.width, own.height).data]);

/** The bytes that a download button saves. */
export async function download(page, format) {
  const [saved] = await Promise.all([page.waitForEvent("download"), press(page, `Download as ${format}`)]);
  return readFile(await saved.path());
}

/** What a POSIX shell prints for a command. */
export async function shell(command, cwd) {
  const running = promisify(execFile)("sh", [], { cwd, maxBuffer: 1 << 26, env: { ...process.env, no_proxy: "*" } });
  running.child.stdin.end(`${command}\n`);
  return (await running).stdout;
}

/** Slows uploads so that their progress can be seen. */
export async function throttleUploads(page, uploadThroughput) {
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  const conditions = { offline: false, latency: 0, downloadThroughput: -1 };
  await session.send("Network.emulateNetworkConditions", { ...conditions, uploadThroughput });
  return () => session.send("Network.emulateNetworkConditions", { ...conditions, uploadThroughput: -1 });
}
