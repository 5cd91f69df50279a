/** Remembers the values that were last used, up to a number. */
export class Recent<Value> {
  readonly #values = new Map<string, Value>();
  readonly #limit: number;

  constructor(limit: number) {
    this.#limit = limit;
  }

  async get(key: unknown[], make: () => Promise<Value>): Promise<Value> {
    const text = JSON.stringify(key);
    const value = this.#values.has(text) ? (this.#values.get(text) as Value) : await make();
    this.#values.delete(text);
    this.#values.set(text, value);
    const [oldest = ""] = this.#values.keys();
    if (this.#values.size > this.#limit) this.#values.delete(oldest);
    return value;
  }
}
