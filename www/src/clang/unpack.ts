// Undoes the Brotli compression of a download. Static hosts cannot be relied on to compress.
import init, { BrotliStreamResultCode, DecompressStream } from "brotli-dec-wasm/web";

/** The decoder's memory never shrinks, so it gets a little at a time. */
const INPUT_STEP = 1 << 18;
const OUTPUT_STEP = 1 << 21;

/** Must come before `unpack`, on each thread. */
export async function useDecoder(decoder: WebAssembly.Module): Promise<void> {
  await init({ module_or_path: decoder });
}

/** Throws unless the whole of it is there and has the given size. */
export function unpack(packed: Uint8Array, size: number): Uint8Array<ArrayBuffer> {
  const unpacked = new Uint8Array(size);
  const stream = new DecompressStream();
  let read = 0;
  let written = 0;
  try {
    for (;;) {
      const step = stream.decompress(packed.subarray(read, read + INPUT_STEP), OUTPUT_STEP);
      const { buf, code, input_offset } = step;
      step.free();
      unpacked.set(buf, written);
      read += input_offset;
      written += buf.length;
      if (code === BrotliStreamResultCode.ResultSuccess && written === size) return unpacked;
      if (input_offset === 0 && buf.length === 0) throw new Error("it ends early");
    }
  } finally {
    stream.free();
  }
}
