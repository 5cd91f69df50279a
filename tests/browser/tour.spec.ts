// Each example shows what its text names, in the tour and in the gallery alike.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "@playwright/test";
import type { Lens } from "./support/lens";
import { expect, test } from "./support/test";
import { example, root } from "./support/tools";

interface Story {
  /** The start of its title in the gallery. */
  title: string;
  /** What is in sight before its step and not after, and the other way round. */
  goes?: RegExp;
  comes?: RegExp;
  /** Does what its text tells the reader to, and calls `look` at each new sight. */
  follow?: (figure: Lens, look: () => Promise<void>) => Promise<void>;
  /** The edit that its text suggests, and what is then still there after the step. */
  edit?: [from: string, to: string, stays: RegExp];
}

const STORIES: Record<string, Story> = {
  "sum-of-squares": {
    title: "From C",
    goes: /alloca/,
    comes: /phi/,
    async follow(figure, look) {
      await figure.pick("inline");
      await expect(figure.before).toContainText("call i32 @square");
      await expect(figure.after).not.toContainText("call i32 @square");
      await figure.pick("licm");
      await expect(figure.before).toContainText(/for\.body:.*shl nsw i32 %scale, 3/s);
      await expect(figure.after).toContainText(/shl nsw i32 %scale, 3.*for\.cond:/s);
      await look();
    },
  },
  noundef: {
    title: "noundef",
    goes: /freeze/,
    async follow(figure, look) {
      await figure.input.click();
      await figure.page.keyboard.press("ControlOrMeta+End");
      await look();
    },
    edit: ["mul i32", "mul nsw i32", /freeze/],
  },
  "select-lanes": {
    title: "A fold that is wrong",
    goes: /select <2 x i1> %splat/,
    comes: /select <2 x i1> %c/,
    async follow(figure) {
      await figure.button("Check").click();
      await figure.button("Check this step").click();
      await expect(figure.after).toContainText(/<-?\d+, poison>/);
    },
  },
  "implied-condition": {
    title: "Implied",
    goes: /br i1 %in.bounds/,
    comes: /br label %store/,
    async follow(figure) {
      await figure.before.getByText("%i", { exact: true }).first().hover();
      await expect(figure.scope.getByRole("tooltip")).toContainText(/\{0,\+,1\}/);
    },
    edit: ["%next, 64", "%next, 65", /br i1 %in.bounds/],
  },
  vectors: {
    title: "A loop becomes vectors",
    comes: /fmul <4 x float>/,
    async follow(figure, look) {
      await expect(figure.details).toContainText(/Vectorised.*Checked at run time.*Not vectorised.*%total = fadd/s);
      await figure.button("Try fast").click();
      await expect(figure.details).toContainText(/Vectorised.*Vectorised/s);
      await expect(figure.details).not.toContainText("Not vectorised");
      await look();
    },
  },
  "exit-test": {
    title: "The exit test",
    goes: /icmp ult i64 %next/,
    comes: /icmp ne i64 %next/,
    follow: (figure) => expect(figure.details).toContainText("verifier"),
  },
  "token-factor": {
    title: "TokenFactors",
    goes: /(store<.*){5}/s,
    comes: /^(?=.*TokenFactor)(?=.*store<i32)/s,
    edit: ["i64 16", "i64 2", /^(?!.*TokenFactor).*store<i16/s],
  },
  "dead-it-block": {
    title: "A dead IT block",
    goes: /It it/,
    async follow(figure) {
      await expect(figure.before).toContainText(/(It it.*){2}/s);
      await expect(figure.after).toContainText("Dlstp");
    },
  },
  "escaping-stack": { title: "An escaping stack", goes: /FrameAddress/, comes: /VMov 8/ },
};

