// The web servers of the tests, each on a free loopback port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, get, type OutgoingHttpHeaders, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import sirv from "sirv";
import { root } from "./tools";

const PREFIX = "/tools/passlens";

/** Runs passlens's own server, by default as `cargo xtask serve` does. */
export async function startOwnServer(command = ["node", join(root, "www/lib/serve.js"), "dist"], cwd = root): Promise<{ site: string; stop: () => void }> {
  const [program = "", ...args] = command;
  const server = spawn(program, [...args, "--port", "0"], { cwd, stdio: ["ignore", "pipe", "inherit"] });
  const printed = String(await Promise.race([once(server.stdout, "data"), once(server, "exit")]));
  const [site] = /http\S+/.exec(printed) ?? [];
  if (site === undefined) throw new Error(`${command.join(" ")} did not start.`);
  return { site, stop: () => void server.kill() };
}

/** Passes on what passlens's own server answers, under a path prefix, and has whatever else a test gives it. */
export class Host {
  /** The path of every request so far. */
  readonly requests: string[] = [];
  /** Sees each request first, and tells whether it has dealt with it. */
  intercept?: (...exchange: Parameters<RequestListener>) => boolean;
  readonly #pages = new Map<string, { body: string; headers: OutgoingHttpHeaders }>();
  readonly #folders = new Map<string, RequestListener>();
  readonly #server: Server;

  constructor(ownServer: string) {
    this.#folders.set(PREFIX, forwardTo(ownServer));
    this.#server = createServer((request, response) => {
      const path = (request.url ?? "").replace(/\?.*/, "");
      const page = this.#pages.get(path);
      const [prefix = "", files] = [...this.#folders].find(([prefix]) => path.startsWith(`${prefix}/`)) ?? [];
      this.requests.push(path);
      if (this.intercept?.(request, response)) return;
      request.url = path.slice(prefix.length);
      if (page) response.writeHead(200, page.headers).end(page.body);
      else if (files) files(request, response);
      else response.writeHead(path === "/favicon.ico" ? 204 : 404).end();
    });
  }

  get origin(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** The site's folder, ending in a slash. */
  get site(): string {
    return `${this.origin}${PREFIX}/`;
  }

  start(): Promise<this> {
    return new Promise((resolve) => this.#server.listen(0, "127.0.0.1", () => resolve(this)));
  }

  stop(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** By default, the folder takes the site's place. */
  mount(folder: string, prefix = PREFIX): void {
    this.#folders.set(prefix, sirv(folder, { dev: true, etag: true }));
  }

  /** Gives the file's URL. */
  put(path: string, body: string, headers: OutgoingHttpHeaders = {}): string {
    this.#pages.set(path, { body, headers: { "Content-Type": "text/html; charset=utf-8", ...headers } });
    return this.origin + path;
  }
}

function forwardTo(site: string): RequestListener {
  return ({ url = "", headers }, response) => {
    const forwarded = get(site + url.slice(1), { headers, agent: false }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    forwarded.on("error", () => response.destroy());
    response.on("close", () => forwarded.destroy());
  };
}
