// Fetches and unpacks Debian packages, of any architecture. It needs no root, and leaves the system's lists alone.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cache } from "./folders.ts";

/** `name` is as apt takes it: `musl-dev:arm64`. The folder exists only if the package could be had. */
export function debianFolder(name: string): string {
  return join(cache, "debian", name.replace(":", "_"));
}

export function fetchDebianPackages(names: string[]): void {
  const missing = [...new Set(names)].filter((name) => !existsSync(debianFolder(name)));
  if (missing.length === 0) return;
  mkdirSync(join(cache, "debian"), { recursive: true });
  const scratch = mkdtempSync(join(cache, "apt-"));
  try {
    mkdirSync(join(scratch, "lists/partial"), { recursive: true });
    const architectures = new Set(missing.map((name) => name.split(":")[1] ?? "amd64"));
    const apt = aptIn(scratch, [...architectures]);
    // One source that fails makes the whole update fail, though the others may be enough.
    apt("update");
    for (const name of missing) {
      if (apt("download", name)) unpack(scratch, debianFolder(name));
    }
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Gives a function that runs apt-get, and tells whether it succeeded. */
function aptIn(scratch: string, architectures: string[]): (...args: string[]) => boolean {
  const settings = [
    `Dir::State::lists=${join(scratch, "lists")}`,
    "Dir::State::status=/dev/null",
    `Dir::Cache=${scratch}`,
    "Dir::Cache::pkgcache=packages.bin",
    "APT::Architecture=amd64",
    `APT::Architectures=${architectures.join(",")}`,
    "Acquire::Languages=none",
    "Acquire::Retries=1",
    "Debug::NoLocking=true",
  ];
  return (...args) => {
    try {
      execFileSync("apt-get", ["-qq", ...settings.flatMap((setting) => ["-o", setting]), ...args], { cwd: scratch, stdio: "ignore" });
      return true;
    } catch {
      return false;
    }
  };
}

/** The folder appears whole or not at all. */
function unpack(scratch: string, folder: string): void {
  const archive = join(scratch, readdirSync(scratch).find((name) => name.endsWith(".deb")) ?? "");
  execFileSync("dpkg-deb", ["--extract", archive, join(scratch, "unpacked")]);
  renameSync(join(scratch, "unpacked"), folder);
  rmSync(archive);
}
