#!/usr/bin/env node
// `npx passlens [--port N] [FOLDER]` serves the site on this machine alone.
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import sirv from "sirv";

const USAGE = "usage: passlens [--port N] [FOLDER]\nServes the passlens page on this machine. Port 0 is any free port.";

function fail(error: Error): never {
  console.error(`passlens: ${error.message}\n${USAGE}`);
  process.exit(1);
}

/** The files of the site in a folder, which the first line of its service worker lists. A rebuild changes them. */
function siteFiles(folder: string): string[] {
  try {
    const [, release = ""] = /^const RELEASE = (.*);/.exec(readFileSync(join(folder, "service-worker.js"), "utf8")) ?? [];
    return (JSON.parse(release) as { files?: string[] }).files ?? [];
  } catch {
    return [];
  }
}

/** Any page that the user has open can ask this server, so only the site's own files, which are public, are shared. */
function serve(folder: string): RequestListener {
  const sendFile = sirv(folder, { dev: true, etag: true });
  return (request, response) => {
    const file = (request.url ?? "").replace(/^\/|\?.*/g, "");
    if (siteFiles(folder).includes(file)) response.setHeader("Access-Control-Allow-Origin", "*");
    sendFile(request, response);
  };
}

try {
  const options = { port: { type: "string", default: "8080" }, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) {
    console.log(USAGE);
  } else {
    const server = createServer(serve(positionals[0] ?? join(import.meta.dirname, "../site")));
    server.on("error", fail).listen(Number(values.port), "127.0.0.1", () => {
      console.log(`passlens is at http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    });
  }
} catch (error) {
  fail(error as Error);
}
