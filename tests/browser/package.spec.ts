// The npm package, packed and then installed outside the checkout.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startOwnServer } from "./support/server";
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

  const server = await startOwnServer([join(folder, "node_modules/.bin/passlens")], folder);
  try {
    await lens.goto(server.site);
    await expect(lens.assembly).toContainText("sum_of_squares:");
    const script = `<script type="module" src="${server.site}passlens.js"></script>`;
    await page.goto(otherHost.put("/article", `${script}<pass-lens>${SCALE}</pass-lens>`));
    await expect(lens.assembly).toContainText("scale:");
  } finally {
    server.stop();
    rmSync(folder, { recursive: true });
  }
});

test("of a folder that is served, other origins can read passlens's files and no others", async ({ page, otherHost }) => {
  const folder = test.info().outputPath("site");
  cpSync(join(root, "dist"), folder, { recursive: true });
  const own = ["notes.txt", "assets/notes.txt", "examples/mine.ll"];
  for (const file of own) writeFileSync(join(folder, file), "mine");
  const server = await startOwnServer(["node", join(root, "www/lib/serve.js"), folder]);
  const readable = async (files: string[]) => {
    const canRead = (file: string) => page.evaluate((url) => fetch(url).then(({ ok }) => ok, () => false), server.site + file);
    const answers = await Promise.all(files.map(canRead));
    return files.filter((_, index) => answers[index]);
  };
  try {
    await page.goto(`${server.site}notes.txt`);
    expect(await readable(own)).toEqual(own);
    await page.goto(otherHost.put("/elsewhere", ""));
    const shared = ["passlens.js", "fences.js?v=1", "examples/noundef.ll"];
    expect(await readable([...own, ...shared])).toEqual(shared);

    // With no list of files, it is not a copy of the site.
    rmSync(join(folder, "service-worker.js"));
    expect(await readable(["index.html", ...own])).toEqual([]);
  } finally {
    server.stop();
  }
});
