// A job from its wait in the queue to its report.
import { cancel, follow, hasEnded } from "../api/jobs.js";
import { connection } from "../api/session.js";
import { fill, h } from "../ui/dom.js";
import { section } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { progressBar } from "../ui/progress.js";
import { jobCard, jobReport } from "./job.js";
/** @import { Job } from "../api/types.js" */

/**
 * Shows a job's progress in `holder`, then its report.
 * @param {HTMLElement} holder
 * @param {Job} job
 * @param {AbortSignal} signal Once it fires, `holder` is left alone.
 * @param {(job: Job) => Job} [reword] Gets it once it has ended.
 */
export async function showJob(holder, job, signal, reword = (ended) => ended) {
  if (!hasEnded(job) && !signal.aborted) {
    const { id } = job;
    const cancelling = problemSlot();
    const progress = progressBar(() => cancelling.attempt(() => cancel(id)));
    const body = h("div", { class: "stack tight" }, progress.element, cancelling.element);
    fill(holder, jobCard(job, false, section(null, body)));
    job = await follow(job, signal, (now) => {
      if (connection.value === "lost") progress.show("Waiting for the connection");
      else if (now.status === "queued") progress.show("Waiting for the device");
      else progress.show("Running", now.progress);
    });
  }
  if (signal.aborted) return job;
  job = reword(job);
  const hadFocus = holder.contains(document.activeElement);
  fill(holder, jobReport(job));
  if (hadFocus) holder.querySelector("a")?.focus();
  return job;
}
