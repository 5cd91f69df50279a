// Edits that the compiler proposes. They only add text, and only to lines that still read as the compiler saw them.
import { isolateHistory } from "@codemirror/commands";
import type { EditorState, TransactionSpec } from "@codemirror/state";

/** As `Insertion` in `compiler/protocol`. */
export interface Insertion {
  line: number;
  before: string;
  text: string;
  after: string;
}

/** One step of the undo history, or nothing if any line has changed. */
export function inserting({ doc, readOnly }: EditorState, insertions: Insertion[]): TransactionSpec | undefined {
  const fits = ({ line, before, after }: Insertion) => line >= 1 && line <= doc.lines && doc.line(line).text === before + after;
  if (readOnly || !insertions.every(fits)) return undefined;
  const changes = insertions.map(({ line, before, text }) => ({ from: doc.line(line).from + before.length, insert: text }));
  return { changes, userEvent: "input", annotations: isolateHistory.of("full") };
}
