// The form that stores a file. It replaces nothing unasked, and outlives its view, as an upload does.
import { arrayPath, refreshArrays, storedArray } from "../api/arrays.js";
import { send } from "../api/client.js";
import { stringify } from "../api/json.js";
import { hasCode, problemOf } from "../api/problem.js";
import { restarted } from "../api/session.js";
import { button, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { arrayType, inputText } from "../ui/format.js";
import { row, section } from "../ui/layout.js";
import { noticeOf, warningsOf } from "../ui/notice.js";
import { progressBar } from "../ui/progress.js";
import { pin } from "../ui/tray.js";
import { checkedName } from "./choices.js";
import { FileChoice } from "./file.js";
import { inFormWords, showAtField } from "./problems.js";
/** @import { Problem, StoredArray } from "../api/types.js" */

/** @typedef {{method: string, done: string, headers: Record<string, string>}} Way */

/** @type {Way} */
const CREATE = { method: "PUT", done: "Stored", headers: { "If-None-Match": "*" } };

/** @param {string} filename */
const nameFor = (filename) =>
  filename
    .replace(/\.\w+$/, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[._-]+/, "")
    .slice(0, 64) || "array";

/** @param {Record<string, unknown>} options */
function queryOf(options) {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return new URLSearchParams(
    given.map(([name, value]) => [name, typeof value === "string" ? value : stringify(value)]),
  );
}

export class UploadForm {
  #draft = { name: "" };
  #choice = new FileChoice();
  #name = h("div");
  #status = h("div", { class: "slot stack tight", role: "status" });
  #statusPlace = h("div", { class: "slot" });
  #submit = h("button", { class: "primary" }, "Upload");

  constructor() {
    let suggested = "";
    const file = this.#choice.fields({ label: "File to upload", field: "body", prefix: "" }, ({ name }) => {
      if (this.#draft.name === suggested || !this.#draft.name) this.#draft.name = nameFor(name);
      suggested = nameFor(name);
      this.#showName();
    });
    this.element = h(
      "form",
      { class: "card", "aria-label": "Upload an array" },
      section(
        null,
        h("h2", {}, "Upload"),
        h("div", { class: "stack tight", "data-field": "body", "data-called": "the file" }, file),
        this.#name,
      ),
      section(null, row(this.#submit), this.#statusPlace),
    );
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#store();
    });
    // A question or an answer was about the form as it stood.
    this.element.addEventListener("input", () => this.#isBusy || fill(this.#status));
    restarted.watch(() => this.#isBusy || fill(this.#status));
    addEventListener("beforeunload", (event) => this.#isBusy && event.preventDefault());
    this.#showName();
  }

  /** @param {AbortSignal} signal Fires when its view goes. An upload under way then stays in sight. */
  shownUntil(signal) {
    this.#statusPlace.append(this.#status);
    signal.addEventListener("abort", () => this.#isBusy && pin(this.#status));
    return this.element;
  }

  get #isBusy() {
    return Boolean(this.#submit.ariaDisabled);
  }

  #showName() {
    fill(this.#name, textField(this.#draft, "name", { label: "Name", field: "name" }));
  }

  /** @param {StoredArray} taken */
  #ask(taken) {
    const headers = { "If-Match": taken.etag ?? "*" };
    const rename = () => {
      fill(this.#status);
      this.#name.querySelector("input")?.select();
    };
    const question = h(
      "div",
      { class: "notice warning stack tight", role: "alert" },
      h("p", {}, h("strong", {}, taken.name), ` is already stored, as ${arrayType(taken)}.`),
      row(
        button("Replace it", () => this.#store({ method: "PUT", done: "Replaced", headers }), { class: "small" }),
        button(
          "Append to it",
          () => this.#store({ method: "POST", done: "Appended to", headers: { "If-Match": "*" } }),
          { class: "small" },
        ),
        button("Use another name", rename, { class: "small" }),
      ),
    );
    fill(this.#status, question);
  }

  /** @param {Problem} raw */
  #refuse(raw) {
    this.#choice.offer(raw.columns);
    const problem = { ...raw, detail: inFormWords(raw.detail, this.element, raw.field) };
    const isSeen = showAtField(this.element, problem) && this.element.isConnected;
    fill(
      this.#status,
      !isSeen && noticeOf({ ...problem, title: `${this.#choice.file?.name ?? "The file"} was not stored` }),
    );
  }

  async #store(way = CREATE) {
    if (this.#isBusy) return;
    this.#submit.ariaDisabled = "true";
    showAtField(this.element);
    const name = this.#draft.name.trim();
    try {
      const { file, options } = await this.#choice.upload("body", "");
      checkedName(name);
      await refreshArrays();
      const taken = storedArray(name);
      if (taken && way === CREATE) return this.#ask(taken);

      const stop = new AbortController();
      const progress = progressBar(() => stop.abort());
      progress.showUpload(0, file.size);
      fill(this.#status, h("strong", {}, file.name), progress.element);
      const sending = { headers: way.headers, signal: stop.signal, onProgress: progress.showUpload };
      const stored = await send(way.method, `${arrayPath(name)}?${queryOf(options)}`, file, sending);
      if (way.method === "PUT") this.#choice.offer(stored.columns);
      const link = h("a", { href: `#/arrays/${name}` }, name);
      const warnings = stored.warnings?.map((/** @type {string} */ warning) => inFormWords(warning, this.element));
      fill(this.#status, h("p", {}, `${way.done} `, link, `: ${inputText(stored)}.`), warningsOf(warnings));
      refreshArrays().catch(problemOf);
    } catch (error) {
      const detail = `Something else has changed ${name} meanwhile, so nothing was done. Upload again to be asked anew.`;
      this.#refuse(hasCode(error, "precondition_failed") ? { title: "", detail } : problemOf(error));
    } finally {
      this.#submit.ariaDisabled = null;
    }
  }
}
