// Requests to the daemon. Paths are relative, so a proxy may serve the dashboard under any prefix.
import { parse } from "./json.js";
import { Failure, unreachable } from "./problem.js";
import { authorization, connection, noteInstance, token } from "./session.js";

const GATEWAY_STATUSES = [502, 503, 504];

/** @param {string} path */
export const urlOf = (path) => new URL(path.replace(/^\//, ""), document.baseURI).href;

/**
 * @param {number} status
 * @param {string | null} type
 * @param {string} body
 */
function failureOf(status, type, body) {
  if (type?.startsWith("application/problem+json")) return new Failure(parse(body));
  if (GATEWAY_STATUSES.includes(status)) return unreachable();
  const detail = `Something between this browser and clserve, such as a proxy, answered with status ${status}.`;
  return new Failure({ title: "Request refused", detail });
}

/**
 * Marks the connection as lost if `step` fails.
 * @template T
 * @param {Promise<T>} step
 */
async function overNetwork(step) {
  try {
    return await step;
  } catch {
    connection.set("lost");
    throw unreachable();
  }
}

/** @typedef {{method?: string, headers?: Record<string, string>, signal?: AbortSignal}} Options */

/**
 * @param {string} path
 * @param {Options} [options]
 */
async function request(path, options) {
  const headers = { ...authorization(), ...options?.headers };
  const response = await overNetwork(fetch(urlOf(path), { cache: "no-store", ...options, headers }));
  noteInstance(response.headers.get("Clserve-Instance"));
  if (response.ok) return response;
  throw failureOf(response.status, response.headers.get("Content-Type"), await overNetwork(response.text()));
}

/**
 * @param {string} path
 * @param {Options} [options]
 */
export async function get(path, options) {
  const response = await request(path, options);
  return parse(await overNetwork(response.text()));
}

/**
 * @param {string} path
 * @param {Options} [options]
 */
export const getBlob = async (path, options) => overNetwork((await request(path, options)).blob());

/** @param {string} path */
export async function remove(path) {
  await request(path, { method: "DELETE" });
}

/** @typedef {Options & {onProgress?: (sent: number, total: number) => void}} Sending */

/**
 * Sends a body and gives the JSON answer. Only XMLHttpRequest reports an upload's progress.
 * @param {string} method
 * @param {string} path
 * @param {XMLHttpRequestBodyInit} body
 * @param {Sending} [options]
 * @returns {Promise<any>}
 */
export async function send(method, path, body, { headers, signal, onProgress } = {}) {
  const xhr = new XMLHttpRequest();
  xhr.open(method, urlOf(path));
  for (const [name, value] of Object.entries({ ...authorization(), ...headers })) xhr.setRequestHeader(name, value);
  xhr.upload.addEventListener("progress", ({ loaded, total }) => onProgress?.(loaded, total));
  signal?.addEventListener("abort", () => xhr.abort());
  await new Promise((resolve) => {
    xhr.addEventListener("loadend", resolve);
    if (signal?.aborted) resolve(null);
    else xhr.send(body);
  });
  if (signal?.aborted) throw new Failure({ title: "Cancelled", detail: "The upload was stopped.", code: "cancelled" });
  if (xhr.status === 0) throw unreachable();
  noteInstance(xhr.getResponseHeader("Clserve-Instance"));
  if (xhr.status >= 300) throw failureOf(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText);
  return parse(xhr.responseText);
}

/**
 * @param {string | Blob} content An address, or the bytes.
 * @param {string} filename
 */
export function save(content, filename) {
  const href = content instanceof Blob ? URL.createObjectURL(content) : content;
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  if (content instanceof Blob) setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Saves an array as a file.
 * @param {string} path A content route.
 * @param {string} format
 * @param {string} filename
 */
export async function download(path, format, filename) {
  // A link cannot carry the Authorization header.
  if (token.value) return save(await getBlob(`${path}?format=${format}`), filename);
  // A failed link shows no reason, so ask first whether the array is still there.
  await get(`${path}?offset=0&count=0`);
  save(urlOf(`${path}?format=${format}`), filename);
}
