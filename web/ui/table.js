import { fill, h } from "./dom.js";
/** @import { Content } from "./dom.js" */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: Item) => Content} cell
 * @property {string} [kind] Classes: `number` aligns right, `wide` hides on a phone, `untitled` hides the title.
 */

/**
 * A table whose `show` leaves the rows of unchanged items alone, so that a refresh keeps focus and selection.
 * @template Item
 * @param {string} label
 * @param {Column<Item>[]} columns
 */
export function liveTable(label, columns) {
  const body = h("tbody");
  const titles = columns.map(({ title, kind }) => h("th", { scope: "col", class: kind }, h("span", {}, title)));
  const grid = h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, titles)), body);
  /** @type {Map<string, HTMLElement>} */
  let rows = new Map();

  /** @param {Item} item */
  const rowOf = (item) =>
    h(
      "tr",
      {},
      columns.map(({ cell, kind }) => h("td", { class: kind }, cell(item))),
    );

  /** @param {Item[]} items */
  function show(items) {
    const before = rows;
    rows = new Map();
    for (const item of items) {
      const key = JSON.stringify(item);
      rows.set(rows.has(key) ? key + rows.size : key, (!rows.has(key) && before.get(key)) || rowOf(item));
    }
    const wanted = new Set(rows.values());
    for (const row of before.values()) if (!wanted.has(row)) row.remove();
    let next = body.firstElementChild;
    for (const row of wanted) {
      if (row === next) next = row.nextElementSibling;
      else body.insertBefore(row, next);
    }
    grid.hidden = items.length === 0;
  }

  return { element: h("div", { class: "table" }, grid), show };
}

/**
 * @template Item
 * @param {string} label
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 */
export function table(label, items, columns) {
  const { element, show } = liveTable(label, columns);
  show(items);
  return element;
}

/**
 * A live table that is replaced by `placeholder` while it has no rows.
 * @template Item
 * @param {string} label
 * @param {Column<Item>[]} columns
 * @param {() => Content} placeholder
 */
export function listing(label, columns, placeholder) {
  const rows = liveTable(label, columns);
  const vacancy = h("div", { class: "slot" });
  return {
    element: h("div", {}, rows.element, vacancy),
    /** @param {Item[]} items */
    show(items) {
      rows.show(items);
      if (items.length) fill(vacancy);
      else if (!vacancy.firstChild) fill(vacancy, placeholder());
    },
  };
}
