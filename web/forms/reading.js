// The fields that say how to read a file.
import { checkbox, fieldRow, selectField, textField } from "../ui/controls.js";
import { disclosure } from "../ui/layout.js";
import { dtypeField, text } from "./choices.js";
import { wholeNumber } from "./numbers.js";

export const blankReading = () => ({
  column: "",
  column_index: "",
  rows: "",
  decimal: "",
  thousands: "",
  dtype: "",
  raw: false,
});
/** @typedef {ReturnType<typeof blankReading>} Reading */

/** @type {import("../ui/controls.js").Choices} */
const MARKS = [
  ["", "Automatic"],
  [".", "Point"],
  [",", "Comma"],
];

/**
 * @param {Reading} draft
 * @param {string} prefix Of the fields' names.
 */
export const readingFields = (draft, prefix) =>
  disclosure(
    "How to read it",
    Object.values(draft).some(Boolean),
    fieldRow(
      textField(draft, "column", { label: "Column name", field: `${prefix}column` }),
      textField(draft, "column_index", { label: "Column index", field: `${prefix}column_index` }),
      textField(draft, "rows", { label: "First rows", field: `${prefix}rows`, placeholder: "All" }),
      selectField(draft, "decimal", MARKS, { label: "Decimal mark", field: `${prefix}decimal` }),
      selectField(draft, "thousands", [...MARKS, ["'", "Apostrophe"], [" ", "Space"]], {
        label: "Thousands mark",
        field: `${prefix}thousands`,
      }),
      dtypeField(draft, `${prefix}dtype`),
    ),
    checkbox(draft, "raw", "Raw little-endian values (needs a dtype)"),
  );

/**
 * @param {Reading} draft
 * @param {string} prefix
 */
export const readingOf = (draft, prefix) => ({
  column: text(draft.column),
  column_index: wholeNumber(draft.column_index, `${prefix}column_index`),
  rows: wholeNumber(draft.rows, `${prefix}rows`),
  decimal: text(draft.decimal),
  thousands: draft.thousands || undefined,
  dtype: text(draft.dtype),
  raw: draft.raw || undefined,
});
