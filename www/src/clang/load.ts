// Loads what every job needs: the compiler, and the catalogue of the headers.
import { type Bytes, decode } from "./bytes";
import { DownloadError, obtain } from "./download";
import { installedCompiler, NOT_INSTALLED } from "./installed";
import type { Activity } from "./job";
import { type Catalogue, type Download, release } from "./release";
import { isKept, keepOnly, urlOf } from "./store";
import { useDecoder } from "./unpack";

const BUILT_WITHOUT =
  "This site was built without clang, which C, C++, OpenCL, HIP, bitcode and LLVM's own passes need. LLVM IR works as usual.";
const NOT_ON_HOST =
  "This site lacks clang's compiler. If it was updated since this page opened, reload. " +
  "If it comes from the npm package, install @yowasp/clang, and serve it with `npx passlens` or write it with `npx passlens --copy FOLDER`.";

export interface Loaded {
  compiler: WebAssembly.Module;
  decoder: WebAssembly.Module;
  catalogue: Catalogue;
}

export async function load(onActivity: (activity: Activity) => void): Promise<Loaded> {
  const files = release();
  if (!files) throw new Error(BUILT_WITHOUT);
  const all = [files.decoder, files.catalogue, files.compiler];
  const get = await withOneProgress(all, onActivity);

  const decoder = await WebAssembly.compile(await get(files.decoder));
  await useDecoder(decoder);
  const catalogue = JSON.parse(decode(await get(files.catalogue))) as Catalogue;
  // First, to make room.
  await keepOnly([...all, ...catalogue.packs.map((pack) => pack.download)]);
  const isOnDisk = urlOf(files.compiler).startsWith("file:");
  const compiler = isOnDisk ? readInstalled(files.compiler) : await get(files.compiler).catch(explainAbsence);
  return { compiler: await WebAssembly.compile(compiler), decoder, catalogue };
}

/** To the user the files are one download. They must be got in the order given. */
async function withOneProgress(all: Download[], onActivity: (activity: Activity) => void): Promise<(download: Download) => Promise<Bytes>> {
  const kept = await Promise.all(all.map(isKept));
  const bytesBefore = (end: number) => all.slice(0, end).reduce((sum, { bytes }, index) => sum + (kept[index] ? 0 : bytes), 0);
  return (download) => {
    const before = bytesBefore(all.indexOf(download));
    // A kept file that turns out to be damaged is not in the sum.
    const total = Math.max(bytesBefore(all.length), before + download.bytes);
    return obtain(download, "clang", (done) => onActivity({ kind: "downloading", what: "clang", done: before + done, total }));
  };
}

function readInstalled({ unpackedBytes }: Download): Bytes {
  const path = installedCompiler();
  const bytes = path === undefined ? undefined : process.getBuiltinModule("node:fs").readFileSync(path);
  if (!bytes || bytes.length !== unpackedBytes) throw new Error(NOT_INSTALLED);
  return bytes;
}

function explainAbsence(error: unknown): never {
  throw error instanceof DownloadError && error.isAbsent ? new Error(NOT_ON_HOST) : error;
}
