// Two jobs side by side, their timelines on one scale.
import { get } from "../api/client.js";
import { follow } from "../api/jobs.js";
import { jobCard, particularsOf } from "../report/job.js";
import { spanOf, timeSection } from "../report/profile.js";
import { verificationSection } from "../report/verification.js";
import { fill, h } from "../ui/dom.js";
import { bandwidth, duration, MISSING, times } from "../ui/format.js";
import { card, facts, note, page, section } from "../ui/layout.js";
import { noticeOf, problemSlot } from "../ui/notice.js";
import { table } from "../ui/table.js";
/** @import { Job } from "../api/types.js" */

/** @typedef {{name: string, of: (job: Job) => number | null | undefined, format: typeof duration}} Measure */

/**
 * @param {Job[]} jobs
 * @returns {Measure[]}
 */
function measuresOf(jobs) {
  const stageNames = new Set(
    jobs
      .flatMap((job) => job.profile?.stages ?? [])
      .sort((left, right) => left.start_us - right.start_us)
      .map(({ name }) => name),
  );
  /** @type {Measure[]} */
  const measures = [
    { name: "Whole job", of: (job) => job.profile?.total_us, format: duration },
    { name: "Kernel time", of: (job) => job.profile?.kernel_us, format: duration },
    { name: "Bandwidth", of: (job) => job.profile?.bandwidth_gbs, format: bandwidth },
    { name: "Kernel speed-up", of: (job) => job.verification?.kernel_speedup, format: times },
    { name: "End-to-end speed-up", of: (job) => job.verification?.end_to_end_speedup, format: times },
  ];
  for (const name of stageNames) {
    measures.push({
      name: `Stage: ${name}`,
      of: (job) => job.profile?.stages?.find((stage) => stage.name === name)?.duration_us,
      format: duration,
    });
  }
  return measures.filter(({ of }) => jobs.some((job) => typeof of(job) === "number"));
}

/** @param {Job[]} jobs */
function comparison(jobs) {
  const [a, b] = jobs;
  const span = Math.max(...jobs.map(spanOf));
  /** @param {Measure} measure */
  const ratio = ({ of }) => {
    const [before, after] = [of(a), of(b)];
    return before && typeof after === "number" ? times(after / before) : MISSING;
  };
  const sides = jobs.map((job, index) =>
    jobCard(
      { ...job, op: `${"AB"[index]}: ${job.op}` },
      true,
      job.error && section(null, noticeOf(job.error)),
      job.verification?.passed === false && verificationSection(job),
      timeSection(job, span),
      section(null, facts(particularsOf(job))),
    ),
  );
  const differences = table("Differences", measuresOf(jobs), [
    { title: "Measure", cell: ({ name }) => name },
    { title: "A", kind: "number", cell: ({ of, format }) => format(of(a)) },
    { title: "B", kind: "number", cell: ({ of, format }) => format(of(b)) },
    { title: "B ÷ A", kind: "number", cell: ratio },
  ]);
  return [h("div", { class: "workbench even" }, sides), card("Differences", null, differences)];
}

/**
 * @param {AbortSignal} signal
 * @param {string[]} ids
 */
export async function compareView(signal, ...ids) {
  /** @type {Job[]} */
  const jobs = await Promise.all(ids.map((id) => get(`v1/jobs/${id}`)));
  const holder = h("div", { class: "stack" }, note("Waiting for both jobs to end…"));
  const problems = problemSlot();
  problems.attempt(async () =>
    fill(holder, comparison(await Promise.all(jobs.map((job) => follow(job, signal, () => {}))))),
  );
  return page("Two jobs", null, h("div", {}, h("a", { href: "#/jobs" }, "← All jobs")), problems.element, holder);
}
