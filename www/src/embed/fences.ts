// `fences.js`, for documentation tools: a block of code whose first line is `; pass-lens KEY=VALUE…` becomes an embed.
// That line is a comment, so the block is still valid IR wherever the script does not run.
import "./pass-lens";

const MARK = /^\s*;\s*pass-lens(?=\s)(.*)\n/;

for (const block of document.querySelectorAll("pre:not(pass-lens pre)")) {
  const text = (block.querySelector("code") ?? block).textContent;
  const [mark, attributes = ""] = MARK.exec(text) ?? [];
  if (mark === undefined) continue;
  const embed = document.createElement("pass-lens");
  for (const [, name = "", value = ""] of attributes.matchAll(/([a-z][a-z-]*)(?:=(\S*))?/g)) embed.setAttribute(name, value);
  embed.setAttribute("ir", text.slice(mark.length).trimEnd());
  block.replaceWith(embed);
  embed.append(block);
}
