// An array's content. However long it is, only one window of it is ever fetched and drawn.
import { download, get } from "../api/client.js";
import { invalid } from "../api/problem.js";
import { valuePlot } from "../charts/values.js";
import { wholeNumber } from "../forms/numbers.js";
import { AS_TYPED, button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, element } from "../ui/format.js";
import { note, row } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
/** @import { ArrayValue, Scalar } from "../api/types.js" */

const PLOTTED = 1024;
const LISTED = 8;

/**
 * @param {number} flatIndex
 * @param {number[]} shape
 */
function indexText(flatIndex, shape) {
  const indices = [];
  for (const length of [...shape].reverse()) {
    indices.unshift(flatIndex % length);
    flatIndex = Math.floor(flatIndex / length);
  }
  return `[${indices.join(", ")}]`;
}

/**
 * @param {ArrayValue} array
 * @param {Scalar[]} values
 * @param {number} offset
 */
function windowOf({ dtype, shape }, values, offset) {
  const listed = values.slice(0, values.length <= 2 * LISTED ? undefined : LISTED);
  const cells = listed.map((value, position) =>
    h("div", {}, h("dt", {}, indexText(offset + position, shape)), h("dd", {}, element(value, dtype))),
  );
  return [h("dl", { class: "elements" }, cells), values.length > 1 && valuePlot(values, offset, dtype)];
}

/**
 * @param {number} length
 * @param {(offset: number) => Promise<void>} show
 * @param {ReturnType<typeof problemSlot>} problems
 */
function pager(length, show, problems) {
  const input = h("input", { class: "short", inputmode: "numeric", value: "0", ...AS_TYPED });
  const go = () =>
    problems.attempt(async () => {
      const offset = Number(wholeNumber(input.value, "the index")?.text ?? 0);
      if (offset >= length) throw invalid("", `The last index is ${count(length - 1)}.`);
      await show(offset);
    });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    go();
  };
  return h(
    "form",
    { class: "row", onsubmit },
    h("label", { class: "row note" }, "From index", input),
    h("button", { class: "small" }, "Show"),
  );
}

/**
 * @param {ArrayValue} array
 * @param {string} filename For downloads, without its ending.
 */
export function arrayContent(array, filename) {
  const { url, dtype, shape } = array;
  const length = shape.reduce((product, size) => product * size, 1);
  const inline = array.data === undefined ? null : /** @type {Scalar[]} */ ([array.data].flat(32));
  if (!url) return note("It was left on the device, since the job asked for timing only.");

  const problems = problemSlot();
  const content = h("div", { class: "stack tight" });
  let latest = 0;
  /** @param {number} offset */
  async function show(offset) {
    latest = offset;
    /** @type {Scalar[]} */
    const values =
      inline?.slice(offset, offset + PLOTTED) ?? (await get(`${url}?offset=${offset}&count=${PLOTTED}`)).data;
    if (offset !== latest) return;
    const range = `Elements ${count(offset)} to ${count(offset + values.length - 1)} of ${count(length)}.`;
    fill(content, windowOf(array, values, offset), length > PLOTTED && note(range));
  }

  if (length === 0) fill(content, note("It has no elements."));
  else if (inline && !shape.length) fill(content, h("p", { class: "scalar" }, element(inline[0], dtype)));
  else problems.attempt(() => show(0));

  const downloads = ["npy", "csv", "json", "raw"].map((format) =>
    button(format, () => problems.attempt(() => download(url, format, `${filename}.${format}`)), {
      class: "small",
      "aria-label": `Download as ${format}`,
    }),
  );
  const controls = h(
    "div",
    { class: "row apart" },
    row(h("span", { class: "note" }, "Download"), downloads),
    length > 2 * LISTED && pager(length, show, problems),
  );
  return [content, controls, problems.element];
}
