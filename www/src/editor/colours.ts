// The app colours the editor's lines, so that they look as they do in the other panes.
import type { Extension, Range } from "@codemirror/state";
import { Decoration, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

export type Highlight = (line: string) => [from: number, to: number, className: string][];

const MAX_COLOURED_COLUMNS = 1000;

export function colours(highlight: Highlight): Extension {
  const decorate = ({ state: { doc }, visibleRanges }: EditorView) => {
    const marks: Range<Decoration>[] = [];
    let number = 1;
    for (const visible of visibleRanges) {
      // A long line may be in several ranges.
      for (number = Math.max(number, doc.lineAt(visible.from).number); number <= doc.lineAt(visible.to).number; number++) {
        const line = doc.line(number);
        for (const [from, to, className] of highlight(line.text.slice(0, MAX_COLOURED_COLUMNS))) {
          marks.push(Decoration.mark({ class: className }).range(line.from + from, line.from + to));
        }
      }
    }
    return Decoration.set(marks);
  };
  const plugin = (view: EditorView) => ({
    decorations: decorate(view),
    update(update: ViewUpdate) {
      if (update.docChanged || update.viewportChanged) this.decorations = decorate(update.view);
    },
  });
  return ViewPlugin.define(plugin, { decorations: ({ decorations }) => decorations });
}
