export type Bytes = Uint8Array<ArrayBuffer>;

/** Gathers bytes in linear time. A list of the pieces would not do, since a log comes a few bytes at a time. */
export class Gathered {
  #buffer = new Uint8Array(1 << 12);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  add(piece: Uint8Array): void {
    const length = this.#length + piece.length;
    if (length > this.#buffer.length) {
      const larger = new Uint8Array(Math.max(length, this.#buffer.length * 2));
      larger.set(this.bytes());
      this.#buffer = larger;
    }
    this.#buffer.set(piece, this.#length);
    this.#length = length;
  }

  bytes(): Bytes {
    return this.#buffer.subarray(0, this.#length);
  }
}

export function encode(text: string): Bytes {
  return new TextEncoder().encode(text);
}

export function decode(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}
