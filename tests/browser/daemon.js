// Starts the real binary on a free loopback port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = process.env.TEST_BINARY ?? join(ROOT, "build/release/clserve");

export class Daemon {
  #process;

  constructor({ flags = [], env = {}, token, cacheDir = join(ROOT, "build/test-cache") } = {}) {
    this.flags = ["--cache-dir", cacheDir, ...(token ? ["--token", token] : []), ...flags];
    this.env = env;
    this.token = token;
    this.port = 0;
  }

  /** Starts it; after a `stop`, on the same port as before. */
  async start() {
    const options = { env: { ...process.env, ...this.env }, stdio: ["ignore", "pipe", "pipe"] };
    this.#process = spawn(BINARY, ["--port", String(this.port), ...this.flags], options);
    let log = "";
    this.#process.stderr.on("data", (text) => (log += text));
    const banner = await new Promise((resolve, reject) => {
      createInterface(this.#process.stdout).once("line", resolve);
      this.#process.once("error", reject);
      this.#process.once("close", () => reject(new Error(`clserve did not start:\n${log}`)));
    });
    this.url = banner.replace("listening on ", "");
    this.port = Number(new URL(this.url).port);
    return this;
  }

  async stop() {
    if (this.#process.kill()) await once(this.#process, "exit");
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

  async latestJob() {
    const { jobs } = await this.get("/v1/jobs?limit=1");
    return this.get(`/v1/jobs/${jobs[0].id}`);
  }
}
