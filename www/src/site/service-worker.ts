// Keeps the site for use offline.
//
// A file under assets/ has a hash of its content in its name, so a copy from any version is the right one. The few files
// without one name the hashed files of their own version, and come from the host as long as it answers well.
// The files under clang/ are not among them: its runner keeps those that it has fetched.

/** The build puts this in front of the script. */
declare const RELEASE: { version: string; files: string[] };

interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

/** How long the host may take over a file that the cache has too. */
const PATIENCE_MILLISECONDS = 2000;
/** A page asks for its files one after another, so a host that has failed is not waited for again at once. */
const RESPITE_MILLISECONDS = 10_000;

const worker = self as unknown as {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate" | "fetch", listener: (event: WorkerEvent) => void): void;
};
const prefix = `passlens ${worker.registration.scope} `;
const cacheName = prefix + RELEASE.version;
const isHashed = (file: string) => file.startsWith("assets/");
let hostFailedAt = -Infinity;

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const { scope } = worker.registration;
  const url = event.request.url.replace(/[?#].*/s, "");
  const path = url.slice(scope.length) || "index";
  // Many hosts redirect `tour.html` to `tour`.
  const file = RELEASE.files.includes(`${path}.html`) ? `${path}.html` : path;
  if (event.request.method === "GET" && url.startsWith(scope) && (isHashed(file) || RELEASE.files.includes(file))) {
    event.respondWith(respond(event.request, file));
  }
});

/** All or nothing: a version with a file missing is never used. */
async function install(): Promise<void> {
  const cache = await caches.open(cacheName);
  await cache.addAll(RELEASE.files.map((file) => new Request(file, { cache: isHashed(file) ? "default" : "reload" })));
  await worker.skipWaiting();
}

/** The previous version stays, because an open tab may yet load its checker or its graphs. */
async function activate(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
  await worker.clients.claim();
}

async function respond(request: Request, file: string): Promise<Response> {
  if (isHashed(file)) return (await caches.match(file, { ignoreVary: true })) ?? fetch(request);
  const cached = await caches.match(file, { cacheName, ignoreVary: true });
  if (!cached) return fetch(request);
  const isHostTrusted = performance.now() - hostFailedAt > RESPITE_MILLISECONDS;
  const fresh = isHostTrusted ? await askHost(request) : undefined;
  // A browser refuses to open a page from a response that was once redirected, but takes a copy of it.
  return fresh ?? new Response(cached.body, cached);
}

/** Gives nothing unless the whole of a good answer comes in time. */
async function askHost(request: Request): Promise<Response | undefined> {
  const impatience = new AbortController();
  const timer = setTimeout(() => impatience.abort(), PATIENCE_MILLISECONDS);
  try {
    const response = await fetch(request, { cache: "no-cache", signal: impatience.signal });
    await response.clone().arrayBuffer();
    if (response.status < 500 && response.status !== 429) return response;
  } catch {
    // No network, or no answer in time.
  } finally {
    clearTimeout(timer);
  }
  hostFailedAt = performance.now();
  return undefined;
}

export {};
