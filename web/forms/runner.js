// Sends jobs and shows the latest. A runner outlives its view, so a job goes on while the user looks elsewhere.
import { refreshDevices } from "../api/devices.js";
import { submit } from "../api/jobs.js";
import { Observable } from "../api/observable.js";
import { problemOf } from "../api/problem.js";
import { showJob } from "../report/live.js";
import { announce, fill, h } from "../ui/dom.js";
import { card, section } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";
import { progressBar } from "../ui/progress.js";
/** @import { Job, Problem } from "../api/types.js" */

export class Runner {
  /** Whether the latest job is under way, how it ended, or why it was refused. */
  outcome = new Observable(/** @type {{busy?: boolean, job?: Job, problem?: Problem}} */ ({}));
  /** @type {AbortController | null} */
  #turn = null;

  /** @param {Node} placeholder Stands until the first job. */
  constructor(placeholder) {
    this.element = h("div", { class: "outcome" }, h("div", { class: "card" }, placeholder));
  }

  get isUnused() {
    return !this.#turn;
  }

  /** @param {() => import("../api/jobs.js").JobFields} compose May throw a Failure. */
  run(compose) {
    return this.#show((signal) => {
      const fields = compose();
      const upload = new AbortController();
      signal.addEventListener("abort", () => upload.abort());
      const progress = progressBar(() => upload.abort());
      progress.show("Sending");
      fill(this.element, card(String(fields.op), null, section(null, progress.element)));
      return submit(fields, upload.signal, progress.showUpload);
    });
  }

  /** @param {() => Promise<Job>} fetchJob One that was sent earlier. */
  resume(fetchJob) {
    return this.#show(fetchJob);
  }

  /** @param {(signal: AbortSignal) => Promise<Job>} start */
  async #show(start) {
    this.#turn?.abort();
    const { signal } = (this.#turn = new AbortController());
    this.outcome.set({ busy: true });
    try {
      const job = await showJob(this.element, await start(signal), signal);
      if (signal.aborted) return;
      announce(`The ${job.op} job is ${job.status}.`);
      this.outcome.set({ job, problem: job.error });
      refreshDevices();
    } catch (error) {
      if (signal.aborted) return;
      const problem = problemOf(error);
      fill(this.element, noticeOf(problem));
      this.outcome.set({ problem });
    }
  }

  /** Scrolls to the result if it is out of sight, as it is below the form on a phone. */
  reveal() {
    const { top } = this.element.getBoundingClientRect();
    if (top < 0 || top > innerHeight - 120) this.element.scrollIntoView();
  }
}
