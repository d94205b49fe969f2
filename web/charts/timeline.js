// Stages on one clock: a lane for the host and one for the device, and in each a row per stage.
import { svg } from "../ui/dom.js";
import { duration, rounded, timeUnit } from "../ui/format.js";
import { across, AXIS_HEIGHT, CHARACTER_WIDTH, chart, label, xAxis } from "./frame.js";
import { linearScale } from "./scale.js";
/** @import { Stage } from "../api/types.js" */

const ROW = 20;
const LANE_HEAD = 22;
const LANE_FOOT = 4;

/** @type {Record<string, string>} */
const COLOURS = {
  kernel: "blue",
  upload: "teal",
  download: "teal",
  generate: "violet",
  build: "amber",
  compile: "amber",
  build_check: "amber",
  run_check: "blue",
};

/** @param {Stage[]} stages */
function lanesOf(stages) {
  let top = 0;
  return Object.entries({ host: "Host", device: "Device" }).flatMap(([side, title]) => {
    const own = stages.filter(({ on = "host" }) => on === side);
    if (!own.length) return [];
    const lane = { title, stages: own, top };
    top += LANE_HEAD + own.length * ROW + LANE_FOOT;
    return [{ ...lane, bottom: top }];
  });
}

/**
 * One that runs past the axis ends in a point.
 * @param {number} left
 * @param {number} right
 * @param {number} y
 * @param {number} limit
 */
const bar = (left, right, y, limit) =>
  right > limit + 1
    ? svg("path", {
        class: "bar",
        d: `M${Math.min(left, limit - 6)} ${y - 6}H${limit - 6}l6 6l-6 6H${Math.min(left, limit - 6)}z`,
      })
    : svg("rect", { class: "bar", x: left, y: y - 6, width: Math.max(right - left, 2), height: 12, rx: 2 });

/** @param {Stage[]} stages */
export const endOf = (stages) => Math.max(0, ...stages.map((stage) => stage.start_us + stage.duration_us));

/**
 * @param {Stage[]} stages At least one.
 * @param {number} span The microseconds that the axis covers.
 * @param {string} axisTitle
 */
export function timeline(stages, span, axisTitle) {
  const lanes = lanesOf(stages);
  const bottom = lanes.at(-1)?.bottom ?? 0;
  const nameWidth = 16 + CHARACTER_WIDTH * Math.max(...stages.map(({ name }) => name.length));
  const [unit, unitSize] = timeUnit(span);
  const spoken = lanes.map(
    (lane) => `${lane.title}: ${lane.stages.map((stage) => `${stage.name} ${duration(stage.duration_us)}`).join(", ")}`,
  );

  return chart(`Timeline. ${spoken.join(". ")}.`, bottom + AXIS_HEIGHT, (width) => {
    const area = { left: nameWidth, right: width - 64, top: 0, bottom };
    const scale = linearScale(0, span / unitSize, (area.right - area.left) / 55);
    const x = (/** @type {number} */ microseconds) => across(area, scale)(microseconds / unitSize);

    /**
     * @param {Stage} stage
     * @param {number} y
     */
    const stageRow = ({ name, start_us, duration_us }, y) =>
      svg(
        "g",
        { class: COLOURS[name] ?? "grey" },
        svg("title", {}, `${name}: ${duration(duration_us)}, from ${duration(start_us)}`),
        label(8, y, name, "start", "strong"),
        bar(x(start_us), x(start_us + duration_us), y, area.right),
        label(width - 6, y, duration(duration_us), "end", "strong"),
      );

    return [
      lanes.map((lane) =>
        svg("rect", { class: "lane", y: lane.top, width, height: lane.bottom - lane.top - 2, rx: 4 }),
      ),
      xAxis(area, scale, rounded, `${axisTitle} (${unit})`),
      ...lanes.map((lane) => [
        label(8, lane.top + 12, lane.title, "start", "lane-title"),
        ...lane.stages.map((stage, index) => stageRow(stage, lane.top + LANE_HEAD + (index + 0.5) * ROW)),
      ]),
    ];
  });
}
