// The npm package, packed and then installed outside the checkout.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { npmPackage } from "../../www/build/folders";
import { ANSWER, Clang, entry } from "./support/clang-client";
import { startOwnServer } from "./support/server";
import { expect, SCALE, test } from "./support/test";
import { example, passlens, root, run } from "./support/tools";

const SCRIPT = `import { compile, CompileError, type Step } from "passlens";

const compilation = await compile(${JSON.stringify(SCALE)}, { passes: "sroa,instcombine" });
const steps: Step[] = compilation.steps("scale");
const loops = await compile(${JSON.stringify(example("vectors"))}, { passes: "Oz", vectorWidth: 2 });
const { verdicts } = loops.view("scale_and_sum", "loop-vectorize");
export const found = {
  widths: verdicts.flatMap(({ widths }) => widths.filter(({ chosen }) => chosen).map(({ lanes }) => lanes)),
  judged: loops.steps("scale_and_sum").flatMap(({ judged }) => judged.filter(({ isLoop }) => isLoop).map(({ line }) => line)),
  functions: compilation.functions,
  hasStep: steps.some((step) => step.name === "instcombine" && step.changed),
  after: compilation.view("scale", "instcombine").after.text,
  assembly: compilation.assembly("other"),
  errorLine: await compile("define void @f() {\\n  nonsense\\n}").catch((error) => error instanceof CompileError && error.diagnostics[0].line),
};
`;

/** Gives a new folder with the package in it, and without its optional dependency. */
function install(): string {
  const folder = mkdtempSync(join(tmpdir(), "passlens-"));
  const archive = run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder], "", join(root, "www")).stdout;
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  run("npm", ["install", "--offline", "--no-audit", "--omit=optional", `./${archive.trim().split("\n").at(-1) ?? ""}`], "", folder);
  return folder;
}

test("the package serves a working page, and its typed API runs in Node and in a browser", async ({ lens, page, otherHost }) => {
  const folder = install();
  writeFileSync(join(folder, "use.ts"), SCRIPT);
  run(join(root, "node_modules/.bin/tsc"), ["--strict", "--module", "nodenext", "--lib", "es2022", "use.ts"], "", folder);
  const printing = 'import("./use.js").then(({ found }) => console.log(JSON.stringify(found)))';
  const found = JSON.parse(run("node", ["--eval", printing], "", folder).stdout) as { after: string; assembly: string };
  expect(found).toMatchObject({ functions: ["scale", "other"], hasStep: true, errorLine: 2, widths: expect.arrayContaining([2]), judged: [18, 28] });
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

test("the package takes clang from its optional dependency, and names that where it is missing", async ({ page }) => {
  const folder = install();
  const command = join(folder, "node_modules/.bin/passlens");
  const site = join(folder, "node_modules/passlens/site");
  const direct = JSON.stringify(join(site, entry("source-direct")));
  const script = `import(${direct}).then(({ run }) => run(${JSON.stringify(ANSWER)})).then(({ output }) => output, String).then(console.log)`;
  const inNode = () => run("node", ["--eval", script], "", folder).stdout;
  const whenServed = async () => {
    const server = await startOwnServer([command], folder);
    try {
      const { output, failure } = await (await Clang.open(page, server.site)).run(ANSWER);
      return failure ?? output;
    } finally {
      server.stop();
    }
  };
  const sizeOfClang = (site: string) => readdirSync(join(site, "clang")).reduce((sum, name) => sum + statSync(join(site, "clang", name)).size, 0);

  try {
    expect(sizeOfClang(site)).toBeLessThan(4e6);
    const { optionalDependencies } = JSON.parse(readFileSync(join(site, "../package.json"), "utf8")) as Record<string, object>;
    const { version } = JSON.parse(readFileSync(join(npmPackage, "package.json"), "utf8")) as { version: string };
    expect(optionalDependencies).toEqual({ "@yowasp/clang": version });
    expect(inNode()).toContain(`npm install @yowasp/clang@${version}`);
    expect(await whenServed()).toContain("install @yowasp/clang");

    mkdirSync(join(folder, "node_modules/@yowasp"), { recursive: true });
    symlinkSync(npmPackage, join(folder, "node_modules/@yowasp/clang"));
    expect(inNode()).toContain("ret i32 42");
    const compiling = 'import("passlens").then(({ compile }) => compile("int f(int x) {\\n  return x ^ N;\\n}", options))';
    const throughApi = (options: object, shown: string) =>
      run("node", ["--eval", `const options = ${JSON.stringify(options)}; ${compiling}.then((it) => console.log(${shown}))`], "", folder).stdout;
    expect(throughApi({ lang: "c++", flags: "-DN=77" }, 'it.assembly("_Z1fi"), it.view("_Z1fi", "sroa").after.origins.flat().join()')).toMatch(/\$77.* 1,2,2/s);
    expect(throughApi({ lang: "c", flags: "-DN=77", compiler: "llvm" }, 'it.view("f", "SROAPass").after.text')).toContain("xor i32 %x, 77");
    const copy = join(folder, "copy");
    // Each compresses the compiler, so they run side by side.
    const [served] = await Promise.all([whenServed(), promisify(execFile)(command, ["--copy", copy])]);
    expect(served).toContain("ret i32 42");
    expect(readdirSync(copy, { recursive: true }).sort()).toEqual(readdirSync(join(root, "dist"), { recursive: true }).sort());
    expect(sizeOfClang(copy)).toBeGreaterThan(15e6);
  } finally {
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
