// All there is to say about a job that has ended.
import { devices } from "../api/devices.js";
import { outputsOf } from "../api/jobs.js";
import { h } from "../ui/dom.js";
import { arrayType, bytes, counted, extent, moment } from "../ui/format.js";
import { badge, card, disclosure, facts, log, note, section } from "../ui/layout.js";
import { noticeOf } from "../ui/notice.js";
import { arrayContent } from "./array.js";
import { benchmarkSections } from "./benchmark.js";
import { speedSection, timeSection } from "./profile.js";
import { sweepSection } from "./sweep.js";
import { tuneSection } from "./tune.js";
import { verificationSection } from "./verification.js";
/** @import { Input, Job } from "../api/types.js" */

/** @type {Record<string, string>} */
const PROGRAM_ORIGINS = { memory: "Cached in memory", disk: "Loaded from disk", built: "Built from source" };

/** @param {string} id */
const jobLink = (id) => h("a", { class: "mono", href: `#/jobs/${id}` }, id);

/**
 * @param {Job} job
 * @param {boolean} withStatus
 * @param {import("../ui/dom.js").Content[]} sections
 */
export const jobCard = (job, withStatus, ...sections) =>
  card(
    [job.op, withStatus && badge(job.status)],
    [h("time", { datetime: job.created }, moment(job.created)), jobLink(job.id)],
    ...sections,
  );

/** @param {Input} input */
const inputText = (input) =>
  [
    arrayType(input),
    input.column && `column “${input.column}”`,
    input.skipped_lines && `${counted(input.skipped_lines, "line")} skipped`,
  ]
    .filter(Boolean)
    .join(", ");

/**
 * @param {Job} job
 * @returns {[string, string | false | null | undefined][]}
 */
export function particularsOf({ device, device_name, inputs = {}, profile = {} }) {
  const platform = devices.value?.find(({ id }) => id === device)?.platform.name;
  return [
    ["Device", `${device}: ${device_name}`],
    ["Platform", platform],
    ...Object.entries(inputs).map(
      ([name, input]) => /** @type {[string, string]} */ ([`Input ${name}`, inputText(input)]),
    ),
    ["Global size", profile.global && extent(profile.global)],
    ["Local size", profile.global && (profile.local ? extent(profile.local) : "The driver's choice")],
    ["Read and written", profile.bytes !== undefined && bytes(profile.bytes)],
    ["Program", profile.program && (PROGRAM_ORIGINS[profile.program] ?? profile.program)],
  ];
}

/** @param {Job} job */
function reportSections({ report }) {
  if (!report) return null;
  if ("sizes" in report) return benchmarkSections(report);
  return "kernels" in report ? tuneSection(report) : sweepSection(report);
}

/** @param {Job} job */
function outputSections(job) {
  return outputsOf(job).map(([name, output]) => {
    const title = [
      job.result ? "Result" : ["Output ", h("code", {}, name)],
      h("span", { class: "note mono" }, arrayType(output)),
    ];
    if (job.gone && !("data" in output || "head" in output))
      return section(title, note("It gave way to newer data. Store a result to keep it."));
    return section(title, arrayContent(output, `${name}-${job.id}`));
  });
}

/** @param {Job} job */
export function jobReport(job) {
  const buildLog = job.error?.build_log || job.build_log;
  const stdout = job.stdout ?? job.error?.stdout;
  const isOneRun = !job.report && job.op !== "tune" && job.op !== "benchmark";
  return jobCard(
    job,
    true,
    job.error && section(null, noticeOf(job.error)),
    reportSections(job),
    stdout && section("stdout", log("stdout", stdout)),
    isOneRun && [speedSection(job), job.status === "done" && timeSection(job)],
    outputSections(job),
    job.verification && verificationSection(job),
    buildLog?.trim() && section(null, disclosure("Build log", Boolean(job.error), log("Build log", buildLog))),
    section(null, facts(particularsOf(job))),
  );
}
