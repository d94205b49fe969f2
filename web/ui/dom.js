// Builds elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf Nothing, if false, null or undefined. */
/** @typedef {Leaf | readonly (Leaf | readonly (Leaf | readonly Leaf[])[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
  const leaves = content.flat(3).filter((leaf) => leaf || leaf === 0);
  element.replaceChildren(...leaves.map((leaf) => (leaf instanceof Node ? leaf : String(leaf))));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens: `onclick`.
 * @param {Content[]} content
 */
function build(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0 || value === "") element.setAttribute(name, String(value));
  }
  fill(element, ...content);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export const h = (tag, attributes = {}, ...content) => build(document.createElement(tag), attributes, content);

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export const svg = (tag, attributes = {}, ...content) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** @param {string} id One of index.html's. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let lastId = 0;
export const uniqueId = () => `id-${++lastId}`;

/**
 * Has a screen reader say something.
 * @param {string} text
 */
export const announce = (text) => fill(byId("announcer"), text);
