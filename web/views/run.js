import { blankBuiltin, builtinFields, builtinJob } from "../forms/builtin.js";
import { jobForm } from "../forms/jobform.js";
import { BUILTIN_PRESETS, KERNEL_PRESETS } from "../forms/presets.js";
import { Runner } from "../forms/runner.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { empty, page } from "../ui/layout.js";
import { startExample } from "./kernel.js";

/** @typedef {import("../forms/presets.js").Preset<import("../forms/builtin.js").BuiltinDraft>} Preset */

let draft = blankBuiltin();
const runner = new Runner(empty("No result yet", "Pick a preset, or fill in the form and press Run."));
const compose = () => builtinJob(draft);

/** @param {Preset} preset */
export function startPreset(preset) {
  draft = { ...blankBuiltin(), device: draft.device, ...preset.draft() };
  runner.run(compose);
}

/**
 * @param {{name: string, about: string}} preset
 * @param {() => void} start
 */
const presetButton = ({ name, about }, start) =>
  button([h("strong", {}, name), " ", h("span", { class: "note" }, about)], start);

/** @param {AbortSignal} signal */
export function runView(signal) {
  const holder = h("div");
  const showForm = () =>
    fill(holder, jobForm({ label: "Job", action: "Run", compose, runner, signal }, builtinFields(draft)));
  showForm();

  /** @param {Preset} preset */
  const builtin = (preset) =>
    presetButton(preset, () => {
      startPreset(preset);
      showForm();
      runner.reveal();
    });
  const firstContact = presetButton(KERNEL_PRESETS.hello, () => {
    startExample(KERNEL_PRESETS.hello);
    location.hash = "#/kernel";
  });
  const { speed, stages, integers, tree } = BUILTIN_PRESETS;
  return page(
    "Run a built-in",
    null,
    h(
      "div",
      { class: "presets", role: "group", "aria-label": "Presets" },
      [speed, stages, integers].map(builtin),
      firstContact,
      builtin(tree),
    ),
    h("div", { class: "workbench" }, holder, runner.element),
  );
}
