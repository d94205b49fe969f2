import { followArrays } from "../api/arrays.js";
import { catalogue } from "../api/ops.js";
import { Drafts } from "../forms/drafts.js";
import { jobForm } from "../forms/jobform.js";
import { firstExpression, KERNEL_PRESETS, RUN_PRESETS } from "../forms/presets.js";
import { publishAction } from "../forms/publish.js";
import { runDraft, runFields, runJob } from "../forms/run.js";
import { Runner } from "../forms/runner.js";
import { workbench } from "../forms/workbench.js";
import { empty, page } from "../ui/layout.js";
import { startExample } from "./kernel.js";

/** @typedef {import("../forms/run.js").RunDraft} RunDraft */

const drafts = new Drafts("run", runDraft, firstExpression());
const runner = new Runner("run", empty("No result yet", "Try an example, or type an expression and press Enter."));
const compose = () => runJob(drafts.open.value);
const more = [publishAction("run", runner)];

/** @param {import("../forms/presets.js").Preset<RunDraft>} preset */
export function startPreset(preset) {
  drafts.tryExample({ device: drafts.open.value.device, ...preset.draft() });
  runner.run(compose);
}

/** @param {RunDraft} draft */
function titleOf({ mode, expr, op, args }) {
  const typed = args.filter(({ data }) => data.form === "numbers" && data.numbers);
  return [mode === "op" ? op : expr, ...typed.map(({ name, data }) => `${name}: ${data.numbers.slice(0, 30)}`)].join(
    " · ",
  );
}

function firstContact() {
  startExample(KERNEL_PRESETS.hello);
  location.hash = "#/kernel";
}

/** @param {AbortSignal} signal */
export async function runView(signal) {
  const [known] = await Promise.all([catalogue(), followArrays(signal)]);
  runner.resume();
  const examples = [
    ...Object.values(RUN_PRESETS).map((preset) => ({ ...preset, start: () => startPreset(preset) })),
    { ...KERNEL_PRESETS.hello, start: firstContact },
  ];
  /** @type {(draft: RunDraft, gone: AbortSignal) => HTMLElement} */
  const formOf = (draft, gone) =>
    jobForm(
      { label: "Job", action: "Run", compose, runner, signal: gone, more },
      runFields({ draft, known, runner, signal: gone }),
    );
  return page("Run an expression", null, workbench({ drafts, titleOf, formOf, runner, examples, signal }));
}
