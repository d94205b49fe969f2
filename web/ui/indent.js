// Indenting in a textarea.
import { typeText } from "./editor.js";

const INDENT = "  ";

/**
 * @param {HTMLTextAreaElement} input
 * @param {boolean} outwards
 */
function shiftLines(input, outwards) {
  const { value, selectionStart, selectionEnd } = input;
  const start = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
  const end = Math.max(selectionEnd, start + value.slice(start).search(/[^ \t]|$/));
  const lines = value.slice(start, end);
  const shifted = outwards ? lines.replace(/^( {1,2}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (shifted === lines) return;
  input.setSelectionRange(start, end);
  typeText(shifted);
  if (selectionStart < selectionEnd) input.setSelectionRange(start, start + shifted.length);
}

/**
 * Enter keeps the line's indent, and Tab changes it. After Escape, Tab leaves the field as usual.
 * @param {HTMLTextAreaElement} input
 */
export function indentIn(input) {
  let escaped = false;
  input.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.key === "Shift") return;
    const { value, selectionStart, selectionEnd } = input;
    if (event.key === "Tab" && !escaped) {
      event.preventDefault();
      if (event.shiftKey || selectionStart < selectionEnd) shiftLines(input, event.shiftKey);
      else typeText(INDENT);
    } else if (event.key === "Enter") {
      const before = value.slice(0, selectionStart);
      const [indent] = /^[ \t]*/.exec(before.slice(before.lastIndexOf("\n") + 1)) ?? [];
      if (indent && typeText(`\n${indent}`)) event.preventDefault();
    }
    escaped = event.key === "Escape";
  });
}
