// The elements of a listing. `web/page/src/code/rows.rs` says which are needed.
import { forEachSpan, type Spans } from "./spans";

export function makeRow(className: string, text: string, spans: Spans): HTMLElement {
  const row = document.createElement("div");
  row.className = className;
  let position = 0;
  forEachSpan(spans, (from, to, role, isMarked) => {
    const word = document.createElement(isMarked ? "mark" : "span");
    word.className = role;
    // A single space goes with the next word, which halves the nodes to lay out. A mark would colour it.
    const start = !isMarked && from === position + 1 && text[position] === " " ? position : from;
    word.textContent = text.slice(start, to);
    if (start > position) row.append(text.slice(position, start));
    row.append(word);
    position = to;
  });
  if (position < text.length) row.append(text.slice(position));
  return row;
}

/** It sticks to the pane's right edge, so that a long line cannot push it out of sight. */
export function addRemark(row: Element, note: string, isAlarming: boolean): void {
  const remark = document.createElement("span");
  remark.className = isAlarming ? "remark bad" : "remark";
  remark.textContent = note;
  row.append(remark, "\n");
}

/** Lights what the selector finds under `root`, which may be nothing, and puts out the rest. */
export function light(root: Element, selector: string): void {
  const wanted = new Set(selector ? root.querySelectorAll(selector) : []);
  for (const element of [...root.querySelectorAll(".lit"), ...wanted]) element.classList.toggle("lit", wanted.has(element));
}

/** As many as the style sheet has. */
const TINTS = 11;

/** The colour of a line of source, and of what it became. */
export function tintOf(line: number): string {
  return `${line % TINTS}`;
}

/** Line 0 stands for none. */
export function tint(row: Element, line: number): void {
  if (line === 0) row.removeAttribute("data-tint");
  else row.setAttribute("data-tint", tintOf(line));
}
