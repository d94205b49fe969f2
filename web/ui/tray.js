import { button } from "./controls.js";
import { byId, h } from "./dom.js";

/**
 * Keeps an element in sight over every view, until it is dismissed or put elsewhere.
 * @param {HTMLElement} element
 */
export function pin(element) {
  const item = h("div", { class: "pinned card" }, h("div", { class: "grow" }, element));
  item.append(button("Dismiss", () => item.remove(), { class: "small quiet" }));
  byId("tray").append(item);
}
