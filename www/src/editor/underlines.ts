// What the editor underlines. The code that draws it is loaded when there first is something.
import type { EditorState, TransactionSpec } from "@codemirror/state";
import type { Diagnostic, Refusal } from "./squiggles";

export class Underlines {
  #diagnostics: Diagnostic[] = [];
  #refusals: Refusal[] = [];
  #areDrawn = false;

  constructor(private readonly apply: (change: (state: EditorState) => TransactionSpec) => void) {}

  setDiagnostics(diagnostics: Diagnostic[]): void {
    this.#diagnostics = diagnostics.filter(({ line, severity }) => line > 0 && severity !== "note");
    this.#draw();
  }

  setRefusals(refusals: Refusal[]): void {
    if (refusals.length + this.#refusals.length === 0) return;
    this.#refusals = refusals;
    this.#draw();
  }

  /** For another text, which may have been left with some. */
  clear(mayHaveSome: boolean): void {
    this.#areDrawn = mayHaveSome;
    this.#refusals = [];
    this.setDiagnostics([]);
  }

  #draw(): void {
    const isEmpty = () => this.#diagnostics.length + this.#refusals.length === 0;
    if (isEmpty() && !this.#areDrawn) return;
    const show = ({ underline }: typeof import("./squiggles")) => {
      this.#areDrawn = !isEmpty();
      this.apply((state) => underline(state, this.#diagnostics, this.#refusals));
    };
    // Without them, the list under the editor still says what is wrong.
    import("./squiggles").then(show, console.warn);
  }
}
