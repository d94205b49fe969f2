// A function's call as a script for clserve's Python client.
import { urlOf } from "./client.js";
import { Verbatim } from "./json.js";
import { hasFiles, Upload } from "./multipart.js";
import { token } from "./session.js";

/**
 * @param {unknown} value
 * @returns {string}
 */
function literal(value) {
  if (value instanceof Verbatim) return value.text.replace(/"(NaN|-?Infinity)"/g, 'float("$1")').replaceAll(",", ", ");
  if (value instanceof Upload) {
    const path = `Path(${JSON.stringify(value.file.name)})`;
    const options = members(value.options);
    return options.length ? `{"data": ${path}, ${options.join(", ")}}` : path;
  }
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return value && typeof value === "object" ? `{${members(value).join(", ")}}` : JSON.stringify(value);
}

/** @param {object} object */
const members = (object) =>
  Object.entries(object).flatMap(([key, value]) =>
    value === undefined ? [] : `${JSON.stringify(key)}: ${literal(value)}`,
  );

/**
 * @param {string} name
 * @param {import("./jobs.js").JobFields} inputs They go as a dict, since one may be named `in` or `lambda`.
 */
export const pythonCall = (name, inputs) =>
  [
    ...(hasFiles(inputs) ? ["from pathlib import Path"] : []),
    "import clserve",
    "",
    `gpu = clserve.connect(${literal(urlOf(""))}${token.value && `, token=${literal(token.value)}`})`,
    `inputs = ${literal(inputs)}`,
    `print(gpu.functions[${literal(name)}](**inputs))`,
  ].join("\n");
