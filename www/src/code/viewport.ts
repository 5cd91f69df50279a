// Says which rows of a list to draw: those in sight. `web/page/src/widgets/viewport.rs` is the other half.
import { holdsSelection } from "./selection";

/** A list this short is drawn whole, so that the browser can search all of it. */
const SHORT_LIST = 160;
const REST_MILLISECONDS = 1000;
/** Rows to draw on each side of those in sight. */
const SPARE = { standing: 1, scrolling: 12, printing: 100 };
/** Up to this many rows stay while a selection is dragged over them. */
const MAX_SELECTED = 1000;

export class Viewport {
  static readonly #due = new Set<Viewport>();

  readonly #closing = new AbortController();
  #scroller?: HTMLElement;
  #count = 0;
  #width = "";
  #top = 0;
  #height = 0;
  #first = 0;
  #end = 0;
  #spare = SPARE.standing;
  #isChanged = false;
  #isAiming = false;
  /** Set until a short list has stood still long enough to be drawn whole. */
  #rest?: ReturnType<typeof setTimeout>;

  /** `choose` gets the rows that are wholly in sight, and gives the row to put at the top, if any. */
  constructor(
    private readonly rowHeight: number,
    private readonly draw: (first: number, end: number) => void,
    private readonly choose: (first: number, end: number) => number | undefined,
  ) {}

  /** All lists are measured before any is drawn, since each measurement after a change lays out the page. */
  static #refresh(): void {
    const due = [...Viewport.#due];
    Viewport.#due.clear();
    for (const viewport of due) viewport.#resize();
    for (const viewport of due) viewport.#measure();
    for (const viewport of due) viewport.#drawRows();
  }

  /** The scroller's one child holds the rows. */
  attach(scroller: HTMLElement): void {
    const { signal } = this.#closing;
    const sizes = new ResizeObserver(() => this.#schedule());
    const print = () => {
      this.#spare = SPARE.printing;
      this.#complete();
    };
    const search = ({ key, ctrlKey, metaKey }: KeyboardEvent) => {
      if (key === "f" && (ctrlKey || metaKey)) this.#complete();
    };
    this.#scroller = scroller;
    sizes.observe(scroller);
    signal.addEventListener("abort", () => sizes.disconnect());
    scroller.addEventListener("scroll", () => this.#schedule(), { signal });
    addEventListener("beforeprint", print, { signal });
    addEventListener("keydown", search, { signal });
  }

  close(): void {
    this.#closing.abort();
    clearTimeout(this.#rest);
    Viewport.#due.delete(this);
  }

  /** The list has other rows now. */
  show(count: number): void {
    this.#count = count;
    this.#isChanged = true;
    this.#schedule();
  }

  /** As `show`, for code that is `columns` wide. Another step may follow one at once, so what is out of sight waits. */
  showCode(count: number, columns: number, isAnotherStep: boolean): void {
    clearTimeout(this.#rest);
    this.#rest = isAnotherStep && count <= SHORT_LIST ? setTimeout(() => this.#complete(), REST_MILLISECONDS) : undefined;
    this.#width = `calc(${columns}ch + 20px)`;
    this.show(count);
  }

  /** Asks `choose` where to scroll. A hidden list cannot scroll, so it asks when it is shown. */
  aim(): void {
    this.#isAiming = true;
    this.#schedule();
  }

  get #content(): HTMLElement | undefined {
    return this.#scroller?.firstElementChild as HTMLElement | undefined;
  }

  #complete(): void {
    clearTimeout(this.#rest);
    this.#rest = undefined;
    this.#schedule();
  }

  #schedule(): void {
    if (Viewport.#due.size === 0) queueMicrotask(() => Viewport.#refresh());
    Viewport.#due.add(this);
  }

  #resize(): void {
    if (!this.#isChanged || !this.#content) return;
    this.#content.style.height = `${this.#count * this.rowHeight}px`;
    this.#content.style.width = this.#width;
  }

  #measure(): void {
    const scroller = this.#scroller;
    if (!scroller) return;
    const wasHidden = this.#height === 0;
    this.#height = scroller.clientHeight;
    // The old rows may still hold the list open beyond its new end.
    const readTop = () => Math.max(0, Math.min(scroller.scrollTop, this.#count * this.rowHeight - this.#height));
    const top = readTop();
    if (top !== this.#top && !this.#isChanged) this.#spare = SPARE.scrolling;
    if (this.#height > 0 && (this.#isAiming || wasHidden)) {
      const row = this.choose(Math.ceil(top / this.rowHeight), Math.floor((top + this.#height) / this.rowHeight));
      if (row !== undefined) scroller.scrollTop = row * this.rowHeight;
    }
    this.#isAiming = false;
    this.#top = readTop();
  }

  #drawRows(): void {
    const spare = this.#spare;
    const scroller = this.#scroller;
    const content = this.#content;
    this.#spare = SPARE.standing;
    const [neededFirst, neededEnd] = this.#rowsWith(spare / 2);
    if (!scroller || !content || (!this.#isChanged && this.#first <= neededFirst && neededEnd <= this.#end)) return;

    let [first, end] = this.#rowsWith(spare);
    const together = Math.max(end, this.#end) - Math.min(first, this.#first);
    if (!this.#isChanged && together <= MAX_SELECTED && holdsSelection(scroller)) {
      first = Math.min(first, this.#first);
      end = Math.max(end, this.#end);
    }
    this.#isChanged = false;
    this.#first = first;
    this.#end = end;
    content.style.paddingTop = `${first * this.rowHeight}px`;
    this.draw(first, end);
  }

  #rowsWith(spare: number): [first: number, end: number] {
    if (this.#count <= SHORT_LIST && this.#rest === undefined) return [0, this.#count];
    const first = Math.floor(this.#top / this.rowHeight) - spare;
    const end = Math.ceil((this.#top + this.#height) / this.rowHeight) + spare;
    return [Math.max(first, 0), Math.min(end, this.#count)];
  }
}
