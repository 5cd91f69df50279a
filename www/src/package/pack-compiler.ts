// Compresses clang's compiler. The build does it for the site, and the npm package does it again from its dependency.
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";

/** Higher levels take many times as long, and save little. */
const COMPILER_QUALITY = 6;

export function compress(bytes: Uint8Array, quality = COMPILER_QUALITY): Promise<Buffer> {
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS };
  return promisify(brotliCompress)(bytes, { params });
}

/** The hash is of the bytes before compression. The name does not end in `.br`, which makes some hosts send an encoding. */
export function hashedName(stem: string, bytes: Uint8Array, extension = "bin"): string {
  return `${stem}-${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}.${extension}`;
}

/** `file` is a path from the site's folder. */
export function isCompiler(file: string): boolean {
  return file.startsWith("clang/compiler-");
}
