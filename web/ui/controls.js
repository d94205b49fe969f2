// Form controls. Each edits one member of a draft, a plain object that can be stored as JSON.
import { fill, h, uniqueId } from "./dom.js";
/** @import { Attributes, Content } from "./dom.js" */

/** @typedef {Record<string, any>} Draft */
/** @typedef {{label: string, field?: string, hint?: Content, placeholder?: string}} Labelling `field` is the API's name. */
/** @typedef {(string | [value: string, label: string])[]} Choices */

export const AS_TYPED = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };

/**
 * @param {Content} label
 * @param {() => unknown} action
 * @param {Attributes} [attributes]
 */
export const button = (label, action, attributes) =>
  h("button", { type: "button", onclick: () => action(), ...attributes }, label);

/** Longer than a double click, a double tap, or the wait before a key repeats. */
const SECOND_THOUGHTS_MS = 600;

/**
 * A button for what cannot be undone: it acts on a second, separate press.
 * @param {string} label
 * @param {string} subject Completes the label for a screen reader.
 * @param {() => unknown} action
 */
export function confirmingButton(label, subject, action) {
  const element = h("button", { type: "button", class: "small", onclick, onkeydown, onblur: () => arm(false) });
  /** @param {MouseEvent} event */
  function onclick(event) {
    if (element.ariaDisabled || event.detail > 1) return;
    const confirmed = element.classList.contains("danger");
    arm(!confirmed);
    if (confirmed) return action();
    element.ariaDisabled = "true";
    setTimeout(() => (element.ariaDisabled = null), SECOND_THOUGHTS_MS);
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  }
  /** @param {boolean} armed */
  function arm(armed) {
    element.classList.toggle("danger", armed);
    element.textContent = armed ? "Confirm" : label;
    element.ariaLabel = `${armed ? "Confirm: " : ""}${label} ${subject}`.trim();
  }
  arm(false);
  return element;
}

/**
 * Tells a form of a change that no control has told it of, such as a row that was added.
 * @param {Element} element
 */
export const reportEdit = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/**
 * @param {HTMLElement} control
 * @param {Labelling} labelling
 */
export function labelled(control, { label, field, hint }) {
  control.id = uniqueId();
  if (field) Object.assign(control.dataset, { field, label });
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("p", { class: "note", id: `${control.id}-hint` }, hint),
  );
}

/**
 * @template {Draft} D
 * @param {D} draft
 * @param {keyof D} key
 * @param {Labelling & {rows?: number}} labelling
 */
export function textField(draft, key, labelling) {
  const { rows, placeholder } = labelling;
  const input = rows ? h("textarea", { rows, placeholder, ...AS_TYPED }) : h("input", { placeholder, ...AS_TYPED });
  input.value = draft[key];
  input.addEventListener("input", () => Object.assign(draft, { [key]: input.value }));
  return labelled(input, labelling);
}

/** @param {Choices} choices */
const pairs = (choices) => choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));

/**
 * A draft whose value is no longer on offer takes the first choice, so that what is seen is what is sent.
 * @template {Draft} D
 * @param {D} draft
 * @param {keyof D} key
 * @param {Choices} choices
 * @param {Labelling} labelling
 * @param {() => void} [onChange]
 */
export function selectField(draft, key, choices, labelling, onChange) {
  const options = pairs(choices).map(([value, label]) => h("option", { value, selected: value === draft[key] }, label));
  const select = h("select", {}, options);
  const keep = () => Object.assign(draft, { [key]: select.value });
  keep();
  select.addEventListener("input", () => {
    keep();
    onChange?.();
  });
  return labelled(select, labelling);
}

/**
 * @template {Draft} D
 * @param {D} draft
 * @param {keyof D} key
 * @param {Labelling & {usual?: boolean}} labelling `usual` is its state unless the user has set it.
 * @param {() => void} [onChange]
 */
export function checkbox(draft, key, { label, field, usual }, onChange) {
  const input = h("input", { type: "checkbox", checked: usual, "data-field": field, "data-label": label });
  input.checked = Boolean(draft[key]);
  input.addEventListener("input", () => {
    Object.assign(draft, { [key]: input.checked });
    onChange?.();
  });
  return h("label", { class: "check" }, input, label);
}

/**
 * Radio buttons in one strip.
 * @template {Draft} D
 * @param {D} draft
 * @param {keyof D} key
 * @param {Choices} choices
 * @param {string} label
 * @param {() => void} onChange
 */
export function segments(draft, key, choices, label, onChange) {
  const name = uniqueId();
  const radios = pairs(choices).map(([value, text]) => {
    const oninput = () => {
      Object.assign(draft, { [key]: value });
      onChange();
    };
    return h("label", {}, h("input", { type: "radio", name, checked: draft[key] === value, oninput }), text);
  });
  return h("div", { class: "segments", role: "radiogroup", "aria-label": label }, radios);
}

/**
 * Fields side by side, as many as fit.
 * @param {Content[]} content
 */
export const fieldRow = (...content) => h("div", { class: "fields" }, ...content);

/**
 * What a control is set to, in words; empty if it is left alone.
 * @param {Element} control
 */
function settingOf(control) {
  const label = control.getAttribute("data-label");
  if (!label || control.closest("[hidden]")) return "";
  if (control instanceof HTMLSelectElement) return control.value && `${label}: ${control.selectedOptions[0].text}`;
  const { type, value, checked, defaultChecked } = /** @type {HTMLInputElement} */ (control);
  if (type === "checkbox") return checked === defaultChecked ? "" : `${label}: ${checked ? "on" : "off"}`;
  if (type === "radio") return "";
  return value.trim() && `${label}: ${value.length > 24 ? `${value.slice(0, 24)}…` : value}`;
}

/**
 * Fields that can be folded away. Folded, they still show what is set.
 * @param {string} title
 * @param {Content[]} content
 */
export function settings(title, ...content) {
  const body = h("div", { class: "disclosed" }, ...content);
  const set = h("span", { class: "set" });
  const sumUp = () => fill(set, [...body.querySelectorAll("[data-label]")].map(settingOf).filter(Boolean).join(" · "));
  sumUp();
  return h("details", { oninput: sumUp, ontoggle: sumUp }, h("summary", {}, h("span", {}, title), " ", set), body);
}
