// One array of a job: typed, generated, a file, or stored.
import { arrays, storedArray } from "../api/arrays.js";
import { invalid } from "../api/problem.js";
import { checkbox, fieldRow, segments, selectField, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { arrayType } from "../ui/format.js";
import { note, redrawn } from "../ui/layout.js";
import { dtypeField, text } from "./choices.js";
import { FileChoice } from "./file.js";
import { number, numbers, required, structs, wholeNumber } from "./numbers.js";

const BLANK = {
  form: "numbers",
  numbers: "",
  generate: "range",
  n: "1024",
  start: "0",
  step: "1",
  value: "1",
  seed: "0",
  generatedAs: "",
  array: "",
  dtype: "",
  reinterpret: false,
  expr: "",
};
/** @typedef {typeof BLANK} Operand */

/**
 * @typedef {object} Place Where an operand stands in a job.
 * @property {string} field
 * @property {string} name What the user calls it.
 * @property {AbortSignal} signal Fires when its form leaves the page.
 * @property {string[]} [forms] Those on offer.
 * @property {boolean} [ofKernel] Whether its bytes may be passed as they are.
 * @property {boolean} [ofStructs] Whether its type may be a struct.
 */

/**
 * @param {Partial<Operand>} [given]
 * @returns {Operand}
 */
export const operand = (given) => ({ ...BLANK, ...given });

/** @type {WeakMap<Operand, FileChoice>} Kept apart from the drafts, which must fit in storage. */
const files = new WeakMap();

/** @param {Operand} draft */
function fileOf(draft) {
  const choice = files.get(draft) ?? new FileChoice();
  files.set(draft, choice);
  return choice;
}

/** @type {Record<string, ("start" | "step" | "value" | "seed")[]>} */
const GENERATORS = { range: ["start", "step"], fill: ["value"], random: ["seed"] };

/** @typedef {(draft: Operand, place: Place) => import("../ui/dom.js").Content} Fields */

/** @type {Fields} */
function generatorFields(draft, { field }) {
  /** @param {keyof Operand} key */
  const setting = (key) => textField(draft, key, { label: key, field: `${field}.${key}` });
  const own = h("div", { class: "contents" });
  const showOwn = () => fill(own, GENERATORS[draft.generate].map(setting));
  const kind = selectField(draft, "generate", Object.keys(GENERATORS), { label: "Generator" }, showOwn);
  showOwn();
  return h(
    "div",
    { class: "fields tight" },
    kind,
    setting("n"),
    own,
    dtypeField(draft, `${field}.dtype`, "generatedAs"),
  );
}

/** @type {Fields} */
const bytesField = (draft, { field, ofKernel }) =>
  ofKernel && checkbox(draft, "reinterpret", { label: "Pass its bytes as they are", field: `${field}.reinterpret` });

/** @type {Fields} */
function storedFields(draft, place) {
  const { element, show } = redrawn("stack tight", (/** @type {[string, string][]} */ choices) => {
    if (draft.array && !storedArray(draft.array)) choices.push([draft.array, `${draft.array} · no longer stored`]);
    if (!choices.length) return note("No array is stored yet. ", h("a", { href: "#/arrays" }, "Upload one"), ".");
    const array = selectField(draft, "array", choices, { label: "Stored array", field: `${place.field}.array` });
    return h(
      "div",
      { class: "stack tight" },
      fieldRow(array, dtypeField(draft, `${place.field}.dtype`)),
      bytesField(draft, place),
    );
  });
  const update = () => show(arrays.value.map((array) => [array.name, `${array.name} · ${arrayType(array)}`]));
  arrays.watch(update, place.signal);
  update();
  return element;
}

/** @type {Record<string, {label: string, fields: Fields}>} */
const FORMS = {
  numbers: {
    label: "Typed",
    fields: (draft, { field, ofStructs }) =>
      textField(draft, "numbers", {
        label: ofStructs ? "Numbers, or structs as JSON" : "Numbers",
        field,
        rows: 2,
        placeholder: ofStructs ? '[{"mass": 1, "at": [0, 0, 5]}]' : "1, 2, 3",
      }),
  },
  generate: { label: "Generated", fields: generatorFields },
  file: {
    label: "File",
    fields(draft, place) {
      const names = { label: `File for ${place.name}`, field: place.field, prefix: `${place.field}.` };
      return h("div", { class: "stack tight" }, fileOf(draft).fields(names), bytesField(draft, place));
    },
  },
  stored: { label: "Stored", fields: storedFields },
  expr: {
    label: "Expression",
    fields: (draft, { field }) =>
      textField(draft, "expr", { label: "Of the arguments", field: `${field}.expr`, placeholder: "a * x + y" }),
  },
};
export const ARRAY_FORMS = ["numbers", "generate", "file", "stored"];

/**
 * @param {Operand} draft
 * @param {Place} place
 */
export function operandFields(draft, place) {
  const { field, name, forms = ARRAY_FORMS } = place;
  const body = h("div", { class: "stack tight" });
  const showForm = () => fill(body, FORMS[draft.form].fields(draft, place));
  showForm();
  /** @type {[string, string][]} */
  const choices = forms.map((form) => [form, FORMS[form].label]);
  return h(
    "div",
    { class: "stack tight", "data-field": field, "data-called": name },
    segments(draft, "form", choices, `Where ${name} comes from`, showForm),
    body,
  );
}

/**
 * The array as a request gives it.
 * @param {Operand} draft
 * @param {string} field
 * @param {boolean} [allowLone] Whether one typed number is sent as a number.
 * @param {number} [rank] If it is 2, one typed row or column stays a matrix.
 */
export async function operandOf(draft, field, allowLone = false, rank = 1) {
  const reinterpret = draft.reinterpret || undefined;
  if (draft.form === "numbers")
    return structs(draft.numbers, field) ?? numbers(draft.numbers, field, allowLone, rank === 2);
  if (draft.form === "expr") return { expr: required(text(draft.expr), `${field}.expr`) };
  if (draft.form === "stored") {
    if (!draft.array) throw invalid(field, "Choose a stored array.");
    return { array: draft.array, dtype: text(draft.dtype), reinterpret };
  }
  if (draft.form === "file") {
    const upload = await fileOf(draft).upload(field, `${field}.`);
    upload.options.reinterpret = reinterpret;
    return upload;
  }
  const own = GENERATORS[draft.generate].map((key) => [key, number(draft[key], `${field}.${key}`)]);
  const n = required(wholeNumber(draft.n, `${field}.n`), `${field}.n`);
  return { generate: draft.generate, n, ...Object.fromEntries(own), dtype: text(draft.generatedAs) };
}
