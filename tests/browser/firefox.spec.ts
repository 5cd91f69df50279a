// The main flow in the system's Firefox. Playwright drives only its own build of that, so this test uses Puppeteer.
import puppeteer from "puppeteer-core";
import { test } from "./support/test";
import { onPath } from "./support/tools";

const IR = "define i8 @scale(i8 %x) { %y = mul i8 %x, 8 ret i8 %y } define void @other() { ret void }";

test("the main flow works in Firefox", async ({ host }) => {
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: onPath("firefox-esr", "firefox"), timeout: 0 });
  try {
    const page = await browser.newPage();
    const expectText = (name: string, pattern: RegExp) =>
      page.waitForFunction(
        (name, pattern) => new RegExp(pattern).test(document.querySelector(`[aria-label="${name}"]`)?.textContent ?? ""),
        { polling: 100 },
        name,
        pattern.source,
      );
    const replaceText = async (name: string, text: string) => {
      await page.locator(`[aria-label="${name}"]`).click();
      await page.keyboard.down("Control");
      await page.keyboard.press("a");
      await page.keyboard.up("Control");
      await page.keyboard.type(text);
    };
    page.setDefaultTimeout(120_000);
    await page.setViewport({ width: 1440, height: 900 });
    await page.goto(host.site);
    await expectText("Assembly", /sum_of_squares:/);
    await replaceText("Input IR", IR);
    await expectText("Assembly", /scale:/);
    await page.locator('[data-step="instcombine"]').click();
    await expectText("Before", /= mul/);
    await expectText("After", /= shl/);
    await replaceText("Function", "other\n");
    await expectText("Assembly", /other:/);
    await page.locator("button::-p-text(Share)").click();
    const link = await page.locator('input[aria-label="Link"]').map((field) => field.value).wait();
    await page.goto("about:blank");
    await page.goto(link);
    await expectText("Assembly", /other:/);
  } finally {
    await browser.close();
  }
});
