// Finds kernels and their parameters in OpenCL C, well enough to lay out a form. The compiler has the last word.

/** @typedef {{name: string, type: string, kind: "buffer" | "local" | "value", readOnly: boolean}} Parameter */
/** @typedef {{name: string, parameters: Parameter[]}} Signature */

const COMMENTS_AND_STRINGS = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?/g;
const ATTRIBUTES = /__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)/g;
const DEFINITIONS = /\b(?:(?:__)?kernel\s+void|void\s+(?:__)?kernel)\s+(\w+)\s*\(([^(){};]*)\)\s*\{/g;

/**
 * @param {string} declaration
 * @returns {Parameter[]} Empty for `void`.
 */
function parameterOf(declaration) {
  /** @type {string[]} */
  const words = declaration.replace(/\[.*/s, "").match(/\w+|\*/g) ?? [];
  const name = words.pop();
  if (!name || !words.length) return [];
  if (declaration.includes("[")) words.push("*");
  const pointee = words.includes("*")
    ? words.slice(0, words.indexOf("*")).map((word) => word.replace(/^__/, ""))
    : null;
  return [
    {
      name,
      type: words.join(" ").replaceAll(" *", "*"),
      kind: pointee ? (pointee.includes("local") ? "local" : "buffer") : "value",
      readOnly: Boolean(pointee?.some((word) => word === "const" || word === "constant")),
    },
  ];
}

/**
 * @param {string} source
 * @returns {Signature[]}
 */
export function signaturesOf(source) {
  const code = source.replace(COMMENTS_AND_STRINGS, " ").replace(ATTRIBUTES, " ");
  return [...code.matchAll(DEFINITIONS)].map(([, name, list]) => ({
    name,
    parameters: list.split(",").flatMap(parameterOf),
  }));
}
