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

/** @param {number} fraction */
export const percent = (fraction) => (fraction > 0 && fraction < 0.005 ? "<1%" : `${count(fraction * 100)}%`);

/** @param {number | null | undefined} ratio */
export const times = (ratio) => (typeof ratio === "number" ? `${rounded(ratio)}×` : MISSING);

/** @param {number[]} shape */
export const extent = (shape) => shape.map(count).join(" × ");

/** @param {{dtype: string, shape: number[]}} array */
export const arrayType = ({ dtype, shape }) => (shape.length ? `${dtype}[${extent(shape)}]` : dtype);

/**
 * An element with every digit that the daemon sent.
 * @param {Scalar} value
 * @param {string} dtype
 */
export function element(value, dtype) {
  const text = Object.is(value, -0) ? "-0" : String(value);
  return dtype.startsWith("float") && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

/** @param {string} timestamp */
export function moment(timestamp) {
  const date = new Date(timestamp);
  const time = date.toLocaleTimeString("en-GB");
  if (date.toDateString() === new Date().toDateString()) return time;
  return `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })}, ${time}`;
}
