// Watches the preview in the Embed dialog. `web/page/src/toolbar/embed.rs` is the other half.
import { LINK_CHANGED, shownLink } from "./shown-link";

/** Tells of what the user does in the embed under `parent`, and of its iframe's height. Gives the function that stops it. */
export function watchPreview(parent: Element, onLink: (fragment: string) => void, onHeight: (pixels: number) => void): () => void {
  const watching = new AbortController();
  const { signal } = watching;

  // An embed keeps its keys to itself, but Escape closes the dialog from anywhere in it.
  const passOnEscape = (event: Event) => {
    const { key, defaultPrevented } = event as KeyboardEvent;
    if (key === "Escape" && !defaultPrevented) parent.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  };
  const follow = (embed: Element) => {
    const report = () => {
      const link = shownLink(embed);
      if (link) onLink(link);
    };
    embed.addEventListener(LINK_CHANGED, report, { signal });
    embed.addEventListener("focusin", () => embed.shadowRoot?.addEventListener("keydown", passOnEscape, { signal }), { signal });
  };
  const fit = (frame: HTMLIFrameElement, embed: Element) => {
    // An observer is told of sizes in step with its own window.
    const sizes = new (frame.contentWindow as typeof window).ResizeObserver(() => {
      if (!embed.shadowRoot) return;
      const height = Math.ceil(embed.getBoundingClientRect().height);
      frame.height = `${height}`;
      onHeight(height);
    });
    sizes.observe(embed);
    signal.addEventListener("abort", () => sizes.disconnect());
  };

  const element = parent.querySelector("pass-lens");
  if (element) follow(element);
  const frame = parent.querySelector("iframe");
  const followFramed = () => {
    const embed = frame?.contentDocument?.querySelector("pass-lens");
    if (!frame || !embed) return;
    follow(embed);
    fit(frame, embed);
  };
  frame?.addEventListener("load", followFramed, { signal });
  return () => watching.abort();
}
