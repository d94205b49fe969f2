// Each column's statistics, which the device works out.
import { sizeOf } from "../api/arrays.js";
import { consult } from "../api/jobs.js";
import { Failure } from "../api/problem.js";
import { smallHistogram } from "../charts/histogram.js";
import { fill, h } from "../ui/dom.js";
import { approximate, count, element, MISSING } from "../ui/format.js";
import { note } from "../ui/layout.js";
import { problemNotice } from "../ui/notice.js";
import { columnName, isTable } from "./array.js";
/** @import { Job, Scalar, StoredArray } from "../api/types.js" */

const BINS = 24;
const MOST_COLUMNS = 64;

/** @type {{title: string, of: (axis: string) => string, text: (value: Scalar, dtype: string) => string}[]} */
const MEASURES = [
  { title: "Count", of: (axis) => `count_nonzero(x == x${axis})`, text: (value) => count(Number(value)) },
  { title: "Mean", of: (axis) => `nanmean(x${axis})`, text: approximate },
  { title: "Std. dev.", of: (axis) => `nanstd(x${axis})`, text: approximate },
  { title: "Least", of: (axis) => `nanmin(x${axis})`, text: element },
  { title: "Greatest", of: (axis) => `nanmax(x${axis})`, text: element },
];

/**
 * @param {StoredArray} array
 * @param {string | Record<string, string>} expr
 */
const evaluate = ({ name }, expr) => consult({ op: "eval", expr, args: { x: { array: name } } });

/** @param {Job} job */
function outputsIn({ error, outputs = {} }) {
  if (error) throw new Failure(error);
  return Object.values(outputs).map(({ data }) => /** @type {Scalar[]} */ ([data].flat()));
}

/**
 * Fills `holder` as the answers come.
 * @param {HTMLElement} holder
 * @param {StoredArray} array
 * @param {AbortSignal} signal
 */
export async function showStatistics(holder, array, signal) {
  if (sizeOf(array) === 0) return fill(holder, note("It has no elements."));
  const byColumn = isTable(array) && array.shape[1] <= MOST_COLUMNS;
  const names = byColumn
    ? Array.from({ length: array.shape[1] }, (_, index) => columnName(array, index))
    : [(array.columns?.length === 1 && array.columns[0]) || "All values"];
  const expr = Object.fromEntries(MEASURES.map(({ of }, index) => [`m${index}`, of(byColumn ? ", axis=0" : "")]));
  fill(holder, note("Working them out…"));
  try {
    const results = outputsIn(await evaluate(array, expr));
    const charts = names.map(() => h("td"));
    const titles = ["Column", ...MEASURES.map(({ title }) => title), "Histogram"];
    const rows = names.map((name, column) => {
      const cells = MEASURES.map(({ text }, index) => h("td", {}, text(results[index][column], array.dtype)));
      return h("tr", {}, h("th", { scope: "row" }, name), cells, charts[column]);
    });
    const head = h(
      "tr",
      {},
      titles.map((title) => h("th", { scope: "col" }, title)),
    );
    const grid = h(
      "table",
      { class: "values", "aria-label": "Statistics" },
      h("thead", {}, head),
      h("tbody", {}, rows),
    );
    const remark = note("NaNs are left out. A histogram runs from the least to the greatest finite value.");
    fill(holder, h("div", { class: "scrolling", tabindex: 0, role: "group", "aria-label": "Columns" }, grid), remark);
    // A job each, since values that lie too close for so many bins fail theirs.
    for (const [column, cell] of charts.entries()) {
      if (signal.aborted) return;
      const { result } = await evaluate(array, `histogram(${byColumn ? `x[:, ${column}]` : "x"}, bins=${BINS})`);
      fill(cell, result ? smallHistogram(/** @type {number[]} */ (result.data)) : MISSING);
    }
  } catch (error) {
    fill(holder, problemNotice(error));
  }
}
