// A job's form beside its result, with examples to try and the drafts to return to.
import { button, confirmingButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, moment } from "../ui/format.js";
import { note } from "../ui/layout.js";
import { liveTable } from "../ui/table.js";
/** @import { Drafts, Kept } from "./drafts.js" */

/**
 * @template {object} D
 * @param {Drafts<D>} drafts
 * @param {(draft: D) => string} titleOf
 * @param {AbortSignal} signal
 */
function draftList(drafts, titleOf, signal) {
  /** @param {string} name */
  const withDraft = (name, /** @type {(kept: Kept<D>) => void} */ action) => () =>
    drafts
      .list()
      .filter((kept) => kept.name === name)
      .forEach(action);
  /** @type {import("../ui/table.js").Column<{name: string, title: string, edited: string, isOpen: boolean}>[]} */
  const columns = [
    { title: "Draft", kind: "mono clipped", cell: ({ title }) => title },
    { title: "Edited", kind: "number", cell: ({ edited }) => edited },
    {
      title: "Actions",
      kind: "untitled number",
      cell: ({ name, title, isOpen }) =>
        isOpen
          ? note("In the form")
          : [
              button(
                "Open",
                withDraft(name, (kept) => drafts.reopen(kept)),
                { class: "small", "aria-label": `Open ${title}` },
              ),
              " ",
              confirmingButton(
                "Delete",
                title,
                withDraft(name, (kept) => drafts.discard(kept)),
              ),
            ],
    },
  ];
  const rows = liveTable("Drafts", columns);
  const summary = h("summary");
  const list = h("details", { class: "drafts" }, summary, h("div", { class: "card" }, rows.element));
  const back = button("Back to my draft", () => drafts.previous && drafts.reopen(drafts.previous), {
    class: "small accent",
  });
  function update() {
    const all = drafts.list();
    list.hidden = !all.length;
    back.hidden = !drafts.previous;
    fill(summary, counted(all.length, "draft"));
    rows.show(
      all.map(({ name, draft, edited }) => ({
        name,
        title: titleOf(draft).slice(0, 100) || "Empty",
        edited: moment(edited),
        isOpen: name === drafts.openName,
      })),
    );
  }
  drafts.changes.watch(update, signal);
  addEventListener("storage", update, { signal });
  update();
  return { back, list };
}

/**
 * @template {object} D
 * @param {object} options
 * @param {Drafts<D>} options.drafts
 * @param {(draft: D) => string} options.titleOf
 * @param {(draft: D, signal: AbortSignal) => HTMLElement} options.formOf The signal fires when the form goes.
 * @param {import("./runner.js").Runner} options.runner
 * @param {{name: string, about: string, start: () => void}[]} options.examples
 * @param {AbortSignal} options.signal
 */
export function workbench({ drafts, titleOf, formOf, runner, examples, signal }) {
  const holder = h("div");
  const unsaved = h(
    "p",
    { class: "notice warning", hidden: true },
    "This browser will not store the draft, so closing the tab would lose it.",
  );
  let shown = new AbortController();
  function showForm() {
    shown.abort();
    shown = new AbortController();
    fill(holder, formOf(drafts.open.value, AbortSignal.any([signal, shown.signal])));
  }
  holder.addEventListener("input", () => (unsaved.hidden = drafts.save()));
  drafts.open.watch(() => {
    runner.forgetForm();
    showForm();
  }, signal);
  showForm();

  const { back, list } = draftList(drafts, titleOf, signal);
  const buttons = examples.map(({ name, about, start }) => button(name, start, { class: "small", title: about }));
  return [
    h(
      "div",
      { class: "row", role: "group", "aria-label": "Examples" },
      h("span", { class: "note" }, "Examples"),
      buttons,
      back,
    ),
    unsaved,
    h("div", { class: "workbench even" }, h("div", { class: "stack tight" }, holder, list), runner.element),
  ];
}
