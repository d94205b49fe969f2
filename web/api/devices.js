// The list of devices. Asking for it again and again is also how the connection is watched.
import { get } from "./client.js";
import { Observable } from "./observable.js";
import { poll } from "./poll.js";
import { hasCode, problemOf } from "./problem.js";
import { connection, token } from "./session.js";
/** @import { Device, Problem } from "./types.js" */

const PATIENCE_MS = 10_000;

export const devices = new Observable(/** @type {Device[] | null} */ (null));
/** Why the last attempt failed. */
export const refusal = new Observable(/** @type {Problem | null} */ (null));

export const defaultDevice = () => devices.value?.find((device) => device.default);

export async function refreshDevices() {
  const tokenSent = token.value;
  try {
    devices.set((await get("v1/devices", { signal: AbortSignal.timeout(PATIENCE_MS) })).devices);
    if (token.value !== tokenSent) return;
    refusal.set(null);
    connection.set("up");
  } catch (error) {
    if (token.value !== tokenSent) return;
    refusal.set(problemOf(error));
    connection.set(hasCode(error, "unauthorized") ? "locked" : "lost");
  }
}

export function watchDevices() {
  token.watch(refreshDevices);
  refreshDevices();
  poll(async () => connection.value === "locked" || refreshDevices());
}
