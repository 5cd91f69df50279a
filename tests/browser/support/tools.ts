// The programs that the tests run besides the browser.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const root = join(import.meta.dirname, "../../..");

export function onPath(...names: string[]): string {
  const paths = names.flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)));
  const found = paths.find((path) => existsSync(path));
  if (found === undefined) throw new Error(`${names.join(" or ")} is not installed. \`cargo xtask test\` installs it.`);
  return found;
}

/** Throws unless the program succeeds. */
export function run(program: string, args: string[], input = "", cwd = root): { stdout: string; stderr: string } {
  const { status, error, stdout, stderr } = spawnSync(program, args, { input, cwd, encoding: "utf8", maxBuffer: 1 << 28 });
  if (status !== 0) throw error ?? new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

export function passlens(args: string[], input: string): string {
  return run(resolve(root, process.env.PASSLENS ?? ""), args, input).stdout;
}

/** IR as an optimiser gets it from clang. */
export function clang(source: string, ...flags: string[]): string {
  const unoptimised = ["-O2", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"];
  return run("clang-22", ["-x", "c", "-S", "-emit-llvm", "-o", "-", ...unoptimised, ...flags, "-"], source).stdout;
}

/** The folder with clang's IR for one of the real programs. */
export function irFolder(program: string): string {
  return run(join(root, "target/debug/xtask"), ["ir", program]).stdout.trim();
}

export function example(name: string): string {
  return readFileSync(join(root, "www/public/examples", `${name}.ll`), "utf8");
}

/** 100 MB of what opt prints for one function, under the names `f0` to `last`. */
export function hugeLog(): { text: string; last: string } {
  const one = run("opt-22", ["-O2", "-disable-output", "-print-after-all"], example("sum-of-squares")).stderr;
  const copies = Array.from({ length: Math.ceil(100e6 / one.length) }, (_, index) => one.replaceAll("sum_of_squares", `f${index}`).replaceAll("square", `g${index}`));
  return { text: copies.join(""), last: `f${copies.length - 1}` };
}

/** The mdBook that `cargo xtask test` installs, or else the user's own. */
export function mdbook(): string {
  const installed = join(root, "target/tools/mdbook/bin/mdbook");
  return existsSync(installed) ? installed : onPath("mdbook");
}
