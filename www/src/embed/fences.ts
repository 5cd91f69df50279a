// `fences.js`, for documentation tools: a block of code whose first line is `; pass-lens KEY=VALUE…` becomes an embed.
// That line is a comment, so the block is still valid IR wherever the script does not run. Source has `//`.
import { codeIn, FENCE_MARK, FENCED, WRAPPER_CLASSES } from "./code-block";
import "./pass-lens";

function isFence(block: Element): boolean {
  // The first test spares most blocks from being copied.
  return block.textContent.includes("pass-lens") && FENCE_MARK.test(codeIn(block));
}

function embedFences(within: Element): void {
  const blocks = within.matches("pre") ? [within] : within.querySelectorAll("pre");
  for (const block of blocks) {
    if (block.closest("pass-lens") || !isFence(block)) continue;
    // Pygments's wrappers have a background and line numbers of their own.
    const whole = block.closest(".highlighttable") ?? block.closest("div.highlight:not([id]):has(> pre:only-child)") ?? block;
    const embed = document.createElement("pass-lens");
    embed.toggleAttribute(FENCED, true);
    embed.setAttribute(WRAPPER_CLASSES, whole.className);
    whole.replaceWith(embed);
    embed.append(block);
  }
}

embedFences(document.documentElement);

// Some themes follow a link by swapping the page's content, without loading a page.
const arrivals = new MutationObserver((changes) => {
  for (const node of changes.flatMap((change) => [...change.addedNodes])) {
    if (node instanceof Element && node.isConnected) embedFences(node);
  }
});
arrivals.observe(document.documentElement, { childList: true, subtree: true });
