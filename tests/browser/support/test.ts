// Every test gets servers of its own, and fails if the page throws, breaks a content policy or contacts anything else.
import { test as base, expect } from "@playwright/test";
import { Lens } from "./lens";
import { Host } from "./server";

export { expect };

async function serve(use: (host: Host) => Promise<void>): Promise<void> {
  const host = await new Host().start();
  await use(host);
  host.stop();
}

export const test = base.extend<{ host: Host; otherHost: Host; lens: Lens }>({
  /* eslint-disable no-empty-pattern -- Playwright reads a fixture's needs from this pattern. */
  host: ({}, use) => serve(use),
  otherHost: ({}, use) => serve(use),
  /* eslint-enable no-empty-pattern */
  lens: async ({ page, context, host }, use) => {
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
    await use(new Lens(page, host.site));
    expect(faults).toEqual([]);
  },
});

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
