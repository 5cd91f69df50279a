// Named places in the browser's synchronous storage, which may be full or forbidden.

/** An input, and the other parameters of its link. */
export interface Saved {
  text: string;
  parameters: string;
}

export class Slot {
  constructor(
    private readonly storage: "localStorage" | "sessionStorage",
    private readonly name: string,
  ) {}

  read(part: string): string | undefined {
    return this.#attempt((storage) => storage.getItem(this.#key(part))) ?? undefined;
  }

  /** Tells whether there was room. */
  write(part: string, text: string): boolean {
    const wrote = this.#attempt((storage) => {
      storage.setItem(this.#key(part), text);
      return true;
    });
    return wrote ?? false;
  }

  remove(part: string): void {
    this.#attempt((storage) => storage.removeItem(this.#key(part)));
  }

  parts(): string[] {
    const prefix = this.#key("");
    const keys = this.#attempt((storage) => Object.keys(storage)) ?? [];
    return keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  }

  #attempt<T>(use: (storage: Storage) => T): T | undefined {
    try {
      return use(window[this.storage]);
    } catch {
      return undefined;
    }
  }

  #key(part: string): string {
    return `passlens.${this.name}.${part}`;
  }
}

export const preferences = new Slot("localStorage", "preferences");

/** Unlike `crypto.randomUUID`, this works on a page that is served without TLS. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");
}
