import { timeBars } from "../charts/bars.js";
import { h } from "../ui/dom.js";
import { counted, duration, flopRate, times } from "../ui/format.js";
import { disclosure, note, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
/** @import { Candidate, SweepReport } from "../api/types.js" */

const MOST_BARS = 24;

/** @param {Candidate} candidate */
const nameOf = ({ local, defines = {} }) =>
  [local && `local ${local.join(" × ")}`, ...Object.entries(defines).map(([name, value]) => `${name}=${value}`)]
    .filter(Boolean)
    .join(", ") || "as written";

/** @param {Candidate} candidate */
const timing = ({ kernel_us, gflops }) => duration(kernel_us) + (gflops ? ` (${flopRate(gflops)})` : "");

/**
 * @param {SweepReport} report
 * @param {string} status
 */
export function sweepSection({ best, candidates = [] }, status) {
  const timed = candidates.flatMap((candidate) =>
    candidate.kernel_us === undefined ? [] : [{ name: nameOf(candidate), microseconds: candidate.kernel_us }],
  );
  const ranked = [...timed].sort((left, right) => left.microseconds - right.microseconds);
  const failed = candidates.length - timed.length;
  const bars = (timed.length > MOST_BARS ? ranked.slice(0, MOST_BARS) : timed).map((entry) => ({
    ...entry,
    colour: best && entry.name === nameOf(best) ? "blue" : "grey",
  }));
  const gain =
    timed.length > 1 &&
    best?.kernel_us &&
    `, ${times(ranked[ranked.length - 1].microseconds / best.kernel_us)} as fast as the slowest`;
  return section(
    "Sweep",
    h(
      "p",
      { class: "verdict" },
      status === "candidates disagree" &&
        "The candidates give different outputs, and nothing says which are right. Give expected values or a reference " +
          "kernel, or an rtol if only their rounding differs. Of those that agree with the first: ",
      best
        ? [`The best is ${nameOf(best)}, at ${timing(best)}`, gain, "."]
        : "No candidate ran and gave the right outputs.",
    ),
    bars.length > 0 && timeBars("Kernel time of each candidate. The table below lists them.", bars, "Kernel time"),
    timed.length > MOST_BARS && note(`The chart shows the fastest ${MOST_BARS}.`),
    disclosure(
      counted(candidates.length, "candidate") + (failed ? `, ${failed} failed` : ""),
      failed > 0 && candidates.length <= MOST_BARS,
      table("Candidates", candidates, [
        { title: "Candidate", cell: nameOf },
        {
          title: "Outcome",
          cell: (candidate) =>
            candidate.error ? h("span", { class: "bad-text" }, candidate.error.detail) : timing(candidate),
        },
      ]),
    ),
  );
}
