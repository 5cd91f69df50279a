// Says on a loop's line whether it was vectorised, and leads to the reason. History does that for the keyboard.
import { type EditorState, type Extension, RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, GutterMarker, lineNumberMarkers, lineNumbers, WidgetType } from "@codemirror/view";

export type JudgedLoop = [line: number, isVectorized: boolean, step: string];

const setMarks = StateEffect.define<DecorationSet>();

const marks = StateField.define({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((effect) => effect.is(setMarks))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** It ends the line. Its words are drawn by a style, so they are never part of the text. */
class LoopMark extends WidgetType {
  constructor(
    private readonly answer: string,
    readonly step: string,
  ) {
    super();
  }

  get tone(): string {
    return this.answer === "vectorised" ? "good" : "warn";
  }

  override eq(other: LoopMark): boolean {
    return other.answer === this.answer && other.step === this.step;
  }

  override ignoreEvent(): boolean {
    return false;
  }

  toDOM(): HTMLElement {
    const element = document.createElement("span");
    element.className = `loop-mark badge ${this.tone}`;
    element.title = "Show why";
    element.ariaHidden = "true";
    element.dataset.note = this.answer;
    return element;
  }
}

/** The end of a long line is out of sight, and its number is not. */
class MarkedNumber extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}

function eachMark(state: EditorState): { line: { from: number; number: number }; mark: LoopMark }[] {
  const found = [];
  const cursor = state.field(marks).iter();
  while (cursor.value) {
    found.push({ line: state.doc.lineAt(cursor.from), mark: (cursor.value.spec as { widget: LoopMark }).widget });
    cursor.next();
  }
  return found;
}

/** It includes the lines' numbers. */
export function loopMarks(explain: (step: string, line: number) => void): Extension {
  const explainAt = ({ state }: EditorView, position: number) => {
    const found = eachMark(state).find(({ line }) => line.from === state.doc.lineAt(position).from);
    if (found) explain(found.mark.step, found.line.number);
    return found !== undefined;
  };
  const mousedown = ({ target, button }: MouseEvent, view: EditorView) =>
    button === 0 && target instanceof Element && target.matches(".loop-mark") && explainAt(view, view.posAtDOM(target));
  const numbers = lineNumberMarkers.compute([marks], (state) =>
    RangeSet.of(eachMark(state).map(({ line, mark }) => new MarkedNumber(`loop-number ${mark.tone}`).range(line.from))),
  );
  const clickableNumbers = lineNumbers({ domEventHandlers: { click: (view, { from }) => explainAt(view, from) } });
  return [marks, numbers, clickableNumbers, EditorView.domEventHandlers({ mousedown })];
}

/** Nothing if the marks are as they were. A line may stand for several loops, as after inlining. */
export function markingLoops(state: EditorState, loops: JudgedLoop[]): StateEffect<DecorationSet> | undefined {
  const lines = new Set(loops.map(([line]) => line).filter((line) => line >= 1 && line <= state.doc.lines));
  const ranges = [...lines].map((number) => {
    const here = loops.filter(([line]) => line === number);
    const declined = here.filter(([, isVectorized]) => !isVectorized);
    const answer = declined.length === 0 ? "vectorised" : declined.length < here.length ? "partly vectorised" : "not vectorised";
    const widget = new LoopMark(answer, (declined[0] ?? here[0])?.[2] ?? "");
    return Decoration.widget({ widget, side: 1 }).range(state.doc.line(number).to);
  });
  const [old, next] = [state.field(marks), Decoration.set(ranges, true)];
  return old.size === next.size && RangeSet.eq([old], [next]) ? undefined : setMarks.of(next);
}
