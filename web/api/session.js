// The token, what it may do, and whether the daemon answers.
import { inBrowser } from "../ui/storage.js";
import { Observable } from "./observable.js";

/** @typedef {"admin" | "read" | "call"} Role */

export const connection = new Observable(/** @type {"connecting" | "up" | "lost" | "locked"} */ ("connecting"));
/** Null until the daemon has said. */
export const role = new Observable(/** @type {Role | null} */ (null));
export const isAdmin = () => role.value === "admin";

/** The daemon's name for its present run. */
export const instance = new Observable("");
/** When this page last saw that name change. What it holds of the daemon's is then void. */
export const restarted = new Observable(/** @type {Date | null} */ (null));

/** @param {string | null} name From any answer. */
export function noteInstance(name) {
  const before = instance.value;
  if (name) instance.set(name);
  if (before && before !== instance.value) restarted.set(new Date());
}

const keptToken = () => String(inBrowser.get("token") ?? "");
export const token = new Observable(keptToken());
/** A token on trial is in use, but replaces the kept one only once the daemon has taken it. */
let onTrial = false;

/** @param {string} given */
export function tryToken(given) {
  onTrial = true;
  token.set(given);
}

/** @param {boolean} accepted */
export function endTrial(accepted) {
  if (!onTrial) return;
  onTrial = false;
  if (accepted) inBrowser.set("token", token.value);
  else if (keptToken()) token.set(keptToken());
}

export function forgetToken() {
  inBrowser.remove("token");
  token.set("");
}

/** A token that one tab forgets locks all, and one that it gets unlocks them. */
export function shareToken() {
  addEventListener("storage", ({ key }) => {
    const concernsToken = key === null || key.endsWith(`${location.pathname}:token`);
    if (concernsToken && (!keptToken() || connection.value === "locked")) token.set(keptToken());
  });
}

/**
 * Whether a browser can put this text in a header.
 * @param {string} text
 */
export const isSendable = (text) => /^[ -~]+$/.test(text);

/**
 * The token in a dashboard link, if it has one.
 * @param {string} link
 */
export function tokenInLink(link) {
  const [, encoded] = /(?:#|%23)token=(.*)$/.exec(link) ?? [];
  return encoded?.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

/** Takes the token out of the address, so that it stays out of bookmarks and copied links. */
export function adoptLinkToken() {
  const given = tokenInLink(location.hash);
  if (given === undefined) return;
  const view = location.hash.replace(/(#|%23)token=.*$/, "");
  history.replaceState(null, "", location.pathname + location.search + view);
  if (isSendable(given)) tryToken(given);
}

/** @returns {Record<string, string>} */
export const authorization = () => (token.value ? { Authorization: `Bearer ${token.value}` } : {});
