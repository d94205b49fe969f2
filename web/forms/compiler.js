// Asks the device's compiler what a source holds.
import { consult } from "../api/jobs.js";
import { stringify } from "../api/json.js";
import { instance } from "../api/session.js";
/** @import { Job } from "../api/types.js" */

/** @type {{question: string, answer: Promise<Job | null>}} */
let latest = { question: "", answer: Promise.resolve(null) };

/**
 * One build runs at a time, and the same source is not asked about twice in a row.
 * @param {import("../api/jobs.js").JobFields} program The fields of a kernel job that its build depends on.
 * @param {() => boolean} isWanted Asked once the builds before it have ended.
 * @returns {Promise<Job | null>} Null if it was no longer wanted.
 */
export async function build(program, isWanted = () => true) {
  const question = instance.value + stringify(program);
  for (let asked; asked !== latest;) {
    asked = latest;
    const job = await asked.answer.catch(() => null);
    if (job && asked.question === question && (!job.error || job.error.code === "build_failed")) return job;
  }
  if (!isWanted()) return null;
  latest = { question, answer: consult({ ...program, build_only: true }) };
  return latest.answer;
}
