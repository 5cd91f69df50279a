// The main job: put IR in, step through the passes, read the assembly.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Lens } from "./support/lens";
import { expect, returning, SCALE, test } from "./support/test";
import { clang, irFolder, passlens } from "./support/tools";

test("IR is typed, stepped through and shared", async ({ lens }) => {
  await lens.open();
  await expect(lens.assembly).toContainText("sum_of_squares:");
  await lens.type(SCALE);
  await expect(lens.assembly).toContainText("scale:");
  await lens.pick("sroa");
  await expect(lens.before).toContainText("alloca");
  await expect(lens.after).not.toContainText("alloca");
  await lens.chooseFunction("other");
  await expect(lens.assembly).toContainText("77");
  const link = await lens.share();
  await lens.page.goto("about:blank");
  await lens.goto(link);
  await expect(lens.combobox("Function")).toHaveValue("other");
  await expect(lens.assembly).toContainText("77");
});

test("zlib's inflate.c gives the assembly that the command line prints", async ({ lens, page }) => {
  const ir = readFileSync(join(irFolder("zlib"), "inflate.ll"), "utf8");
  await lens.open();
  await lens.paste(ir);
  await expect(lens.combobox("Function")).toHaveValue(/^inflate/, { timeout: 240_000 });
  await lens.settled();
  await lens.chooseFunction("inflate");
  await lens.pick("sroa");
  expect(await lens.after.locator(".row").count()).toBeLessThan(200);
  const results = new Set<string>();
  for (let step = 0; step < 4; step++) {
    await lens.passes.press("ArrowDown");
    await lens.settled();
    results.add(await lens.copied("Copy the right side"));
  }
  expect(results.size).toBe(4);
  await lens.passes.press("End");
  await lens.settled();
  const shown = await lens.copied("Copy the assembly");
  expect(await lens.copied("Copy the right side")).toBe(shown);
  expect(shown).toContain("\ninflate:\n");
  expect(passlens(["llc", "-O2"], passlens(["opt", "-O2"], ir))).toContain(shown);
  await expect(page.locator(".stale")).toHaveCount(0);
});

test("constants that hash alike on 32 bits are shared, as on the command line", async ({ lens }) => {
  // SSE2 compares each half with the help of both 1 << 63 and 1 << 31.
  const ir = "define <4 x i1> @f(<4 x i64> %a, <4 x i64> %b) {\n  %r = icmp ult <4 x i64> %a, %b\n  ret <4 x i1> %r\n}\n";
  await lens.open(ir, "passes=none&step=legalize-ops");
  const graph = await lens.copied("Copy the right side");
  expect(graph.match(/build_vector Constant:i64<2147483648>/g)).toHaveLength(1);
  expect(passlens(["trace", "-passes=dce"], ir)).toContain(graph.trim());
});

test("a changed line sits beside its old form, with the words marked", async ({ lens }) => {
  await lens.open(SCALE, "passes=sroa,instcombine&step=instcombine");
  const [old, changed] = [lens.line(lens.before, "= mul"), lens.line(lens.after, "= shl")];
  await expect(old.locator("mark").first()).toHaveText("mul");
  await expect(changed.locator("mark").last()).toHaveText("3");
  expect((await changed.boundingBox())?.y).toBe((await old.boundingBox())?.y);
  await expect(lens.line(lens.input, "= mul").locator(".opcode")).toHaveText("mul");
});

test("the list hides idle steps, shows sizes, is searched and follows the keys", async ({ lens, page }) => {
  await lens.open(SCALE, "passes=sroa,mem2reg,instcombine&step=sroa");
  await expect(lens.step("sroa")).toContainText("−3");
  await expect(lens.step("mem2reg")).toHaveCount(0);
  await lens.passes.press("ArrowDown");
  await expect(lens.selected).toContainText("instcombine");
  for (const level of ["IR", "Selection DAG", "Machine IR"]) await expect(lens.passes.locator(`[data-level="${level}"]`)).toHaveCount(1);
  await lens.button("All").click();
  await expect(lens.step("mem2reg")).toBeVisible();
  await page.getByRole("searchbox", { name: "Find a pass" }).fill("2reg");
  await expect(lens.passes.getByRole("option")).toHaveCount(1);
});

test("an error has a squiggle and a place, and the last result stays", async ({ lens, page }) => {
  await lens.open(returning(41));
  await lens.type(returning(41).replace("41", "%missing"));
  await expect(lens.diagnostics).toContainText("missing");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("%missing");
  await expect(lens.button("2:11")).toBeVisible();
  await expect(lens.assembly).toContainText("41");
  await lens.type(returning(42));
  await expect(lens.assembly).toContainText("42");
  await expect(lens.diagnostics).toBeEmpty();
});

