#!/usr/bin/env node
// `npx passlens [--port N] [FOLDER]` serves the site on this machine alone.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { parseArgs } from "node:util";
import sirv from "sirv";

const USAGE = "usage: passlens [--port N] [FOLDER]\nServes the passlens page on this machine. Port 0 is any free port.";

function fail(error: Error): never {
  console.error(`passlens: ${error.message}\n${USAGE}`);
  process.exit(1);
}

try {
  const options = { port: { type: "string", default: "8080" }, help: { type: "boolean", short: "h" } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (values.help) {
    console.log(USAGE);
  } else {
    const server = createServer(sirv(positionals[0] ?? join(import.meta.dirname, "../site"), { dev: true, etag: true }));
    server.on("error", fail).listen(Number(values.port), "127.0.0.1", () => {
      console.log(`passlens is at http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    });
  }
} catch (error) {
  fail(error as Error);
}
