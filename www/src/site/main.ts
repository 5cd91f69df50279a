// Starts the site.
import { ready } from "../page";
import { keepForOfflineUse } from "./offline";
import { Site } from "./site";

const root = document.getElementById("root") as HTMLElement;

ready.then(
  () => {
    void new Site(root).start();
    keepForOfflineUse();
  },
  (error: unknown) => root.querySelector("p")?.replaceChildren(`passlens could not be loaded: ${String(error)}`),
);
