// What every job's form has: Run, Copy as curl, and a mark on the field that a problem names.
import { curlCommand } from "../api/curl.js";
import { hasFiles } from "../api/multipart.js";
import { token } from "../api/session.js";
import { copyText } from "../ui/clipboard.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { row } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
/** @import { JobFields } from "../api/jobs.js" */

/**
 * Marks the control of `field`, or failing that, of the nearest field that contains it or lies within it.
 * @param {HTMLElement} form
 * @param {string} [field]
 */
function markInvalid(form, field) {
  const controls = [...form.querySelectorAll("[data-field]")];
  const nameOf = (/** @type {Element} */ control) => control.getAttribute("data-field");
  const culprit =
    controls.find((control) => nameOf(control) === field) ??
    controls.find((control) => field?.startsWith(`${nameOf(control)}.`) || nameOf(control)?.startsWith(`${field}.`));
  for (const control of controls) control.ariaInvalid = control === culprit ? "true" : null;
  culprit?.closest("details")?.setAttribute("open", "");
}

/**
 * @param {HTMLElement} holder
 * @param {JobFields} fields
 */
async function showCurl(holder, fields) {
  const command = h(
    "pre",
    { class: "log", tabindex: 0, role: "group", "aria-label": "curl command" },
    curlCommand(fields),
  );
  const status = h("p", { class: "note", role: "status" });
  fill(holder, command, status);
  fill(
    status,
    (await copyText(command)) ? "Copied." : "The browser would not copy it. It is selected: copy it from here.",
    hasFiles(fields) && " Run it in the folder that holds your files.",
    token.value && " It contains your token.",
  );
}

/**
 * @param {object} options
 * @param {string} options.label Names the form.
 * @param {string} options.action The text of its main button.
 * @param {() => JobFields} options.compose
 * @param {import("./runner.js").Runner} options.runner
 * @param {AbortSignal} options.signal Fires when the form leaves the page.
 * @param {import("../ui/dom.js").Content[]} content
 */
export function jobForm({ label, action, compose, runner, signal }, ...content) {
  const curl = problemSlot();
  curl.element.classList.add("stack", "tight");
  const submit = h("button", { class: "primary", title: "Ctrl+Enter" }, action);
  const form = h(
    "form",
    { class: "card", "aria-label": label },
    ...content,
    h(
      "div",
      { class: "section actions" },
      row(
        submit,
        button("Copy as curl", () => curl.attempt(() => showCurl(curl.element, compose()))),
      ),
      curl.element,
    ),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (runner.outcome.value.busy) return;
    runner.run(compose);
    runner.reveal();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("input", () => fill(curl.element));
  const reflect = () => {
    const { busy, problem } = runner.outcome.value;
    submit.ariaDisabled = busy ? "true" : null;
    markInvalid(form, problem?.field);
  };
  runner.outcome.watch(reflect, signal);
  reflect();
  return form;
}
