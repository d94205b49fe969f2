import { remove } from "../api/client.js";
import { functionPath, listFunctions } from "../api/functions.js";
import { poll } from "../api/poll.js";
import { isAdmin } from "../api/session.js";
import { confirmingButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { portType } from "../ui/format.js";
import { empty, note, page } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { listing } from "../ui/table.js";
/** @import { Port, SavedFunction } from "../api/types.js" */

/** @param {Record<string, Port>} ports */
const portList = (ports) => Object.entries(ports).map(([name, port]) => h("p", {}, `${name}: ${portType(port)}`));

/** @param {AbortSignal} signal */
export async function functionsView(signal) {
  const problems = problemSlot();
  const refresh = async () => list.show(await listFunctions());
  /** @param {SavedFunction} saved */
  const deleteButton = ({ name }) =>
    confirmingButton("Delete", name, () => problems.attempt(() => remove(functionPath(name)).then(refresh)));
  /** @type {import("../ui/table.js").Column<SavedFunction>[]} */
  const columns = [
    {
      title: "Function",
      cell: ({ name, description }) => [h("a", { href: `#/functions/${name}` }, name), note(description)],
    },
    { title: "Takes", kind: "mono", cell: ({ inputs }) => portList(inputs) },
    { title: "Gives", kind: "mono wide", cell: ({ outputs }) => portList(outputs) },
    ...(isAdmin() ? [{ title: "Actions", kind: "untitled number", cell: deleteButton }] : []),
  ];
  const list = listing("Functions", columns, () =>
    empty("No functions yet", isAdmin() && "Press Publish… in Run or Kernel to make one."),
  );
  await refresh();
  poll(refresh, signal);
  return page(
    "Functions",
    "Jobs that are saved under a name, and called with their inputs alone.",
    problems.element,
    h("div", { class: "card" }, list.element),
  );
}
