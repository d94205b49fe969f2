// Numbers as people type them, turned into JSON without ever passing through a double.
import { parse, Verbatim } from "../api/json.js";
import { invalid } from "../api/problem.js";

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(\.\d*)?(e[+-]?\d+)?$/i;
/** "1,5" or "1,234.5": one number in some countries, several in others. */
const COMMA_NUMBER = /^[+-]?((\d+|\d{1,3}(\.\d{3})+),\d+|\d{1,3}(,\d{3})+(\.\d+)?)$/;

/**
 * @param {string} word
 * @param {string} field
 */
function literal(word, field) {
  const plain = word.replaceAll("−", "-").replace(/^"(.*)"$/, "$1");
  if (/^[+-]?nan$/i.test(plain)) return '"NaN"';
  if (/^[+-]?inf(inity)?$/i.test(plain)) return plain.startsWith("-") ? '"-Infinity"' : '"Infinity"';
  const [match, sign, whole, fraction = "", exponent = ""] = DECIMAL.exec(plain) ?? [];
  if (!match) throw invalid(field, `“${word.slice(0, 40)}” is not a number.`);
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
  if (!withCommas.length || !withCommas.every((word) => COMMA_NUMBER.test(word))) return;
  throw invalid(
    field,
    `“${withCommas[0]}” could be one number or several. Write decimals with a point and no thousands ` +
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
  if (cells.includes("")) throw invalid(field, "Two separators have no number between them.");
  return cells.map((cell) => literal(cell, field));
}

/**
 * @param {string} text
 * @param {string} field
 */
function bracketed(text, field) {
  const list = text
    .replace(/[^[\],\s]+/g, (word) => literal(word, field))
    .replace(/([^[,\s])\s+(?=[^\],\s])/g, "$1,") // NumPy prints no commas
    .replace(/\s/g, "");
  try {
    JSON.parse(list);
  } catch {
    throw invalid(field, "A bracket or a comma is missing or out of place.");
  }
  return list;
}

/**
 * An array: a nested list, or rows of numbers. One row or one column is a vector.
 * @param {string} typed
 * @param {string} field
 * @param {boolean} allowLone Whether a single number stays a number, and does not become a list of one.
 */
export function numbers(typed, field, allowLone, asMatrix = false) {
  const text = typed.trim();
  if (!/[^\s,;]/.test(text)) throw invalid(field, "Type at least one number, or [] for an empty array.");
  if (text.startsWith("[")) return new Verbatim(bracketed(text, field));
  refuseAmbiguousCommas(text, field);
  const rows = text
    .split("\n")
    .filter((line) => /[^\s,;]/.test(line))
    .map((line) => cellsOf(line, field));
  const cells = rows.flat();
  if (cells.length === 1 && allowLone) return new Verbatim(cells[0]);
  const isVector = !asMatrix && (rows.length === 1 || rows.length === cells.length);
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
  throw invalid(field, `“${text.slice(0, 40)}” is not a whole number such as 1024, 1e6 or 2^20.`);
}

/**
 * Whether the daemon is to work this out, as it does `len(x)` or `64 * 64`.
 * @param {string} typed
 */
export const isFormula = (typed) => /[*/(]|(^|[^\w.])(?!(nan|inf|infinity)\b)[a-z_]|\d\s*[+-]\s/i.test(typed);

/**
 * The items of a list, which may have commas inside their brackets.
 * @param {string} text
 */
function itemsOf(text) {
  const items = [""];
  let depth = 0;
  for (const letter of text) {
    depth += Number("([".includes(letter)) - Number(")]".includes(letter));
    if (letter === "," && depth === 0) items.push("");
    else items[items.length - 1] += letter;
  }
  return items;
}

/**
 * A count or a formula, or several: 64 x 64, n x n or [n, 3]. Undefined if nothing is typed.
 * @param {string} typed
 * @param {string} field
 */
export function dimensions(typed, field) {
  const text = typed.trim();
  if (!text.startsWith("[") && itemsOf(text).length > 1 && !/^(\d{1,3},0\d\d|\d{1,3}(,\d{3}){2,})$/.test(text)) {
    throw invalid(field, `“${text.slice(0, 40)}” is no size. Write one such as 1024, or a shape such as 64 x 64.`);
  }
  const parts = /^\[.*\]$/.test(text)
    ? itemsOf(text.slice(1, -1))
    : text.split(/×|(?<=\d)\s*x\s*(?=\d)|\sx(?:\s(?=\s*[\w(])|$)/i);
  const sizes = parts.map((part) => (isFormula(part) ? part.trim() : wholeNumber(part, field)));
  return sizes.length === 1 ? sizes[0] : sizes.map((size) => required(size, field));
}

/**
 * @param {string} typed
 * @param {string} field
 * @returns {any}
 */
export function parsedJson(typed, field) {
  try {
    JSON.parse(typed); // whose message has the true position
  } catch (error) {
    throw invalid(field, `This is not valid JSON. ${/** @type {Error} */ (error).message}`);
  }
  return parse(typed);
}

/**
 * JSON that is sent as it was typed; undefined if nothing is.
 * @param {string} typed
 * @param {string} field
 */
export function json(typed, field) {
  if (!typed.trim()) return undefined;
  parsedJson(typed, field);
  return new Verbatim(typed.trim());
}

/**
 * A struct, or a list of them, from its fields as JSON. Undefined for any other text.
 * @param {string} typed
 * @param {string} field
 */
export function structs(typed, field) {
  if (!/^\s*(\[\s*)?\{/.test(typed)) return undefined;
  const value = parsedJson(typed, field);
  return Array.isArray(value) ? value.map((fields) => ({ fields })) : { fields: value };
}

/**
 * @template T
 * @param {T | undefined} value
 * @param {string} field
 */
export function required(value, field) {
  if (value === undefined) throw invalid(field, "Fill this in.");
  return value;
}
