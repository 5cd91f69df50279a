// Loads the compiler: a main module, and parts that fill in its table and its memory. `xtask/bindgen` makes them.
import init, { partLoader, parts } from "#wasm/worker.js";
import wasmUrl from "#wasm/worker_bg.wasm?url";
import { readFile, wasmSource } from "./wasm-source";

/** Less than the page waits for a step, so that a stalled download is not taken for a hang. */
const PATIENCE_MILLISECONDS = 25_000;

type Part = (typeof parts)[number];

export class DownloadError extends Error {
  constructor({ name, url }: Part, cause: unknown) {
    super(`the download of its part "${name}" from ${url} failed (${cause instanceof Error ? cause.message : String(cause)})`, { cause });
    this.name = "DownloadError";
  }
}

let loading: Promise<WebAssembly.Exports> | undefined;
let isMainLoaded = false;

/** For a worker, which may block: each part is fetched at the moment that the compiler first calls into it. */
export function loadCompiler(): Promise<WebAssembly.Exports> {
  return (loading ??= loadMain().catch((error: unknown) => {
    // The next call tries again.
    loading = undefined;
    throw error;
  }));
}

/** For a thread that must not block. */
export async function loadWholeCompiler(): Promise<void> {
  await Promise.all([loadCompiler(), ...parts.map((part) => load(part))]);
}

/** Fetches a part beside the main module, while that is on its way. If this fails, first use tries again. */
export async function preload(name: string): Promise<void> {
  const part = parts.find((part) => part.name === name);
  if (part && !isMainLoaded) await load(part, AbortSignal.timeout(PATIENCE_MILLISECONDS)).catch(console.warn);
}

async function loadMain(): Promise<WebAssembly.Exports> {
  partLoader.load = (index) => loadAndBlock(parts[index] as Part, main);
  const main = await init(wasmSource(wasmUrl));
  isMainLoaded = true;
  return main;
}

async function load(part: Part, signal?: AbortSignal): Promise<void> {
  const compiling = compile(part.url, signal).catch((error: unknown) => {
    throw new DownloadError(part, error);
  });
  const [module, main] = await Promise.all([compiling, loadCompiler()]);
  await WebAssembly.instantiate(module, { main });
}

async function compile(url: string, signal?: AbortSignal): Promise<WebAssembly.Module> {
  if (url.startsWith("file:")) return WebAssembly.compile(readFile(url));
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** WebAssembly cannot wait for a promise in all browsers, so this is a synchronous request. */
function loadAndBlock(part: Part, main: WebAssembly.Exports): void {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", part.url, false);
    request.responseType = "arraybuffer";
    request.timeout = PATIENCE_MILLISECONDS;
    request.send();
    if (request.status !== 200) throw new Error(`status ${request.status}`);
    new WebAssembly.Instance(new WebAssembly.Module(request.response as ArrayBuffer), { main });
  } catch (error) {
    throw new DownloadError(part, error);
  }
}
