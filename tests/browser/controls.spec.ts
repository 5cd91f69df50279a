// The Experiment drawer, the pickers, and the lists.
import type { Locator } from "@playwright/test";
import { expect, returning, SCALE, test } from "./support/test";
import { run } from "./support/tools";

/** Several keydowns with no render between them, as a held key gives on a busy page. */
function hold(target: Locator, key: string, times: number): Promise<void> {
  return target.evaluate(
    (element, [key, times]) => {
      for (let time = 0; time < times; time++) element.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, repeat: true }));
    },
    [key, times] as const,
  );
}

test("half-typed text outlives the pointer in every field", async ({ lens, page }) => {
  await lens.open(SCALE, "passes=sroa&vs-passes=dce&step=sroa");
  await lens.button("Experiment").click();
  await lens.button("Run").click();
  for (const name of ["Pipeline", "Second Pipeline", "Arguments", "Function", "Find a pass"]) {
    const field = page.getByLabel(name, { exact: true });
    await field.focus();
    await lens.settled();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.type("sr");
    for (const text of ["= xor", "ret i32"]) {
      await lens.line(lens.after, text).hover({ position: { x: 20, y: 5 } });
      await expect(lens.line(lens.after, text)).toHaveClass(/lit/);
    }
    await page.keyboard.type("oa");
    await expect(field).toHaveValue("sroa");
  }
});

test("a mistyped pipeline's error stands at its field", async ({ lens, page }) => {
  await lens.open(SCALE, "passes=sroa&vs-passes=dce");
  await lens.button("Experiment").click();
  const error = page.locator(".experiment [aria-invalid] + .error");
  for (const name of ["Pipeline", "Second Pipeline"]) {
    const field = page.getByLabel(name, { exact: true });
    for (const [text, message] of [["sroa,instcombin", "no pass named instcombin"], ["function(sroa", "its end"]] as const) {
      await field.fill(text);
      await page.keyboard.press("Enter");
      await expect(error).toContainText(message);
      await expect(error).toBeInViewport();
      await expect(field).toHaveAttribute("aria-invalid", "true");
    }
    await field.fill(name === "Pipeline" ? "sroa" : "sroa,instcombine");
    await page.keyboard.press("Enter");
    await expect(page.locator(".experiment .error")).toHaveCount(0);
    await lens.settled();
  }
  await expect(lens.step("instcombine")).toContainText("B only");
});

test("a pass is moved again by each Enter, and the list stays where it is", async ({ lens, page }) => {
  await lens.open(SCALE);
  await lens.button("Experiment").click();
  const rows = page.locator(".pipeline li");
  const [first, ...rest] = await rows.allTextContents();
  const top = async () => (await rows.first().boundingBox())?.y;
  const atFirst = await top();
  await rows.first().getByRole("button", { name: "later" }).focus();
  for (let time = 0; time < 3; time++) await page.keyboard.press("Enter");
  await lens.settled();
  expect(await rows.allTextContents()).toEqual([...rest.slice(0, 3), first, ...rest.slice(3)]);
  await expect(rows.nth(3).getByRole("button", { name: "later" })).toBeFocused();
  await rows.nth(3).getByRole("checkbox").uncheck();
  await lens.settled();
  expect(await top()).toBe(atFirst);
});

test("with a log, the drawer offers no command and no comparison", async ({ lens, page }) => {
  await lens.open(SCALE, "vs-passes=dce");
  await lens.paste(run("opt-22", ["-passes=sroa,instcombine", "-disable-output", "-print-after-all"], SCALE).stderr);
  await lens.button("Experiment").click();
  const drawer = page.getByRole("complementary", { name: "Experiment" });
  await expect(drawer).toContainText("read from a log");
  await expect(drawer.locator("input, select, pre")).toHaveCount(0);
});

