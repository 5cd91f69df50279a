// By keyboard alone, on a phone, and as axe-core sees it.
import type { Locator } from "@playwright/test";
import { seriousFaults } from "./support/axe";
import { expect, returning, SCALE, test } from "./support/test";

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe-core finds nothing serious in the ${colorScheme} theme`, async ({ lens, page }) => {
    await page.emulateMedia({ colorScheme });
    await lens.open(`${SCALE}define void @cut() #4 {\n  ret void\n}`, "passes=sroa,instcombine&step=instcombine");
    expect(await seriousFaults(page)).toEqual([]);
    await lens.line(lens.after, "= shl").click();
    await lens.button("Experiment").click();
    await lens.button("Run").click();
    await lens.button("Embed").click();
    await expect(lens.within(page.locator("pass-lens")).after).toContainText("= shl");
    expect(await seriousFaults(page)).toEqual([]);
  });
}

for (const [colorScheme, width] of [["light", 1440], ["dark", 390]] as const) {
  test(`nor with source, in the ${colorScheme} theme at ${width} px`, async ({ lens, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const lines = Array.from({ length: 11 }, (_, line) => `  x = x * 3 + ${line}; // and so on\n`);
    await lens.openSource(`int f(int x) {\n${lines.join("")}  return x;\n}`);
    expect(await seriousFaults(page)).toEqual([]);
    if (width < 900) await lens.button("Input").click();
    await expect(lens.button("Edit as IR")).toBeInViewport({ ratio: 1 });
    expect(await seriousFaults(page)).toEqual([]);
  });
}

test("the theme can be switched, and stays", async ({ lens, page }) => {
  await lens.open(SCALE);
  await lens.button("Switch between light and dark").click();
  await page.reload();
  await expect(page.locator(".app")).toHaveCSS("color-scheme", "dark");
});

test("the keyboard alone edits, picks, steps, follows and shares", async ({ lens, page }) => {
  const tabTo = async (target: Locator) => {
    for (let presses = 0; presses < 80 && !(await target.evaluate((it) => it.matches(":focus"))); presses++) await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
  };
  await lens.open(returning(1), "passes=sroa,instcombine");
  await tabTo(lens.input);
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.insertText(SCALE);
  await lens.settled();
  await tabTo(lens.combobox("Function"));
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(lens.assembly).toContainText("scale:");
  await tabTo(lens.input);
  for (const key of ["ControlOrMeta+Home", ...Array<string>(10).fill("ArrowDown")]) await page.keyboard.press(key);
  await expect(lens.assembly.locator(".lit").first()).toContainText("xor");
  await tabTo(lens.passes);
  await page.keyboard.press("ArrowDown");
  await expect(lens.after).toContainText("= shl");
  await tabTo(lens.button("Share"));
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/#v1=/);
  await page.keyboard.press("Escape");
  await expect(lens.button("Share")).toBeFocused();
});

test("at 390 px the panes are tabs, and typing works", async ({ lens, page }) => {
  const tab = (name: string) => page.getByRole("navigation").getByRole("button", { name }).click();
  await page.setViewportSize({ width: 390, height: 800 });
  await lens.open();
  await tab("Input");
  await lens.type(SCALE);
  await tab("Passes");
  await expect(lens.step("inline")).toHaveCount(0);
  await lens.step("instcombine").click();
  await expect(lens.after).toBeInViewport({ ratio: 1 });
  await expect(lens.after).toContainText("= shl");
  await tab("Assembly");
  await expect(lens.assembly).toContainText("scale:");
  for (const control of [lens.button("Share"), lens.button("Embed"), lens.combobox("Target"), lens.combobox("Function")]) {
    await expect(control).toBeInViewport({ ratio: 1 });
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(await seriousFaults(page)).toEqual([]);
});
