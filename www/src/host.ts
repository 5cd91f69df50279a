// What the Yew app imports. `web/page/src/host.rs` is the other half.

export { addRemark, light, makeRow, tint } from "./code/rows";
export { copyIfAllSelected, selectAll } from "./code/selection";
export { Viewport } from "./code/viewport";
export { Editor } from "./editor";
export { Channel } from "./workers/channel";
export { Checker } from "./workers/checker";
export { layOutGraph } from "./workers/layout";

export interface Shell {
  embedded: boolean;
  readonly: boolean;
  siteUrl: string;
  site?: import("./site/site").Site;
}

export async function saveSvg(pane: Element, name: string, width: number, height: number): Promise<void> {
  (await import("./save")).saveSvg(pane, name, width, height);
}

export async function saveRecording(recording: import("./save").Recording, link: string): Promise<void> {
  (await import("./save")).saveRecording(recording, link);
}

/** Tells whether the browser allowed it. */
export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** Shows embedding markup as a host page would. Scripts in it do not run, so the element is defined here. */
export function showSnippet(parent: Element, html: string): void {
  parent.innerHTML = html;
  void import("./embed/pass-lens");
}

/** Gives the function that stops it. */
export function observeSize(element: Element, onResize: () => void): () => void {
  const observer = new ResizeObserver(() => onResize());
  observer.observe(element);
  return () => observer.disconnect();
}

/** Gives the function that stops it. */
export function observeSight(element: Element, onSight: () => void): () => void {
  const observer = new IntersectionObserver((entries) => {
    if (entries.some(({ isIntersecting }) => isIntersecting)) onSight();
  });
  observer.observe(element);
  return () => observer.disconnect();
}

export function delay(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
