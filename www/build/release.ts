// Makes the files of the site's folder `clang/`. Compressed files are kept, so a second build only hashes.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Catalogue, Download, Pack, Release } from "../src/clang/release.ts";
import { compress, hashedName } from "../src/package/pack-compiler.ts";
import { cache, npmPackage, root } from "./folders.ts";
import { type Files, gatherHeaders, writeForNativeClang } from "./headers.ts";
import { type Recipe, RECIPES } from "./packs.ts";

const HEADER_QUALITY = 9;

/** Holds the files of this release, and of earlier ones. */
export const made = join(cache, "files");

export async function makeRelease(): Promise<{ release: Release; downloads: Download[] }> {
  mkdirSync(made, { recursive: true });
  // It is compressed on another thread, while this one gathers the headers.
  const packingCompiler = packed("compiler", readFileSync(join(npmPackage, "gen/llvm.core.wasm")));
  const headers = gatherHeaders();
  const packs = await Promise.all(Array.from(headers, ([recipe, files]) => makePack(recipe, files)));
  const lacking = RECIPES.filter((recipe) => !headers.has(recipe)).map(({ title, folder }) => ({ title, folder }));
  if (lacking.length > 0) {
    console.warn(`warning: apt-get could not fetch Debian's packages, so the site lacks the headers of ${lacking.map(({ title }) => title).join(", ")}.`);
  }

  const listing: Catalogue = { packs, lacking };
  const catalogue = await packed("catalogue", Buffer.from(JSON.stringify(listing)), HEADER_QUALITY);
  writeForNativeClang([...headers.values()], catalogue.file);
  const release = { compiler: await packingCompiler, decoder: decoder(), catalogue };
  return { release, downloads: [...Object.values(release), ...packs.map((pack) => pack.download)] };
}

async function makePack({ name, title }: Recipe, files: Files): Promise<Pack> {
  // Some hosts read a plus in a path as a space.
  const download = await packed(name.replaceAll("+", "x"), Buffer.concat([...files.values()]), HEADER_QUALITY);
  return { title, download, files: Array.from(files, ([path, contents]) => [path, contents.length]) };
}

async function packed(stem: string, contents: Buffer, quality?: number): Promise<Download> {
  const file = hashedName(stem, contents);
  const path = join(made, file);
  if (!existsSync(path)) {
    // An interrupted build must not leave half a file under this name.
    writeFileSync(`${path}.partial`, await compress(contents, quality));
    renameSync(`${path}.partial`, path);
  }
  return { file, bytes: statSync(path).size, unpackedBytes: contents.length };
}

function decoder(): Download {
  const contents = readFileSync(join(root, "node_modules/brotli-dec-wasm/pkg/brotli_dec_wasm_bg.wasm"));
  const file = hashedName("decoder", contents, "wasm");
  writeFileSync(join(made, file), contents);
  return { file, bytes: contents.length };
}
