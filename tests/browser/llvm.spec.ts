// LLVM's own passes, run in the page.
import type { Lens } from "./support/lens";
import { expect, test } from "./support/test";
import { clang, run } from "./support/tools";

const SOURCE = `static int twice(int x) { return x + x; }
int mix(int a, int b, int *out) {
  int same = (a | b) - (a ^ b);
  if (a > 10 && a > 5) *out = twice(same) * 4;
  else *out = 0;
  return *out + 0;
}
`;

const SUM = `void add(int *restrict out, const int *in, int n) {
  for (int i = 0; i < n; i++)
    out[i] += in[i];
}
`;

/** Without what depends on the rest of the module: comments, and the numbers of attributes and metadata. */
function normalised(definition: string): string {
  return definition.replace(/ *;.*|, ![\w.]+ !\d+| #\d+/g, "").replace(/\n+/g, "\n").trim();
}

/** Each pass that changed `@mix`, with its result. */
function stepsOfOpt(ir: string): string[][] {
  const log = run("opt-22", ["-O2", "-disable-output", "-print-after-all", "-print-module-scope"], ir).stderr;
  const definitionIn = (module: string) => normalised(/^define [^\n]*@mix\(.*?^}/ms.exec(module)?.[0] ?? "");
  let last = definitionIn(ir);
  const steps = [];
  for (const dump of log.split("*** IR Dump After ").slice(1)) {
    const code = definitionIn(dump);
    if (code !== last) steps.push([/^\w+/.exec(dump)?.[0] ?? "", code]);
    last = code;
  }
  return steps;
}

async function stepsOfPage(lens: Lens, ir: string): Promise<string[][]> {
  let last = normalised(/^define [^\n]*@mix\(.*?^}/ms.exec(ir)?.[0] ?? "");
  const steps = [];
  for (const name of await lens.passes.getByRole("option").evaluateAll((all) => all.map((option) => option.dataset.step ?? ""))) {
    await lens.pick(name);
    const code = normalised(await lens.copied("Copy the right side"));
    if (code !== last) steps.push([/^\w+/.exec(name)?.[0] ?? "", code]);
    last = code;
  }
  return steps;
}

test("LLVM's steps are those of opt, and can be checked, run and drawn", async ({ lens, page }) => {
  const ir = clang(SOURCE, "-fno-strict-aliasing");
  await lens.open(ir);
  await lens.button("LLVM").click();
  await expect(lens.step("SROAPass")).toBeVisible();
  await expect(lens.diagnostics).toContainText("not what clang would emit");
  await expect(page.locator(".absence")).toContainText("no back end");
  const expected = stepsOfOpt(ir);
  expect(expected.length).toBeGreaterThan(5);
  expect(await stepsOfPage(lens, ir)).toEqual(expected);

  await lens.pick("InstCombinePass");
  await expect(lens.details).toContainText(/sub nsw i32 %or, %xor → and i32/);
  await lens.button("Check").click();
  await lens.button("Check this step").click();
  await expect(lens.selected).toContainText("proved");
  await lens.button("Run").click();
  await page.getByRole("textbox", { name: "Arguments" }).fill("15, 7, [i32 0]");
  await page.keyboard.press("Enter");
  await expect(lens.details).toContainText("56");
  await lens.button("Graph").click();
  await expect(lens.after.locator(".node").first()).toBeVisible();
  await lens.button("Why").click();
  await lens.button("Open as input").click();
  await expect(lens.assembly).toContainText("mix:");
});

test("LLVM vectorises source at a forced width, and stands beside our compiler", async ({ lens }) => {
  await lens.openSource(SUM, "lang=c&compiler=llvm&step=LoopVectorizePass");
  await expect(lens.page.getByRole("note")).toContainText(/width/);
  await expect(lens.after).not.toContainText("<8 x i32>");
  await lens.combobox("Vector width").selectOption("8");
  await expect(lens.after).toContainText("<8 x i32>");
  await expect(lens.details).toContainText(/vectorized loop/);
  await lens.line(lens.after, "add nsw <8 x i32>").hover();
  await expect(lens.input.locator(".lit")).toHaveText(["out[i] += in[i];"]);

  await lens.button("Both").click();
  await expect(lens.assembly).toContainText("add:");
  await lens.pick("sroa");
  await expect(lens.page.locator(".pane.after .heading")).toContainText("LLVM 22");
  await expect(lens.before).toContainText("phi i32");
  await expect(lens.after).toContainText("phi i32");
  await lens.combobox("Level").selectOption("O1");
  await lens.settled();
  await expect(lens.page.locator(".pane.after .heading .title")).toHaveText("BLLVM 22");
  expect(await lens.share()).toContain("#v1=");
  await lens.page.reload();
  await expect(lens.button("Both")).toHaveAttribute("aria-pressed", "true");
});
