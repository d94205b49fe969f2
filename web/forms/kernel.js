// The form of a user's kernel, but for its source.
import { Verbatim } from "../api/json.js";
import { invalid } from "../api/problem.js";
import { checkbox, fieldRow, selectField, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { disclosure, note, section } from "../ui/layout.js";
import { argument, argumentFields, argumentOf } from "./argument.js";
import { deviceField, deviceOf, text } from "./choices.js";
import { dimensions, wholeNumber } from "./numbers.js";
import { signaturesOf } from "./signature.js";
/** @import { Parameter } from "./signature.js" */

export const blankKernel = () => ({
  source: "",
  kernel: "",
  /** @type {Record<string, import("./argument.js").Argument>} By name; those of parameters since removed stay. */
  args: {},
  usesJson: false,
  json: "",
  global: "",
  local: "",
  roundUp: false,
  repeat: "",
  device: "",
  options: "",
  reference: "",
  rebuild: false,
  sweepLocal: "",
  sweepDefines: "",
});
/** @typedef {ReturnType<typeof blankKernel>} KernelDraft */

/** @param {KernelDraft} draft */
function chosenKernel(draft) {
  const all = signaturesOf(draft.source);
  return { all, chosen: all.find(({ name }) => name === draft.kernel) ?? all.at(0) };
}

/**
 * @param {KernelDraft} draft
 * @param {Parameter} parameter
 */
function argumentDraft(draft, { name, readOnly }) {
  if (!Object.hasOwn(draft.args, name))
    draft.args = { ...draft.args, [name]: argument({ role: readOnly ? "in" : "out" }) };
  return draft.args[name];
}

/**
 * Its `refresh` follows a change of the source.
 * @param {KernelDraft} draft
 */
export function argumentsSection(draft) {
  const picker = h("div", { class: "slot" });
  const body = h("div", { class: "stack tight" });
  let shown = "";

  const jsonFields = () => [
    textField(draft, "kernel", { label: "Kernel", field: "kernel", placeholder: "The source's only one" }),
    textField(draft, "json", { label: "args", field: "args", rows: 5, placeholder: '{"x": [1, 2], "y": {"out": 2}}' }),
  ];
  function showArguments() {
    const { chosen } = chosenKernel(draft);
    if (draft.usesJson) fill(body, jsonFields());
    else if (!chosen)
      fill(body, note("No kernel shows in the source yet. If a macro declares it, write the arguments as JSON."));
    else if (!chosen.parameters.length) fill(body, note(`${chosen.name} takes no arguments.`));
    else
      fill(
        body,
        chosen.parameters.map((parameter) => argumentFields(parameter, argumentDraft(draft, parameter))),
      );
  }
  function refresh() {
    const { all } = chosenKernel(draft);
    const wanted = JSON.stringify(draft.usesJson || all);
    if (wanted === shown) return;
    shown = wanted;
    const names = draft.usesJson ? [] : all.map(({ name }) => name);
    fill(
      picker,
      names.length > 1 && selectField(draft, "kernel", names, { label: "Kernel", field: "kernel" }, showArguments),
    );
    showArguments();
  }
  refresh();
  return {
    element: section("Arguments", picker, body, checkbox(draft, "usesJson", "Write them as JSON", refresh)),
    refresh,
  };
}

/** @param {KernelDraft} draft */
export const launchSection = (draft) =>
  section(
    "Launch",
    fieldRow(
      textField(draft, "global", { label: "Global size", field: "global", placeholder: "1024 or 64 x 64" }),
      textField(draft, "local", { label: "Local size", field: "local", placeholder: "Automatic" }),
      textField(draft, "repeat", { label: "Repeat", field: "repeat", placeholder: "1" }),
      deviceField(draft),
    ),
    checkbox(draft, "roundUp", "Round the global size up to fit the local size"),
    disclosure(
      "Build",
      Boolean(draft.options || draft.reference) || draft.rebuild,
      fieldRow(
        textField(draft, "options", { label: "Options", field: "options", placeholder: "-DTILE=4" }),
        textField(draft, "reference", { label: "Reference kernel", field: "reference" }),
      ),
      checkbox(draft, "rebuild", "Rebuild from source"),
    ),
    disclosure(
      "Sweep",
      Boolean(draft.sweepLocal || draft.sweepDefines),
      textField(draft, "sweepLocal", {
        label: "Local sizes to try",
        field: "sweep.local",
        placeholder: "32, 64, 128 or 8x8, 16x16",
      }),
      textField(draft, "sweepDefines", {
        label: "Defines to try, one a line",
        field: "sweep.defines",
        rows: 2,
        placeholder: "TILE = 2, 4, 8",
      }),
    ),
  );

/** @param {string} line */
function defineOf(line) {
  const [, name, values] = /^\s*(?:-D\s*)?(\w+)\s*[=:\s]\s*([^=:\s].*)$/.exec(line) ?? [];
  if (!name) throw invalid("sweep.defines", `Write “${line.trim()}” as a name and its values: TILE = 2, 4, 8.`);
  const words = values
    .split(values.includes(",") ? "," : /\s/)
    .map((word) => word.trim())
    .filter(Boolean);
  return [name, words.map((word) => (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(word) ? new Verbatim(word) : word))];
}

/** @param {KernelDraft} draft */
function sweepOf({ sweepLocal, sweepDefines }) {
  const sizes = sweepLocal
    .replace(/\s*[x×]\s*/gi, "x")
    .split(/[\s,;]+/)
    .filter(Boolean);
  const defines = sweepDefines.split("\n").filter(text).map(defineOf);
  if (new Set(defines.map(([name]) => name)).size < defines.length) {
    throw invalid("sweep.defines", "A define is named on two lines. Put all of its values on one.");
  }
  if (!sizes.length && !defines.length) return undefined;
  return {
    local: sizes.length ? sizes.map((size) => dimensions(size, "sweep.local")) : undefined,
    defines: defines.length ? Object.fromEntries(defines) : undefined,
  };
}

/** @param {string} json */
function jsonArguments(json) {
  if (!json.trim()) return undefined;
  try {
    JSON.parse(json);
  } catch (error) {
    throw invalid("args", `The arguments are not valid JSON. ${/** @type {Error} */ (error).message}`);
  }
  return new Verbatim(json.trim());
}

/** @param {KernelDraft} draft */
function kernelAndArguments(draft) {
  if (draft.usesJson) return { kernel: text(draft.kernel), args: jsonArguments(draft.json) };
  const { all, chosen } = chosenKernel(draft);
  const args = (chosen?.parameters ?? []).map((parameter) => [
    parameter.name,
    argumentOf(parameter, argumentDraft(draft, parameter)),
  ]);
  return {
    kernel: all.length > 1 ? chosen?.name : undefined,
    args: args.length ? Object.fromEntries(args) : undefined,
  };
}

/** @param {KernelDraft} draft */
export const kernelJob = (draft) => ({
  op: "kernel",
  source: draft.source,
  ...kernelAndArguments(draft),
  global: dimensions(draft.global, "global"),
  local: dimensions(draft.local, "local"),
  round_up: draft.roundUp || undefined,
  repeat: wholeNumber(draft.repeat, "repeat"),
  device: deviceOf(draft),
  options: text(draft.options),
  reference: text(draft.reference),
  rebuild: draft.rebuild || undefined,
  sweep: sweepOf(draft),
});
