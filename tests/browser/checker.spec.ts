// The Check and Run tabs.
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

  const longest = lens.line(lens.before, "%splat = ");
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
  await expect(lens.details).toContainText("After instcombine returns -42");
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
