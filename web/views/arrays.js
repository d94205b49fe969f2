import { arrayPath, arrays, followArrays, refreshArrays, sizeOf } from "../api/arrays.js";
import { remove } from "../api/client.js";
import { isAdmin } from "../api/session.js";
import { UploadForm } from "../forms/upload.js";
import { confirmingButton } from "../ui/controls.js";
import { announce, h } from "../ui/dom.js";
import { bytes, element, inputText } from "../ui/format.js";
import { empty, page } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { listing } from "../ui/table.js";
/** @import { StoredArray } from "../api/types.js" */

const upload = new UploadForm();

/** @param {StoredArray} array */
const headText = ({ head = [], dtype, shape }) =>
  head.map((value) => element(value, dtype)).join(", ") + (sizeOf({ shape }) > head.length ? ", …" : "");

/** @param {AbortSignal} signal */
export async function arraysView(signal) {
  const problems = problemSlot();
  /** @param {StoredArray} array */
  const deleteButton = ({ name }) =>
    confirmingButton("Delete", name, () =>
      problems.attempt(async () => {
        await remove(arrayPath(name));
        announce(`Deleted ${name}.`);
        await refreshArrays();
      }),
    );
  /** @type {import("../ui/table.js").Column<StoredArray>[]} */
  const columns = [
    {
      title: "Array",
      cell: (array) => [
        h("a", { href: `#/arrays/${array.name}` }, array.name),
        h("p", { class: "note mono" }, inputText(array)),
      ],
    },
    { title: "First elements", kind: "mono wide clipped", cell: headText },
    { title: "Size", kind: "number", cell: (array) => bytes(array.bytes) },
    ...(isAdmin() ? [{ title: "Actions", kind: "untitled number", cell: deleteButton }] : []),
  ];
  const list = listing("Stored arrays", columns, () =>
    empty("No arrays yet", isAdmin() && "Upload a file, or have a job store its result."),
  );
  await followArrays(signal);
  arrays.watch(list.show, signal);
  list.show(arrays.value);
  const listed = h("div", { class: "card" }, list.element);
  return page(
    "Arrays",
    isAdmin() &&
      "Upload data once, and use it by its name in many jobs. Arrays outlast the daemon only if it has a --data-dir.",
    problems.element,
    isAdmin() ? h("div", { class: "workbench" }, upload.shownUntil(signal), listed) : listed,
  );
}
