// A list of ways to go on with the word at a textarea's caret.
import { fill, h, uniqueId } from "./dom.js";
import { typeText } from "./editor.js";

/** @typedef {{label: string, about: string, text: string}} Suggestion `text` is what it types. */
/** @typedef {{typed: string, suggestions: Suggestion[]}} Offer They would replace `typed`, which ends at the caret. */

/**
 * Tab or Enter takes the marked suggestion, the arrows mark another, and Escape closes the list.
 * @param {HTMLTextAreaElement} input
 * @param {(before: string, after: string) => Offer} suggest Gets the text on both sides of the caret.
 */
export function completion(input, suggest) {
  const list = h("ul", { class: "suggestions", role: "listbox", id: uniqueId(), "aria-label": "Suggestions" });
  /** @type {Offer} */
  let offer = { typed: "", suggestions: [] };
  let active = 0;

  /** @param {Suggestion} suggestion */
  function take({ text }) {
    input.setSelectionRange(input.selectionEnd - offer.typed.length, input.selectionEnd);
    typeText(text);
    close();
  }
  function draw() {
    const items = offer.suggestions.map((suggestion, index) => {
      /** @param {MouseEvent} event */
      const onmousedown = (event) => {
        event.preventDefault(); // which keeps the focus in the text
        take(suggestion);
      };
      return h(
        "li",
        { role: "option", id: `${list.id}-${index}`, "aria-selected": String(index === active), onmousedown },
        h("code", {}, suggestion.label),
        " ",
        h("span", { class: "note" }, suggestion.about),
      );
    });
    fill(list, items);
    list.hidden = !items.length;
    if (items.length) input.setAttribute("aria-activedescendant", items[active].id);
    else input.removeAttribute("aria-activedescendant");
  }
  function close() {
    offer = { typed: "", suggestions: [] };
    draw();
  }

  input.ariaAutoComplete = "list";
  input.setAttribute("aria-controls", list.id);
  input.addEventListener("input", () => {
    offer = suggest(input.value.slice(0, input.selectionEnd), input.value.slice(input.selectionEnd));
    active = 0;
    draw();
  });
  input.addEventListener("keydown", (event) => {
    const { length } = offer.suggestions;
    if (!length || event.isComposing) return;
    const isPlain = !event.shiftKey && !event.ctrlKey && !event.metaKey;
    const isWhole = offer.suggestions[active].text === offer.typed;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      active = (active + (event.key === "ArrowDown" ? 1 : length - 1)) % length;
      draw();
    } else if (isPlain && !isWhole && (event.key === "Tab" || event.key === "Enter")) {
      take(offer.suggestions[active]);
    } else {
      if (/^(Escape|Enter|Arrow|Home|End)/.test(event.key)) close();
      return;
    }
    event.preventDefault();
  });
  for (const type of ["blur", "click"]) input.addEventListener(type, close);
  draw();
  return list;
}
