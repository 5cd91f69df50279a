// The Documents menu, and the editor under real keystrokes.
import { expect, type Locator } from "@playwright/test";
import type { Lens } from "./lens";

export function named(name: string): string {
  return `define i32 @${name}() {\n  ret i32 0\n}\n`;
}

export function options(lens: Lens): Locator {
  return lens.page.getByRole("listbox", { name: "Documents" }).getByRole("option");
}

export async function openMenu(lens: Lens): Promise<void> {
  await lens.button("Documents").click();
  await expect(lens.page.getByRole("listbox", { name: "Documents" })).toBeFocused();
}

/** The newest is first. */
export async function names(lens: Lens): Promise<string[]> {
  await openMenu(lens);
  const found = await options(lens).locator("b").allTextContents();
  await lens.page.keyboard.press("Escape");
  return found;
}

/** Opens each document in turn. They must be short enough for the editor to draw whole. */
export async function texts(lens: Lens): Promise<string[]> {
  const found: string[] = [];
  const { length } = await names(lens);
  for (let index = 0; index < length; index++) {
    await openMenu(lens);
    await leaveEntry(lens, () => options(lens).nth(index).click());
    found.push(await shownText(lens));
  }
  return found;
}

export async function shownText(lens: Lens): Promise<string> {
  return lens.input.evaluate((editor) => {
    const lines = editor.querySelector(".cm-placeholder") ? [] : [...editor.querySelectorAll(".cm-line")];
    return lines.map((line) => line.textContent).join("\n");
  });
}

/** Does something that makes a new entry of the history, and waits until it has. */
export async function leaveEntry({ page }: Lens, action: () => Promise<void>): Promise<void> {
  const key = () => page.evaluate(() => (history.state as { key?: string } | null)?.key);
  const left = await key();
  await action();
  await expect.poll(key, { intervals: [10] }).not.toBe(left);
}

export async function press(lens: Lens, ...keys: string[]): Promise<void> {
  await lens.input.focus();
  for (const key of keys) await lens.page.keyboard.press(key);
}

export async function append(lens: Lens, text: string): Promise<void> {
  await press(lens, "ControlOrMeta+End");
  await lens.page.keyboard.type(text);
}

export async function pasteOver(lens: Lens, text: string): Promise<void> {
  await lens.page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await press(lens, "ControlOrMeta+a", "ControlOrMeta+v");
}

export async function openExample(lens: Lens, title: string): Promise<void> {
  await lens.button("Examples").click();
  await leaveEntry(lens, () => lens.page.getByRole("button", { name: title }).click());
}
