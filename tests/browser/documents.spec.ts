// Each way in which a text could be lost, and the menu that lists them.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Page } from "@playwright/test";
import { append, named, names, openExample, openMenu, options, pasteOver, press, shownText, texts } from "./support/documents";
import type { Lens } from "./support/lens";
import { expect, SCALE, test } from "./support/test";
import { run } from "./support/tools";

const UNDO = "ControlOrMeta+z";
const REDO = "ControlOrMeta+Shift+Z";
const [MINE, THEIRS, SECOND] = [named("mine"), named("theirs"), named("second")];
const LARGE = named("large") + `; ${"padding ".repeat(12)}\n`.repeat(64_000);

async function startWith(lens: Lens, text: string): Promise<void> {
  // From this address a link changes only the fragment, and the page is not loaded again.
  await lens.goto(`${lens.site}index.html`);
  await pasteOver(lens, text);
}

async function anotherTab(lens: Lens): Promise<Lens> {
  const other = lens.on(await lens.page.context().newPage());
  await other.open();
  return other;
}

/** From now on the database gets nothing from this page, as if that closed before it could answer. */
async function stallDatabase(page: Page): Promise<void> {
  await page.evaluate(() => {
    IDBObjectStore.prototype.get = () => new Promise(() => undefined) as unknown as IDBRequest;
    // A large text is saved by a worker of its own.
    Object.assign(self, { Worker: class extends EventTarget { postMessage = () => undefined; } });
  });
}

test("a keystroke in an example makes a new document", async ({ lens }) => {
  await startWith(lens, MINE);
  await openExample(lens, "noundef and freeze");
  expect(await names(lens)).toEqual(["mine"]);
  await append(lens, ";");
  expect(await texts(lens)).toEqual([expect.stringMatching(/@bucket.*;$/s), MINE]);
});

test("an older copy in another tab becomes a new document", async ({ lens, page }) => {
  await startWith(lens, MINE);
  const other = await anotherTab(lens);
  await append(other, "; newer");
  expect(await names(other)).toEqual(["mine"]);
  await append(lens, "; older");
  await expect(lens.notice).toContainText("changed in another tab");
  await page.reload();
  await expect(lens.input).toContainText("; older");
  await append(other, " still");
  expect(await texts(other)).toEqual([`${MINE}; newer still`, `${MINE}; older`]);
});

test("Back shows a document as another tab left it", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await lens.open(THEIRS);
  const other = await anotherTab(lens);
  await append(other, "; newer");
  await page.goBack();
  await expect(lens.input).toContainText("; newer");
  await append(lens, "!");
  expect(await texts(lens)).toEqual([`${MINE}; newer!`]);
});

test("Undo belongs to a document, and never brings in a link that was opened since", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await page.reload();
  await append(lens, "; typo");
  await lens.open(THEIRS);
  await press(lens, UNDO);
  expect(await shownText(lens)).toBe(THEIRS);
  await page.goBack();
  await expect(lens.input).toContainText("; typo");
  await press(lens, ...Array<string>(8).fill(UNDO));
  expect(await texts(lens)).toEqual([MINE]);
});

test("undoing every edit of a link does not store the link in their place", async ({ lens }) => {
  await lens.open(THEIRS);
  await append(lens, "; remark");
  await press(lens, ...Array<string>(8).fill(UNDO));
  expect(await shownText(lens)).toBe(THEIRS);
  expect(await texts(lens)).toEqual([`${THEIRS}; remark`]);
});

test("a text pasted over a link, or typed after a broken one, is kept with its settings", async ({ lens, page }) => {
  await lens.open(THEIRS, "target=bpf");
  await pasteOver(lens, MINE);
  await stallDatabase(page);
  await lens.combobox("Level").selectOption("O1");
  await lens.goto(`${lens.site}#v1=broken`);
  await expect(lens.notice).toBeVisible();
  await append(lens, "just a note");
  const other = await anotherTab(lens);
  await page.close();
  expect(await names(other)).toEqual(["just a note", "mine"]);
  expect(await texts(other)).toEqual(["just a note", MINE]);
  await expect(other.combobox("Target")).toHaveValue("bpf");
  await expect(other.combobox("Level")).toHaveValue("O1");
});

test("pasting over a document keeps both, and Undo and Redo move between them", async ({ lens }) => {
  await startWith(lens, MINE);
  await pasteOver(lens, SECOND);
  await press(lens, UNDO);
  expect(await shownText(lens)).toBe(MINE);
  await press(lens, REDO);
  await append(lens, "; more");
  expect(await texts(lens)).toEqual([`${SECOND}; more`, MINE]);
});

