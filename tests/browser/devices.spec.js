import { cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, expectAccessible, expectStatus, fact, outcome, press, test } from "./fixtures.js";

test("the first page says which device this is, and one click profiles it", async ({ page, daemon }) => {
  const device = (await daemon.get("/v1/devices")).devices.find((candidate) => candidate.default);
  await page.goto("/");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(device.name);

  const card = page.locator("section", { hasText: "Limits and load" }).nth(device.id);
  await expect(card.locator(".badge")).toHaveText("ready");
  await expect(fact(card, "Platform")).toHaveText(device.platform.name);
  await expect(fact(card, "Largest work-group")).toHaveText(device.max_work_group_size.toLocaleString("en"));
  await expect(card.getByRole("img")).toHaveAccessibleName(/enumerate \d.* create_context \d.* create_queue \d/);

  await card.getByText(`${device.extensions.length} extensions`).click();
  await card.getByLabel("Search the extensions").fill("ATOMICS");
  const atomics = device.extensions.filter((name) => name.includes("atomics"));
  expect(atomics.length).toBeGreaterThan(0);
  await expect(card.locator("details[open] li")).toHaveText(atomics);

  await press(page, "Run a speed check");
  await expectStatus(outcome(page), "done");
});

test("each device has a card, and a job can be sent to either", async ({ page, startDaemon }) => {
  const daemon = await startDaemon({ env: { POCL_DEVICES: "pthread pthread" } });
  const { devices } = await daemon.get("/v1/devices");
  expect(devices.length).toBeGreaterThan(1);
  await page.goto(daemon.url);
  await expect(page.getByText("Limits and load")).toHaveCount(devices.length);

  await page.getByRole("link", { name: "Run" }).click();
  await page.getByLabel("Device", { exact: true }).selectOption("1");
  await press(page, "Run");
  await expect(fact(outcome(page), "Device")).toHaveText(`1: ${devices[1].name}`);
});

test("with no device, the doctor's findings and fixes come first", async ({ page, startDaemon, provokes }, info) => {
  const vendors = info.outputPath("vendors");
  await mkdir(vendors);
  const daemon = await startDaemon({ env: { OCL_ICD_VENDORS: vendors } });
  const { findings } = await daemon.get("/v1/doctor");
  const { message, fix } = findings.find((finding) => finding.level === "error" && finding.fix);

  await page.goto(daemon.url);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("No device is working");
  await expect(page.getByText(message)).toBeInViewport();
  await expect(page.getByText(fix).first()).toBeInViewport();
  await expectAccessible(page);

  provokes(/503/);
  await page.getByRole("link", { name: "Run" }).click();
  await expect(page.getByRole("link", { name: "See why" })).toBeVisible();
  await press(page, "Run");
  await expect(page.getByRole("alert")).toContainText((await daemon.run({ op: "sum", a: [1] })).detail);
});

test("with only a CPU where a GPU's driver is named, the doctor comes before the cards", async ({
  page,
  startDaemon,
}, info) => {
  const vendors = info.outputPath("vendors");
  await cp("/etc/OpenCL/vendors/pocl.icd", join(vendors, "pocl.icd"));
  await writeFile(join(vendors, "mali.icd"), `${join(vendors, "libmali.so")}\n`);
  const daemon = await startDaemon({ env: { OCL_ICD_VENDORS: vendors } });

  await page.goto(daemon.url);
  const first = page.locator("section").first();
  await expect(first.getByRole("heading", { level: 2 })).toHaveText("Doctor");
  await expect(first).toContainText("libmali.so");
  await expect(first).toContainText("Fix:");
});
