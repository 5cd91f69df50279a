// C and its relatives as the input of the page. Loading clang takes seconds, so each test does several things.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ServerResponse } from "node:http";
import { answering, nativeAssembly, SAMPLES } from "./support/sources";
import { expect, SCALE, test } from "./support/test";
import { root, run } from "./support/tools";

const LOOP = `void outside(int *);
int waits(int *flag, int scale) {
  int sum = 0;
  while (*flag) {
    outside(flag);
    sum += scale * 8;
  }
  return sum ^ 77;
}
`;

test("each language gives the assembly of a native clang with passlens", async ({ lens, page }) => {
  await lens.open();
  for (const sample of SAMPLES) {
    await test.step(`${sample.lang} for ${sample.target}`, async () => {
      const fragment = `source=${encodeURIComponent(sample.source)}&lang=${encodeURIComponent(sample.lang)}&target=${sample.target}`;
      await page.evaluate((fragment) => (location.hash = fragment), fragment);
      await expect(lens.combobox("Target")).toHaveValue(sample.target);
      await expect(lens.combobox("Language")).toHaveValue(sample.lang);
      await lens.settled();
      await expect(lens.diagnostics).toBeEmpty();
      const assembly = await lens.copied("Copy the assembly");
      expect(assembly.split("\n").length).toBeGreaterThan(15);
      expect(nativeAssembly(sample)).toContain(assembly);
    });
  }
});

test("pasted source is recognised, and clang is fetched only when asked for, can be cancelled and tried again", async ({ lens, page, host }) => {
  const clangRequests = () => host.requests.filter((path) => /clang|llvm/i.test(path));
  await lens.open(SCALE);
  await lens.paste(answering(4242));
  await expect(lens.diagnostics).toContainText("This looks like C.");
  const promised = Number(/(\d+) MB/.exec(await lens.diagnostics.innerText())?.[1]);
  expect(clangRequests()).toEqual([]);

  const held: ServerResponse[] = [];
  host.intercept = ({ url = "" }, response) => url.includes("/compiler-") && url.includes("clang") && held.push(response) > 0;
  await lens.button("Switch to C").click();
  await expect(lens.clang.getByRole("progressbar")).toBeVisible();
  expect(Math.round(Number(/([\d.]+) MB/.exec(await lens.clang.innerText())?.[1]))).toBe(promised);
  await expect.poll(() => held.length).toBe(1);
  await lens.button("Cancel").click();
  await expect(lens.clang).toContainText("cancelled");
  await lens.input.press("Enter");
  await lens.settled();
  expect(held).toHaveLength(1);

  await lens.button("Try again").click();
  await expect.poll(() => held.length).toBe(2);
  host.intercept = undefined;
  held[1]?.writeHead(503).end();
  await expect(lens.clang).toContainText(/download.*failed/);
  await lens.button("Try again").click();
  await expect(lens.assembly).toContainText("$4242");
  await expect(lens.clang).toBeHidden();
  await expect(page.getByRole("textbox", { name: "Source", exact: true })).toBeVisible();

  await page.reload();
  await expect(lens.assembly).toContainText("$4242");
  await lens.button("Documents").click();
  await expect(page.getByRole("listbox", { name: "Documents" }).getByRole("option").first()).toContainText("answer");
  await page.keyboard.press("Escape");
  await lens.paste(SCALE);
  await lens.button("Switch to LLVM IR").click();
  await expect(lens.assembly).toContainText("scale:");
});

test("a line of source is lit and tinted in each pane, and has its refusals", async ({ lens, page }) => {
  await lens.openSource(LOOP);
  await expect(lens.selected).toContainText("clang");
  await expect(lens.before).toContainText("while (*flag)");
  await lens.button("Metadata").click();
  await expect(lens.after).toContainText("!tbaa");
  expect(await lens.copied("Copy the right side")).not.toContain("!dbg");

  const source = lens.line(lens.input, "sum ^ 77");
  const code = [lens.line(lens.after, "xor i32"), lens.line(lens.assembly, "xorl $77")];
  await source.hover();
  for (const line of code) await expect(line).toHaveClass(/lit/);
  await lens.line(lens.assembly, "outside").hover();
  await expect(lens.input.locator(".lit")).toHaveText(["outside(flag);"]);
  const tint = (await source.getAttribute("data-tint")) ?? "none";
  for (const line of code) await expect(line).toHaveAttribute("data-tint", tint);
  await expect(lens.line(lens.assembly, "outside")).not.toHaveAttribute("data-tint", tint);
  await lens.button("Colours").click();
  await expect(page.locator("[data-tint]")).toHaveCount(0);

  await lens.pick("licm");
  await expect(lens.details).toContainText("4: while (*flag) {");
  await expect(lens.input.locator(".cm-lintRange-info").first()).toContainText("while");
  await lens.button("Check").click();
  await lens.pick("sroa");
  await lens.button("Run").click();
  await page.getByRole("textbox", { name: "Arguments" }).fill("[i32 0], 3");
  await page.keyboard.press("Enter");
  await expect(lens.details).toContainText("77");
});

