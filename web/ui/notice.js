import { problemOf } from "../api/problem.js";
import { fill, h } from "./dom.js";
/** @import { Problem } from "../api/types.js" */

/** @param {Problem} problem */
export function noticeOf({ title, detail, status, code, field, opencl_error }) {
  const particulars = [code, field && `field ${field}`, opencl_error].filter(Boolean).join(" · ");
  return h(
    "div",
    { class: code === "cancelled" ? "notice" : "notice bad", role: "alert" },
    h("strong", {}, title),
    h("p", {}, detail),
    status !== undefined && h("p", { class: "note mono" }, particulars),
  );
}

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
