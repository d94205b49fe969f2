// Fields that several forms have.
import { devices } from "../api/devices.js";
import { Verbatim } from "../api/json.js";
import { selectField } from "../ui/controls.js";

export const DTYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64".split(" ");

/**
 * @param {{dtype: string}} draft
 * @param {string} field
 */
export const dtypeField = (draft, field) =>
  selectField(draft, "dtype", [["", "Automatic"], ...DTYPES], { label: "dtype", field });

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
