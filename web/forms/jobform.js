// What every job's form has: Run, Copy as curl, and a problem shown at its field.
import { curlCommand } from "../api/curl.js";
import { hasFiles } from "../api/multipart.js";
import { problemOf } from "../api/problem.js";
import { token } from "../api/session.js";
import { showAndCopy } from "../ui/clipboard.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { note, row } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";
import { inFormWords, showAtField } from "./problems.js";
/** @import { JobFields } from "../api/jobs.js" */
/** @import { Problem } from "../api/types.js" */

/**
 * @typedef {object} Action A further button of a form.
 * @property {string} label
 * @property {string} [about]
 * @property {(fields: JobFields, holder: HTMLElement) => unknown} [show] Shows something about the job in `holder`.
 * @property {(fields: JobFields) => JobFields} [run] Or gives the job to run in its place.
 */

/**
 * @param {string} label
 * @param {(fields: JobFields) => string} write
 * @param {string} as What it writes.
 * @returns {Action}
 */
export const copyAction = (label, as, write) => ({
  label,
  show(fields, holder) {
    return showAndCopy(
      holder,
      as,
      write(fields),
      hasFiles(fields) && " Run it in the folder that holds your files.",
      token.value && " It contains your token.",
    );
  },
});

/**
 * @param {object} options
 * @param {string} options.label Names the form.
 * @param {string} options.action The text of its main button.
 * @param {import("./runner.js").Compose} options.compose
 * @param {import("./runner.js").Runner} options.runner
 * @param {AbortSignal} options.signal Fires when the form leaves the page.
 * @param {Action[]} [options.more]
 * @param {import("../ui/dom.js").Content[]} content
 */
export function jobForm({ label, action, compose, runner, signal, more = [] }, ...content) {
  const panel = h("div", { class: "slot stack tight" });
  const submit = h("button", { class: "primary", title: "Ctrl+Enter" }, action);
  const stillRunning = note("This job has not ended yet. To send another, edit the form or cancel this one.");
  stillRunning.setAttribute("role", "status");

  /** @param {Problem} [problem] */
  function refuse(problem) {
    const message = showAtField(form, problem);
    fill(panel, problem && !message && noticeOf(problem));
    message?.scrollIntoView({ block: "nearest" });
  }
  /** @param {(fields: JobFields) => JobFields} change */
  function run(change = (fields) => fields) {
    if (runner.isRunningForm) fill(panel, stillRunning);
    else runner.run(async () => change(await compose()));
  }
  /** @param {Action} further */
  async function act(further) {
    if (further.run) return run(further.run);
    refuse();
    try {
      await further.show?.(await compose(), panel);
    } catch (error) {
      refuse(problemOf(error));
    }
  }
  const actions = [copyAction("Copy as curl", "curl command", (fields) => curlCommand(fields, runner.path)), ...more];
  const buttons = actions.map((further) => button(further.label, () => act(further), { title: further.about }));
  const form = h(
    "form",
    { class: "card", "aria-label": label },
    ...content,
    h("div", { class: "section actions" }, row(submit, buttons), panel),
  );

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  });
  form.addEventListener("input", () => {
    fill(panel); // it was about the job as it stood
    runner.noteEdit();
    submit.ariaDisabled = null;
  });

  runner.wording = (text, field) => inFormWords(text, form, field);
  const reflect = () => {
    const { job, problem } = runner.outcome.value;
    submit.ariaDisabled = runner.isRunningForm ? "true" : null;
    stillRunning.remove();
    if (!job) return refuse(problem?.field ? problem : undefined);
    showAtField(form, problem?.code === "build_failed" ? undefined : problem)?.removeAttribute("role"); // the report has it too
  };
  runner.outcome.watch(reflect, signal);
  reflect();
  return form;
}