test("clearing the editor, at a stroke or key by key, leaves the document as it was", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await press(lens, "ControlOrMeta+a", "Delete");
  await page.reload();
  await lens.settled();
  expect(await shownText(lens)).toBe("");
  await append(lens, "a note");
  await press(lens, ...Array<string>(6).fill("Backspace"));
  await append(lens, "another");
  expect(await texts(lens)).toEqual(["another", "a note", MINE]);
});

test("a keystroke just as another document opens goes to that document", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await pasteOver(lens, SECOND);
  await openMenu(lens);
  await lens.input.evaluate((editor: HTMLElement) => {
    const pushState = history.pushState.bind(history);
    history.pushState = (...entry) => {
      history.pushState = pushState;
      pushState(...entry);
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", ";");
      queueMicrotask(() => editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true })));
    };
  });
  await options(lens).last().click();
  await expect(lens.input).toContainText(";");
  await page.reload();
  expect((await texts(lens)).map((text) => text.replace(";", ""))).toEqual([MINE, SECOND]);
});

test("a dropped file is a new document", async ({ lens, page }) => {
  await startWith(lens, MINE);
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["@g = global i32 1\n"], "globals.ll"));
    return transfer;
  });
  await lens.input.dispatchEvent("drop", { dataTransfer });
  await expect(lens.input).toContainText("@g = global");
  await press(lens, UNDO);
  expect(await names(lens)).toEqual(["globals.ll", "mine"]);
  expect(await texts(lens)).toEqual(["@g = global i32 1\n", MINE]);
});

test("the last keystrokes outlive a reload and a closed tab, however slow the database is", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await stallDatabase(page);
  await append(lens, "; reloaded");
  await page.reload();
  await expect(lens.input).toContainText("; reloaded");
  const other = await anotherTab(lens);
  await stallDatabase(page);
  await append(lens, " and closed");
  await page.close();
  expect(await texts(other)).toEqual([`${MINE}; reloaded and closed`]);
  expect(await page.context().storageState()).toMatchObject({ origins: [] });
});

test("6 MB of IR is kept, with keystrokes that were not saved yet", async ({ lens, page }) => {
  await lens.open();
  await lens.paste(LARGE);
  expect(await names(lens)).toEqual(["large"]);
  await stallDatabase(page);
  await press(lens, "ControlOrMeta+Home");
  await page.keyboard.type(";reloaded\n");
  await page.reload();
  await expect(lens.input).toContainText(";reloadeddefine i32 @large");
  await press(lens, "ControlOrMeta+Home");
  await page.keyboard.type(";closed\n");
  await page.close({ runBeforeUnload: true });
  const other = await anotherTab(lens);
  await expect(other.input).toContainText(";closed;reloadeddefine i32 @large");
  await press(other, "ControlOrMeta+a", "ControlOrMeta+c");
  const copied = await other.page.evaluate(() => navigator.clipboard.readText());
  expect(copied === `;closed\n;reloaded\n${LARGE}`).toBe(true);
  expect(await names(other)).toEqual(["large"]);
});

test("a large log comes back after Open as input and after a reload, though its file has changed", async ({ lens, page }) => {
  const functions = Array.from({ length: 3000 }, (_, index) => SCALE.replace("@scale", `@f${index}`).replace("@other", `@g${index}`));
  const log = run("opt-22", ["-passes=dce,sroa,instcombine", "-disable-output", "-print-after-all"], functions.join("")).stderr;
  const path = test.info().outputPath("large.log");
  writeFileSync(path, log);
  // "Open as input" hands over all 6,000 functions, which an unoptimised build would take minutes to optimise.
  await lens.open(SCALE, "passes=none");
  await page.getByLabel("Open…").setInputFiles(path);
  await expect(page.getByText("large.log is open")).toBeVisible();
  expect(await names(lens)).toEqual(["f0"]);
  writeFileSync(path, "overwritten");
  await lens.settled();
  await lens.chooseFunction("f2999");
  await lens.pick("InstCombinePass");
  await lens.button("Open as input").click();
  await expect(lens.assembly).toContainText("f2999:");
  for (const move of ["goBack", "reload"] as const) {
    await page[move]();
    await expect(page.getByText("large.log is open")).toBeVisible();
    await expect(lens.selected).toContainText("InstCombinePass");
    await expect(lens.after).toContainText("@f2999(");
  }
});

test("Undo survives folding the pane and opening the drawer", async ({ lens }) => {
  await startWith(lens, MINE);
  await append(lens, ";");
  await lens.button("Fold the input pane").click();
  await lens.button("Input IR").click();
  await lens.button("Experiment").click();
  await lens.button("Experiment").click();
  await press(lens, UNDO);
  expect(await shownText(lens)).toBe(MINE);
});

