// The layer that runs clang: its answers beside a native clang's, its downloads, and how it fails.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { HeaderTree } from "../../www/src/clang/header-tree";
import type { Job, Outcome } from "../../www/src/clang/job";
import { load } from "../../www/src/clang/load";
import { preambleOf } from "../../www/src/clang/preamble";
import { ANSWER, Clang, entry, job, type Result } from "./support/clang-client";
import { runNatively, withoutVersion } from "./support/native-clang";
import type { Host } from "./support/server";
import { expect, SCALE, test as base } from "./support/test";
import { onPath, root, run } from "./support/tools";

/** `warm` is shared, since loading the compiler takes longer than most of these tests. */
const test = base.extend<object, { warm: Clang }>({
  warm: [
    async ({ browser, ownServer }, use) => {
      const page = await browser.newPage();
      await use(await Clang.open(page, ownServer));
      await page.close();
    },
    { scope: "worker" },
  ],
});

const X86 = "x86_64-unknown-linux-gnu";
const GPU = "amdgcn-amd-amdhsa";
const CORTEX_M = "thumbv8.1m.main-none-eabihf";
/** Macros from `M1` up, each twice as long as the one before. */
const doubling = (levels: number) => Array.from({ length: levels }, (_, level) => `#define M${level + 1} M${level} M${level}\n`).join("");
/** Its condition has 2⁴⁰ terms, which the preprocessor reads one by one. */
const ENDLESS = job("c", "", `#define M0 +1\n${doubling(40)}#if M40\n#endif\n`);

const kinds = ({ activities }: Result) => activities.map(({ kind }) => kind);
const downloadsOf = (host: Host) => host.requests.flatMap((path) => /\/clang\/(.*)-\w+\.\w+$/.exec(path)?.[1] ?? []);

async function expectAsNative(clang: Clang, job: Job, triple: string, succeeded = true): Promise<Result> {
  const result = await clang.run(job);
  const native = runNatively(job, triple);
  expect(result.failure ?? result.messages).toBe(native.messages);
  expect(result.succeeded, result.messages).toBe(succeeded);
  expect(withoutVersion(result.output ?? "")).toBe(withoutVersion(native.output));
  return result;
}

const C_LIBRARY = `#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
_Static_assert(sizeof(int8_t) == 1 && sizeof(int16_t) == 2 && sizeof(int32_t) == 4 && sizeof(uint64_t) == 8, "");
_Static_assert(sizeof(intptr_t) == sizeof(void *) && sizeof(strlen("")) == sizeof(void *), "");
_Static_assert(SIZE_MAX == (size_t)-1 && LONG_MAX == __LONG_MAX__ && CHAR_MAX == ((char)-1 < 0 ? 127 : 255), "");
double f(const char *text, uint64_t n) {
  printf("%" PRIu64, n);
  return sqrt(atof(text)) + strlen(text);
}
`;

const LINUX = `#include <asm/byteorder.h>
#include <asm/unistd.h>
#include <linux/types.h>
_Static_assert(sizeof(__kernel_size_t) == sizeof(void *) && __NR_write == WRITE, "");
`;

const LIBBPF = `#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_endian.h>
_Static_assert(sizeof(__kernel_size_t) == 8, "");
SEC("xdp") int filter(struct xdp_md *context) {
  struct ethhdr *frame = (void *)(long)context->data;
  return frame->h_proto == bpf_htons(ETH_P_IP) ? bpf_get_prandom_u32() : XDP_PASS;
}
`;

test("C with each target's C library gives native clang's IR", async ({ warm }) => {
  for (const triple of [X86, "aarch64-linux-gnu", "armv7a-linux-gnueabihf", CORTEX_M, "bpfel"]) {
    // Debian's clang has a default of its own, and another where it finds a libgcc for AArch64.
    const settled = triple.startsWith("armv7") ? "-mfpu=neon" : triple.startsWith("aarch64") ? "-mno-outline-atomics" : "";
    await expectAsNative(warm, job("c", `--target=${triple} ${settled}`, C_LIBRARY), triple);
  }
  await expectAsNative(warm, job("c", `--target=${GPU} -mcpu=gfx942 -nogpulib`, C_LIBRARY), GPU);
});

test("Linux's headers are those of the architecture, and libbpf's work", async ({ warm }) => {
  for (const [triple, write] of [[X86, 1], ["aarch64-linux-gnu", 64], ["armv7a-linux-gnueabihf", 4]] as const) {
    await expectAsNative(warm, job("c", `--target=${triple} -DWRITE=${write}`, LINUX), triple);
  }
  await expectAsNative(warm, job("c", "--target=bpfel -g", LIBBPF), "bpfel");
  const { messages } = await warm.run(job("c", "--target=bpfel", '#include "vmlinux.h"\n#include <bpf/bpf_helpers.h>\n'));
  expect(messages?.match(/error: .*/g)).toEqual([expect.stringContaining("Include <linux/bpf.h>")]);
});