test("errors, flags and a crash of clang keep the text, and the IR can be taken over", async ({ lens, page }) => {
  await lens.openSource(answering(4242));
  await lens.type("int answer(int x) {\n  return x ^ MAGIC;\n}\n");
  await expect(lens.input.locator(".cm-lintRange-error")).toHaveText("MAGIC");
  await expect(lens.diagnostics).toContainText("2:14 use of undeclared identifier 'MAGIC'");
  await expect(lens.assembly).toContainText("$4242");
  await lens.line(lens.input, "MAGIC").hover();
  await expect(page.locator(".lit")).toHaveCount(0);
  const flags = page.getByRole("textbox", { name: "Flags" });
  await lens.combobox("CPU").selectOption("nehalem");
  await flags.pressSequentially("-DMAGIC=99 -masm=intel -march=haswell ");
  await expect(lens.assembly).toContainText(/xor e\w\w, 99/);
  await expect(lens.combobox("CPU")).toHaveValue("haswell");
  await lens.combobox("CPU").selectOption("skylake");
  await expect(flags).toHaveValue("-DMAGIC=99 -masm=intel");
  await flags.fill("-DMAGIC=99 -Os");
  await page.keyboard.press("Enter");
  await expect(lens.assembly).toContainText("$99");
  await expect(lens.combobox("Level")).toHaveValue("Os");

  await lens.paste(`#pragma clang __debug crash\n${answering(1)}`);
  await expect(lens.clang).toContainText(/clang/);
  await expect(lens.button("Try again")).toBeVisible();
  await expect(lens.input).toContainText("__debug crash");
  await lens.paste(answering(55));
  await expect(lens.assembly).toContainText("$55");

  await lens.button("Share").click();
  expect(await lens.downloaded(lens.button("Save as HTML"), test.info().outputPath("steps.html"))).toContain("return x ^ 55;");
  await page.keyboard.press("Escape");
  await lens.button("Edit as IR").click();
  await expect(lens.input).toContainText("xor i32 %0, 55");
  await expect(lens.combobox("Language")).toHaveValue("llvm");
  await expect(lens.combobox("Level")).toHaveValue("Os");
  await expect(lens.assembly).toContainText("$55");
  await page.goBack();
  await expect(lens.input).toContainText("return x ^ 55;");
  await expect(flags).toHaveValue("-DMAGIC=99 -Os");

  await page.setViewportSize({ width: 390, height: 800 });
  await lens.button("Step").click();
  await page.evaluate(() => (location.hash = "source=int%20f()%7Breturn%20lost;%7D"));
  await expect(lens.diagnostics.getByText("'lost'")).toBeVisible();
});

