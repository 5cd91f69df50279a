// A long list draws only the rows in sight, and can still be read, selected and copied whole.
import type { Locator, Page } from "@playwright/test";
import { expect, returning, SCALE, test } from "./support/test";

/** `instcombine` changes each line but the calls. */
function multiplying(count: number): string {
  const lines = Array.from({ length: count }, (_, index) => `  %m${index} = mul i32 %x, ${2 << index % 20}\n  call void @use(i32 %m${index}, i32 ${index})`);
  return `declare void @use(i32, i32)\ndefine void @f(i32 %x) {\n${lines.join("\n")}\n  ret void\n}\n`;
}

const STEP = "passes=instcombine&step=instcombine";

const scrollTo = (pane: Locator, top: number) => pane.evaluate((pane, top) => (pane.scrollTop = top), top);
const clipboard = (page: Page) => page.evaluate(() => navigator.clipboard.readText());

/** Gives the function that tells how many nodes have been added, removed or given another text since. */
async function watchNodes(part: Locator): Promise<() => Promise<number>> {
  const seen = await part.evaluateHandle((part) => {
    const seen = { changes: 0 };
    new MutationObserver((records) => (seen.changes += records.length)).observe(part, { subtree: true, childList: true, characterData: true });
    return seen;
  });
  return () => seen.evaluate(({ changes }) => changes);
}

test("wherever a long listing is scrolled, both sides are full, level and in order", async ({ lens }) => {
  await lens.open(multiplying(600), STEP);
  const lines = (await lens.copied("Copy the right side")).split("\n");
  for (const top of [9000, 9100, 8800, 1e6, 0]) {
    await scrollTo(lens.after, top);
    for (const side of [lens.before, lens.after]) {
      const isFull = () =>
        side.evaluate((pane) => {
          const { top, bottom } = pane.getBoundingClientRect();
          const rows = [...pane.querySelectorAll(".row")].map((row) => row.getBoundingClientRect());
          return rows.length < 80 && rows.some((row) => row.top <= top + 4 && row.bottom > top) && rows.some((row) => row.bottom >= bottom - 20);
        });
      await expect.poll(() => side.evaluate((pane) => pane.scrollTop)).toBe(await lens.after.evaluate((pane) => pane.scrollTop));
      await expect.poll(isFull).toBe(true);
    }
    const drawn = await lens.after.locator("[data-line]").evaluateAll((rows) => rows.map((row) => [Number(row.getAttribute("data-line")), row.textContent] as const));
    const first = drawn[0]?.[0] ?? NaN;
    expect(drawn).toEqual(drawn.map((_, index) => [first + index, `${lines[first + index] ?? ""}\n`]));
  }
});

test("a short listing is drawn whole, also after a step, so that the browser can search it", async ({ lens }) => {
  await lens.open(multiplying(60), "passes=dce,instcombine&step=dce");
  await expect(lens.after).toContainText("%m59 = mul");
  await lens.pick("instcombine");
  await expect(lens.after).toContainText(await lens.copied("Copy the right side"));
});

test("select-all in a pane copies all of its text, on the site and in an embed", async ({ lens, page, otherHost }) => {
  const ir = multiplying(300);
  const script = `<script type="module" src="${lens.site}passlens.js"></script>`;
  otherHost.put("/embed", `${script}<pass-lens passes="instcombine" step="instcombine"><pre>${ir}</pre></pass-lens>`);
  for (const open of [() => lens.open(ir, STEP), () => lens.goto(`${otherHost.origin}/embed`)]) {
    await open();
    const whole = await lens.copied("Copy the assembly");
    await page.evaluate(() => navigator.clipboard.writeText(""));
    await lens.assembly.press("ControlOrMeta+a");
    await scrollTo(lens.assembly, 5000);
    await expect(lens.assembly).not.toContainText("f:");
    await page.keyboard.press("ControlOrMeta+c");
    await expect.poll(() => clipboard(page)).toBe(whole);
  }
});

