// Sends jobs and shows them. A runner outlives its view, and takes its jobs up again after a reload.
import { refreshArrays } from "../api/arrays.js";
import { get } from "../api/client.js";
import { refreshDevices } from "../api/devices.js";
import { submit } from "../api/jobs.js";
import { hasFiles, uploadsIn } from "../api/multipart.js";
import { Observable } from "../api/observable.js";
import { problemOf } from "../api/problem.js";
import { instance, restarted, role } from "../api/session.js";
import { showJob } from "../report/live.js";
import { statusOf } from "../report/status.js";
import { announce, fill, h } from "../ui/dom.js";
import { card, empty, section } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";
import { progressBar } from "../ui/progress.js";
import { inTab } from "../ui/storage.js";
/** @import { JobFields } from "../api/jobs.js" */
/** @import { Job, Problem } from "../api/types.js" */

/** @typedef {() => JobFields | Promise<JobFields>} Compose May throw a Failure. */
/** @typedef {{holder: HTMLElement, stop: AbortController, id?: string, ended?: boolean}} Entry One job in the list of results. */

/**
 * @param {JobFields} fields
 * @param {{job?: Job, problem?: Problem}} answer
 */
function offerColumns(fields, { job, problem }) {
  for (const [field, { origin }] of uploadsIn(fields)) {
    if (`${problem?.field}.`.startsWith(`${field}.`)) origin.offer(problem?.columns);
    origin.offer(job?.inputs?.[field.replace(/^args\.|\.inout$/g, "")]?.columns);
  }
}

export class Runner {
  /** For the form that sent the latest job: whether that is under way, how it ended, or why it was refused. */
  outcome = new Observable(/** @type {{busy?: boolean, fields?: JobFields, job?: Job, problem?: Problem}} */ ({}));
  /** @type {(text: string, field?: string) => string} Puts the daemon's sentences in the words of that form. */
  wording = (text) => text;
  element = h("div", { class: "outcome" });
  /** @type {Entry[]} The latest first. An earlier one stays while it runs, and until the next job after that. */
  #entries = [];
  /** @type {Entry | undefined} */
  #ofForm;
  #isEdited = false;
  #wantsSight = false;
  #name;
  #placeholder;

  /**
   * @param {string} name Under which the tab remembers its jobs.
   * @param {Node} placeholder Stands until the first job.
   */
  constructor(name, placeholder, path = "v1/jobs") {
    this.path = path;
    this.#name = `jobs:${name}`;
    this.#placeholder = h("div", { class: "card" }, placeholder);
    this.element.append(this.#placeholder);
    new ResizeObserver(() => this.#reveal()).observe(this.element);
    for (const era of [restarted, role]) era.watch(() => this.#drop(() => true));
  }

  get isUnused() {
    return !this.#entries.length;
  }

  /** Whether the job that the form holds is already under way, so that sending it would run it twice. */
  get isRunningForm() {
    return Boolean(this.outcome.value.busy) && !this.#isEdited;
  }

  noteEdit() {
    this.#isEdited = true;
  }

  /** The form now holds another job, so it is free to send, and old problems are not its own. */
  forgetForm() {
    this.#ofForm = undefined;
    this.outcome.set({});
  }

  /** @param {Compose} compose */
  async run(compose) {
    this.#drop(({ ended }) => Boolean(ended));
    const entry = (this.#ofForm = this.#addEntry());
    const upload = new AbortController();
    const progress = progressBar(() => upload.abort());
    progress.show("Sending");
    fill(entry.holder, card("New job", null, section(null, progress.element)));
    this.#isEdited = false;
    this.outcome.set({ busy: true });
    /** @type {JobFields} */
    let fields = {};
    const answer = await this.#show(
      entry,
      async () => {
        fields = await compose();
        if (hasFiles(fields)) this.#reveal(true);
        const job = await submit(fields, { signal: upload.signal, onProgress: progress.showUpload }, this.path);
        this.#reveal(true);
        return job;
      },
      (raw) => offerColumns(fields, raw),
    );
    if (entry !== this.#ofForm) return;
    if (answer.job) announce(`The job has ended: ${statusOf(answer.job)}.`);
    this.outcome.set({ fields, ...answer });
    if (answer.job?.writes) refreshArrays().catch(problemOf);
    refreshDevices();
  }

  /** @param {string[]} [ids] Jobs that were sent earlier, the latest first. By default this tab's, before a reload. */
  resume(ids) {
    if (!this.isUnused) return;
    const kept = inTab.get(this.#name);
    for (const id of [...(ids ?? (kept?.instance === instance.value ? kept.ids : []))].reverse()) {
      const entry = this.#addEntry();
      this.#show(entry, () => get(`v1/jobs/${id}`)).then(({ job }) => job || this.#drop((other) => other === entry));
    }
  }

  #addEntry() {
    /** @type {Entry} */
    const entry = { holder: h("div"), stop: new AbortController() };
    this.#entries.unshift(entry);
    this.#placeholder.remove();
    this.element.prepend(entry.holder);
    return entry;
  }

  /** @param {(entry: Entry) => boolean} isDue */
  #drop(isDue) {
    for (const entry of this.#entries.filter(isDue)) {
      entry.stop.abort();
      entry.holder.remove();
      if (entry === this.#ofForm) this.forgetForm();
    }
    this.#entries = this.#entries.filter(({ stop }) => !stop.signal.aborted);
    if (this.isUnused) fill(this.element, this.#placeholder);
  }

  /**
   * @param {Entry} entry
   * @param {() => Promise<Job>} start
   * @param {(answer: {job?: Job, problem?: Problem}) => void} [onAnswer] Comes before the wording, which may name what it adds.
   * @returns {Promise<{job?: Job, problem?: Problem}>}
   */
  async #show(entry, start, onAnswer) {
    const reworded = (/** @type {Problem} */ problem) => ({
      ...problem,
      detail: this.wording(problem.detail, problem.field),
    });
    try {
      const started = await start();
      entry.id = started.id;
      inTab.set(this.#name, { instance: instance.value, ids: this.#entries.flatMap(({ id }) => id ?? []) });
      const job = await showJob(entry.holder, started, entry.stop.signal, (ended) => {
        onAnswer?.({ job: ended, problem: ended.error });
        const warnings = ended.warnings?.map((warning) => this.wording(warning));
        return { ...ended, warnings, error: ended.error && reworded(ended.error) };
      });
      return { job, problem: job.error };
    } catch (error) {
      const raw = problemOf(error);
      onAnswer?.({ problem: raw });
      const problem = reworded(raw);
      const isAtField = problem.field && entry === this.#ofForm;
      fill(
        entry.holder,
        isAtField ? h("div", { class: "card" }, empty("Not run", "The form shows why.")) : noticeOf(problem),
      );
      if (!isAtField && entry === this.#ofForm) this.#reveal(true);
      return { problem };
    } finally {
      entry.ended = true;
    }
  }

  /** Scrolls to the result if it is out of sight, as on a phone. If its view is not up yet, that waits. */
  #reveal(wanted = this.#wantsSight) {
    this.#wantsSight = wanted && !this.element.isConnected;
    if (!wanted || this.#wantsSight) return;
    const { top } = this.element.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) this.element.scrollIntoView();
  }
}
