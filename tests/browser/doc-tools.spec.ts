// Embeds in sites that the documentation tools themselves build, from the recipes in the docs.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "@playwright/test";
import type { Lens } from "./support/lens";
import { recipe } from "./support/recipes";
import type { Host } from "./support/server";
import { expect, straightFromOwnServer, test } from "./support/test";
import { mdbook, run } from "./support/tools";

test.use(straightFromOwnServer);

/** Every key that one of the tools has a shortcut on. */
const SHORTCUTS = "; n p s f ? / . ,";
const EDITABLE = "passes=sroa,instcombine step=sroa panes=input,passes,after";

/** The recipe's block as it stands, and again with an input to type in. */
function blocks(block: string): string {
  return `${block}\n${block.replace(/(?<=; pass-lens ).*/, EDITABLE)}`;
}

/** The embeds are in the middle of three pages, so that a shortcut has a page to turn to either way. */
function markdownPages(folder: string, lens: Lens): Record<string, string> {
  return {
    [`${folder}/index.md`]: "# Start\n\n[To the figures](middle.md)\n",
    [`${folder}/middle.md`]: `# Middle\n\n[To the end](the-end.md)\n\n${blocks(recipe("Fenced code blocks", "markdown", lens))}`,
    [`${folder}/the-end.md`]: "# The end\n",
  };
}

/** Serves what the command writes to `site`, and opens its first page. */
async function publish(page: Page, host: Host, files: Record<string, string>, program: string, args: string[]): Promise<void> {
  const folder = test.info().outputPath();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  run(program, args, "", folder);
  host.mount(join(folder, "site"), "");
  await page.goto(`${host.origin}/`);
}

async function expectEmbeds(lens: Lens): Promise<Lens> {
  const embeds = lens.page.locator("pass-lens");
  await expect(embeds).toHaveCount(2);
  await expect(embeds.first().locator(".app")).toContainText("shl i32 %x, 3");
  const editable = lens.within(embeds.last());
  await expect(editable.after).toContainText("mul i32 %x, 8");
  return editable;
}

/** Types in the embed, and then shows with `nextKey` that the tool's shortcuts were there to be fired. */
async function useEmbeds(lens: Lens, nextKey: string): Promise<void> {
  const { page } = lens;
  await page.getByRole("link", { name: "To the figures" }).click();
  const embed = await expectEmbeds(lens);
  const address = page.url();

  await embed.input.click();
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.type(`${SHORTCUTS}\n`);
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowRight", "!"]) await page.keyboard.press(key);
  await expect(embed.line(embed.input, ";")).toHaveText(`${SHORTCUTS}!`);
  await expect(embed.input).toBeFocused();
  await embed.pick("sroa");
  for (const key of ["n", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  await expect(embed.after).toContainText("shl i32 %x, 3");
  expect(page.url()).toBe(address);

  await page.getByRole("heading", { name: "Middle" }).last().click({ position: { x: 300, y: 10 } });
  await page.keyboard.press(nextKey);
  await expect(page).toHaveURL(/the-end/);
  await expect(page.locator("pass-lens")).toHaveCount(0);
  await page.goBack();
  await expect(page.locator("pass-lens")).toHaveCount(2);
  await expect(page.locator("pass-lens .app").first()).toContainText("shl i32 %x, 3");
}

test("mdBook", async ({ lens, page, otherHost }) => {
  const files = {
    "book.toml": '[book]\ntitle = "Notes"\n',
    "theme/head.hbs": recipe("mdBook", "html", lens),
    "src/SUMMARY.md": "- [Start](index.md)\n- [Middle](middle.md)\n- [The end](the-end.md)\n",
    ...markdownPages("src", lens),
  };
  await publish(page, otherHost, files, mdbook(), ["build", "--dest-dir", "site"]);
  await useEmbeds(lens, "ArrowRight");
});

function mkdocsFiles(heading: string, lens: Lens, host: Host): Record<string, string> {
  return {
    "mkdocs.yml": recipe(heading, "yaml", lens).replace("https://notes.example.org", host.origin),
    "overrides/main.html": recipe("MkDocs", "html", lens),
    ...markdownPages("docs", lens),
  };
}

test("MkDocs", async ({ lens, page, otherHost }) => {
  await publish(page, otherHost, mkdocsFiles("MkDocs", lens, otherHost), "mkdocs", ["build", "--quiet"]);
  await useEmbeds(lens, "n");
});

test("Material for MkDocs, with instant navigation", async ({ lens, page, otherHost }) => {
  const sitemap = page.waitForResponse(/sitemap\.xml/);
  await publish(page, otherHost, mkdocsFiles("Material for MkDocs", lens, otherHost), "mkdocs", ["build", "--quiet"]);
  // Until it has read this, the theme follows links in the ordinary way.
  await (await sitemap).finished();
  const loadedAt = await page.evaluate(() => performance.timeOrigin);
  await useEmbeds(lens, "n");
  expect(await page.evaluate(() => performance.timeOrigin), "no page was loaded since the first").toBe(loadedAt);
  expect(page.workers().filter((worker) => worker.url().startsWith("blob:"))).toHaveLength(1);
});

test("Sphinx", async ({ lens, page, otherHost }) => {
  const block = recipe("Sphinx", "rst", lens);
  const numbered = blocks(block).replace(/llvm\n(?=\n.*sroa)/, "llvm\n   :linenos:\n");
  const files = {
    "conf.py": `${recipe("Sphinx", "python", lens)}html_theme_options = {"navigation_with_keys": True}\n`,
    "index.rst": "Start\n=====\n\n:doc:`To the figures <middle>`\n\n.. toctree::\n\n   middle\n   the-end\n",
    "middle.rst": `Middle\n======\n\n${numbered}`,
    "the-end.rst": "The end\n=======\n",
  };
  await publish(page, otherHost, files, "sphinx-build", ["-q", "-W", ".", "site"]);
  await useEmbeds(lens, "ArrowRight");
});
