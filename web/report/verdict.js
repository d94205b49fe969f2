// One plain sentence on what takes most of a job's time.
import { duration, percent } from "../ui/format.js";
/** @import { Stage } from "../api/types.js" */

const CAUSES = [
  { stages: ["kernel"], subject: "Running the kernel", advice: "the time goes to the work itself" },
  {
    stages: ["upload", "download"],
    subject: "Moving data to and from the device",
    advice: "stored arrays cross only once",
  },
  {
    stages: ["build", "compile"],
    subject: "Building or loading the program",
    advice: "the next run finds it in memory",
  },
  {
    stages: ["receive", "decode"],
    subject: "Reading the request",
    advice: "stored arrays and .npy files are read fastest",
  },
  { stages: ["queue"], subject: "Waiting for the device", advice: "it was starting, or busy with other jobs" },
  { stages: ["allocate"], subject: "Allocating buffers", advice: "the next run of this size can reuse them" },
  { stages: ["generate"], subject: "Generating the inputs", advice: "stored arrays are made only once" },
];
const OVERHEAD = {
  subject: "Overhead between the stages",
  advice: "it is hand-overs and the driver's own work",
};

/** @param {Stage[]} stages */
const timeOf = (stages) => stages.reduce((sum, stage) => sum + stage.duration_us, 0);

/**
 * @param {Stage[]} stages
 * @param {number} total In microseconds.
 */
export function whatDominates(stages, total) {
  const timeIn = (/** @type {string[]} */ names) => timeOf(stages.filter(({ name }) => names.includes(name)));
  const checking = timeIn(["verify"]);
  const largest = [
    ...CAUSES.map((cause) => ({ ...cause, time: timeIn(cause.stages) })),
    { ...OVERHEAD, time: total - timeOf(stages) },
  ].reduce((best, cause) => (cause.time > best.time ? cause : best));
  const whole = Math.max(total - checking, largest.time);
  return (
    `${largest.subject} takes the most time, ${percent(largest.time / whole)} of ${duration(whole)}` +
    `${checking > total / 100 ? " (verifying aside)" : ""}: ${largest.advice}.`
  );
}
