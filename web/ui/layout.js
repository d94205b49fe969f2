// The pieces that views are made of.
import { fill, h } from "./dom.js";
/** @import { Content } from "./dom.js" */

/** @type {Record<string, string>} */
const TONES = {
  ready: "good",
  done: "good",
  passed: "good",
  busy: "active",
  running: "active",
  restarting: "warning",
  warning: "warning",
  "done, with a warning": "warning",
  "some candidates failed": "warning",
  "candidates disagree": "bad",
  "no right candidate": "bad",
  mismatch: "bad",
  failed: "bad",
  offline: "bad",
  error: "bad",
};

/**
 * @param {string} title
 * @param {Content} lead
 * @param {Content[]} content
 */
export const page = (title, lead, ...content) =>
  h(
    "div",
    { class: "stack" },
    h("div", { class: "page-head" }, h("h1", {}, title), lead && h("p", {}, lead)),
    ...content,
  );

/**
 * A card: a head, then sections.
 * @param {Content} title
 * @param {Content} aside
 * @param {Content[]} sections
 */
export const card = (title, aside, ...sections) =>
  h(
    "section",
    { class: "card" },
    h("div", { class: "card-head" }, h("h2", {}, title), aside && h("div", { class: "aside" }, aside)),
    ...sections,
  );

/**
 * @param {Content} title
 * @param {Content[]} content
 */
export const section = (title, ...content) => h("div", { class: "section" }, title && h("h3", {}, title), ...content);

/**
 * @param {Content} summary
 * @param {boolean} open
 * @param {Content[]} content
 */
export const disclosure = (summary, open, ...content) =>
  h("details", { open }, h("summary", {}, summary), h("div", { class: "disclosed" }, ...content));

/**
 * An element that is drawn again only when its value has changed.
 * @template T
 * @param {string} className
 * @param {(value: T) => Content} draw
 */
export function redrawn(className, draw) {
  const element = h("div", { class: className });
  let shown = "";
  /** @param {T} value */
  const show = (value) => {
    if (shown !== (shown = JSON.stringify([value]))) fill(element, draw(value));
  };
  return { element, show };
}

/** @param {Content[]} content */
export const note = (...content) => h("p", { class: "note" }, ...content);

/** @param {Content[]} content */
export const row = (...content) => h("div", { class: "row" }, ...content);

/** @param {string} state */
export const badge = (state) => h("span", { class: `badge ${TONES[state] ?? ""}` }, state);

/** @param {string} text */
export const tag = (text) => h("span", { class: "tag" }, text);

/**
 * @param {string} title
 * @param {Content[]} advice
 */
export const empty = (title, ...advice) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, ...advice));

/** @param {[string, string | false | null | undefined][]} pairs One without a value is left out. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) =>
      value ? h("div", { class: value.length > 26 && "long" }, h("dt", {}, name), h("dd", {}, value)) : null,
    ),
  );

/** @param {{label: string, value: string, remark: Content}[]} entries */
export const figures = (entries) =>
  h(
    "dl",
    { class: "figures" },
    entries.map(({ label, value, remark }) =>
      h("div", {}, h("dt", {}, label), h("dd", { class: "figure" }, value), h("dd", { class: "note" }, remark)),
    ),
  );

/**
 * Text from a compiler or a kernel. It scrolls, so the keyboard must be able to reach it.
 * @param {string} label
 * @param {string} text
 */
export function log(label, text) {
  const shown = 100_000; // laying out a megabyte of text would stall the page
  const block = h("pre", { class: "log", tabindex: 0, role: "group", "aria-label": label }, text.slice(0, shown));
  if (text.length <= shown) return block;
  const showAll = () => {
    block.textContent = text;
    block.focus();
    more.remove();
  };
  const more = row(h("button", { type: "button", class: "small", onclick: showAll }, "Show the rest"));
  return h("div", { class: "stack tight" }, block, more);
}
