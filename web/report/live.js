// A job from its wait in the queue to its report.
import { remove } from "../api/client.js";
import { follow, hasEnded } from "../api/jobs.js";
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
 */
export async function showJob(holder, job, signal) {
  if (!hasEnded(job) && !signal.aborted) {
    const { id } = job;
    const cancelling = problemSlot();
    let cancelled = false; // a second DELETE would make the daemon forget the job
    const cancel = async () => {
      if (cancelled) return;
      cancelled = true;
      await remove(`v1/jobs/${id}`).catch((error) => {
        cancelled = false;
        throw error;
      });
    };
    const progress = progressBar(() => cancelling.attempt(cancel));
    const body = h("div", { class: "stack tight" }, progress.element, cancelling.element);
    fill(holder, jobCard(job, false, section(null, body)));
    job = await follow(job, signal, (now) =>
      now.status === "queued" ? progress.show("Waiting for the device") : progress.show("Running", now.progress),
    );
  }
  if (signal.aborted) return job;
  const hadFocus = holder.contains(document.activeElement);
  fill(holder, jobReport(job));
  if (hadFocus) holder.querySelector("a")?.focus();
  return job;
}
