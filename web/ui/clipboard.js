/**
 * Copies the text of an element on the page. Over plain HTTP browsers withhold the clipboard API; then the text
 * is selected and copied the old way, and if that fails too it stays selected for the user to copy.
 * @param {HTMLElement} element
 * @returns {Promise<boolean>} Whether it was copied.
 */
export async function copyText(element) {
  try {
    await navigator.clipboard.writeText(element.textContent ?? "");
    return true;
  } catch {
    getSelection()?.selectAllChildren(element);
    return document.execCommand("copy");
  }
}
