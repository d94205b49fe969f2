import { timeBars } from "../charts/bars.js";
import { counted, duration } from "../ui/format.js";
import { section } from "../ui/layout.js";
/** @import { Job, StepProfile } from "../api/types.js" */

/**
 * A bar for each step, numbered as they nest. A loop's is the sum of those in it.
 * @param {StepProfile[]} steps
 * @returns {{name: string, microseconds: number, colour: string}[]}
 */
const barsOf = (steps, outer = "") =>
  steps.flatMap(({ kernel, runs, kernel_us, met, steps: inner }, index) => {
    const number = `${outer}${index + 1}`;
    const ending = typeof met === "boolean" ? `, its condition ${met ? "met" : "never met"}` : "";
    const what = inner
      ? `loop of ${counted(runs, "round")}${ending}`
      : `${kernel ?? (kernel_us ? "expression" : "no launch")}, ${counted(runs, "run")}`;
    const bar = { name: `${number} · ${what}`, microseconds: kernel_us, colour: inner ? "grey" : "blue" };
    return [bar, ...barsOf(inner ?? [], `${number}.`)];
  });

/** @param {Job} job */
export function stepsSection({ profile }) {
  const bars = barsOf(profile?.steps ?? []);
  const spoken = bars.map(({ name, microseconds }) => `${name}: ${duration(microseconds)}`).join(". ");
  return bars.length > 0 && section("Steps", timeBars(`Kernel time of each step. ${spoken}.`, bars, "Kernel time"));
}
