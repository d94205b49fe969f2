// A whole vector against its index. Where a tile stands for many elements, it is a band from their least to their greatest.
import { summaryOf, tileStart } from "../api/content.js";
import { h, svg } from "../ui/dom.js";
import { approximate, count, counted } from "../ui/format.js";
import { note } from "../ui/layout.js";
import {
  across,
  AXIS_HEIGHT,
  CHARACTER_WIDTH,
  chart,
  label,
  legend,
  roomFor,
  tickText,
  upward,
  xAxis,
  yAxis,
} from "./frame.js";
import { linearScale } from "./scale.js";
/** @import { Tile } from "../api/content.js" */

const HEIGHT = 190;
const MOST_DOTS = 64;

/**
 * The stretches that tiles of only gaps part.
 * @template {Tile} T
 * @param {T[]} tiles
 */
function finiteRuns(tiles) {
  /** @type {T[][]} */
  const runs = [[]];
  for (const tile of tiles) {
    if (Number.isFinite(tile.low)) runs[runs.length - 1].push(tile);
    else runs.push([]);
  }
  return runs.filter((run) => run.length);
}

/**
 * @param {Tile[]} outline
 * @param {{length: number, dtype: string, axis: string}} of The vector, and what its index is called.
 */
export function valuePlot(outline, { length, dtype, axis }) {
  const { low, high, gaps } = summaryOf(outline);
  if (gaps === length) return note("No value is finite.");
  const tiles = outline.map((tile, index) => {
    const [first, end] = [tileStart(index, outline.length, length), tileStart(index + 1, outline.length, length)];
    return { ...tile, first, last: end - 1, middle: (first + end - 1) / 2 };
  });
  const runs = finiteRuns(tiles);
  const description = `Plot of all ${counted(length, "value")}, which lie between ${approximate(low)} and ${approximate(high)}.`;

  const plot = chart(description, HEIGHT, (width) => {
    const yScale = linearScale(low, high, 4, { widen: true, integers: !dtype.startsWith("float") });
    const indexWidth = CHARACTER_WIDTH * count(length - 1).length;
    const area = { left: roomFor(yScale), right: width - 4 - indexWidth / 2, top: 26, bottom: HEIGHT - AXIS_HEIGHT };
    const xScale = linearScale(0, length - 1, (area.right - area.left) / (indexWidth + 40), { integers: true });
    const [x, y] = [across(area, xScale), upward(area, yScale)];
    /** @param {"low" | "high"} edge */
    const spot = (edge) => (/** @type {(typeof tiles)[number]} */ tile) =>
      `${x(tile.middle).toFixed(1)} ${y(tile[edge]).toFixed(1)}`;
    const bands = runs.map((run) => `M${[...run.map(spot("high")), ...run.map(spot("low")).reverse()].join("L")}Z`);
    const dots = runs.filter((run) => length <= MOST_DOTS || run.length === 1).flat();
    const holes = tiles
      .filter((tile) => tile.gaps)
      .map(({ first, last }) => {
        const [from, to] = [Math.max(x(first - 0.5), area.left), Math.min(x(last + 0.5), area.right)];
        return `M${from - 0.5} ${area.top}H${to + 0.5}V${area.bottom}H${from - 0.5}Z`;
      });

    const cursor = svg("path", { class: "axis" });
    const reading = label(width, 7, "", "end", "strong");
    const read = (/** @type {PointerEvent} */ { offsetX }) => {
      const share = Math.min(Math.max((offsetX - area.left) / (area.right - area.left), 0), 1);
      const tile = tiles[Math.round(share * (tiles.length - 1))];
      const values = [...new Set([tile.low, tile.high].map(approximate))].join(" to ");
      cursor.setAttribute("d", `M${x(tile.middle)} ${area.top}V${area.bottom}`);
      reading.textContent = `[${tile.first}${tile.last > tile.first ? `:${tile.last + 1}` : ""}] ${Number.isFinite(tile.low) ? values : "gap"}`;
    };
    return [
      svg("path", { class: "gaps amber", d: holes.join("") }),
      xAxis(area, xScale, count, axis),
      yAxis(area, yScale, tickText, "Value"),
      cursor,
      svg("path", { class: "band blue", d: bands.join("") }),
      svg("path", { class: "dots blue", d: dots.map((dot) => `M${spot("high")(dot)}h0`).join("") }),
      reading,
      svg("rect", { class: "sensor", width, height: HEIGHT, onpointermove: read }),
    ];
  });
  return h("div", {}, plot, gaps > 0 && legend([["amber block", `${counted(gaps, "gap")}: NaN or infinite`]]));
}
