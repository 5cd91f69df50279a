// An edit travels as a splice, and the compiler's copy of the text stays the editor's.
import { writeFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { named, press } from "./support/documents";
import type { Lens } from "./support/lens";
import { expect, returning, test } from "./support/test";

const PADDING = `; ${"padding ".repeat(12)}\n`.repeat(12_000);

declare const sent: { characters: number };

/** Counts what the page sends to its compiler. */
async function countSent(page: Page): Promise<() => Promise<number>> {
  await page.evaluate(() => {
    const post = Reflect.get(Worker.prototype, "postMessage") as (message: unknown) => void;
    Object.assign(self, { sent: { characters: 0 } });
    Worker.prototype.postMessage = function (message: { session?: number }) {
      if (message.session) sent.characters += JSON.stringify(message).length;
      post.call(this, message);
    };
  });
  return () => page.evaluate(() => sent.characters);
}

async function drop({ page }: Lens, text: string): Promise<void> {
  const path = test.info().outputPath("dropped.ll");
  writeFileSync(path, text);
  await page.getByLabel("Open…").setInputFiles(path);
}

/** The text ends with `returning`'s. */
async function appendDigit(lens: Lens, digit: string): Promise<void> {
  await press(lens, "ControlOrMeta+End", "ArrowUp", "ArrowUp", "End", digit);
}

for (const [kind, lineBreak, opening] of [["ASCII", "\n", ""], ["CR LF and emoji", "\r\n", "; naïve 🙂\n"]] as const) {
  test(`a large file of ${kind} is never sent back, and its edits are compiled and kept`, async ({ lens, page }) => {
    await lens.open(named("first"));
    const characters = await countSent(page);
    const text = opening + PADDING + returning(41);
    await drop(lens, text.replaceAll("\n", lineBreak));
    await expect(lens.assembly).toContainText("$41");
    await appendDigit(lens, "7");
    await expect(lens.assembly).toContainText("$417");
    await press(lens, "ControlOrMeta+Home", "Enter", "Enter");
    await appendDigit(lens, "x");
    await expect(lens.diagnostics.getByRole("button")).toHaveText([new RegExp(`^${text.split("\n").length}:`)]);
    await press(lens, "Backspace", "9");
    await expect(lens.assembly).toContainText("$4179");
    expect(await characters()).toBeLessThan(3000);

    // Once the journal is empty, the database has it all.
    await expect.poll(() => page.evaluate(() => Object.keys(localStorage))).toEqual([]);
    await page.reload();
    await expect(lens.assembly).toContainText("$4179");
    await press(lens, "ControlOrMeta+a", "ControlOrMeta+c");
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    expect(copied === `\n\n${text.replace("41", "4179")}`).toBe(true);
  });
}

test("Replace all and its undo change several places at once", async ({ lens, page }) => {
  await lens.open("define i32 @f(i32 %x) {\n  %a = xor i32 %x, 77\n  ; 🙂\n  %b = add i32 %a, 770\n  ret i32 %b\n}\n");
  await press(lens, "ControlOrMeta+f");
  await page.getByRole("textbox", { name: "Find" }).pressSequentially("77");
  await page.getByRole("textbox", { name: "Replace" }).pressSequentially("1234");
  await lens.button("replace all").click();
  await expect(lens.assembly).toContainText(/1234,.*12340/s);
  await press(lens, "ControlOrMeta+z");
  await expect(lens.assembly).toContainText(/77,.*770/s);
});

test("a key that is pressed while a file is read does not end up in the file", async ({ lens }) => {
  await lens.open(named("first"));
  await lens.input.evaluate((editor, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "answer.ll"));
    editor.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "oops");
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, returning(55));
  await expect(lens.input).toContainText("55");
  await appendDigit(lens, "6");
  await expect(lens.assembly).toContainText("$556");
  await expect(lens.diagnostics).toBeEmpty();
});

test("a mangled name that is typed or dropped is demangled", async ({ lens, page }) => {
  await lens.open(named("x4demo4areaEi"));
  await press(lens, "ControlOrMeta+Home", ...Array<string>("define i32 @".length).fill("ArrowRight"), "Delete", "_", "Z", "N");
  await expect(lens.combobox("Function")).toHaveValue("demo::area(int)");
  await page.goto("about:blank");
  await lens.open(named("first"));
  await drop(lens, PADDING + named("_ZN4demo4sizeEi"));
  await expect(lens.combobox("Function")).toHaveValue("demo::size(int)");
});

test("a worker that replaces a crashed one gets the whole text and the settings", async ({ lens, page }) => {
  await lens.open(returning(1), "target=arm");
  await page.workers()[0]?.evaluate(() => postMessage({ kind: "crashed", session: 1, activity: "testing", message: "" }));
  await expect(lens.diagnostics).toContainText("crashed while testing");
  await appendDigit(lens, "2");
  await expect(lens.assembly).toContainText("#12");
  await page.workers()[0]?.evaluate(() => postMessage({ kind: "crashed", session: 1, activity: "testing", message: "" }));
  await expect(lens.diagnostics).toContainText("crashed while testing");
  await drop(lens, returning(34));
  await expect(lens.assembly).toContainText("#34");
  await appendDigit(lens, "5");
  await expect(lens.assembly).toContainText("#345");
});
