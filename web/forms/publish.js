// Saves the job on screen as a function, with some of its arguments left open as inputs.
import { storedArray } from "../api/arrays.js";
import { listFunctions, saveFunction } from "../api/functions.js";
import { Verbatim } from "../api/json.js";
import { Upload } from "../api/multipart.js";
import { invalid, problemOf } from "../api/problem.js";
import { button, checkbox, fieldRow, selectField, textField } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { note, row, section } from "../ui/layout.js";
import { noticeOf, warningsOf } from "../ui/notice.js";
import { inTab } from "../ui/storage.js";
import { checkedName, DTYPES, text } from "./choices.js";
import { namesIn } from "./expression.js";
import { dimensions, number, required } from "./numbers.js";
import { inFormWords, showAtField } from "./problems.js";
/** @import { JobFields } from "../api/jobs.js" */
/** @import { Input } from "../api/types.js" */

/**
 * The job's arguments, with the stored arrays that its expressions name: a function reaches those only so.
 * @param {JobFields} fields
 * @returns {Record<string, any>}
 */
function argumentsOf({ args = {}, expr }) {
  /** @type {object} */
  const named = typeof expr === "string" ? { "": expr } : (expr ?? {});
  const stored = [...namesIn(Object.values(named).join("\n"))].filter((name) => storedArray(name) && !(name in named));
  const own = args instanceof Verbatim ? JSON.parse(args.text) : args;
  return { ...Object.fromEntries(stored.map((name) => [name, { array: name }])), ...own };
}

/** @param {any} value An argument's data, where it may be wrapped in its role. */
const wrapperOf = (value) => ["inout", "in"].find((key) => value?.[key] !== undefined);

/**
 * A first guess at each argument that could be an input.
 * @param {JobFields} fields
 * @param {Record<string, Partial<Input>>} types As far as they are known.
 */
function portsOf(fields, types) {
  const args = argumentsOf(fields);
  const freeNames = [..."nmkpqr"].filter((name) => !(name in args));
  /** @type {number[]} An expression suits any length; equal ones get one name. */
  const lengths = [];
  /** @param {number} length */
  const nameOf = (length) =>
    freeNames[lengths.includes(length) ? lengths.indexOf(length) : lengths.push(length) - 1] ?? length;

  return Object.entries(args).flatMap(([name, given]) => {
    const value = given?.[wrapperOf(given) ?? ""] ?? given;
    const typed = value instanceof Verbatim ? value.text : undefined;
    const isNumber = typed !== undefined && !typed.startsWith("[");
    if (typed === undefined && !(value instanceof Upload || value?.generate || value?.array)) return [];
    const { dtype = isNumber ? "float64" : "float32", shape = [NaN] } = types[name] ?? storedArray(value.array) ?? {};
    const sizes = shape.map((length, axis) =>
      Number.isNaN(length) || (axis === 0 && fields.op === "eval") ? nameOf(length) : length,
    );
    const isOpen = !isNumber && !value.array;
    return [
      {
        name,
        isNumber,
        isFile: value instanceof Upload,
        isOpen,
        dtype,
        shape: sizes.join(" x "),
        min: "",
        max: "",
        default: isNumber ? typed : "",
      },
    ];
  });
}
/** @typedef {ReturnType<typeof portsOf>[number]} Port */

/** @param {Port} port */
function portFields(port) {
  const field = `args.${port.name}.input`;
  /** @param {"shape" | "min" | "max" | "default"} key */
  const setting = (key, label = String(key)) => textField(port, key, { label, field: `${field}.${key}` });
  const type = fieldRow(
    selectField(port, "dtype", DTYPES, { label: "dtype", field: `${field}.dtype` }),
    port.isNumber
      ? [setting("min", "Least"), setting("max", "Greatest"), setting("default", "Default")]
      : setting("shape", "Shape"),
  );
  type.hidden = !port.isOpen;
  const attributes = {
    role: "group",
    "aria-label": `Input ${port.name}`,
    "data-field": `args.${port.name}`,
    "data-called": port.name,
  };
  return h(
    "div",
    { class: "stack tight", ...attributes },
    checkbox(port, "isOpen", { label: port.name }, () => (type.hidden = !port.isOpen)),
    type,
  );
}

/**
 * @param {JobFields} fields
 * @param {Port[]} ports
 */
