// Reads the headers of each pack from its package.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { fetchDebianPackages } from "./debian.ts";
import { fileSystem, npmPackage } from "./folders.ts";
import { type Recipe, RECIPES, resources } from "./packs.ts";

/** The contents of files, by their paths under `/include`. */
export type Files = Map<string, Buffer>;

/** Leaves out the packs whose packages cannot be had. */
export function gatherHeaders(): Map<Recipe, Files> {
  unpackResources();
  fetchDebianPackages(RECIPES.flatMap(({ debian }) => debian ?? []));
  const taken = new Set<string>();
  const packs = new Map<Recipe, Files>();
  for (const recipe of RECIPES.filter(({ from }) => existsSync(from))) {
    const { folder, from, only, own } = recipe;
    const found = [...read(from, folder, only), ...(own === undefined ? [] : read(own, folder))];
    const files = new Map(found.filter(([path]) => !taken.has(path)));
    for (const path of files.keys()) taken.add(path);
    packs.set(recipe, files);
  }
  return packs;
}

/** Unless `version` says that the same ones are there. */
export function writeForNativeClang(packs: Files[], version: string): void {
  unlessStamped(fileSystem, version, () => {
    for (const [path, contents] of packs.flatMap((files) => [...files])) {
      const file = join(fileSystem, "include", path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, contents);
    }
  });
}

function unpackResources(): void {
  const { version } = JSON.parse(readFileSync(join(npmPackage, "package.json"), "utf8")) as { version: string };
  unlessStamped(resources, version, () => execFileSync("tar", ["-xf", join(npmPackage, "gen/llvm-resources.tar"), "-C", resources, "include"]));
}

function unlessStamped(folder: string, version: string, fill: () => void): void {
  const stamp = join(folder, "version");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === version) return;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill();
  writeFileSync(stamp, version);
}

function read(from: string, folder: string, only = /^/): [string, Buffer][] {
  const paths = readdirSync(from, { recursive: true, encoding: "utf8" }).map((path) => path.replaceAll(sep, "/"));
  const files = paths.filter((path) => only.test(path) && statSync(join(from, path), { throwIfNoEntry: false })?.isFile());
  return files.sort().map((path) => [`${folder}/${path}`, readFileSync(join(from, path))]);
}
