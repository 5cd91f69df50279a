// Underlines what the diagnostics point at. It is loaded with the first of them.
import { setDiagnostics } from "@codemirror/lint";
import type { EditorState, TransactionSpec } from "@codemirror/state";
import { positionOf } from "./positions";

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  line: number;
  column: number;
  length: number;
  message: string;
}

export type Refusal = [line: number, reason: string];

export function underline(state: EditorState, diagnostics: Diagnostic[], refusals: Refusal[]): TransactionSpec {
  const placed = diagnostics.filter(({ line }) => line <= state.doc.lines);
  const marks = placed.map(({ line, column, length, severity, message }) => {
    const from = positionOf(state.doc, line, column);
    const to = positionOf(state.doc, line, Math.max(column, 1) + Math.max(length, 1));
    return { from, to, message, severity: severity === "error" ? severity : ("warning" as const) };
  });
  const notes = refusals.filter(([line]) => line <= state.doc.lines).map(([line, message]) => {
    const { from, to, text } = state.doc.line(line);
    return { from: from + text.length - text.trimStart().length, to, message, severity: "info" as const };
  });
  return setDiagnostics(state, [...marks, ...notes]);
}
