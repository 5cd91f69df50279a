// The page or one embed, by the roles and names that a screen reader finds.
import { readFileSync } from "node:fs";
import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";

export class Lens {
  constructor(
    readonly page: Page,
    readonly site: string,
    readonly scope: Page | Locator | FrameLocator = page,
  ) {}

  get input(): Locator {
    return this.scope.getByRole("textbox", { name: /^(Input IR|Source)$/ });
  }
  get clang(): Locator {
    return this.scope.getByRole("status", { name: "clang" });
  }
  get passes(): Locator {
    return this.scope.getByRole("listbox", { name: "Passes" });
  }
  get selected(): Locator {
    return this.passes.getByRole("option", { selected: true });
  }
  get before(): Locator {
    return this.region("Before");
  }
  get after(): Locator {
    return this.region("After");
  }
  get assembly(): Locator {
    return this.region("Assembly");
  }
  get diagnostics(): Locator {
    return this.region("Diagnostics");
  }
  get details(): Locator {
    return this.region("Details");
  }
  get notice(): Locator {
    return this.scope.getByRole("alert");
  }

  region(name: string): Locator {
    return this.scope.getByRole("region", { name, exact: true });
  }

  button(name: string): Locator {
    return this.scope.getByRole("button", { name, exact: true });
  }

  combobox(name: string): Locator {
    return this.scope.getByRole("combobox", { name, exact: true });
  }

  step(name: string): Locator {
    return this.passes.locator(`[data-step="${name}"]`);
  }

  /** The first line of a pane that has this text. */
  line(pane: Locator, text: string | RegExp): Locator {
    return pane.locator(".row, .cm-line").filter({ hasText: text }).first();
  }

  on(page: Page): Lens {
    return new Lens(page, this.site);
  }

  within(scope: Locator | FrameLocator): Lens {
    return new Lens(this.page, this.site, scope);
  }

  /** Opens a plain link, or with no IR the page as a visitor first sees it. */
  async open(ir?: string, parameters = ""): Promise<void> {
    await this.goto(ir === undefined ? this.site : `${this.site}index.html#ir=${encodeURIComponent(ir)}&${parameters}`);
  }

  async openSource(source: string, parameters = "lang=c"): Promise<void> {
    await this.goto(`${this.site}index.html#source=${encodeURIComponent(source)}&${parameters}`);
  }

  async goto(url: string): Promise<void> {
    await this.page.goto(url);
    await this.settled();
  }

  /** Waits until everything that was asked for is shown. */
  async settled(): Promise<void> {
    await expect(this.scope.locator(".app").first()).toHaveAttribute("data-busy", "false", { timeout: 240_000 });
  }

  /** Replaces the input, as select-all and paste do. */
  async paste(text: string): Promise<void> {
    await this.input.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.input.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  }

  async type(text: string): Promise<void> {
    await this.input.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async pick(step: string): Promise<void> {
    await this.step(step).click();
    await expect(this.step(step)).toHaveAttribute("aria-selected", "true");
    await this.settled();
  }

  async chooseFunction(words: string): Promise<void> {
    await this.combobox("Function").fill(words);
    await this.page.keyboard.press("Enter");
    await this.settled();
  }

  async share(): Promise<string> {
    await this.button("Share").click();
    const link = await this.scope.getByRole("textbox", { name: "Link" }).inputValue();
    await this.page.keyboard.press("Escape");
    return link;
  }

  /** What a Copy button gives: a long pane draws only the lines that are in sight. */
  async copied(button: string): Promise<string> {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.button(button).click();
    const read = () => this.page.evaluate(() => navigator.clipboard.readText());
    await expect.poll(read).not.toBe("");
    return read();
  }

  /** Saves what a button downloads, and gives its text. */
  async downloaded(button: Locator, path: string): Promise<string> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    await download.saveAs(path);
    return readFileSync(path, "utf8");
  }
}
