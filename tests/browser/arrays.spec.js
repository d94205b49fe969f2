import {
  download,
  drop,
  elements,
  expect,
  expectAccessible,
  field,
  goTo,
  press,
  test,
  throttleUploads,
  unfold,
} from "./fixtures.js";

test.beforeEach(({ page }) => page.goto("/#/arrays"));

const form = (page) => page.getByRole("form");
const dataOf = async (daemon, name) => (await daemon.get(`/v1/arrays/${name}`)).data;

async function upload(page, name, text) {
  await drop(page, name, text);
  await press(page, "Upload");
}

test("an array is uploaded, looked at and deleted, but not by a double click", async ({ page, daemon, provokes }) => {
  provokes(/422/);
  await upload(page, "bench run.csv", "1,5\n2,5\n");
  await expect(field(page, "Name")).toHaveValue("bench_run");
  await expect(page.getByRole("alert")).toContainText("“Decimal mark”");

  await unfold(page, "How to read it");
  await field(page, "Decimal mark").selectOption("Comma");
  await press(page, "Upload");
  const row = page.getByRole("row", { name: "bench_run" });
  await expect(row).toContainText("float64[2]1.5, 2.5");
  await row.getByRole("link").click();
  await expect(elements(page)).toHaveText(["1.5", "2.5"]);
  expect((await download(page, "raw")).readDoubleLE(8)).toBe(2.5);

  await page.goBack();
  await page.getByRole("button", { name: "Delete bench_run" }).dblclick();
  await expect(page.getByRole("button", { name: "Confirm: Delete bench_run" })).toBeEnabled();
  expect(await dataOf(daemon, "bench_run")).toEqual([1.5, 2.5]);
  await press(page, "Confirm: Delete bench_run");
  await expect(row).toBeHidden();
  expect((await daemon.request("GET", "/v1/arrays/bench_run")).status).toBe(404);
});

test("nothing is replaced without a question", async ({ page, daemon }) => {
  const cases = [
    { files: ["wave.json", "wave.csv"], name: "wave" },
    { files: ["温度.csv", "湿度.csv"], name: "array" },
    { files: ["one.csv", "two.csv"], name: "typed", isTyped: true },
  ];
  for (const { files, name, isTyped } of cases) {
    if (isTyped) await field(page, "Name").fill(name);
    await upload(page, files[0], "1\n2\n");
    await expect(form(page)).toContainText(`Stored ${name}: int64[2].`);
    await upload(page, files[1], "3\n4\n5\n");
    await expect(page.getByRole("alert")).toContainText(`${name} is already stored, as int64[2].`);
    expect(await dataOf(daemon, name)).toEqual([1, 2]);
  }
  await expectAccessible(page);
  await press(page, "Replace it");
  await expect(form(page)).toContainText("Replaced typed: int64[3].");
  expect(await dataOf(daemon, "typed")).toEqual([3, 4, 5]);
});

test("an answer holds only for the array that was asked about", async ({ page, daemon, provokes }) => {
  provokes(/412/);
  await daemon.put("contested", "[1]");
  await upload(page, "contested.csv", "2\n");
  await expect(page.getByRole("alert")).toContainText("already stored");
  await daemon.put("contested", "[3]");
  await press(page, "Replace it");
  await expect(page.getByRole("alert")).toContainText("Something else has changed contested");
  expect(await dataOf(daemon, "contested")).toEqual([3]);
});

test("an upload tells what was read, offers columns and gaps, and can append", async ({ page, daemon, provokes }) => {
  provokes(/422/);
  await upload(
    page,
    "day.csv",
    "Station 7\ndate,temp,wind,rain\n2024-01-01,1,10,0\n2024-01-02,,20,0\n2024-01-03,5,60,0\n",
  );
  await expect(page.getByRole("alert")).toContainText("In the file, line 3");
  for (const column of ["temp", "wind"]) await field(page, column).check();
  await field(page, "Gaps").selectOption("Read as NaN");
  await press(page, "Upload");
  await expect(form(page)).toContainText("Stored day: float64[3 × 2], columns “temp”, “wind”, 2 lines skipped, 1 gap.");

  await upload(page, "day.txt", "wind,temp\n30,9\n");
  await press(page, "Append to it");
  await expect(form(page)).toContainText("Appended to day: float64[4 × 2]");
  expect(await dataOf(daemon, "day")).toEqual([
    [1, 10],
    ["NaN", 20],
    [5, 60],
    [9, 30],
  ]);
});

test("an array's page has each column's statistics, and follows a replacement", async ({ page, daemon }) => {
  await daemon.put("gusts", "temp,wind\n1,10\n,10\n5,30\n1,30\n5,nan\n", "missing=nan");
  await page.goto("/#/arrays/gusts");
  const rows = page.getByRole("table", { name: "Statistics" }).locator("tbody tr");
  await expect(rows.first().locator("> *")).toHaveText(["temp", "4", "3", "2", "1.0", "5.0", ""]);
  await expect(rows.last().locator("> *")).toHaveText(["wind", "4", "20", "10", "10.0", "30.0", ""]);
  await expect(rows.last().getByRole("img")).toHaveAccessibleName(`Histogram: 2, ${"0, ".repeat(22)}2`);
  await expectAccessible(page);

  await daemon.put("gusts", "[7, 9]", "dtype=uint8");
  await expect(page.locator(".aside")).toContainText("uint8[2]");
  await expect(elements(page)).toHaveText(["7", "9"]);
  await expect(rows.locator("> *")).toHaveText(["All values", "2", "8", "1", "7", "9", ""]);
});

test("an upload's progress and failure show in any view", async ({ page, provokes }) => {
  provokes(/422/);
  const fullSpeed = await throttleUploads(page, 50_000);
  const buffer = Buffer.from(`${"1\n".repeat(2 ** 19)}2x\n`);
  await field(page, "File to upload").setInputFiles({ name: "slow.txt", mimeType: "text/plain", buffer });
  await press(page, "Upload");
  await expect(form(page)).toContainText("Uploading");
  await goTo(page, "Jobs");
  await expect(page.getByText("Live: newest first")).toBeVisible();
  await expect(page.getByText(/Uploading .* of 1\sMiB/)).toBeInViewport();

  await fullSpeed();
  await expect(page.getByRole("alert")).toContainText(/slow.txt was not stored.*2x/);
  await goTo(page, "Arrays");
  await expect(form(page).getByRole("alert").first()).toContainText("2x");
  await expect(page.getByRole("button", { name: "Dismiss" })).toBeHidden();
});
