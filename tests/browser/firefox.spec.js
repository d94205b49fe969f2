// A short pass in the system's Firefox, which Playwright drives over WebDriver BiDi.
import { firefox } from "@playwright/test";
import {
  argument,
  choose,
  editor,
  elements,
  expect,
  expression,
  field,
  goTo,
  outcome,
  press,
  run,
  test,
} from "./fixtures.js";
import { program } from "./programs.js";

test("Firefox uploads, completes, draws, builds and keeps a draft", async ({ startDaemon }) => {
  const daemon = await startDaemon({ token: "s3cret" });
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: program("firefox-esr", "firefox"),
    args: [],
    // No name resolves, so it reaches nothing but the daemon.
    firefoxUserPrefs: { "network.proxy.type": 0, "network.dns.disabled": true },
  });
  try {
    const page = await browser.newPage({ viewport: null });
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    await page.goto(`${daemon.url}/#/arrays#token=s3cret`);
    const buffer = Buffer.from("temp,wind\n10,4\n20,8\n");
    await field(page, "File to upload").setInputFiles({ name: "weather.csv", mimeType: "text/csv", buffer });
    await press(page, "Upload");
    await expect(page.getByRole("form")).toContainText("Stored weather: int64[2 × 2]");

    await goTo(page, "Run");
    await expression(page).fill("");
    await page.keyboard.type("2 * wea");
    await page.keyboard.press("Tab");
    await page.keyboard.type(".T");
    await page.keyboard.press("Enter");
    await expect(outcome(page).locator(".values tbody td")).toHaveText(["20", "40", "8", "16"]);
    await expect(
      page.getByRole("img", { name: /^Heat map of 2 × 2 values, which lie between 8 and 40/ }),
    ).toBeVisible();

    await goTo(page, "Kernel");
    const source = "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }";
    await editor(page).fill(source);
    await page.keyboard.press("Tab");
    await choose(argument(page, "x"), "inout");
    await field(page, "Numbers").first().fill("1, 2, 3");
    await field(page, "Global size").fill("len(x)");
    await page.reload();
    await expect(editor(page)).toHaveValue(`${source}  `);
    await run(page);
    await expect(elements(page)).toHaveText(["2", "4", "6"]);
    await expect(
      page
        .getByRole("img", { name: /^Timeline/ })
        .locator(".bar")
        .first(),
    ).toBeVisible();
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
