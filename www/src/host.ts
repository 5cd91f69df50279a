// What the Yew app imports. `web/page/src/host.rs` is the other half.

export { Editor } from "./editor";
export { Channel } from "./workers/channel";
export { Checker } from "./workers/checker";
export { layOutGraph } from "./workers/layout";
export { saveRecording, saveSvg } from "./save";

export interface Shell {
  embedded: boolean;
  readonly: boolean;
  siteUrl: string;
  site?: import("./site/site").Site;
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

export function delay(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
