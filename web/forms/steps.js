// Which arguments a job with steps needs.
/** @import { Kernel, Parameter } from "../api/types.js" */

/**
 * The names that its steps take from the job, each with the first parameter that it is passed for.
 * Steps that make no sense are passed over: the daemon says what is wrong with them.
 * @param {unknown} steps
 * @param {Kernel[]} kernels
 */
export function parametersOfSteps(steps, kernels) {
  /** @type {Map<string, Parameter>} */
  const found = new Map();
  /** @type {unknown[]} */
  const buffers = [];
  /**
   * @param {unknown} name
   * @param {Omit<Parameter, "name">} parameter
   */
  function need(name, parameter) {
    if (typeof name === "string" && /^[a-z_]\w*$/i.test(name) && !found.has(name))
      found.set(name, { ...parameter, name });
  }
  /**
   * @param {unknown} list
   * @param {unknown[]} indices Those of the loops around it.
   */
  function walk(list, indices) {
    for (const step of Array.isArray(list) ? list.filter(Boolean) : []) {
      walk(step.steps, [...indices, step.index]);
      buffers.push(step.into, ...[step.swap].flat());
      kernels
        .find(({ name }) => name === step.kernel)
        ?.parameters?.forEach((parameter, position) => {
          const given = step.args?.[Array.isArray(step.args) ? position : parameter.name];
          const name = given === undefined ? parameter.name : given;
          if (!indices.includes(name)) need(name, parameter);
        });
    }
  }
  walk(steps, []);
  for (const name of buffers) need(name, { type: "", space: "global", const: false });
  return [...found.values()];
}
