// Fields that several forms have.
import { arrays, storedArray } from "../api/arrays.js";
import { devices } from "../api/devices.js";
import { Verbatim } from "../api/json.js";
import { invalid } from "../api/problem.js";
import { selectField, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { arrayType } from "../ui/format.js";

export const DTYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split(" ");

/**
 * @param {import("../ui/controls.js").Draft} draft
 * @param {string} field
 */
export const dtypeField = (draft, field, key = "dtype") =>
  selectField(draft, key, [["", "Automatic"], ...DTYPES], { label: "dtype", field });

/**
 * The name to store an output under. It warns of an array that would be replaced.
 * @param {{store: string}} draft
 * @param {string} field
 * @param {AbortSignal} signal
 */
export function storeField(draft, field, signal) {
  const warning = h("span", { class: "warning-text" });
  const warn = () => {
    const taken = storedArray(draft.store.trim());
    fill(warning, taken && `This replaces ${taken.name}, ${arrayType(taken)}.`);
  };
  const element = textField(draft, "store", { label: "Store as", field, hint: warning });
  element.addEventListener("input", warn);
  arrays.watch(warn, signal);
  warn();
  return element;
}

/** @param {{timeout: string}} draft */
export const timeoutField = (draft) =>
  textField(draft, "timeout", { label: "Time limit", field: "timeout", placeholder: "Seconds" });

/** @param {{device: string}} draft */
export function deviceField(draft) {
  const all = devices.value ?? [];
  /** @type {[string, string][]} */
  const choices = [["", "Default"]];
  if (all.length > 1) choices.push(["any", "Least busy"]);
  for (const { id, name } of all) choices.push([String(id), `${id}: ${name}`]);
  return selectField(draft, "device", choices, { label: "Device", field: "device" });
}

/** @param {{device: string}} draft */
export const deviceOf = ({ device }) => (/^\d+$/.test(device) ? new Verbatim(device) : device || undefined);

/**
 * Undefined if nothing is typed.
 * @param {string} typed
 */
export const text = (typed) => typed.trim() || undefined;

/**
 * An array's or a function's name.
 * @param {string} typed
 */
export function checkedName(typed) {
  if (/^\w[\w.-]{0,63}$/.test(typed.trim())) return typed.trim();
  throw invalid("name", "A name is 1 to 64 ASCII letters, digits, _, . and -, and does not start with . or -.");
}
