// The npm package, packed and then installed outside the checkout.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, SCALE, test } from "./support/test";
import { passlens, root, run } from "./support/tools";

const SCRIPT = `import { compile, CompileError, type Step } from "passlens";

const compilation = await compile(${JSON.stringify(SCALE)}, { passes: "sroa,instcombine" });
const steps: Step[] = compilation.steps("scale");
export const found = {
  functions: compilation.functions,
  hasStep: steps.some((step) => step.name === "instcombine" && step.changed),
  after: compilation.view("scale", "instcombine").after.text,
  assembly: compilation.assembly("other"),
  errorLine: await compile("define void @f() {\\n  nonsense\\n}").catch((error) => error instanceof CompileError && error.diagnostics[0].line),
};
`;

test("the package serves a working page, and its typed API runs in Node and in a browser", async ({ lens, page, otherHost }) => {
  const folder = mkdtempSync(join(tmpdir(), "passlens-"));
  const archive = run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], "", join(root, "www")).stdout;
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  run("npm", ["install", "--offline", "--no-audit", `./${archive.trim().split("\n").at(-1) ?? ""}`], "", folder);

  writeFileSync(join(folder, "use.ts"), SCRIPT);
  run(join(root, "node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "--lib", "es2022", "use.ts"], "", folder);
  const printing = 'import("./use.js").then(({ found }) => console.log(JSON.stringify(found)))';
  const found = JSON.parse(run("node", ["--eval", printing], "", folder).stdout) as { after: string; assembly: string };
  expect(found).toMatchObject({ functions: ["scale", "other"], hasStep: true, errorLine: 2 });
  expect(found.after).toContain("shl i32 %x, 3");
  expect(found.assembly).toContain("other:");
  expect(passlens(["llc"], passlens(["opt", "-passes=sroa,instcombine"], SCALE))).toContain(found.assembly);

  otherHost.mount(folder, "/app");
  const imports = { passlens: "/app/node_modules/passlens/site/api.js" };
  await page.goto(otherHost.put("/user", `<script type="importmap">${JSON.stringify({ imports })}</script>`));
  expect(await page.evaluate('import("/app/use.js").then(({ found }) => found)')).toEqual(found);

  const server = spawn(join(folder, "node_modules/.bin/passlens"), ["--port", "0"], { cwd: folder });
  try {
    await lens.goto(/http\S+/.exec(String(await once(server.stdout, "data")))?.[0] ?? "");
    await expect(lens.assembly).toContainText("sum_of_squares:");
  } finally {
    server.kill();
    rmSync(folder, { recursive: true });
  }
});
