// A job's verdict. To the API a job that ran is "done", even if its answer is wrong.
/** @import { Job, SweepReport } from "../api/types.js" */

/** The label of a job that the page sent with `sanitize`, which its record does not tell. */
export const SANITIZED = "sanitize";

/** @param {Job} job */
export const wasSanitized = ({ label, device_name }) => label === SANITIZED && device_name.includes("Oclgrind");

/** @param {Job} job */
export const sweepOf = ({ report }) => (report && "best" in report ? /** @type {SweepReport} */ (report) : undefined);

/** @param {Job} job */
export function statusOf(job) {
  const { status, verification, warnings } = job;
  const sweep = sweepOf(job);
  const errors = sweep?.candidates?.flatMap(({ error }) => error ?? []) ?? [];
  if (status !== "done") return status;
  if (sweep && !sweep.best) return "no right candidate";
  if (verification?.passed === false) return "mismatch";
  if (errors.some(({ detail }) => detail.includes("differ from the first candidate"))) return "candidates disagree";
  if (errors.length) return "some candidates failed";
  return warnings?.length ? "done, with a warning" : "done";
}

/**
 * What a job ran, in a few words.
 * @param {Job} job
 */
export function subjectOf({ label, function: called, kernel, expr }) {
  const expressions = typeof expr === "object" ? Object.entries(expr).map((named) => named.join(" = ")) : [expr];
  return label || called || kernel || expressions.join("; ");
}
