// An array's elements against their index.
import { svg } from "../ui/dom.js";
import { count, element } from "../ui/format.js";
import { across, AXIS_HEIGHT, CHARACTER_WIDTH, chart, label, upward, xAxis, yAxis } from "./frame.js";
import { linearScale } from "./scale.js";
/** @import { Scalar } from "../api/types.js" */

const HEIGHT = 190;
const MOST_DOTS = 64;

/** @param {number} tick */
function tickText(tick) {
  const size = Math.abs(tick);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return tick.toExponential();
  return tick.toLocaleString("en", { maximumFractionDigits: 15 });
}

/**
 * The points that can be drawn, in stretches that NaN and the infinities part.
 * @param {Scalar[]} values
 * @param {number} offset
 */
function finiteRuns(values, offset) {
  /** @type {{index: number, value: number}[][]} */
  const runs = [[]];
  values.map(Number).forEach((value, position) => {
    if (Number.isFinite(value)) runs[runs.length - 1].push({ index: offset + position, value });
    else runs.push([]);
  });
  return runs.filter((run) => run.length);
}

/**
 * @param {Scalar[]} values
 * @param {number} offset The index of the first.
 * @param {string} dtype
 * @returns {HTMLElement | null} Null if no value is finite.
 */
export function valuePlot(values, offset, dtype) {
  const runs = finiteRuns(values, offset);
  const heights = runs.flat().map(({ value }) => value);
  if (!heights.length) return null;
  const [low, high, last] = [Math.min(...heights), Math.max(...heights), offset + values.length - 1];
  const description = `Plot of elements ${count(offset)} to ${count(last)}, which lie between ${low} and ${high}.`;

  return chart(description, HEIGHT, (width) => {
    const yScale = linearScale(low, high, 4, { widen: true, integers: !dtype.startsWith("float") });
    const indexWidth = CHARACTER_WIDTH * count(last).length;
    const left = Math.max(
      12 + CHARACTER_WIDTH * Math.max(...yScale.ticks.map((tick) => tickText(tick).length)),
      indexWidth / 2,
    );
    const area = { left, right: width - 4 - indexWidth / 2, top: 26, bottom: HEIGHT - AXIS_HEIGHT };
    const xScale = linearScale(offset, last, (area.right - area.left) / (indexWidth + 40), { integers: true });
    const [x, y] = [across(area, xScale), upward(area, yScale)];
    const spot = (/** @type {{index: number, value: number}} */ { index, value }) =>
      `${x(index).toFixed(1)} ${y(value).toFixed(1)}`;

    const cursor = svg("path", { class: "axis" });
    const reading = label(width, 7, "", "end", "strong");
    const read = (/** @type {PointerEvent} */ { offsetX }) => {
      const share = Math.min(Math.max((offsetX - area.left) / (area.right - area.left), 0), 1);
      const index = offset + Math.round(share * (last - offset));
      cursor.setAttribute("d", `M${x(index)} ${area.top}V${area.bottom}`);
      reading.textContent = `[${index}] = ${element(values[index - offset], dtype)}`;
    };
    const dots = runs.filter((run) => values.length <= MOST_DOTS || run.length === 1).flat();
    return [
      xAxis(area, xScale, count, "Flat index"),
      yAxis(area, yScale, tickText, "Value"),
      cursor,
      svg("path", { class: "line thin blue", d: runs.map((run) => `M${run.map(spot).join("L")}`).join("") }),
      svg("path", { class: "dots blue", d: dots.map((dot) => `M${spot(dot)}h0`).join("") }),
      reading,
      svg("rect", { class: "sensor", width, height: HEIGHT, onpointermove: read }),
    ];
  });
}
