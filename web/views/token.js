import { refreshDevices, refusal } from "../api/devices.js";
import { isSendable, token, tokenInLink, tryToken } from "../api/session.js";
import { AS_TYPED, labelled } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { row, section } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";

/** @param {AbortSignal} signal */
export function tokenView(signal) {
  const input = h("input", { type: "password", required: true, ...AS_TYPED });
  const problem = h("div", { class: "slot" });
  const showRefusal = () => fill(problem, token.value && refusal.value && noticeOf(refusal.value));
  refusal.watch(showRefusal, signal);
  showRefusal();

  /** @param {Event} event */
  function unlock(event) {
    event.preventDefault();
    const given = (tokenInLink(input.value) ?? input.value).trim();
    if (!isSendable(given)) {
      fill(
        problem,
        noticeOf({ title: "Not a token", detail: "A token has only ASCII letters, digits and punctuation." }),
      );
    } else {
      const isSame = given === token.value;
      tryToken(given);
      if (isSame) refreshDevices();
    }
  }

  const hint = "Paste it, or the whole link from the daemon's log. This browser will remember it.";
  return h(
    "form",
    { class: "card narrow", onsubmit: unlock },
    section(
      null,
      h("h1", {}, "This daemon needs its token"),
      labelled(input, { label: "Token", hint }),
      problem,
      row(h("button", { class: "primary" }, "Unlock")),
    ),
  );
}
