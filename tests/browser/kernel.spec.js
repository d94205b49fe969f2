import {
  drop,
  elements,
  expect,
  expectAccessible,
  expectStatus,
  fact,
  field,
  group,
  outcome,
  press,
  run,
  shell,
  test,
} from "./fixtures.js";

test.beforeEach(({ page }) => page.goto("/#/kernel"));

const editor = (page) => field(page, "Kernel source");
const argument = (page, name) => group(page, `Argument ${name}`);

const SCALE = `kernel void scale(global const int* x, int by, global int* y) {
  y[get_global_id(0)] = by * x[get_global_id(0)];
}`;

async function writeScale(page) {
  await editor(page).fill(SCALE);
  await field(argument(page, "x"), "Numbers").fill("1 2 3");
  await field(argument(page, "by"), "Value").fill("7");
  await field(argument(page, "y"), "Scalars").fill("3");
  await field(page, "Global size").fill("3");
}

test("the examples give their known answers", async ({ page }) => {
  const firstElements = {
    "Add with bounds": ["0.0", "3.0", "6.0", "9.0", "12.0", "15.0", "18.0", "21.0"],
    float4: ["0.5", "1.5", "2.5", "3.5", "4.5", "5.5", "6.5", "7.5"],
    "Partial sums": Array(8).fill("128"),
  };
  for (const [name, expected] of Object.entries(firstElements)) {
    await press(page, name);
    await expect(elements(page)).toHaveText(expected);
    await expect(outcome(page).locator("h3 .badge")).toHaveText("passed");
  }
});

test("the arguments follow the source, and a wrong output is pointed out", async ({ page }) => {
  await writeScale(page);
  await expect(page.locator(".argument strong")).toHaveText(["x", "by", "y"]);
  await run(page);
  await expect(elements(page)).toHaveText(["7", "14", "21"]);

  await argument(page, "y").getByLabel("Compare with expected values").check();
  await group(page, "Expected values").getByRole("radio", { name: "File" }).check();
  await drop(group(page, "Expected values"), "expected.txt", "7\n15\n21\n");
  await run(page);
  await expect(outcome(page)).toContainText("1 of 3 elements differs");
  await expect(page.getByRole("table", { name: "First mismatches" }).getByRole("cell")).toHaveText([
    "y[1]",
    "15",
    "14",
  ]);
  await expectAccessible(page);
});

test("arguments may be written as JSON, for a kernel that a macro declares", async ({ page }) => {
  await editor(page).fill("#define ENTRY(name) kernel void name(global long* x)\nENTRY(bump) { x[0] += 1; }");
  await page.getByLabel("Write them as JSON").check();
  await field(page, "args").fill('{"x": {"inout": [9007199254740992]}}');
  await field(page, "Global size").fill("1");

  await run(page);
  await expect(elements(page)).toHaveText(["9007199254740993"]);
});

test("a build error is marked at its line", async ({ page }) => {
  await editor(page).fill(`${"\n".repeat(200)}kernel void f(void) {\n  int x = missing;\n}`);
  await run(page, "failed");
  await expect(group(page, "Build log")).toContainText("missing");
  await page.getByRole("button", { name: /^Line 202: error .*missing/ }).click();
  await expect(page.locator(".editor-lines .error")).toHaveText("202");
  await expect(page.locator(".editor-lines .error")).toBeInViewport();
  await expect(editor(page)).toBeFocused();
  expect(await editor(page).evaluate((input) => input.value.slice(input.selectionStart))).toBe("missing;\n}");
  expect(await page.locator(".editor-lines > *").count()).toBeLessThan(40);
  await expectAccessible(page);

  await editor(page).fill("kernel void f(void) {}");
  await page.keyboard.press("Control+Enter");
  await expectStatus(outcome(page), "done");
  await expect(page.locator(".editor-lines .error, .diagnostics li")).toHaveCount(0);
});

test("a draft survives a reload, and trying the examples", async ({ page }) => {
  await writeScale(page);
  await page.reload();
  await expect(editor(page)).toHaveValue(SCALE);
  await expect(field(argument(page, "by"), "Value")).toHaveValue("7");

  await press(page, "A typo");
  await expect(page.locator(".editor-lines .error")).toHaveText("3");
  await press(page, "First contact");
  await expectStatus(outcome(page), "done");
  await page.reload();
  await press(page, "Back to my draft");
  await run(page);
  await expect(elements(page)).toHaveText(["7", "14", "21"]);
});

test("a sweep is charted, and a candidate that fails says why", async ({ page, daemon }) => {
  await press(page, "Sweep");
  const chart = page.getByRole("img", { name: /^Kernel time of each candidate/ });
  await expect(chart.locator(".bar")).toHaveCount(4);
  const { best } = (await daemon.latestJob()).report;
  await expect(chart.locator(".blue title")).toHaveText(`local ${best.local[0]}`);
  await expect(chart).toContainText(/Kernel time \((µs|ms)\)/);

  await field(page, "Local sizes to try").fill("64, 1000");
  await field(page, "Defines to try, one a line").fill("UNUSED = 1");
  await run(page);
  const { candidates } = (await daemon.latestJob()).report;
  await expect(page.getByRole("row", { name: "local 1000, UNUSED=1" })).toContainText(candidates[1].error.detail);
  await expect(chart.locator(".bar")).toHaveCount(1);
  await expectAccessible(page);
});

test("text from kernels, compilers and files stays text, on the page and in a shell", async ({ page }) => {
  const markup = "<img src=x onerror=alert(1)><b>it's</b> $(echo no) `echo no` !!";
  await editor(page).fill(`#warning "${markup}"\nkernel void f(void) { printf("${markup} \\"\\\\\\n"); }`);
  await run(page);
  const printed = `${markup} "\\\n`;
  expect(await group(page, "stdout").textContent()).toBe(printed);
  await expect(page.locator(".diagnostics")).toContainText(markup);
  await expect(page.locator("main img, main b")).toHaveCount(0);

  await press(page, "Copy as curl");
  expect(JSON.parse(await shell(await group(page, "curl command").textContent())).stdout).toBe(printed);

  await page.getByRole("link", { name: "Run" }).click();
  await field(page, "Operation").selectOption("sum");
  await group(page, "Array a").getByRole("radio", { name: "File" }).check();
  await drop(page, "<b>name.csv", "<b>volts</b>\n1\n2\n");
  await run(page);
  await expect(fact(page, "Input a")).toContainText("<b>volts</b>");
  await expect(page.locator("main b")).toHaveCount(0);
});
