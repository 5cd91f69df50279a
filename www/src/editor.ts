// CodeMirror, as the Yew app uses it.
import { defaultKeymap, history, historyKeymap, redoDepth, undoDepth } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import type { Extension, TransactionSpec } from "@codemirror/state";
import { BlockType, Decoration, EditorView, keymap, lineNumbers, placeholder, type ViewUpdate } from "@codemirror/view";
import { colours, type Highlight } from "./editor/colours";
import { describeEdit, type Edit, replacements } from "./editor/edits";
import { hiding, oneFunction, reachesHiddenText, setFunction, setHiding, shownSpan } from "./editor/one-function";
import type { Shell } from "./host";

type EditorEvent =
  | { changed: string }
  | { hovered: number | null }
  | { picked: number }
  | { pastedLine: string }
  | { pastedFile: File }
  | "revealed";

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
const MAX_LEFT_STATES = 10;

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

/** It lives as long as the app, so that the undo history outlasts the pane that shows it. */
export class Editor {
  #state: EditorState;
  #view?: EditorView;
  /** The texts that were left, with their undo histories. The latest is first. */
  #leftStates: EditorState[] = [];
  #textSerial?: number;
  #isEdited = false;
  #heldBack?: Omit<Edit, "text">;
  #pause?: ReturnType<typeof setTimeout>;
  #hovered: number | null = null;
  #isPressed = false;
  #followed: number[] = [];
  #stopObserving?: () => void;
  readonly #extensions: Extension;

