import { fill, h } from "./dom.js";

/**
 * Copies the text of an element on the page. Over plain HTTP browsers withhold the clipboard API; then the text
 * is selected and copied the old way, and if that fails too it stays selected for the user to copy.
 * @param {HTMLElement} element
 * @returns {Promise<boolean>} Whether it was copied.
 */
async function copyText(element) {
  try {
    await navigator.clipboard.writeText(element.textContent ?? "");
    return true;
  } catch {
    getSelection()?.selectAllChildren(element);
    return document.execCommand("copy");
  }
}

/**
 * Shows text in `holder`, and copies it.
 * @param {HTMLElement} holder
 * @param {string} label
 * @param {string} text
 * @param {import("./dom.js").Content[]} remarks
 */
export async function showAndCopy(holder, label, text, ...remarks) {
  const block = h("pre", { class: "log", tabindex: 0, role: "group", "aria-label": label }, text);
  const status = h("p", { class: "note", role: "status" });
  fill(holder, block, status);
  const copied = await copyText(block);
  fill(status, copied ? "Copied." : "The browser would not copy it. It is selected: copy it from here.", ...remarks);
}
