// Neither text nor a job is lost to an example, a reload or another tab.
import {
  editor,
  elements,
  ENDLESS,
  expect,
  expectStatus,
  expression,
  field,
  group,
  outcome,
  press,
  run,
  test,
  unfold,
} from "./fixtures.js";

const kernel = (name) => `kernel void ${name}(void) {}`;
const draftTitles = (page) =>
  page.getByRole("table", { name: "Drafts", includeHidden: true }).locator("td:first-child");

test("what is typed in Run outlasts a reload and an example", async ({ page }) => {
  await page.goto("/#/run");
  await expression(page).fill("a * b ");
  await field(group(page, "Array a"), "Numbers").fill("4, 5, 6");
  await page.reload();
  await expect(expression(page)).toHaveValue("a * b ");

  await press(page, "Tree reduction");
  await expectStatus(outcome(page), "done");
  await page.reload();
  await expect(page.locator(".scalar")).toHaveText("1024");
  await press(page, "Back to my draft");
  await run(page);
  await expect(elements(page)).toHaveText(["40", "100", "180"]);
});

test("every kernel that was written can be had back", async ({ page }) => {
  await page.goto("/#/kernel");
  await editor(page).fill(kernel("mine"));
  await press(page, "A typo");
  await editor(page).fill(kernel("first_edit"));
  await press(page, "First contact");
  await editor(page).fill(kernel("second_edit"));
  await press(page, "Back to my draft");
  await expect(editor(page)).toHaveValue(kernel("first_edit"));

  await page.reload();
  await expect(draftTitles(page)).toHaveText([/^second_edit/, /^first_edit/, /^mine/]);
  await unfold(page, "3 drafts");
  await press(page, "Open mine(void) {}");
  await expect(editor(page)).toHaveValue(kernel("mine"));
  await press(page, "Delete first_edit(void) {}");
  await press(page, "Confirm: Delete first_edit(void) {}");
  await expect(draftTitles(page)).toHaveText([/^second_edit/, /^mine/]);
});

test("two tabs never write over each other", async ({ page, context }) => {
  await page.goto("/#/kernel");
  await editor(page).fill(kernel("left"));
  const other = await context.newPage();
  await other.goto("/#/kernel");
  await expect(editor(other)).toHaveValue(kernel("left"));
  await editor(other).fill(kernel("right"));
  await page.reload();
  await expect(editor(page)).toHaveValue(kernel("left"));

  await unfold(other, "2 drafts");
  await press(other, "Open left(void) {}");
  await editor(other).fill(kernel("left_there"));
  await expect(draftTitles(page).first()).toHaveText(/^left_there/);
  await editor(page).fill(kernel("left_here"));
  await expect(draftTitles(page)).toHaveText([/^left_here/, /^left_there/, /^right/]);
});

test("the drafts of the first release open whole", async ({ page }) => {
  const typed = (numbers) => ({ form: "numbers", numbers, generate: "range", n: "1024", array: "", dtype: "" });
  const released = {
    source: "kernel void add(global const int* x, global int* y) { y[get_global_id(1)] = x[get_global_id(1)] + 1; }",
    args: {
      x: { role: "in", data: typed("1 2"), expect: typed("") },
      y: { role: "out", size: "1*2", data: typed(""), expect: typed("") },
    },
    global: "1, 2",
  };
  await page.goto("/#/jobs");
  await page.evaluate(
    (drafts) => {
      for (const [name, draft] of Object.entries(drafts))
        localStorage.setItem(`clserve:1:/:${name}`, JSON.stringify(draft));
    },
    { kernel: released, "kernel-set-aside": { source: kernel("aside") } },
  );
  await page.reload();
  await page.goto("/#/kernel");
  await run(page);
  await expect(page.locator(".values tbody td")).toHaveText(["2", "3"]);
  await expect(draftTitles(page)).toHaveText([/^add/, /^aside/]);
});

async function enterEndlessKernel(page, daemon) {
  await page.goto(`${daemon.url}/#/kernel`);
  await editor(page).fill(ENDLESS.source);
  await field(page, "Size").fill("2");
  await field(page, "Global size").fill("1");
}

test("a running job stays in view through a reload and an example, until it is cancelled", async ({
  page,
  startDaemon,
}) => {
  await enterEndlessKernel(page, await startDaemon());
  await press(page, "Run");
  await expect(outcome(page)).toContainText(/spin.*Running|Running/);
  await page.reload();
  await expect(outcome(page)).toContainText("Running");

  await press(page, "First contact");
  const [example, endless] = [outcome(page).locator("section").first(), outcome(page).locator("section").nth(1)];
  await press(endless, "Cancel");
  await expectStatus(endless, "cancelled");
  await expect(endless).not.toContainText("DELETE");
  await expectStatus(example, "done");
});

test("Cancel just as a job ends keeps its result", async ({ page, daemon }) => {
  let letThrough;
  const pressed = new Promise((resolve) => (letThrough = resolve));
  // The page hears of the job as queued, and no more until Cancel has been answered.
  await page.route("**/v1/jobs", async (route) => {
    const { id } = await (await route.fetch({ postData: '{"op":"sum","a":[40,2]}' })).json();
    const ended = await daemon.get(`/v1/jobs/${id}?wait=60`);
    await route.fulfill({ status: 202, json: { ...ended, status: "queued" } });
  });
  await page.route("**/v1/jobs/*?wait=1", (route) => pressed.then(() => route.continue()));
  await page.goto("/#/run");
  await press(page, "Run");
  await expect(outcome(page)).toContainText("Waiting for the device");
  await Promise.all([
    page.waitForResponse((response) => response.request().method() === "DELETE"),
    press(page, "Cancel"),
  ]);
  letThrough();
  await expect(page.locator(".scalar")).toHaveText("42");
});

test("Ctrl+Enter during a job sends an edited form, and says why it does not send the same one", async ({
  page,
  startDaemon,
}) => {
  await enterEndlessKernel(page, await startDaemon());
  await page.keyboard.press("Control+Enter");
  await expect(outcome(page)).toContainText("Running");
  const [jobs, reason] = [outcome(page).locator("section"), page.getByText("This job has not ended yet.")];
  await page.keyboard.press("Control+Enter");
  await expect(reason).toBeVisible();
  await expect(jobs).toHaveCount(1);

  await editor(page).fill("kernel void mended(global int* x) { x[1] = 7; }");
  await expect(reason).toBeHidden();
  await page.keyboard.press("Control+Enter");
  await expect(jobs).toHaveCount(2);
  await page.keyboard.press("Control+Enter");
  await expect(reason).toBeVisible();
  await press(jobs.nth(1), "Cancel");
  await expectStatus(jobs.nth(1), "cancelled");
  await expect(elements(jobs.first())).toHaveText(["0", "7"]);
  await expect(reason).toBeHidden();
});

test("what is typed into the Publish dialog outlasts a reload, apart for each form", async ({ page }) => {
  const typed = { Name: "total", Description: "Adds them up", "Conditions, one a line": "len(a) < 10" };
  const dialog = page.getByRole("dialog");
  await page.goto("/#/run");
  await press(page, "Publish…");
  for (const [label, text] of Object.entries(typed)) await field(dialog, label).fill(text);
  await page.reload();
  await press(page, "Publish…");
  for (const [label, text] of Object.entries(typed)) await expect(field(dialog, label)).toHaveValue(text);

  await press(dialog, "Close");
  await page.goto("/#/kernel");
  await expect(editor(page)).toBeVisible();
  await press(page, "Publish…");
  await expect(field(dialog, "Name")).toHaveValue("");
});
