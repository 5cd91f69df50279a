// The tests drive the built site in dist/, in the browsers that the system has. They wait for conditions, and their
// time limits are only there to end a hang.
import { defineConfig } from "@playwright/test";
import { onPath } from "./support/tools";

export default defineConfig({
  outputDir: "../../target/browser",
  globalSetup: "./support/setup.ts",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    serviceWorkers: "block",
    launchOptions: { executablePath: onPath("chromium", "chromium-browser", "google-chrome") },
  },
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    // Only the shipped build is shrunk and split.
    { name: "shipped", testMatch: ["*.shipped.ts", "package.spec.ts"] },
    { name: "bench", testMatch: "*.bench.ts", workers: 1 },
    { name: "parity", testMatch: "*.parity.ts" },
  ],
});
