// One op's times by size, log-log, with the sizes from which the device wins.
import { h, svg } from "../ui/dom.js";
import { count, duration, shortCount } from "../ui/format.js";
import { across, AXIS_HEIGHT, chart, label, legend, upward, xAxis, yAxis } from "./frame.js";
import { logScale } from "./scale.js";
/** @import { Crossover, TimedSize } from "../api/types.js" */

const HEIGHT = 300;
const SERIES = /** @type {const} */ ([
  { key: "cpu_us", name: "CPU", colour: "amber" },
  { key: "kernel_us", name: "Kernel", colour: "blue" },
  { key: "end_to_end_us", name: "End to end", colour: "teal dashed" },
]);

/**
 * @param {string} op
 * @param {TimedSize[]} sizes At least one.
 * @param {Crossover} crossover
 */
export function scalingChart(op, sizes, crossover) {
  const elements = sizes.map(({ n }) => n);
  const times = sizes.flatMap((size) => SERIES.map(({ key }) => size[key])).filter((time) => time > 0);
  const marks = [
    { n: crossover.resident_n, text: "kernel wins", colour: "blue" },
    { n: crossover.end_to_end_n, text: "end to end wins", colour: "teal" },
  ];

  const plot = chart(`Log-log chart of CPU, kernel and end-to-end time of ${op} by size.`, HEIGHT, (width) => {
    const area = { left: 54, right: width - 18, top: 26, bottom: HEIGHT - AXIS_HEIGHT };
    const xScale = logScale(Math.min(...elements), Math.max(...elements), (area.right - area.left) / 42);
    const yScale = logScale(Math.min(...times), 3 * Math.max(...times), 8);
    const [x, y] = [across(area, xScale), upward(area, yScale)];

    const curves = SERIES.map(({ key, name, colour }) => {
      const points = sizes.filter((size) => size[key] > 0);
      return svg(
        "g",
        { class: colour },
        svg("polyline", { class: "line", points: points.map((size) => `${x(size.n)},${y(size[key])}`).join(" ") }),
        points.map((size) =>
          svg(
            "circle",
            { class: "point", cx: x(size.n), cy: y(size[key]), r: 2.5 },
            svg("title", {}, `${name}, ${count(size.n)} elements: ${duration(size[key])}`),
          ),
        ),
      );
    });
    const rules = marks.map(({ n, text, colour }, index) => {
      if (!n) return null;
      const onLeft = x(n) > width / 2;
      return svg(
        "g",
        { class: `crossover ${colour}` },
        svg("path", { d: `M${x(n)} ${area.top}V${area.bottom}` }),
        label(
          x(n) + (onLeft ? -6 : 6),
          area.top + 10 + index * 15,
          `${text} from ${shortCount(n)}`,
          onLeft ? "end" : "start",
          "strong halo",
        ),
      );
    });
    return [xAxis(area, xScale, shortCount, "Elements"), yAxis(area, yScale, duration, "Time"), curves, rules];
  });
  return h("div", {}, plot, legend(SERIES.map(({ colour, name }) => [colour, name])));
}