test("a dropped UTF-16 file opens, and C source is named as such", async ({ lens }) => {
  await lens.open();
  const bytes = [...Buffer.from(`\ufeff${returning(1234).replaceAll("\n", "\r\n")}`, "utf16le")];
  await lens.input.evaluate((editor, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "answer.ll"));
    editor.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, bytes);
  await expect(lens.assembly).toContainText("1234");
  await expect(lens.input).toContainText("ret i32 1234");
  await lens.paste("#include <stdio.h>\nint main(void) { return 0; }\n");
  await expect(lens.diagnostics).toContainText("-emit-llvm");
});

test("one click ignores optnone", async ({ lens }) => {
  await lens.open(clang("int twice(int x) { return x + x; }", "-O0"));
  await expect(lens.diagnostics).toContainText("optnone");
  await expect(lens.step("sroa")).toHaveCount(0);
  await lens.button("Ignore optnone").click();
  await expect(lens.step("sroa")).toBeVisible();
});

test("the function picker demangles, and prefers the user's own code", async ({ lens, page }) => {
  const names = ["_ZSt3maxIiERKT_S2_S2_", "_ZN4demo4areaEi", "_ZN6shapes9perimeter17h0123456789abcdefE"];
  await lens.open(names.map((name, index) => returning(700 + index).replace("answer", name)).join(""));
  await expect(lens.combobox("Function")).toHaveValue("demo::area(int)");
  await lens.combobox("Function").fill("shapes peri");
  await page.getByRole("option", { name: "shapes::perimeter" }).click();
  await expect(lens.assembly).toContainText("702");
});

test("metadata folds", async ({ lens }) => {
  await lens.open(clang("int get(int *p) { return *p; }", "-g"), "step=sroa");
  await expect(lens.after).not.toContainText("!");
  await lens.button("Metadata").click();
  await expect(lens.after).toContainText("!tbaa");
  await expect(lens.after).toContainText("#dbg_value");
});

test("every target and level gives what the command line gives", async ({ lens }) => {
  await lens.open(SCALE);
  const options = await lens.combobox("Target").locator("option").all();
  const targets = await Promise.all(options.map(async (option) => (await option.getAttribute("value")) ?? ""));
  expect(targets).toEqual(expect.arrayContaining(["x86-64", "aarch64", "x86_64-pc-windows-msvc"]));
  for (const [target, level] of [...targets.map((target) => [target, "O2"] as const), ["x86-64", "O0"] as const]) {
    await lens.combobox("Target").selectOption(target);
    await lens.combobox("Level").selectOption(level);
    await lens.settled();
    const flags = [`-mtriple=${target}`, `-${level}`];
    expect(passlens(["llc", ...flags], passlens(["opt", ...flags], SCALE))).toContain(await lens.copied("Copy the assembly"));
  }
});

test("panes resize and fold", async ({ lens, page }) => {
  await lens.open(SCALE);
  const width = async () => (await lens.passes.boundingBox())?.width ?? 0;
  const first = await width();
  await page.getByRole("separator", { name: "Width of the passes pane" }).press("ArrowRight");
  await expect.poll(width).toBeGreaterThan(first + 10);
  await lens.button("Fold the assembly pane").click();
  await expect(lens.assembly).toHaveCount(0);
  await lens.button("Assembly").click();
  await expect(lens.assembly).toContainText("scale:");
});

test.describe("when the worker fails", () => {
  /** Makes the next announcement of instcombine the last thing that the worker does. */
  async function sabotage(lens: Lens, how: "crash" | "hang"): Promise<void> {
    await lens.open(returning(1), "passes=instcombine");
    await lens.page.workers()[0]?.evaluate((how) => {
      const post = self.postMessage.bind(self);
      let isDead = false;
      self.postMessage = (message: { kind: string; activity?: string }) => {
        if (!isDead) post(message);
        if (message.kind !== "working" || message.activity !== "running instcombine") return;
        if (how === "crash") throw new WebAssembly.RuntimeError("unreachable");
        isDead = true;
      };
    }, how);
    await lens.type(returning(4321));
  }

  async function expectRecovery(lens: Lens, message: RegExp): Promise<void> {
    await expect(lens.diagnostics).toContainText(message);
    await expect(lens.input).toContainText("4321");
    await lens.type(returning(8765));
    await expect(lens.assembly).toContainText("8765");
  }

  test("a crash names the pass and keeps the text", async ({ lens }) => {
    await sabotage(lens, "crash");
    await expectRecovery(lens, /crashed while running instcombine/);
  });

  test("a hang names the pass and keeps the text", async ({ lens, page }) => {
    await page.clock.install();
    await page.addInitScript(() => {
      self.Worker = class extends Worker {
        constructor(url: string | URL, options?: WorkerOptions) {
          super(url, options);
          this.addEventListener("message", ({ data }: MessageEvent<{ activity?: string }>) => (document.title = data.activity ?? ""));
        }
      };
    });
    await sabotage(lens, "hang");
    await expect(page).toHaveTitle("running instcombine");
    await page.clock.fastForward(120_000);
    await expectRecovery(lens, /without progress while running instcombine/);
  });
});
