// Which text is on show, and how the address bar, the history and the documents follow it.
//
// An entry of the history whose address has a fragment shows exactly that link, so the first change leaves it for a new
// entry with no fragment. A text is either a copy of one of the user's documents, or borrowed: a link, an example or an
// empty editor. Editing a borrowed text makes a document.
import type { Edit } from "../editor/edits";
import { findIn, isSameWriting, type Writing } from "../editor/writing";
import { decodeLink, Explorer, siteUrl } from "../page";
import { Copy } from "./documents/copy";
import { connect as connectDatabase, type Content, type Stored } from "./documents/database";
import { Library } from "./documents/library";
import { DocumentMenu } from "./documents/menu";
import { Entry } from "./entry";
import { examples, firstExample, loadExample } from "./examples";
import { preferences, type Saved } from "./storage";

interface Shown {
  content: Content;
  parameters: string;
  copy?: Copy;
  /** Something that the user should know about it. */
  notice?: string;
}

const COMPILER_EXPLORER = /#(g|z):|\/clientstate\/|\/z\/\w+/;
const NOTHING: Shown = { content: "", parameters: "" };
/** A new tab shows the example if the database takes longer than this to answer. */
const PATIENCE_MILLISECONDS = 3000;
const REMEMBERED_BORROWINGS = 10;

// It opens while the app downloads. A failure is reported when there is something to store.
connectDatabase().catch(() => undefined);

