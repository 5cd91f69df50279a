// An entry of the browser's history that has no fragment. It names a document, or else keeps its own text.
import type { Copy } from "./documents/copy";
import { randomId, Slot } from "./storage";

interface State {
  /** Names its place in the session's storage. */
  key: string;
  /** It shows the first of these that exists: a copy may fork after the entry was left, or the tab closed. */
  documents?: string[];
  /** Text that the storage had no room for. */
  overflow?: string;
}

export class Entry {
  readonly #slot: Slot;

  private constructor(private state: State) {
    this.#slot = new Slot("sessionStorage", state.key);
  }

  static current(): Entry | undefined {
    const state = history.state as Partial<State> | null;
    return state?.key === undefined ? undefined : new Entry(state as State);
  }

  /** Makes an empty entry the current one. */
  static create(how: "pushState" | "replaceState"): Entry {
    const state = { key: randomId() };
    history[how](state, "", location.pathname + location.search);
    return new Entry(state);
  }

  get documents(): string[] | undefined {
    return this.state.documents;
  }

  get text(): string | undefined {
    return this.state.overflow ?? this.#slot.read("ir");
  }

  get parameters(): string | undefined {
    return this.#slot.read("parameters");
  }

  /** They change too often for the history, which browsers let a page write only so many times a second. */
  setParameters(parameters: string): void {
    this.#slot.write("parameters", parameters);
  }

  /** Only for the current entry. */
  hold(shown: Copy | string): void {
    const { key } = this.state;
    this.#slot.remove("ir");
    if (typeof shown !== "string") this.state = { key, documents: [shown.writer, shown.summary.id] };
    else this.state = this.#slot.write("ir", shown) ? { key } : { key, overflow: shown };
    try {
      history.replaceState(this.state, "");
    } catch {
      // The text is too large for the history. It is a link's or an example's, so it is not the only copy.
    }
  }
}
