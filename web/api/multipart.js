// A job with files goes as a form: one part a field, with dots for nesting.
import { stringify, Verbatim } from "./json.js";

/** A file that stands for an array, with the fields that say how to read it. */
export class Upload {
  /**
   * @param {File} file
   * @param {Record<string, unknown>} options
   * @param {{offer: (columns?: string[]) => void}} origin Is told of the columns that the daemon finds.
   */
  constructor(file, options, origin) {
    this.file = file;
    this.options = options;
    this.origin = origin;
  }
}

/**
 * @param {unknown} value
 * @returns {value is object}
 */
const isGroup = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Verbatim);

/**
 * Each with its field.
 * @param {unknown} value
 * @returns {[string, Upload][]}
 */
export function uploadsIn(value, field = "") {
  if (value instanceof Upload) return [[field, value]];
  const members = isGroup(value) ? Object.entries(value) : [];
  return members.flatMap(([key, member]) => uploadsIn(member, field ? `${field}.${key}` : key));
}

/** @param {unknown} value */
export const hasFiles = (value) => uploadsIn(value).length > 0;

/**
 * @param {object} fields
 * @returns {Generator<[string, string | File]>}
 */
function* nestedParts(fields, prefix = "") {
  for (const [key, value] of Object.entries(fields)) {
    const name = prefix + key;
    if (value instanceof Upload) {
      yield [name, value.file];
      yield* nestedParts(value.options, `${name}.`);
    } else if (hasFiles(value)) {
      yield* nestedParts(value, `${name}.`);
    } else if (value !== undefined) {
      yield [name, typeof value === "string" ? value : stringify(value)];
    }
  }
}

/**
 * Groups go in the part `job`, since a part named `expr` or `headers` would be taken for text.
 * @param {object} fields
 */
export function formParts(fields) {
  const groups = Object.entries(fields).filter(([, value]) => isGroup(value) && !hasFiles(value));
  const others = Object.entries(fields).filter(([key]) => !groups.some(([name]) => name === key));
  const job = groups.length ? { job: Object.fromEntries(groups) } : {};
  return [...nestedParts({ ...job, ...Object.fromEntries(others) })];
}
