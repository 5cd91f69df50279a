// The coloured words of a line. `web/page/src/code/highlight.rs` is the other half.

/** In the order of `Role` there. */
const CLASSES = ["", "word", "opcode", "value", "global", "label", "type", "number", "string", "comment"];

/** Four numbers for each word: where it starts and ends in UTF-16 units, its role, and 1 if it changed. */
export type Spans = Uint32Array;

export function forEachSpan(spans: Spans, visit: (from: number, to: number, className: string, isMarked: boolean) => void): void {
  for (let at = 0; at < spans.length; at += 4) {
    visit(spans[at] ?? 0, spans[at + 1] ?? 0, CLASSES[spans[at + 2] ?? 0] ?? "", spans[at + 3] === 1);
  }
}