export class Site {
  readonly #library = new Library({
    forked: (copy) => this.#forked(copy),
    refused: (error) => this.#explorer?.notify(describeRefusal(error)),
    accepted: (copy) => this.#accepted(copy),
  });
  #explorer?: Explorer;
  #shown = NOTHING;
  /** The entry that holds what is shown. A link needs none. */
  #entry?: Entry;
  /** Set while the history has moved to an entry that is still loading. */
  #arrival?: Promise<Shown>;
  /** The document's text before the current run of deleting and undoing. */
  #beforeErasing: Content = "";
  #borrowings: Content[] = [];

  constructor(private readonly root: HTMLElement) {}

  async start(): Promise<void> {
    applyTheme(preferences.read("theme"));
    addEventListener("popstate", () => void this.#restore());
    // Phones close a hidden tab without a word.
    document.addEventListener("visibilitychange", () => void this.#library.saveCopies());
    addEventListener("beforeunload", (event) => {
      if (this.#library.isAtRisk) event.preventDefault();
    });
    await this.#restore();
    await this.#library.recover();
  }

  edited({ text, splice, replaces, erases, isUndoOrRedo }: Edit): void {
    const { content, copy, parameters } = this.#shown;
    if (isSameWriting(text, content)) return;
    const isBorrowed = isBlank(text) || (isUndoOrRedo && this.#borrowings.some((borrowed) => isSameWriting(text, borrowed)));
    if (copy && !copy.summary.isLog && !replaces && !isBorrowed) {
      this.#shown = { content: text, parameters, copy };
      copy.write(text, splice);
      if (!erases) this.#beforeErasing = text;
      if (!this.#entry) this.#record();
      return;
    }
    // A document that was erased bit by bit is left as it was, like one that was replaced at a stroke.
    if (copy && erases && content !== this.#beforeErasing) copy.write(this.#beforeErasing);
    const own = () => (isUndoOrRedo ? this.#library.resume(text) : undefined) ?? this.#library.create(text, { parameters });
    this.#become({ content: text, parameters, copy: isBorrowed ? undefined : own() });
    this.#record(copy ? undefined : this.#entry);
  }

  configured(parameters: string): void {
    if (parameters === this.#shown.parameters) return;
    this.#shown = { ...this.#shown, parameters };
    this.#shown.copy?.configure(parameters);
    if (this.#entry) this.#entry.setParameters(parameters);
    else this.#record();
  }

  /** The app has opened a file. `text` is left out for a log that is too large to edit. */
  opened(file: File, text: Writing | undefined): void {
    const { parameters } = this.#shown;
    const content = text ?? file;
    const copy = text !== undefined && isBlank(text) ? undefined : this.#library.create(content, { parameters, file: file.name });
    this.#arrival = undefined;
    this.#become({ content, parameters, copy });
    this.#record();
  }

  shared(fragment: string): void {
    if (location.hash !== `#${fragment}`) history.pushState(null, "", `#${fragment}`);
    this.#entry = undefined;
  }

  visit(text: string, parameters: string): void {
    this.#visit({ content: text, parameters });
  }

  visitPasted(text: string): boolean {
    if (!COMPILER_EXPLORER.test(text) && !/#(v\d+=|(.*&)?(ir|source)=)/.test(text)) return false;
    void this.#visitLoaded(readLink(text).then(borrowed));
    return true;
  }

  examples(): { name: string; title: string; summary: string; sourceParameters?: string }[] {
    return examples;
  }

  visitExample(name: string, asSource: boolean): void {
    void this.#visitLoaded(loadExample(name, asSource).then(borrowed));
  }

  mountDocuments(parent: HTMLElement): void {
    new DocumentMenu(parent, this.#library, {
      currentId: () => this.#shown.copy?.summary.id,
      open: (id) => this.#visitLoaded(this.#readDocument([id])),
      openEmpty: () => this.visit("", ""),
      notify: (message) => this.#explorer?.notify(message),
    });
  }

  toggleTheme(): void {
    const shown = document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    const theme = shown === "dark" ? "light" : "dark";
    preferences.write("theme", theme);
    applyTheme(theme);
  }

  async #visitLoaded(loading: Promise<Shown>): Promise<void> {
    try {
      this.#visit(await loading);
    } catch (error) {
      this.#explorer?.notify((error as Error).message);
    }
  }

  #visit(shown: Shown): void {
    this.#show(shown);
    this.#record();
  }

  /** Shows the current entry of the history. */
  async #restore(): Promise<void> {
    const entry = Entry.current();
    // Until then, what the user does to the text on show must not touch the history.
    const arrival = Promise.resolve()
      .then(() => this.#readEntry(entry))
      .catch((error: unknown) => ({ ...NOTHING, notice: (error as Error).message }));
    this.#arrival = arrival;
    this.#entry = undefined;
    const shown: Shown = await arrival;
    if (this.#arrival !== arrival) return;
    this.#show(shown);
    // An entry whose document did not open goes on naming it.
    if (!location.hash && (shown.copy ?? !entry?.documents)) this.#record(entry ?? Entry.create("replaceState"));
  }

  async #readEntry(entry: Entry | undefined): Promise<Shown> {
    if (location.hash) return borrowed(await readLink(location.hash));
    if (entry?.documents) return this.#readDocument(entry.documents, entry.parameters);
    const text = entry?.text;
    if (text !== undefined) return { content: text, parameters: entry?.parameters ?? "" };
    const impatience = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS));
    const latest = (await Promise.race([this.#library.list(), impatience]))?.find(({ isLog }) => !isLog);
    return latest ? this.#readDocument([latest.id]) : borrowed(firstExample);
  }

  async #readDocument(ids: string[], parameters?: string): Promise<Shown> {
    const found = await this.#library.open(ids).catch((error: unknown) => {
      throw new Error(`The browser would not read this document: ${(error as Error).message}`);
    });
    if (!found) throw new Error("This document was deleted.");
    const shown = { content: found.content, parameters: parameters ?? found.summary.parameters };
    if (found instanceof Copy) return { ...shown, copy: found, notice: found.isRefused ? describeRefusal() : undefined };
    return { ...shown, notice: describeRefusal() };
  }

  #show(shown: Shown): void {
    this.#arrival = undefined;
    this.#become(shown);
    const { content, parameters, copy, notice } = shown;
    const input = content instanceof Blob ? new File([content], fileName(copy)) : content;
    if (this.#explorer) {
      this.#explorer.open(input, parameters);
    } else {
      this.root.replaceChildren();
      const shell = { embedded: false, readonly: false, siteUrl, site: this };
      this.#explorer = new Explorer(this.root, shell, input, parameters);
    }
    if (notice) this.#explorer.notify(notice);
  }

  #become(shown: Shown): void {
    this.#shown = shown;
    this.#beforeErasing = shown.content;
    if (!shown.copy) this.#borrowings = [shown.content, ...this.#borrowings].slice(0, REMEMBERED_BORROWINGS);
  }

  /** Puts what is shown in the current entry, if that is given, or else in a new one. */
  #record(entry?: Entry): void {
    if (this.#arrival) return;
    const { parameters, copy } = this.#shown;
    this.#entry = entry ?? Entry.create("pushState");
    this.#entry.setParameters(parameters);
    this.#entry.hold(copy ?? textOf(this.#shown));
  }

  #accepted(copy: Copy): void {
    if (copy === this.#shown.copy) this.#explorer?.notify("This text is saved now.");
  }

  #forked(copy: Copy): void {
    if (copy !== this.#shown.copy) return;
    this.#entry?.hold(copy);
    this.#explorer?.notify("This document was changed in another tab, so your edit is kept as a new one. Both are under Documents.");
  }
}

function borrowed({ text, parameters }: Saved): Shown {
  return { content: text, parameters };
}

function textOf({ content }: Shown): string {
  return content instanceof Blob ? "" : content.toString();
}

function isBlank(text: Writing): boolean {
  return !findIn(text, /\S/);
}

function fileName(log: Stored | undefined): string {
  return log?.summary.file ?? "The log";
}

function describeRefusal(error?: unknown): string {
  const isFull = error instanceof DOMException && error.name === "QuotaExceededError";
  const cause = isFull ? "the browser's storage is full. Delete some documents, or keep" : "the browser refused to store it. Keep";
  return `This text is not saved: ${cause} a copy elsewhere before you close the tab.`;
}

async function readLink(link: string): Promise<Saved> {
  const fragment = link.slice(link.indexOf("#") + 1);
  if (COMPILER_EXPLORER.test(link) && !/^(v\d+=|(.*&)?(ir|source)=)/.test(fragment)) {
    return (await import("./compiler-explorer")).readCompilerExplorerLink(link);
  }
  const [text, parameters] = decodeLink(fragment);
  // IR that comes with source is for embeds. Here clang makes it afresh.
  return { text, parameters: parameters.replace(/&ir=[^&]*/, "") };
}

function applyTheme(theme: string | undefined): void {
  if (theme) document.documentElement.dataset.theme = theme;
}
