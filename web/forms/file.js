// A file that stands for an array, and how to read it. The settings belong to the file: another one starts afresh.
import { save } from "../api/client.js";
import { Upload } from "../api/multipart.js";
import { invalid } from "../api/problem.js";
import { button, checkbox, fieldRow, selectField, settings, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { row } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { dtypeField, text } from "./choices.js";
import { wholeNumber } from "./numbers.js";
import { isPicture, pictureAsNpy } from "./picture.js";
/** @import { Choices } from "../ui/controls.js" */

const blankReading = () => ({
  /** @type {{name: string, ticked: boolean}[]} Known once the daemon has seen the file. */
  offered: [],
  column: "",
  indices: "",
  missing: "",
  skip_lines: "",
  rows: "",
  separator: "",
  decimal: "",
  thousands: "",
  dtype: "",
  raw: false,
  channels: "4",
});

/** @type {Choices} */
const MARKS = [
  ["", "Automatic"],
  [".", "Point"],
  [",", "Comma"],
];
/** @type {Choices} */
const SEPARATORS = [
  ["", "Automatic"],
  ["comma", "Comma"],
  ["semicolon", "Semicolon"],
  ["tab", "Tab"],
  ["space", "Space"],
  "|",
  ":",
];
/** @type {Choices} */
const GAPS = [
  ["", "Refuse the file"],
  ["nan", "Read as NaN"],
  ["skip", "Skip their rows"],
];
/** @type {Choices} */
const CHANNELS = [
  ["4", "Colour and opacity"],
  ["3", "Colour"],
  ["1", "Grey"],
];

/**
 * A browser will not send a file that has changed since it was chosen, and reports that as a network error.
 * @param {File} file
 * @param {string} field
 */
async function checkUnchanged(file, field) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw invalid(field, `“${file.name}” has changed or moved since it was chosen. Choose it again.`);
  }
}

export class FileChoice {
  /** @type {File | undefined} */
  file;
  #reading = blankReading();
  #showOffer = () => {};

  /** @param {string[]} [columns] The file's, to be offered as choices. */
  offer(columns = []) {
    const { offered } = this.#reading;
    const unknown = columns.filter((name) => name && !offered.some((known) => known.name === name));
    if (!unknown.length) return;
    offered.push(...unknown.map((name) => ({ name, ticked: false })));
    this.#showOffer();
  }

  /**
   * @param {{label: string, field: string, prefix: string}} names `prefix` is that of its settings' fields.
   * @param {(file: File) => void} [onFile]
   */
  fields({ label, field, prefix }, onFile) {
    const rest = h("div", { class: "stack tight" });
    const showRest = () => {
      const { file } = this;
      fill(rest, file && (isPicture(file) ? this.#pictureFields(file, field, prefix) : this.#tableFields(prefix)));
    };
    const accepts = ".npy, CSV, text, JSON, a picture or raw values";
    const zone = dropzone({ label, accepts, field, file: this.file }, (file) => {
      if (file.name !== this.file?.name) this.#reading = blankReading();
      this.file = file;
      showRest();
      onFile?.(file);
    });
    showRest();
    return [zone, rest];
  }

  /**
   * @param {string} field
   * @param {string} prefix
   */
  async upload(field, prefix) {
    const [{ file }, reading] = [this, this.#reading];
    if (!file) throw invalid(field, "Choose a file.");
    await checkUnchanged(file, field);
    const dtype = text(reading.dtype);
    if (isPicture(file)) return new Upload(await pictureAsNpy(file, Number(reading.channels), field), { dtype }, this);
    const names = reading.offered.filter(({ ticked }) => ticked).map(({ name }) => name);
    if (text(reading.column) && !names.includes(reading.column.trim())) names.push(reading.column.trim());
    const indices = reading.indices
      .split(/[\s,]+/)
      .flatMap((index) => wholeNumber(index, `${prefix}column_index`) ?? []);
    const options = {
      ...(names.length > 1 ? { columns: names } : { column: names[0] }),
      ...(indices.length > 1 ? { column_indices: indices } : { column_index: indices[0] }),
      missing: text(reading.missing),
      skip_lines: wholeNumber(reading.skip_lines, `${prefix}skip_lines`),
      rows: wholeNumber(reading.rows, `${prefix}rows`),
      separator: text(reading.separator),
      decimal: text(reading.decimal),
      thousands: reading.thousands || undefined,
      dtype,
      raw: reading.raw || undefined,
    };
    return new Upload(file, options, this);
  }

  /**
   * @param {File} file
   * @param {string} field
   * @param {string} prefix
   */
  #pictureFields(file, field, prefix) {
    const reading = this.#reading;
    const problems = problemSlot();
    const saveNpy = async () => {
      const npy = await pictureAsNpy(file, Number(reading.channels), field);
      save(npy, npy.name);
    };
    return [
      fieldRow(
        selectField(reading, "channels", CHANNELS, { label: "Channels" }),
        dtypeField(reading, `${prefix}dtype`),
      ),
      row(button("Save as .npy, for curl", () => problems.attempt(saveNpy), { class: "small" })),
      problems.element,
    ];
  }

  /** @param {string} prefix */
  #tableFields(prefix) {
    const reading = this.#reading;
    const named = (/** @type {string} */ label, /** @type {string} */ key) => ({ label, field: prefix + key });
    const offer = h("div", { class: "slot", role: "group", "aria-label": "Columns" });
    Object.assign(offer.dataset, { field: `${prefix}columns`, called: "“Columns”" });
    this.#showOffer = () => {
      const boxes = reading.offered.map((column) => checkbox(column, "ticked", { label: column.name }));
      const title = h("p", { class: "note" }, "Columns: tick those to read, or none for the whole table");
      fill(offer, boxes.length > 0 && [title, h("div", { class: "checks" }, boxes)]);
    };
    this.#showOffer();
    return [
      offer,
      selectField(reading, "missing", GAPS, named("Gaps", "missing")),
      settings(
        "How to read it",
        fieldRow(
          textField(reading, "column", named("Column name", "column")),
          textField(reading, "indices", { ...named("Column numbers", "column_index"), placeholder: "From 0" }),
          textField(reading, "skip_lines", named("Lines to skip", "skip_lines")),
          textField(reading, "rows", { ...named("First rows", "rows"), placeholder: "All" }),
          selectField(reading, "separator", SEPARATORS, named("Separator", "separator")),
          selectField(reading, "decimal", MARKS, named("Decimal mark", "decimal")),
          selectField(
            reading,
            "thousands",
            [...MARKS, ["'", "Apostrophe"], [" ", "Space"]],
            named("Thousands mark", "thousands"),
          ),
          dtypeField(reading, `${prefix}dtype`),
        ),
        checkbox(reading, "raw", named("Raw little-endian values", "raw")),
      ),
    ];
  }
}
