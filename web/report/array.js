// An array's content: some of its values, and a view of all. However large it is, the page fetches little.
import { sizeOf } from "../api/arrays.js";
import { download } from "../api/client.js";
import { outlineOf, pictureOf, valuesOf } from "../api/content.js";
import { invalid } from "../api/problem.js";
import { histogram } from "../charts/histogram.js";
import { heatMap, picture } from "../charts/raster.js";
import { valuePlot } from "../charts/values.js";
import { wholeNumber } from "../forms/numbers.js";
import { AS_TYPED, button, selectField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, element } from "../ui/format.js";
import { note, row } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
/** @import { ArrayValue, Scalar } from "../api/types.js" */

/** So many elements or rows are listed, or twice as many if those are all. */
const LISTED = 8;
const LISTED_COLUMNS = 32;
const RUNS = 600;
const MOST_TILES_A_SIDE = 512;
const MOST_TILES = 2 ** 17;
/** In values. A larger picture would take the daemon too long to encode. */
const LARGEST_PICTURE = 2 ** 26;

/**
 * An array of two or more dimensions is taken as rows of its last.
 * @param {ArrayValue} array
 */
const matrixOf = ({ shape }) => [sizeOf({ shape: shape.slice(0, -1) }), shape[shape.length - 1]];

/** @param {ArrayValue} array */
export function isPicture(array) {
  const { dtype, shape, columns } = array;
  if (columns || Math.min(shape[0], shape[1]) < 2 || sizeOf(array) > LARGEST_PICTURE || Math.max(...shape) > 16_384)
    return false;
  return shape.length === 3 ? [3, 4].includes(shape[2]) : shape.length === 2 && dtype === "uint8" && shape[1] > LISTED;
}

/** @param {ArrayValue} array */
export function isTable(array) {
  const [rows, width] = matrixOf(array);
  return array.shape.length === 2 && (array.columns ? width <= MOST_TILES / RUNS : width <= LISTED && rows > 4 * width);
}

/**
 * @param {ArrayValue} array
 * @param {number} index
 */
export const columnName = ({ columns }, index) => columns?.[index] || `[${index}]`;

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

/** @param {number} number */
const more = (number) => `… ${count(number)} more`;

/**
 * @param {ArrayValue} array
 * @param {number} first
 * @param {number} listed
 */
async function elementList(array, first, listed) {
  const [length] = array.shape;
  const names = array.columns?.length === length && length > 1 ? array : { ...array, columns: undefined };
  const cells = (await valuesOf(array, first, listed)).map((value, position) =>
    h("div", {}, h("dt", {}, columnName(names, first + position)), h("dd", {}, element(value, array.dtype))),
  );
  const rest = length - first - listed;
  return row(h("dl", { class: "elements" }, cells), rest > 0 && note(more(rest)));
}

/**
 * @param {ArrayValue} array
 * @param {number} first
 * @param {number} listed
 */
async function rowTable(array, first, listed) {
  const [rows, width] = matrixOf(array);
  const shown = Math.min(width, LISTED_COLUMNS);
  const starts = Array.from({ length: listed }, (_, index) => index * width);
  const all = width <= 512 ? await valuesOf(array, first * width, listed * width) : null;
  const values = await Promise.all(
    starts.map((start) => all?.slice(start, start + shown) ?? valuesOf(array, first * width + start, shown)),
  );
  const titles = Array.from({ length: shown }, (_, index) => h("th", { scope: "col" }, columnName(array, index)));
  const lines = values.map((cells, index) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, indexText(first + index, array.shape.slice(0, -1))),
      cells.map((value) => h("td", {}, element(value, array.dtype))),
    ),
  );
  const head = h("tr", {}, h("td"), titles, width > shown && h("th", { scope: "col" }, more(width - shown)));
  const grid = h("table", { class: "values", "aria-label": "Values" }, h("thead", {}, head), h("tbody", {}, lines));
  const rest = rows - first - listed;
  return [
    h("div", { class: "scrolling", tabindex: 0, role: "group", "aria-label": "Rows" }, grid),
    rest > 0 && note(`${more(rest)} row${rest > 1 ? "s" : ""}`),
  ];
}

/** @param {ArrayValue} array */
async function columnPlot(array) {
  const [rows, width] = matrixOf(array);
  const tiles = await outlineOf(array, Math.min(rows, RUNS), width);
  const choice = { column: "0" };
  const plot = h("div");
  const show = () => {
    const own = tiles.filter((_, index) => index % width === Number(choice.column));
    fill(plot, valuePlot(own, { length: rows, dtype: array.dtype, axis: "Row" }));
  };
  show();
  /** @type {[string, string][]} */
  const choices = Array.from({ length: width }, (_, index) => [String(index), columnName(array, index)]);
  return [width > 1 && row(selectField(choice, "column", choices, { label: "Plot of column" }, show)), plot];
}

