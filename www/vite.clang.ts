// Adds clang to the site, unless PASSLENS_WITHOUT_CLANG is set, as it is by `cargo xtask build --without-clang`.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";
import { root } from "./build/folders.ts";
import { clangLicences } from "./build/licences.ts";
import { made, makeRelease } from "./build/release.ts";

const clang = process.env.PASSLENS_WITHOUT_CLANG ? undefined : await makeRelease();

export const clangNotices = clang ? clangLicences() : [];

export const addClang: Plugin = {
  name: "add-clang",
  config: () => ({ define: { CLANG_RELEASE: JSON.stringify(clang?.release ?? null) } }),
  writeBundle() {
    if (!clang) return;
    const folder = join(root, "dist/clang");
    mkdirSync(folder, { recursive: true });
    for (const { file } of clang.downloads) copyFileSync(join(made, file), join(folder, file));
  },
};

/** The decoder's script names its WebAssembly, which Vite would then put under `assets/`, for every visitor to fetch. */
export const leaveOutDecoder: Plugin = {
  name: "leave-out-decoder",
  enforce: "pre",
  transform: {
    filter: { id: /brotli_dec_wasm\.js$/ },
    handler: (code) => code.replace("new URL(", "new URL(/* @vite-ignore */ "),
  },
};
