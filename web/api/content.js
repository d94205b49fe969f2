// Parts of an array. A stored one is read only in the version that the page knows.
import { refreshArrays } from "./arrays.js";
import { getBlob } from "./client.js";
import { parse } from "./json.js";
import { Failure, hasCode } from "./problem.js";
/** @import { ArrayValue, Scalar } from "./types.js" */

/** @typedef {{low: number, high: number, mean: number, gaps: number}} Tile The first three are NaN if it has only gaps. */

/**
 * @param {ArrayValue} array
 * @param {string} query
 */
async function part({ url, etag }, query) {
  try {
    return await getBlob(`${url}?${query}`, { headers: etag ? { "If-Match": etag } : {} });
  } catch (error) {
    if (!hasCode(error, "precondition_failed")) throw error;
    await refreshArrays();
    throw new Failure({ title: "The array has changed", detail: "Its new version follows." });
  }
}

/**
 * @param {ArrayValue} array
 * @param {number} offset
 * @param {number} count
 * @returns {Promise<Scalar[]>}
 */
export async function valuesOf(array, offset, count) {
  if (array.data !== undefined) return /** @type {Scalar[]} */ ([array.data].flat(32).slice(offset, offset + count));
  return parse(await (await part(array, `offset=${offset}&count=${count}`)).text()).data;
}

/**
 * The whole array in so many tiles, row by row.
 * @param {ArrayValue} array
 * @param {number[]} counts Of runs; or of rows and columns. None may be more than the array has.
 * @returns {Promise<Tile[]>}
 */
export async function outlineOf(array, ...counts) {
  const blob = await part(array, `format=raw&outline=${counts}`);
  const numbers = new Float64Array(await blob.arrayBuffer());
  return Array.from({ length: numbers.length / 4 }, (_, index) => {
    const [low, high, mean, gaps] = numbers.subarray(4 * index, 4 * index + 4);
    return { low, high, mean, gaps };
  });
}

/** @param {ArrayValue} array */
export const pictureOf = async (array) => createImageBitmap(await part(array, "format=png"));

/**
 * The first of `length` elements that the tile at `index`, of `tiles`, covers.
 * @param {number} index
 * @param {number} tiles
 * @param {number} length
 */
export const tileStart = (index, tiles, length) => Math.floor((index * length) / tiles);

/** @param {Tile[]} tiles */
export const summaryOf = (tiles) => ({
  low: tiles.reduce((least, { low }) => (low < least ? low : least), Infinity),
  high: tiles.reduce((greatest, { high }) => (high > greatest ? high : greatest), -Infinity),
  gaps: tiles.reduce((sum, { gaps }) => sum + gaps, 0),
});
