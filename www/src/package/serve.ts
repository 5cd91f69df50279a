#!/usr/bin/env node
// `npx passlens [--port N] [FOLDER]` serves the site on this machine alone, and `npx passlens --copy FOLDER` writes it out.
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import sirv from "sirv";
import { installedCompiler, NOT_INSTALLED } from "../clang/installed";
import { compress, hashedName, isCompiler } from "./pack-compiler";

const USAGE = `usage: passlens [--port N] [FOLDER]
       passlens --copy FOLDER
Serves the passlens page on this machine. Port 0 is any free port.
With --copy it writes the whole site to a folder, for any static host.`;
const SITE = join(import.meta.dirname, "../site");

function fail(error: Error): never {
  console.error(`passlens: ${error.message}\n${USAGE}`);
  process.exit(1);
}

/** The files of the site in a folder, which the first line of its service worker lists. A rebuild changes them. */
function siteFiles(folder: string): string[] {
  try {
    const [, release = ""] = /^const RELEASE = (.*);/.exec(readFileSync(join(folder, "service-worker.js"), "utf8")) ?? [];
    const { files = [], onDemand = [] } = JSON.parse(release) as { files?: string[]; onDemand?: string[] };
    return [...files, ...onDemand];
  } catch {
    return [];
  }
}

/** The site's file for clang's compiler, made from the optional dependency. Nothing unless that very version is installed. */
async function packInstalledCompiler(file: string): Promise<Buffer | undefined> {
  const path = installedCompiler();
  const compiler = path === undefined ? undefined : readFileSync(path);
  return compiler && file === `clang/${hashedName("compiler", compiler)}` ? compress(compiler) : undefined;
}

/** Any page that the user has open can ask this server, so only the site's own files, which are public, are shared. */
function serve(folder: string): RequestListener {
  const sendFile = sirv(folder, { dev: true, etag: true });
  const compilers = new Map<string, Promise<Buffer | undefined>>();
  const sendCompiler = async (file: string, response: ServerResponse) => {
    if (!compilers.has(file)) compilers.set(file, packInstalledCompiler(file));
    const packed = await compilers.get(file);
    if (!packed) console.error(`passlens: ${NOT_INSTALLED} Then start this server again.`);
    response.writeHead(packed ? 200 : 404).end(packed);
  };
  return (request, response) => {
    const file = (request.url ?? "").replace(/^\/|\?.*/g, "");
    const isSiteFile = siteFiles(folder).includes(file);
    if (isSiteFile) response.setHeader("Access-Control-Allow-Origin", "*");
    if (isSiteFile && isCompiler(file) && !existsSync(join(folder, file))) sendCompiler(file, response).catch(fail);
    else sendFile(request, response);
  };
}

async function copy(folder: string): Promise<void> {
  cpSync(SITE, folder, { recursive: true });
  for (const file of siteFiles(SITE).filter(isCompiler)) {
    const packed = await packInstalledCompiler(file);
    if (packed) writeFileSync(join(folder, file), packed);
    else console.error(`passlens: The copy takes only LLVM IR. ${NOT_INSTALLED}`);
  }
  console.log(`passlens is in ${folder}`);
}

try {
  const options = { port: { type: "string", default: "8080" }, copy: { type: "string" }, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) {
    console.log(USAGE);
  } else if (values.copy !== undefined) {
    await copy(values.copy);
  } else {
    const server = createServer(serve(positionals[0] ?? SITE));
    server.on("error", fail).listen(Number(values.port), "127.0.0.1", () => {
      console.log(`passlens is at http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    });
  }
} catch (error) {
  fail(error as Error);
}
