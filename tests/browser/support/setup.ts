// Makes sure that there is a command line to compare the page with.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { root, run } from "./tools";

export default function setup(): void {
  if (!existsSync(join(root, "dist/index.html"))) throw new Error("There is no site to test: run `cargo xtask build`.");
  if (process.env.PASSLENS === undefined) {
    run("cargo", ["build", "--quiet"]);
    process.env.PASSLENS = join(root, "target/debug/passlens");
  }
}
