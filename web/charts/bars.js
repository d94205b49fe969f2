// Times as horizontal bars, each under its name.
import { svg } from "../ui/dom.js";
import { duration, rounded, timeUnit } from "../ui/format.js";
import { across, AXIS_HEIGHT, CHARACTER_WIDTH, chart, label, xAxis } from "./frame.js";
import { linearScale } from "./scale.js";

const ROW = 34;

/**
 * @param {string} description
 * @param {{name: string, microseconds: number, colour: string}[]} entries At least one.
 * @param {string} axisTitle
 */
export function timeBars(description, entries, axisTitle) {
  const longest = Math.max(...entries.map((entry) => entry.microseconds));
  const [unit, unitSize] = timeUnit(longest);
  const bottom = entries.length * ROW + 6;

  return chart(description, bottom + AXIS_HEIGHT, (width) => {
    const area = { left: 4, right: width - 64, top: 0, bottom };
    const scale = linearScale(0, longest / unitSize, (area.right - area.left) / 60, { widen: true });
    const room = Math.floor(width / CHARACTER_WIDTH);
    const bars = entries.map(({ name, microseconds, colour }, index) => {
      const top = index * ROW;
      const end = across(area, scale)(microseconds / unitSize);
      return svg(
        "g",
        { class: colour },
        svg("title", {}, name),
        label(
          area.left + 4,
          top + 10,
          name.length > room ? `${name.slice(0, room - 1)}…` : name,
          "start",
          "strong halo",
        ),
        svg("rect", {
          class: "bar",
          x: area.left,
          y: top + 19,
          width: Math.max(end - area.left, 2),
          height: 11,
          rx: 2,
        }),
        label(end + 6, top + 25, duration(microseconds), "start", "halo"),
      );
    });
    return [xAxis(area, scale, rounded, `${axisTitle} (${unit})`), bars];
  });
}