/** Gives all the text that was in sight on the way. */
async function tell(name: string, figure: Lens, whole: Locator): Promise<string> {
  const { goes, comes, follow, edit } = STORIES[name] as Story;
  let seen = "";
  const look = async () => void (seen += (await whole.textContent()) ?? "");

  await expect(figure.before).toContainText(goes ?? /\w/);
  await expect(figure.after).toContainText(comes ?? /\w/);
  if (goes) await expect(figure.after).not.toContainText(goes);
  if (comes) await expect(figure.before).not.toContainText(comes);
  await expect(figure.input).toContainText(example(name).split("\n")[0] ?? "");
  await expect(figure.diagnostics.locator(".error, .warning")).toHaveCount(0);
  await expect(figure.notice).toHaveCount(0);
  await look();
  await follow?.(figure, look);
  if (edit) {
    const [from, to, stays] = edit;
    await expect(figure.after).not.toContainText(stays);
    await figure.type(example(name).replace(from, to));
    await expect(figure.after).toContainText(stays);
    await look();
  }
  return seen;
}

test("every figure of the tour shows what its text names", async ({ lens, page }) => {
  await lens.open();
  await page.getByRole("link", { name: "Tour" }).click();
  await expect(page.locator("pass-lens")).toHaveCount(Object.keys(STORIES).length + 1);
  for (const name of Object.keys(STORIES)) {
    await test.step(name, async () => {
      await page.locator(`nav a[href="#${name}"]`).click();
      const figure = page.locator(`#${name} + p + pass-lens[src="examples/${name}.ll"]`);
      const seen = await tell(name, lens.within(figure), figure.locator(".app"));
      const named = await page.locator(`#${name} + p code`).allTextContents();
      expect(named.filter((word) => !seen.includes(word)), "named, but never in sight").toEqual([]);
    });
  }

  await page.locator('nav a[href="#your-own-c"]').click();
  const fromC = lens.within(page.locator("#your-own-c + p + pass-lens"));
  await fromC.clang.getByRole("button").click();
  await fromC.pick("licm");
  const tint = await fromC.line(fromC.input, "scale * 8").getAttribute("data-tint");
  await expect(fromC.line(fromC.after, "shl nsw i32 %scale, 3")).toHaveAttribute("data-tint", tint ?? "none");
});

test("every example of the gallery shows the same", async ({ lens, page }) => {
  const files = readdirSync(join(root, "www/public/examples")).filter((file) => !file.endsWith(".c"));
  expect(files.sort()).toEqual(Object.keys(STORIES).map((name) => `${name}.ll`).sort());
  await lens.open("");
  for (const [name, { title }] of Object.entries(STORIES)) {
    await test.step(name, async () => {
      await lens.button("Examples").click();
      await page.getByRole("dialog").getByRole("button", { name: title }).click();
      await lens.button("Why").click();
      await tell(name, lens, page.locator(".app"));
    });
  }
});

for (const width of [390, 1280]) {
  test(`at ${width} px, a heading that the address names stays put while figures load, until the reader scrolls`, async ({ lens, page }) => {
    await page.setViewportSize({ width, height: 900 });
    await page.goto(`${lens.site}tour.html#dead-it-block`);
    const figure = (name: string) => lens.within(page.locator(`#${name} + p + pass-lens`));
    const top = (name: string) => page.locator(`#${name}`).evaluate((heading) => heading.getBoundingClientRect().top);
    const expectAtTop = async (name: string, above: string) => {
      for (const near of [above, name]) await figure(near).settled();
      await expect.poll(() => top(name)).toBeCloseTo(16, -1);
    };
    await expectAtTop("dead-it-block", "token-factor");
    await page.evaluate(() => (location.hash = "select-lanes"));
    await expectAtTop("select-lanes", "noundef");

    await page.mouse.move(4, 400);
    await page.mouse.wheel(0, 200);
    await expect.poll(() => top("select-lanes")).toBeCloseTo(-184, -1);
    await page.locator("main").evaluate(async (main) => {
      main.style.paddingRight = "17px";
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    });
    expect(await top("select-lanes")).toBeLessThan(-100);
  });
}
