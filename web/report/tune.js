import { h } from "../ui/dom.js";
import { count, counted, duration, times } from "../ui/format.js";
import { section } from "../ui/layout.js";
import { table } from "../ui/table.js";
/** @import { TunedKernel, TuneReport } from "../api/types.js" */

/** A gain below this is lost in the noise of timing. */
const NOTICEABLE = 1.02;
/** With fewer shapes than this, the search has not varied every field in both directions. */
const FAIR_TRIAL = 10;

/** @param {TunedKernel} kernel */
const gainOf = ({ default_us, best_us }) => (best_us > 0 ? default_us / best_us : 1);

/** @param {TunedKernel} kernel */
const shapeText = ({ best, tried, refused }) =>
  `local ${best.local}, ${best.access}, ${best.loads_per_step} × ${best.vector_bytes} B a step` +
  `${best.groups_per_unit ? `, ${counted(Number(best.groups_per_unit), "group")} a unit` : ""}` +
  ` · ${count(tried)} tried${refused ? `, ${count(refused)} refused` : ""}`;

/** @param {TunedKernel[]} kernels */
export function tuningSummary(kernels) {
  const gainers = kernels
    .filter((kernel) => gainOf(kernel) >= NOTICEABLE)
    .sort((left, right) => gainOf(right) - gainOf(left));
  const fewest = Math.min(...kernels.map(({ tried }) => tried));
  const caveat =
    fewest < FAIR_TRIAL
      ? `Little was tried: as few as ${counted(fewest, "shape")} of a kernel. Give it more seconds.`
      : "";
  if (!gainers.length) return caveat || "Tuning found nothing faster than the defaults.";
  return `Tuning sped up ${gainers.length} of ${counted(kernels.length, "kernel")}; ${gainers[0].op} gained most, ${times(gainOf(gainers[0]))}. ${caveat}`;
}

/** @param {TuneReport} report */
export const tuneSection = ({ kernels }) =>
  section(
    "What tuning gained",
    h("p", { class: "verdict" }, tuningSummary(kernels)),
    table("Tuned kernels", kernels, [
      {
        title: "Kernel",
        cell: (kernel) => [
          h("strong", {}, kernel.op),
          ` ${kernel.dtype}`,
          h("p", { class: "note" }, shapeText(kernel)),
        ],
      },
      { title: "Default", kind: "number", cell: (kernel) => duration(kernel.default_us) },
      { title: "Tuned", kind: "number", cell: (kernel) => duration(kernel.best_us) },
      {
        title: "Gain",
        kind: "number",
        cell: (kernel) => h("strong", { class: gainOf(kernel) >= NOTICEABLE && "good-text" }, times(gainOf(kernel))),
      },
    ]),
  );
