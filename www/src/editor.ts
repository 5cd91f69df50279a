// CodeMirror, as the Yew app uses it. It alone holds the input, and tells the compiler and the site of each edit.
import { defaultKeymap, history, historyKeymap, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { Annotation, Compartment, EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import type { Extension, TransactionSpec } from "@codemirror/state";
import { BlockType, Decoration, EditorView, keymap, placeholder } from "@codemirror/view";
import type { Spans } from "./code/spans";
import { colours } from "./editor/colours";
import { describeEdit, replacements } from "./editor/edits";
import { asText } from "./editor/files";
import { inserting, type Insertion } from "./editor/insertions";
import { keepSearch, lazySearch } from "./editor/lazy-search";
import { type JudgedLoop, loopMarks, markingLoops } from "./editor/loop-marks";
import { chosenFunction, hiding, oneFunction, reachesHiddenText, setFunction, setHiding, shownSpan } from "./editor/one-function";
import { positionOf } from "./editor/positions";
import type { Diagnostic, Refusal } from "./editor/squiggles";
import { setTints, tints } from "./editor/tints";
import { Underlines } from "./editor/underlines";
import type { Writing } from "./editor/writing";
import type { Shell } from "./host";
import type { Channel } from "./workers/channel";

/** `web/page/src/editor.rs` is the other half. */
interface Listener {
  highlight(line: string): Spans;
  edited(): void;
  /** A file has become the input. If it is a log that is too large to edit, the editor is empty. */
  openedFile(name: string, isLargeLog: boolean): void;
  refusedFile(message: string): void;
  hovered(line?: number): void;
  picked(line: number): void;
  askedWhy(step: string, line: number): void;
  /** It has stopped hiding the other functions. */
  revealed(): void;
}

/** A pasted log longer than this is opened like a dropped file. */
const LARGE_LOG = 2 << 20;
const MAX_LEFT_STATES = 10;

const language = new Compartment();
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
  /** Until its first edit it is as it was given, line breaks included. */
  #text?: Writing;
  #isEdited = false;
  readonly #underlines = new Underlines((change) => this.#dispatch(change(this.#state)));
  #hovered?: number;
  #isPressed = false;
  #followed: number[] = [];
  #stopObserving?: () => void;
  readonly #extensions: Extension;
  readonly #irMode: Extension;
  /** That of IR, or of source. */
  #mode: Extension;
  #isSource = false;

  constructor(
    private readonly shell: Shell,
    private readonly channel: Channel,
    private readonly listener: Listener,
  ) {
    this.#irMode = [named("Input IR", "Type or paste LLVM IR, or drop a file."), colours((line) => listener.highlight(line))];
    this.#mode = this.#irMode;
    this.#extensions = [
      loopMarks((step, line) => listener.askedWhy(step, line)),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      lazySearch,
      language.of(this.#irMode),
      litLines,
      tints,
      replacements,
      oneFunction,
      EditorState.readOnly.of(shell.readonly),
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
  }

  mount(parent: Element): void {
    this.unmount();
    const view = new EditorView({ parent, state: this.#state, dispatchTransactions: (all) => this.#apply(all) });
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
    this.#stopObserving?.();
    this.#view?.destroy();
    this.#view = undefined;
  }

  /** Makes a text, or a log that is too large to edit, the input. */
  open(input: Writing | File): void {
    this.channel.replace(input);
    this.#load(input instanceof File ? "" : input);
  }

  /** Has the worker read a file, which then becomes the input and, on the site, a document. */
  openFile(file: File): void {
    const show = (text: Writing | undefined) => {
      this.shell.site?.opened(file, text);
      this.#load(text ?? "");
      this.listener.openedFile(file.name, text === undefined);
    };
    const opening = asText(file, (job) => this.channel.clang.runNow(job)).then((readable) => this.channel.open(readable));
    opening.then(show, (error: unknown) => this.listener.refusedFile((error as Error).message));
  }

  /** Says whether the text is source, and not IR. */
  setSource(isSource: boolean): void {
    if (isSource === this.#isSource) return;
    this.#isSource = isSource;
    const plain = named("Source", "Type or paste source, or drop a file.");
    this.#setMode(isSource ? plain : this.#irMode);
    const enrich = ({ sourceMode }: typeof import("./editor/source-mode")) => {
      if (this.#mode === plain) this.#setMode([plain, sourceMode]);
    };
    // Without it the source has no colours, and is edited all the same.
    if (isSource) import("./editor/source-mode").then(enrich, console.warn);
  }

  /** Gives each of these lines the colour that its code has in the other panes. */
  tint(lines: Uint32Array): void {
    this.#dispatch({ effects: setTints.of([...lines].filter((line) => this.#has(line))) });
  }

  get length(): number {
    return this.#state.doc.length;
  }

  text(): string {
    return this.#text?.toString() ?? "";
  }

  line(number: number): string | undefined {
    return this.#has(number) ? this.#state.doc.line(number).text : undefined;
  }

  setDiagnostics(diagnostics: Diagnostic[]): void {
    this.#underlines.setDiagnostics(diagnostics);
  }

  /** What the step on show declined to do. */
  setRefusals(refusals: Refusal[]): void {
    this.#underlines.setRefusals(refusals);
  }

  markLoops(loops: JudgedLoop[]): void {
    const effects = markingLoops(this.#state, loops);
    if (effects) this.#dispatch({ effects });
  }

  /** Edits as the user would, even while the pane is folded. Says whether the lines were as expected. */
  insert(insertions: Insertion[]): boolean {
    const edit = inserting(this.#state, insertions);
    if (edit) this.#apply([this.#state.update(edit)]);
    return edit !== undefined;
  }

  undo(): void {
    undo({ state: this.#state, dispatch: (transaction) => this.#apply([transaction]) });
  }

  /** Says where the chosen function is. */
  setFunction(firstLine: number, lastLine: number): void {
    // What is shown stays while the user types in it, even if that renames the function or adds another.
    if (this.#isEdited && this.#view?.hasFocus && shownSpan(this.#state)) return;
    const { doc } = this.#state;
    const isKnown = this.#has(firstLine) && this.#has(lastLine);
    const span = isKnown ? { from: doc.line(firstLine).from, to: doc.line(lastLine).to } : null;
    const old = this.#state.field(chosenFunction);
    if (span?.from !== old?.from || span?.to !== old?.to) this.#dispatch({ effects: setFunction.of(span) });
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
    const selection = { anchor: positionOf(this.#state.doc, line, column) };
    this.#dispatch({ selection, scrollIntoView: true, userEvent: "select.search", annotations: fromApp.of(true) });
    this.#view?.focus();
  }

  #setMode(mode: Extension): void {
    this.#mode = mode;
    this.#dispatch({ effects: language.reconfigure(mode) });
  }

  #load(text: Writing): void {
    if (this.shell.site) this.#switchTo(text);
    else this.#overwriteWith(text);
    this.#text = text;
    this.#isEdited = false;
    this.#view?.scrollDOM.scrollTo(0, 0);
  }

  /** Shows another text of the site's, with the undo history that it had when it was left. */
  #switchTo(text: Writing): void {
    const doc = typeof text === "string" ? this.#state.toText(text) : text;
    const states = [this.#state, ...this.#leftStates];
    const resumed = states.find((state) => doc.length > 0 && state.doc.eq(doc));
    const effects = [setHiding.of(this.#state.field(hiding)), setFunction.of(null), setLit.of([]), keepSearch()];
    const looks = [language.reconfigure(this.#mode), setTints.of([])];
    this.#leftStates = states.filter((state) => state !== resumed && undoDepth(state) + redoDepth(state) > 0).slice(0, MAX_LEFT_STATES);
    this.#state = (resumed ?? EditorState.create({ doc, extensions: this.#extensions })).update({ effects: [...effects, ...looks] }).state;
    this.#underlines.clear(resumed !== undefined);
    this.#view?.setState(this.#state);
  }

  /** An embed has no documents, so Undo is the only way back. */
  #overwriteWith(text: Writing): void {
    const changes = { from: 0, to: this.#state.doc.length, insert: text };
    const annotations = [fromApp.of(true), Transaction.addToHistory.of(this.#text !== undefined)];
    this.#dispatch({ changes, selection: { anchor: 0 }, effects: setFunction.of(null), annotations });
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

  #apply(transactions: readonly Transaction[]): void {
    const fromUser = transactions.filter((transaction) => !transaction.annotation(fromApp));
    const edits = fromUser.filter(({ docChanged }) => docChanged).map(describeEdit);
    // The compiler comes first, so that it works while the editor draws and the site saves.
    for (const { text, splice } of edits) this.channel.edit(text, splice);
    this.#view?.update(transactions);
    this.#state = this.#view?.state ?? transactions.at(-1)?.state ?? this.#state;
    for (const edit of edits) {
      this.#text = edit.text;
      this.#isEdited = true;
      this.shell.site?.edited(edit);
      this.listener.edited();
    }
    if (!this.#isPressed && fromUser.some((transaction) => transaction.isUserEvent("select"))) this.#pick();
    if (transactions.some(reachesHiddenText)) this.listener.revealed();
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
    if (selection.main.empty) this.listener.picked(doc.lineAt(selection.main.head).number);
  }

  #hover(position: number | null): false {
    const line = position === null ? undefined : this.#state.doc.lineAt(position).number;
    if (line !== this.#hovered) this.listener.hovered((this.#hovered = line));
    return false;
  }

  #pasted(text: string): boolean {
    if (text.length > LARGE_LOG && text.includes("*** IR Dump ")) {
      this.openFile(new File([text], "The pasted log"));
      return true;
    }
    return /^\s*[<(]?https?:\/\/\S+\s*$/.test(text) && this.shell.site?.visitPasted(text.trim()) === true;
  }
}

function named(name: string, hint: string): Extension {
  return [EditorView.contentAttributes.of({ "aria-label": name, tabindex: "0" }), placeholder(hint)];
}

/** Null over lines that are hidden. */
function lineStartAt(view: EditorView, clientY: number): number | null {
  const { type, from } = view.lineBlockAtHeight(clientY - view.documentTop);
  return type === BlockType.WidgetRange ? null : from;
}
