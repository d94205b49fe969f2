import { jobForm } from "../forms/jobform.js";
import { argumentsSection, blankKernel, kernelJob, launchSection } from "../forms/kernel.js";
import { KERNEL_PRESETS } from "../forms/presets.js";
import { Runner } from "../forms/runner.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { Editor } from "../ui/editor.js";
import { empty, note, page, section } from "../ui/layout.js";
import { recall, remember } from "../ui/storage.js";

/** @typedef {import("../forms/kernel.js").KernelDraft} KernelDraft */
/** @typedef {import("../forms/presets.js").Preset<KernelDraft>} Preset */

/** @type {KernelDraft} */
let draft = { ...blankKernel(), ...(recall("kernel") ?? KERNEL_PRESETS.hello.draft()) };
/** @type {KernelDraft | null} The user's own work, while an example stands in its place. */
let setAside = recall("kernel-set-aside");
/** The source of the latest job, which its compiler messages refer to. */
let sourceSent = "";

const runner = new Runner(empty("No result yet", "Press Run, or Ctrl+Enter in the editor."));
runner.outcome.watch(({ busy }) => busy && (sourceSent = draft.source));
const compose = () => kernelJob(draft);
const save = () => remember("kernel", draft);

/**
 * @param {KernelDraft} next
 * @param {KernelDraft | null} aside
 */
function replaceDraft(next, aside) {
  [draft, setAside] = [next, aside];
  remember("kernel-set-aside", setAside);
  save();
}

/** @param {Preset} preset */
export function startExample(preset) {
  const isExample = Object.values(KERNEL_PRESETS).some((example) => example.draft().source === draft.source);
  replaceDraft(
    { ...blankKernel(), device: draft.device, ...preset.draft() },
    isExample || !draft.source.trim() ? setAside : draft,
  );
  runner.run(compose);
}

/** @param {AbortSignal} signal */
function kernelForm(signal) {
  const args = argumentsSection(draft);
  const editor = new Editor(draft.source, (source) => {
    draft.source = source;
    args.refresh();
  });
  const markSource = () => {
    const { job, problem } = runner.outcome.value;
    editor.mark((draft.source === sourceSent && (problem?.diagnostics ?? job?.diagnostics)) || []);
  };
  runner.outcome.watch(markSource, signal);
  markSource();

  const unsaved = note("This browser will not store the draft, so a reload would lose it.");
  unsaved.hidden = true;
  const form = jobForm(
    { label: "Kernel job", action: "Run", compose, runner, signal },
    section(null, editor.element, unsaved),
    args.element,
    launchSection(draft),
  );
  form.addEventListener("input", () => (unsaved.hidden = save()));

  return form;
}

/** @param {AbortSignal} signal */
export function kernelView(signal) {
  const holder = h("div");
  const restore = button(
    "Back to my draft",
    () => {
      if (setAside) replaceDraft(setAside, null);
      showForm();
      holder.querySelector("textarea")?.focus();
    },
    { class: "small accent" },
  );
  function showForm() {
    fill(holder, kernelForm(signal));
    restore.hidden = !setAside;
  }
  showForm();

  const examples = Object.values(KERNEL_PRESETS).map((preset) => {
    const start = () => {
      startExample(preset);
      showForm();
    };
    return button(preset.name, start, { class: "small", title: preset.about });
  });
  return page(
    "Run your own kernel",
    null,
    h(
      "div",
      { class: "row", role: "group", "aria-label": "Examples" },
      h("span", { class: "note" }, "Examples"),
      examples,
      restore,
    ),
    h("div", { class: "workbench even" }, holder, runner.element),
  );
}