test("the intrinsics of x86 and Arm are there", async ({ warm }) => {
  await expectAsNative(warm, job("c", "", "#include <emmintrin.h>\n__m128i f(__m128i a) { return _mm_add_epi8(a, a); }"), X86);
  const helium = "#include <arm_acle.h>\n#include <arm_cmse.h>\n#include <arm_mve.h>\nint f(int8x16_t a) { return __clz(vaddvq(a)); }";
  await expectAsNative(warm, job("c", `--target=${CORTEX_M} -mcpu=cortex-m55`, helium), CORTEX_M);
  const neon = await warm.run(job("c", "--target=aarch64-linux-gnu", "#if __has_include(<arm_neon.h>)\nint found;\n#endif"));
  expect(neon.output).toContain("@found");
  expect(kinds(neon)).not.toContain("downloading");
});

test("a target with no fitting C library gets only the freestanding headers", async ({ warm }) => {
  const windows = (source: string) => warm.run(job("c", "--target=x86_64-pc-windows-msvc", source));
  expect(await windows("#include <stdint.h>\nint64_t n;")).toMatchObject({ succeeded: true });
  expect((await windows("#include <stdio.h>\n")).messages).toContain("'stdio.h' file not found");
});

test("C++ precompiles its includes once, and its IR and messages stay native clang's", async ({ warm }) => {
  const includes = "#include <vector>\r\n\n#define LIMIT 3 // three\n#include <algorithm>\n#include <iostream>\n";
  const body = "void f(std::vector<int> &v) { v.push_back(__LINE__); std::cout << *std::max_element(v.begin(), v.end()); }";
  expect(kinds(await expectAsNative(warm, job("cpp", "", `// Grüße\n${includes}${body}`), X86))).toContain("precompiling");

  const faults = "#define LIMIT 4\nstruct S {};\nbool f(S s) { return std::less<S>()(s, s); }";
  const edited = await expectAsNative(warm, job("cpp", "", `/* Another comment */\n${includes}${faults}`), X86, false);
  expect(kinds(edited)).toEqual(["running"]);
  expect(edited.messages).toContain("In file included from input.cpp:2:");
  expect(edited.messages).toContain("\ninput.cpp:4:9: note: previous definition");
});

test("libc++ works over newlib", async ({ warm }) => {
  const source = "#include <array>\n#include <vector>\nvoid f(std::vector<int> &v, std::array<int, 2> a) { v.push_back(a[1]); }";
  await expectAsNative(warm, job("cpp", `--target=${CORTEX_M}`, source), CORTEX_M);
});

test("a warning or an error among the includes is given on every run", async ({ warm }) => {
  const warning = job("c", "", "#define NULL 1\n#define NULL 2\n#include <stdint.h>\nint n;");
  for (const round of [1, 2]) expect((await expectAsNative(warm, warning, X86)).messages, `round ${round}`).toContain("redefined");
  await expectAsNative(warm, job("c", "", "#include <stdint.h>\n#include <stdi>\n"), X86, false);
});

test("only plain lines count as the start that is precompiled", () => {
  const start = (source: string) => preambleOf(source, (header) => header !== "missing").text;
  expect(start('/* a\n b */\n # include <a> // c\n#define N 1\n#include "b"\n#define M 2\nint n;')).toBe('\n\n # include <a>\n#define N 1\n#include "b"\n');
  for (const rest of ["#include <missing>\n", "#if 0\n", "// a \\\n", "#define N \\\n", '#define S "/*"\n', "/* /* */\n", "/*\n"]) {
    expect(start(`#include <a>\n${rest}#include <b>\n`), rest).toBe("#include <a>\n");
  }
});

test("OpenCL and HIP give native clang's IR", async ({ warm }) => {
  await expectAsNative(warm, job("cl", "", "kernel void k(global float *a) { a[get_global_id(0)] = sqrt(a[0]); }"), GPU);
  await expectAsNative(warm, job("hip", "", "__global__ void k(float *a) { a[threadIdx.x] = sqrtf(a[0]); }"), GPU);
  await expectAsNative(warm, job("hip", "", "struct S { S(S &); };\n__global__ void k(S *s) { __ldg(s); }"), GPU, false);
});

