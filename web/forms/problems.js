// A problem as a form tells it: at its field, and with the form's labels in place of the API's names.
import { h, uniqueId } from "../ui/dom.js";
/** @import { Problem } from "../api/types.js" */

/** The API's ways to choose columns, which the page has as one. */
const COLUMN_FIELDS =
  /([\w.]*)column(?:, \1columns)? or \1column(?:s|_indices)\b|[\w.]*columns or [\w.]*column_indices/g;
/** A name, in quotes or with a value if it has them: `timeout`, a.rows=3. */
const NAMES = /(['`]?)([a-z_][\w.]*\w|[a-z])(?:=([^\s`]+?)(?=[.,;`]?(?:\s|$)))?\1/g;
/** These name an argument, but may as well be mended in the source or the sizes. */
const KERNEL_FAULTS = ["kernel_fault", "out_of_bounds"];

/** @param {HTMLElement} form */
const partsOf = (form) => /** @type {HTMLElement[]} */ ([...form.querySelectorAll("[data-field]")]);

/**
 * Leaves out advice on commands and routes, and an expression's column, which is marked instead.
 * @param {string} detail
 */
function forBrowsers(detail) {
  const sentences = detail
    .replace(/^(Line \d+, c|C)olumn \d+: /, "")
    .split(/(?<=\.) (?=[A-Z])/)
    .map((sentence) => sentence.replace(/[;,] with curl\b.*/s, "."));
  return sentences.filter((sentence, index) => index === 0 || !/\bcurl\b| \/v1\//.test(sentence)).join(" ");
}

/**
 * @param {HTMLElement} control
 * @param {string} value
 */
function valueText(control, value) {
  if (control.matches("[type=checkbox]")) return value === "true" ? "on" : "off";
  const option = [...control.querySelectorAll("option")].find((choice) => choice.value === value);
  return option ? `“${option.text}”` : value;
}

/**
 * @param {string} text From the daemon.
 * @param {HTMLElement} form
 * @param {string} [field] The one that it is about. Other words in single quotes are the user's own.
 */
export function inFormWords(text, form, field) {
  const parts = partsOf(form);
  return forBrowsers(text)
    .replace(COLUMN_FIELDS, form.querySelector("[aria-label=Columns] input") ? "“Columns”" : "“Column numbers”")
    .replace(NAMES, (whole, quote, name, value) => {
      const isField = quote === "'" ? name === field : quote || value || /[._]|^args$/.test(name);
      const part = isField && parts.find(({ dataset }) => dataset.field === name && (dataset.called || dataset.label));
      if (!part) return whole;
      return (part.dataset.called ?? `“${part.dataset.label}”`) + (value ? ` to ${valueText(part, value)}` : "");
    });
}

/**
 * The innermost part that has this field, or failing that, the nearest that contains it or lies within it.
 * @param {HTMLElement} form
 * @param {string} field
 */
function partFor(form, field) {
  const parts = partsOf(form).filter((part) => !part.closest("[hidden], .slot:empty"));
  for (const path = field.replaceAll("[", ".").split("."); path.length; path.pop()) {
    const part = parts.findLast(({ dataset }) => dataset.field === path.join("."));
    if (part) return part;
  }
  return parts.find(({ dataset }) => dataset.field?.startsWith(`${field}.`));
}

/**
 * Shows a problem under its field, until that is edited or the next one comes.
 * @param {HTMLElement} form
 * @param {Problem} [problem]
 * @returns {HTMLElement | undefined} The message, if the form has that field.
 */
export function showAtField(form, problem) {
  for (const old of form.querySelectorAll(".field-problem")) old.dispatchEvent(new Event("outdated"));
  const part = problem?.field ? partFor(form, problem.field) : undefined;
  if (!problem || !part) return undefined;
  const message = h("p", { class: "field-problem", role: "alert", id: uniqueId() }, problem.detail);
  const isControl = part.matches("input, select, textarea");
  const shown = new AbortController();
  const clear = () => {
    shown.abort();
    message.remove();
    for (const attribute of ["aria-invalid", "aria-errormessage"]) part.removeAttribute(attribute);
  };
  message.addEventListener("outdated", clear);
  const cause = KERNEL_FAULTS.includes(problem.code ?? "") ? form : part;
  cause.addEventListener("input", clear, { signal: shown.signal });
  if (isControl) {
    part.ariaInvalid = "true";
    part.setAttribute("aria-errormessage", message.id);
    (part.closest(".fields") ?? part.closest(".field, .check, .dropzone, .editor") ?? part).after(message);
  } else {
    part.append(message);
  }
  for (let fold = part.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  return message;
}
