// The doctor's findings. Asking for them starts every device, so they are fetched unasked only if something looks wrong.
import { get } from "../api/client.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { badge, card, note, section } from "../ui/layout.js";
import { problemNotice } from "../ui/notice.js";
/** @import { Finding } from "../api/types.js" */

const LEVELS = ["error", "warning", "info"];

/** @param {Finding} finding */
const findingItem = ({ level, message, fix }) =>
  h(
    "li",
    {},
    h("div", {}, badge(level)),
    h("div", {}, h("p", {}, message), fix && h("p", { class: "fix" }, h("strong", {}, "Fix: "), fix)),
  );

/**
 * `urgent` belongs above the devices and `calm` below them; the findings go in one of the two.
 */
export function doctorPanels() {
  const urgent = h("div", { class: "slot" });
  const calm = h("div", { class: "slot" });
  const body = section(
    null,
    note("It starts every device, runs a kernel on each, and looks for drivers that are missing or broken."),
  );
  const panel = card("Doctor", button("Check the set-up", consult, { class: "small" }), body);
  fill(calm, panel);

  async function consult() {
    if (panel.ariaBusy) return;
    panel.ariaBusy = "true";
    fill(body, note("Checking…"));
    try {
      /** @type {{ok: boolean, findings: Finding[]}} */
      const { ok, findings } = await get("v1/doctor");
      findings.sort((left, right) => LEVELS.indexOf(left.level) - LEVELS.indexOf(right.level));
      fill(body, h("ul", { class: "findings" }, findings.map(findingItem)));
      const place = ok && findings.every(({ level }) => level === "info") ? calm : urgent;
      if (!place.contains(panel)) place.append(panel);
    } catch (error) {
      fill(body, problemNotice(error));
    }
    panel.ariaBusy = null;
  }
  return { urgent, calm, consult };
}
