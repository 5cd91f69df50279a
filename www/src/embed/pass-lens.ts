// The <pass-lens> element. Until it has loaded, and if it never does, the reader sees the IR inside it.
import type { Mounted } from "./mount";

const LOAD_MARGIN = "600px";
const LINK_KEYS = ["ir", "target", "cpu", "passes", "fn", "step", "panes", "src", "link", "readonly"];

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
  static observedAttributes = [...LINK_KEYS, "theme"];
  #mounted?: Mounted;
  /** Counts loads and unloads, so that one which was overtaken gives up. */
  #generation = 0;

  connectedCallback(): void {
    nearing.observe(this);
  }

  disconnectedCallback(): void {
    nearing.unobserve(this);
    this.#generation++;
    this.#mounted?.destroy();
    this.#mounted = undefined;
  }

  attributeChangedCallback(name: string): void {
    if (name === "theme") this.#mounted?.followTheme();
    else if (this.#mounted) void this.load();
  }

  async load(): Promise<void> {
    const generation = ++this.#generation;
    const { prepare } = await import("./mount");
    const mount = await prepare(this);
    if (generation !== this.#generation) return;
    this.#mounted?.destroy();
    this.#mounted = mount();
  }
}

if (!customElements.get("pass-lens")) customElements.define("pass-lens", PassLens);
