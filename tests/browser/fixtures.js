// Every test gets a daemon, and fails on a console error or on a request to another host.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { test as base, expect } from "@playwright/test";
import axe from "axe-core";
import { Daemon } from "./daemon.js";

export { expect };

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
export const elements = (scope) => scope.locator(".elements dd");

/** The value that stands under a term. */
export const fact = (scope, term) => scope.locator(`dt:text-is("${term}") + dd`);

export const expectStatus = (scope, status) => expect(scope.locator("h2 .badge")).toHaveText(status);

/** Presses Run, and waits for the job to end that way. */
export async function run(page, status = "done") {
  await press(page, "Run");
  await expectStatus(outcome(page), status);
}

/** Drops a file on a drop zone, as a file manager would. */
export async function drop(scope, name, text) {
  const zone = scope.locator(".dropzone");
  const dataTransfer = await zone.evaluateHandle(
    (_, file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.text], file.name));
      return transfer;
    },
    { name, text },
  );
  await zone.dispatchEvent("drop", { dataTransfer });
}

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
