import { Failure } from "./problem.js";

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function untilVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/**
 * Calls `refresh` every two seconds, one call at a time, while the tab can be seen.
 * A failed request is simply tried again: the banner tells of a daemon that does not answer.
 * @param {() => Promise<unknown>} refresh
 * @param {AbortSignal} [signal] Ends the polling.
 */
export async function poll(refresh, signal) {
  for (;;) {
    await sleep(2000);
    await untilVisible();
    if (signal?.aborted) return;
    try {
      await refresh();
    } catch (error) {
      if (!(error instanceof Failure)) reportError(error);
    }
  }
}
