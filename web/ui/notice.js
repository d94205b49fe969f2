import { problemOf } from "../api/problem.js";
import { fill, h } from "./dom.js";
/** @import { Problem } from "../api/types.js" */

/** @param {Problem} problem */
export function noticeOf({ title, detail, code, opencl_error }) {
  const wasAskedFor = code === "cancelled";
  return h(
    "div",
    { class: wasAskedFor ? "notice" : "notice bad", role: "alert" },
    h("strong", {}, title),
    !wasAskedFor && h("p", {}, detail),
    opencl_error && h("p", { class: "note mono" }, opencl_error),
  );
}

/** @param {string[]} [warnings] */
export const warningsOf = (warnings = []) =>
  warnings.map((warning) => h("div", { class: "notice warning" }, h("p", {}, warning)));

/** @param {unknown} error */
export const problemNotice = (error) => noticeOf(problemOf(error));

/** A place on the page that shows why the last action failed. */
export function problemSlot() {
  const element = h("div", { class: "slot" });
  return {
    element,
    /** @param {() => Promise<unknown>} action */
    async attempt(action) {
      fill(element);
      try {
        await action();
      } catch (error) {
        fill(element, problemNotice(error));
      }
    },
  };
}
