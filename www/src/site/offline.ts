// Starts the service worker, which keeps a copy of the site.

/** Called once the page has what it needs, so that the copy takes nothing from the first result. */
export function keepForOfflineUse(): void {
  if (!("serviceWorker" in navigator)) return;
  // A browser may refuse, as in a private window. The site then works as long as its host does.
  const register = () => void navigator.serviceWorker.register("service-worker.js").catch(() => undefined);
  setTimeout(register, 1500);
}
