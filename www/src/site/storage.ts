// The text of each entry of the history, and the visitor's draft. Storage may be full or forbidden.

/** An input, and the other parameters of its link. */
export interface Saved {
  ir: string;
  parameters: string;
}

export class Slot {
  constructor(
    private readonly storage: "localStorage" | "sessionStorage",
    private readonly name: string,
  ) {}

  read(part: string): string | undefined {
    try {
      return window[this.storage].getItem(this.#key(part)) ?? undefined;
    } catch {
      return undefined;
    }
  }

  /** Tells whether there was room. */
  write(part: string, text: string): boolean {
    try {
      window[this.storage].setItem(this.#key(part), text);
      return true;
    } catch {
      return false;
    }
  }

  #key(part: string): string {
    return `passlens.${this.name}.${part}`;
  }
}

export const preferences = new Slot("localStorage", "preferences");
export const draft = new Slot("localStorage", "draft");

export function readDraft(): Saved | undefined {
  const ir = draft.read("ir");
  return ir?.trim() ? { ir, parameters: draft.read("parameters") ?? "" } : undefined;
}
