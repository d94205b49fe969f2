/**
 * @typedef {object} Scale
 * @property {(value: number) => number} at Where a value lies, from 0 to 1.
 * @property {number[]} ticks
 */

/**
 * The round step that cuts `span` into at most about `parts`.
 * @param {number} span
 * @param {number} parts
 */
function roundStep(span, parts) {
  const rough = span / Math.max(parts, 1);
  const decade = 10 ** Math.floor(Math.log10(rough));
  return decade * ([1, 2, 5].find((multiple) => decade * multiple >= rough) ?? 10);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} parts
 * @param {{widen?: boolean, integers?: boolean}} [options] `widen` moves the ends out to ticks.
 * @returns {Scale}
 */
export function linearScale(low, high, parts, { widen = false, integers = false } = {}) {
  // Halves keep the span of the largest doubles finite.
  const halfSpan = high / 2 - low / 2;
  if (!(halfSpan > Math.max(Math.abs(high) * 1e-13, 1e-300))) return { at: () => 0.5, ticks: [low] };
  const step = Math.max(roundStep(halfSpan, parts / 2), integers ? 1 : 0);
  const [outerLow, outerHigh] = [Math.floor(low / step) * step, Math.ceil(high / step) * step];
  if (widen && Number.isFinite(outerLow) && Number.isFinite(outerHigh)) [low, high] = [outerLow, outerHigh];
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return {
    at: (value) => (value / 2 - low / 2) / (high / 2 - low / 2),
    ticks: Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15))),
  };
}

/**
 * It starts at a power of ten, and its ticks are such powers.
 * @param {number} low Above zero.
 * @param {number} high
 * @param {number} parts
 * @returns {Scale}
 */
export function logScale(low, high, parts) {
  const first = Math.floor(Math.log10(low));
  const decades = Math.max(Math.log10(high) - first, 1);
  const stride = Math.ceil(decades / Math.max(parts, 1));
  return {
    at: (value) => (Math.log10(value) - first) / decades,
    ticks: Array.from({ length: Math.floor(decades / stride) + 1 }, (_, index) => 10 ** (first + index * stride)),
  };
}
