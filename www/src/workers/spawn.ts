/** Starts a worker. A script from another origin cannot be one, but a `blob:` worker can import it. */
export function spawn(url: string): Worker {
  if (new URL(url).origin === location.origin) return new Worker(url, { type: "module" });
  const loader = new Blob([`import ${JSON.stringify(url)};`], { type: "text/javascript" });
  return new Worker(URL.createObjectURL(loader), { type: "module" });
}
