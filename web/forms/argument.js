// One argument of a user's kernel.
import { checkbox, fieldRow, selectField, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { text } from "./choices.js";
import { dimensions, number, numbers, required, wholeNumber } from "./numbers.js";
import { operand, operandFields, operandOf } from "./operand.js";
/** @import { Parameter } from "./signature.js" */

const blank = () => ({
  role: "in",
  data: operand(),
  size: "",
  value: "",
  compares: false,
  expect: operand(),
  rtol: "",
  atol: "",
  store: "",
});
/** @typedef {ReturnType<typeof blank>} Argument */

/**
 * @param {Partial<Argument>} [given]
 * @returns {Argument}
 */
export const argument = (given) => ({ ...blank(), ...given });

/** @type {[string, string][]} */
const ROLES = [
  ["in", "Input"],
  ["out", "Output"],
  ["inout", "Input and output"],
];

/**
 * @param {Argument} draft
 * @param {string} field
 */
function expectationFields(draft, field) {
  const fields = h(
    "div",
    { class: "stack tight", role: "group", "aria-label": "Expected values", hidden: !draft.compares },
    operandFields(draft.expect, `${field}.expect`),
    fieldRow(
      textField(draft, "rtol", { label: "rtol", field: `${field}.rtol`, placeholder: "0" }),
      textField(draft, "atol", { label: "atol", field: `${field}.atol`, placeholder: "0" }),
    ),
  );
  const toggle = checkbox(draft, "compares", "Compare with expected values", () => (fields.hidden = !draft.compares));
  return h("div", { class: "stack tight" }, toggle, fields);
}

/**
 * @param {Argument} draft
 * @param {string} field
 */
function bufferFields(draft, field) {
  const beside = h("div", { class: "contents" });
  const below = h("div", { class: "stack tight" });
  const showRole = () => {
    const isOutput = draft.role !== "in";
    fill(
      beside,
      draft.role === "out" &&
        textField(draft, "size", { label: "Scalars", field: `${field}.out`, placeholder: "1024" }),
      isOutput && textField(draft, "store", { label: "Store as", field: `${field}.store` }),
    );
    fill(
      below,
      draft.role !== "out" && operandFields(draft.data, isOutput ? `${field}.inout` : field),
      isOutput && expectationFields(draft, field),
    );
  };
  const role = selectField(draft, "role", ROLES, { label: "Role" }, showRole);
  showRole();
  return [fieldRow(role, beside), below];
}

/**
 * @param {Parameter} parameter
 * @param {Argument} draft
 */
export function argumentFields({ name, type, kind }, draft) {
  const field = `args.${name}`;
  return h(
    "div",
    { class: "argument", role: "group", "aria-label": `Argument ${name}` },
    h("div", { class: "mono" }, h("strong", {}, name), " ", h("span", { class: "note" }, type)),
    kind === "value" && fieldRow(textField(draft, "value", { label: "Value", field })),
    kind === "local" && fieldRow(textField(draft, "size", { label: "Scalars", field: `${field}.local` })),
    kind === "buffer" && bufferFields(draft, field),
  );
}

/**
 * The argument as a request gives it.
 * @param {Parameter} parameter
 * @param {Argument} draft
 */
export function argumentOf({ name, kind }, draft) {
  const field = `args.${name}`;
  if (kind === "value") return numbers(required(text(draft.value), field), field, true);
  if (kind === "local") return { local: required(wholeNumber(draft.size, `${field}.local`), `${field}.local`) };
  if (draft.role === "in") return operandOf(draft.data, field);
  return {
    ...(draft.role === "out"
      ? { out: required(dimensions(draft.size, `${field}.out`), `${field}.out`) }
      : { inout: operandOf(draft.data, `${field}.inout`) }),
    ...(draft.compares && {
      expect: operandOf(draft.expect, `${field}.expect`),
      rtol: number(draft.rtol, `${field}.rtol`),
      atol: number(draft.atol, `${field}.atol`),
    }),
    store: text(draft.store),
  };
}
