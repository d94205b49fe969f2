// The form of an expression, or of one built-in op.
import { arrays } from "../api/arrays.js";
import { Verbatim } from "../api/json.js";
import { catalogue } from "../api/ops.js";
import { invalid } from "../api/problem.js";
import { completion } from "../ui/completion.js";
import { button, checkbox, fieldRow, reportEdit, segments, selectField, settings, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { Editor } from "../ui/editor.js";
import { EXPRESSION } from "../ui/highlight.js";
import { note, row, section } from "../ui/layout.js";
import { deviceField, deviceOf, dtypeField, storeField, text, timeoutField } from "./choices.js";
import { expressionsOf, marksIn, namesIn, suggest } from "./expression.js";
import { number, numbers, wholeNumber } from "./numbers.js";
import { operand, operandFields, operandOf } from "./operand.js";
/** @import { Catalogue, Op } from "../api/types.js" */

const blank = () => ({
  mode: "expression",
  expr: "",
  op: "",
  /** @type {{name: string, data: import("./operand.js").Operand, removed?: boolean}[]} */
  args: [],
  /** @type {Record<string, string>} An op's, by name. */
  parameters: {},
  dtype: "",
  device: "",
  local: "",
  repeat: "",
  timeout: "",
  store: "",
  verify: false,
  rebuild: false,
  keep: true,
});
/** @typedef {ReturnType<typeof blank>} RunDraft */

/**
 * @param {Partial<RunDraft>} given
 * @returns {RunDraft}
 */
export const runDraft = (given) => ({ ...blank(), ...given });

/** The fields that an op takes its arrays in. */
const ARRAY_FIELDS = ["a", "b"];

/** @param {Op} op */
const arraysOf = (op) => ARRAY_FIELDS.filter((field) => op.parameters.some(({ name }) => name === field));

/** @param {Catalogue} known */
const builtIns = ({ ops }) => ops.filter((op) => arraysOf(op).length);

/**
 * An op's own parameters are those of the function of its name.
 * @param {Op} op
 * @param {Catalogue} known
 */
const parametersOf = (op, { functions }) =>
  (functions.find(({ name }) => name === op.name)?.parameters ?? []).filter(({ name }) => !ARRAY_FIELDS.includes(name));

/**
 * The draft's array of this name. One that was removed comes back as it was.
 * @param {RunDraft} draft
 * @param {string} name
 */
function arrayNamed(draft, name) {
  const found = draft.args.find((arg) => arg.name === name);
  return found ?? draft.args[draft.args.push({ name, data: operand(), removed: true }) - 1];
}

/** @param {RunDraft} draft */
const ownArrays = (draft) => draft.args.filter(({ removed }) => !removed);

/** @typedef {{draft: RunDraft, known: Catalogue, runner: import("./runner.js").Runner, signal: AbortSignal}} Context */

/** @param {Context} context */
function expressionBox({ draft, known, runner, signal }) {
  const options = { label: "Expression", field: "expr", text: draft.expr, tokens: EXPRESSION };
  const editor = new Editor(options, (typed) => (draft.expr = typed));
  const { input, element } = editor;
  element.classList.add("expression");
  input.placeholder = "mean((a - b)**2)";
  const suggestions = completion(input, (before, after) => {
    const own = ownArrays(draft).map(({ name }) => name);
    return suggest(before, after, { own, arrays: arrays.value, functions: known.functions });
  });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.defaultPrevented || event.isComposing) return;
    if (event.shiftKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.form?.requestSubmit();
  });
  runner.outcome.watch(({ problem }) => editor.mark(problem ? marksIn(draft.expr, problem) : []), signal);
  return [
    h("div", { class: "completing stack tight" }, element, suggestions),
    note(
      "NumPy, on stored arrays and those below. Enter runs it. Shift+Enter starts a line, which may have a name: m = mean(a)",
    ),
  ];
}

/** @param {Context} context */
function namedArrays({ draft, signal }) {
  const list = h("div", { class: "stack tight" });
  /** @param {RunDraft["args"][number]} arg */
  function fieldsOf(arg) {
    const name = textField(arg, "name", { label: "Name" });
    const data = h("div");
    const group = h("div", { class: "argument", role: "group" });
    const showData = () => {
      group.ariaLabel = `Array ${arg.name}`;
      fill(data, operandFields(arg.data, { field: `args.${arg.name.trim()}`, name: arg.name, signal }));
    };
    name.addEventListener("input", showData);
    showData();
    const remove = button("Remove", () => change(() => (arg.removed = true)), { class: "small quiet" });
    fill(group, h("div", { class: "stack tight" }, name, row(remove)), data);
    return group;
  }
  const show = () => fill(list, ownArrays(draft).map(fieldsOf));
  /** @param {() => unknown} edit */
  function change(edit) {
    edit();
    show();
    reportEdit(list);
  }
  function add() {
    const taken = new Set([...ownArrays(draft), ...arrays.value].map(({ name }) => name));
    const free = [...namesIn(draft.expr)]
      .filter((name) => name.length === 1)
      .concat([..."abcxyz"])
      .find((name) => !taken.has(name));
    const arg = draft.args.findLast(({ removed, name }) => removed && !taken.has(name));
    if (arg) arg.removed = false;
    else draft.args.push({ name: free ?? "", data: operand() });
  }
  show();
  const title = "Arrays and numbers";
  const all = section(title, list, row(button("Add one", () => change(add), { class: "small" })));
  Object.assign(all.dataset, { field: "args", called: `“${title}”` });
  return all;
}

