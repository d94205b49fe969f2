import { get } from "../api/client.js";
import { listJobs } from "../api/jobs.js";
import { deviceField, deviceOf, DTYPES } from "../forms/choices.js";
import { jobForm } from "../forms/jobform.js";
import { wholeNumber } from "../forms/numbers.js";
import { Runner } from "../forms/runner.js";
import { fieldRow, selectField, textField } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { empty, note, page, section } from "../ui/layout.js";

const benchmark = { device: "", max_n: "" };
const tuning = { device: "", dtype: "float32" };
const runners = {
  benchmark: new Runner(empty("No benchmark yet", "Run one to see from what size the device beats the CPU.")),
  tune: new Runner(empty("No tuning yet", "The built-ins run well untuned. Tuning may find more.")),
};

const benchmarkJob = () => ({
  op: "benchmark",
  max_n: wholeNumber(benchmark.max_n, "max_n"),
  device: deviceOf(benchmark),
});
const tuneJob = () => ({ op: "tune", dtype: tuning.dtype, device: deviceOf(tuning) });

export function startBenchmark() {
  if (!runners.benchmark.outcome.value.busy) runners.benchmark.run(benchmarkJob);
}

/** Takes up a recent benchmark and tuning, be they from before a reload or from curl. */
async function resumeRecent() {
  const recent = await listJobs(50);
  for (const [op, runner] of Object.entries(runners)) {
    const job = recent.find((candidate) => candidate.op === op && candidate.status !== "cancelled");
    if (job && runner.isUnused) runner.resume(() => get(`v1/jobs/${job.id}`));
  }
}

/** @param {AbortSignal} signal */
export async function benchmarkView(signal) {
  await resumeRecent();
  const benchmarkForm = jobForm(
    { label: "Benchmark", action: "Benchmark", compose: benchmarkJob, runner: runners.benchmark, signal },
    section(
      null,
      h("h2", {}, "Benchmark"),
      note("Measures the device's bandwidth, then times the built-ins at growing sizes against one CPU thread."),
      fieldRow(
        deviceField(benchmark),
        textField(benchmark, "max_n", { label: "Largest size", field: "max_n", placeholder: "Automatic" }),
      ),
    ),
  );
  const tuneForm = jobForm(
    { label: "Tune", action: "Tune", compose: tuneJob, runner: runners.tune, signal },
    section(
      null,
      h("h2", {}, "Tune"),
      note("Tries many shapes of each built-in kernel for about a minute. Later jobs use the winners."),
      fieldRow(deviceField(tuning), selectField(tuning, "dtype", DTYPES, { label: "dtype", field: "dtype" })),
    ),
  );
  return page(
    "Benchmark and tune",
    null,
    h("div", { class: "workbench slim" }, benchmarkForm, runners.benchmark.element),
    h("div", { class: "workbench slim" }, tuneForm, runners.tune.element),
  );
}
