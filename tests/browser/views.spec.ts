// What a view is called is what it shows.
import { expect, SCALE, test } from "./support/test";
import { clang, run } from "./support/tools";

const BRANCHES = clang("int pick(int a, int b) { return a > 3 ? a * 8 + b : b / a; }");

test("a comparison ends when its first step is gone", async ({ lens, page }) => {
  await lens.open(SCALE, "step=sroa");
  await lens.button("Diff from here").click();
  await lens.pick("isel");
  const title = page.locator(".before .title");
  await expect(title).toHaveText("Aftersroa");
  await lens.combobox("Level").selectOption("O0");
  await expect(title).toContainText("Before");
  await lens.combobox("Level").selectOption("O2");
  await expect(lens.step("sroa")).toBeVisible();
  await expect(title).toContainText("Before");
});

test("a link says what it asked for in vain", async ({ lens, page }) => {
  await lens.open(SCALE, "fn=@other");
  await expect(lens.combobox("Function")).toHaveValue("other");
  await expect(lens.notice).toHaveCount(0);
  for (const [parameters, said] of [
    ["fn=othr", "@othr"],
    ["step=instcombin", "instcombin"],
    ["step=instcombine.99", "instcombine.99"],
    ["step=sroa&from=sora", "sora"],
    ["step=sroa&rewrite=99", "rewrite 99"],
    ["panes=befor,after", "befor"],
  ] as const) {
    await page.goto("about:blank");
    await lens.open(SCALE, parameters);
    await expect(lens.notice).toContainText(said);
    await expect(lens.after).toContainText("define");
  }
  await page.goto("about:blank");
  await lens.open(SCALE, "fn=scale&step=sroa");
  await lens.type(SCALE.replace("@scale", "@renamed"));
  await expect(lens.assembly).toContainText("renamed:");
  await expect(lens.notice).toHaveCount(0);
});

test("a refused function's cause is in the Assembly pane", async ({ lens, page }) => {
  await lens.open("define i64 @f(i64, i64, i64, i64, i64, i64 %x) {\n  ret i64 %x\n}\n", "target=bpf&panes=after,assembly");
  await expect(page.locator(".pane.assembly")).toContainText("arguments");
  await page.locator(".pane.assembly").getByRole("button", { name: /^1:/ }).click();
  await expect(lens.input).toBeFocused();
});

test("Why names each value, switches off only what can be, and undoes that", async ({ lens }) => {
  await lens.open(SCALE, "target=amdgpu&step=retarget");
  await expect(lens.details.locator(".entry")).toContainText("%slot move-alloca");
  await expect(lens.button("Switch move-alloca off")).toHaveCount(0);
  await lens.pick("instcombine");
  await lens.details.locator("li", { hasText: "%big" }).getByRole("button", { name: /^Switch/ }).click();
  await expect(lens.details).toContainText("is off");
  await lens.details.getByRole("button", { name: /^Undo/ }).click();
  await lens.settled();
  await expect(lens.details.locator(".entry", { hasText: "%big" })).toBeVisible();
});

test("a rewrite and its row are scrolled into view, even with a line followed", async ({ lens }) => {
  const lines = Array.from({ length: 120 }, (_, index) => `  %m${index} = mul i32 %x, ${index % 4 ? 7 : 8}\n  call void @use(i32 %m${index})`);
  const ir = `declare void @use(i32)\ndefine void @f(i32 %x) {\n${lines.join("\n")}\n  ret void\n}`;
  await lens.open(ir, "passes=instcombine&step=instcombine&rewrite=28");
  await lens.line(lens.input, "%m1 =").click();
  await expect(lens.after.locator(".lit")).toBeInViewport();
  await lens.button("Why").click();
  await lens.button("Next rewrite").click();
  await expect(lens.after.locator(".changed")).toContainText("%m112 = shl");
  await expect(lens.after.locator(".changed")).toBeInViewport();
  await expect(lens.details.getByRole("button", { name: "%m112", pressed: true })).toBeInViewport({ ratio: 0.9 });
});

test("selecting text or dragging a graph follows nothing", async ({ lens, page }) => {
  await lens.open(SCALE, "step=sroa");
  const drag = async (box: { x: number; y: number } | null) => {
    const { x = 0, y = 0 } = box ?? {};
    await page.mouse.move(x + 40, y + 8);
    await page.mouse.down();
    await page.mouse.move(x + 100, y + 8, { steps: 6 });
    await page.mouse.up();
  };
  await drag(await lens.line(lens.after, "= xor").boundingBox());
  expect(await page.evaluate(() => String(getSelection()))).not.toBe("");
  await lens.button("Graph").click();
  await drag(await lens.after.locator("text", { hasText: "= xor" }).boundingBox());
  await expect(lens.button("Why")).toHaveAttribute("aria-pressed", "true");
  await lens.after.locator("text", { hasText: "= xor" }).click();
  await expect(lens.button("History")).toHaveAttribute("aria-pressed", "true");
});

