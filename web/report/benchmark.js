import { scalingChart } from "../charts/scaling.js";
import { h } from "../ui/dom.js";
import { bandwidth, count, counted, duration } from "../ui/format.js";
import { disclosure, figures, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
/** @import { BenchmarkReport, Crossover, TimedSize } from "../api/types.js" */

/**
 * @param {Crossover} crossover
 * @param {number} largest The largest size that was timed.
 */
function crossoverText({ resident_n, end_to_end_n }, largest) {
  const never = `at no size up to ${count(largest)}`;
  if (!resident_n && !end_to_end_n) return `The device beats the CPU ${never} elements.`;
  const from = (/** @type {number | null} */ n) => (n ? `from ${counted(n, "element")}` : never);
  return `With its data in place, the device beats the CPU ${from(resident_n)}; counting transfers, ${from(end_to_end_n)}.`;
}

/**
 * @param {string} op
 * @param {TimedSize[]} sizes
 * @param {Crossover} crossover
 */
const opSection = (op, sizes, crossover) =>
  section(
    op,
    h("p", { class: "verdict" }, crossoverText(crossover, Math.max(...sizes.map(({ n }) => n)))),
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
