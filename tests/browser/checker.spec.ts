// The Check and Run tabs.
import type { Lens } from "./support/lens";
import { expect, SCALE, test } from "./support/test";
import { example, run } from "./support/tools";

const pair = (suffix: string, source: string, target: string, type = "i8") =>
  [["src", source], ["tgt", target]]
    .map(([name = "", body = ""]) => `define ${type} @${name}${suffix}(${type} noundef %x, ${type} noundef %y) {\n  ${body}\n  ret ${type} %r\n}\n`)
    .join("");

const DIVIDE = `@format = private constant [4 x i8] c"%d\\0A\\00"

define i32 @divide(i32 %x, i32 %y) {
  %quotient = sdiv i32 %x, %y
  %same = add i32 %quotient, 0
  ret i32 %same
}

define i32 @main() {
  %value = call i32 @divide(i32 84, i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret i32 7
}

declare i32 @printf(ptr, ...)
`;

test("the checker loads on first use, and marks each step", async ({ lens, host }) => {
  const isLoaded = () => host.requests.some((path) => path.includes("checker_bg"));
  await lens.open(SCALE, "passes=sroa,instcombine");
  await lens.button("Check").click();
  expect(isLoaded()).toBe(false);
  await lens.button("Check all steps").click();
  await expect(lens.step("sroa")).toContainText("proved");
  await expect(lens.step("instcombine")).toContainText("proved");
  expect(isLoaded()).toBe(true);
  await lens.type(SCALE.replace("8", "16"));
  await expect(lens.passes).not.toContainText("proved");
});

test("the unsound fold is traced to its step, its rule and its poison lane", async ({ lens }) => {
  await lens.open(example("select-lanes"), "passes=dce,instcombine<unsound-select-lanes>&step=dce");
  await expect(lens.step("instcombine")).toContainText("unsound");
  await lens.button("Check").click();
  await lens.button("Check all steps").click();
  await expect(lens.selected).toContainText(/instcombine\s+refuted/);
  await expect(lens.details.getByRole("button", { name: "unsound-select-lanes" })).toBeVisible();
  await expect(lens.line(lens.after, "= select").locator(".remark")).toHaveText(/^<-?\d+, poison>$/);
  await expect(lens.line(lens.before, "= select").locator(".remark")).not.toContainText("poison");

  await lens.button("Wrap").click();
  const longest = lens.line(lens.before, "%splat = ");
  await expect(longest.locator(".remark")).toBeInViewport();
  expect((await longest.locator(".remark").boundingBox())?.y).toBe((await longest.boundingBox())?.y);

  await lens.open(example("select-lanes"), "passes=instcombine&step=instcombine");
  await expect(lens.passes).not.toContainText("refuted");
  await lens.button("Check this step").click();
  await expect(lens.step("instcombine")).toContainText("proved");
});

test("pasted pairs are each checked", async ({ lens }) => {
  await lens.open();
  await lens.paste(pair("_plain", "%r = mul i8 %x, 4", "%r = shl i8 %x, 2") + pair("_flag", "%r = mul i8 %x, 4", "%r = shl nsw i8 %x, 2"));
  await expect(lens.details.locator(".verdict")).toHaveText([/^proved @src_plain/, /^refuted @src_flag/]);
  await expect(lens.details).toContainText(/%x = -?\d+/);
  await expect(lens.details).toContainText(/%r = shl nsw i8 %x, 2\s*poison/);
});

test("a hard check is cancelled", async ({ lens }) => {
  const rest = "%q = udiv i64 %x, %y\n  %p = mul i64 %q, %y\n  %m = urem i64 %x, %y\n  %r = add i64 %p, %m";
  await lens.open(Array.from({ length: 100 }, (_, index) => pair(`_${index}`, rest, "%r = add i64 %x, 0", "i64")).join(""), "passes=none");
  await lens.button("Cancel").click();
  await expect(lens.button("Cancel")).toHaveCount(0);
  await lens.paste(pair("", "%r = add i8 %x, %y", "%r = add i8 %y, %x"));
  await expect(lens.details.locator(".verdict")).toHaveText([/^proved/]);
});

test("the steps of a log are checked, and a miscompile in it is refuted", async ({ lens }) => {
  const log = run("opt-22", ["-passes=dce,sroa,instcombine", "-disable-output", "-print-after-all"], SCALE).stderr;
  await lens.open(log.replace("shl i32 %x, 3", "shl i32 %x, 4"));
  await lens.button("Check").click();
  await lens.button("Check all steps").click();
  await expect(lens.step("SROAPass")).toContainText("proved");
  await expect(lens.step("InstCombinePass")).toContainText("refuted");
});

