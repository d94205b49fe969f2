import { svg } from "../ui/dom.js";
import { approximate, count, counted } from "../ui/format.js";
import { across, AXIS_HEIGHT, chart, roomFor, tickText, upward, xAxis, yAxis } from "./frame.js";
import { linearScale } from "./scale.js";

const HEIGHT = 190;

/**
 * @param {number[]} counts
 * @param {number[]} [edges] One more than there are counts. Without them the bins are numbered.
 */
export function histogram(counts, edges) {
  const places = edges ?? [...counts.keys(), counts.length].map((bin) => bin - 0.5);
  const nameOf = (/** @type {number} */ bin) =>
    edges
      ? edges
          .slice(bin, bin + 2)
          .map(approximate)
          .join(" to ")
      : `Bin ${bin}`;
  const tallest = Math.max(...counts, 1);
  return chart(
    `Histogram of ${counted(counts.length, "bin")}, the fullest with ${count(tallest)}.`,
    HEIGHT,
    (width) => {
      const yScale = linearScale(0, tallest, 4, { widen: true, integers: true });
      const area = { left: roomFor(yScale), right: width - 16, top: 26, bottom: HEIGHT - AXIS_HEIGHT };
      const xScale = linearScale(places[0], places[counts.length], (area.right - area.left) / 60, { integers: !edges });
      const [x, y] = [across(area, xScale), upward(area, yScale)];
      const bars = counts.map((height, bin) => {
        const span = x(places[bin + 1]) - x(places[bin]);
        const box = {
          x: x(places[bin]),
          y: y(height),
          width: span > 4 ? span - 1 : span,
          height: area.bottom - y(height),
        };
        return svg("rect", { class: "bar", ...box }, svg("title", {}, `${nameOf(bin)}: ${count(height)}`));
      });
      return [
        xAxis(area, xScale, tickText, edges ? "Value" : "Bin"),
        yAxis(area, yScale, tickText, "Count"),
        svg("g", { class: "blue" }, bars),
      ];
    },
  );
}

/**
 * One without axes, to stand in a table.
 * @param {number[]} counts
 */
export function smallHistogram(counts) {
  const tallest = Math.max(...counts, 1);
  const bars = counts.map((number, bin) => {
    const height = number && Math.max(number / tallest, 0.04);
    return svg("rect", { class: "bar", x: bin, y: 1 - height, width: 0.85, height });
  });
  const frame = { viewBox: `0 0 ${counts.length} 1`, preserveAspectRatio: "none" };
  return svg(
    "svg",
    { class: "chart spark blue", role: "img", "aria-label": `Histogram: ${counts.join(", ")}`, ...frame },
    bars,
  );
}
