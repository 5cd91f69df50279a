// The notices of clang and of the headers that the site carries.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { debianFolder } from "./debian.ts";
import { RECIPES } from "./packs.ts";

const LLVM = `## LLVM, clang and libc++

The compiler under clang/ is the LLVM Project's, built for WebAssembly with wasi-libc by YoWASP (@yowasp/clang).
LLVM, clang, their headers and libc++ are under the Apache License 2.0 with LLVM Exceptions, as is wasi-libc, which
holds parts of musl under the MIT licence. The text of the Apache License is at the start of this file.`;

/** Debian's notices refer to these texts, and do not hold them. */
const COMMON_LICENCES = ["GPL-2", "LGPL-2.1"];

export function clangLicences(): string[] {
  const notices = new Map<string, string>();
  for (const { debian } of RECIPES) {
    if (debian === undefined) continue;
    const [name = ""] = debian.split(":");
    const file = join(debianFolder(debian), "usr/share/doc", name, "copyright");
    // The packages for each architecture have the same notice.
    if (existsSync(file)) notices.set(name.replace(/-\w+-cross$/, ""), readFileSync(file, "utf8"));
  }
  const headers = Array.from(notices, ([name, text]) => `## Headers from Debian's ${name}\n\n${text}`);
  const common = COMMON_LICENCES.map((name) => join("/usr/share/common-licenses", name)).filter((path) => existsSync(path));
  return [LLVM, ...headers, ...common.map((path) => `## ${path}\n\n${readFileSync(path, "utf8")}`)];
}
