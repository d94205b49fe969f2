// How fast a job was, and where its time went.
import { isAdmin } from "../api/session.js";
import { endOf, timeline } from "../charts/timeline.js";
import { h } from "../ui/dom.js";
import { bandwidth, duration, flopRate, percent, times } from "../ui/format.js";
import { figures, section } from "../ui/layout.js";
import { whatDominates } from "./verdict.js";
/** @import { Job, Profile } from "../api/types.js" */

/** @param {Profile} profile */
function peakRemark({ peak_fraction }) {
  if (typeof peak_fraction !== "number") return isAdmin() && h("a", { href: "#/benchmark" }, "Measure the peak");
  const filled = h("span");
  filled.style.width = `${Math.min(peak_fraction, 1) * 100}%`;
  const title = peak_fraction > 1 && "Data that fits in a cache moves faster than the peak of main memory.";
  return [h("span", { class: "meter" }, filled), h("span", { title }, `${percent(peak_fraction)} of the peak`)];
}

/** @param {Job} job */
export function speedSection({ profile, verification }) {
  if (profile?.kernel_us === undefined) return null;
  const { kernel_us, kernel_min_us, kernel_max_us } = profile;
  const spread =
    kernel_min_us === kernel_max_us ? "on the device" : `${duration(kernel_min_us)} to ${duration(kernel_max_us)}`;
  const entries = [
    { label: "Kernel time", value: duration(kernel_us), remark: spread },
    profile.gflops ? { label: "Arithmetic", value: flopRate(profile.gflops), remark: "by your count" } : null,
    profile.bytes ? { label: "Bandwidth", value: bandwidth(profile.bandwidth_gbs), remark: peakRemark(profile) } : null,
    ...(verification?.cpu_us === undefined
      ? [{ label: "Whole job", value: duration(profile.total_us), remark: "from its first byte" }]
      : [
          {
            label: "Kernel speed-up",
            value: times(verification.kernel_speedup),
            remark: `CPU: ${duration(verification.cpu_us)}`,
          },
          { label: "End-to-end speed-up", value: times(verification.end_to_end_speedup), remark: "with transfers" },
        ]),
  ];
  return section(null, figures(entries.filter((entry) => entry !== null)));
}

/**
 * The microseconds that a job's timeline covers. A long `verify` is cut short, or it would squeeze all else.
 * @param {Job} job
 */
export function spanOf({ profile = {} }) {
  const { stages = [], total_us = 0 } = profile;
  const work = stages.filter(({ name }) => name !== "verify");
  return work.length < stages.length ? Math.min(total_us, 1.25 * endOf(work)) : total_us;
}

/**
 * @param {Job} job
 * @param {number} span
 */
export function timeSection(job, span = spanOf(job)) {
  const { stages = [], total_us = 0 } = job.profile ?? {};
  if (!stages.length) return null;
  return section(
    "Where the time went",
    h("p", { class: "verdict" }, whatDominates(stages, total_us)),
    timeline(stages, span, "Time since the request began"),
  );
}
