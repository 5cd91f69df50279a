// `<pass-lens>` and the iframe, in pages from another origin. The policy and the recipes are read from the docs.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Lens } from "./support/lens";
import type { Host } from "./support/server";
import { expect, returning, SCALE, test } from "./support/test";
import { root, run } from "./support/tools";

const DOCS = readFileSync(join(root, "docs/embedding.md"), "utf8");

/** The first block of code after a heading of the docs, made to point at our server. */
function recipe(heading: string, language: string, lens: Lens): string {
  const section = DOCS.slice(DOCS.indexOf(`# ${heading}\n`));
  const code = new RegExp(`^(\`{3,})${language}\\n(.*?)^\\1$`, "ms").exec(section)?.[2] ?? "";
  return code.replaceAll("https://example.org/passlens/", lens.site).replaceAll("https://example.org", new URL(lens.site).origin);
}

async function visit(lens: Lens, host: Host, body: string, headers = {}): Promise<Lens> {
  const script = `<script type="module" src="${lens.site}passlens.js"></script>`;
  await lens.page.goto(host.put("/article", `<!doctype html><title>Article</title>${script}${body}`, headers));
  return lens.within(lens.page.locator("pass-lens").first());
}

const element = (attributes: string, ir = SCALE) => `<pass-lens ${attributes}><pre>${ir}</pre></pass-lens>`;

test("an embed works from another origin under the documented policy", async ({ lens, otherHost }) => {
  const policy = recipe("Other origins and content policies", "text", lens).replace(/^.*?: /, "").replace(/\s+/g, " ");
  expect(policy).toContain("default-src 'none'");
  const panes = 'panes="input,passes,before,after,details,assembly"';
  const embed = await visit(lens, otherHost, element(`passes="sroa,instcombine" step="instcombine" graph ${panes}`), { "Content-Security-Policy": policy });
  await expect(embed.after.locator(".node")).toContainText("shl i32 %x, 3");
  await embed.button("Check").click();
  await embed.button("Check this step").click();
  await expect(embed.selected).toContainText("proved");
  await embed.paste(returning(4242));
  await expect(embed.assembly).toContainText("4242");
  await expect(embed.input).toHaveCSS("white-space", "pre");

  const link = await embed.scope.getByRole("link", { name: "Open in passlens" }).getAttribute("href");
  await lens.goto(link ?? "");
  await expect(lens.input).toContainText("4242");
});

test("an embed is as small as its content, and can be read-only or load a file", async ({ lens, page, otherHost }) => {
  otherHost.put("/answer.ll", returning(55));
  const short = await visit(lens, otherHost, element('panes="after" step="sroa"') + element('panes="input" readonly src="answer.ll"'));
  await expect(short.after).toContainText("@scale");
  await expect(short.scope.getByRole("region")).toHaveCount(2);
  const fixed = lens.within(page.locator("pass-lens").last());
  await expect(fixed.input).toContainText("55");
  await fixed.type("nothing");
  await expect(fixed.input).toContainText("55");
  const [first = 0, second = 0] = await page.locator("pass-lens").evaluateAll((all) => all.map((embed) => embed.clientHeight));
  expect(second).toBeLessThan(first);
  expect(first).toBeLessThan(260);
  expect(await short.after.evaluate((pane) => pane.scrollHeight - pane.clientHeight)).toBe(0);
});

test("an embed follows the theme, and keeps its styles, the focus and the scrolling to itself", async ({ lens, page, otherHost }) => {
  const style = "<style>.dark { color: #eee } div, span { letter-spacing: 9px } body { text-transform: uppercase }</style>";
  const around = '<input autofocus><p class="heading">Text</p><p style="height: 900px"></p>';
  const embed = await visit(lens, otherHost, style + around + element('step="sroa"') + element('theme="light"'));
  await expect(embed.after).toContainText("@scale");
  await expect(embed.line(embed.after, "define")).toHaveCSS("letter-spacing", "normal");
  await expect(embed.line(embed.after, "define")).toHaveCSS("text-transform", "none");
  await expect(page.locator("body > .heading")).toHaveCSS("display", "block");
  await expect(page.locator("body > input")).toBeFocused();
  expect(await page.evaluate(() => scrollY)).toBe(0);

  await expect(page.locator(".app").first()).toHaveCSS("color-scheme", "light");
  await page.evaluate(() => document.body.classList.add("dark"));
  await expect(page.locator(".app").first()).toHaveCSS("color-scheme", "dark");
  await page.locator("pass-lens").last().scrollIntoViewIfNeeded();
  await expect(page.locator(".app").nth(1)).toHaveCSS("color-scheme", "light");
});

