// A textarea with see-through text. Behind it the lines in sight are drawn: numbered, coloured and marked.
import { AS_TYPED } from "./controls.js";
import { fill, h } from "./dom.js";
import { highlight } from "./highlight.js";
/** @import { Diagnostic } from "../api/types.js" */

/** In pixels, as in editor.css. */
const LINE_HEIGHT = 20;

export class Editor {
  #input = h("textarea", { "aria-label": "Kernel source", "data-field": "source", wrap: "off", ...AS_TYPED });
  #lines = h("div", { class: "editor-lines", "aria-hidden": "true" });
  #code = h("pre", { class: "editor-code", "aria-hidden": "true" });
  #messages = h("ul", { class: "diagnostics", "aria-label": "Compiler messages" });
  /** @type {Diagnostic[]} */
  #diagnostics = [];
  /** Where each line starts. */
  #starts = [0];

  /**
   * @param {string} source
   * @param {(source: string) => void} onEdit
   */
  constructor(source, onEdit) {
    const input = this.#input;
    const frame = h("div", { class: "editor" }, this.#lines, h("div", { class: "editor-window" }, this.#code), input);
    this.element = h("div", {}, frame, this.#messages);
    input.value = source;
    this.#findLines();
    input.addEventListener("input", () => {
      const linesBefore = this.#starts.length;
      this.#findLines();
      if (this.#starts.length !== linesBefore) this.#diagnostics = []; // the marks would sit on other lines now
      this.#draw();
      onEdit(input.value);
    });
    input.addEventListener("scroll", () => this.#draw());
    input.addEventListener("keydown", (event) => this.#keepIndent(event));
    new ResizeObserver(() => this.#draw()).observe(input);
  }

  /** @param {Diagnostic[]} diagnostics */
  mark(diagnostics) {
    this.#diagnostics = diagnostics;
    const items = diagnostics.slice(0, 20).map(({ line, column, severity, message }) => {
      const place = h("strong", {}, `Line ${line}: ${severity}`);
      const onclick = () => this.#goTo(line, column);
      return h("li", {}, h("button", { type: "button", class: severity, onclick }, place, " ", message));
    });
    fill(this.#messages, items);
    this.#draw();
  }

  #findLines() {
    this.#starts = [0, ...[...this.#input.value.matchAll(/\n/g)].map(({ index }) => index + 1)];
  }

  /**
   * @param {number} line
   * @param {number} column
   */
  #goTo(line, column) {
    const input = this.#input;
    const lineEnd = (this.#starts[line] ?? input.value.length + 1) - 1;
    const position = Math.min((this.#starts[line - 1] ?? lineEnd) + Math.max(column - 1, 0), lineEnd);
    input.focus();
    input.setSelectionRange(position, position);
    input.scrollTop = (line - 1) * LINE_HEIGHT - input.clientHeight / 2;
  }

  /** @param {KeyboardEvent} event */
  #keepIndent(event) {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
    const before = this.#input.value.slice(0, this.#input.selectionStart);
    const [indent] = /^[ \t]*/.exec(before.slice(before.lastIndexOf("\n") + 1)) ?? [];
    // Unlike setRangeText, this can be undone.
    if (indent && document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }

  /** @param {number} line */
  #lineRow(line) {
    const severities = this.#diagnostics.filter((found) => found.line === line).map(({ severity }) => severity);
    const mark = ["error", "warning"].find((kind) => severities.some((severity) => severity.includes(kind)));
    return h("div", { class: mark }, h("span", {}, line));
  }

  #draw() {
    const { value, scrollTop, scrollLeft, clientHeight } = this.#input;
    const first = Math.min(Math.max(Math.floor(scrollTop / LINE_HEIGHT) - 1, 0), this.#starts.length - 1);
    const end = Math.min(first + Math.ceil(clientHeight / LINE_HEIGHT) + 2, this.#starts.length);
    fill(
      this.#lines,
      Array.from({ length: end - first }, (_, index) => this.#lineRow(first + index + 1)),
    );
    fill(this.#code, highlight(value, this.#starts[first], this.#starts[end] ?? value.length));
    const shift = first * LINE_HEIGHT - scrollTop;
    this.#lines.style.translate = `0 ${shift}px`;
    this.#code.style.translate = `${-scrollLeft}px ${shift}px`;
  }
}