test("bitcode, Compiler Explorer's links and the examples in C open", async ({ lens, page }) => {
  const path = test.info().outputPath("answer.bc");
  run("clang-22", ["-x", "c", "--target=thumbv7em-none-eabi", "-O1", "-c", "-emit-llvm", "-", "-o", path], answering(77));
  await lens.open();
  await page.getByLabel("Open…").setInputFiles(path);
  await expect(lens.assembly).toContainText("eor");
  const body = (ir: string) => ir.slice(ir.indexOf("target datalayout"), ir.indexOf("\n}"));
  expect(body(await lens.input.innerText()).replace(/\n+/g, "\n")).toBe(body(run("llvm-dis-22", [path, "-o", "-"]).stdout).replace(/\n+/g, "\n"));
  writeFileSync(path, readFileSync(path).subarray(0, 200));
  await page.getByLabel("Open…").setInputFiles(path);
  await expect(lens.notice).toContainText("could not read the bitcode in answer.bc");
  await expect(lens.input).toContainText("@answer");

  const compilers = [{ id: "g132", options: "-O1 -DMAGIC=903" }];
  const state = { sessions: [{ id: 1, language: "c++", source: "auto f(int x) { return x ^ MAGIC; }", compilers }] };
  await lens.paste(`https://godbolt.example/clientstate/${Buffer.from(JSON.stringify(state)).toString("base64url")}`);
  await expect(lens.assembly).toContainText(/_Z1fi:.*\$903/s);
  const editor = "(h:codeEditor,i:(j:1,lang:c,source:'int+f(int+x)+%7B+return+x+%5E+MAGIC%3B+%7D'))";
  await lens.paste(`https://godbolt.example/#g:!((g:!(${editor},(h:compiler,i:(compiler:cclang1810,options:'-DMAGIC%3D904',source:1))),t:row)),version:4`);
  await expect(lens.assembly).toContainText(/\bf:.*\$904/s);

  const stories = { "sum-of-squares": /alloca/, noundef: /noundef i32 @hash/, "implied-condition": /br label %if.end/, vectors: /<4 x float>/, "exit-test": /icmp ne/, "token-factor": /TokenFactor/, "escaping-stack": /out/ };
  for (const [index, [name, shown]] of Object.entries(stories).entries()) {
    await lens.button("Examples").click();
    await expect(lens.button("In C").nth(index)).toBeInViewport({ ratio: 1 });
    await lens.button("In C").nth(index).click();
    await expect(lens.input).toContainText(readFileSync(join(root, `www/public/examples/${name}.c`), "utf8").split("\n")[0] ?? "");
    await lens.settled();
    await expect(lens.notice).toBeHidden();
    await expect(name === "escaping-stack" ? lens.input : lens.after).toContainText(shown);
  }
  await expect(lens.before).toContainText("FrameAddress");
  await expect(lens.after).not.toContainText("FrameAddress");
});

test("an embed of source waits to be asked, and one from the dialog needs no clang until it is edited", async ({ lens, page, host, otherHost }) => {
  await lens.openSource(`\n${answering(4242)}`, "lang=c&step=sroa");
  await lens.button("Embed").click();
  const snippet = page.getByRole("group", { name: "Snippet" });
  await expect(snippet).toContainText("made from");
  const element = await snippet.innerText();
  await lens.button("iframe").click();
  const frame = await snippet.innerText();

  const fence = `<div class="language-cpp highlight"><pre><code>// pass-lens panes=assembly\n${answering(88)}</code></pre></div>`;
  const forged = element.replace(/^<script.*\n/, "").replaceAll("x ^ 4242", "x ^ 4343");
  const script = `<script type="module" src="${lens.site}fences.js"></script>`;
  host.requests.length = 0;
  await page.goto(otherHost.put("/article", `<!doctype html><html lang="en"><title>Article</title>${element}${script}${fence}${forged}${frame}`));
  const [carried, fenced, changed] = [0, 1, 2].map((index) => lens.within(page.locator("pass-lens").nth(index))) as [typeof lens, typeof lens, typeof lens];
  await expect(carried.after).toContainText("xor i32 %x, 4242");
  await carried.line(carried.after, "xor").hover();
  await expect(carried.input.locator(".lit")).toHaveText(["return x ^ 4242;"]);
  await expect(carried.clang).toBeHidden();
  await expect(fenced.clang).toContainText(/Load clang \(\d+ MB\)/);
  await expect(fenced.input).toContainText("x ^ 88");
  await expect(changed.clang).toContainText("Load clang");
  await page.locator("iframe").scrollIntoViewIfNeeded();
  await expect(lens.within(page.frameLocator("iframe")).after).toContainText("xor i32 %x, 4242");
  await carried.type(answering(4545));
  await expect(carried.clang).toContainText("Load clang");
  expect(host.requests.filter((path) => path.includes("clang"))).toEqual([]);

  await carried.clang.getByRole("button").click();
  await expect(carried.after).toContainText("4545");
  await expect(fenced.assembly).toContainText(/_Z6answeri:.*\$88/s);
  await expect(changed.after).toContainText("4343");
});
