// A sweep, from the two fields that it is typed in.
import { Verbatim } from "../api/json.js";
import { invalid } from "../api/problem.js";
import { text } from "./choices.js";
import { dimensions } from "./numbers.js";

/** @param {string} line */
function defineOf(line) {
  const [, name, values] = /^\s*(?:-D\s*)?(\w+)\s*[=:\s]\s*([^=:\s].*)$/.exec(line) ?? [];
  if (!name) throw invalid("sweep.defines", `Write “${line.trim()}” as a name and its values: TILE = 2, 4, 8.`);
  const words = values
    .split(values.includes(",") ? "," : /\s/)
    .map((word) => word.trim())
    .filter(Boolean);
  return [name, words.map((word) => (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(word) ? new Verbatim(word) : word))];
}

/** @param {{sweepLocal: string, sweepDefines: string}} draft */
export function sweepOf({ sweepLocal, sweepDefines }) {
  const sizes = sweepLocal
    .replace(/\s*[x×]\s*/gi, "x")
    .split(/[\s,;]+/)
    .filter(Boolean);
  const defines = sweepDefines.split("\n").filter(text).map(defineOf);
  if (new Set(defines.map(([name]) => name)).size < defines.length) {
    throw invalid("sweep.defines", "A define is named on two lines. Put all of its values on one.");
  }
  if (!sizes.length && !defines.length) return undefined;
  return {
    local: sizes.length ? sizes.map((size) => dimensions(size, "sweep.local")) : undefined,
    defines: defines.length ? Object.fromEntries(defines) : undefined,
  };
}
