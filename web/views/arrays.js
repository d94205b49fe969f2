import { get, remove, send } from "../api/client.js";
import { stringify } from "../api/json.js";
import { poll } from "../api/poll.js";
import { Failure, invalid } from "../api/problem.js";
import { blankReading, readingFields, readingOf } from "../forms/reading.js";
import { arrayContent } from "../report/array.js";
import { confirmingButton, textField } from "../ui/controls.js";
import { announce, fill, h } from "../ui/dom.js";
import { dropzone } from "../ui/dropzone.js";
import { arrayType, bytes, element } from "../ui/format.js";
import { card, empty, note, page, row, section } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { progressBar } from "../ui/progress.js";
import { listing } from "../ui/table.js";
/** @import { StoredArray } from "../api/types.js" */

/** @returns {Promise<StoredArray[]>} */
const listArrays = async () => (await get("v1/arrays")).arrays;

/** @param {string} name */
const pathOf = (name) => `v1/arrays/${encodeURIComponent(name)}`;

/** @param {string} filename */
const nameFor = (filename) =>
  filename
    .replace(/\.\w+$/, "")
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[.-]+/, "")
    .slice(0, 64);

/** @param {import("../forms/reading.js").Reading} reading */
function queryOf(reading) {
  const given = Object.entries(readingOf(reading, "")).filter(([, value]) => value !== undefined);
  return new URLSearchParams(
    given.map(([name, value]) => [name, typeof value === "string" ? value : stringify(value)]),
  );
}

/** @param {() => Promise<void>} onStored */
function uploadForm(onStored) {
  const draft = { name: "", reading: blankReading() };
  /** @type {File | undefined} */
  let file;
  const nameHolder = h("div");
  const showName = () =>
    fill(nameHolder, textField(draft, "name", { label: "Name", hint: "An array of the same name is replaced." }));
  const status = h("div", { class: "slot" });
  const problems = problemSlot();
  const submit = h("button", { class: "primary" }, "Upload");

  /** @param {File} chosen */
  function choose(chosen) {
    if (draft.name === nameFor(file?.name ?? "") || !draft.name) draft.name = nameFor(chosen.name);
    file = chosen;
    showName();
  }
  async function upload() {
    const name = draft.name.trim();
    if (!file) throw invalid("", "Choose a file to upload.");
    if (!/[^.]/.test(name)) throw invalid("", "Give the array a name.");
    const stop = new AbortController();
    const progress = progressBar(() => stop.abort());
    const path = `${pathOf(name)}?${queryOf(draft.reading)}`;
    progress.showUpload(0, file.size);
    fill(status, progress.element);
    submit.ariaDisabled = "true";
    try {
      const stored = await send("PUT", path, file, { signal: stop.signal, onProgress: progress.showUpload });
      const text = `Stored ${stored.name} as ${arrayType(stored)}.`;
      fill(status, note(text));
      announce(text);
    } finally {
      progress.element.remove();
      submit.ariaDisabled = null;
    }
    await onStored();
  }
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    if (!submit.ariaDisabled) problems.attempt(upload);
  };

  showName();
  return h(
    "form",
    { class: "card", "aria-label": "Upload an array", onsubmit },
    section(
      null,
      h("h2", {}, "Upload"),
      dropzone({ label: "File to upload", onFile: choose }),
      nameHolder,
      readingFields(draft.reading, ""),
    ),
    section(null, row(submit), status, problems.element),
  );
}

/** @param {StoredArray} array */
const headText = ({ head = [], dtype, shape }) =>
  head.map((value) => element(value, dtype)).join(", ") +
  (shape.reduce((product, size) => product * size, 1) > head.length ? ", …" : "");

/** @param {AbortSignal} signal */
export async function arraysView(signal) {
  const problems = problemSlot();
  const refresh = async () => arrays.show(await listArrays());
  /** @param {StoredArray} array */
  const deleteButton = ({ name }) =>
    confirmingButton("Delete", name, () =>
      problems.attempt(async () => {
        await remove(pathOf(name));
        announce(`Deleted ${name}.`);
        await refresh();
      }),
    );
  /** @type {import("../ui/table.js").Column<StoredArray>[]} */
  const columns = [
    {
      title: "Array",
      cell: (array) => [
        h("a", { href: `#/arrays/${array.name}` }, array.name),
        h("p", { class: "note mono" }, arrayType(array)),
      ],
    },
    { title: "First elements", kind: "mono wide clipped", cell: headText },
    { title: "Size", kind: "number", cell: (array) => bytes(array.bytes) },
    { title: "Actions", kind: "untitled number", cell: deleteButton },
  ];
  const arrays = listing("Stored arrays", columns, () =>
    empty("No arrays yet", "Upload a file, or have a job store its result."),
  );
  await refresh();
  poll(refresh, signal);
  return page(
    "Arrays",
    "Upload data once and use it in many jobs. Arrays outlast the daemon only if it has a --data-dir.",
    problems.element,
    h("div", { class: "workbench slim" }, uploadForm(refresh), h("div", { class: "card" }, arrays.element)),
  );
}

/**
 * @param {AbortSignal} _signal
 * @param {string} name
 */
export async function arrayView(_signal, name) {
  const array = (await listArrays()).find((candidate) => candidate.name === name);
  if (!array) throw new Failure({ title: "Not found", detail: `No array is stored as “${name}”.` });
  return page(
    "Array",
    null,
    h("div", {}, h("a", { href: "#/arrays" }, "← All arrays")),
    card(
      name,
      `${arrayType(array)} · ${bytes(array.bytes)}`,
      section(null, arrayContent({ ...array, url: pathOf(name) }, name)),
    ),
  );
}
