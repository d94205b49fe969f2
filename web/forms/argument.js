// One argument of a user's kernel.
import { checkbox, fieldRow, segments, textField } from "../ui/controls.js";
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

const ROLES = ["in", "out", "inout"];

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
 * @param {Parameter} parameter
 * @param {Argument} draft
 */
function fieldsOfKind({ name, kind }, draft) {
  const field = `args.${name}`;
  if (kind === "value") return textField(draft, "value", { label: "Value", field });
  if (kind === "local") return fieldRow(textField(draft, "size", { label: "Scalars", field: `${field}.local` }));
  if (draft.role === "in") return operandFields(draft.data, field);
  return [
    draft.role === "inout" && operandFields(draft.data, `${field}.inout`),
    fieldRow(
      draft.role === "out" && textField(draft, "size", { label: "Scalars", field: `${field}.out` }),
      textField(draft, "store", { label: "Store as", field: `${field}.store` }),
    ),
    expectationFields(draft, field),
  ];
}

/**
 * @param {Parameter} parameter
 * @param {Argument} draft
 */
export function argumentFields(parameter, draft) {
  const { name, type, kind } = parameter;
  const fields = h("div", { class: "stack tight" });
  const showFields = () => fill(fields, fieldsOfKind(parameter, draft));
  showFields();
  const head = h(
    "div",
    { class: "stack tight" },
    h("div", { class: "mono" }, h("strong", {}, name), h("p", { class: "note mono" }, type)),
    kind === "buffer" && segments(draft, "role", ROLES, `Role of ${name}`, showFields),
  );
  return h("div", { class: "argument", role: "group", "aria-label": `Argument ${name}` }, head, fields);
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
