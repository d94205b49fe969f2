// Colours OpenCL C.
import { h } from "./dom.js";

const KEYWORDS =
  "(?:__)?(?:kernel|global|local|constant|private)|const|restrict|volatile|static|inline|typedef|struct|union|enum|" +
  "if|else|for|while|do|switch|case|default|break|continue|return|goto|sizeof";
const TYPES = "void|bool|size_t|(?:un)?signed|(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)?";
const TOKENS = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<literal>"(?:[^"\\\n]|\\.)*"?|\b\d[\w.]*)`,
    String.raw`(?<keyword>#\w+|\b(?:${KEYWORDS})\b)`,
    String.raw`(?<type>\b(?:${TYPES})\b)`,
  ].join("|"),
  "g",
);
const MOST_SPANS = 4000;

/**
 * The characters from `start` to `end`, as text and coloured spans.
 * @param {string} source
 * @param {number} start
 * @param {number} end
 */
export function highlight(source, start, end) {
  /** @type {(string | Node)[]} */
  const pieces = [];
  let done = start;
  for (const { 0: token, index, groups = {} } of source.slice(0, end).matchAll(TOKENS)) {
    const tokenEnd = index + token.length;
    if (tokenEnd <= start) continue;
    if (pieces.length > 2 * MOST_SPANS) break;
    const from = Math.max(index, start);
    const kind = Object.keys(groups).find((name) => groups[name]);
    pieces.push(source.slice(done, from), h("span", { class: kind }, source.slice(from, tokenEnd)));
    done = tokenEnd;
  }
  return [...pieces, source.slice(done, end)];
}
