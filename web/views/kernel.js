import { followArrays } from "../api/arrays.js";
import { Drafts } from "../forms/drafts.js";
import { jobForm } from "../forms/jobform.js";
import { declaredTypes, kernelDraft, kernelFields, kernelJob } from "../forms/kernel.js";
import { KERNEL_PRESETS } from "../forms/presets.js";
import { publishAction } from "../forms/publish.js";
import { Runner } from "../forms/runner.js";
import { workbench } from "../forms/workbench.js";
import { SANITIZED } from "../report/status.js";
import { empty, page } from "../ui/layout.js";

/** @typedef {import("../forms/kernel.js").KernelDraft} KernelDraft */

const drafts = new Drafts("kernel", kernelDraft, KERNEL_PRESETS.hello.draft(), ["kernel-set-aside", "kernel"]);
const runner = new Runner("kernel", empty("No result yet", "Press Run, or Ctrl+Enter in the editor."));
const compose = () => kernelJob(drafts.open.value);

/** @param {import("../forms/presets.js").Preset<KernelDraft>} preset */
export function startExample(preset) {
  drafts.tryExample({ device: drafts.open.value.device, ...preset.draft() });
  runner.run(compose);
}

/** @param {KernelDraft} draft */
const titleOf = ({ source }) =>
  source
    .replace(/^[^]*?kernel\s+void\s+/, "")
    .slice(0, 200)
    .replace(/\s+/g, " ")
    .trim();

/** @type {import("../forms/jobform.js").Action[]} */
const more = [
  {
    label: "Sanitize",
    about: "Run it on a simulator that finds stray reads and writes, data races and divergent barriers",
    run: (fields) => (fields.build_only ? fields : { ...fields, sanitize: true, label: SANITIZED }),
  },
  publishAction("kernel", runner, () => declaredTypes(drafts.open.value)),
];

/** @type {(draft: KernelDraft, signal: AbortSignal) => HTMLElement} */
const formOf = (draft, signal) =>
  jobForm({ label: "Kernel job", action: "Run", compose, runner, signal, more }, kernelFields(draft, runner, signal));

/** @param {AbortSignal} signal */
export async function kernelView(signal) {
  await followArrays(signal);
  runner.resume();
  const examples = Object.values(KERNEL_PRESETS).map((preset) => ({ ...preset, start: () => startExample(preset) }));
  return page("Run your own kernel", null, workbench({ drafts, titleOf, formOf, runner, examples, signal }));
}
