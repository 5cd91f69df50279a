// The app colours the editor's lines, so that they look as they do in the other panes.
import { type Extension, RangeSetBuilder } from "@codemirror/state";
import { Decoration, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import { forEachSpan, type Spans } from "../code/spans";

/** A longer line is mostly a table, and a screen of those has thousands of words. Only its opening is coloured. */
const LONG_LINE = 600;
const OPENING = 120;

const marks: Record<string, Decoration> = {};

export function colours(highlight: (line: string) => Spans): Extension {
  /** Those of the lines that were last drawn, by their text. */
  let known = new Map<string, Spans>();
  const decorate = ({ state: { doc }, visibleRanges }: EditorView) => {
    const decorations = new RangeSetBuilder<Decoration>();
    const drawn = new Map<string, Spans>();
    let number = 1;
    for (const visible of visibleRanges) {
      const last = doc.lineAt(visible.to).number;
      // A long line may be in several ranges.
      for (number = Math.max(number, doc.lineAt(visible.from).number); number <= last; number++) {
        const line = doc.line(number);
        const text = line.length > LONG_LINE ? line.text.slice(0, OPENING) : line.text;
        const spans = known.get(text) ?? highlight(text);
        drawn.set(text, spans);
        forEachSpan(spans, (from, to, role) => {
          decorations.add(line.from + from, line.from + to, (marks[role] ??= Decoration.mark({ class: role })));
        });
      }
    }
    known = drawn;
    return decorations.finish();
  };
  const plugin = (view: EditorView) => ({
    decorations: decorate(view),
    update(update: ViewUpdate) {
      if (update.docChanged || update.viewportChanged) this.decorations = decorate(update.view);
    },
  });
  return ViewPlugin.define(plugin, { decorations: ({ decorations }) => decorations });
}
