// LLVM's own logs, from the real tools.
import { writeFileSync } from "node:fs";
import { expect, SCALE, test } from "./support/test";
import { hugeLog, run } from "./support/tools";

const HOISTABLE = `define void @fill(i32 %x, i1 %again) {
entry:
  br label %loop
loop:
  %big = mul i32 %x, 5
  call void @use(i32 %big)
  br i1 %again, label %loop, label %done
done:
  ret void
}
declare void @use(i32)
`;

const optLog = (ir: string, passes: string, ...flags: string[]) =>
  run("opt-22", [`-passes=${passes}`, "-disable-output", ...flags], ir).stderr;

for (const flag of ["-print-after-all", "-print-before-all", "-print-changed"]) {
  test(`opt ${flag} is browsed as LLVM's`, async ({ lens, page }) => {
    await lens.open();
    await lens.paste(optLog(SCALE, "dce,sroa,instcombine<no-verify-fixpoint>,adce", flag));
    await expect(page.getByRole("contentinfo")).toContainText("These steps are LLVM's");
    await lens.pick("InstCombinePass");
    await expect(lens.line(lens.before, "= mul").locator("mark").first()).toHaveText("mul");
    await expect(lens.after).toContainText("shl i32 %x, 3");
    await expect(lens.assembly).toHaveCount(0);
  });
}

test("a loop's dump is spliced into its function, drawn, and opened as input", async ({ lens }) => {
  await lens.open(optLog(HOISTABLE, "dce,loop-mssa(licm)", "-print-after-all"), "step=LICMPass");
  await expect(lens.after).toContainText(/define void @fill.*entry:\s+%big = mul.*ret void/s);
  await lens.button("Graph").click();
  await expect(lens.after.locator(".node.loop")).toHaveCount(1);
  await lens.button("Open as input").click();
  await expect(lens.assembly).toContainText("fill:");
});

test("logs of llc, clang and rustc open", async ({ lens }) => {
  await lens.open(run("llc-22", ["-print-after-all", "-o", "/dev/null"], SCALE).stderr, "step=x86-isel");
  await expect(lens.after).toContainText("XOR32rr");

  for (const clang of ["clang-14", "clang-22"]) {
    const flags = ["-x", "c", "-O2", "-S", "-o", "/dev/null", "-mllvm", "-print-after-all", "-"];
    await lens.paste(run(clang, flags, `int by_${clang.slice(-2)}(int x) { return x * 8; }`).stderr);
    await expect(lens.combobox("Function")).toHaveValue(`by_${clang.slice(-2)}`);
    await lens.pick("SROAPass");
    await expect(lens.before).toContainText("alloca");
    await expect(lens.after).not.toContainText("alloca");
  }

  const flags = ["-O", "--crate-type=lib", "--crate-name=demo", "--emit=asm=-", "-Cllvm-args=-print-changed", "-"];
  await lens.paste(run("rustc", flags, "#[inline(never)] pub fn eight(x: u32) -> u32 { x.wrapping_mul(8) }").stderr);
  await expect(lens.combobox("Function")).toHaveValue("demo::eight");
  await lens.pick("InstCombinePass");
  await expect(lens.after).toContainText("shl i32");
});

const clangLog = (source: string, target: string, flag: string) =>
  run("clang-22", ["-x", "c", "-O2", "-S", "-emit-llvm", "-o", "/dev/null", `--target=${target}`, "-mllvm", flag, "-"], source).stderr;

test("a step of a Thumb log opens as input with its types and its target", async ({ lens }) => {
  const source = "struct point { int x; long y; }; long field(struct point *p, int i) { return p[i].y + p[i].x; }";
  await lens.open(clangLog(source, "thumbv7em-none-eabi", "-print-changed"), "step=SROAPass");
  await lens.button("Open as input").click();
  await expect(lens.input).toContainText("%struct.point = type { i32, i32 }");
  await expect(lens.assembly).toContainText(/bx\s+lr/);
});

test("a pass that deletes its loop is listed, and named in the diff that holds its work", async ({ lens }) => {
  const source = "int four(const int *v) { int t = 0; for (int i = 0; i < 4; i++) t += v[i]; return t; }";
  await lens.open(clangLog(source, "x86_64-linux-gnu", "-print-changed"), "step=LoopFullUnrollPass");
  await expect(lens.before).toContainText("phi");
  await expect(lens.after).toContainText("The log does not show");
  await lens.step("LoopFullUnrollPass").click();
  await lens.page.keyboard.press("ArrowDown");
  await expect(lens.page.getByText("This diff spans LoopFullUnrollPass and")).toBeVisible();
});

test("a step whose input the log lacks is unknown", async ({ lens }) => {
  await lens.open(optLog(SCALE, "sroa,instcombine", "-print-after-all"));
  await expect(lens.before).toContainText("The log does not show");
  await lens.button("Check").click();
  await lens.button("Check all steps").click();
  await expect(lens.step("InstCombinePass")).toContainText("proved");
  await expect(lens.step("SROAPass")).toContainText("unknown");
});

test("a log of LLVM's own diffs gets the remedy", async ({ lens, page }) => {
  await lens.open(optLog(SCALE, "sroa,instcombine", "-print-changed=cdiff"));
  await expect(page.getByRole("region", { name: "Diagnostics" })).toContainText("make it with plain");
});

test("a 100 MB log opens in the worker, and never reaches the editor", async ({ lens, page }) => {
  const [{ text, last }, path] = [hugeLog(), test.info().outputPath("huge.log")];
  writeFileSync(path, text);
  await lens.open();
  await page.getByLabel("Open…").setInputFiles(path);
  await expect(page.getByText("huge.log is open")).toBeVisible({ timeout: 240_000 });
  await expect(lens.input).toHaveCount(0);
  await expect(lens.combobox("Function")).toHaveValue(/^[fg]0$/);
  await lens.chooseFunction(last);
  await lens.pick("InstCombinePass");
  await expect(lens.after).toContainText(`@${last}(`);
});
