import { get, remove } from "../api/client.js";
import { poll } from "../api/poll.js";
import { confirmingButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, counted, duration } from "../ui/format.js";
import { card, empty, page, tag } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { listing } from "../ui/table.js";
/** @import { Program } from "../api/types.js" */

/**
 * To learn a typedef or a struct, the daemon builds the user's source again with such a kernel added.
 * @param {string} kernel
 */
const isProbe = (kernel) => kernel.startsWith("clserve_");

/** @type {import("../ui/table.js").Column<Program>[]} */
const COLUMNS = [
  {
    title: "Kernels",
    cell: ({ id, kernels, built_in, options }) => [
      h("span", { class: "mono" }, kernels.filter((name) => !isProbe(name)).join(", ")),
      " ",
      !built_in && tag(kernels.some(isProbe) ? "clserve's probe of its types" : "yours"),
      h("span", { class: "note mono", title: "It changes with the source and the options." }, ` ${id.slice(0, 8)}`),
      options &&
        h(
          "p",
          { class: "note mono words" },
          options.split(" ").map((option) => h("span", {}, option, " ")),
        ),
    ],
  },
  { title: "Device", kind: "number wide", cell: ({ device }) => device },
  { title: "Came from", kind: "whole wide", cell: ({ origin }) => (origin === "built" ? "source" : origin) },
  { title: "Build", kind: "number", cell: ({ build_us }) => duration(build_us) },
  { title: "Hits", kind: "number", cell: ({ hits }) => count(hits) },
];

/** @param {AbortSignal} signal */
export async function programsView(signal) {
  const summary = h("span");
  const problems = problemSlot();
  const cache = listing("Cached programs", COLUMNS, () =>
    empty("No programs in memory", "The first job of each kind builds one, or loads it from disk."),
  );
  async function refresh() {
    /** @type {{programs: Program[]}} */
    const { programs } = await get("v1/programs");
    cache.show(programs);
    fill(
      summary,
      `${counted(programs.length, "program")}, ${counted(
        programs.reduce((sum, { hits }) => sum + hits, 0),
        "hit",
      )}`,
    );
  }
  const clear = confirmingButton("Empty the cache", "", () =>
    problems.attempt(() => remove("v1/programs").then(refresh)),
  );
  await refresh();
  poll(refresh, signal);
  return page(
    "Programs",
    "A program is built once, then kept in memory and on disk. Each hit is a build that a job did not wait for.",
    problems.element,
    card(summary, clear, cache.element),
  );
}
