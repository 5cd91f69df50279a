// A web server on a free loopback port. It has the site under a path prefix, and whatever else a test gives it.
import { createServer, type OutgoingHttpHeaders, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import sirv from "sirv";
import { root } from "./tools";

const PREFIX = "/tools/passlens";

export class Host {
  /** The path of every request so far. */
  readonly requests: string[] = [];
  readonly #pages = new Map<string, { body: string; headers: OutgoingHttpHeaders }>();
  readonly #folders = new Map<string, ReturnType<typeof sirv>>();
  readonly #server: Server;

  constructor() {
    this.mount(join(root, "dist"));
    this.#server = createServer((request, response) => {
      const path = (request.url ?? "").replace(/\?.*/, "");
      const page = this.#pages.get(path);
      const [prefix = "", files] = [...this.#folders].find(([prefix]) => path.startsWith(`${prefix}/`)) ?? [];
      this.requests.push(path);
      response.setHeader("Access-Control-Allow-Origin", "*");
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
