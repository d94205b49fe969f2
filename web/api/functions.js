// Jobs that are saved under a name.
import { get, send } from "./client.js";
import { stringify } from "./json.js";
/** @import { SavedFunction } from "./types.js" */

/** @param {string} name */
export const functionPath = (name) => `v1/functions/${encodeURIComponent(name)}`;

/** @returns {Promise<SavedFunction[]>} */
export const listFunctions = async () => (await get("v1/functions")).functions;

/**
 * @param {string} name
 * @param {object} definition
 * @param {string} [etag] Of the version that it is to replace. Without it, the name must be free.
 * @returns {Promise<SavedFunction>}
 */
export const saveFunction = (name, definition, etag) =>
  send("PUT", functionPath(name), new Blob([stringify(definition)], { type: "application/json" }), {
    headers: etag ? { "If-Match": etag } : { "If-None-Match": "*" },
  });
