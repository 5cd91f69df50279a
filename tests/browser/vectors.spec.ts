// Why a loop is vectorised or is not, and the remedies that one click tries.
import { seriousFaults } from "./support/axe";
import { expect, test } from "./support/test";
import { example, passlens } from "./support/tools";

const TWO_LOOPS = example("vectors");

/** The store may change the bound. */
const RELOADS = `// é 😀 void clear(int *out, int *count)
void clear(int *out, /* int *out, */ const int *count) {
  for (int i = 0; i < *count; i++)
    out[i] += i;
}
`;

test("a declined loop is found from its line, blamed, mended and restored", async ({ lens, page }) => {
  await lens.open(TWO_LOOPS.replace("fmul float %old, 2.5", "call float @\"<b>\"(float %old)") + 'declare float @"<b>"(float)\n', "step=retarget");
  await expect(lens.step("loop-vectorize")).toContainText("not vectorised");
  await lens.line(lens.input, "br i1 %again").locator(".loop-mark").click();
  await expect(lens.selected).toContainText("loop-vectorize");
  await expect(lens.details).toContainText("This calls <b>");
  await expect(lens.details.locator(".judged b")).toHaveCount(0);

  await lens.details.getByRole("button", { name: /%total = fadd/ }).click();
  await page.mouse.move(0, 0);
  for (const pane of [lens.input, lens.after]) await expect(pane.locator(".lit").filter({ hasText: "fadd" })).toBeInViewport();
  await expect(lens.details).toContainText(/promise.*Results may change/);

  await lens.button("Try fast").press("Enter");
  await expect(lens.input).toContainText("%total = fadd fast float %sum, %term");
  await expect(lens.line(lens.input, "br i1 %again").locator(".loop-mark")).toHaveAttribute("data-note", "vectorised");
  await expect(lens.selected).toContainText("loop-vectorize");
  await expect(lens.details.getByRole("row", { name: /chosen/ })).toContainText("4 lanes");
  await expect(lens.button("Undo fast")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(lens.input).toContainText("%total = fadd float %sum, %term");
  await expect(lens.button("Try fast")).toBeVisible();
  await expect(lens.details).toBeFocused();
});

test("restrict is added to source, even with its pane folded, and the editor undoes it", async ({ lens, page }) => {
  await lens.openSource(RELOADS, "lang=c&step=loop-vectorize");
  await expect(lens.details).toContainText(/Not vectorised line 3.*4: out\[i\] \+= i;.*Declare out with restrict/s);
  await lens.button("Fold the input pane").click();
  await lens.button("Try restrict").click();
  await expect(lens.details).toContainText("Vectorised line 3");
  await lens.details.getByRole("button", { name: "line 3" }).first().click();
  const lines = () => lens.input.locator(".cm-line").allTextContents();
  await expect.poll(lines).toEqual(RELOADS.replace("*out, /*", "*restrict out, /*").split("\n"));
  await page.keyboard.press("ControlOrMeta+z");
  await expect.poll(lines).toEqual(RELOADS.split("\n"));
  await expect(lens.details).toContainText("Not vectorised");

  await page.getByRole("textbox", { name: "Flags" }).fill("-fno-vectorize");
  await expect(lens.details).toContainText("pragma");
  await expect(lens.diagnostics).toBeEmpty();
});

test("a width is picked for IR, travels in links, and the command line does the same", async ({ lens, page }) => {
  await lens.open(`; RUN: opt -O2 -force-vector-interleave=1 -pass-remarks=.*\n${TWO_LOOPS}`, "step=loop-vectorize");
  await lens.button("Use this RUN line").click();
  await lens.combobox("Vector width").selectOption("16");
  await expect(lens.after).toContainText("<16 x float>");
  const link = await lens.share();
  await page.goto("about:blank");
  await lens.goto(link);
  await expect(lens.combobox("Vector width")).toHaveValue("16");
  await lens.button("Experiment").click();
  await expect(lens.combobox("Interleave count")).toHaveValue("1");
  const command = (await lens.copied("Copy the command")).replaceAll("'", "").split(" ");
  expect(passlens(command.slice(1, -1), TWO_LOOPS)).toContain((await lens.copied("Copy the assembly")).trim());
});

test("a read-only embed leads to Why, tries settings and leaves the text alone", async ({ lens, page, otherHost }) => {
  const element = (attributes: string) => `<pass-lens readonly step="loop-vectorize" ${attributes}><pre>${TWO_LOOPS}</pre></pass-lens>`;
  const script = `<script type="module" src="${lens.site}passlens.js"></script>`;
  await page.goto(otherHost.put("/article", `<!doctype html><title>Article</title>${script}${element('passes="Oz"')}`));
  const embed = lens.within(page.locator("pass-lens"));
  await embed.button("Show why").click();
  await embed.button("Try -O2").first().click();
  await expect(embed.details).toContainText(/Vectorised.*Not vectorised.*the flag fast/s);
  await expect(embed.button("Try fast")).toHaveCount(0);
  await embed.button("Undo -O2").click();
  await expect(embed.button("Try -O2")).toHaveCount(2);
});

for (const [colorScheme, width] of [["light", 1440], ["dark", 390]] as const) {
  test(`verdicts fit ${width} px, and axe-core finds nothing serious in the ${colorScheme} theme`, async ({ lens, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 850 });
    await lens.open(TWO_LOOPS);
    if (width < 900) await lens.button("Input").click();
    await page.locator(".loop-number.warn").click();
    await expect(lens.button("Try fast")).toBeInViewport();
    expect(await lens.details.evaluate((pane) => pane.scrollWidth - pane.clientWidth)).toBe(0);
    expect(await seriousFaults(page)).toEqual([]);
  });
}
