// Gathers the npm package: a copy of the site, and the file server behind `npx passlens` and `cargo xtask serve`, which
// is bundled so that the package has no dependencies.
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type Plugin } from "vite";

const root = import.meta.dirname;

const copySite: Plugin = {
  name: "copy-site",
  closeBundle() {
    rmSync(join(root, "site"), { recursive: true, force: true });
    cpSync(join(root, "../dist"), join(root, "site"), { recursive: true });
    const licences = readdirSync(join(root, "..")).filter((name) => name.startsWith("LICENSE-"));
    for (const name of licences) cpSync(join(root, "..", name), join(root, name));
  },
};

export default defineConfig({
  root,
  publicDir: false,
  plugins: [copySite],
  ssr: { noExternal: true },
  build: { ssr: "src/package/serve.ts", outDir: "lib", license: { fileName: "licences.txt" }, rolldownOptions: { checks: { bundlerTimings: false } } },
});
