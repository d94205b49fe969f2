import { defineConfig } from "@playwright/test";
import { program } from "./programs.js";

export default defineConfig({
  outputDir: "../../build/browser-tests",
  reporter: "list",
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  // Generous, since a cold build on a busy machine is slow. No test asserts on time.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1280, height: 900 },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: program("chromium", "chromium-browser", "google-chrome"),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        // board.test is loopback under a name that browsers do not trust. No other name resolves.
        "--host-resolver-rules=MAP board.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    },
  },
});