test("the Function box starts each search afresh, and says when nothing matches", async ({ lens, page }) => {
  await lens.open(SCALE);
  const box = lens.combobox("Function");
  await box.click();
  for (const [words, name] of [["oth", "other"], ["sca", "scale"], ["sca", "scale"]] as const) {
    await page.keyboard.type(words);
    await expect(box).toHaveValue(words);
    await page.keyboard.press("Enter");
    await expect(box).toHaveValue(name);
  }
  await page.keyboard.type("nothing");
  await expect(page.getByText("No function matches.")).toBeVisible();
  await page.keyboard.press("Escape");
  await page.keyboard.type("o");
  await expect(box).toHaveValue("o");
  await page.getByLabel("Find a pass").fill("nothing");
  await expect(page.getByText("No pass matches.")).toBeVisible();
});

test("a picked target and CPU give way to the input's own", async ({ lens }) => {
  await lens.open(`target triple = "thumbv7m-none-eabi"\n${SCALE}`);
  const [target, cpu] = [lens.combobox("Target"), lens.combobox("CPU")];
  const own = [await target.inputValue(), await cpu.inputValue()] as const;
  for (const [picker, other] of [[target, "x86-64"], [cpu, "cortex-m7"]] as const) {
    await picker.selectOption(other);
    await lens.settled();
    await picker.selectOption("As in the input");
    await expect(target).toHaveValue(own[0]);
    await expect(cpu).toHaveValue(own[1]);
  }
  await lens.open(`target triple = "thumbv7m-none-eabi"\n${SCALE}`, "target=x86-64&vs-passes=O2");
  await lens.button("Experiment").click();
  await expect(lens.combobox("Second Target").locator("option:checked")).toHaveText("As in the input");
});

test("each keydown of a held arrow counts", async ({ lens, page }) => {
  const functions = Array.from({ length: 8 }, (_, index) => returning(index).replace("answer", `f${index}`));
  await lens.open(functions.join(""), "passes=dce,sroa,gvn,adce,dse,instcombine&step=dce&all-steps=1");
  await hold(lens.passes, "ArrowDown", 4);
  await expect(lens.selected).toContainText("dse");
  await lens.combobox("Function").click();
  await expect(page.getByRole("option", { name: "f0" })).toBeVisible();
  await hold(lens.combobox("Function"), "ArrowDown", 5);
  await expect(page.getByRole("option", { name: "f5" })).toHaveAttribute("aria-selected", "true");
});

test("on a phone, the list of passes opens at the selected step", async ({ lens, page }) => {
  await page.setViewportSize({ width: 390, height: 700 });
  await lens.open(SCALE, "step=greedy&all-steps=1");
  await page.getByRole("navigation", { name: "Panes" }).getByRole("button", { name: "Passes" }).click();
  await expect(lens.step("greedy")).toBeInViewport();
});

test("the list tags the steps of one configuration, and the left side only while it is shown", async ({ lens }) => {
  await lens.open(SCALE, "passes=sroa,instcombine&from=sroa&step=instcombine");
  await expect(lens.step("sroa")).toContainText("from");
  await lens.open(SCALE, "passes=sroa,instcombine&vs-passes=instcombine,sroa&from=retarget&all-steps=1");
  await expect(lens.passes.getByText("A only")).toHaveCount(1);
  await expect(lens.passes.getByText("B only")).toHaveCount(1);
  await expect(lens.step("retarget")).not.toContainText("from");
});

test("messages about the input fit it, and their punctuation can be read", async ({ lens }) => {
  await lens.open(SCALE);
  await lens.type(SCALE.replace("%same, 8", "%same 8"));
  await expect(lens.diagnostics).toContainText("expected “,”, found 8");
  await lens.type(" ");
  await expect(lens.diagnostics).toContainText("no IR here yet");
  await expect(lens.diagnostics).not.toContainText("Rust");
  await lens.open(`; one\n${SCALE}`.replaceAll("i32", "\x1b[32mi32\x1b[0m").replaceAll("\n", "\r"), "passes=sroa&step=sroa");
  await lens.line(lens.after, "= xor").hover();
  await expect(lens.input.locator(".cm-line.lit")).toContainText("= xor");
});
