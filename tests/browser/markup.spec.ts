// Names, strings and comments that hold HTML stay text wherever they are shown or written.
import type { Page } from "@playwright/test";
import { expect, test } from "./support/test";

const MARKUP = "</pre></script></title><img src=x onerror=alert(1)><script>alert(2)</script>&lt;'";
const IR = `; ${MARKUP}
@text = constant [${MARKUP.length} x i8] c"${MARKUP}"

define ptr @"${MARKUP}"(i32 %x) {
"<img src=x>":
  %"<img src=y>" = mul i32 %x, 8
  call void @"<img src=z>"(i32 %"<img src=y>")
  ret ptr @text
}
`;

async function expectOnlyText(page: Page): Promise<void> {
  await expect(page.getByText("<img src=").first()).toBeAttached();
  await expect(page.locator("img, script:not([src])")).toHaveCount(0);
}

test("markup in the IR stays text in panes, graphs, snippets and saved files", async ({ lens, page, otherHost }) => {
  await lens.open(IR, "passes=instcombine&step=instcombine");
  await expect(lens.combobox("Function")).toHaveValue(MARKUP);
  for (const pane of [lens.input, lens.before, lens.after, lens.assembly, lens.diagnostics]) await expect(pane).toContainText("<img src=");
  await lens.line(lens.after, "= shl").click();
  await expect(lens.details).toContainText('%"<img src=y>"');
  await lens.button("Graph").click();
  await expect(lens.after.locator(".node")).toContainText("<img src=y>");
  const [svg, html] = [test.info().outputPath("graph.svg"), test.info().outputPath("steps.html")];
  await lens.downloaded(lens.after.getByRole("button", { name: "Save as SVG" }), svg);
  await lens.button("Graph").click();
  await lens.button("Share").click();
  await lens.downloaded(lens.button("Save as HTML"), html);
  await lens.button("Embed").click();
  await expect(lens.within(page.locator("pass-lens")).after).toContainText(MARKUP);
  const snippet = await lens.copied("Copy the snippet");
  await expectOnlyText(page);

  await page.goto(otherHost.put("/snippet", snippet));
  await expect(lens.after).toContainText(MARKUP);
  await expectOnlyText(page);
  for (const path of [svg, html]) {
    await page.goto(`file://${path}`);
    await expectOnlyText(page);
  }
});
