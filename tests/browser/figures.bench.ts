// Measures the page, for docs/performance.md. It prints figures, and fails only if the page does not work.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { downloadSizes, TARGETS, total } from "./support/download";
import type { Lens } from "./support/lens";
import { Probe, type Timing } from "./support/probe";
import { compileNatively, type Definition, definitionsIn, link } from "./support/programs";
import { expect, returning, test } from "./support/test";
import { example, hugeLog, irFolder, root, run } from "./support/tools";

const report = (what: string, figure: string) => console.log(`  ${what.padEnd(44)} ${figure}`);
const kilobytes = (bytes: number) => `${Math.round(bytes / 1000)} kB`;
const seconds = (milliseconds: number) => `${(milliseconds / 1000).toFixed(2)} s`;

test.setTimeout(30 * 60_000);

/** A figure for one function says little, since what it calls decides the time. */
const FUNCTIONS_TRIED = 3;

function quantile(numbers: number[], share: number): number {
  return numbers.toSorted((a, b) => a - b)[Math.floor(share * (numbers.length - 1))] ?? NaN;
}

const medianLatency = (timings: Timing[]) => quantile(timings.map(({ latency }) => latency), 0.5);

async function summary(probe: Probe, timings: Timing[]): Promise<string> {
  const spread = (numbers: number[]) => {
    const [median, high] = [0.5, 0.95].map((share) => quantile(numbers, share).toFixed(1));
    return numbers.length > 1 ? `${median} ms (95% within ${high})` : seconds(numbers[0] ?? NaN);
  };
  const task = await probe.longestTask();
  const painted = spread(timings.map(({ latency }) => latency));
  const work = spread(timings.map(({ work }) => work));
  return `painted in ${painted}; main thread ${work}; longest task ${task ? task.toFixed(0) : "under 50"} ms`;
}

/** A page that has shown its first result, and holds nothing of the last measurement. */
async function freshProbe(lens: Lens): Promise<Probe> {
  await lens.page.goto("about:blank");
  await lens.open(returning(0));
  return Probe.start(lens.page);
}

/** Types a digit at the end of a line and deletes it again, over and over. */
async function typeDigits({ page }: Lens, probe: Probe, keys: number): Promise<Timing[]> {
  const timings = [];
  for (let key = 0; key < keys; key++) timings.push(await probe.time(() => page.keyboard.press(key % 2 ? "Backspace" : `${key % 10}`)));
  return timings;
}

/** The functions from the one that is longer than this share of all, without those that LLVM inlines away. */
function functionsFrom(share: number, path: string, kept: Set<string>): Definition[] {
  const all = definitionsIn(path);
  return all.slice(Math.floor(share * all.length)).filter(({ name }) => kept.has(name));
}

test("bytes to the first result", async ({ lens, page, host }) => {
  for (const target of TARGETS) {
    await page.goto("about:blank");
    host.requests.length = 0;
    await lens.open(example("sum-of-squares"), `target=${target}`);
    const sizes = downloadSizes(host);
    for (const [file, size] of [...sizes].filter(([, size]) => size > 20_000)) report(`  ${file}`, kilobytes(size));
    report(`All of it for ${target}, Brotli`, kilobytes(total(sizes)));
  }
  const clang = readdirSync(join(root, "dist/clang")).map((name) => ({ name, size: statSync(join(root, "dist/clang", name)).size }));
  const isPack = ({ name }: { name: string }) => !/^(compiler|decoder|catalogue)-/.test(name);
  const sum = (files: typeof clang) => kilobytes(files.reduce((bytes, { size }) => bytes + size, 0));
  report("clang, and its packs of headers", `${sum(clang.filter((file) => !isPack(file)))}, ${sum(clang.filter(isPack))}`);
});

for (const [program, size, share] of [["sqlite", "median", 0.5], ["zlib", "small", 0.25], ["lua", "small", 0.25]] as const) {
  test(`dropping ${program}, to a ${size} function`, async ({ lens, page }) => {
    const path = test.info().outputPath(`${program}.ll`);
    link(program, path);
    const native = compileNatively(path);
    const timings = [];
    for (const { name, lines } of functionsFrom(share, path, native.functions)) {
      const probe = await freshProbe(lens);
      const timing = await probe.timeToFunction(path, name);
      // Our inliner may have removed it.
      if (await page.locator(".absence").isVisible()) continue;
      expect(await lens.copied("Copy the assembly")).toContain(`${name}:`);
      report(`  @${name}, ${lines.length} lines`, await summary(probe, [timing]));
      if (timings.push(timing) === FUNCTIONS_TRIED) break;
    }
    const time = medianLatency(timings);
    const ratio = (native.milliseconds / time).toFixed(1);
    report(`${program}, to a ${size} function's assembly`, `${seconds(time)}; native LLVM ${seconds(native.milliseconds)}, ${ratio}x`);
  });
}

