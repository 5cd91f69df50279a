// Where clang's files are on the host, and the browser's copies of them, which serve offline.
import type { Download } from "./release";

/** This code is always in a script under `assets/`. */
const FOLDER = new URL(/* @vite-ignore */ "../clang/", import.meta.url).href;

export function urlOf({ file }: Download): string {
  return FOLDER + file;
}

/** Gives nothing where the browser has no cache, refuses it, or has no room. */
async function withCache<T>(use: (cache: Cache) => Promise<T>): Promise<T | undefined> {
  try {
    return await use(await caches.open(`passlens-clang ${FOLDER}`));
  } catch {
    return undefined;
  }
}

export async function isKept(download: Download): Promise<boolean> {
  return (await withCache((cache) => cache.match(urlOf(download)))) !== undefined;
}

export function readKept(download: Download): Promise<Uint8Array<ArrayBuffer> | undefined> {
  return withCache(async (cache) => {
    const response = await cache.match(urlOf(download));
    return response && new Uint8Array(await response.arrayBuffer());
  });
}

export async function keep(download: Download, bytes: Uint8Array<ArrayBuffer>): Promise<void> {
  await withCache((cache) => cache.put(urlOf(download), new Response(bytes)));
}

/** Drops the files of other versions. */
export async function keepOnly(downloads: Download[]): Promise<void> {
  const current = new Set(downloads.map(urlOf));
  await withCache(async (cache) => {
    const stale = (await cache.keys()).filter(({ url }) => !current.has(url));
    await Promise.all(stale.map((request) => cache.delete(request)));
  });
}
