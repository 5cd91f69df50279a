// What a visit has fetched from the host.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import type { Host } from "./server";
import { root } from "./tools";

export const TARGETS = ["x86-64", "aarch64", "arm", "amdgpu", "bpf"] as const;

const compressed = new Map<string, number>();

/** The bytes of each file after Brotli. */
export function downloadSizes(host: Host): Map<string, number> {
  const files = host.requests.map((path) => (host.origin + path).replace(host.site, "") || "index.html");
  return new Map(files.map((file) => [file, compressedSize(file)]));
}

export function total(sizes: Map<string, number>): number {
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}

/** The compiler's parts, once for each request. */
export function requestedParts(host: Host): string[] {
  return host.requests.flatMap((path) => partIn(path) ?? []);
}

export function partIn(path = ""): string | undefined {
  return /\/worker_(?!bg-)(.*)-[\w-]{8}\.wasm$/.exec(path)?.[1];
}

function compressedSize(file: string): number {
  const size = compressed.get(file) ?? brotliCompressSync(readFileSync(join(root, "dist", file))).length;
  compressed.set(file, size);
  return size;
}
