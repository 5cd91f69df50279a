// Starts the site.
import { ready } from "../page";
import { Site } from "./site";

const root = document.getElementById("root") as HTMLElement;

ready.then(
  () => {
    void new Site(root).start();
    // Keeping a copy for offline use can wait until the first result is on the screen.
    if (isSecureContext) setTimeout(() => void navigator.serviceWorker.register("service-worker.js"), 1500);
  },
  (error: unknown) => root.querySelector("p")?.replaceChildren(`passlens could not be loaded: ${String(error)}`),
);
