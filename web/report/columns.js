// Each column's statistics, which the device works out.
import { sizeOf } from "../api/arrays.js";
import { consult } from "../api/jobs.js";
import { smallHistogram } from "../charts/histogram.js";
import { fill, h } from "../ui/dom.js";
import { approximate, count, element, MISSING } from "../ui/format.js";
import { note } from "../ui/layout.js";
import { noticeOf, problemNotice } from "../ui/notice.js";
import { columnName, isTable } from "./array.js";
/** @import { Scalar, StoredArray } from "../api/types.js" */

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
 * @param {string} expr
 */
const evaluate = ({ name }, expr) => consult({ op: "eval", expr, args: { x: { array: name } } });

/**
 * Fills `holder` as the answers come. Each is a job of its own, since each may need a slow build, or fail.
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
  const titles = [...MEASURES.map(({ title }) => title), "Histogram"];
  const cells = names.map(() => titles.map(() => h("td", {}, "…")));
  const head = h(
    "tr",
    {},
    ["Column", ...titles].map((title) => h("th", { scope: "col" }, title)),
  );
  const rows = names.map((name, column) => h("tr", {}, h("th", { scope: "row" }, name), cells[column]));
  const grid = h("table", { class: "values", "aria-label": "Statistics" }, h("thead", {}, head), h("tbody", {}, rows));
  const problems = h("div", { class: "slot" });
  const remark = note("NaNs are left out. A histogram runs from the least to the greatest finite value.");
  fill(
    holder,
    h("div", { class: "scrolling", tabindex: 0, role: "group", "aria-label": "Columns" }, grid),
    remark,
    problems,
  );
  try {
    for (const [index, { of, text }] of MEASURES.entries()) {
      if (signal.aborted) return;
      const { result, error } = await evaluate(array, of(byColumn ? ", axis=0" : ""));
      const values = /** @type {Scalar[]} */ ([result?.data].flat());
      cells.forEach((own, column) => fill(own[index], result ? text(values[column], array.dtype) : MISSING));
      if (error) fill(problems, noticeOf(error));
    }
    for (const [column, own] of cells.entries()) {
      if (signal.aborted) return;
      // It fails if the values lie too close for so many bins.
      const { result } = await evaluate(array, `histogram(${byColumn ? `x[:, ${column}]` : "x"}, bins=${BINS})`);
      fill(own[MEASURES.length], result ? smallHistogram(/** @type {number[]} */ (result.data)) : MISSING);
    }
  } catch (error) {
    fill(problems, problemNotice(error));
  }
}
