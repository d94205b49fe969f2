// One array of a job: typed, generated, a file, or stored.
import { get } from "../api/client.js";
import { Upload } from "../api/multipart.js";
import { invalid } from "../api/problem.js";
import { fieldRow, segments, selectField, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { arrayType } from "../ui/format.js";
import { note } from "../ui/layout.js";
import { problemNotice } from "../ui/notice.js";
import { DTYPES, text } from "./choices.js";
import { number, numbers, required, wholeNumber } from "./numbers.js";
import { blankReading, readingFields, readingOf } from "./reading.js";
/** @import { StoredArray } from "../api/types.js" */

const BLANK = {
  form: "numbers",
  numbers: "",
  generate: "range",
  n: "1024",
  start: "0",
  step: "1",
  value: "1",
  seed: "0",
  array: "",
  dtype: "",
};
/** @typedef {typeof BLANK & {reading: import("./reading.js").Reading}} Operand */

/**
 * @param {Partial<Operand>} [given]
 * @returns {Operand}
 */
export const operand = (given) => ({ ...BLANK, reading: blankReading(), ...given });

/** @type {WeakMap<Operand, File>} Kept apart from the drafts, which must fit in storage. */
const files = new WeakMap();

/** @type {Record<string, ("start" | "step" | "value" | "seed")[]>} */
const GENERATORS = { range: ["start", "step"], fill: ["value"], random: ["seed"] };

/**
 * @param {Operand} draft
 * @param {string} field
 */
function generatorFields(draft, field) {
  /** @param {keyof Operand} key */
  const setting = (key) => textField(draft, key, { label: key, field: `${field}.${key}` });
  const own = h("div", { class: "contents" });
  const showOwn = () => fill(own, GENERATORS[draft.generate].map(setting));
  const kind = selectField(draft, "generate", Object.keys(GENERATORS), { label: "Generator" }, showOwn);
  showOwn();
  return h("div", { class: "fields tight" }, kind, setting("n"), own);
}

/**
 * @param {Operand} draft
 * @param {string} field
 */
function storedField(draft, field) {
  const holder = h("div", {}, note("Loading…"));
  /** @param {{arrays: StoredArray[]}} answer */
  const show = ({ arrays }) => {
    if (!arrays.length) return note("No array is stored yet. ", h("a", { href: "#/arrays" }, "Upload one"), ".");
    /** @type {[string, string][]} */
    const choices = arrays.map((array) => [array.name, `${array.name} · ${arrayType(array)}`]);
    if (draft.array && !arrays.some(({ name }) => name === draft.array)) {
      choices.push([draft.array, `${draft.array} · no longer stored`]);
    }
    return fieldRow(
      selectField(draft, "array", choices, { label: "Stored array", field: `${field}.array` }),
      selectField(draft, "dtype", [["", "Its own dtype"], ...DTYPES], { label: "Read as", field: `${field}.dtype` }),
    );
  };
  get("v1/arrays")
    .then(show, problemNotice)
    .then((content) => fill(holder, content));
  return holder;
}

/** @type {Record<string, (draft: Operand, field: string) => import("../ui/dom.js").Content>} */
const FORMS = {
  numbers: (draft, field) => textField(draft, "numbers", { label: "Numbers", field, rows: 2, placeholder: "1, 2, 3" }),
  generate: generatorFields,
  file: (draft, field) => [
    dropzone({ label: `File for ${field}`, field, file: files.get(draft), onFile: (file) => files.set(draft, file) }),
    readingFields(draft.reading, `${field}.`),
  ],
  stored: storedField,
};

/**
 * @param {Operand} draft
 * @param {string} field
 */
export function operandFields(draft, field) {
  const body = h("div", { class: "stack tight" });
  const showForm = () => fill(body, FORMS[draft.form](draft, field));
  showForm();
  /** @type {[string, string][]} */
  const choices = [
    ["numbers", "Typed"],
    ["generate", "Generated"],
    ["file", "File"],
    ["stored", "Stored"],
  ];
  return h(
    "div",
    { class: "stack tight" },
    segments(draft, "form", choices, `Where ${field} comes from`, showForm),
    body,
  );
}

/**
 * The array as a request gives it.
 * @param {Operand} draft
 * @param {string} field
 * @param {boolean} [allowLone] Whether one typed number is sent as a number.
 */
export function operandOf(draft, field, allowLone = false) {
  if (draft.form === "numbers") return numbers(draft.numbers, field, allowLone);
  if (draft.form === "stored") {
    if (!draft.array) throw invalid(field, `Choose a stored array for ${field}.`);
    return { array: draft.array, dtype: text(draft.dtype) };
  }
  if (draft.form === "file") {
    const file = files.get(draft);
    if (!file) throw invalid(field, `Choose a file for ${field}.`);
    return new Upload(file, readingOf(draft.reading, `${field}.`));
  }
  const own = GENERATORS[draft.generate].map((key) => [key, number(draft[key], `${field}.${key}`)]);
  const n = required(wholeNumber(draft.n, `${field}.n`), `${field}.n`);
  return { generate: draft.generate, n, ...Object.fromEntries(own) };
}
