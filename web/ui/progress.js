import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { bytes, percent } from "./format.js";

/**
 * A bar with a caption and a Cancel button.
 * @param {() => unknown} cancel
 */
export function progressBar(cancel) {
  const caption = h("span", { class: "grow" });
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  /**
   * @param {string} text
   * @param {number} [fraction]
   */
  function show(text, fraction) {
    fill(caption, text, fraction !== undefined && h("span", { class: "note" }, ` · ${percent(fraction)}`));
    if (fraction === undefined) bar.removeAttribute("value");
    else bar.value = fraction;
  }
  return {
    element: h("div", { class: "stack tight" }, h("div", { class: "row" }, caption, button("Cancel", cancel)), bar),
    show,
    /**
     * @param {number} sent
     * @param {number} total
     */
    showUpload: (sent, total) => show(`Uploading ${bytes(sent)} of ${bytes(total)}`, total ? sent / total : undefined),
  };
}