test("each block's DAG stands under its name, large enough to read, and the zoom outlives a step", async ({ lens }) => {
  await lens.open(BRANCHES, "step=dag-build&graph=1");
  const names = lens.after.locator(".group text");
  await expect(names.first()).toHaveText("bb.0 entry");
  const tops = await names.evaluateAll((all) => all.map((name) => name.getBoundingClientRect().top));
  expect(tops.length).toBeGreaterThan(2);
  expect(tops).toEqual([...new Set(tops)].toSorted((a, b) => a - b));
  const scale = async () => Number(/scale\((.*?)\)/.exec((await lens.after.locator("svg svg > g").getAttribute("transform")) ?? "")?.[1]);
  await expect.poll(scale).toBeGreaterThanOrEqual(0.7);
  await lens.after.getByRole("button", { name: "Zoom out" }).click();
  await expect.poll(scale).toBeLessThan(0.8);
  const chosen = await scale();
  await lens.pick("isel");
  await expect(lens.after.locator(".node", { hasText: "Cmp32" })).toContainText(/Cmp32 t\d+, \d/);
  await expect.poll(scale).toBe(chosen);
});

test("no edge passes behind a block", async ({ lens }) => {
  const cases = [0, 1, 2, 3, 4, 5].map((index) => `case ${index}: ${"use(n);".repeat(index * 2)} if (use(i)) ${["return 1", "continue", "break"][index % 3] ?? ""};`);
  const ir = clang(`int use(int);\nint f(int n) { for (int i = 0; i < n; i++) switch (use(i)) { ${cases.join("\n")} } return 0; }`);
  for (const step of ["sroa", "asm-printer"]) {
    await lens.open(ir, `step=${step}&graph=1`);
    await expect.poll(() => lens.after.locator(".edge").count()).toBeGreaterThan(15);
    const hidden = await lens.after.locator(".drawing").evaluate((drawing) => {
      const boxes = [...drawing.querySelectorAll(".node rect")].map((node) => node.getBoundingClientRect());
      const isInside = ({ x, y }: DOMPoint) => boxes.some((box) => x > box.left + 1 && x < box.right - 1 && y > box.top + 1 && y < box.bottom - 1);
      const points = (edge: SVGPathElement) =>
        Array.from({ length: 100 }, (_, part) => edge.getPointAtLength((edge.getTotalLength() * part) / 100).matrixTransform(edge.getScreenCTM() ?? undefined));
      return [...drawing.querySelectorAll<SVGPathElement>(".edge")].filter((edge) => points(edge).some(isInside)).length;
    });
    expect(hidden).toBe(0);
  }
});

test("Run follows the chosen function, and quotes the instruction that made poison", async ({ lens, page }) => {
  const ir = `${SCALE}\n; far\n; below\ndefine i8 @f(ptr %p) {\n  %q = getelementptr inbounds i8, ptr %p, i64 99\n  %v = load i8, ptr %q\n  ret i8 %v\n}`;
  await lens.open(ir, "passes=dce&step=dce");
  await lens.button("Run").click();
  for (const [name, values, result] of [["other", "80", "3"], ["f", "[i8 1]", "made by %q = getelementptr"]] as const) {
    await lens.chooseFunction(name);
    await page.getByRole("textbox", { name: "Arguments" }).fill(values);
    await lens.button("Call").click();
    await expect(lens.details.getByRole("status")).toContainText([new RegExp(`@${name}.*${result}`)]);
  }
});

test("a log's step has no size where the log does not give its own", async ({ lens }) => {
  const ir = clang("int f(int *p) { int sum = 0; for (int i = 0; i < 4; i++) sum += p[i]; return sum; }");
  await lens.open();
  await lens.paste(run("opt-22", ["-O2", "-disable-output", "-print-changed"], ir).stderr);
  await expect(lens.step("SROAPass").locator(".delta")).toHaveText(/^−\d+$/);
  await expect(lens.step("LoopFullUnrollPass").locator(".delta")).toHaveText("?");
});

test("a link to one function leaves out the others, and gives the same code", async ({ lens, page }) => {
  await lens.open(SCALE, "fn=other");
  const assembly = await lens.copied("Copy the assembly");
  await lens.button("Share").click();
  const field = page.getByRole("textbox", { name: "Link" });
  const whole = await field.inputValue();
  await page.getByRole("checkbox", { name: /^Only @other/ }).check();
  await expect(field).not.toHaveValue(whole);
  const link = await field.inputValue();
  await page.goto("about:blank");
  await lens.goto(link);
  await expect(lens.input).not.toContainText("@scale");
  expect(await lens.copied("Copy the assembly")).toBe(assembly.replaceAll("func_end1", "func_end0"));
});
