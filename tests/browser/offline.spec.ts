// The site with no network, a new version of it, and the saved file.
import { cpSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { Clang, job } from "./support/clang-client";
import type { Lens } from "./support/lens";
import { expect, returning, SCALE, test } from "./support/test";
import { root } from "./support/tools";

test.use({ serviceWorkers: "allow" });

async function visitOnce(lens: Lens): Promise<void> {
  await lens.open();
  await untilKept(lens);
}

async function untilKept(lens: Lens): Promise<void> {
  await lens.page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
}

async function expectPageAndTour(lens: Lens, tour = "tour.html"): Promise<void> {
  await lens.page.goto("about:blank");
  await lens.open(returning(321));
  await expect(lens.assembly).toContainText("321");
  await lens.page.goto(lens.site + tour);
  await expect(lens.within(lens.page.locator("pass-lens").first()).assembly).toContainText("sum_of_squares:");
}

test("after one visit the site works with no server, extras included", async ({ lens, page, host }) => {
  await visitOnce(lens);
  const { site } = host;
  host.stop();
  await page.goto("about:blank");
  await lens.open(SCALE, "passes=sroa&step=sroa&graph=1");
  await expect(lens.after.locator(".node")).toContainText("%big");
  await lens.button("Check").click();
  await lens.button("Check this step").click();
  await expect(lens.selected).toContainText("proved");
  await page.goto(`${site}tour.html`);
  await expect(lens.within(page.locator("pass-lens").first()).assembly).toContainText("sum_of_squares:");
});

test("a visit with IR alone asks for nothing of clang, even to keep it", async ({ lens, host }) => {
  await visitOnce(lens);
  expect(host.requests.filter((path) => /clang|llvm|brotli/i.test(path))).toEqual([]);
});

test("source compiles with no server after one use, which began before the service worker did", async ({ lens, page, host }) => {
  const length = job("c", "", "#include <string.h>\nint f(char *s) { return strlen(s); }");
  const { site } = host;
  expect((await (await Clang.open(page, site)).run(length)).output).toContain("@strlen");
  await visitOnce(lens);
  host.stop();
  await page.reload();
  const clang = await Clang.load(page, site);
  expect(await clang.downloadBytes()).toBe(0);
  expect((await clang.run(length)).output).toContain("@strlen");
  expect((await clang.run(job("c", "", "#include <emmintrin.h>\n"))).failure).toMatch(/download of the headers of the x86 intrinsics failed/);
});

test("a first visit to the tour keeps the site too", async ({ lens, page, host }) => {
  await page.goto(`${lens.site}tour.html`);
  await untilKept(lens);
  host.stop();
  await expectPageAndTour(lens);
});

test("the copy works though the host redirects to addresses without index.html and .html", async ({ lens, page, host }) => {
  host.intercept = ({ url = "" }, response) => {
    const short = url.replace(/(index)?\.html$/, "");
    if (short !== url) response.writeHead(308, { Location: short, "Cache-Control": "no-store" }).end();
    return short !== url;
  };
  await visitOnce(lens);
  await page.goto(`${lens.site}tour.html`);
  await expect(page).toHaveURL(`${lens.site}tour`);
  host.stop();
  await expectPageAndTour(lens, "tour");
  await page.goto(lens.site);
  await expect(page).toHaveTitle(/^passlens/);
});

const FAULTS: Record<string, (response: ServerResponse) => void> = {
  "answers 502": (response) => response.writeHead(502).end("Bad gateway"),
  "never answers": () => undefined,
  "stalls within a file": (response) => response.writeHead(200, { "Content-Type": "text/html" }).write("<!doctype html>"),
};

for (const [fault, answer] of Object.entries(FAULTS)) {
  test(`the copy beats a host that ${fault}`, async ({ lens, host }) => {
    await visitOnce(lens);
    host.intercept = (_, response) => {
      answer(response);
      return true;
    };
    await expectPageAndTour(lens);
  });
}

test("a new version replaces the old one whole", async ({ lens, page, host }) => {
  await visitOnce(lens);
  // A release in which every hashed file has changed.
  const next = test.info().outputPath("next");
  cpSync(join(root, "dist"), next, { recursive: true });
  const assets = readdirSync(join(next, "assets"));
  for (const name of assets) renameSync(join(next, "assets", name), join(next, "assets", `next-${name}`));
  for (const path of readdirSync(next, { recursive: true, encoding: "utf8" }).filter((path) => /\.(js|html|css)$/.test(path))) {
    const text = readFileSync(join(next, path), "utf8").replace(/"version":"\w+"/, '"version":"next"');
    writeFileSync(join(next, path), assets.reduce((text, name) => text.replaceAll(name, `next-${name}`), text));
  }
  host.mount(next);

  const loadedAssets = async (value: number) => {
    await page.goto("about:blank");
    await lens.open(returning(value));
    await expect(lens.assembly).toContainText(`${value}`);
    const urls = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
    return new Set(urls.filter((url) => url.includes("/assets/")).map((url) => (url.includes("/next-") ? "new" : "old")));
  };
  expect(await loadedAssets(123)).toEqual(new Set(["new"]));
  await page.evaluate(() => navigator.serviceWorker.ready.then((registration) => registration.update()));
  await expect.poll(() => page.evaluate(async () => {
    const { installing, waiting, active } = await navigator.serviceWorker.ready;
    return !installing && !waiting && active?.state === "activated" && (await caches.keys()).some((name) => name.endsWith(" next"));
  })).toBe(true);
  host.stop();
  expect(await loadedAssets(456)).toEqual(new Set(["new"]));
});

test("Save as HTML writes one small file that opens from disk", async ({ lens, page }) => {
  await lens.open(SCALE, "passes=sroa,instcombine");
  await lens.button("Share").click();
  const path = test.info().outputPath("steps.html");
  await lens.downloaded(lens.button("Save as HTML"), path);
  expect(statSync(path).size).toBeLessThan(30_000);
  await page.goto(`file://${path}`);
  await expect(page.locator("details", { hasText: /^instcombine/ }).locator("ins").first()).toContainText("shl i32 %x, 3");
  await expect(page.locator("details").last()).toContainText("scale:");
  await page.getByRole("link").click();
  await expect(lens.input).toContainText("%slot = alloca");
});