function definitionOf(fields, ports) {
  const args = argumentsOf(fields);
  for (const port of ports) {
    const field = `args.${port.name}`;
    if (port.isFile && !port.isOpen)
      throw invalid(field, "A function holds no file. Make this an input, or store it as an array first.");
    if (!port.isOpen) continue;
    const bound = (/** @type {"min" | "max" | "default"} */ key) => number(port[key] ?? "", `${field}.input.${key}`);
    const input = port.isNumber
      ? { dtype: port.dtype, min: bound("min"), max: bound("max"), default: bound("default") }
      : {
          dtype: port.dtype,
          shape: [required(dimensions(port.shape, `${field}.input.shape`), `${field}.input.shape`)].flat(),
        };
    const wrapper = wrapperOf(args[port.name]);
    args[port.name] = wrapper ? { ...args[port.name], [wrapper]: { input } } : { input };
  }
  return { ...fields, args: Object.keys(args).length ? args : undefined };
}

/**
 * @param {JobFields} fields
 * @param {Record<string, Partial<Input>>} types
 * @param {{name: string, description: string, require: string}} draft
 */
function publishDialog(fields, types, draft) {
  const ports = portsOf(fields, types);
  const status = h("div", { class: "slot stack tight", role: "status" });
  const submit = h("button", { class: "primary" }, "Publish");

  /** @param {string} [etag] */
  async function publish(etag) {
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    showAtField(form);
    try {
      const name = checkedName(draft.name);
      const require = draft.require.split("\n").filter(text);
      const definition = {
        ...definitionOf(fields, ports),
        description: text(draft.description),
        require: require.length ? require : undefined,
      };
      const taken = etag ? undefined : (await listFunctions()).find((other) => other.name === name);
      if (taken) {
        const replace = button("Replace it", () => publish(taken.etag), { class: "small" });
        return fill(
          status,
          h(
            "div",
            { class: "notice warning stack tight", role: "alert" },
            `A function is already named ${name}.`,
            row(replace),
          ),
        );
      }
      fill(status, note("Checking and building it…"));
      const { warnings } = await saveFunction(name, definition, etag);
      fill(
        status,
        h("p", {}, "Published. ", h("a", { href: `#/functions/${name}` }, `Call ${name}`)),
        warningsOf(warnings),
      );
    } catch (error) {
      const raw = problemOf(error);
      const problem = { ...raw, detail: inFormWords(raw.detail, form, raw.field) };
      fill(status, !showAtField(form, problem) && noticeOf(problem));
    } finally {
      submit.ariaDisabled = null;
    }
  }

  const form = h(
    "form",
    { class: "card", oninput: () => fill(status) },
    section(
      null,
      h("h2", {}, "Publish as a function"),
      textField(draft, "name", { label: "Name", field: "name" }),
      textField(draft, "description", {
        label: "Description",
        field: "description",
        hint: "Every token that may call it can read this.",
      }),
    ),
    section(
      "Inputs",
      note(
        ports.length
          ? "Tick what callers give. The rest stays as it is now. In a shape, a name such as n stands for any length."
          : "It has no argument that could be one.",
      ),
      ports.map(portFields),
      textField(draft, "require", {
        label: "Conditions, one a line",
        field: "require",
        rows: 2,
        placeholder: "max(index) < len(table)",
      }),
    ),
    section(
      null,
      status,
      row(
        submit,
        button("Close", () => dialog.close()),
      ),
    ),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    publish();
  });
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": "Publish as a function", onclose: () => dialog.remove() }, form);
  return dialog;
}

/**
 * @param {string} form The name under which the tab keeps what is typed into the dialog.
 * @param {import("./runner.js").Runner} runner Its last job tells the arrays' types.
 * @param {() => Promise<Record<string, Partial<Input>>>} [declared] So may a kernel's parameters.
 * @returns {import("./jobform.js").Action}
 */
export function publishAction(form, runner, declared) {
  const draft = { name: "", description: "", require: "", ...inTab.get(`publish:${form}`) };
  return {
    label: "Publish…",
    about: "Save it as a function, which other tokens may call",
    async show(fields, holder) {
      if (fields.build_only) throw invalid("source", "Only a source that builds can be published.");
      if (fields.sweep) throw invalid("sweep", "A function is no sweep. Choose one candidate first.");
      if (fields.op !== "eval" && fields.op !== "kernel")
        throw invalid("op", "Write it as an expression to publish it.");
      const dialog = publishDialog(fields, { ...(await declared?.()), ...runner.outcome.value.job?.inputs }, draft);
      dialog.addEventListener("input", () => inTab.set(`publish:${form}`, draft));
      holder.closest("main")?.append(dialog);
      dialog.showModal();
    },
  };
}
