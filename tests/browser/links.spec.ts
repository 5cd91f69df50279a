// Permalinks and the history.
import { deflateSync } from "node:zlib";
import lzString from "lz-string";
import { options } from "./support/documents";
import { expect, returning, SCALE, test } from "./support/test";
import { passlens } from "./support/tools";

/** Written by the first version of Share. It must open for ever. */
const FIRST_V1 = "eNorSCwuTi22zcwrLknOz03KzEtVS8uzLU5OzElVKy5JLUCW4UpJTQNSCpnGRgoOYCUaIKZqhaZCNZeCgmqRgq1CbmmOAkRQR8ECKFiUWgLhF3HVcgEAQBQiSQ";

test("Share copies a link that restores everything", async ({ lens, page, browser }) => {
  await lens.open(SCALE, "passes=sroa,instcombine&cpu=x86-64-v3");
  await lens.pick("instcombine");
  await lens.button("Changes").click();
  await lens.button("Fold the passes pane").click();
  const link = await lens.share();
  expect(link).toMatch(/index\.html#v1=[\w-]+$/);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(link);
  await expect(page).toHaveURL(link);

  const visitor = lens.on(await browser.newPage());
  await visitor.goto(link);
  await expect(visitor.input).toContainText("%slot = alloca i32");
  await expect(visitor.combobox("CPU")).toHaveValue("x86-64-v3");
  await expect(visitor.combobox("Level")).toHaveValue("sroa,instcombine");
  await expect(visitor.button("Changes")).toHaveAttribute("aria-pressed", "true");
  await expect(visitor.passes).toHaveCount(0);
  await expect(visitor.before).toContainText("= mul");
  await expect(visitor.after).toContainText("= shl");
  await visitor.page.close();
});

test("an old link, a link from the command line and a pass's second run all open", async ({ lens }) => {
  await lens.goto(`${lens.site}#v1=${FIRST_V1}`);
  await expect(lens.selected).toContainText("instcombine");
  await expect(lens.after).toContainText("shl i32 %x, 3");
  await lens.goto(passlens(["link", "-O1", "--function", "other", "--base", lens.site], SCALE).trim());
  await expect(lens.combobox("Function")).toHaveValue("other");
  await expect(lens.combobox("Level")).toHaveValue("O1");
  await lens.open(SCALE, "passes=dce,sroa,dce&step=dce.2");
  await expect(lens.selected).toHaveAttribute("data-step", "dce.2");
});

test("reload loses no text, and someone's link leaves the user's own alone", async ({ lens, page, context }) => {
  await lens.open();
  await lens.type(returning(111));
  await expect(lens.assembly).toContainText("111");
  await page.reload();
  await expect(lens.input).toContainText("111");

  const other = lens.on(await context.newPage());
  await other.open(returning(222));
  await other.type(returning(333));
  await expect(other.assembly).toContainText("333");
  await other.page.reload();
  await expect(other.input).toContainText("333");
  await other.button("Documents").click();
  await expect(options(other)).toHaveText([/^answer/, /^answer/]);
  await options(other).last().click();
  await expect(other.input).toContainText("111");
});

test("back and forward move between a link and its edits", async ({ lens, page }) => {
  await lens.open(returning(111));
  await lens.type(returning(222));
  await expect(lens.assembly).toContainText("222");
  await lens.open(returning(333));
  await expect(lens.assembly).toContainText("333");
  for (const [move, shown] of [["goBack", "222"], ["goBack", "111"], ["goForward", "222"], ["goForward", "333"]] as const) {
    await page[move]();
    await expect(lens.input).toContainText(shown);
    await expect(lens.assembly).toContainText(shown);
  }
});

test("a link opens through punctuation, or says what happened to it", async ({ lens }) => {
  await lens.goto(`${lens.site}#v1=${FIRST_V1}).`);
  await expect(lens.assembly).toContainText("scale:");
  const bomb = deflateSync(Buffer.alloc(64 << 20, "\n")).toString("base64url");
  const refusals = { [`v1=${FIRST_V1.slice(0, 60)}`]: "cut short", [`v1=${bomb}`]: "limit of 32 MiB", "v2=abc": "format v2" };
  for (const [fragment, reason] of Object.entries(refusals)) {
    await lens.goto(`${lens.site}#${fragment}`);
    await expect(lens.notice).toContainText(reason);
  }
});

test("a long link has a warning, and can be cut down to one function", async ({ lens, page }) => {
  const filler = Array.from({ length: 400 }, (_, index) => `@g${index} = global i32 ${(index * 2654435761) % 2 ** 31}\n`);
  await lens.open(`${filler.join("")}define i32 @get() {\n  %v = load i32, ptr @g7\n  ret i32 %v\n}\n${SCALE}`);
  await lens.button("Share").click();
  await expect(page.getByRole("dialog")).toContainText("too long for some chat programs");
  await page.getByRole("checkbox", { name: "Only @get and what it needs" }).check();
  const link = page.getByRole("textbox", { name: "Link" });
  await expect(link).toHaveValue(/^.{50,400}$/);
  await lens.goto(await link.inputValue());
  await expect(lens.input).toHaveText(/^@g7 = global i32 \d+define i32 @get\(\) {.*}$/);
  await expect(lens.diagnostics).toBeEmpty();
});

test("a pasted Compiler Explorer link opens its IR, and a short one is explained", async ({ lens }) => {
  const state = (value: number) => `g:!((g:!((h:codeEditor,i:(lang:llvm,source:'${encodeURIComponent(returning(value)).replaceAll("%20", "+")}'),l:'5')),t:row)),version:4`;
  const session = JSON.stringify({ sessions: [{ id: 1, language: "llvm", source: returning(903) }] });
  const links = {
    901: `#${state(901)}`,
    902: `#z:${encodeURIComponent(lzString.compressToBase64(state(902)))}`,
    903: `clientstate/${Buffer.from(session).toString("base64url")}`,
  };
  await lens.open();
  for (const [value, rest] of Object.entries(links)) {
    await lens.paste(`https://godbolt.example/${rest}`);
    await expect(lens.assembly).toContainText(value);
  }
  await lens.paste("https://godbolt.example/z/abc123XYZ");
  await expect(lens.notice).toContainText("short link");
  await expect(lens.input).toContainText("903");
});