test("a selection reaches over rows that have scrolled out of sight", async ({ lens, page }) => {
  await lens.open(multiplying(300), STEP);
  await lens.line(lens.before, "%m1 = mul").click({ position: { x: 12, y: 8 } });
  await scrollTo(lens.before, 200 * 19);
  await lens.line(lens.before, "%m105 = mul").click({ position: { x: 12, y: 8 }, modifiers: ["Shift"] });
  await page.keyboard.press("ControlOrMeta+c");
  const whole = multiplying(300);
  await expect.poll(async () => (await clipboard(page)).trim()).toBe(whole.slice(whole.indexOf("%m1 ="), whole.indexOf("%m105 =")).trim());
});

test("a row that comes into sight is lit, and leads to its own line", async ({ lens }) => {
  await lens.open(multiplying(300), STEP);
  await lens.line(lens.after, "i32 2)").click();
  await scrollTo(lens.after, 1e6);
  await expect(lens.after).toContainText("ret void");
  await lens.page.mouse.move(0, 0);
  await scrollTo(lens.after, 0);
  await expect(lens.after.locator(".lit")).toHaveText([/i32 2\)/]);
  await scrollTo(lens.after, 1e6);
  await lens.line(lens.after, "i32 299)").click();
  await expect(lens.details).toContainText("Line 602");
  await expect(lens.line(lens.input, "i32 299)")).toBeInViewport();
});

test("pointing makes no new node in a listing or a graph, and an edit only for the lines that differ", async ({ lens, page }) => {
  await lens.open(SCALE, "passes=sroa,instcombine&step=instcombine");
  const sides = page.locator(".sides");
  const kept = await lens.line(lens.after, "= xor").elementHandle();
  await lens.line(lens.input, "= mul").click();
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  await page.keyboard.type("call i32 @other(i32 1)");
  await expect(lens.after).toContainText("@other");
  await lens.settled();
  expect(await kept.evaluate((row) => row.isConnected)).toBe(true);
  // It has moved down a line.
  await kept.hover({ position: { x: 12, y: 8 } });
  await expect(lens.input.locator(".lit")).toHaveText([/= xor/]);

  for (const drawn of [".row", ".node text"]) {
    await expect(lens.after.locator(drawn).first()).toBeVisible();
    await expect(lens.before.locator(drawn).first()).toBeVisible();
    const changes = await watchNodes(sides);
    for (const text of ["ret i32 %mixed", "= xor"]) {
      await lens.line(lens.input, text).hover({ position: { x: 12, y: 8 } });
      await expect(lens.after.locator(`${drawn}.lit`)).toContainText([text]);
    }
    expect(await changes()).toBe(0);
    await lens.button("Graph").click();
  }
});

test("long lists of steps and of functions draw what is in sight, and follow the keys", async ({ lens, page }) => {
  const functions = Array.from({ length: 400 }, (_, index) => returning(index).replace("answer", `f${index}`));
  await lens.open(functions.join(""), `passes=${Array<string>(200).fill("dce").join(",")}&all-steps=1&step=dce`);
  expect(await lens.passes.getByRole("option").count()).toBeLessThan(80);
  await lens.passes.press("End");
  await expect(lens.selected).toBeInViewport();
  await expect(lens.passes).toHaveAttribute("aria-activedescendant", (await lens.selected.getAttribute("id")) ?? "");
  await expect(lens.step("dce")).toHaveCount(0);

  await lens.combobox("Function").click();
  const list = page.getByRole("listbox", { name: "Functions" });
  await expect(list.getByRole("option").first()).toHaveText("f0");
  expect(await list.getByRole("option").count()).toBeLessThan(80);
  await scrollTo(list, 1e6);
  await list.getByRole("option", { name: "f399" }).click();
  await expect(lens.assembly).toContainText("f399:");
});

test("Why lists more rewrites as it is scrolled", async ({ lens }) => {
  await lens.open(multiplying(30), STEP);
  const entries = lens.details.locator(".entry");
  await expect(entries.first()).toBeVisible();
  expect(await entries.count()).toBeLessThan(30);
  await scrollTo(lens.details, 1e6);
  await expect(entries).toHaveCount(30);
});

test("printing gets the rows beyond the window's edge", async ({ lens, page }) => {
  await lens.open(multiplying(300), STEP);
  await expect(lens.after).not.toContainText("%m40 =");
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  await expect(lens.after).toContainText("%m40 =");
});
