// Measures the page, for docs/performance.md. It prints figures, and fails only if the page does not work.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { downloadSizes, TARGETS, total } from "./support/download";
import type { Lens } from "./support/lens";
import { expect, test } from "./support/test";
import { example, hugeLog, irFolder, root, run } from "./support/tools";

interface Probe {
  /** For each key or file, the milliseconds until its result was painted. */
  latencies: number[];
  longestTask: number;
}
declare const probe: Probe;

const report = (what: string, figure: string) => console.log(`  ${what.padEnd(44)} ${figure}`);
const kilobytes = (bytes: number) => `${Math.round(bytes / 1000)} kB`;
const seconds = (milliseconds: number) => `${(milliseconds / 1000).toFixed(2)} s`;

test.setTimeout(30 * 60_000);

/** Times each action in the page itself, from its event to the end of the first frame in which nothing is awaited. */
async function startProbe({ page }: Lens): Promise<void> {
  await page.evaluate(() => {
    const probe: Probe = { latencies: [], longestTask: 0 };
    let start = 0;
    Object.assign(self, { probe });
    for (const type of ["keydown", "change", "paste"]) addEventListener(type, (event) => (start = event.timeStamp), true);
    new MutationObserver(() => {
      if (!document.querySelector('.app[data-busy="false"]')) return;
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => probe.latencies.push(performance.now() - start);
      requestAnimationFrame(() => port2.postMessage(null));
    }).observe(document, { subtree: true, attributeFilter: ["data-busy"] });
    new PerformanceObserver((list) => {
      probe.longestTask = Math.max(probe.longestTask, ...list.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
  });
}

async function timed({ page }: Lens, act: () => Promise<void>): Promise<number> {
  await page.evaluate(() => (probe.latencies = []));
  await act();
  const latency = await page.waitForFunction(() => probe.latencies[0], undefined, { polling: 100 });
  return (await latency.jsonValue()) ?? NaN;
}

async function summary({ page }: Lens, times: number[]): Promise<string> {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => `${sorted[Math.floor(share * (sorted.length - 1))]?.toFixed(0) ?? "?"} ms`;
  const task = await page.evaluate(() => probe.longestTask);
  const spread = times.length > 1 ? `median ${at(0.5)}, 95% within ${at(0.95)}, of ${times.length}` : seconds(times[0] ?? NaN);
  return `${spread}; longest main-thread task ${task ? task.toFixed(0) : "under 50"} ms`;
}

async function drop(lens: Lens, path: string): Promise<number> {
  await lens.open();
  await startProbe(lens);
  return timed(lens, () => lens.page.getByLabel("Open…").setInputFiles(path));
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
  const folder = test.info().outputPath();
  const peer = run("npm", ["pack", "--silent", "@yowasp/clang"], "", folder).stdout.trim();
  report(`${peer}, gzip`, kilobytes(statSync(join(folder, peer)).size));
});

test("a keystroke in 200 lines", async ({ lens, page }) => {
  const code = example("sum-of-squares").replace(/^;.*\n/gm, "");
  const copies = [0, 1, 2, 3].map((copy) => code.replaceAll(/@\w+/g, `$&${copy}`));
  const ir = copies.join("");
  await lens.open(ir);
  await lens.line(lens.input, "mul nsw i32 %5, 8").click();
  await page.keyboard.press("End");
  await startProbe(lens);
  const times = [];
  for (let key = 0; key < 60; key++) times.push(await timed(lens, () => page.keyboard.press(key % 2 ? "Backspace" : "3")));
  report(`A keystroke in ${ir.split("\n").length} lines`, await summary(lens, times));
});

for (const [file, name] of [["lstrlib", "str_format"], ["lvm", "luaV_execute"]] as const) {
  test(`steps of Lua's ${name}`, async ({ lens, page }) => {
    await drop(lens, join(irFolder("lua"), `${file}.ll`));
    await lens.chooseFunction(name);
    await lens.passes.press("Home");
    await lens.settled();
    await page.evaluate(() => (probe.longestTask = 0));
    const changed = Number.parseInt(await page.locator(".passes .heading small").innerText());
    for (const [key, direction] of [["ArrowDown", "next"], ["ArrowUp", "previous"]] as const) {
      const times = [];
      for (let step = 1; step < changed; step++) times.push(await timed(lens, () => page.keyboard.press(key)));
      report(`The ${direction} step of ${name}`, await summary(lens, times));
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

test("opening SQLite", async ({ lens }) => {
  report("SQLite, to its first function", await summary(lens, [await drop(lens, join(irFolder("sqlite"), "sqlite3.ll"))]));
  await expect(lens.assembly).toContainText(":");
});

test("opening a 100 MB log", async ({ lens }) => {
  const path = test.info().outputPath("huge.log");
  writeFileSync(path, hugeLog().text);
  report("A 100 MB log", await summary(lens, [await drop(lens, path)]));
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
