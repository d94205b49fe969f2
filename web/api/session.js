// The token, and whether the daemon answers.
import { recall, remember } from "../ui/storage.js";
import { Observable } from "./observable.js";

/** @type {Observable<"connecting" | "up" | "lost" | "locked">} */
export const connection = new Observable(/** @type {"connecting" | "up" | "lost" | "locked"} */ ("connecting"));

export const token = new Observable(String(recall("token") ?? ""));
token.watch((value) => remember("token", value));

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
  const [, encoded] = /#token=(.*)$/.exec(link) ?? [];
  return encoded?.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

/** Takes the token out of the address, so that it stays out of bookmarks and copied links. */
export function adoptLinkToken() {
  const given = tokenInLink(location.hash);
  if (given === undefined) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (isSendable(given)) token.set(given);
}

/** @returns {Record<string, string>} */
export const authorization = () => (token.value ? { Authorization: `Bearer ${token.value}` } : {});
