// What the browser keeps between visits. Storage may be full or switched off; the page works without it.

/** @param {string} name */
const keyOf = (name) => `clserve:1:${location.pathname}:${name}`;

/** @param {string} name */
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(keyOf(name)) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {boolean} Whether it was kept.
 */
export function remember(name, value) {
  try {
    localStorage.setItem(keyOf(name), JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