test("Run gives the result, the output, and undefined behaviour at its line", async ({ lens, page }) => {
  await lens.open(DIVIDE, "passes=instcombine&step=instcombine");
  await lens.button("Run").click();
  const call = async (values: string) => {
    await page.getByRole("textbox", { name: "Arguments" }).fill(values);
    await lens.button("Call").click();
  };
  await call("-84, 2");
  await expect(lens.details).toContainText("@divide(-84, 2) after instcombine returns -42");
  await call("1");
  await expect(lens.details).toContainText("takes 2 arguments");
  await call("1, 0");
  await expect(lens.line(lens.after, "sdiv").locator(".remark")).toHaveText("undefined behaviour");

  await lens.combobox("Function to run").selectOption("main");
  await call("");
  await expect(lens.details).toContainText("returns 7");
  await expect(lens.details.locator(".output")).toHaveText("42");
  await lens.button("Find the step that changes it").click();
  await expect(lens.details).toContainText("behaves the same");
});

test("the first step that changes behaviour is found, even in a callee", async ({ lens }) => {
  const caller = `define <2 x i8> @caller() {
  %unused = add i8 1, 1
  %r = call <2 x i8> @low_lane(<2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <2 x i1> <i1 true, i1 poison>)
  ret <2 x i8> %r
}\n`;
  await lens.open(caller + example("select-lanes"), "passes=dce,instcombine<unsound-select-lanes>");
  await lens.button("Run").click();
  await lens.button("Find the step that changes it").click();
  await expect(lens.details).toContainText(/after instcombine on @low_lane.*returns <1, 4>.*returns <1, poison>/);
  await expect(lens.combobox("Function")).toHaveValue("low_lane");
  await expect(lens.selected).toContainText("instcombine");
});

test("a verdict covers the two sides on show, and stands under no others", async ({ lens }) => {
  const passes = "passes=instcombine<unsound-select-lanes>,dce&all-steps=1";
  const verdict = lens.details.locator(".verdict");
  await lens.open(example("select-lanes"), `${passes}&step=dce`);
  await lens.button("Check").click();
  await lens.button("Check this step").click();
  await expect(verdict).toHaveText(/^proved dce/);

  await lens.step("retarget").click({ modifiers: ["Shift"] });
  await expect(verdict).toHaveCount(0);
  await lens.button("Check this step").click();
  await expect(verdict).toHaveText(/^refuted After retarget ⇒ after dce/);
  await expect(lens.line(lens.after, "= select").locator(".remark")).toContainText("poison");
  await expect(lens.step("dce")).toContainText("proved");

  await lens.button("Check all steps").click();
  await expect(verdict).toHaveText(/^refuted instcombine/);
  await lens.details.getByRole("button", { name: "unsound-select-lanes" }).click();
  await expect(verdict).toHaveText(/^refuted Rewrite \d+ of instcombine/);
});

test("beside a second configuration, only the first is checked and run", async ({ lens, page }) => {
  await lens.open(SCALE, "passes=sroa&vs-passes=sroa,instcombine&step=sroa");
  await lens.button("Check").click();
  await lens.button("Check all steps").click();
  await expect(lens.step("sroa")).toContainText("A proved");
  await expect(lens.button("Cancel")).toHaveCount(0);
  await expect(lens.details.locator(".verdict")).toHaveCount(0);
  await expect(lens.step("instcombine")).not.toContainText(/proved|unknown/);
  await lens.button("Check this step").click();
  await expect(lens.details.locator(".verdict")).toHaveText(/^unknown A against B/);

  await lens.pick("instcombine");
  await expect(lens.button("Check this step")).toBeDisabled();
  await lens.button("Run").click();
  await page.getByRole("textbox", { name: "Arguments" }).fill("i32 1, i32 1");
  await lens.button("Call").click();
  await expect(lens.details).toContainText("@scale(i32 1, i32 1) after sroa in A returns 9");
});

test("Check all leaves the selection alone in a function chosen since", async ({ lens, page }) => {
  await lens.open(example("select-lanes") + SCALE, "passes=sroa,instcombine<unsound-select-lanes>&step=sroa");
  let release = (): void => undefined;
  const isChosen = new Promise<void>((resolve) => (release = resolve));
  await page.context().route("**/checker_bg*", (route) => isChosen.then(() => route.continue()));
  await lens.button("Check").click();
  await lens.button("Check all steps").click();
  await lens.chooseFunction("scale");
  await expect(lens.button("Cancel")).toBeVisible();
  release();
  await expect(lens.button("Cancel")).toHaveCount(0);
  await expect(lens.combobox("Function")).toHaveValue("scale");
  await expect(lens.selected).toContainText("sroa");
});

