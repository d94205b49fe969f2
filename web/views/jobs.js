// The history. Its first page is live; older pages and searches work on one snapshot, so rows stay put.
import { listJobs } from "../api/jobs.js";
import { poll } from "../api/poll.js";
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
const statusOf = (job) => (job.verification?.passed === false ? "mismatch" : job.status);

/** @param {Job} job */
const inputsText = ({ inputs = {} }) => [...new Set(Object.values(inputs).map(arrayType))].join(", ");

/**
 * Ids are random letters, so only a good part of one counts: "max" must not find a sum.
 * @param {Job} job
 * @param {string} word In lower case.
 */
function matches(job, word) {
  const described = [job.op, statusOf(job), job.device_name, job.error?.code, inputsText(job)].join(" ");
  return described.toLowerCase().includes(word) || (word.length > 4 && job.id.startsWith(word));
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
  { title: "Compare", kind: "untitled snug", cell: tick },
  {
    title: "Job",
    cell: (job) =>
      h("a", { href: `#/jobs/${job.id}`, class: "job" }, job.op, " ", h("span", { class: "note mono wide" }, job.id)),
  },
  {
    title: "Status",
    kind: "whole",
    cell: (job) => [
      badge(statusOf(job)),
      job.status === "running" && job.progress !== undefined && ` ${percent(job.progress)}`,
    ],
  },
  {
    title: "Inputs, or error",
    kind: "wide clipped",
    cell: (job) =>
      job.error ? h("span", { class: "muted", title: job.error.detail }, job.error.detail) : inputsText(job),
  },
  { title: "Device", kind: "number wide", cell: (job) => h("span", { title: job.device_name }, job.device) },
  { title: "Kernel", kind: "number wide", cell: (job) => duration(job.profile?.kernel_us) },
  { title: "Total", kind: "number", cell: (job) => duration(job.profile?.total_us) },
  { title: "Sent", kind: "right", cell: (job) => moment(job.created) },
];

/** @param {AbortSignal} signal */
export async function jobsView(signal) {
  let latest = await listJobs(PAGE + 1);
  /** @type {Promise<Job[]> | null} */
  let snapshot = null;
  let offset = 0;

  const { compare, tick } = comparison();
  const search = h("input", {
    type: "search",
    placeholder: "Search by op, status or id",
    "aria-label": "Search the jobs",
    ...AS_TYPED,
  });
  const words = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isLive = () => offset === 0 && !words().length;
  const jobs = listing("Jobs", columns(tick), () =>
    empty("No jobs to show", "Jobs from this page and from any other client, such as curl, appear here."),
  );
  const position = h("span", { class: "note grow", role: "status" });
  const newer = button("Newer", () => turnTo(offset - PAGE), { class: "small" });
  const older = button("Older", () => turnTo(offset + PAGE), { class: "small" });
  const problems = problemSlot();

  /** @param {Job[]} found */
  function show(found) {
    const shown = found.slice(offset, offset + PAGE);
    jobs.show(shown);
    const range = shown.length
      ? `${count(offset + 1)} to ${count(offset + shown.length)} of ${count(found.length)}`
      : "None found";
    const text = isLive() ? "Live: newest first" : `${range}. Not live.`;
    if (position.textContent !== text) fill(position, text);
    newer.disabled = offset === 0;
    older.disabled = found.length <= offset + PAGE;
  }

  /** @param {number} wanted */
  function turnTo(wanted) {
    offset = Math.max(wanted, 0);
    return problems.attempt(async () => {
      if (isLive()) {
        snapshot = null;
        return show(latest);
      }
      const all = await (snapshot ??= listJobs(HISTORY)).catch((error) => {
        snapshot = null;
        throw error;
      });
      if (!isLive()) show(all.filter((job) => words().every((word) => matches(job, word))));
    });
  }

  search.addEventListener("input", () => turnTo(0));
  poll(async () => {
    if (isLive()) latest = await listJobs(PAGE + 1);
    if (isLive()) show(latest);
  }, signal);
  show(latest);
  return page(
    "Jobs",
    `The daemon remembers its last ${count(HISTORY)}. Tick two to see them side by side.`,
    problems.element,
    h(
      "div",
      { class: "card" },
      section(null, h("div", { class: "row apart" }, search, compare)),
      jobs.element,
      section(null, row(position, newer, older)),
    ),
  );
}