test("the driver's own answers, warnings and errors come through, also the second time", async ({ warm }) => {
  const withFlags = (flags: string, source = "int n;") => warm.run(job("c", flags, source));
  for (const source of ["int first;", "int second;"]) {
    expect(await withFlags("-fnonsense", source)).toMatchObject({ succeeded: false, messages: "clang: error: unknown argument: '-fnonsense'\n" });
    const warned = await withFlags("-L/lib", source);
    expect(warned.messages).toMatch(/^clang: warning: argument unused.*\n$/);
    expect(warned.output).toContain(source.slice(4, -1));
  }
  expect((await withFlags("--version")).output).toContain("clang version 22");
  expect((await withFlags("-###")).messages).toContain('"-cc1"');
  expect((await withFlags('-E -DTEXT="größer\\n€€€€€€€€€€€€€€€€$"', "TEXT")).output).toContain('"größer\\n€€€€€€€€€€€€€€€€$"');
  expect((await withFlags("-nostdinc", "#include <stddef.h>\n")).messages).toContain("file not found");
  expect(await withFlags("-I/usr/include -ffreestanding", "#include <string.h>\n")).toMatchObject({ succeeded: true, messages: "" });
  expect(await withFlags("-fno-integrated-as -save-temps")).toMatchObject({ succeeded: false, messages: expect.stringContaining("more than one run") });
});

test("LLVM's passes run on IR, and bitcode is read", async ({ warm }) => {
  const flags = `-x ir --target=${X86} -O2 -S -emit-llvm`.split(" ");
  const { output, messages } = await warm.run({ arguments: [...flags, "-mllvm", "-print-changed"], file: "input.ll", contents: SCALE });
  expect(output).toContain("shl i32 %x, 3");
  expect(messages).toContain("*** IR Dump After SROAPass on scale ***");

  const bitcode = test.info().outputPath("input.bc");
  run("llvm-as-22", ["-o", bitcode], SCALE);
  expect((await warm.run({ arguments: flags, file: "input.bc", contents: new Uint8Array(readFileSync(bitcode)) })).output).toContain("@scale");
});

test("a crash, too deep an input and too much output each get a sentence, and the next run works", async ({ warm }) => {
  const troubles: [Job, RegExp][] = [
    [job("c", "", "#pragma clang __debug crash\n"), /^clang crashed/],
    [job("c", "", `int f(int x) { ${"if (x) x++; else ".repeat(20_000)}; }`), /^clang overflowed its stack/],
    [job("c", "-E", `#define M0 "${"x".repeat(40_000)}"\n${doubling(13)}M13`), /more than 256 MiB/],
  ];
  for (const [trouble, sentence] of troubles) {
    expect((await warm.run(trouble)).failure).toMatch(sentence);
    expect((await warm.run(ANSWER)).output).toContain("ret i32 42");
  }
});

test("aborting drops a job that waits, and ends one that runs", async ({ warm }) => {
  const endings = await warm.client.evaluate(async (client, [endless, answer]) => {
    const order: string[] = [];
    const start = (name: string, job: Job, abort: AbortController, onActivity: () => void) =>
      client.run(job, abort.signal, onActivity).then(() => order.push(`${name} done`), () => order.push(`${name} aborted`));
    const [running, waiting] = [new AbortController(), new AbortController()];
    await Promise.all([
      start("running", endless, running, () => waiting.abort()),
      start("waiting", answer, waiting, () => order.push("waiting ran")).then(() => setTimeout(() => running.abort(), 500)),
      start("last", answer, new AbortController(), () => undefined),
    ]);
    return order;
  }, [ENDLESS, ANSWER] as const);
  expect(endings).toEqual(["waiting aborted", "running aborted", "last done"]);
});

/** Moves the page's clock on until the run ends. */
async function failureInTime(page: Page, running: Promise<Result>): Promise<string | undefined> {
  let result: Result | undefined;
  void running.then((ended) => (result = ended));
  await expect.poll(() => page.clock.fastForward(61_000).then(() => result)).toBeDefined();
  return result?.failure;
}

