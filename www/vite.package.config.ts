// Gathers the npm package: a copy of the site, and the file server behind `npx passlens` and `cargo xtask serve`, which
// is bundled so that the package needs no dependencies.
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { defineConfig, type Plugin } from "vite";
import { isCompiler } from "./src/package/pack-compiler.ts";

const root = import.meta.dirname;
const dist = join(root, "../dist");

const copySite: Plugin = {
  name: "copy-site",
  closeBundle() {
    rmSync(join(root, "site"), { recursive: true, force: true });
    // The compiler is most of the site's size, and the package's optional dependency has it.
    const filter = (path: string) => !isCompiler(relative(dist, path).replaceAll(sep, "/"));
    cpSync(dist, join(root, "site"), { recursive: true, filter });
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
