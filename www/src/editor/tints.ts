// Gives lines of source the colours that their code has in the other panes.
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { tintOf } from "../code/rows";

/** Lines, counted from 1. */
export const setTints = StateEffect.define<number[]>();

export const tints = StateField.define({
  create: () => Decoration.none,
  update(tinted, { effects, changes, newDoc }) {
    const lines = effects.find((effect) => effect.is(setTints))?.value;
    const tint = (line: number) => Decoration.line({ attributes: { "data-tint": tintOf(line) } }).range(newDoc.line(line).from);
    return lines ? Decoration.set(lines.map(tint), true) : tinted.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
