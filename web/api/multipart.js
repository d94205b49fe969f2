// A job with files goes as a form: one part a field, with dots for nesting.
import { stringify, Verbatim } from "./json.js";

/** A file that stands for an array, with the fields that say how to read it. */
export class Upload {
  /**
   * @param {File} file
   * @param {Record<string, unknown>} options
   */
  constructor(file, options) {
    this.file = file;
    this.options = options;
  }
}

/**
 * @param {unknown} value
 * @returns {value is object}
 */
const isGroup = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Verbatim);

/**
 * @param {unknown} value
 * @returns {boolean}
 */
export const hasFiles = (value) => value instanceof Upload || (isGroup(value) && Object.values(value).some(hasFiles));

/**
 * @param {object} fields
 * @returns {Generator<[string, string | File]>}
 */
export function* formParts(fields, prefix = "") {
  for (const [key, value] of Object.entries(fields)) {
    const name = prefix + key;
    if (value instanceof Upload) {
      yield [name, value.file];
      yield* formParts(value.options, `${name}.`);
    } else if (hasFiles(value)) {
      yield* formParts(value, `${name}.`);
    } else if (value !== undefined) {
      yield [name, typeof value === "string" ? value : stringify(value)];
    }
  }
}
