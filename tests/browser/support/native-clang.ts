// A native clang on the very headers that the site's clang has.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileSystem } from "../../../www/build/folders";
import { workarounds } from "../../../www/src/clang/driver";
import type { Job, Outcome } from "../../../www/src/clang/job";
import { searchPath } from "../../../www/src/clang/search-path";

/** `language` is as after `-x`. The flags also make paths in debug info and `__FILE__` those of the site. */
export function sameHeaders(triple: string, language: string): string[] {
  const folders = searchPath({ triple, language }).flatMap((folder) => ["-isystem", fileSystem + folder]);
  return ["-nostdinc", ...folders, `-ffile-prefix-map=${fileSystem}/=/`, "-ffile-compilation-dir=/"];
}

/** Does a job as the site does. `triple` is the one that code is made for, which for HIP is the GPU's. */
export function runNatively(job: Job, triple: string): Outcome {
  const language = job.arguments[job.arguments.indexOf("-x") + 1] ?? "";
  const added = [...sameHeaders(triple, language), ...workarounds(triple, job.arguments)];
  const args = ["--target=x86_64-unknown-linux-gnu", ...job.arguments, ...added, job.file, "-o", "-"];
  const cwd = mkdtempSync(join(tmpdir(), "passlens-"));
  try {
    writeFileSync(join(cwd, job.file), job.contents);
    const { status, error, stdout, stderr } = spawnSync("clang-22", args, { cwd, encoding: "utf8", maxBuffer: 1 << 28 });
    if (error) throw error;
    return { succeeded: status === 0, output: stdout, messages: stderr.replaceAll(fileSystem, "") };
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** Hides what tells one installation of clang from another: its version, a hash of paths, and offsets into its buffers. */
export function withoutVersion(ir: string): string {
  const places = new Set(Array.from(ir.matchAll(/!srcloc (!\d+)/g), ([, id]) => id));
  return ir
    .replace(/"[^"\n]*clang version [^"\n]*"/g, '"clang"')
    .replace(/__hip_cuid_\w+/g, "__hip_cuid")
    .replace(/^(!\d+) = .*/gm, (line, id: string) => (places.has(id) ? `${id} = !{}` : line));
}
