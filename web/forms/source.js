// A kernel's source and headers, with the compiler's messages at their lines.
import { button, confirmingButton, reportEdit, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { Editor } from "../ui/editor.js";
import { OPENCL } from "../ui/highlight.js";
import { indentIn } from "../ui/indent.js";
import { note, row } from "../ui/layout.js";
/** @import { Diagnostic } from "../api/types.js" */

/** @typedef {{path: string, text: string}} Header */

const MOST_MESSAGES = 20;

/**
 * @param {{label: string, field: string, text: string}} options
 * @param {(text: string) => void} onEdit
 */
function codeEditor(options, onEdit) {
  const editor = new Editor({ ...options, tokens: OPENCL }, onEdit);
  indentIn(editor.input);
  editor.input.setAttribute("aria-description", "Tab indents. To leave the editor, press Escape and then Tab.");
  return editor;
}

/** @param {Diagnostic[]} diagnostics */
function adviceOnDefines(diagnostics) {
  const names = new Set(
    diagnostics.flatMap(({ message }) => /undeclared identifier '([A-Z][A-Z\d_]+)'/.exec(message)?.[1] ?? []),
  );
  const options = [...names].map((name) => `-D${name}=…`).join(" ");
  return (
    names.size > 0 &&
    note("If the source leaves these to the build, give them under “Options”: ", h("code", {}, options))
  );
}

/** @param {{source: string, headers: Header[], options: string}} draft */
export function sourceFields(draft) {
  const main = codeEditor(
    { label: "Kernel source", field: "source", text: draft.source },
    (text) => (draft.source = text),
  );
  const messages = h("div", { class: "slot stack tight" });
  const list = h("div", { class: "slot stack tight" });
  const summary = h("summary");
  /** @type {Map<Header, Editor>} */
  const editors = new Map();

  /** @param {Header} header */
  function headerFields(header) {
    const editor = codeEditor(
      { label: "Header's text", field: "headers", text: header.text },
      (text) => (header.text = text),
    );
    editors.set(header, editor);
    const remove = confirmingButton("Remove", "this header", () =>
      setHeaders(draft.headers.filter((other) => other !== header)),
    );
    const path = textField(header, "path", { label: "Path", placeholder: "params.h" });
    return h(
      "div",
      { class: "header stack tight", role: "group", "aria-label": "Header" },
      h("div", { class: "row" }, path, remove),
      editor.element,
    );
  }
  function showHeaders() {
    editors.clear();
    fill(list, draft.headers.map(headerFields));
    fill(summary, "Headers ", h("span", { class: "set" }, draft.headers.map(({ path }) => path).join(" · ")));
  }
  /** @param {Header[]} headers */
  function setHeaders(headers) {
    draft.headers = headers;
    showHeaders();
    reportEdit(list);
  }
  showHeaders();
  const zone = dropzone({ label: "Header files", accepts: "Files for #include", many: true }, async (file) => {
    const header = { path: file.name, text: (await file.text()).replace(/\r\n?/g, "\n") };
    setHeaders([...draft.headers, header]);
  });
  const add = button("Write one", () => setHeaders([...draft.headers, { path: "", text: "" }]), { class: "small" });
  const headers = h("details", {}, summary, h("div", { class: "disclosed" }, list, zone, row(add)));

  /** @param {string} [file] */
  const editorOf = (file) => (file ? [...editors].find(([{ path }]) => path.trim() === file)?.[1] : main);
  /** @param {Diagnostic} diagnostic */
  function messageItem(diagnostic) {
    const { file, line, severity, message } = diagnostic;
    const onclick = () => {
      if (file) headers.open = true;
      editorOf(file)?.goTo(diagnostic);
    };
    const place = h("strong", {}, `${file ? `${file}, line` : "Line"} ${line}: ${severity}`);
    return h("li", {}, h("button", { type: "button", class: severity, onclick }, place, " ", message));
  }
  /** @param {Diagnostic[]} diagnostics */
  function mark(diagnostics) {
    for (const editor of [main, ...editors.values()])
      editor.mark(diagnostics.filter(({ file }) => editorOf(file) === editor));
    const items = diagnostics.slice(0, MOST_MESSAGES).map(messageItem);
    fill(
      messages,
      items.length > 0 && [
        adviceOnDefines(diagnostics),
        h("ul", { class: "diagnostics", "aria-label": "Compiler messages" }, items),
      ],
    );
  }
  const options = textField(draft, "options", { label: "Options", field: "options", placeholder: "-DTILE=4" });
  return { content: [main.element, messages, options, headers], mark };
}
