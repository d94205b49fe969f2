// All there is to say about a job that has ended.
import { devices } from "../api/devices.js";
import { outputsOf } from "../api/jobs.js";
import { h } from "../ui/dom.js";
import { arrayType, bytes, extent, inputText, moment } from "../ui/format.js";
import { badge, card, disclosure, facts, log, note, section } from "../ui/layout.js";
import { noticeOf, warningsOf } from "../ui/notice.js";
import { arrayContent } from "./array.js";
import { benchmarkSections } from "./benchmark.js";
import { speedSection, timeSection } from "./profile.js";
import { statusOf, subjectOf, sweepOf, wasSanitized } from "./status.js";
import { stepsSection } from "./steps.js";
import { sweepSection } from "./sweep.js";
import { tuneSection } from "./tune.js";
import { verificationSection } from "./verification.js";
/** @import { Job } from "../api/types.js" */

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
    [job.op, withStatus && badge(statusOf(job)), h("span", { class: "note mono subject" }, subjectOf(job))],
    [h("time", { datetime: job.created }, moment(job.created)), jobLink(job.id)],
    ...sections,
  );

/**
 * @param {Job} job
 * @returns {[string, string | false | null | undefined][]}
 */
export function particularsOf({ device, device_name, inputs = {}, writes, profile = {} }) {
  const platform = devices.value?.find(({ id }) => id === device)?.platform.name;
  return [
    ["Device", `${device}: ${device_name}`],
    ["Platform", platform],
    ...Object.entries(inputs).map(
      ([name, input]) => /** @type {[string, string]} */ ([`Input ${name}`, inputText(input)]),
    ),
    ["Stored as", writes?.join(", ")],
    ["Global size", profile.global && extent(profile.global)],
    ["Local size", profile.global && (profile.local ? extent(profile.local) : "The driver's choice")],
    ["Read and written", profile.bytes !== undefined && bytes(profile.bytes)],
    ["Program", profile.program && (PROGRAM_ORIGINS[profile.program] ?? profile.program)],
  ];
}

/** @param {Job} job */
function measurementSections({ report }) {
  if (report && "sizes" in report) return benchmarkSections(report);
  return report && "kernels" in report && tuneSection(report);
}

/**
 * If an output is a histogram's counts: its edges, where another output has them.
 * @param {Job} job
 * @param {string} name
 */
function binsOf({ op, expr, outputs = {} }, name) {
  const texts = typeof expr === "string" ? { result: expr } : (expr ?? {});
  const [, given] = /^\s*(?:np\.)?histogram(\(.*\))\s*$/s.exec(texts[name] ?? "") ?? [];
  if (!given) return op === "histogram" ? {} : undefined;
  const bare = (/** @type {string} */ text) => text.replace(/\s|np\./g, "");
  const edges = Object.keys(outputs).find((other) => bare(texts[other]) === bare(`histogram_bin_edges${given}`));
  return { edges: edges ? outputs[edges] : undefined };
}

/** @param {Job} job */
function outputSections(job) {
  return outputsOf(job).map(([name, output]) => {
    const title = [job.result ? "Result" : h("code", {}, name), h("span", { class: "note mono" }, arrayType(output))];
    if (job.gone && !("data" in output || "head" in output))
      return section(title, note("It was evicted to free memory. Store a result to keep it."));
    const bins = output.shape.length === 1 && output.dtype === "int64" ? binsOf(job, name) : undefined;
    return section(title, arrayContent(output, `${name}-${job.id}`, bins));
  });
}

/**
 * What is wrong comes first, then the values, and then the times.
 * @param {Job} job
 */
export function jobReport(job) {
  const buildLog = job.error?.build_log || job.build_log;
  const stdout = job.stdout ?? job.error?.stdout;
  const sweep = sweepOf(job);
  const check = job.verification && verificationSection(job);
  const isWrong = job.verification?.passed === false;
  return jobCard(
    job,
    true,
    (job.error || job.warnings) && section(null, job.error && noticeOf(job.error), warningsOf(job.warnings)),
    wasSanitized(job) &&
      !job.error &&
      section(null, h("p", {}, "The sanitizer found no fault on the paths that these inputs take.")),
    measurementSections(job),
    sweep && sweepSection(sweep, statusOf(job)),
    isWrong && check,
    stdout && section("stdout", log("stdout", stdout)),
    outputSections(job),
    !isWrong && check,
    !job.report &&
      !wasSanitized(job) && [speedSection(job), stepsSection(job), job.status === "done" && timeSection(job)],
    buildLog?.trim() && section(null, disclosure("Build log", Boolean(job.error), log("Build log", buildLog))),
    section(null, facts(particularsOf(job))),
  );
}
