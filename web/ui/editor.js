// A textarea with see-through text. Behind it the lines in sight are drawn: numbered, coloured and marked.
import { AS_TYPED } from "./controls.js";
import { fill, h } from "./dom.js";
import { highlight } from "./highlight.js";
/** @import { Diagnostic } from "../api/types.js" */

/** In pixels, as in editor.css. */
const LINE_HEIGHT = 20;

/**
 * Types over the selection. Unlike setRangeText, this can be undone.
 * @param {string} text
 */
export const typeText = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

export class Editor {
  input = h("textarea", { wrap: "off", ...AS_TYPED });
  #lines = h("div", { class: "editor-lines", "aria-hidden": "true" });
  #code = h("pre", { class: "editor-code" });
  #marks = h("pre", { class: "editor-marks" });
  /** @type {Diagnostic[]} */
  #diagnostics = [];
  /** Where each line starts. */
  #starts = [0];
  #tokens;

  /**
   * @param {{label: string, field: string, text: string, tokens: RegExp}} options `tokens` says what to colour.
   * @param {(text: string) => void} onEdit
   */
  constructor({ label, field, text, tokens }, onEdit) {
    const input = this.input;
    const drawing = h("div", { class: "editor-window", "aria-hidden": "true" }, this.#marks, this.#code);
    this.element = h("div", { class: "editor" }, this.#lines, drawing, input);
    this.#tokens = tokens;
    input.ariaLabel = label;
    input.dataset.field = field;
    input.value = text;
    this.#findLines();
    input.addEventListener("input", () => {
      this.#findLines();
      this.mark([]); // they would sit on other text now
      onEdit(input.value);
    });
    input.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(input);
  }

  /** @param {Diagnostic[]} diagnostics */
  mark(diagnostics) {
    this.#diagnostics = diagnostics;
    this.#draw();
  }

  /** @param {Diagnostic} diagnostic */
  goTo(diagnostic) {
    const input = this.input;
    input.focus();
    input.setSelectionRange(this.#offsetOf(diagnostic), this.#offsetOf(diagnostic));
    input.scrollTop = (diagnostic.line - 1) * LINE_HEIGHT - input.clientHeight / 2;
  }

  #findLines() {
    this.#starts = [0, ...[...this.input.value.matchAll(/\n/g)].map(({ index }) => index + 1)];
    this.element.style.setProperty("--lines", String(this.#starts.length));
  }

  /** @param {Diagnostic} diagnostic */
  #offsetOf({ line, column }) {
    const lineEnd = (this.#starts[line] ?? this.input.value.length + 1) - 1;
    return Math.min((this.#starts[line - 1] ?? lineEnd) + Math.max(column - 1, 0), lineEnd);
  }

  /**
   * A line's number, and an underline for the word of its gravest message.
   * @param {number} line
   */
  #decorations(line) {
    const own = this.#diagnostics.filter((found) => found.line === line);
    const error = own.find(({ severity }) => severity.includes("error"));
    const gravest = error ?? own.find(({ severity }) => severity === "warning");
    const kind = gravest && (error ? "error" : "warning");
    const number = h("div", { class: kind }, h("span", {}, line));
    if (!gravest?.column) return { number, underline: h("div", {}, " ") };
    const [{ value }, offset] = [this.input, this.#offsetOf(gravest)];
    const [word] = /^(\w+|.)/.exec(value.slice(offset, offset + 100)) ?? [" "];
    const before = value.slice(this.#starts[line - 1], offset);
    return { number, underline: h("div", {}, before, h("mark", { class: kind }, word)) };
  }

  #draw() {
    const { value, scrollTop, scrollLeft, clientHeight } = this.input;
    const first = Math.min(Math.max(Math.floor(scrollTop / LINE_HEIGHT) - 1, 0), this.#starts.length - 1);
    const end = Math.min(first + Math.ceil(clientHeight / LINE_HEIGHT) + 2, this.#starts.length);
    const lines = Array.from({ length: end - first }, (_, index) => this.#decorations(first + index + 1));
    fill(
      this.#lines,
      lines.map(({ number }) => number),
    );
    fill(
      this.#marks,
      lines.map(({ underline }) => underline),
    );
    fill(this.#code, highlight(value, this.#tokens, this.#starts[first], this.#starts[end] ?? value.length));
    const shift = first * LINE_HEIGHT - scrollTop;
    this.#lines.style.translate = `0 ${shift}px`;
    this.#code.style.translate = this.#marks.style.translate = `${-scrollLeft}px ${shift}px`;
  }
}
