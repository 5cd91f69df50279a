// Before and After get the room, at every width.
import type { Locator } from "@playwright/test";
import { expect, SCALE, test } from "./support/test";
import { clang } from "./support/tools";

const LONG = clang("long far(long, long, long, long, long, long);\nlong call(long a, long b) { return far(a, b, a * 8, b + 1, a - b, a ^ b); }");

const box = async (part: Locator) => (await part.boundingBox()) ?? { x: 0, y: 0, width: 0, height: 0 };

for (const [width, columns] of [[390, 1], [920, 1], [1280, 2], [1920, 2]] as const) {
  test(`at ${width} px the diff has ${columns === 1 ? "one column" : "two columns"}, and no line is cut off`, async ({ lens, page }) => {
    await page.setViewportSize({ width, height: 800 });
    await lens.open(LONG, "step=instcombine");
    const [old, changed] = [await box(lens.line(lens.before, "= mul")), await box(lens.line(lens.after, "= shl"))];
    if (columns === 1) expect([changed.x, changed.y > old.y]).toEqual([old.x, true]);
    else expect([changed.x > old.x, changed.y]).toEqual([true, old.y]);
    expect(changed.width).toBeGreaterThan(340);
    await expect(lens.before).toContainText("ret i64");
    await expect(lens.after).not.toContainText("= mul");

    const overflow = () => page.locator(".sides .code").last().evaluate((code) => code.scrollWidth - code.clientWidth);
    expect(await overflow()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    await expect(lens.after).toContainText(await lens.copied("Copy the right side"));
    await lens.button("Wrap").click();
    await expect.poll(overflow).toBeGreaterThan(0);
  });
}

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true });

  test("nothing is invisible and live, and nothing folds the screen away", async ({ lens, page }) => {
    await lens.open(SCALE, "step=instcombine");
    await expect(lens.details.getByRole("button", { name: /^Switch .* off$/ }).first()).toHaveCSS("opacity", "1");
    for (const tab of ["Input", "Passes", "Step", "Assembly"]) {
      await lens.button(tab).tap();
      await expect(page.getByRole("button", { name: /^Fold the .* pane/ })).toHaveCount(0);
    }
  });

  test("either side's line is followed, and a tab scrolls to it when it is shown", async ({ lens }) => {
    const calls = "  call void @tick()\n".repeat(200);
    const ir = `declare void @tick()\ndefine i32 @f(i32 %x) {\n${calls}  %r = udiv i32 %x, 8\n  ret i32 %r\n}`;
    await lens.open(ir, "passes=instcombine&step=instcombine");
    await lens.line(lens.before, "= udiv").tap();
    await expect(lens.details).toContainText("Line 203");
    await lens.button("Assembly").tap();
    await expect(lens.line(lens.assembly, "shr")).toBeInViewport();
  });

  test("two fingers zoom a graph", async ({ lens, page }) => {
    await lens.open(SCALE, "step=sroa&graph=1");
    const node = lens.after.locator(".node");
    const [first, pane] = [await box(node), await box(lens.after)];
    const touch = await page.context().newCDPSession(page);
    const fingers = (apart: number) => [-1, 1].map((side, id) => ({ id, x: 195 + side * apart, y: pane.y + 40 }));
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(30) });
    for (const apart of [40, 50, 60]) await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(apart) });
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expect.poll(async () => (await box(node)).width / first.width).toBeCloseTo(2, 1);
  });
});