test("the keyboard opens, renames, deletes and brings back documents", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await pasteOver(lens, SECOND);
  await openMenu(lens);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("F2");
  await page.keyboard.type("<b>Notes</b>\n");
  await expect(options(lens)).toHaveText([/^second/, /^<b>Notes<\/b>/]);
  await page.keyboard.press("Delete");
  await expect(options(lens)).toHaveText([/^second/]);
  await page.keyboard.press(UNDO);
  await expect(options(lens)).toHaveCount(2);
  await page.keyboard.press("Enter");
  await expect(lens.input).toContainText("@mine");
  await expect(lens.button("Documents")).toBeFocused();
  await append(lens, ";");
  await page.reload();
  expect(await names(lens)).toEqual(["<b>Notes</b>", "second"]);
});

test("on a phone, the open document can be deleted and brought back, and a new one started", async ({ lens, page }) => {
  await startWith(lens, MINE);
  await page.setViewportSize({ width: 390, height: 700 });
  await lens.button("Input").click();
  await openMenu(lens);
  await expect(page.getByRole("dialog")).toBeInViewport({ ratio: 1 });
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  expect(await page.evaluate("axe.run('.documents').then(({ violations }) => violations.map(({ id }) => id))")).toEqual([]);
  await expect(page.getByRole("option", { name: "mine", exact: true })).toBeVisible();
  await lens.button("Delete mine").click();
  await expect(options(lens)).toHaveCount(0);
  expect(await shownText(lens)).toBe("");
  await lens.button("Undo").click();
  await expect(lens.input).toContainText("@mine");
  await lens.button("New document").click();
  await append(lens, "fresh");
  expect(await texts(lens)).toEqual(["fresh", MINE]);
});

test("the first release's draft becomes one document, though tabs race for it", async ({ lens, page, context }) => {
  const draft = `${MINE}; naïve 🙂\n`;
  await page.goto(`${lens.site}icon.svg`);
  await page.evaluate((draft) => {
    localStorage.setItem("passlens.draft.ir", draft);
    localStorage.setItem("passlens.draft.parameters", "target=bpf&passes=O1");
  }, draft);
  const tabs = [lens, lens.on(await context.newPage()), lens.on(await context.newPage())];
  await Promise.all(tabs.map((tab) => tab.open()));
  for (const tab of tabs) {
    expect(await shownText(tab)).toBe(draft);
    await expect(tab.combobox("Target")).toHaveValue("bpf");
    await expect(tab.combobox("Level")).toHaveValue("O1");
  }
  expect(await page.evaluate(() => Object.keys(localStorage))).toEqual([]);
  await append(lens, ";");
  await page.reload();
  expect(await texts(lens)).toEqual([`${draft};`]);
});

test("a full storage is reported at once, and the text is saved when there is room", async ({ lens, page, context }) => {
  const devtools = await context.newCDPSession(page);
  const { origin } = new URL(lens.site);
  await devtools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 50_000 });
  const noise = Array.from({ length: 12_000 }, (_, index) => `; ${Math.imul(index, 2654435761)}\n`).join("");
  await lens.open();
  await lens.paste(MINE + noise);
  await expect(lens.notice).toContainText("not saved: the browser's storage is full");
  await expect(lens.assembly).toContainText("mine:");
  await devtools.send("Storage.overrideQuotaForOrigin", { origin });
  await append(lens, ";");
  await expect(lens.notice).toContainText("saved now");
  await page.reload();
  await expect(lens.input).toContainText("@mine");
});

test("where storage is forbidden, the page says so, works, and asks before it closes", async ({ lens, browser }) => {
  const page = await (await browser.newContext()).newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied.", "SecurityError");
    };
    for (const name of ["indexedDB", "localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
  });
  const locked = lens.on(page);
  await locked.open();
  await expect(locked.notice).toHaveCount(0);
  await locked.type(MINE);
  await expect(locked.notice).toContainText("not saved: the browser refused");
  await expect(locked.assembly).toContainText("mine:");
  await openExample(locked, "noundef and freeze");
  await openMenu(locked);
  await expect(options(locked)).toHaveText([/^minenot saved/]);
  await page.goBack();
  await expect(locked.input).toContainText("@mine");
  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  const dialog = await asked;
  expect(dialog.type()).toBe("beforeunload");
  await Promise.all([page.waitForEvent("close"), dialog.accept()]);
  await page.context().close();
  expect(errors).toEqual([]);
});

test("a link does not wait for the database, and a new tab not for ever", async ({ lens, context }) => {
  await context.addInitScript(() => {
    const open = indexedDB.open.bind(indexedDB);
    indexedDB.open = (name, version) => Object.assign(open(name, version), { addEventListener: () => undefined });
  });
  await lens.open(THEIRS);
  await expect(lens.assembly).toContainText("theirs:");
  await expect((await anotherTab(lens)).input).toContainText("define");
});