test("twenty embeds load when near, and share one download and one worker", async ({ lens, page, host, otherHost }) => {
  const embeds = Array.from({ length: 20 }, (_, index) => element('panes="assembly"', returning(5000 + index)));
  await visit(lens, otherHost, `<p style="height: 5000px"></p>${embeds.join("")}`);
  await page.evaluate(async () => {
    await customElements.whenDefined("pass-lens");
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  });
  const downloads = () => host.requests.filter((path) => path.endsWith(".wasm"));
  expect(downloads()).toEqual([]);
  for (const [index, embed] of (await page.locator("pass-lens").all()).entries()) {
    await embed.evaluate((embed) => embed.scrollIntoView());
    await expect(lens.within(embed).assembly).toContainText(`${5000 + index}`);
  }
  expect(downloads()).toHaveLength(2);
  expect(page.workers()).toHaveLength(1);
});

test("without scripts the reader sees the IR", async ({ lens, browser, otherHost }) => {
  const page = await browser.newPage({ javaScriptEnabled: false });
  await visit(lens.on(page), otherHost, element(""));
  await expect(page.getByText("%slot = alloca i32")).toBeVisible();
  await page.close();
});

test("the Embed button previews both forms, and its snippets work elsewhere", async ({ lens, page, otherHost }) => {
  await lens.open(`; a <b> & "c"\n${SCALE}`, "passes=sroa,instcombine&step=instcombine");
  await lens.button("Embed").click();
  await expect(lens.within(page.locator("pass-lens")).after).toContainText("= shl");
  await page.getByRole("checkbox", { name: "Input IR" }).check();
  const asElement = await lens.copied("Copy the snippet");
  await lens.button("iframe").click();
  await expect(lens.within(page.frameLocator("iframe")).after).toContainText("= shl");
  const asFrame = await lens.copied("Copy the snippet");
  expect(asFrame).not.toContain("<script");

  await page.goto(otherHost.put("/both", asElement + asFrame));
  for (const embed of [lens.within(page.locator("pass-lens")), lens.within(page.frameLocator("iframe"))]) {
    await expect(embed.input).toContainText('; a <b> & "c"');
    await expect(embed.after).toContainText("= shl");
  }
});

test.describe("the recipe", () => {
  const expectEmbed = (lens: Lens) => expect(lens.within(lens.page.locator("pass-lens")).after).toContainText("shl i32 %x, 3");

  test("for plain HTML works", async ({ lens, page, otherHost }) => {
    await page.goto(otherHost.put("/plain", recipe("The element", "html", lens)));
    await expectEmbed(lens);
  });

  test("for MkDocs works", async ({ lens, page, otherHost }) => {
    const folder = test.info().outputPath();
    mkdirSync(join(folder, "docs"), { recursive: true });
    mkdirSync(join(folder, "overrides"));
    writeFileSync(join(folder, "mkdocs.yml"), recipe("MkDocs", "yaml", lens));
    writeFileSync(join(folder, "overrides/main.html"), recipe("MkDocs", "html", lens));
    writeFileSync(join(folder, "docs/index.md"), recipe("Fenced code blocks", "markdown", lens));
    run("mkdocs", ["build", "--quiet"], "", folder);
    otherHost.mount(join(folder, "site"), "/book");
    await page.goto(`${otherHost.origin}/book/`);
    await expectEmbed(lens);
  });

  test("for mdBook works on the markup that mdBook writes", async ({ lens, page, otherHost }) => {
    const code = /```llvm\n(.*)```/s.exec(recipe("Fenced code blocks", "markdown", lens))?.[1] ?? "";
    const buttons = '<div class="buttons"><button class="clip-button">Copy</button></div>';
    const chapter = `<main><pre>${buttons}<code class="language-llvm hljs">${code}</code></pre></main>`;
    await page.goto(otherHost.put("/chapter", recipe("mdBook", "html", lens) + chapter));
    await expectEmbed(lens);
  });
});

test("what the assembly does not honour is named above it, also in an embed and with the input folded", async ({ lens, otherHost }) => {
  const ir = 'target triple = "thumbv6m-none-eabi"\ndefine void @f() "target-cpu"="cortex-m0" "made-up" {\n  ret void\n}';
  const expectAbove = async (where: Lens) => {
    const caveats = where.region("Not as asked");
    await expect(caveats).toContainText(/cortex-m0.*cortex-m3/);
    await expect(caveats).toContainText('"made-up"');
    await expect(caveats).toContainText("in 2 ways");
    await expect(caveats).toContainText("do not expect it to run");
    await expect(where.assembly).toContainText("bx lr");
    expect((await caveats.boundingBox())?.y).toBeLessThan((await where.assembly.boundingBox())?.y ?? 0);
  };
  await lens.open(ir);
  await lens.button("Fold the input pane").click();
  await expectAbove(lens);
  await expect(lens.combobox("CPU")).toHaveValue("cortex-m3");
  await lens.open('define void @a() "target-cpu"="cortex-m4" { ret void }\ndefine void @b() "target-cpu"="cortex-m7" { ret void }', "fn=b");
  await expect(lens.combobox("CPU")).toHaveValue("cortex-m7");
  await expect(lens.region("Not as asked")).toHaveCount(0);
  await expectAbove(await visit(lens, otherHost, element('panes="assembly"', ir)));
});
