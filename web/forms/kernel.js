// The form of a user's kernel. Its arguments follow what the compiler finds in the source.
import { stringify } from "../api/json.js";
import { Failure, invalid, problemOf } from "../api/problem.js";
import { checkbox, fieldRow, selectField, settings, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { note, redrawn, section } from "../ui/layout.js";
import { argument, argumentFields, argumentOf } from "./argument.js";
import { deviceField, deviceOf, text, timeoutField } from "./choices.js";
import { build } from "./compiler.js";
import { dimensions, json, number, parsedJson, wholeNumber } from "./numbers.js";
import { sourceFields } from "./source.js";
import { parametersOfSteps } from "./steps.js";
import { sweepOf } from "./sweep.js";
/** @import { Kernel, Parameter } from "../api/types.js" */

/** How long typing must pause before the source is built. */
const PAUSE_MS = 600;

const blank = () => ({
  source: "",
  /** @type {import("./source.js").Header[]} */
  headers: [],
  kernel: "",
  /** @type {Record<string, import("./argument.js").Argument>} By name; those of parameters since removed stay. */
  args: {},
  usesJson: false,
  json: "",
  launch: "",
  steps: "",
  global: "",
  local: "",
  roundUp: false,
  repeat: "",
  flops: "",
  timeout: "",
  device: "",
  options: "",
  reference: "",
  rebuild: false,
  sweepLocal: "",
  sweepDefines: "",
});
/** @typedef {ReturnType<typeof blank>} KernelDraft */

/**
 * @param {Partial<KernelDraft>} given
 * @returns {KernelDraft}
 */
export function kernelDraft(given) {
  const args = Object.entries(given.args ?? {}).map(([name, arg]) => [name, argument(arg)]);
  const draft = { ...blank(), ...given, args: Object.fromEntries(args) };
  if (given.headers) return draft;
  // Before sizes could be formulas, a star or a comma parted them too.
  const upgraded = (/** @type {string} */ size) =>
    /^[\d\s*,]+$/.test(size) ? size.replace(/\*|,(?!\d{3})/g, "x") : size;
  for (const arg of Object.values(draft.args)) arg.size = upgraded(arg.size);
  return { ...draft, global: upgraded(draft.global), local: upgraded(draft.local) };
}

/** @param {KernelDraft} draft */
const hasSteps = ({ launch }) => launch === "steps";

/**
 * The fields that the build depends on.
 * @param {KernelDraft} draft
 */
function programOf(draft) {
  const headers = draft.headers
    .filter((header) => header.path.trim())
    .map((header) => [header.path.trim(), header.text]);
  const twice = headers.find(([path], index) => headers.findIndex(([other]) => other === path) < index);
  if (twice) throw invalid("headers", `Two headers have the path ${twice[0]}. Rename or remove one.`);
  return {
    op: "kernel",
    source: draft.source,
    headers: headers.length ? Object.fromEntries(headers) : undefined,
    options: text(draft.options),
    device: deviceOf(draft),
    sweep: sweepOf({ ...draft, sweepLocal: "" }),
  };
}

/**
 * @param {KernelDraft} draft
 * @param {Kernel[]} kernels
 */
const chosenKernel = (draft, kernels) => kernels.find(({ name }) => name === draft.kernel) ?? kernels.at(0);

/**
 * Null if the driver does not say.
 * @param {KernelDraft} draft
 * @param {Kernel[]} kernels
 */
function parametersOf(draft, kernels) {
  if (kernels.some(({ parameters }) => !parameters)) return null;
  if (!hasSteps(draft)) return chosenKernel(draft, kernels)?.parameters ?? [];
  return parametersOfSteps(text(draft.steps) && parsedJson(draft.steps, "steps"), kernels);
}

/**
 * @param {KernelDraft} draft
 * @param {Parameter} parameter
 */
function argumentDraft(draft, { name, type, const: isConst }) {
  if (!Object.hasOwn(draft.args, name)) {
    // The daemon does not tell an image's access, and this is only a first guess.
    const isInput = type.startsWith("image")
      ? !new RegExp(`write_only\\s+\\w+\\s+${name}\\b`).test(draft.source)
      : isConst;
    draft.args = { ...draft.args, [name]: argument({ role: isInput ? "in" : "out" }) };
  }
  return draft.args[name];
}

/**
 * @param {KernelDraft} draft
 * @param {AbortSignal} signal
 */
function argumentsSection(draft, signal) {
  const picker = redrawn("slot", (/** @type {string[]} */ names) => {
    return names.length > 1 && selectField(draft, "kernel", names, { label: "Kernel", field: "kernel" });
  });
  const body = redrawn("slot stack tight", (/** @type {Parameter[] | null | undefined} */ parameters) => {
    if (parameters === undefined) return null;
    if (parameters?.length === 0) return note("None is needed.");
    if (parameters)
      return parameters.map((parameter) => argumentFields(parameter, argumentDraft(draft, parameter), signal));
    return [
      !draft.usesJson &&
        note("This driver does not report parameters. Give a list in their order, each with its dtype."),
      textField(draft, "json", {
        label: "Arguments as JSON",
        field: "args",
        rows: 5,
        placeholder: '{"x": [1, 2], "y": {"out": 2}}',
      }),
    ];
  });
  const status = h("span", { class: "note", role: "status" });
  const element = section(
    ["Arguments", status],
    picker.element,
    body.element,
    checkbox(draft, "usesJson", { label: "Write them as JSON" }),
  );

  /** @param {Kernel[]} [kernels] Those of the last build that succeeded. */
  function show(kernels) {
    picker.show(hasSteps(draft) ? [] : (kernels ?? []).map(({ name }) => name));
    try {
      body.show(draft.usesJson ? null : kernels && parametersOf(draft, kernels));
    } catch (error) {
      if (!(error instanceof Failure)) throw error; // else the steps are half typed
    }
  }
  return { element, status, show };
}

/** @param {KernelDraft} draft */
function launchSection(draft) {
  const once = h(
    "div",
    { class: "stack tight" },
    fieldRow(
      textField(draft, "global", { label: "Global size", field: "global", placeholder: "1024, 64 x 64 or len(x)" }),
      textField(draft, "local", { label: "Local size", field: "local", placeholder: "Automatic" }),
    ),
    checkbox(draft, "roundUp", { label: "Round the global size up to fit the local size", field: "round_up" }),
  );
  const placeholder =
    '[{"times": 100, "steps": [\n  {"kernel": "spread", "global": ["n", "n"]},\n  {"swap": ["u", "v"]}]}]';
  const steps = textField(draft, "steps", { label: "Steps as JSON", field: "steps", rows: 6, placeholder });
  const reference = textField(draft, "reference", { label: "Reference kernel", field: "reference" });
  const sweepLocal = textField(draft, "sweepLocal", {
    label: "Local sizes to try",
    field: "sweep.local",
    placeholder: "32, 64, 128 or 8x8, 16x16",
  });
  function fit() {
    steps.hidden = !hasSteps(draft);
    once.hidden = reference.hidden = sweepLocal.hidden = hasSteps(draft);
  }
  fit();
  return section(
    "Launch",
    fieldRow(
      selectField(
        draft,
        "launch",
        [
          ["", "One kernel"],
          ["steps", "Steps"],
        ],
        { label: "Run as" },
        fit,
      ),
      deviceField(draft),
    ),
    once,
    steps,
    settings(
      "Timing",
      fieldRow(
        textField(draft, "repeat", { label: "Repeat", field: "repeat", placeholder: "1" }),
        textField(draft, "flops", { label: "Operations", field: "flops", placeholder: "2 * n**3" }),
        timeoutField(draft),
      ),
      checkbox(draft, "rebuild", { label: "Rebuild from source", field: "rebuild" }),
    ),
    settings(
      "Sweep and reference",
      sweepLocal,
      textField(draft, "sweepDefines", {
        label: "Defines to try, one a line",
        field: "sweep.defines",
        rows: 2,
        placeholder: "TILE = 2, 4, 8",
      }),
      reference,
    ),
  );
}

/**
 * @param {KernelDraft} draft
 * @param {import("./runner.js").Runner} runner
 * @param {AbortSignal} signal
 */
export function kernelFields(draft, runner, signal) {
  const source = sourceFields(draft);
  const args = argumentsSection(draft, signal);
  const sections = [section(null, source.content), args.element, launchSection(draft)];
  /** @type {Kernel[] | undefined} */
  let kernels;
  let edition = 0;
  let timer = 0;
  const programText = () => stringify([draft.source, draft.headers, draft.options, draft.device, draft.sweepDefines]);
  let programShown = programText();

  async function askCompiler() {
    const asked = ++edition;
    const isWanted = () => asked === edition && !signal.aborted;
    if (!text(draft.source)) return fill(args.status, "They show once there is a kernel.");
    fill(args.status, "Building…");
    try {
      const job = await build(programOf(draft), isWanted);
      if (!job || !isWanted()) return;
      const diagnostics = job.error?.diagnostics ?? job.diagnostics ?? [];
      source.mark(diagnostics);
      args.show((kernels = job.kernels ?? kernels));
      fill(
        args.status,
        job.error && (diagnostics.length ? "The source does not build." : runner.wording(job.error.detail)),
      );
    } catch (error) {
      if (isWanted()) fill(args.status, runner.wording(problemOf(error).detail));
    }
  }
  function followEdit() {
    args.show(kernels);
    if (programShown === (programShown = programText())) return;
    edition++;
    source.mark([]);
    clearTimeout(timer);
    timer = setTimeout(askCompiler, PAUSE_MS);
  }
  for (const part of sections) part.addEventListener("input", followEdit);
  runner.outcome.watch(async ({ busy, fields, problem }) => {
    if (busy || !fields) return;
    clearTimeout(timer);
    await askCompiler();
    if (problem?.diagnostics?.length && problem.code !== "invalid" && fields.source === draft.source)
      source.mark(problem.diagnostics);
  }, signal);
  args.show();
  askCompiler();
  return sections;
}

/**
 * @param {KernelDraft} draft
 * @param {Kernel[]} kernels
 */
async function argumentsOf(draft, kernels) {
  const parameters = draft.usesJson ? null : parametersOf(draft, kernels);
  if (!parameters) return json(draft.json, "args");
  const args = [];
  for (const parameter of parameters)
    args.push([parameter.name, await argumentOf(parameter, argumentDraft(draft, parameter))]);
  return args.length ? Object.fromEntries(args) : undefined;
}

/**
 * @param {KernelDraft} draft
 * @param {Kernel[]} kernels
 */
function launchOf(draft, kernels) {
  if (hasSteps(draft)) return { steps: json(draft.steps, "steps") ?? [] };
  return {
    kernel: kernels.length > 1 ? chosenKernel(draft, kernels)?.name : undefined,
    global: dimensions(draft.global, "global"),
    local: dimensions(draft.local, "local"),
    round_up: draft.roundUp || undefined,
    reference: text(draft.reference),
    sweep: sweepOf(draft),
  };
}

/** @param {KernelDraft} draft */
export async function kernelJob(draft) {
  if (!text(draft.source)) throw invalid("source", "Write a kernel, or try an example.");
  const program = programOf(draft);
  const kernels = (await build(program))?.kernels;
  if (!kernels) return { ...program, build_only: true }; // whose report says why
  return {
    ...program,
    ...launchOf(draft, kernels),
    args: await argumentsOf(draft, kernels),
    repeat: wholeNumber(draft.repeat, "repeat"),
    flops: text(draft.flops),
    timeout: number(draft.timeout, "timeout"),
    rebuild: draft.rebuild || undefined,
  };
}

/** @type {Record<string, string>} */
const DTYPES_OF_C = {
  char: "int8",
  short: "int16",
  int: "int32",
  long: "int64",
  half: "float16",
  float: "float32",
  double: "float64",
};

/**
 * The dtypes of the arguments whose types are OpenCL's own.
 * @param {KernelDraft} draft
 */
export async function declaredTypes(draft) {
  const parameters = parametersOf(draft, (await build(programOf(draft)))?.kernels ?? []) ?? [];
  const types = parameters.flatMap(({ name, type }) => {
    const [, unsigned, base] = /^(u?)([a-z]+)\d*\*?$/.exec(type) ?? [];
    return Object.hasOwn(DTYPES_OF_C, base) ? [[name, { dtype: unsigned + DTYPES_OF_C[base] }]] : [];
  });
  return Object.fromEntries(types);
}
