// `tour.js`: the tour's figures, its anchors, and a copy of the site for a visitor who starts here.
import "../embed/pass-lens";
import { holdAnchor } from "./anchor";
import { keepForOfflineUse } from "./offline";

const content = document.querySelector("main") as HTMLElement;
const [arrival] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];

// Back returns to where the reader was, which the browser knows.
if (arrival?.type !== "back_forward") holdAnchor(content);
addEventListener("hashchange", () => holdAnchor(content));

// Some figure is always near, so this downloads nothing that the page does not need.
void import("../embed/mount").then(({ ready }) => ready).then(keepForOfflineUse);
