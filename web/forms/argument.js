// One argument of a user's kernel.
import { checkbox, fieldRow, segments, selectField, settings, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { note } from "../ui/layout.js";
import { dtypeField, storeField, text } from "./choices.js";
import { dimensions, isFormula, number, numbers, required, structs } from "./numbers.js";
import { ARRAY_FORMS, operand, operandFields, operandOf } from "./operand.js";
/** @import { Parameter } from "../api/types.js" */

const BLANK = {
  role: "in",
  size: "",
  dtype: "",
  value: "",
  compares: false,
  rtol: "",
  atol: "",
  store: "",
  wholeNumbers: false,
  normalized: false,
  address: "clamp_to_edge",
  filter: "nearest",
};
/** @typedef {typeof BLANK & Record<"data" | "expect", import("./operand.js").Operand>} Argument */

/**
 * @param {Partial<Argument>} [given]
 * @returns {Argument}
 */
export const argument = (given) => ({ ...BLANK, ...given, data: operand(given?.data), expect: operand(given?.expect) });

const NUMBER_TYPE = /^(atomic_)?(bool|size_t|half|float|double|u?(char|short|int|long))\d*\*?$/;
const ROLES = ["in", "out", "inout", "scratch"];
const ADDRESS_MODES = ["clamp_to_edge", "clamp", "none", "repeat", "mirrored_repeat"];

/** @param {Parameter} parameter */
const isImage = ({ type }) => type.startsWith("image");
/** @param {Parameter} parameter */
const mayBeStruct = (parameter) => !NUMBER_TYPE.test(parameter.type) && !lacksDtype(parameter);
/** @param {Parameter} parameter */
const lacksDtype = (parameter) => isImage(parameter) || ["", "void*"].includes(parameter.type);

/** @param {Parameter} parameter */
function kindOf(parameter) {
  if (parameter.type === "sampler_t") return "sampler";
  if (parameter.space === "local") return "local";
  return parameter.space === "private" && !isImage(parameter) ? "value" : "buffer";
}

/** @param {Argument} draft */
const startsWithData = ({ role }) => role === "in" || role === "inout";
/** @param {Argument} draft */
const isOutput = ({ role }) => role === "out" || role === "inout";

/**
 * @param {Argument} draft
 * @param {string} name
 * @param {AbortSignal} signal
 */
function outputSettings(draft, name, signal) {
  const field = `args.${name}`;
  const place = { field: `${field}.expect`, name: `the expected ${name}`, signal, forms: [...ARRAY_FORMS, "expr"] };
  const expected = h(
    "div",
    { role: "group", "aria-label": "Expected values", hidden: !draft.compares },
    operandFields(draft.expect, place),
  );
  return settings(
    "Check and store",
    checkbox(draft, "compares", { label: "Compare with expected values" }, () => (expected.hidden = !draft.compares)),
    expected,
    fieldRow(
      textField(draft, "rtol", { label: "rtol", field: `${field}.rtol`, placeholder: "0" }),
      textField(draft, "atol", { label: "atol", field: `${field}.atol`, placeholder: "0" }),
      storeField(draft, `${field}.store`, signal),
    ),
    note("The tolerances also hold against a reference kernel, and between the candidates of a sweep."),
  );
}

/**
 * @param {Parameter} parameter
 * @param {Argument} draft
 * @param {AbortSignal} signal
 */
function bufferFields(parameter, draft, signal) {
  const { name } = parameter;
  const field = `args.${name}`;
  const place = { field: draft.role === "in" ? field : `${field}.inout`, name, signal };
  const placeholder = isImage(parameter) ? "480 x 640 x 4" : "1024, 64 x 64 or len(x)";
  return [
    startsWithData(draft)
      ? operandFields(draft.data, { ...place, ofKernel: true, ofStructs: mayBeStruct(parameter) })
      : [
          fieldRow(
            textField(draft, "size", { label: "Size", field: `${field}.${draft.role}`, placeholder }),
            lacksDtype(parameter) && dtypeField(draft, `${field}.dtype`),
          ),
          note("It starts as this many zeros. To give it values, choose in or inout."),
        ],
    isImage(parameter) && checkbox(draft, "wholeNumbers", { label: "Integers stay whole, for read_imageui" }),
    isOutput(draft) && outputSettings(draft, name, signal),
  ];
}

/**
 * @param {Parameter} parameter
 * @param {Argument} draft
 * @param {AbortSignal} signal
 */
function fieldsOfKind(parameter, draft, signal) {
  const field = `args.${parameter.name}`;
  switch (kindOf(parameter)) {
    case "value":
      return textField(draft, "value", {
        label: "Value",
        field,
        placeholder: mayBeStruct(parameter) ? 'A number, or a struct: {"gain": 2}' : "A number, or len(x)",
      });
    case "local":
      return textField(draft, "size", { label: "Size", field: `${field}.local`, placeholder: "128 or local[0]" });
    case "sampler":
      return [
        fieldRow(
          selectField(draft, "address", ADDRESS_MODES, { label: "Address mode", field: `${field}.sampler.address` }),
          selectField(draft, "filter", ["nearest", "linear"], { label: "Filter", field: `${field}.sampler.filter` }),
        ),
        checkbox(draft, "normalized", { label: "Coordinates from 0 to 1", field: `${field}.sampler.normalized` }),
      ];
    default:
      return bufferFields(parameter, draft, signal);
  }
}

/**
 * @param {Parameter} parameter
 * @param {Argument} draft
 * @param {AbortSignal} signal
 */
export function argumentFields(parameter, draft, signal) {
  const { name, space, type } = parameter;
  const fields = h("div", { class: "stack tight", "data-field": `args.${name}`, "data-called": name });
  const showFields = () => fill(fields, fieldsOfKind(parameter, draft, signal));
  showFields();
  const declaration = type.endsWith("*")
    ? `${space} ${parameter.const && space === "global" ? "const " : ""}${type}`
    : type;
  const head = h(
    "div",
    { class: "stack tight" },
    h("div", { class: "mono" }, h("strong", {}, name), h("p", { class: "note mono" }, declaration)),
    kindOf(parameter) === "buffer" && segments(draft, "role", ROLES, `Role of ${name}`, showFields),
  );
  return h("div", { class: "argument", role: "group", "aria-label": `Argument ${name}` }, head, fields);
}

/**
 * @param {Parameter} parameter
 * @param {Argument} draft
 */
async function bufferOf(parameter, draft) {
  const [field, { role }] = [`args.${parameter.name}`, draft];
  const normalized = isImage(parameter) && draft.wholeNumbers ? false : undefined;
  if (role === "in" && normalized === undefined) return operandOf(draft.data, field);
  const own = `${field}.${role}`;
  return {
    [role]: startsWithData(draft) ? await operandOf(draft.data, own) : required(dimensions(draft.size, own), own),
    dtype: !startsWithData(draft) && lacksDtype(parameter) ? text(draft.dtype) : undefined,
    normalized,
    ...(isOutput(draft) && {
      expect: draft.compares ? await operandOf(draft.expect, `${field}.expect`) : undefined,
      rtol: number(draft.rtol, `${field}.rtol`),
      atol: number(draft.atol, `${field}.atol`),
      store: text(draft.store),
    }),
  };
}

/**
 * The argument as a request gives it.
 * @param {Parameter} parameter
 * @param {Argument} draft
 */
export async function argumentOf(parameter, draft) {
  const field = `args.${parameter.name}`;
  switch (kindOf(parameter)) {
    case "value": {
      const typed = required(text(draft.value), field);
      if (/^(true|false)$/.test(typed)) return typed === "true";
      return structs(typed, field) ?? (isFormula(typed) ? typed : numbers(typed, field, true));
    }
    case "local":
      return { local: required(dimensions(draft.size, `${field}.local`), `${field}.local`) };
    case "sampler":
      return { sampler: { normalized: draft.normalized, address: draft.address, filter: draft.filter } };
    default:
      return bufferOf(parameter, draft);
  }
}
