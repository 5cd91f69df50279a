// Tells an edit of a text from its replacement by another, which the site keeps as another document.
import { invertedEffects, isolateHistory } from "@codemirror/commands";
import { EditorState, type Extension, StateEffect, type Transaction } from "@codemirror/state";
import { shownSpan } from "./one-function";
import { type Splice, spliceOf, type Writing } from "./writing";

export interface Edit {
  /** The whole of it, after the edit. */
  text: Writing;
  splice: Splice;
  /** Most of the earlier text went at a stroke, or such an edit was undone or redone. */
  replaces: boolean;
  /** It is an undo, or deletes a little. */
  erases: boolean;
  isUndoOrRedo: boolean;
}

const replacement = StateEffect.define();

export const replacements: Extension = [
  EditorState.transactionExtender.of((transaction) =>
    removesMostAtAStroke(transaction) ? { effects: replacement.of(null), annotations: isolateHistory.of("before") } : null,
  ),
  invertedEffects.of((transaction) => (isReplacement(transaction) ? [replacement.of(null)] : [])),
];

export function describeEdit(transaction: Transaction): Edit {
  const replaces = isReplacement(transaction);
  const erases = transaction.isUserEvent("undo") || (transaction.isUserEvent("delete") && !replaces);
  return { text: transaction.newDoc, splice: spliceOf(transaction), replaces, erases, isUndoOrRedo: isUndoOrRedo(transaction) };
}

export function isUndoOrRedo(transaction: Transaction): boolean {
  return transaction.isUserEvent("undo") || transaction.isUserEvent("redo");
}

function isReplacement(transaction: Transaction): boolean {
  return transaction.effects.some((effect) => effect.is(replacement));
}

function removesMostAtAStroke(transaction: Transaction): boolean {
  const { changes, startState } = transaction;
  if (isUndoOrRedo(transaction) || startState.selection.main.empty) return false;
  let removed = 0;
  changes.iterChangedRanges((from, to) => (removed += to - from));
  const { from, to } = shownSpan(startState) ?? { from: 0, to: startState.doc.length };
  return removed > (to - from) / 2;
}
