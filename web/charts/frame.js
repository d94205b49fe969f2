// What all charts share: a canvas that redraws at the width it is given, axes, and a legend.
import { fill, h, svg } from "../ui/dom.js";
/** @import { Content } from "../ui/dom.js" */
/** @import { Scale } from "./scale.js" */

/** @typedef {{left: number, right: number, top: number, bottom: number}} Area */

/** The room that an x axis takes below its area, and about that of one character of a label. */
export const AXIS_HEIGHT = 40;
export const CHARACTER_WIDTH = 7;

/**
 * @param {string} description What the chart shows, for those who cannot see it.
 * @param {number} height
 * @param {(width: number) => Content} draw
 */
export function chart(description, height, draw) {
  const canvas = svg("svg", { class: "chart", width: "100%", height, role: "img", "aria-label": description });
  const holder = h("div", {}, canvas);
  new ResizeObserver(([{ contentRect }]) => contentRect.width && fill(canvas, draw(contentRect.width))).observe(holder);
  return holder;
}

/**
 * @param {Area} area
 * @param {Scale} scale
 */
export const across = (area, scale) => (/** @type {number} */ value) =>
  area.left + scale.at(value) * (area.right - area.left);

/**
 * @param {Area} area
 * @param {Scale} scale
 */
export const upward = (area, scale) => (/** @type {number} */ value) =>
  area.bottom - scale.at(value) * (area.bottom - area.top);

/**
 * @param {number} x
 * @param {number} y
 * @param {string} text
 * @param {"start" | "middle" | "end"} anchor
 * @param {string} [kind]
 */
export const label = (x, y, text, anchor, kind) => svg("text", { x, y, "text-anchor": anchor, class: kind }, text);

/**
 * @param {Area} area
 * @param {Scale} scale
 * @param {(tick: number) => string} format
 * @param {string} title
 */
export function xAxis(area, scale, format, title) {
  const x = across(area, scale);
  return svg(
    "g",
    {},
    scale.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${x(tick)} ${area.top}V${area.bottom + 4}` }),
      label(x(tick), area.bottom + 14, format(tick), "middle"),
    ]),
    svg("path", { class: "axis", d: `M${area.left} ${area.bottom}H${area.right}` }),
    label((area.left + area.right) / 2, area.bottom + 32, title, "middle"),
  );
}

/**
 * @param {Area} area
 * @param {Scale} scale
 * @param {(tick: number) => string} format
 * @param {string} title
 */
export function yAxis(area, scale, format, title) {
  const y = upward(area, scale);
  return svg(
    "g",
    {},
    scale.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${area.left - 4} ${y(tick)}H${area.right}` }),
      label(area.left - 8, y(tick), format(tick), "end"),
    ]),
    label(0, 7, title, "start"),
  );
}

/** @param {[colour: string, name: string][]} entries */
export const legend = (entries) =>
  h(
    "ul",
    { class: "legend" },
    entries.map(([colour, name]) => h("li", {}, h("span", { class: `swatch ${colour}` }), name)),
  );

/**
 * A value on an axis.
 * @param {number} tick
 */
export function tickText(tick) {
  const size = Math.abs(tick);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return tick.toExponential();
  return tick.toLocaleString("en", { maximumFractionDigits: 15 });
}

/**
 * The width that such values take at the left of a chart.
 * @param {Scale} scale
 */
export const roomFor = (scale) => 12 + CHARACTER_WIDTH * Math.max(...scale.ticks.map((tick) => tickText(tick).length));
