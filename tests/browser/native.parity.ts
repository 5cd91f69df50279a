// Compiles each file under $FOLDER in Chromium and with the command line, and expects the same steps and assembly.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "./support/test";
import { root } from "./support/tools";

interface Traced {
  function: string;
  step: string;
  level: string;
  changed: boolean;
  sizeAfter: number;
  after: string;
}

/** A line for each step that changed a function, and the assembly of each, in any order. */
function natively(ir: string): string[] {
  const command = resolve(root, process.env.PASSLENS ?? "");
  const { stdout } = spawnSync(command, ["trace", "--json"], { input: ir, encoding: "utf8", maxBuffer: 1 << 29 });
  const steps = stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line) as Traced] : []));
  return steps
    .filter(({ changed }) => changed)
    .flatMap((it) => [`${it.function} ${it.step} ${it.sizeAfter}`, ...(it.level === "assembly" ? [it.after] : [])]);
}

test("wasm gives what the command line gives", async ({ lens, page, host }) => {
  test.setTimeout(0);
  const entries = readdirSync(resolve(root, process.env.FOLDER ?? "tests/files"), { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const blank = host.put("/blank", "");
  await page.goto(blank);
  const failures = [];
  for (const path of paths) {
    const ir = readFileSync(path, "utf8");
    const found = await page.evaluate(async ([api, ir]) => {
      const { compile, CompileError } = (await import(api)) as typeof import("../../www/src/package/api");
      try {
        const compiled = await compile(ir);
        const lines = compiled.functions.flatMap((name) => {
          const steps = compiled.steps(name).filter(({ changed }) => changed);
          const assembly = steps.at(-1)?.level === "assembly" ? [compiled.assembly(name)] : [];
          return [...steps.map((step) => `${name} ${step.name} ${step.sizeAfter}`), ...assembly];
        });
        compiled.close();
        return lines;
      } catch (error) {
        return error instanceof CompileError ? [] : [`crashed: ${String(error)}`];
      }
    }, [`${lens.site}api.js`, ir] as const);
    const [ours, theirs] = [found.toSorted(), natively(ir).toSorted()];
    if (ours.join() !== theirs.join()) {
      failures.push(`${path}: ${ours.find((line, index) => line !== theirs[index])?.slice(0, 100) ?? "too few steps"}`);
      await page.goto(blank);
    }
  }
  console.log(`  ${paths.length - failures.length} of ${paths.length} files agree`);
  expect(failures).toEqual([]);
});