test("the first use shows progress, survives failures and a hang, and fetches each file once", async ({ lens, page, host }) => {
  await page.clock.install();
  const clang = await Clang.open(page, lens.site);
  const stale = `${lens.site}clang/compiler-older.bin`;
  await page.evaluate(async ([name, url]) => (await caches.open(name)).put(url, new Response("old")), [`passlens-clang ${lens.site}clang/`, stale] as const);
  const size = await clang.downloadBytes();
  expect(size).toBeGreaterThan(15e6);
  expect(size).toBeLessThan(18.1e6);
  expect(downloadsOf(host)).toEqual([]);

  const answerCompiler = (answer: (response: ServerResponse) => void) => {
    host.intercept = ({ url = "" }, response) => {
      if (url.includes("/clang/compiler-")) answer(response);
      return url.includes("/clang/compiler-");
    };
  };
  answerCompiler((response) => response.writeHead(503).end());
  expect((await clang.run(ANSWER)).failure).toBe("The download of clang failed (status 503).");
  answerCompiler((response) => response.end("<!doctype html>"));
  expect((await clang.run(ANSWER)).failure).toBe("The download of clang failed (the host sent something else).");
  const stalled = new Promise<ServerResponse>(answerCompiler);
  const waiting = clang.run(ANSWER);
  const hungUp = once(await stalled, "close");
  expect(await failureInTime(page, waiting)).toBe("The download of clang stalled.");
  await hungUp;
  expect((await clang.run(ANSWER, "downloading")).failure).toMatch(/abort/);

  host.intercept = undefined;
  const remaining = await clang.downloadBytes();
  const { output, activities } = await clang.run(ANSWER);
  expect(output).toContain("ret i32 42");
  const progress = activities.filter((activity) => activity.kind === "downloading");
  expect(progress.length).toBeGreaterThan(2);
  expect(progress.at(-1)).toEqual({ kind: "downloading", what: "clang", done: remaining, total: remaining });
  expect(await clang.downloadBytes()).toBe(0);
  expect(await page.evaluate(async (url) => (await caches.match(url)) === undefined, stale)).toBe(true);

  host.requests.length = 0;
  const withHeader = job("c", "", "#include <stdint.h>\nint8_t n;");
  expect(await clang.run(withHeader)).toMatchObject({ succeeded: true });
  expect(await failureInTime(page, clang.run(ENDLESS))).toMatch(/not finished after 60 seconds/);
  expect(await clang.run(withHeader)).toMatchObject({ succeeded: true });
  expect(downloadsOf(host)).toEqual(["standard", "musl-x86_64"]);
});

/** A page of another origin, under the policy that the manual gives, that compiles and prints the outcome. */
function article(site: string, otherHost: Host): string {
  const { origin } = new URL(site);
  const script = `import { run } from "${site}${entry("source-client")}";
    const job = ${JSON.stringify(job("c", "", "#include <string.h>\nint f(char *s) { return strlen(s); }"))};
    document.body.textContent = JSON.stringify(await run(job, new AbortController().signal, () => {}).catch(String));`;
  const policy = `default-src 'none'; script-src ${origin} 'nonce-test' 'wasm-unsafe-eval'; worker-src ${origin} blob:; connect-src ${origin}`;
  return otherHost.put("/article", `<!doctype html><body><script type="module" nonce="test">${script}</script>`, { "Content-Security-Policy": policy });
}

test("it works from another origin under a strict policy, in a browser with no Cache API", async ({ lens, page, host, otherHost }) => {
  host.intercept = ({ url = "" }, response) => {
    const [script] = /assets\/runner\.worker.*/.exec(url) ?? [];
    if (script === undefined) return false;
    response.writeHead(200, { "Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*" });
    response.end(`delete WorkerGlobalScope.prototype.caches;${readFileSync(join(root, "dist", script), "utf8")}`);
    return true;
  };
  await page.goto(article(lens.site, otherHost));
  await expect(page.locator("body")).toContainText("@strlen");
  expect(await page.evaluate(() => caches.keys())).toEqual([]);
});

test("it works in Firefox, from another origin under a strict policy", async ({ site, otherHost }) => {
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: onPath("firefox-esr", "firefox"), timeout: 0 });
  try {
    const page = await browser.newPage();
    await page.goto(article(site, otherHost), { timeout: 0 });
    const printed = () => page.evaluate(() => document.body.innerText);
    await expect.poll(printed).not.toBe("");
    expect((JSON.parse(await printed()) as Outcome).output, await printed()).toContain("@strlen");
  } finally {
    await browser.close();
  }
});

test("the site carries the licences, and no file that a host would find too large", () => {
  const folder = join(root, "dist/clang");
  expect(Math.max(...readdirSync(folder).map((name) => statSync(join(folder, name)).size))).toBeLessThan(25 << 20);
  const licences = readFileSync(join(root, "dist/licences.txt"), "utf8");
  for (const name of ["LLVM Exceptions to the Apache", "musl-dev", "libnewlib-dev", "linux-libc-dev", "libbpf-dev", "browser_wasi_shim", "brotli-dec-wasm"]) {
    expect(licences.includes(name), name).toBe(true);
  }
});

test("a site without clang, or without a pack of headers, says so", async () => {
  Object.assign(globalThis, { CLANG_RELEASE: null });
  await expect(load(() => undefined)).rejects.toThrow("This site was built without clang");

  const headers = new HeaderTree({ packs: [], lacking: [{ title: "newlib", folder: "newlib" }] });
  const notFound = "input.c:1:10: fatal error: 'stdio.h' file not found\n";
  expect(headers.noteOnLacking(notFound, ["/include/newlib"])).toBe("clang: note: this site was built without the headers of newlib\n");
  expect(headers.noteOnLacking(notFound, ["/include/musl-arm"])).toBe("");
});
