// One function, with a form that is made from its inputs.
import { followArrays } from "../api/arrays.js";
import { get } from "../api/client.js";
import { functionPath } from "../api/functions.js";
import { pythonCall } from "../api/python.js";
import { isAdmin, role } from "../api/session.js";
import { copyAction, jobForm } from "../forms/jobform.js";
import { number, required } from "../forms/numbers.js";
import { ARRAY_FORMS, operand, operandFields, operandOf } from "../forms/operand.js";
import { Runner } from "../forms/runner.js";
import { textField } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { portType } from "../ui/format.js";
import { disclosure, empty, facts, log, note, page, section } from "../ui/layout.js";
import { inTab } from "../ui/storage.js";
/** @import { Port, SavedFunction } from "../api/types.js" */

/** @typedef {Record<string, import("../forms/operand.js").Operand>} CallDraft A number is an operand's `numbers`. */

/** @type {Map<string, {draft: CallDraft, runner: Runner}>} By function; they outlive the view. */
const calls = new Map();

/** @param {string} name */
function callOf(name) {
  const call = calls.get(name) ?? {
    draft: Object.assign(Object.create(null), inTab.get(`call:${name}`)),
    runner: new Runner(
      `call:${name}`,
      empty("No result yet", "Fill in the inputs, and press Call."),
      functionPath(name),
    ),
  };
  calls.set(name, call);
  return call;
}

/** @param {Port} port */
const isNumber = ({ shape }) => !shape?.length;

/**
 * @param {[string, Port]} input
 * @param {CallDraft} draft
 * @param {AbortSignal} signal
 */
function inputFields([name, port], draft, signal) {
  const forms = isAdmin() ? ARRAY_FORMS : ["numbers", "file"];
  const own = (draft[name] ??= operand());
  if (!forms.includes(own.form)) own.form = "numbers";
  const range = [port.min !== undefined && `at least ${port.min}`, port.max !== undefined && `at most ${port.max}`];
  const hint = range.filter(Boolean).join(", ");
  return h(
    "div",
    { class: "argument", role: "group", "aria-label": `Input ${name}` },
    h("div", { class: "mono" }, h("strong", {}, name), h("p", { class: "note mono" }, portType(port))),
    isNumber(port)
      ? textField(own, "numbers", { label: "Value", field: name, hint, placeholder: port.default?.toString() })
      : operandFields(own, { field: name, name, signal, forms }),
  );
}

/**
 * @param {Record<string, Port>} inputs
 * @param {CallDraft} draft
 */
async function inputsOf(inputs, draft) {
  const given = [];
  for (const [name, port] of Object.entries(inputs)) {
    const value = isNumber(port)
      ? number(draft[name].numbers, name)
      : await operandOf(draft[name], name, false, port.shape?.length);
    given.push([name, port.default === undefined ? required(value, name) : value]);
  }
  return Object.fromEntries(given);
}

/**
 * @param {SavedFunction} saved
 * @param {AbortSignal} signal
 */
function callForm({ name, inputs }, signal) {
  const { draft, runner } = callOf(name);
  const more = [copyAction("Copy as Python", "Python script", (given) => pythonCall(name, given))];
  const fields = Object.entries(inputs).map((input) => inputFields(input, draft, signal));
  const options = { label: "Call", action: "Call", compose: () => inputsOf(inputs, draft), runner, signal, more };
  const form = jobForm(options, section("Inputs", fields.length ? fields : note("It takes none.")));
  form.addEventListener("input", () => inTab.set(`call:${name}`, draft));
  runner.resume();
  return h("div", { class: "workbench even" }, form, runner.element);
}

/**
 * @param {string} title
 * @param {Record<string, Port>} ports
 */
const portSection = (title, ports) =>
  section(title, facts(Object.entries(ports).map(([name, port]) => [name, portType(port)])));

/**
 * @param {AbortSignal} signal
 * @param {string} name
 */
export async function functionView(signal, name) {
  /** @type {[SavedFunction, unknown]} */
  const [saved] = await Promise.all([get(functionPath(name)), isAdmin() && followArrays(signal)]);
  const { source, ...rest } = saved.definition ?? {};
  const mayCall = role.value !== "read";
  return page(
    name,
    saved.description,
    h("div", {}, h("a", { href: "#/functions" }, "← All functions")),
    mayCall && callForm(saved, signal),
    h(
      "div",
      { class: "card" },
      !mayCall && portSection("Takes", saved.inputs),
      portSection("Gives", saved.outputs),
      saved.definition &&
        section(
          null,
          disclosure(
            "Definition",
            false,
            source && log("Source", source),
            log("Definition", JSON.stringify(rest, null, 2)),
          ),
        ),
    ),
  );
}
