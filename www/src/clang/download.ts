// Gets one of clang's files: from the browser's copy, from the host, or in Node from the disk.
import { readFile } from "../workers/wasm-source";
import { type Bytes, Gathered } from "./bytes";
import type { Download } from "./release";
import { keep, readKept, urlOf } from "./store";
import { unpack } from "./unpack";

export class DownloadError extends Error {
  /** The host works, and does not have the file. */
  readonly isAbsent: boolean;

  constructor(what: string, reason: string, isAbsent = false) {
    super(`The download of ${what} failed (${reason}).`);
    this.isAbsent = isAbsent;
  }
}

/** `onProgress` hears how many bytes have come, and only when they come over the network. */
export async function obtain(download: Download, what: string, onProgress: (done: number) => void): Promise<Bytes> {
  const url = urlOf(download);
  const local = url.startsWith("file:") ? readFile(url) : await readKept(download);
  const fromLocal = local && contentsOf(download, local);
  if (fromLocal) return fromLocal;

  const fetched = await fetchWhole(url, what, (done) => onProgress(Math.min(done, download.bytes)));
  const contents = contentsOf(download, fetched);
  if (!contents) throw new DownloadError(what, "the host sent something else");
  await keep(download, fetched);
  return contents;
}

/** Nothing if the bytes are damaged, or are the page with which some hosts answer for any missing file. */
function contentsOf({ bytes, unpackedBytes }: Download, received: Bytes): Bytes | undefined {
  if (unpackedBytes === undefined) return received.length === bytes ? received : undefined;
  try {
    return unpack(received, unpackedBytes);
  } catch {
    return undefined;
  }
}

async function fetchWhole(url: string, what: string, onProgress: (done: number) => void): Promise<Bytes> {
  onProgress(0);
  try {
    // A wrong answer that the HTTP cache has kept must not spoil the next try.
    const { ok, status, body } = await fetch(url, { cache: "no-cache" });
    if (!ok || !body) throw new DownloadError(what, `status ${status}`, status === 404);
    return await readAll(body, onProgress);
  } catch (error) {
    throw error instanceof DownloadError ? error : new DownloadError(what, "no connection to the host");
  }
}

async function readAll(body: ReadableStream<Bytes>, onProgress: (done: number) => void): Promise<Bytes> {
  const reader = body.getReader();
  const received = new Gathered();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    received.add(next.value);
    onProgress(received.length);
  }
  return received.bytes();
}
