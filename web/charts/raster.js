// Arrays as pixels, with row 0 at the top.
import { summaryOf, tileStart } from "../api/content.js";
import { fill, h } from "../ui/dom.js";
import { approximate, counted, extent } from "../ui/format.js";
import { note } from "../ui/layout.js";
import { linearScale } from "./scale.js";

const MOST_HEIGHT = 400;
/** From dark to light, so that it reads in grey and without red and green. */
const RAMP = [
  [28, 20, 74],
  [44, 82, 164],
  [22, 148, 160],
  [112, 200, 104],
  [250, 236, 96],
];

/**
 * @param {number} share From 0 to 1.
 * @returns {number[]} With its opacity.
 */
function colourAt(share) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const step = Math.min(Math.floor(place), RAMP.length - 2);
  return [...RAMP[step].map((from, channel) => from + (place - step) * (RAMP[step + 1][channel] - from)), 255];
}

/**
 * @param {{width: number, height: number}} pixels
 * @param {number} ratio Of its width to its height, on the page.
 * @param {string} description
 */
function canvasOf({ width, height }, ratio, description) {
  const canvas = h("canvas", { class: "raster", width, height, role: "img", "aria-label": description });
  Object.assign(canvas.style, { aspectRatio: String(ratio), width: `min(100%, ${MOST_HEIGHT * ratio}px)` });
  canvas.classList.toggle("coarse", Math.max(width, height) <= 300);
  return { canvas, context: /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")) };
}

/** @param {ImageBitmap} bitmap */
export function picture(bitmap) {
  const { width, height } = bitmap;
  const { canvas, context } = canvasOf(bitmap, width / height, `Picture, ${width} pixels wide and ${height} high.`);
  context.drawImage(bitmap, 0, 0);
  return canvas;
}

/**
 * @param {import("../api/content.js").Tile[]} tiles
 * @param {number[]} grid How many there are, down and across.
 * @param {number[]} shape The matrix's rows and columns.
 */
export function heatMap(tiles, [height, width], [rows, columns]) {
  const { low, high, gaps } = summaryOf(tiles);
  if (gaps === rows * columns) return note("No value is finite.");
  const { at } = linearScale(low, high, 1);
  const ratio = Math.min(Math.max(columns / rows, 1 / 3), 6);
  const description = `Heat map of ${extent([rows, columns])} values, which lie between ${approximate(low)} and ${approximate(high)}.`;
  const { canvas, context } = canvasOf({ width, height }, ratio, description);
  const pixels = new ImageData(width, height);
  tiles.forEach(({ mean }, index) => Number.isFinite(mean) && pixels.data.set(colourAt(at(mean)), 4 * index));
  context.putImageData(pixels, 0, 0);

  const isThinned = tiles.length < rows * columns;
  const reading = h("span", { class: "note mono grow right" });
  canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const down = Math.min(Math.max(Math.floor((offsetY / canvas.clientHeight) * height), 0), height - 1);
    const along = Math.min(Math.max(Math.floor((offsetX / canvas.clientWidth) * width), 0), width - 1);
    const { mean } = tiles[down * width + along];
    const place = `[${tileStart(down, height, rows)}, ${tileStart(along, width, columns)}]`;
    fill(reading, isThinned && "near ", place, " ", Number.isFinite(mean) ? approximate(mean) : "gap");
  });
  const ramp = h("span", { class: "ramp" });
  ramp.style.backgroundImage = `linear-gradient(to right, ${RAMP.map((colour) => `rgb(${colour})`)})`;
  return [
    canvas,
    h(
      "div",
      { class: "row" },
      h("span", { class: "scale note" }, h("span", {}, approximate(low)), ramp, h("span", {}, approximate(high))),
      reading,
    ),
    note(
      isThinned && "Each pixel is the mean of several values. ",
      gaps > 0 && `${counted(gaps, "gap")}: NaN or infinite. A pixel of only gaps is clear.`,
    ),
  ];
}
