// Every test gets servers of its own, and fails if the page throws, breaks a content policy or contacts anything else.
import { test as base, expect } from "@playwright/test";
import { Lens } from "./lens";
import { Host, startOwnServer } from "./server";

export { expect };

async function serve(ownServer: string, use: (host: Host) => Promise<void>): Promise<void> {
  const host = await new Host(ownServer).start();
  await use(host);
  host.stop();
}

export const test = base.extend<{ host: Host; otherHost: Host; site: string; lens: Lens }, { ownServer: string }>({
  ownServer: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const { site, stop } = await startOwnServer();
      await use(site);
      stop();
    },
    { scope: "worker" },
  ],
  host: ({ ownServer }, use) => serve(ownServer, use),
  otherHost: ({ ownServer }, use) => serve(ownServer, use),
  site: ({ host }, use) => use(host.site),
  lens: async ({ page, context, site }, use) => {
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    context.on("console", (message) => {
      if (/Content.Security.Policy|panicked/.test(message.text())) faults.push(message.text());
    });
    context.on("request", (request) => {
      if (/^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url())) faults.push(`a request for ${request.url()}`);
    });
    await context.grantPermissions(["clipboard-read", "clipboard-write"]);
    await use(new Lens(page, site));
    expect(faults).toEqual([]);
  },
});

/** For `test.use`: the site comes straight from passlens's own server, with nothing in between. */
export const straightFromOwnServer: Parameters<typeof test.use>[0] = { site: ({ ownServer }, use) => use(ownServer) };

/** sroa, instcombine and the back end each have something to do in it. */
export const SCALE = `define i32 @scale(i32 %x, i32 %y) {
entry:
  %slot = alloca i32
  store i32 %x, ptr %slot
  %loaded = load i32, ptr %slot
  %same = add i32 %loaded, 0
  %big = mul i32 %same, 8
  %mixed = xor i32 %big, %y
  ret i32 %mixed
}

define i32 @other(i32 %x) {
  %less = sub i32 %x, 77
  ret i32 %less
}
`;

export function returning(value: number): string {
  return `define i32 @answer() {\n  ret i32 ${value}\n}\n`;
}
