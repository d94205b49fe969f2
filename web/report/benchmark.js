import { scalingChart } from "../charts/scaling.js";
import { h } from "../ui/dom.js";
import { bandwidth, count, counted, duration } from "../ui/format.js";
import { disclosure, figures, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
/** @import { BenchmarkReport, Crossover, TimedSize } from "../api/types.js" */

/**
 * @param {TimedSize[]} sizes From the smallest.
 * @param {"kernel_us" | "end_to_end_us"} time
 */
function whereItWins(sizes, time) {
  const wins = sizes.filter((size) => size[time] < size.cpu_us);
  const [first, last, largest] = [wins[0], wins[wins.length - 1], sizes[sizes.length - 1]];
  if (!first) return `at no size up to ${counted(largest.n, "element")}`;
  const isUnbroken = sizes.indexOf(last) - sizes.indexOf(first) + 1 === wins.length;
  if (isUnbroken && last === largest) return `from ${counted(first.n, "element")}`;
  if (first === last) return `only at ${counted(first.n, "element")}`;
  const range = `from ${count(first.n)} to ${counted(last.n, "element")}`;
  return isUnbroken ? `${range}, but not above` : `at ${wins.length} of the ${sizes.length} sizes, ${range}`;
}

/** @param {TimedSize[]} sizes */
export const crossoverText = (sizes) =>
  `With its data in place, the device beats the CPU ${whereItWins(sizes, "kernel_us")}; ` +
  `counting transfers, ${whereItWins(sizes, "end_to_end_us")}.`;

/**
 * @param {string} op
 * @param {TimedSize[]} sizes
 * @param {Crossover} crossover
 */
const opSection = (op, sizes, crossover) =>
  section(
    op,
    h("p", { class: "verdict" }, crossoverText(sizes)),
    scalingChart(op, sizes, crossover),
    disclosure(
      "As a table",
      false,
      table(`Times of ${op}`, sizes, [
        { title: "Elements", kind: "number", cell: (size) => count(size.n) },
        { title: "CPU", kind: "number", cell: (size) => duration(size.cpu_us) },
        { title: "Kernel", kind: "number", cell: (size) => duration(size.kernel_us) },
        { title: "End to end", kind: "number", cell: (size) => duration(size.end_to_end_us) },
      ]),
    ),
  );

/** @param {BenchmarkReport} report */
export function benchmarkSections(report) {
  const ops = [...new Set(report.sizes.map(({ op }) => op))];
  const sizesOf = (/** @type {string} */ op) => report.sizes.filter((size) => size.op === op);
  return [
    section(
      null,
      figures([
        { label: "Peak bandwidth", value: bandwidth(report.peak_gbs), remark: "of device memory" },
        {
          label: "Upload",
          value: bandwidth(report.upload_gbs),
          remark: report.in_place ? "built-ins need none" : "host to device",
        },
        {
          label: "Download",
          value: bandwidth(report.download_gbs),
          remark: report.in_place ? "built-ins need none" : "device to host",
        },
        { label: "Launch", value: duration(report.launch_us), remark: "of an empty kernel" },
      ]),
    ),
    h(
      "div",
      { class: "panes" },
      ops.map((op) => opSection(op, sizesOf(op), report.crossover[op])),
    ),
  ];
}
