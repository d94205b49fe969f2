// JSON in which no number loses a digit to JavaScript's doubles.

/** JSON text that is sent as it stands. */
export class Verbatim {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/**
 * Like JSON.parse, but an integer that a double might round becomes a string of its digits.
 * @param {string} text
 */
export function parse(text) {
  let inString = false;
  const guarded = text.replace(/\\.|"|-?\d[\d.eE+-]{15,}/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && /^-?\d+$/.test(token) ? `"${token}"` : token;
  });
  return JSON.parse(guarded);
}

/**
 * @param {unknown} value
 * @returns {string}
 */
export function stringify(value) {
  if (value instanceof Verbatim) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${stringify(member)}`).join(",")}}`;
}
