// Reads a block of code as documentation tools write it.

/** Set on the element that `fences.js` puts around a block, whose first line then holds the attributes. */
export const FENCED = "data-fenced";
/** Those of the wrapper that the element has replaced. */
export const WRAPPER_CLASSES = "data-wrapper";
export const FENCE_MARK = /^\s*(;|\/\/)\s*pass-lens(?=\s|$)(.*)\n?/;

/** Without the buttons and line numbers that stand beside the code. */
export function codeIn(block: Element): string {
  const code = block.querySelector("code") ?? block.querySelector("pre") ?? block;
  const copy = document.createElement("div");
  copy.append(...[...code.childNodes].map((child) => child.cloneNode(true)));
  for (const extra of copy.querySelectorAll("button, .linenos")) extra.remove();
  return copy.textContent.replace(/^\s*\n/, "").trimEnd();
}

/** The names of languages among the classes that those tools give a block, or what they put around it. */
export function languagesAround(embed: Element): string[] {
  const marked = [...embed.querySelectorAll("pre, code, div"), embed.closest("[class*='highlight-'], [class*='language-']")];
  const classes = [embed.getAttribute(WRAPPER_CLASSES), ...marked.map((element) => element?.className)];
  return classes.flatMap((names) => /(?:^|\s)(?:language|highlight)-(\S+)/.exec(names ?? "")?.[1] ?? []);
}
