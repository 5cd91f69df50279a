// The editor: one function at a time, positions, and following a line.
import { append, named, press, shownText, texts } from "./support/documents";
import type { Lens } from "./support/lens";
import { expect, test } from "./support/test";

const [FIRST, MIDDLE, LAST] = [named("first"), named("middle"), named("last")];

async function showOnlyMiddle(lens: Lens): Promise<void> {
  await lens.open(FIRST + MIDDLE + LAST, "fn=middle");
  await lens.button("One function").click();
  await expect.poll(() => shownText(lens)).toBe(MIDDLE.trim());
}

test("only the chosen function is shown, under its own line numbers", async ({ lens, page }) => {
  await showOnlyMiddle(lens);
  await expect(page.locator(".cm-lineNumbers .cm-gutterElement:visible")).toHaveText(["4", "5", "6"]);
  await lens.chooseFunction("first");
  await expect.poll(() => shownText(lens)).toBe(FIRST.trim());
  await lens.button("One function").click();
  expect(await shownText(lens)).toBe(FIRST + MIDDLE + LAST);
});

test("it stays in sight while typing breaks, mends and renames it", async ({ lens, page }) => {
  await showOnlyMiddle(lens);
  await press(lens, "ControlOrMeta+Home", "End");
  await page.keyboard.type("\n%x = add i32 1,");
  await expect(lens.diagnostics).toContainText("error");
  await lens.button("One function").click();
  await lens.button("One function").click();
  expect(await shownText(lens)).toMatch(/^define i32 @middle.*add i32 1,\n.*}$/s);
  await press(lens);
  await page.keyboard.type(" 2");
  await press(lens, "ControlOrMeta+Home", "End", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "2");
  await lens.settled();
  expect(await shownText(lens)).toMatch(/^define i32 @middle2\(\) {\n *%x = add i32 1, 2\n {2}ret i32 0\n}$/);
});

test("select-all, Backspace and Delete spare the hidden text", async ({ lens, page }) => {
  await showOnlyMiddle(lens);
  await press(lens, "ControlOrMeta+a", "Backspace", "Backspace", "Delete", "ControlOrMeta+Backspace", "ControlOrMeta+Delete");
  await page.keyboard.type("; gone");
  await press(lens, "ControlOrMeta+a");
  await page.keyboard.type("; replaced");
  await append(lens, "!");
  await lens.button("One function").click();
  const kept = await texts(lens);
  expect(kept[0]).toBe(`${FIRST}; replaced!\n${LAST}`);
  expect(kept.filter((text) => !text.startsWith(FIRST) || !text.endsWith(LAST))).toEqual([]);
});

test("a function that is pasted over stays in its document, and the panes show the new one", async ({ lens, page }) => {
  await showOnlyMiddle(lens);
  await append(lens, " ; mine");
  await lens.paste(named("other").trim());
  await expect(lens.combobox("Function")).toHaveValue("other");
  await page.reload();
  await lens.settled();
  expect(await texts(lens)).toEqual([FIRST + named("other") + LAST, `${FIRST + MIDDLE.trim()} ; mine\n${LAST}`]);
});

test("a search, or a jump to an error, shows the hidden text that it reaches", async ({ lens, page }) => {
  await showOnlyMiddle(lens);
  await press(lens, "ControlOrMeta+f");
  await expect(page.getByRole("textbox", { name: "Find" })).toBeFocused();
  await page.keyboard.type("@last\n");
  await expect(lens.button("One function")).toHaveAttribute("aria-pressed", "false");
  await page.keyboard.press("Escape");
  await append(lens, "oops");
  await lens.button("One function").click();
  await expect(lens.input).not.toContainText("oops");
  await lens.diagnostics.getByRole("button", { name: "10:1" }).click();
  await expect(lens.input).toContainText("oops");
});

test("an emoji shifts neither the squiggle nor the cursor", async ({ lens, page }) => {
  await lens.open(`define i32 @f(i32 %"🙂🙂") {\n  %sum = add i32 %"🙂🙂", %"no🙂"\n  ret i32 %sum\n}\n`);
  await expect(lens.input.locator(".cm-lintRange-error")).toHaveText(['%"no🙂"']);
  await lens.diagnostics.getByRole("button", { name: /^2:/ }).click();
  await page.keyboard.type("!");
  await expect(lens.input).toContainText(', !%"no🙂"');
});

test("a click follows a line, and a drag does not", async ({ lens, page }) => {
  await lens.open(FIRST);
  const line = lens.line(lens.input, "ret i32");
  await line.dragTo(line, { sourcePosition: { x: 20, y: 8 }, targetPosition: { x: 90, y: 8 } });
  await page.mouse.move(0, 0);
  expect(await page.evaluate(() => getSelection()?.toString())).toContain("i32");
  await expect(lens.input.locator(".lit")).toHaveCount(0);
  await line.click();
  await page.mouse.move(0, 0);
  await expect(lens.input.locator(".lit")).toContainText("ret i32");
});

test("on a phone, the Input tab opens at the followed line", async ({ lens, page }) => {
  await page.setViewportSize({ width: 390, height: 700 });
  await lens.open(`${"; filler\n".repeat(400)}${FIRST}${"; filler\n".repeat(400)}`);
  await lens.button("Assembly").click();
  await lens.line(lens.assembly, /\bret/).click();
  await lens.button("Input").click();
  await expect(lens.line(lens.input, "ret i32")).toBeInViewport();
});