/** @param {ArrayValue} array */
async function matrixMap(array) {
  const shape = matrixOf(array);
  const sides = shape.map((length) => Math.min(length, MOST_TILES_A_SIDE));
  const thinning = Math.ceil(Math.sqrt((sides[0] * sides[1]) / MOST_TILES));
  const grid = sides.map((side) => Math.ceil(side / thinning));
  return heatMap(await outlineOf(array, ...grid), grid, shape);
}

const HOW_TO_GET_EDGES =
  "To draw it over values, run two named expressions with the same arguments: " +
  "counts = histogram(…) and edges = histogram_bin_edges(…).";

/**
 * @param {ArrayValue} array
 * @param {Bins} [bins]
 */
async function overview(array, bins) {
  const length = sizeOf(array);
  const numbersOf = async (/** @type {ArrayValue} */ vector) => (await valuesOf(vector, 0, sizeOf(vector))).map(Number);
  if (bins && length <= 2 * RUNS) {
    const edges = bins.edges && (await numbersOf(bins.edges));
    return [
      histogram(await numbersOf(array), edges?.every(Number.isFinite) ? edges : undefined),
      !edges && note(HOW_TO_GET_EDGES),
    ];
  }
  if (length < 2) return null;
  if (array.shape.length === 1 || (array.shape.includes(length) && !array.columns)) {
    if (array.columns?.length === length) return null; // one row, whose columns need have nothing in common
    return valuePlot(await outlineOf(array, Math.min(length, RUNS)), { length, dtype: array.dtype, axis: "Index" });
  }
  if (isPicture(array)) return picture(await pictureOf(array));
  if (isTable(array)) return array.shape[0] > 1 && columnPlot(array);
  return matrixMap(array);
}

/**
 * @param {string} unit
 * @param {number} length
 * @param {(first: number) => Promise<void>} show
 * @param {ReturnType<typeof problemSlot>} problems
 */
function pager(unit, length, show, problems) {
  const input = h("input", { class: "short", inputmode: "numeric", value: "0", ...AS_TYPED });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    problems.attempt(async () => {
      const first = Number(wholeNumber(input.value, "")?.text ?? 0);
      if (first >= length) throw invalid("", `The last ${unit} is ${count(length - 1)}.`);
      await show(first);
    });
  };
  return h(
    "form",
    { class: "row", onsubmit },
    h("label", { class: "row note" }, `From ${unit}`, input),
    h("button", { class: "small" }, "Show"),
  );
}

/** @typedef {{edges?: ArrayValue}} Bins Says that an array is a histogram's counts. */

/**
 * @param {ArrayValue} array
 * @param {string} filename For downloads, without its ending.
 * @param {Bins} [bins]
 */
export function arrayContent(array, filename, bins) {
  const { url, dtype, shape } = array;
  if (!url) return note("It was not kept, as the job asked.");
  const problems = problemSlot();
  const [values, whole] = [h("div", { class: "stack tight" }), h("div", { class: "stack tight" })];
  const isVector = shape.length === 1;
  const length = isVector ? shape[0] : matrixOf(array)[0];
  const isImage = !isVector && !isTable(array) && length > 2 * LISTED;
  const page = length <= 2 * LISTED ? length : isImage ? LISTED / 2 : LISTED;
  let latest = 0;
  /** @param {number} first */
  async function show(first) {
    latest = first;
    const content = await (isVector ? elementList : rowTable)(array, first, Math.min(page, length - first));
    if (first === latest) fill(values, content);
  }

  if (sizeOf(array) === 0) fill(values, note("It has no elements."));
  else if (!shape.length && array.data !== undefined)
    fill(values, h("p", { class: "scalar" }, element(/** @type {Scalar} */ (array.data), dtype)));
  else if (!shape.length)
    problems.attempt(async () =>
      fill(values, h("p", { class: "scalar" }, element((await valuesOf(array, 0, 1))[0], dtype))),
    );
  else problems.attempt(() => Promise.all([show(0), overview(array, bins).then((content) => fill(whole, content))]));

  const hasPng = sizeOf(array) > 0 && ((shape.length === 2 && !isTable(array)) || isPicture(array));
  const downloads = ["npy", "csv", "json", "raw", ...(hasPng ? ["png"] : [])].map((format) =>
    button(format, () => problems.attempt(() => download(url, format, `${filename}.${format}`)), {
      class: "small",
      "aria-label": `Download as ${format}`,
    }),
  );
  const controls = h(
    "div",
    { class: "row apart" },
    row(h("span", { class: "note" }, "Download"), downloads),
    page < length && sizeOf(array) > 0 && pager(isVector ? "index" : "row", length, show, problems),
  );
  return [isImage || bins ? [whole, values] : [values, whole], shape.length > 0 && controls, problems.element];
}
