// Each example shows what the tour says that it does, in the tour and in the gallery alike.
import type { Lens } from "./support/lens";
import { expect, test } from "./support/test";

/** The start of each example's title in the gallery, what is only before its step, and what is only after it. */
const STORIES: Record<string, [title: string, before: RegExp, after?: RegExp]> = {
  "sum-of-squares": ["From C", /alloca/, /phi/],
  noundef: ["noundef", /freeze/],
  "select-lanes": ["A fold that is wrong", /select <2 x i1> %splat/, /select <2 x i1> %c/],
  "implied-condition": ["Implied", /br i1 %in.bounds/, /br label %store/],
  "exit-test": ["The exit test", /icmp ult i64 %next/, /icmp ne i64 %next/],
  "token-factor": ["TokenFactors", /store.*store/s, /1179403647/],
};

async function expectStory(lens: Lens, before: RegExp, after?: RegExp): Promise<void> {
  await expect(lens.before).toContainText(before);
  await expect(lens.after).toContainText(after ?? /\w/);
  await expect(lens.after).not.toContainText(before);
  await expect(lens.diagnostics.locator(".error, .warning")).toHaveCount(0);
}

test("the tour is linked from the page, and its embeds tell their stories", async ({ lens, page }) => {
  await lens.open();
  await page.getByRole("link", { name: "Tour" }).click();
  for (const [name, [, before, after]] of Object.entries(STORIES)) {
    const embed = page.locator(`pass-lens[src="examples/${name}.ll"]`);
    await embed.evaluate((embed) => embed.scrollIntoView());
    await test.step(name, () => expectStory(lens.within(embed), before, after));
  }
});

test("the gallery has the same examples", async ({ lens, page }) => {
  await lens.open("");
  for (const [title, before, after] of Object.values(STORIES)) {
    await lens.button("Examples").click();
    await page.getByRole("dialog").getByRole("button", { name: title }).click();
    await test.step(title, () => expectStory(lens, before, after));
  }
});
