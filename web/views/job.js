import { get, remove } from "../api/client.js";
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
  const holder = h("div");
  const problems = problemSlot();
  const forget = confirmingButton("Forget", "this job", () =>
    problems.attempt(async () => {
      await remove(`v1/jobs/${id}`);
      location.hash = "#/jobs";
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
    h("div", { class: "row apart" }, h("a", { href: "#/jobs" }, "← All jobs"), forget),
    problems.element,
    holder,
  );
}
