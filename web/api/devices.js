// The list of devices. Asking for it again and again is also how the connection is watched.
import { get } from "./client.js";
import { Observable } from "./observable.js";
import { poll } from "./poll.js";
import { hasCode, problemOf } from "./problem.js";
import { connection, endTrial, role, token } from "./session.js";
/** @import { Device, Problem } from "./types.js" */

const PATIENCE_MS = 10_000;

/** Null for a role that may not see them. */
export const devices = new Observable(/** @type {Device[] | null} */ (null));
/** Why the last attempt failed. */
export const refusal = new Observable(/** @type {Problem | null} */ (null));

export const defaultDevice = () => devices.value?.find((device) => device.default);

/** The token whose role is known, for as long as the connection holds. */
let identified = /** @type {string | null} */ (null);

export async function refreshDevices() {
  const tokenSent = token.value;
  const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
  try {
    const isKnown = identified === tokenSent && role.value !== "call";
    const found = isKnown ? role.value : (await get("v1/access", options)).role;
    const listed = found === "call" ? null : (await get("v1/devices", options)).devices;
    if (token.value !== tokenSent) return;
    identified = tokenSent;
    endTrial(true);
    devices.set(listed);
    refusal.set(null);
    role.set(found);
    connection.set("up");
  } catch (error) {
    if (token.value !== tokenSent) return;
    identified = null;
    const isLocked = hasCode(error, "unauthorized");
    refusal.set(problemOf(error));
    if (isLocked) endTrial(false);
    if (token.value === tokenSent) connection.set(isLocked ? "locked" : "lost");
  }
}

export function watchDevices() {
  token.watch(refreshDevices);
  refreshDevices();
  poll(async () => connection.value === "locked" || refreshDevices());
}
