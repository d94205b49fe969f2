// The history. Its first page is live, with or without a search; on older pages the rows stay put.
import { listJobs } from "../api/jobs.js";
import { poll } from "../api/poll.js";
import { isAdmin } from "../api/session.js";
import { statusOf, subjectOf } from "../report/status.js";
import { AS_TYPED, button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { arrayType, count, duration, moment, percent } from "../ui/format.js";
import { badge, empty, page, row, section } from "../ui/layout.js";
import { problemSlot } from "../ui/notice.js";
import { listing } from "../ui/table.js";
/** @import { Job } from "../api/types.js" */

const PAGE = 25;
const HISTORY = 1000;

/** @param {Job} job */
const inputsText = ({ inputs = {} }) => [...new Set(Object.values(inputs).map(arrayType))].join(", ");

/**
 * Ids are random letters, so a short word is taken for the start of one only if it means nothing else.
 * @param {Job[]} jobs
 * @param {string} word In lower case.
 */
function matching(jobs, word) {
  const described = jobs.filter((job) =>
    [
      job.op,
      statusOf(job),
      subjectOf(job),
      job.kernel,
      job.device_name,
      job.error?.code,
      inputsText(job),
      job.reads,
      job.writes,
    ]
      .join(" ")
      .toLowerCase()
      .includes(word),
  );
  if (described.length && word.length <= 4) return described;
  return jobs.filter((job) => job.id.startsWith(word) || described.includes(job));
}

/** Lets the user tick two jobs to compare. */
function comparison() {
  /** @type {string[]} */
  let picked = [];
  const compare = button("Compare two", () => (location.hash = `#/jobs/${picked.join("/")}`), { disabled: true });
  /**
   * @param {HTMLInputElement} box
   * @param {string} id
   */
  function pick(box, id) {
    picked = box.checked ? [...picked, id].slice(-2) : picked.filter((other) => other !== id);
    for (const other of box.closest("table")?.querySelectorAll("input") ?? [])
      other.checked = picked.includes(other.value);
    compare.disabled = picked.length < 2;
  }
  /** @param {Job} job */
  function tick({ id }) {
    const box = h("input", {
      type: "checkbox",
      value: id,
      checked: picked.includes(id),
      "aria-label": `Compare job ${id}`,
    });
    box.addEventListener("change", () => pick(box, id));
    return h("label", { class: "check" }, box);
  }
  return { compare, tick };
}

/**
 * @param {(job: Job) => Node} tick
 * @returns {import("../ui/table.js").Column<Job>[]}
 */
const columns = (tick) => [
  ...(isAdmin() ? [{ title: "Compare", kind: "untitled snug", cell: tick }] : []),
  {
    title: "Job",
    cell: (job) =>
      h(
        isAdmin() ? "a" : "span",
        { href: isAdmin() && `#/jobs/${job.id}`, class: "job" },
        job.op,
        " ",
        h("span", { class: "note mono wide" }, job.id),
      ),
  },
  {
    title: "Status",
    cell: (job) => [
      badge(statusOf(job)),
      job.status === "running" && job.progress !== undefined && ` ${percent(job.progress)}`,
    ],
  },
  {
    title: "What it ran, or its error",
    kind: "wide clipped",
    cell: (job) =>
      job.error
        ? h("span", { class: "muted", title: job.error.detail }, job.error.detail)
        : subjectOf(job) || inputsText(job),
  },
  { title: "Device", kind: "number wide", cell: (job) => h("span", { title: job.device_name }, job.device) },
  { title: "Kernel", kind: "number wide", cell: (job) => duration(job.profile?.kernel_us) },
  { title: "Total", kind: "number", cell: (job) => duration(job.profile?.total_us) },
  { title: "Sent", kind: "right", cell: (job) => moment(job.created) },
];

/** @param {AbortSignal} signal */
export async function jobsView(signal) {
  /** The newest jobs; once more than a page has been asked for, all. */
  let known = await listJobs(PAGE + 1);
  /** @type {Promise<unknown> | null} */
  let history = null;
  let offset = 0;

  const { compare, tick } = comparison();
  const search = h("input", {
    type: "search",
    placeholder: "Search by op, status, name or id",
    "aria-label": "Search the jobs",
    ...AS_TYPED,
  });
  const words = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const jobs = listing("Jobs", columns(tick), () =>
    empty("No jobs to show", "Jobs from this page and from any other client, such as curl, appear here."),
  );
  const position = h("span", { class: "note grow", role: "status" });
  const newer = button("Newer", () => turnTo(offset - PAGE), { class: "small" });
  const older = button("Older", () => turnTo(offset + PAGE), { class: "small" });
  const problems = problemSlot();

  function show() {
    const found = words().reduce(matching, known);
    const shown = found.slice(offset, offset + PAGE);
    jobs.show(shown);
    const range = shown.length
      ? `${count(offset + 1)} to ${count(offset + shown.length)} of ${count(found.length)}`
      : "None found";
    const text = offset || words().length ? range : "Live: newest first";
    if (position.textContent !== text) fill(position, text);
    newer.disabled = offset === 0;
    older.disabled = found.length <= offset + PAGE;
  }

  const fetchHistory = () =>
    (history ??= listJobs(HISTORY).then(
      (all) => (known = all),
      (error) => {
        history = null;
        throw error;
      },
    ));

  /** @param {number} wanted */
  const turnTo = (wanted) =>
    problems.attempt(async () => {
      offset = Math.max(wanted, 0);
      await fetchHistory();
      show();
    });

  /** The newest page replaces the start of the history. If more than a page has come since, all is fetched again. */
  async function refresh() {
    if (offset > 0) return;
    const newest = await listJobs(PAGE + 1);
    const isNeeded = Boolean(await history) && words().length > 0;
    if (offset > 0) return;
    const seam = known.findIndex(({ id }) => id === newest.at(-1)?.id);
    if (history && seam >= 0) {
      known = [...newest, ...known.slice(seam + 1)].slice(0, HISTORY);
    } else {
      [known, history] = [newest, null];
      if (isNeeded) await fetchHistory();
    }
    show();
  }

  search.addEventListener("input", () => turnTo(0));
  poll(refresh, signal);
  show();
  return page(
    "Jobs",
    [`The daemon remembers its last ${count(HISTORY)}.`, isAdmin() && " Tick two to see them side by side."],
    problems.element,
    h(
      "div",
      { class: "card" },
      section(null, h("div", { class: "row apart" }, search, isAdmin() && compare)),
      jobs.element,
      section(null, row(position, newer, older)),
    ),
  );
}
