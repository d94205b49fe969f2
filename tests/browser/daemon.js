// Starts the real binary on a free loopback port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = process.env.TEST_BINARY ?? join(ROOT, "build/release/clserve");
const SHARED_CACHE = join(ROOT, "build/test-cache");

/** The options that put the test driver's discrete GPU, whose times are scripted, in place of the real devices. */
export const SIMULATED_GPU = {
  flags: ["--opencl-library", process.env.TEST_DRIVER ?? join(ROOT, "build/release/tests/libtest_driver.so")],
  env: { OCL_TEST_DEVICE: "discrete", OCL_TEST_FAULTS: "scripted-clock", OCL_TEST_MEMORY: String(64 << 20) },
};

export class Daemon {
  #process;

  constructor({ flags = [], env = {}, token, cacheDir = SHARED_CACHE } = {}) {
    // On a busy machine one build can pass the usual time limit.
    this.flags = ["--timeout", "240", "--cache-dir", cacheDir, ...(token ? ["--token", token] : []), ...flags];
    // Without its own cache, PoCL compiles even a saved program again at its first launch.
    this.env = { POCL_CACHE_DIR: join(SHARED_CACHE, "pocl"), ...env };
    this.token = token;
    this.port = 0;
  }

  /** Starts it; after a `stop`, on the same port as before. */
  async start() {
    const options = { env: { ...process.env, ...this.env }, stdio: ["ignore", "pipe", "pipe"] };
    this.#process = spawn(BINARY, ["--port", String(this.port), ...this.flags], options);
    this.log = "";
    this.#process.stderr.on("data", (text) => (this.log += text));
    const banner = await new Promise((resolve, reject) => {
      createInterface(this.#process.stdout).once("line", resolve);
      this.#process.once("error", reject);
      this.#process.once("close", () => reject(new Error(`clserve did not start:\n${this.log}`)));
    });
    this.url = banner.replace("listening on ", "").replace("0.0.0.0", "127.0.0.1");
    this.port = Number(new URL(this.url).port);
    return this;
  }

  async stop(signal = "SIGTERM") {
    if (this.#process.kill(signal)) await once(this.#process, "exit");
  }

  request(method, path, body, headers = {}) {
    const authorization = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    return fetch(this.url + path, { method, body, headers: { ...authorization, ...headers } });
  }

  async get(path) {
    return (await this.request("GET", path)).json();
  }

  /** The job, or the problem. */
  async run(job) {
    return (await this.request("POST", "/v1/jobs", JSON.stringify(job))).json();
  }

  /** The job as it was queued. */
  async submit(job) {
    return (await this.request("POST", "/v1/jobs", JSON.stringify(job), { Prefer: "respond-async" })).json();
  }

  async put(name, body, query = "") {
    return (await this.request("PUT", `/v1/arrays/${name}?${query}`, body)).json();
  }

  /** Passes over those that the page sends for its own needs. */
  async latestJob() {
    const { jobs } = await this.get("/v1/jobs?limit=9");
    return this.get(`/v1/jobs/${jobs.find(({ label }) => label !== "dashboard").id}`);
  }
}
