// Holds the heading that the address names in place while the figures around it load and grow.

let release: (() => void) | undefined;

/** Lets go as soon as anything else scrolls the page. */
export function holdAnchor(content: Element): void {
  release?.();
  const heading = document.getElementById(location.hash.slice(1));
  if (!heading) return;
  const page = document.documentElement;
  let heldAt: number | undefined;
  const releaseIfScrolled = () => {
    // A page that shrinks pulls the window up with it.
    const expected = Math.min(heldAt ?? scrollY, page.scrollHeight - page.clientHeight);
    const isScrolled = Math.abs(scrollY - expected) > 1;
    if (isScrolled) release?.();
    return isScrolled;
  };
  const sizes = new ResizeObserver(() => {
    if (releaseIfScrolled()) return;
    heading.scrollIntoView();
    heldAt = scrollY;
  });
  release = () => {
    sizes.disconnect();
    removeEventListener("scroll", releaseIfScrolled);
    page.style.overflowAnchor = "";
  };
  // The browser's own corrections would look like the reader's scrolling.
  page.style.overflowAnchor = "none";
  sizes.observe(content);
  addEventListener("scroll", releaseIfScrolled);
}
