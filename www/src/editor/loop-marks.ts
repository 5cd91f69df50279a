// Says at the end of a loop's line whether it was vectorised, and leads to the reason.
import { type EditorState, type Extension, RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

export type JudgedLoop = [line: number, isVectorized: boolean, step: string];

const setMarks = StateEffect.define<DecorationSet>();

const marks = StateField.define({
  create: () => Decoration.none,
  update: (old, { effects, changes }) => effects.find((effect) => effect.is(setMarks))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** Its words are drawn by a style, so they are never part of the text. History leads the keyboard to the same place. */
class LoopMark extends WidgetType {
  constructor(
    private readonly answer: string,
    private readonly step: string,
  ) {
    super();
  }

  override eq(other: LoopMark): boolean {
    return other.answer === this.answer && other.step === this.step;
  }

  override ignoreEvent(): boolean {
    return false;
  }

  toDOM(): HTMLElement {
    const element = document.createElement("span");
    element.className = `loop-mark badge ${this.answer === "vectorised" ? "good" : "warn"}`;
    element.title = "Show why";
    element.ariaHidden = "true";
    Object.assign(element.dataset, { note: this.answer, why: this.step });
    return element;
  }
}

export function loopMarks(explain: (step: string) => void): Extension {
  const mousedown = ({ target, button }: MouseEvent) => {
    const step = button === 0 && target instanceof HTMLElement ? target.dataset.why : undefined;
    if (step) explain(step);
    return Boolean(step);
  };
  return [marks, EditorView.domEventHandlers({ mousedown })];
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
