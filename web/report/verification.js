import { outputsOf } from "../api/jobs.js";
import { h } from "../ui/dom.js";
import { count, counted, element } from "../ui/format.js";
import { badge, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
/** @import { Job, Scalar, Verification } from "../api/types.js" */

/** @param {Scalar} [error] */
const errorText = (error) => (typeof error === "number" ? String(Number(error.toPrecision(3))) : error);

/** @param {Job} job One with a verification. */
export function verificationSection(job) {
  const {
    passed,
    compared,
    mismatches,
    max_abs_err,
    mean_abs_err,
    first_mismatches = [],
  } = /** @type {Verification} */ (job.verification);
  const judge = job.op === "kernel" ? "what was expected" : "the CPU's result";
  const dtypes = new Map(outputsOf(job).map(([name, { dtype }]) => [name, dtype]));
  const finding = passed
    ? `${compared === 1 ? "The value matches" : `All ${counted(compared, "element")} match`} ${judge}.`
    : `${count(mismatches)} of ${counted(compared, "element")} ${mismatches === 1 ? "differs" : "differ"} from ${judge}.`;
  return section(
    ["Verification", badge(passed ? "passed" : "mismatch")],
    h(
      "p",
      {},
      finding,
      " ",
      max_abs_err !== undefined &&
        h("span", { class: "muted" }, `Largest error ${errorText(max_abs_err)}, mean ${errorText(mean_abs_err)}.`),
    ),
    first_mismatches.length > 0 &&
      table("First mismatches", first_mismatches, [
        { title: "Element", kind: "mono", cell: ({ output, index }) => `${output}[${index}]` },
        {
          title: "Expected",
          kind: "mono right",
          cell: ({ output, expected }) => element(expected, dtypes.get(output) ?? ""),
        },
        {
          title: "Actual",
          kind: "mono right",
          cell: ({ output, actual }) => element(actual, dtypes.get(output) ?? ""),
        },
      ]),
  );
}
