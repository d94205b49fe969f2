// Colours OpenCL C and expressions.
import { h } from "./dom.js";

const KEYWORDS =
  "(?:__)?(?:kernel|global|local|constant|private|read_only|write_only)|const|restrict|volatile|static|inline|typedef|" +
  "struct|union|enum|if|else|for|while|do|switch|case|default|break|continue|return|goto|sizeof";
const TYPES =
  "void|bool|(?:size|image2d|sampler)_t|(?:un)?signed|(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)?";
const LITERAL = String.raw`(?<literal>"(?:[^"\\\n]|\\.)*"?|\b\d[\w.]*)`;

/** @param {string[]} tokens Each is a group, named after its colour. */
const language = (...tokens) => new RegExp(tokens.join("|"), "g");

export const OPENCL = language(
  String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|$))`,
  LITERAL,
  String.raw`(?<keyword>#\w+|\b(?:${KEYWORDS})\b)`,
  String.raw`(?<type>\b(?:${TYPES})\b)`,
);
export const EXPRESSION = language("(?<comment>#.*)", LITERAL, String.raw`(?<keyword>\b\w+(?=\())`);

const MOST_SPANS = 4000;

/**
 * The characters from `start` to `end`, as text and coloured spans.
 * @param {string} source
 * @param {RegExp} tokens
 * @param {number} start
 * @param {number} end
 */
export function highlight(source, tokens, start, end) {
  /** @type {(string | Node)[]} */
  const pieces = [];
  let done = start;
  for (const { 0: token, index, groups = {} } of source.slice(0, end).matchAll(tokens)) {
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
