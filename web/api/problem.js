/** @import { Problem } from "./types.js" */

/** A problem from the daemon, or one found here, as an exception. */
export class Failure extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/**
 * @param {string} field As the API names it.
 * @param {string} detail
 */
export const invalid = (field, detail) => new Failure({ title: "Check the form", detail, field });

export const unreachable = () =>
  new Failure({
    title: "No connection",
    detail: "clserve did not answer. Check that it is running and that this machine can reach it.",
    code: "unreachable",
  });

/**
 * @param {unknown} error
 * @returns {Problem}
 */
export function problemOf(error) {
  if (error instanceof Failure) return error.problem;
  reportError(error);
  return { title: "The dashboard failed", detail: String(error) };
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export const hasCode = (error, code) => error instanceof Failure && error.problem.code === code;
