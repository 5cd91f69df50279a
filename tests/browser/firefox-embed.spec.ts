// An embed's keys in Firefox, whose key events cross a shadow tree by rules of their own.
import puppeteer from "puppeteer-core";
import { expect, SCALE, test } from "./support/test";
import { onPath } from "./support/tools";

test("in Firefox too, the page hears no key that is typed in an embed, whose own keys work", async ({ ownServer, otherHost }) => {
  const article = otherHost.put(
    "/article",
    `<!doctype html><script type="module" src="${ownServer}passlens.js"></script>
    <pass-lens passes="sroa,instcombine" step="sroa">${SCALE}</pass-lens><output id="heard"></output>
    <script>
      for (const type of ["keydown", "keypress", "keyup"]) {
        for (const capture of [false, true]) document.addEventListener(type, (event) => (heard.value += event.key), capture);
      }
    </script>`,
  );
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: onPath("firefox-esr", "firefox"), timeout: 0 });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(0);
    const part = (selector: string) => `pass-lens >>> ${selector}`;
    const textOf = (selector: string) => () => page.$$eval(selector, ([first]) => first?.textContent);
    await page.goto(article);
    await expect.poll(textOf(part('[data-step="instcombine"]'))).toContain("instcombine");

    await page.focus(part('[aria-label="Passes"][role="listbox"]'));
    await page.keyboard.press("ArrowDown");
    await expect.poll(textOf(part('[role="option"][aria-selected="true"]'))).toContain("instcombine");
    await page.focus(part('[role="textbox"]'));
    await page.keyboard.type("; spins?\n");
    await expect.poll(textOf(part(".cm-line"))).toBe("; spins?");
    expect(await textOf("output")()).toBe("");
  } finally {
    await browser.close();
  }
});
