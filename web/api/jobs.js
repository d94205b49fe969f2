import { get, remove, send } from "./client.js";
import { stringify } from "./json.js";
import { formParts, hasFiles } from "./multipart.js";
import { sleep, untilVisible } from "./poll.js";
import { hasCode } from "./problem.js";
/** @import { Job } from "./types.js" */

/** @typedef {Record<string, unknown>} JobFields A request. Its numbers may be Verbatim, and its arrays Uploads. */

/** @param {Job} job */
export const hasEnded = (job) => job.status !== "queued" && job.status !== "running";

/** @param {Job} job */
export const outputsOf = (job) => Object.entries(job.result ? { result: job.result } : (job.outputs ?? {}));

/**
 * @param {number} limit
 * @param {Record<string, string>} [filters]
 * @returns {Promise<Job[]>}
 */
export const listJobs = async (limit, filters) =>
  (await get(`v1/jobs?${new URLSearchParams({ limit: String(limit), ...filters })}`)).jobs;

/**
 * A job that has ended meanwhile is kept.
 * @param {string} id
 */
export const cancel = (id) => remove(`v1/jobs/${id}?only=cancel`);

/** @param {JobFields} fields */
function bodyOf(fields) {
  if (!hasFiles(fields)) return new Blob([stringify(fields)], { type: "application/json" });
  const form = new FormData();
  for (const [name, value] of formParts(fields)) {
    // FormData rewrites the line ends of text, but not of a blob.
    form.append(name, typeof value === "string" && name === "source" ? new Blob([value]) : value);
  }
  return form;
}

/**
 * Queues a job.
 * @param {JobFields} fields
 * @param {import("./client.js").Sending} [options]
 * @returns {Promise<Job>}
 */
export const submit = (fields, options, path = "v1/jobs") =>
  send("POST", path, bodyOf(fields), { ...options, headers: { Prefer: "respond-async" } });

/**
 * The job once it has ended, or as it last was when `signal` fired. Outlasts a lost connection.
 * @param {Job} job
 * @param {AbortSignal} [signal]
 * @param {(job: Job) => void} [onChange]
 */
export async function follow(job, signal, onChange) {
  while (!hasEnded(job) && !signal?.aborted) {
    onChange?.(job);
    await untilVisible();
    try {
      job = await get(`v1/jobs/${job.id}?wait=1`);
    } catch (error) {
      if (!hasCode(error, "unreachable") && !hasCode(error, "queue_full")) throw error;
      await sleep(1000);
    }
  }
  return job;
}

/**
 * Runs a job that only the page needs, and then takes it out of the history.
 * @param {JobFields} fields
 */
export async function consult(fields) {
  const job = await follow(await submit({ ...fields, label: "dashboard" }));
  await remove(`v1/jobs/${job.id}`);
  return job;
}
