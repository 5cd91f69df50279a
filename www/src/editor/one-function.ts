// Hides all but the chosen function. Hidden text is never selected or changed: whatever must reach it shows it first.
import { EditorSelection, EditorState, type Extension, StateEffect, StateField, type Transaction } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import { isUndoOrRedo } from "./edits";

interface Span {
  from: number;
  to: number;
}

export const setFunction = StateEffect.define<Span | null>();
export const setHiding = StateEffect.define<boolean>();

/** It follows the edits, because the compiler says where the function is only later, and only if the input has no error. */
export const chosenFunction = StateField.define<Span | null>({
  create: () => null,
  update(span, { effects, changes, docChanged, newDoc }) {
    const set = effects.find((effect) => effect.is(setFunction));
    if (set) return set.value;
    if (!span || !docChanged) return span;
    return { from: newDoc.lineAt(changes.mapPos(span.from, -1)).from, to: newDoc.lineAt(changes.mapPos(span.to, 1)).to };
  },
});

export const hiding = StateField.define<boolean>({
  create: () => false,
  update(isHiding, transaction) {
    const set = transaction.effects.find((effect) => effect.is(setHiding));
    return set ? set.value : isHiding && !reachesHiddenText(transaction);
  },
});

/** All that is shown, or null if nothing is hidden. */
export function shownSpan(state: EditorState): Span | null {
  return state.field(hiding) ? state.field(chosenFunction) : null;
}

function changesHiddenText({ startState, changes }: Transaction): boolean {
  const span = shownSpan(startState);
  let isOutside = false;
  if (span) changes.iterChangedRanges((from, to) => (isOutside ||= from < span.from || to > span.to));
  return isOutside;
}

export function reachesHiddenText(transaction: Transaction): boolean {
  const { startState, changes, newSelection } = transaction;
  const span = shownSpan(startState);
  if (!span) return false;
  const isElsewhere = newSelection.main.from < changes.mapPos(span.from, -1) || newSelection.main.to > changes.mapPos(span.to, 1);
  const isSought = transaction.isUserEvent("select.search") || isUndoOrRedo(transaction);
  return changesHiddenText(transaction) || (isElsewhere && isSought);
}

const keepInside = EditorState.transactionFilter.of((transaction) => {
  // Backspace at the top, or Delete at the bottom.
  if (transaction.isUserEvent("delete") && changesHiddenText(transaction) && !transaction.isUserEvent("delete.line")) return [];
  if (transaction.docChanged) return transaction;
  const span = shownSpan(transaction.state);
  const { anchor, head, from, to } = transaction.newSelection.main;
  if (!span || (from >= span.from && to <= span.to)) return transaction;
  const clamp = (position: number) => Math.min(Math.max(position, span.from), span.to);
  return [transaction, { selection: EditorSelection.single(clamp(anchor), clamp(head)) }];
});

class HiddenLines extends WidgetType {
  constructor(private readonly count: number) {
    super();
  }

  override eq(other: HiddenLines): boolean {
    return other.count === this.count;
  }

  toDOM(): HTMLElement {
    const element = document.createElement("div");
    element.className = "cm-hiddenLines";
    element.dataset.note = `⋯ ${this.count.toLocaleString("en")} ${this.count === 1 ? "line" : "lines"} hidden`;
    return element;
  }
}

function hiddenRanges(state: EditorState): DecorationSet {
  const { doc } = state;
  const span = shownSpan(state);
  if (!span) return Decoration.none;
  const hide = (from: number, to: number) => {
    const widget = new HiddenLines(doc.lineAt(to).number - doc.lineAt(from).number + 1);
    return Decoration.replace({ block: true, widget }).range(from, to);
  };
  const above = span.from > 1 ? [hide(0, span.from - 1)] : [];
  const below = span.to + 1 < doc.length ? [hide(span.to + 1, doc.length)] : [];
  return Decoration.set([...above, ...below]);
}

const theme = EditorView.theme({
  ".cm-hiddenLines": { paddingLeft: "6px", background: "var(--chrome)", color: "var(--muted)", fontFamily: "var(--sans)" },
  ".cm-hiddenLines::before": { content: "attr(data-note)" },
});

export const oneFunction: Extension = [
  chosenFunction,
  hiding,
  keepInside,
  EditorView.decorations.compute([chosenFunction, hiding], hiddenRanges),
  theme,
];
