// CodeMirror, as the Yew app uses it. The app colours the lines, so that they look as they do in the other panes.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, type Extension, type Range, StateEffect, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, placeholder, ViewPlugin, type ViewUpdate } from "@codemirror/view";

type Highlight = (line: string) => [from: number, to: number, className: string][];
type EditorEvent =
  | { changed: string }
  | { hovered: number | null }
  | { picked: number }
  | { pastedLine: string }
  | { pastedFile: File };

interface Diagnostic {
  severity: "error" | "warning" | "note";
  line: number;
  column: number;
  length: number;
  message: string;
}

/** Longer text is passed on only once typing pauses, because copying it takes longer than a keystroke. */
const LARGE_TEXT = 200_000;
const PAUSE_MILLISECONDS = 300;
/** A pasted log longer than this is opened like a dropped file. */
const LARGE_LOG = 2 << 20;
const MAX_COLOURED_COLUMNS = 1000;

const fromApp = Annotation.define<true>();
const setLit = StateEffect.define<number[]>();
const litLine = Decoration.line({ class: "lit" });

const litLines = StateField.define({
  create: () => Decoration.none,
  update(lit, transaction) {
    const starts = transaction.effects.find((effect) => effect.is(setLit))?.value;
    return starts ? Decoration.set(starts.map((start) => litLine.range(start)), true) : lit.map(transaction.changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  readonly #view: EditorView;
  #pause?: ReturnType<typeof setTimeout>;
  #hovered: number | null = null;

  constructor(
    parent: Element,
    readonly: boolean,
    highlight: Highlight,
    private readonly emit: (event: EditorEvent) => boolean,
  ) {
    const extensions = [
      lineNumbers(),
      history(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      placeholder("Type or paste LLVM IR, or drop a file."),
      colours(highlight),
      litLines,
      EditorState.readOnly.of(readonly),
      EditorView.contentAttributes.of({ "aria-label": "Input IR", tabindex: "0" }),
      EditorView.updateListener.of((update) => this.#updated(update)),
      EditorView.domEventHandlers({
        mousemove: (event, view) => this.#hover(view.lineBlockAtHeight(event.clientY - view.documentTop).from),
        mouseleave: () => this.#hover(null),
        paste: (event) => !readonly && this.#pasted(event.clipboardData?.getData("text/plain") ?? ""),
        // A dropped file replaces the input, which the app sees to.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
      }),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  setText(text: string): void {
    clearTimeout(this.#pause);
    const changes = { from: 0, to: this.#view.state.doc.length, insert: text };
    const isFirst = changes.to === 0;
    const annotations = [fromApp.of(true), Transaction.addToHistory.of(!isFirst)];
    this.#view.dispatch({ changes, selection: { anchor: 0 }, annotations });
    this.#view.scrollDOM.scrollTo(0, 0);
  }

  setDiagnostics(diagnostics: Diagnostic[]): void {
    const { state } = this.#view;
    const placed = diagnostics.filter(({ line, severity }) => this.#has(line) && severity !== "note");
    const marks = placed.map(({ line, column, length, severity, message }) => {
      const from = this.#position(line, column);
      const to = Math.min(from + Math.max(length, 1), state.doc.line(line).to);
      return { from, to, message, severity: severity === "error" ? severity : ("warning" as const) };
    });
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  light(lines: Uint32Array, scroll: boolean): void {
    const starts = [...lines].filter((line) => this.#has(line)).map((line) => this.#position(line, 1));
    this.#view.dispatch({ effects: setLit.of(starts) });
    // CodeMirror's own way to scroll would move the page around an embed too.
    const { scrollDOM } = this.#view;
    const tops = scroll ? starts.map((start) => this.#view.lineBlockAt(start).top) : [];
    const isInSight = (top: number) => top >= scrollDOM.scrollTop && top < scrollDOM.scrollTop + scrollDOM.clientHeight;
    if (tops[0] !== undefined && !this.#view.hasFocus && !tops.some(isInSight)) {
      scrollDOM.scrollTop = tops[0] - scrollDOM.clientHeight / 3;
    }
  }

  goTo(line: number, column: number): void {
    if (!this.#has(line)) return;
    this.#view.dispatch({ selection: { anchor: this.#position(line, column) }, scrollIntoView: true });
    this.#view.focus();
  }

  destroy(): void {
    clearTimeout(this.#pause);
    this.#view.destroy();
  }

  #has(line: number): boolean {
    return line >= 1 && line <= this.#view.state.doc.lines;
  }

  #position(line: number, column: number): number {
    const { from, to } = this.#view.state.doc.line(line);
    return Math.min(from + Math.max(column, 1) - 1, to);
  }

  #updated({ docChanged, transactions, state }: ViewUpdate): void {
    if (transactions.some((transaction) => transaction.annotation(fromApp))) return;
    if (docChanged) {
      const report = () => this.emit({ changed: state.doc.toString() });
      clearTimeout(this.#pause);
      if (state.doc.length > LARGE_TEXT) this.#pause = setTimeout(report, PAUSE_MILLISECONDS);
      else queueMicrotask(report);
    } else if (transactions.some((transaction) => transaction.isUserEvent("select"))) {
      queueMicrotask(() => this.emit({ picked: state.doc.lineAt(state.selection.main.head).number }));
    }
  }

  #hover(position: number | null): false {
    const line = position === null ? null : this.#view.state.doc.lineAt(position).number;
    if (line !== this.#hovered) this.emit({ hovered: (this.#hovered = line) });
    return false;
  }

  #pasted(text: string): boolean {
    if (text.length > LARGE_LOG && text.includes("*** IR Dump ")) {
      return this.emit({ pastedFile: new File([text], "The pasted log") });
    }
    return /^\s*[<(]?https?:\/\/\S+\s*$/.test(text) && this.emit({ pastedLine: text.trim() });
  }
}

function colours(highlight: Highlight): Extension {
  const decorate = ({ state, viewport }: EditorView) => {
    const marks: Range<Decoration>[] = [];
    for (let number = state.doc.lineAt(viewport.from).number; number <= state.doc.lineAt(viewport.to).number; number++) {
      const line = state.doc.line(number);
      for (const [from, to, className] of highlight(line.text.slice(0, MAX_COLOURED_COLUMNS))) {
        marks.push(Decoration.mark({ class: className }).range(line.from + from, line.from + to));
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