  constructor(
    private readonly shell: Shell,
    highlight: Highlight,
    private readonly emit: (event: EditorEvent) => boolean,
  ) {
    this.#extensions = [
      lineNumbers(),
      history(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      placeholder("Type or paste LLVM IR, or drop a file."),
      colours(highlight),
      litLines,
      replacements,
      oneFunction,
      EditorState.readOnly.of(shell.readonly),
      EditorView.contentAttributes.of({ "aria-label": "Input IR", tabindex: "0" }),
      EditorView.updateListener.of((update) => this.#updated(update)),
      EditorView.domEventHandlers({
        mousedown: () => this.#press(),
        mousemove: (event, view) => this.#hover(lineStartAt(view, event.clientY)),
        mouseleave: () => this.#hover(null),
        paste: (event) => !shell.readonly && this.#pasted(event.clipboardData?.getData("text/plain") ?? ""),
        // A dropped file replaces the input, which the app sees to.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
      }),
    ];
    this.#state = EditorState.create({ extensions: this.#extensions });
    shell.site?.connect(this);
  }

  mount(parent: Element): void {
    this.unmount();
    const view = new EditorView({ parent, state: this.#state });
    let wasVisible = false;
    // On a phone the pane is hidden while another tab is chosen, and cannot scroll then.
    const observer = new ResizeObserver(() => {
      const isVisible = view.dom.clientHeight > 0;
      if (isVisible && !wasVisible) this.#scrollToFollowed();
      wasVisible = isVisible;
    });
    observer.observe(view.dom);
    this.#stopObserving = () => observer.disconnect();
    this.#view = view;
  }

  /** With a parent, it does nothing if the editor has moved to another since. */
  unmount(parent?: Element): void {
    if (parent && this.#view?.dom.parentElement !== parent) return;
    this.flush();
    this.#stopObserving?.();
    this.#view?.destroy();
    this.#view = undefined;
  }

  /** Shows another text of the site's, with the undo history that it had when it was left. */
  open(text: string): void {
    const doc = this.#state.toText(text);
    const states = [this.#state, ...this.#leftStates];
    const resumed = states.find((state) => doc.length > 0 && state.doc.eq(doc));
    const effects = [setHiding.of(this.#state.field(hiding)), setFunction.of(null), setLit.of([])];
    this.#leftStates = states.filter((state) => state !== resumed && undoDepth(state) + redoDepth(state) > 0).slice(0, MAX_LEFT_STATES);
    this.#state = (resumed ?? EditorState.create({ doc, extensions: this.#extensions })).update({ effects }).state;
    this.#view?.setState(this.#state);
    this.#startAfresh();
  }

  /** Replaces an embed's text, unless it has been given the one with this serial number before. */
  replace(text: string, serial: number): void {
    if (serial === this.#textSerial) return;
    const changes = { from: 0, to: this.#state.doc.length, insert: text };
    // An embed has no documents, so Undo is the only way back.
    const annotations = [fromApp.of(true), Transaction.addToHistory.of(this.#textSerial !== undefined)];
    this.#textSerial = serial;
    this.#dispatch({ changes, selection: { anchor: 0 }, effects: setFunction.of(null), annotations });
    this.#startAfresh();
  }

  /** Passes on the edits that are waiting for a pause. */
  flush(): void {
    const edit = this.#heldBack;
    if (!edit) return;
    clearTimeout(this.#pause);
    this.#heldBack = undefined;
    const text = this.#state.doc.toString();
    this.shell.site?.edited({ ...edit, text });
    this.emit({ changed: text });
  }

  setDiagnostics(diagnostics: Diagnostic[]): void {
    const placed = diagnostics.filter(({ line, severity }) => this.#has(line) && severity !== "note");
    const marks = placed.map(({ line, column, length, severity, message }) => {
      const from = this.#position(line, column);
      const to = this.#position(line, Math.max(column, 1) + Math.max(length, 1));
      return { from, to, message, severity: severity === "error" ? severity : ("warning" as const) };
    });
    this.#dispatch(setDiagnostics(this.#state, marks));
  }

  /** Says where the chosen function is in the text that the app last got. */
  setFunction(firstLine: number, lastLine: number): void {
    // What is shown stays while the user types in it, even if that renames the function or adds another.
    const isBeingEdited = this.#isEdited && this.#view?.hasFocus && shownSpan(this.#state);
    if (this.#heldBack || isBeingEdited) return;
    const { doc } = this.#state;
    const isKnown = this.#has(firstLine) && this.#has(lastLine);
    this.#dispatch({ effects: setFunction.of(isKnown ? { from: doc.line(firstLine).from, to: doc.line(lastLine).to } : null) });
  }

  showOnlyFunction(only: boolean): void {
    this.#dispatch({ effects: setHiding.of(only) });
  }

  light(lines: Uint32Array): void {
    this.#dispatch({ effects: setLit.of(this.#starts([...lines])) });
  }

  follow(lines: Uint32Array): void {
    this.#followed = [...lines];
    this.#scrollToFollowed();
  }

  goTo(line: number, column: number): void {
    if (!this.#has(line)) return;
    const selection = { anchor: this.#position(line, column) };
    this.#dispatch({ selection, scrollIntoView: true, userEvent: "select.search", annotations: fromApp.of(true) });
    this.#view?.focus();
  }

  #startAfresh(): void {
    clearTimeout(this.#pause);
    this.#heldBack = undefined;
    this.#isEdited = false;
    this.#view?.scrollDOM.scrollTo(0, 0);
  }

  #dispatch(spec: TransactionSpec): void {
    if (this.#view) this.#view.dispatch(spec);
    else this.#state = this.#state.update(spec).state;
  }

  #scrollToFollowed(): void {
    // CodeMirror's own way to scroll would move the page around an embed too.
    this.#view?.requestMeasure({
      read: (view) => {
        const { scrollTop, clientHeight } = view.scrollDOM;
        const blocks = this.#starts(this.#followed).map((start) => view.lineBlockAt(start));
        const tops = blocks.filter(({ type }) => type !== BlockType.WidgetRange).map(({ top }) => top);
        const isInSight = (top: number) => top >= scrollTop && top < scrollTop + clientHeight;
        return tops[0] === undefined || view.hasFocus || tops.some(isInSight) ? undefined : tops[0] - clientHeight / 3;
      },
      write(top, view) {
        if (top !== undefined) queueMicrotask(() => (view.scrollDOM.scrollTop = top));
      },
    });
  }

  #has(line: number): boolean {
    return line >= 1 && line <= this.#state.doc.lines;
  }

  #starts(lines: number[]): number[] {
    return lines.filter((line) => this.#has(line)).map((line) => this.#state.doc.line(line).from);
  }

  /** The compiler's columns count Unicode scalar values, and CodeMirror counts UTF-16 units. */
  #position(line: number, column: number): number {
    const { from, text } = this.#state.doc.line(line);
    let units = 0;
    for (let passed = 1; passed < column && units < text.length; passed++) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
    return from + units;
  }

  #updated({ transactions }: ViewUpdate): void {
    for (const transaction of transactions) {
      const isFromUser = !transaction.annotation(fromApp);
      if (isFromUser && transaction.docChanged) this.#edited(transaction);
      this.#state = transaction.state;
      if (isFromUser && transaction.isUserEvent("select") && !this.#isPressed) this.#pick();
      if (reachesHiddenText(transaction)) this.emit("revealed");
    }
  }

  #edited(transaction: Transaction): void {
    const edit = describeEdit(transaction);
    // The site must see the text that is being left.
    if (edit.replaces || edit.isUndoOrRedo) this.flush();
    this.#state = transaction.state;
    this.#heldBack = edit;
    const isLargePaste = this.#state.doc.length - transaction.startState.doc.length > LARGE_TEXT;
    const mayStartDocument = edit.replaces || !this.#isEdited || isLargePaste;
    this.#isEdited = true;
    clearTimeout(this.#pause);
    if (mayStartDocument || this.#state.doc.length <= LARGE_TEXT) this.flush();
    else this.#pause = setTimeout(() => this.flush(), PAUSE_MILLISECONDS);
  }

  /** Only on release is it known whether a press picks a line or selects text. */
  #press(): false {
    const release = () => {
      this.#isPressed = false;
      this.#pick();
    };
    this.#isPressed = true;
    addEventListener("mouseup", release, { once: true, capture: true });
    return false;
  }

  #pick(): void {
    const { doc, selection } = this.#state;
    if (selection.main.empty) this.emit({ picked: doc.lineAt(selection.main.head).number });
  }

  #hover(position: number | null): false {
    const line = position === null ? null : this.#state.doc.lineAt(position).number;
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

/** Null over lines that are hidden. */
function lineStartAt(view: EditorView, clientY: number): number | null {
  const { type, from } = view.lineBlockAtHeight(clientY - view.documentTop);
  return type === BlockType.WidgetRange ? null : from;
}
