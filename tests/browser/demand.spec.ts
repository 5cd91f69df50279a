// The chosen function does not wait for the rest of a large module, and the page says what is not final.
import type { Lens } from "./support/lens";
import { expect, returning, test } from "./support/test";

const HELPER = "define internal i32 @helper(i32 %x) {\n  %r = xor i32 %x, 77\n  ret i32 %r\n}\n";
const CALLER = "define i32 @caller(i32 %x) {\n  %r = call i32 @helper(i32 %x)\n  ret i32 %r\n}\n";
const STORES = Array.from({ length: 4500 }, (_, index) => `  store volatile i32 ${index}, ptr %p\n`).join("");
const LARGE = `define void @large(ptr %p) {\n  %unused = alloca i32\n${STORES}  ret void\n}\n`;

interface Sight {
  note: string;
  assembly: string;
  after: string;
}
declare const sights: Sight[];

/** Notes what the page shows whenever it says that something is pending. */
async function watch({ page }: Lens): Promise<() => Promise<Sight[]>> {
  await page.evaluate(() => {
    Object.assign(self, { sights: [] });
    const text = (selector: string) => document.querySelector(selector)?.textContent ?? "";
    const look = () => {
      const note = text(".pending");
      if (note) sights.push({ note, assembly: text('[aria-label="Assembly"]'), after: text('[aria-label="After"]') });
      requestAnimationFrame(look);
    };
    look();
  });
  return () => page.evaluate(() => sights);
}

test("a local function is previewed, and withdrawn once nothing uses it", async ({ lens, page }) => {
  await lens.open(returning(0));
  const seen = await watch(lens);
  await lens.paste(HELPER + LARGE + CALLER);
  await expect(page.locator(".absence")).toContainText("removed it", { timeout: 60_000 });
  await expect(page.locator(".pending")).toHaveCount(0);
  await expect(lens.assembly).not.toContainText("$77");
  expect((await seen()).some(({ note, assembly }) => note.includes("preview") && assembly.includes("$77"))).toBe(true);
});

test("a large function shows its first steps before its last have run", async ({ lens, page }) => {
  await lens.open(returning(0));
  const seen = await watch(lens);
  await lens.paste(LARGE);
  await expect(lens.assembly).toContainText("large:", { timeout: 60_000 });
  await expect(page.locator(".pending")).toHaveCount(0);
  const isEarly = ({ note, after }: Sight) => note.includes("still being compiled") && after.includes("store volatile");
  expect((await seen()).some(isEarly)).toBe(true);
});

test("while the input has an error, no line of it is lit for the results of an earlier one", async ({ lens, page }) => {
  await lens.open(CALLER + HELPER);
  const point = () => lens.line(lens.assembly, "xorl").hover();
  await point();
  await expect(lens.input.locator(".cm-line.lit").last()).toContainText("xor");
  await lens.input.press("ControlOrMeta+End");
  await lens.input.press("ArrowUp");
  await page.keyboard.type("define ");
  await expect(page.locator(".stale")).toHaveCount(1);
  await page.mouse.move(0, 0);
  await point();
  await expect(lens.assembly.locator(".lit")).not.toHaveCount(0);
  await expect(lens.input.locator(".cm-line.lit")).toHaveCount(0);
});
