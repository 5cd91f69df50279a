// AArch64, and the systems that people's own machines run.
import { expect, test } from "./support/test";
import { passlens, run } from "./support/tools";

const GUARDED = `struct Guard { ~Guard(); };
void work();
int area(int a, int b) { Guard guard; work(); return a * b + 7; }`;
const ADD = "define i32 @add(i32 %a, i32 %b, i32 %c) {\n  %product = mul i32 %a, %b\n  %sum = add i32 %product, %c\n  ret i32 %sum\n}\n";

function madeFor(triple: string): string {
  return run("clang-22", [`--target=${triple}`, "-xc++", "-O1", "-S", "-emit-llvm", "-", "-o", "-"], GUARDED).stdout;
}

for (const [triple, target, code] of [
  ["arm64-apple-macosx14", "aarch64", "bl __Z4workv"],
  ["aarch64-linux-gnu", "aarch64", "bl _Z4workv"],
  ["x86_64-apple-macosx14", "x86-64", "callq __Z4workv"],
  ["x86_64-pc-windows-msvc", "x86-64", ".seh_handler __CxxFrameHandler3"],
] as const) {
  test(`IR for ${triple} is compiled for its own machine`, async ({ lens }) => {
    const ir = madeFor(triple);
    await lens.open(ir);
    await expect(lens.combobox("Target")).toHaveValue(target);
    await expect(lens.combobox("Function")).toHaveValue("area(int, int)");
    await expect(lens.notice).toHaveCount(0);
    const shown = await lens.copied("Copy the assembly");
    expect(shown).toContain(code);
    expect(passlens(["llc"], passlens(["opt", "-O2"], ir))).toContain(shown);
  });
}

test("a system is picked with its target, and a link keeps it", async ({ lens, page }) => {
  await lens.open(ADD);
  await expect(lens.assembly).toContainText("%esi");
  await lens.combobox("Target").selectOption({ label: "x86-64 Windows" });
  await expect(lens.assembly).toContainText("%r8");
  await lens.combobox("Target").selectOption({ label: "aarch64 macOS" });
  await expect(lens.assembly).toContainText("_add:");
  const link = await lens.share();
  await page.goto("about:blank");
  await lens.goto(link);
  await expect(lens.combobox("Target")).toHaveValue("arm64-apple-macosx14");
  await expect(lens.combobox("CPU")).toHaveValue("apple-m1");
  await expect(lens.assembly).toContainText("madd w0, w0, w1, w2");
});

test("Why names the pattern that chose an instruction", async ({ lens }) => {
  await lens.open(ADD, "target=aarch64&step=isel");
  await expect(lens.details).toContainText("z + (x * y) => Madd32(x, y, z)");
  await expect(lens.line(lens.after, "Madd32")).toContainText("multiply-add");
});

test("C++ for Windows is compared with the same source for Linux, whose names differ", async ({ lens }) => {
  await lens.openSource("int add(int a, int b) { return a + b; }", "lang=c%2B%2B&target=x86_64-pc-windows-msvc&vs-target=x86-64&step=asm-printer");
  await expect(lens.page.getByText("x86-64, Windows")).toBeVisible();
  await expect(lens.page.locator(".before")).toContainText("%rcx");
  await expect(lens.page.locator(".after")).toContainText("%rdi");
  await lens.type("#include <stdio.h>\nint main() { return 0; }");
  await expect(lens.diagnostics).toContainText("only clang's own headers");
});

test("a second configuration that has no code says why", async ({ lens, page }) => {
  await lens.open(madeFor("x86_64-pc-windows-msvc"), "vs-target=x86_64-unknown-linux-gnu&step=asm-printer");
  await expect(page.getByText("B has no code for this function: funclets")).toBeVisible();
});
