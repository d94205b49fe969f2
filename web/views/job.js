import { get, remove } from "../api/client.js";
import { isAdmin } from "../api/session.js";
import { showJob } from "../report/live.js";
import { confirmingButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { page } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";

/**
 * @param {AbortSignal} signal
 * @param {string} id
 */
export async function jobView(signal, id) {
  const job = await get(`v1/jobs/${id}`);
  const back = isAdmin() ? "#/jobs" : "#/functions";
  const holder = h("div");
  const problems = problemSlot();
  const forget = confirmingButton("Forget", "this job", () =>
    problems.attempt(async () => {
      await remove(`v1/jobs/${id}`);
      location.hash = back;
    }),
  );
  forget.hidden = true;
  problems.attempt(async () => {
    await showJob(holder, job, signal);
    forget.hidden = false;
  });
  return page(
    "Job",
    null,
    h("div", { class: "row apart" }, h("a", { href: back }, isAdmin() ? "← All jobs" : "← Functions"), forget),
    problems.element,
    holder,
  );
}