test("pairs are checked strictly, and again after a cancel", async ({ lens, page }) => {
  const through = (callee: string) => `%p = alloca i8\n  store i8 %x, ptr %p\n  call void @${callee}(ptr %p)\n  `;
  const text = `declare void @unseen(ptr)\ndefine void @seen(ptr %p) {\n  store i8 1, ptr %p\n  ret void\n}\n`
    + pair("_a", `${through("unseen")}%r = load i8, ptr %p`, `${through("unseen")}%r = add i8 %x, 0`)
    + pair("_b", `${through("seen")}%v = load i8, ptr %p\n  %r = mul i8 %v, 2`, `${through("seen")}%v = load i8, ptr %p\n  %r = shl i8 %v, 1`);
  await page.context().route("**/checker_bg*", () => undefined);
  await lens.open(text, "passes=none");
  await lens.button("Cancel").click();
  await page.context().unrouteAll({ behavior: "ignoreErrors" });
  await lens.button("Check the pairs").click();
  await expect(lens.details.locator(".verdict")).toHaveText([/^refuted @src_a/, /^proved @src_b/]);
  await expect(lens.button("Check the pairs")).toHaveCount(0);
});

test("editing pairs leaves the tab alone", async ({ lens, page }) => {
  await lens.open(pair("", "%r = add i8 %x, %y", "%r = add i8 %y, %x"));
  await expect(lens.details.locator(".verdict")).toHaveText([/^proved/]);
  for (const tab of ["Run", "Why"]) {
    await lens.button(tab).click();
    await lens.input.focus();
    await page.keyboard.press("ControlOrMeta+End");
    await page.keyboard.type(`define void @${tab}() { ret void }`);
    await expect(lens.combobox("Function")).toHaveAttribute("title", tab === "Run" ? /one of 3/ : /one of 4/);
    await lens.settled();
    await expect(lens.button(tab)).toHaveAttribute("aria-pressed", "true");
  }
});

const FILL = `@calls = internal global i32 0
@last = global i32 0

define void @fill(ptr %p, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %loaded = load i32, ptr %slot
  %big = mul i32 %loaded, 8
  %small = mul i32 %loaded, 2
  store i32 %big, ptr %p
  store i32 %small, ptr @last
  store i32 1, ptr @calls
  ret void
}
`;

async function search(lens: Lens, values: string): Promise<void> {
  await lens.button("Run").click();
  await lens.page.getByRole("textbox", { name: "Arguments" }).fill(values);
  await lens.button("Find the step that changes it").click();
}

test("Run shows memory, and names its call", async ({ lens, page }) => {
  await lens.open(FILL + SCALE, "step=retarget");
  await search(lens, "[i32 1, 2], 3");
  await expect(lens.details).toContainText(/@fill\(\[i32 1, 2\], 3\) behaves the same after \d+ steps that changed the IR\.$/);
  await lens.button("Call").click();
  await expect(lens.details.locator(".memory")).toHaveText("argument 1 = [24, 2] @calls = 1 @last = 6");
  await page.getByRole("textbox", { name: "Arguments" }).fill("null");
  await lens.chooseFunction("other");
  await expect(lens.details).toContainText("@fill([i32 1, 2], 3) after retarget returns void");
});

test("a miscompile is found behind an argument and in a global", async ({ lens }) => {
  const flags = ["-passes=dce,sroa,instcombine", "-disable-output", "-print-after-all", "-print-module-scope"];
  const log = run("opt-22", flags, FILL).stderr;
  for (const [right, place] of [["shl i32 %x, 3", "argument 1"], ["shl i32 %x, 1", "@last"]] as const) {
    await lens.open(log.replace(right, "shl i32 %x, 4"));
    await search(lens, "[i32 1, 2], 3");
    await expect(lens.details).toContainText(`after InstCombinePass. Memory differs at byte 0 of ${place}.`);
    await expect(lens.details.locator(".memory").last()).toContainText("48");
  }
});

test("steps of a log that cannot be run are skipped, and named if they may be the cause", async ({ lens }) => {
  const dump = (pass: string, value: string) => `; *** IR Dump After ${pass} on f ***\ndefine i8 @f() {\n  ret i8 ${value}\n}\n`;
  await lens.open(dump("First", "1") + dump("Unreadable", "?") + dump("Last", "2"));
  await search(lens, "");
  await expect(lens.details).toContainText("otherwise after Last. The cause may also be Unreadable");
  await lens.open(dump("First", "1") + dump("Same", "001") + dump("Unreadable", "?"));
  await search(lens, "");
  await expect(lens.details).toContainText(/behaves the same after .* could not be tested. .*expected a value/);
});

test("Call answers on a log that has no IR", async ({ lens }) => {
  await lens.open(run("llc-22", ["-print-after=greedy,prologepilog", "-o", "-"], SCALE).stderr);
  await lens.button("Run").click();
  for (const button of ["Call", "Find the step that changes it"]) {
    await lens.page.getByRole("textbox", { name: "Arguments" }).fill(String(button.length));
    await lens.button(button).click();
    await expect(lens.details).toContainText(`@scale(${button.length}): This log has only machine IR`);
  }
});
