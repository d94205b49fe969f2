// Numbers as people type them, turned into JSON without ever passing through a double.
import { Verbatim } from "../api/json.js";
import { invalid } from "../api/problem.js";

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(\.\d*)?(e[+-]?\d+)?$/i;
/** "1,5" or "1,234.5": one number in some countries, several in others. */
const COMMA_NUMBER = /^[+-]?(\d[\d.]*,\d+|\d{1,3}(,\d{3})+(\.\d+)?)$/;

/**
 * @param {string} word
 * @param {string} field
 */
function literal(word, field) {
  const plain = word.replaceAll("−", "-").replace(/^"(.*)"$/, "$1");
  if (/^[+-]?nan$/i.test(plain)) return '"NaN"';
  if (/^[+-]?inf(inity)?$/i.test(plain)) return plain.startsWith("-") ? '"-Infinity"' : '"Infinity"';
  const [match, sign, whole, fraction = "", exponent = ""] = DECIMAL.exec(plain) ?? [];
  if (!match) throw invalid(field, `In ${field}, “${word.slice(0, 40)}” is not a number.`);
  const digits = whole.replace(/^0+/, "") || "0";
  return (sign === "-" ? "-" : "") + digits + (fraction === "." ? ".0" : fraction) + exponent;
}

/**
 * @param {string} text
 * @param {string} field
 */
function refuseAmbiguousCommas(text, field) {
  const words = text.split(/,?\s+|;\s*/).filter(Boolean);
  const withCommas = words.filter((word) => word.includes(","));
  const doubtful = words.length > 1 || /^[+-]?\d{1,3}(,\d{3})*,0\d\d/.test(text);
  if (!doubtful || !withCommas.length || !withCommas.every((word) => COMMA_NUMBER.test(word))) return;
  throw invalid(
    field,
    `In ${field}, “${withCommas[0]}” could be one number or several. Write decimals with a point and no thousands ` +
      "separator, and put a space after a comma that parts two numbers.",
  );
}

/**
 * @param {string} line
 * @param {string} field
 */
function cellsOf(line, field) {
  const cells = line
    .trim()
    .replace(/\s*[,;]$/, "")
    .split(/\s*[,;]\s*|\s+/);
  if (cells.includes("")) throw invalid(field, `In ${field}, two separators have no number between them.`);
  return cells.map((cell) => literal(cell, field));
}

/**
 * @param {string} text
 * @param {string} field
 */
function bracketed(text, field) {
  const json = text
    .replace(/[^[\],\s]+/g, (word) => literal(word, field))
    .replace(/([^[,\s])\s+(?=[^\],\s])/g, "$1,") // NumPy prints no commas
    .replace(/\s/g, "");
  try {
    JSON.parse(json);
  } catch {
    throw invalid(field, `In ${field}, a bracket or a comma is missing or out of place.`);
  }
  return json;
}

/**
 * An array: a nested list, or rows of numbers. One row or one column is a vector.
 * @param {string} typed
 * @param {string} field
 * @param {boolean} allowLone Whether a single number stays a number, and does not become a list of one.
 */
export function numbers(typed, field, allowLone) {
  const text = typed.trim();
  if (!/[^\s,;]/.test(text)) throw invalid(field, `Type at least one number for ${field}, or [] for an empty array.`);
  if (text.startsWith("[")) return new Verbatim(bracketed(text, field));
  refuseAmbiguousCommas(text, field);
  const rows = text
    .split("\n")
    .filter((line) => /[^\s,;]/.test(line))
    .map((line) => cellsOf(line, field));
  const cells = rows.flat();
  if (cells.length === 1 && allowLone) return new Verbatim(cells[0]);
  const isVector = rows.length === 1 || rows.length === cells.length;
  return new Verbatim(isVector ? `[${cells}]` : `[${rows.map((cellsOfRow) => `[${cellsOfRow}]`)}]`);
}

/**
 * One number; undefined if nothing is typed.
 * @param {string} typed
 * @param {string} field
 */
export const number = (typed, field) => (typed.trim() ? new Verbatim(literal(typed.trim(), field)) : undefined);

/**
 * A count, which may be written 1,048,576 or 1e6 or 2^20; undefined if nothing is typed.
 * @param {string} typed
 * @param {string} field
 */
export function wholeNumber(typed, field) {
  const text = typed.trim();
  if (!text) return undefined;
  const [, base, mantissa, exponent] = /^(?:(\d{1,9})\^|(\d+)e\+?)(\d\d?)$/i.exec(text) ?? [];
  if (exponent) return new Verbatim(String(BigInt(mantissa ?? 1) * BigInt(base ?? 10) ** BigInt(exponent)));
  if (/^(\d+|\d{1,3}([,_ ]\d{3})+)$/.test(text)) return new Verbatim(String(BigInt(text.replace(/\D/g, ""))));
  throw invalid(field, `In ${field}, “${text.slice(0, 40)}” is not a whole number such as 1024, 1e6 or 2^20.`);
}

/**
 * A size in one dimension, or in several: 64 x 64. Undefined if nothing is typed.
 * @param {string} typed
 * @param {string} field
 */
export function dimensions(typed, field) {
  if (/^\s*\d{1,3},[1-9]\d\d\s*$/.test(typed)) {
    throw invalid(
      field,
      `In ${field}, “${typed.trim()}” could be one size or two. Leave the comma out, or write an x.`,
    );
  }
  const parts = typed.replace(/^\s*\[|\]\s*$/g, "").split(typed.includes("[") ? "," : /[x×*]|,(?!\d{3})/i);
  if (parts.length === 1) return wholeNumber(parts[0], field);
  return parts.map((part) => required(wholeNumber(part, field), field));
}

/**
 * @template T
 * @param {T | undefined} value
 * @param {string} field
 */
export function required(value, field) {
  if (value === undefined) throw invalid(field, `Fill in ${field}.`);
  return value;
}
