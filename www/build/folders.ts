// Where the build finds and keeps the parts of clang.
import { join } from "node:path";

export const root = join(import.meta.dirname, "../..");
export const npmPackage = join(root, "node_modules/@yowasp/clang");
/** What takes long to fetch, unpack or compress. */
export const cache = join(root, "target/cache/clang");
/** Holds `include/` as the site's clang sees it, so that a native clang can be given the same headers. */
export const fileSystem = join(root, "target/clang");
