// Shows the view that the address's fragment names.
import { adoptLinkToken, connection, restarted, role } from "./api/session.js";
import { byId, fill, h } from "./ui/dom.js";
import { page } from "./ui/layout.js";
import { problemNotice } from "./ui/notice.js";
import { arrayView } from "./views/array.js";
import { arraysView } from "./views/arrays.js";
import { benchmarkView } from "./views/benchmark.js";
import { compareView } from "./views/compare.js";
import { devicesView } from "./views/devices.js";
import { functionView } from "./views/function.js";
import { functionsView } from "./views/functions.js";
import { jobView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { kernelView } from "./views/kernel.js";
import { programsView } from "./views/programs.js";
import { runView } from "./views/run.js";
import { tokenView } from "./views/token.js";

/** @typedef {(signal: AbortSignal, ...names: string[]) => Node | Promise<Node>} View The signal fires on leaving it. */

/** @type {{tab: string, label: string, views: View[]}[]} A tab's views go by how many names follow it in the path. */
const TABS = [
  { tab: "devices", label: "Devices", views: [devicesView] },
  { tab: "run", label: "Run", views: [runView] },
  { tab: "kernel", label: "Kernel", views: [kernelView] },
  { tab: "benchmark", label: "Benchmark", views: [benchmarkView] },
  { tab: "jobs", label: "Jobs", views: [jobsView, jobView, compareView] },
  { tab: "arrays", label: "Arrays", views: [arraysView, arrayView] },
  { tab: "functions", label: "Functions", views: [functionsView, functionView] },
  { tab: "programs", label: "Programs", views: [programsView] },
];

/** @type {Record<string, View[]>} What each role but admin may use. */
const LIMITS = {
  read: [devicesView, jobsView, arraysView, arrayView, functionsView, functionView],
  call: [functionsView, functionView, jobView],
};

/** @param {View} view */
const isAllowed = (view) => role.value !== null && (LIMITS[role.value]?.includes(view) ?? true);

const forbiddenView = () =>
  page("Not for this token", `A ${role.value} token cannot use this view. Pick one from the tabs above.`);
const unknownView = () => page("No such page", "This address names no view. Pick one from the tabs above.");

let visit = new AbortController();
/** Whether a view is up, so that a connection that comes back must leave it alone. */
let standing = false;

/** @param {boolean} navigated */
async function show(navigated) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const offered = connection.value === "locked" ? [] : TABS.filter(({ views }) => isAllowed(views[0]));
  const [tab = offered[0]?.tab, ...names] = location.hash.slice(1).split("/").filter(Boolean);
  const route = TABS.find((candidate) => candidate.tab === tab);
  const links = offered.map((other) =>
    h("a", { href: `#/${other.tab}`, "aria-current": other === route && "page" }, other.label),
  );
  fill(byId("tabs"), links);
  document.title = route ? `${route.label} · clserve` : "clserve";

  const main = byId("view");
  standing = false;
  if (connection.value === "locked") {
    fill(main, tokenView(signal));
    main.querySelector("input")?.focus();
    return;
  }
  if (!role.value) return fill(main, page("Connecting…", "Waiting for the daemon's answer."));

  standing = true;
  /** @type {Node} */
  let content;
  try {
    const view = route?.views[names.length];
    content = view ? await (isAllowed(view) ? view : forbiddenView)(signal, ...names) : unknownView();
  } catch (error) {
    if (!signal.aborted) standing = false;
    content = page(route?.label ?? "clserve", null, problemNotice(error));
  }
  if (signal.aborted) return;
  fill(main, content);
  if (navigated) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

export function startRouter() {
  addEventListener("hashchange", () => {
    adoptLinkToken();
    show(true);
  });
  connection.watch((state) => {
    if (state === "locked" || (state === "up" && !standing)) show(false);
  });
  for (const era of [restarted, role]) era.watch(() => show(false));
  show(false);
}
