// The stored arrays, as the daemon last listed them.
import { get } from "./client.js";
import { Observable } from "./observable.js";
import { poll } from "./poll.js";
import { restarted } from "./session.js";
/** @import { StoredArray } from "./types.js" */

export const arrays = new Observable(/** @type {StoredArray[]} */ ([]));
restarted.watch(() => arrays.set([]));

/** @param {string} name */
export const arrayPath = (name) => `v1/arrays/${encodeURIComponent(name)}`;

/** @param {string} name */
export const storedArray = (name) => arrays.value.find((array) => array.name === name);

/** @param {{shape: number[]}} array */
export const sizeOf = ({ shape }) => shape.reduce((product, length) => product * length, 1);

export async function refreshArrays() {
  const listed = (await get("v1/arrays")).arrays;
  if (JSON.stringify(listed) !== JSON.stringify(arrays.value)) arrays.set(listed);
}

/**
 * Lists them now, and then again and again.
 * @param {AbortSignal} signal Ends that.
 */
export function followArrays(signal) {
  poll(refreshArrays, signal);
  return refreshArrays();
}