// It allocates, so it can reach the collector, the interpreter and most of what they call.
test("dropping lua, to a small function that reaches much", async ({ lens }) => {
  const path = test.info().outputPath("lua.ll");
  link("lua", path);
  const native = compileNatively(path).milliseconds;
  const { latency } = await (await freshProbe(lens)).timeToFunction(path, "luaF_newLclosure");
  report("lua, to luaF_newLclosure's assembly", `${seconds(latency)}; native LLVM ${seconds(native)}, ${(native / latency).toFixed(1)}x`);
});

test("a keystroke in 200 lines", async ({ lens, page }) => {
  const code = example("sum-of-squares").replace(/^;.*\n/gm, "");
  const ir = [0, 1, 2, 3].map((copy) => code.replaceAll(/@\w+/g, `$&${copy}`)).join("");
  const path = test.info().outputPath("typed.ll");
  writeFileSync(path, ir);
  const native = quantile(Array.from({ length: 21 }, () => compileNatively(path).milliseconds), 0.5);
  await lens.open(ir);
  // The edit is in the function on show, so that every pane changes.
  await lens.chooseFunction("sum_of_squares0");
  await lens.line(lens.input, "mul nsw i32 %5, 8").click();
  await page.keyboard.press("End");
  await lens.button("Why").click();
  await lens.input.focus();
  const probe = await Probe.start(page);
  const timings = await typeDigits(lens, probe, 60);
  report(`A keystroke in ${ir.split("\n").length} lines`, await summary(probe, timings));
  report("  Native LLVM on those lines", `${native.toFixed(1)} ms, ${(native / medianLatency(timings)).toFixed(1)}x`);
});

const THIRTY_LINES = `#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct entry { uint32_t hash; const char *name; struct entry *next; };

static uint32_t hash_of(const char *name) {
  uint32_t hash = 5381;
  for (size_t i = 0, n = strlen(name); i < n; i++)
    hash = hash * 33 + (unsigned char)name[i];
  return hash;
}

struct entry *intern(struct entry **table, const char *name) {
  uint32_t hash = hash_of(name);
  struct entry **slot = &table[hash % 61
  ];
  for (struct entry *each = *slot; each; each = each->next)
    if (each->hash == hash && strcmp(each->name, name) == 0)
      return each;
  struct entry *fresh = malloc(sizeof *fresh);
  if (!fresh)
    return NULL;
  fresh->hash = hash;
  fresh->name = name;
  fresh->next = *slot;
  *slot = fresh;
  return fresh;
}
`;

test("a keystroke in 30 lines of C", async ({ lens, page }) => {
  const start = performance.now();
  await lens.openSource(THIRTY_LINES);
  report("A link with C, on loopback", seconds(performance.now() - start));
  await lens.line(lens.input, "hash % 61").click();
  await page.keyboard.press("End");
  const probe = await Probe.start(page);
  // Each text is new, since the session keeps clang's answers to the last few.
  const type = async (keys: number) => {
    const timings = [];
    for (let key = 0; key < keys; key++) {
      await page.keyboard.press("Shift+ArrowLeft");
      await probe.forget();
      timings.push(await probe.time(() => page.keyboard.press(`${(key + 2) % 10}`)));
    }
    return timings;
  };
  await type(10);
  report("A keystroke in 30 lines of C", await summary(probe, await type(60)));
  await expect(lens.diagnostics).toBeEmpty();
});

test("a keystroke in one function of Lua", async ({ lens, page }) => {
  const path = test.info().outputPath("lua.ll");
  link("lua", path);
  const addsConstant = (line: string) => /= add nsw i32 %[\w.]+, \d$/.test(line);
  const edited = functionsFrom(0.5, path, compileNatively(path).functions).find(({ lines }) => lines.some(addsConstant));
  if (!edited) throw new Error("No function adds a constant.");
  const opening = await (await freshProbe(lens)).timeToFunction(path, edited.name);
  // The editor's other keys come with its search panel.
  await lens.input.press("ControlOrMeta+f");
  await page.getByRole("textbox", { name: "Find" }).press("Escape");
  await lens.input.press("ControlOrMeta+Alt+g");
  await page.getByRole("textbox", { name: "Go to line" }).fill(`${edited.firstLine + edited.lines.findIndex(addsConstant)}`);
  await page.keyboard.press("Enter");
  await lens.input.press("End");
  const probe = await Probe.start(page);
  const timings = await typeDigits(lens, probe, 10);
  await expect(page.locator(".stale")).toHaveCount(0);
  report(`A keystroke in Lua's @${edited.name}`, await summary(probe, timings));
  report("  Opening Lua, to that function", `${seconds(opening.latency)}, ${(opening.latency / medianLatency(timings)).toFixed(1)}x as long`);
});

