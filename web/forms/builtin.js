// The form of a built-in op.
import { Verbatim } from "../api/json.js";
import { checkbox, fieldRow, selectField, textField } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { disclosure, section } from "../ui/layout.js";
import { deviceField, deviceOf, dtypeField, text } from "./choices.js";
import { wholeNumber } from "./numbers.js";
import { operand, operandFields, operandOf } from "./operand.js";

const OPS = ["vector_add", "sum", "mean", "min", "max", "argmin", "argmax"];

export const blankBuiltin = () => ({
  op: "vector_add",
  a: operand({ numbers: "1, 2, 3" }),
  b: operand({ numbers: "10, 20, 30" }),
  dtype: "",
  device: "",
  local: "",
  repeat: "",
  store: "",
  verify: true,
  exact: true,
  rebuild: false,
  keep: true,
});
/** @typedef {ReturnType<typeof blankBuiltin>} BuiltinDraft */

/** @param {BuiltinDraft} draft */
export function builtinFields(draft) {
  /** @param {"a" | "b"} name */
  const array = (name) =>
    h(
      "div",
      { class: "section", role: "group", "aria-label": `Array ${name}` },
      h("h3", {}, "Array ", h("code", {}, name)),
      operandFields(draft[name], name),
    );
  const [a, b] = [array("a"), array("b")];
  const exact = checkbox(draft, "exact", "Exact sum");
  const fitToOp = () => {
    b.hidden = draft.op !== "vector_add";
    exact.hidden = draft.op !== "sum";
  };
  const op = selectField(draft, "op", OPS, { label: "Operation", field: "op" }, fitToOp);
  fitToOp();
  return [
    section(null, fieldRow(op, dtypeField(draft, "dtype"))),
    a,
    b,
    section(
      null,
      fieldRow(
        deviceField(draft),
        textField(draft, "local", { label: "Local size", field: "local", placeholder: "Tuned" }),
        textField(draft, "repeat", { label: "Repeat", field: "repeat", placeholder: "1" }),
      ),
      h("div", { class: "checks" }, checkbox(draft, "verify", "Verify and compare with the CPU"), exact),
      disclosure(
        "More",
        Boolean(draft.store) || draft.rebuild || !draft.keep,
        textField(draft, "store", { label: "Store the result as", field: "store" }),
        h(
          "div",
          { class: "checks" },
          checkbox(draft, "rebuild", "Rebuild from source"),
          checkbox(draft, "keep", "Keep the result"),
        ),
      ),
    ),
  ];
}

/** @param {BuiltinDraft} draft */
export function builtinJob(draft) {
  const adds = draft.op === "vector_add";
  const b = adds ? operandOf(draft.b, "b", true) : undefined;
  const bIsLone = b instanceof Verbatim && !b.text.startsWith("[");
  return {
    op: draft.op,
    a: operandOf(draft.a, "a", adds && !bIsLone),
    b,
    dtype: text(draft.dtype),
    device: deviceOf(draft),
    local: wholeNumber(draft.local, "local"),
    repeat: wholeNumber(draft.repeat, "repeat"),
    verify: draft.verify || undefined,
    exact: draft.op === "sum" && !draft.exact ? false : undefined,
    store: text(draft.store),
    rebuild: draft.rebuild || undefined,
    keep: draft.keep ? undefined : false,
  };
}
