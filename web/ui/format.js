// Quantities as people read them.
/** @import { Scalar } from "../api/types.js" */

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const MISSING = "–";

/** @param {number} value */
export const count = (value) => whole.format(value);

/** @param {number} value */
export const shortCount = (value) => compact.format(value);

/** @param {number} value */
export const rounded = (value) => (value >= 1000 ? whole : threeDigits).format(value);

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * The unit that suits a time, and the microseconds in it.
 * @param {number} microseconds
 * @returns {[string, number]}
 */
export function timeUnit(microseconds) {
  if (microseconds >= 999_500) return ["s", 1e6];
  if (microseconds >= 999.5) return ["ms", 1e3];
  return microseconds > 0 && microseconds < 0.9995 ? ["ns", 1e-3] : ["µs", 1];
}

/** @param {number | null | undefined} microseconds */
export function duration(microseconds) {
  if (typeof microseconds !== "number") return MISSING;
  const [unit, size] = timeUnit(microseconds);
  return `${rounded(microseconds / size)}\u00a0${unit}`;
}

/** @param {number} size */
export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  return `${rounded(size / 1024 ** power)}\u00a0${units[power]}`;
}

/** @param {number | null | undefined} gbs */
export const bandwidth = (gbs) => (typeof gbs === "number" ? `${rounded(gbs)}\u00a0GB/s` : MISSING);

/** @param {number} gflops */
export const flopRate = (gflops) => `${rounded(gflops)}\u00a0GFLOP/s`;

/** @param {number} fraction */
export const percent = (fraction) => (fraction > 0 && fraction < 0.005 ? "<1%" : `${count(fraction * 100)}%`);

/** @param {number | null | undefined} ratio */
export const times = (ratio) => (typeof ratio === "number" ? `${rounded(ratio)}×` : MISSING);

/** @param {number[]} shape */
export const extent = (shape) => shape.map(count).join(" × ");

/** @param {{dtype: string, shape: number[]}} array */
export const arrayType = ({ dtype, shape }) => (shape.length ? `${dtype}[${extent(shape)}]` : dtype);

/** @param {import("../api/types.js").Port} port */
export const portType = ({ dtype, shape = [] }) =>
  shape.length ? `${dtype}[${shape.map((length) => length ?? "?").join(" × ")}]` : dtype;

/** @type {Record<string, number>} From here on a float's shortest digits end before its point. */
const LAST_WHOLE = { float16: 2 ** 11, float32: 2 ** 24, float64: 2 ** 53 };

/**
 * An element with the digits that the daemon sent, and no others.
 * @param {Scalar} value
 * @param {string} dtype
 */
export function element(value, dtype) {
  if (typeof value === "number" && Math.abs(value) > LAST_WHOLE[dtype]) return value.toExponential();
  const text = Object.is(value, -0) ? "-0" : String(value);
  return dtype.startsWith("float") && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

/**
 * Five digits of a number, for a scale or a summary.
 * @param {Scalar} value
 */
export function approximate(value) {
  const short = Number(Number(value).toPrecision(5));
  if (Number.isSafeInteger(value) && Math.abs(short) < 1e7) return String(value);
  return Math.abs(short) >= 1e5 || (short !== 0 && Math.abs(short) < 1e-4) ? short.toExponential() : String(short);
}

/**
 * What the daemon made of an array that it was sent.
 * @param {import("../api/types.js").Input} input
 */
export function inputText({ column, columns, skipped_lines, missing, ...array }) {
  const names = (column ? [column] : (columns ?? [])).map((name) => `“${name}”`);
  const shown = names.length > 12 ? [...names.slice(0, 12), "…"] : names;
  return [
    arrayType(array),
    names.length && `${names.length > 1 ? "columns" : "column"} ${shown.join(", ")}`,
    skipped_lines && `${counted(skipped_lines, "line")} skipped`,
    missing && counted(missing, "gap"),
  ]
    .filter(Boolean)
    .join(", ");
}

/** @param {string | number | Date} timestamp */
export function moment(timestamp) {
  const date = new Date(timestamp);
  const time = date.toLocaleTimeString("en-GB");
  if (date.toDateString() === new Date().toDateString()) return time;
  return `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })}, ${time}`;
}
