// Keeps the site for use offline.
//
// A file under assets/ has a hash of its content in its name, so a copy from any version is the right one. The few files
// without one name the hashed files of their own version, and come from the network whenever there is one.

/** The build puts this in front of the script. */
declare const RELEASE: { version: string; files: string[] };

interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const worker = self as unknown as {
  registration: { scope: string };
  clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate" | "fetch", listener: (event: WorkerEvent) => void): void;
};
const prefix = `passlens ${worker.registration.scope} `;
const cacheName = prefix + RELEASE.version;
const isHashed = (file: string) => file.startsWith("assets/");

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const { scope } = worker.registration;
  const url = event.request.url.replace(/[?#].*/s, "");
  const file = url.slice(scope.length) || "index.html";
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
  return fetch(request, { cache: "no-cache" }).catch(
    async () => (await caches.match(file, { cacheName, ignoreVary: true })) ?? Response.error(),
  );
}

export {};
