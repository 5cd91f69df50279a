// What an embed shows now, which its "Open in passlens" link holds.

/** Bubbles from an embed whenever what it shows has changed. */
export const LINK_CHANGED = "pass-lens-changed";

/** The fragment of that link, with its `#`. */
export function shownLink(embed: Element): string | undefined {
  return embed.shadowRoot?.querySelector<HTMLAnchorElement>(".app > .status a[href]")?.hash;
}

export function announceLinkChanges(tree: ShadowRoot): void {
  const announce = () => tree.host.dispatchEvent(new Event(LINK_CHANGED, { bubbles: true }));
  new MutationObserver(announce).observe(tree, { subtree: true, attributeFilter: ["href"] });
}