for (const [file, name] of [["lstrlib", "str_rep"], ["lstrlib", "str_format"], ["lvm", "luaV_execute"]] as const) {
  test(`steps of Lua's ${name}`, async ({ lens, page }) => {
    await (await freshProbe(lens)).timeToFunction(join(irFolder("lua"), `${file}.ll`), name);
    await lens.passes.press("Home");
    await lens.settled();
    const probe = await Probe.start(page);
    const changed = Number.parseInt(await page.locator(".passes .heading small").innerText());
    for (const [key, direction] of [["ArrowDown", "next"], ["ArrowUp", "previous"]] as const) {
      const timings = [];
      for (let step = 1; step < changed; step++) timings.push(await probe.time(() => page.keyboard.press(key)));
      report(`The ${direction} step of ${name}`, await summary(probe, timings));
    }
  });
}

for (const program of ["lua", "zlib", "sqlite"]) {
  test(`compiling ${program}`, async ({ lens, page, host }) => {
    const folder = irFolder(program);
    const files = readdirSync(folder);
    host.mount(folder, "/ir");
    await page.goto(host.put("/blank", ""));
    const { time, memory } = await page.evaluate(async ([api, files]) => {
      const instantiate = WebAssembly.instantiateStreaming;
      let heap: unknown;
      WebAssembly.instantiateStreaming = async (source, imports) => {
        const made = await instantiate(source, imports);
        heap = made.instance.exports.memory;
        return made;
      };
      const { compile } = (await import(api)) as typeof import("../../www/src/package/api");
      await compile("define void @warm() { ret void }");
      const texts = await Promise.all(files.map(async (file) => (await fetch(`/ir/${file}`)).text()));
      const start = performance.now();
      for (const text of texts) (await compile(text)).close();
      return { time: performance.now() - start, memory: (heap as WebAssembly.Memory).buffer.byteLength };
    }, [`${lens.site}api.js`, files] as const);

    const [start, bitcode] = [performance.now(), test.info().outputPath("optimised.bc")];
    for (const file of files) {
      run("opt-22", ["-O2", join(folder, file), "-o", bitcode]);
      run("llc-22", ["-O2", bitcode, "-o", "/dev/null"]);
    }
    const peer = performance.now() - start;
    report(`${program}, traced`, `${seconds(time)} in ${memory >> 20} MiB; native LLVM ${seconds(peer)}, ${(peer / time).toFixed(1)}x`);
  });
}

test("opening a 100 MB log", async ({ lens, page }) => {
  const path = test.info().outputPath("huge.log");
  writeFileSync(path, hugeLog().text);
  const probe = await freshProbe(lens);
  report("A 100 MB log", await summary(probe, [await probe.time(() => page.getByLabel("Open…").setInputFiles(path))]));
});

test("checking a step", async ({ lens }) => {
  for (const [passes, verdict] of [["instcombine", "proved"], ["instcombine<unsound-select-lanes>", "refuted"]] as const) {
    await lens.page.goto("about:blank");
    await lens.open(example("select-lanes"), `passes=${passes}`);
    await lens.button("Check").click();
    const start = performance.now();
    await lens.button("Check this step").click();
    await lens.page.waitForFunction((verdict) => document.querySelector(".verdict")?.textContent.startsWith(verdict), verdict);
    report(`Select-lanes ${verdict}, loading included`, seconds(performance.now() - start));
  }
});

test("checking a pasted pair", async ({ lens, page }) => {
  for (const [name, verdict] of [["sound", "proved"], ["unsound", "refuted"]] as const) {
    await page.goto("about:blank");
    await lens.open();
    const start = performance.now();
    await lens.paste(readFileSync(join(root, `tests/files/check/select-lanes-${name}.ll`), "utf8"));
    await page.waitForFunction((verdict) => document.querySelector(".verdict")?.textContent.startsWith(verdict), verdict);
    report(`The ${name} select-lanes pair, loading included`, seconds(performance.now() - start));
  }
});
