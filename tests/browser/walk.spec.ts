// Seeded random walks through two tabs, after which every text that was typed must be found.
// `WALK_SEEDS=0..40 npm test -- walk` takes more of them.
import { append, leaveEntry, named, openExample, openMenu, options, pasteOver, press, shownText, texts } from "./support/documents";
import type { Lens } from "./support/lens";
import { expect, test } from "./support/test";

const STEPS = 30;
const [FIRST_SEED = 0, END_SEED = 0] = (process.env.WALK_SEEDS ?? "0..2").split("..").map(Number);
/** Each text that is typed or pasted is a word of its own, such as `t7_` or `p8_`. */
const WORD = /[tp]\d+_/g;

async function load(tab: Lens, fragment = ""): Promise<void> {
  await tab.page.goto(`${tab.site}index.html${fragment}`);
  await tab.input.waitFor();
}

class Walk {
  /** What must be found at the end. */
  readonly owed = new Set<string>();
  readonly log: string[] = [];
  #words = 0;
  #tab: Lens;

  constructor(
    private state: number,
    private readonly tabs: [Lens, Lens],
  ) {
    this.#tab = tabs[0];
  }

  async step(): Promise<void> {
    const moves = this.#moves();
    const [name, move] = this.#pick([...Object.entries(moves), ["type", moves.type], ["type", moves.type]] as const);
    this.log.push(name);
    await move(this.#tab);
  }

  #moves() {
    return {
      type: (tab: Lens) => append(tab, `;${this.#word("t")}`),
      paste: (tab: Lens) => pasteOver(tab, named(this.#word("p"))),
      clear: (tab: Lens) => press(tab, "ControlOrMeta+a", "Backspace"),
      link: (tab: Lens) => load(tab, `#ir=${encodeURIComponent(named(`linked${this.log.length}`))}`),
      brokenLink: (tab: Lens) => load(tab, `#v1=broken${this.log.length}`),
      example: (tab: Lens) => openExample(tab, "A fold that is wrong"),
      document: (tab: Lens) => this.#openDocument(tab),
      setting: (tab: Lens) => tab.combobox("Level").selectOption(this.#pick(["O1", "O2", "O3"])),
      back: (tab: Lens) => this.#travel(tab, "goBack"),
      forward: (tab: Lens) => this.#travel(tab, "goForward"),
      reload: (tab: Lens) => tab.page.reload(),
      undo: (tab: Lens) => this.#undo(tab),
      redo: (tab: Lens) => press(tab, "ControlOrMeta+Shift+Z"),
      otherTab: (tab: Lens) => (this.#tab = this.tabs[tab === this.tabs[0] ? 1 : 0]).page.bringToFront(),
    };
  }

  async #openDocument(tab: Lens): Promise<void> {
    await openMenu(tab);
    const all = await options(tab).all();
    if (all.length > 0) await leaveEntry(tab, () => this.#pick(all).click());
    else await tab.page.keyboard.press("Escape");
  }

  /** It does not wait for the entry's text, so the next keystrokes may race with it. */
  async #travel({ page, site }: Lens, direction: "goBack" | "goForward"): Promise<void> {
    await page[direction]();
    if (!page.url().startsWith(site)) await page.goForward();
  }

  /** Undo may take back typing from the end of the text on show, and nothing else. */
  async #undo(tab: Lens): Promise<void> {
    await press(tab);
    const before = await shownText(tab);
    await press(tab, "ControlOrMeta+z");
    const after = await shownText(tab);
    if (after === "" || !before.startsWith(after)) return;
    for (const word of before.match(WORD) ?? []) if (word.startsWith("t") && !after.includes(word)) this.owed.delete(word);
  }

  #word(kind: "t" | "p"): string {
    const word = `${kind}${this.#words++}_`;
    this.owed.add(word);
    return word;
  }

  /** Mulberry32. */
  #pick<T>(choices: readonly T[]): T {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return choices[((mixed ^ (mixed >>> 14)) >>> 0) % choices.length] as T;
  }
}

for (let seed = FIRST_SEED; seed < END_SEED; seed++) {
  test(`walk ${seed} loses no text`, async ({ lens, page, context }) => {
    // The compiler has no part in keeping texts, and starting it at each reload would take most of the time.
    await context.addInitScript(() => Object.assign(window, { Worker: class extends EventTarget { postMessage = () => undefined; } }));
    const other = lens.on(await context.newPage());
    await Promise.all([load(lens), load(other)]);
    const walk = new Walk(seed, [lens, other]);
    for (let step = 0; step < STEPS; step++) await walk.step();
    await Promise.all([page.close(), other.page.close()]);

    // Tall enough for the editor to draw every line.
    const finder = lens.on(await context.newPage());
    await finder.page.setViewportSize({ width: 1440, height: 2400 });
    await load(finder);
    const found = (await texts(finder)).join("\n");
    expect([...walk.owed].filter((word) => !found.includes(word)), walk.log.join(" ")).toEqual([]);
    expect(walk.owed.size).toBeGreaterThan(0);
  });
}
