// Bundles the site into dist/. `cargo xtask build` runs it, after it has put the wasm in target/site/.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { defineConfig, type Plugin } from "vite";
import { addClang, clangNotices, leaveOutDecoder } from "./vite.clang.ts";
import { subsetFonts } from "./vite.fonts.ts";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const source = (path: string) => join(root, "www/src", path);

/** Other sites, static pages and the npm package name these files, so their names hold no hash. */
const stableEntries = {
  passlens: source("embed/element.ts"),
  fences: source("embed/fences.ts"),
  frame: source("embed/frame.ts"),
  tour: source("site/tour.ts"),
  api: source("package/api.ts"),
  "service-worker": source("site/service-worker.ts"),
};

/** Entries, so that the tests can find them and call them without a page. */
const hashedEntries = {
  index: join(root, "index.html"),
  "source-client": source("clang/client.ts"),
  "source-direct": source("clang/direct.ts"),
};

/**
 * Tells the service worker, and through it the file server, which files make up this version of the site. clang's are
 * listed apart, since they are fetched only when they are needed.
 */
const listFiles: Plugin = {
  name: "list-files",
  closeBundle() {
    const worker = join(dist, "service-worker.js");
    const entries = readdirSync(dist, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = entries.map((entry) => join(entry.parentPath, entry.name)).filter((path) => path !== worker);
    const hash = createHash("sha256");
    const all = paths.sort().map((path) => relative(dist, path).replaceAll(sep, "/"));
    const onDemand = all.filter((file) => file.startsWith("clang/"));
    const files = all.filter((file) => !onDemand.includes(file));
    for (const file of files) hash.update(readFileSync(join(dist, file)));
    const release = JSON.stringify({ version: hash.digest("hex").slice(0, 16), files, onDemand });
    writeFileSync(worker, `const RELEASE = ${release};\n${readFileSync(worker, "utf8")}`);
  },
};

const notices: Plugin = {
  name: "notices",
  writeBundle() {
    const rust = readFileSync(join(root, "target/site/licences.txt"), "utf8");
    const bundled = readFileSync(join(dist, "licences.txt"), "utf8");
    // Fonts and the workers' libraries are not among the modules that Vite lists.
    const others = ["@fontsource-variable/inter", "@fontsource/jetbrains-mono", "@dagrejs/dagre"].map(
      (name) => `## ${name}\n\n${readFileSync(join(root, "node_modules", name, "LICENSE"), "utf8")}`,
    );
    writeFileSync(join(dist, "licences.txt"), [rust, bundled, ...others, ...clangNotices].join("\n\n"));
  },
};

export default defineConfig({
  root,
  base: "./",
  publicDir: "www/public",
  plugins: [subsetFonts, leaveOutDecoder, addClang, notices, listFiles],
  resolve: {
    alias: [
      { find: "#host", replacement: source("host.ts") },
      { find: "#embed-preview", replacement: source("embed/preview.ts") },
      { find: /^#wasm\//, replacement: `${join(root, "target/site")}/` },
    ],
  },
  worker: { format: "es", plugins: () => [leaveOutDecoder] },
  build: {
    target: ["chrome123", "firefox128", "safari17.5"],
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    license: { fileName: "licences.txt" },
    modulePreload: false,
    reportCompressedSize: false,
    rolldownOptions: {
      input: { ...hashedEntries, ...stableEntries },
      checks: { bundlerTimings: false },
      preserveEntrySignatures: "allow-extension",
      output: { entryFileNames: ({ name }) => (name in stableEntries ? "[name].js" : "assets/[name]-[hash].js") },
    },
  },
});
