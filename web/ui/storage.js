// What the browser keeps. Storage may be full or switched off; the page works without it.

/** The 1 is the version of all that is kept. */
const prefix = () => `clserve:1:${location.pathname}:`;

/**
 * @template T
 * @param {() => T} access
 * @param {T} fallback
 */
function tolerant(access, fallback) {
  try {
    return access();
  } catch {
    return fallback;
  }
}

/** @param {() => Storage} area */
const shelf = (area) => ({
  /** @type {(name: string) => any} */
  get: (name) => tolerant(() => JSON.parse(area().getItem(prefix() + name) ?? "null"), null),
  /** @type {(name: string, value: unknown) => boolean} Whether it was kept. */
  set: (name, value) => tolerant(() => (area().setItem(prefix() + name, JSON.stringify(value)), true), false),
  /** @type {(name: string) => void} */
  remove: (name) => tolerant(() => area().removeItem(prefix() + name), undefined),
  /** @type {(start: string) => string[]} */
  names: (start) =>
    tolerant(() => Object.keys(area()), [])
      .filter((key) => key.startsWith(prefix() + start))
      .map((key) => key.slice(prefix().length)),
});

/** Shared by all tabs, and lasts. */
export const inBrowser = shelf(() => localStorage);
/** One tab's own, and outlasts a reload. */
export const inTab = shelf(() => sessionStorage);
