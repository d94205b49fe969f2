// A job as a curl command for a POSIX shell.
import { urlOf } from "./client.js";
import { stringify } from "./json.js";
import { formParts, hasFiles } from "./multipart.js";
import { authorization } from "./session.js";

/** Linux refuses an argument of 128 KiB, and a character may take three bytes. */
const LONGEST_ARGUMENT = 40_000;
const PLAIN = /^[\w./:=@-]+$/;

/** @param {string} word */
const quoted = (word) => (PLAIN.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * curl has a quoting of its own inside -F, and reads standard input for a file named "-".
 * @param {string} name
 */
const fileReference = (name) => (/^\w[\w.-]*$/.test(name) ? `@${name}` : `@"./${name.replace(/["\\]/g, "\\$&")}"`);

/** @param {[string, string | File]} part */
function formArgument([name, value]) {
  if (value instanceof File) return `-F ${quoted(`${name}=${fileReference(value.name)}`)}`;
  // -F would cut a value at ";", and read a file for one that starts with "@" or "<".
  return `${/^[\w.-]+$/.test(value) ? "-F" : "--form-string"} ${quoted(`${name}=${value}`)}`;
}

/** @param {string} json */
const jsonArgument = (json) =>
  json.length <= LONGEST_ARGUMENT ? `-d ${quoted(json)}` : `--data-binary @- <<'JOB'\n${json}\nJOB`;

/** @param {import("./jobs.js").JobFields} fields */
export function curlCommand(fields, path = "v1/jobs") {
  const headers = Object.entries(authorization()).map(([name, value]) => `-H ${quoted(`${name}: ${value}`)}`);
  const body = hasFiles(fields) ? formParts(fields).map(formArgument) : [jsonArgument(stringify(fields))];
  return [`curl ${quoted(urlOf(path))}`, ...headers, ...body].join(" \\\n  ");
}
