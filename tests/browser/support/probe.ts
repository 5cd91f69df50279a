// Times what a user does, in the page itself: from the event to the end of the first frame in which nothing is awaited.
import { setTimeout as sleep } from "node:timers/promises";
import type { CDPSession, Page } from "@playwright/test";

interface Clock {
  /** Resolves with the milliseconds since the latest event, once the page has painted what it led to. */
  painted(): Promise<number>;
  /** What must hold besides, for the page to count as done. */
  isDone(): boolean;
  /** Drops an event that led to nothing. */
  forget(): void;
  longestTask: number;
}
declare const clock: Clock;

/** In milliseconds. */
export interface Timing {
  latency: number;
  /** The main thread's CPU time, until a little after the paint. */
  work: number;
}

const REST_MILLISECONDS = 150;

export class Probe {
  private constructor(
    private readonly page: Page,
    private readonly devtools: CDPSession,
  ) {}

  /** A page's earlier probe is of no use after this. */
  static async start(page: Page): Promise<Probe> {
    await page.evaluate(() => {
      if ("clock" in self) {
        clock.longestTask = 0;
        clock.isDone = () => true;
        clock.forget();
        return;
      }
      let start = 0;
      let finish: ((latency: number) => void) | undefined;
      let latency = Promise.resolve(NaN);
      const forget = () => (finish = undefined);
      const restart = ({ timeStamp }: Event) => {
        if (finish) return;
        start = timeStamp;
        latency = new Promise((resolve) => (finish = resolve));
      };
      Object.assign(self, { clock: { painted: () => latency, isDone: () => true, forget, longestTask: 0 } satisfies Clock });
      for (const type of ["keydown", "change"]) addEventListener(type, restart, true);
      new MutationObserver(() => {
        const report = finish;
        if (!report || !document.querySelector('.app[data-busy="false"]') || !clock.isDone()) return;
        finish = undefined;
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => report(performance.now() - start);
        requestAnimationFrame(() => port2.postMessage(null));
      }).observe(document, { subtree: true, attributeFilter: ["data-busy"] });
      new PerformanceObserver((list) => {
        clock.longestTask = Math.max(clock.longestTask, ...list.getEntries().map((task) => task.duration));
      }).observe({ type: "longtask" });
    });
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    return new Probe(page, devtools);
  }

  /** `act` presses one key, or opens one file. */
  async time(act: () => Promise<void>): Promise<Timing> {
    const before = await this.#work();
    await act();
    const latency = await this.page.evaluate(() => clock.painted());
    await sleep(REST_MILLISECONDS);
    return { latency, work: (await this.#work()) - before };
  }

  /** Opens a file, and picks a function in the Function box as soon as that lists the file's. */
  async timeToFunction(path: string, name: string): Promise<Timing> {
    await this.page.evaluate((name) => {
      const box = document.querySelector('[aria-label="Function"]') as HTMLInputElement;
      const listing = new MutationObserver(() => {
        listing.disconnect();
        box.value = name;
        box.dispatchEvent(new InputEvent("input", { bubbles: true }));
        setTimeout(() => box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true })));
      });
      listing.observe(box, { attributeFilter: ["title"] });
      clock.isDone = () => box.placeholder === name;
    }, name);
    return this.time(() => this.page.getByLabel("Open…").setInputFiles(path));
  }

  /** Drops a key that led to nothing. */
  forget(): Promise<void> {
    return this.page.evaluate(() => clock.forget());
  }

  /** In milliseconds, or 0 if none took 50. */
  longestTask(): Promise<number> {
    return this.page.evaluate(() => clock.longestTask);
  }

  async #work(): Promise<number> {
    const { metrics } = await this.devtools.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  }
}
