/** What loads a WebAssembly module, in a browser or in Node, which cannot fetch a file. */
export function wasmSource(url: string): { module_or_path: string | Uint8Array } {
  return { module_or_path: url.startsWith("file:") ? readFile(url) : url };
}

export function readFile(url: string): Uint8Array<ArrayBuffer> {
  return process.getBuiltinModule("node:fs").readFileSync(new URL(url));
}
