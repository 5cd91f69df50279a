// The <pass-lens> element. Until it has loaded, and if it never does, the reader sees the IR inside it.
import { divertKeys } from "./keys";
import type { Embed } from "./mount";

const LOAD_MARGIN = "600px";

const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearing.unobserve(target);
      if (target instanceof PassLens) void target.load();
    }
  },
  { rootMargin: LOAD_MARGIN },
);

class PassLens extends HTMLElement {
  #embed?: Embed;

  connectedCallback(): void {
    nearing.observe(this);
  }

  disconnectedCallback(): void {
    nearing.unobserve(this);
    this.#embed?.stop();
  }

  async load(): Promise<void> {
    const { Embed, ready } = await import("./mount");
    await ready;
    this.#embed ??= new Embed(this);
    if (this.isConnected) await this.#embed.start();
  }
}

if (!customElements.get("pass-lens")) {
  customElements.define("pass-lens", PassLens);
  divertKeys();
}