/** @param {Context} context */
function opFields({ draft, known, signal }) {
  const ops = builtIns(known);
  const rest = h("div", { class: "stack tight" });
  function showRest() {
    const op = ops.find(({ name }) => name === draft.op) ?? ops[0];
    const parameters = parametersOf(op, known).map(({ name, default: placeholder }) => {
      draft.parameters[name] ??= "";
      return textField(draft.parameters, name, { label: name, field: name, placeholder });
    });
    const operands = arraysOf(op).map((name) =>
      h(
        "div",
        { class: "argument", role: "group", "aria-label": `Array ${name}` },
        h("strong", { class: "mono" }, name),
        operandFields(arrayNamed(draft, name).data, { field: name, name, signal }),
      ),
    );
    fill(rest, note(op.summary), parameters.length > 0 && fieldRow(parameters), operands);
  }
  const names = ops.map(({ name }) => name);
  const picker = selectField(draft, "op", names, { label: "Operation", field: "op" }, showRest);
  showRest();
  return [picker, rest];
}

/** @param {Context} context */
export function runFields(context) {
  const { draft, signal } = context;
  const main = h("div", { class: "stack tight" });
  const args = h("div", { class: "slot" });
  function showMode() {
    const isExpression = draft.mode === "expression";
    fill(main, isExpression ? expressionBox(context) : opFields(context));
    fill(args, isExpression && namedArrays(context));
  }
  showMode();
  /** @type {[string, string][]} */
  const modes = [
    ["expression", "Expression"],
    ["op", "One op"],
  ];
  return [
    section(null, segments(draft, "mode", modes, "What to run", showMode), main),
    args,
    section(
      null,
      fieldRow(deviceField(draft), dtypeField(draft, "dtype"), storeField(draft, "store", signal)),
      checkbox(draft, "verify", { label: "Verify on the CPU", field: "verify" }),
      settings(
        "Timing",
        fieldRow(
          textField(draft, "local", { label: "Local size", field: "local", placeholder: "Tuned" }),
          textField(draft, "repeat", { label: "Repeat", field: "repeat", placeholder: "1" }),
          timeoutField(draft),
        ),
        h(
          "div",
          { class: "checks" },
          checkbox(draft, "rebuild", { label: "Rebuild from source", field: "rebuild" }),
          checkbox(draft, "keep", { label: "Keep the result", field: "keep", usual: true }),
        ),
      ),
    ),
  ];
}

/** @param {RunDraft} draft */
async function expressionJob(draft) {
  const expr = expressionsOf(draft.expr);
  const used = ownArrays(draft).filter(({ name }) => namesIn(draft.expr).has(name.trim()));
  /** @type {Record<string, unknown>} */
  const args = Object.create(null);
  for (const arg of used) {
    const name = arg.name.trim();
    if (name in args) throw invalid(`args.${name}`, `Two arrays are named ${name}. Rename or remove one.`);
    args[name] = await operandOf(arg.data, `args.${name}`, true);
  }
  return { op: "eval", expr, args: used.length ? args : undefined };
}

/** @type {Record<string, boolean | null>} */
const CONSTANTS = { true: true, false: false, none: null };

/** @param {RunDraft} draft */
async function opJob(draft) {
  const known = await catalogue();
  const op = builtIns(known).find(({ name }) => name === draft.op) ?? builtIns(known)[0];
  /** @type {Record<string, unknown>} */
  const job = { op: op.name };
  // Of two arrays one may be a lone number.
  const names = arraysOf(op);
  let mayBeLone = names.length > 1;
  for (const name of [...names].reverse()) {
    const value = (job[name] = await operandOf(arrayNamed(draft, name).data, name, mayBeLone));
    mayBeLone &&= !(value instanceof Verbatim) || value.text.startsWith("[");
  }
  for (const { name } of parametersOf(op, known)) {
    const typed = text(draft.parameters[name] ?? "")
      ?.toLowerCase()
      .replace(/^\((.*)\)$/, "[$1]");
    if (typed) job[name] = Object.hasOwn(CONSTANTS, typed) ? CONSTANTS[typed] : numbers(typed, name, true);
  }
  return job;
}

/** @param {RunDraft} draft */
export const runJob = async (draft) => ({
  ...(await (draft.mode === "expression" ? expressionJob : opJob)(draft)),
  dtype: text(draft.dtype),
  device: deviceOf(draft),
  local: wholeNumber(draft.local, "local"),
  repeat: wholeNumber(draft.repeat, "repeat"),
  timeout: number(draft.timeout, "timeout"),
  verify: draft.verify || undefined,
  store: text(draft.store),
  rebuild: draft.rebuild || undefined,
  keep: draft.keep ? undefined : false,
});
