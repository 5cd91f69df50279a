// The real programs as single files, their functions, and what native LLVM takes to compile them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { irFolder, run } from "./tools";

export interface Definition {
  name: string;
  /** Counted from 1. */
  firstLine: number;
  lines: string[];
}

/** Links all of a program's IR into the file at `path`. */
export function link(program: string, path: string): void {
  const folder = irFolder(program);
  run("llvm-link-22", ["-S", "-o", path, ...readdirSync(folder).map((file) => join(folder, file))]);
}

/** The shortest is first. */
export function definitionsIn(path: string): Definition[] {
  const lines = readFileSync(path, "utf8").split("\n");
  const found = lines.flatMap((line, index) => {
    const name = /^define .*?@([\w.]+)\(/.exec(line)?.[1];
    return name === undefined ? [] : [{ name, firstLine: index + 1, lines: lines.slice(index, lines.indexOf("}", index)) }];
  });
  return found.sort((one, other) => one.lines.length - other.lines.length);
}

/** The wall time of `opt -O2 | llc`, and the functions that have assembly. */
export function compileNatively(path: string): { milliseconds: number; functions: Set<string> } {
  const start = performance.now();
  const { stdout } = run("sh", ["-c", 'opt-22 -O2 "$0" | llc-22 -O2', path]);
  const milliseconds = performance.now() - start;
  return { milliseconds, functions: new Set(stdout.match(/(?<=\.type\t).*(?=,@function)/g)) };
}
