import { listJobs } from "../api/jobs.js";
import { deviceField, deviceOf, DTYPES } from "../forms/choices.js";
import { jobForm } from "../forms/jobform.js";
import { number, wholeNumber } from "../forms/numbers.js";
import { Runner } from "../forms/runner.js";
import { fieldRow, selectField, textField } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { empty, note, page, section } from "../ui/layout.js";

const benchmark = { device: "", max_n: "", seconds: "" };
const tuning = { device: "", dtype: "float32", seconds: "" };
const runners = {
  benchmark: new Runner(
    "benchmark",
    empty("No benchmark yet", "Run one to see from what size the device beats the CPU."),
  ),
  tune: new Runner("tune", empty("No tuning yet", "The built-ins run well untuned. Tuning may find more.")),
};

const benchmarkJob = () => ({
  op: "benchmark",
  max_n: wholeNumber(benchmark.max_n, "max_n"),
  seconds: number(benchmark.seconds, "seconds"),
  device: deviceOf(benchmark),
});
const tuneJob = () => ({
  op: "tune",
  dtype: tuning.dtype,
  seconds: number(tuning.seconds, "seconds"),
  device: deviceOf(tuning),
});

export function startBenchmark() {
  if (!runners.benchmark.outcome.value.busy) runners.benchmark.run(benchmarkJob);
}

/** Takes up the last benchmark and tuning, be they from before a reload or from curl. */
async function resumeLast() {
  for (const [op, runner] of Object.entries(runners)) {
    const jobs = await listJobs(1, { op, status: "queued,running,done" });
    runner.resume(jobs.map(({ id }) => id));
  }
}

/** @param {AbortSignal} signal */
export async function benchmarkView(signal) {
  await resumeLast();
  const benchmarkForm = jobForm(
    { label: "Benchmark", action: "Benchmark", compose: benchmarkJob, runner: runners.benchmark, signal },
    section(
      null,
      h("h2", {}, "Benchmark"),
      note("Measures the device's bandwidth, then times the built-ins at growing sizes against one CPU thread."),
      deviceField(benchmark),
      fieldRow(
        textField(benchmark, "max_n", { label: "Largest size", field: "max_n", placeholder: "Automatic" }),
        textField(benchmark, "seconds", { label: "Seconds to spend", field: "seconds", placeholder: "20" }),
      ),
    ),
  );
  const tuneForm = jobForm(
    { label: "Tune", action: "Tune", compose: tuneJob, runner: runners.tune, signal },
    section(
      null,
      h("h2", {}, "Tune"),
      note("Tries many shapes of each built-in kernel. Later jobs use the winners."),
      deviceField(tuning),
      fieldRow(
        selectField(tuning, "dtype", DTYPES, { label: "dtype", field: "dtype" }),
        textField(tuning, "seconds", { label: "Seconds to spend", field: "seconds", placeholder: "60" }),
      ),
    ),
  );
  return page(
    "Benchmark and tune",
    null,
    h("div", { class: "workbench slim" }, benchmarkForm, runners.benchmark.element),
    h("div", { class: "workbench slim" }, tuneForm, runners.tune.element),
  );
}
