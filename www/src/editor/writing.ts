// A text as it was given, or as the editor holds it. Making one string of a large one takes longer than a keystroke.
import type { Text, Transaction } from "@codemirror/state";

export type Writing = string | Text;

/** Puts `text` in the place of `from..to`, in a text of `length` UTF-16 units. As `Splice` in `compiler/protocol`. */
export interface Splice {
  from: number;
  to: number;
  text: string;
  length: number;
}

/** It covers whole lines, so it cuts no name and no character in two. */
export function spliceOf({ changes, startState: { doc }, newDoc }: Transaction): Splice {
  let first = doc.length;
  let last = 0;
  changes.iterChangedRanges((from, to) => {
    first = Math.min(first, from);
    last = to;
  });
  const { from } = doc.lineAt(first);
  const { to } = doc.lineAt(last);
  return { from, to, text: newDoc.sliceString(from, to + newDoc.length - doc.length), length: doc.length };
}

export function isSameWriting(one: Writing, other: Writing | Blob): boolean {
  if (other instanceof Blob || one.length !== other.length) return false;
  if (typeof one === "string" || typeof other === "string") return one.toString() === other.toString();
  return one.eq(other);
}

/** The first match of a pattern that spans no lines. */
export function findIn(text: Writing, pattern: RegExp): RegExpExecArray | undefined {
  for (const part of typeof text === "string" ? [text] : text.iterLines()) {
    const found = pattern.exec(part);
    if (found) return found;
  }
  return undefined;
}
