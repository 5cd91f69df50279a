// A document as this tab has it. Each change is noted in the journal at once, and then saved.
import type { Splice as Change } from "../../editor/writing";
import { randomId } from "../storage";
import { type Content, isSame, type Revision, save, saveParameters, type Stored, type Summary } from "./database";
import { extended, MAX_WHOLE_TEXT, removeNote, type Splice, writeNote } from "./journal";
import { saveInWorker } from "./scribe";
import { titleOf } from "./title";

export interface CopyListener {
  /** Another tab had changed the document, so this copy has become a new one. */
  forked(copy: Copy): void;
  refused(error: unknown): void;
  /** What was refused has been saved after all. */
  accepted(copy: Copy): void;
}

/** A log's first function is sought in this many bytes. */
const LOG_OPENING = 1 << 20;
/** A large text, or a change of the settings, is saved once the user has paused for this long. */
const PAUSE_MILLISECONDS = 1000;

export class Copy {
  readonly journalKey = randomId();
  summary: Summary;
  content: Content;
  /** Becomes the document's id if the copy forks. */
  writer = randomId();
  isRefused = false;
  /** The revision that the database is known to have got. */
  #base?: Revision;
  #splices: Splice[] = [];
  #isNoted = false;
  #hasNewParameters = false;
  #saving?: Promise<void>;
  #pause?: ReturnType<typeof setTimeout>;

  private constructor(
    { summary, content }: Stored,
    private readonly listener: CopyListener,
  ) {
    this.summary = summary;
    this.content = content;
  }

  static of(stored: Stored, listener: CopyListener): Copy {
    const copy = new Copy(stored, listener);
    copy.#base = stored.summary.revision;
    return copy;
  }

  static create(content: Content, about: Pick<Summary, "parameters" | "file" | "name">, listener: CopyListener): Copy {
    const isLog = content instanceof Blob;
    const revision = { writer: "", count: 0 };
    const summary = { ...about, id: randomId(), revision, title: about.file ?? "", isLog, size: 0, modified: 0 };
    const copy = new Copy({ summary, content: "" }, listener);
    copy.write(content);
    return copy;
  }

  get isSaved(): boolean {
    return isSame(this.summary.revision, this.#base);
  }

  /** Closing the tab now would lose something. */
  get isAtRisk(): boolean {
    return !this.isSaved && !this.#isNoted;
  }

  /** `change` is the edit that made it, if it was one. */
  write(content: Content, change?: Change): void {
    const revision = { writer: this.writer, count: this.summary.revision.count + 1 };
    // The editor counts a line break as one unit, and a stored text may have two.
    const fitting = change?.length === this.summary.size ? change : undefined;
    const size = content instanceof Blob ? content.size : content.length;
    const waits = fitting !== undefined && size > MAX_WHOLE_TEXT;
    this.summary = { ...this.summary, revision, size, modified: Date.now() };
    this.content = content;
    if (!(content instanceof Blob)) {
      if (!waits) this.summary.title = titleOf(content, this.summary.file);
      this.#splices = extended(this.#splices, content, revision.count, fitting);
    }
    this.#note();
    if (waits) this.#saveAtPause();
    else void this.save();
  }

  configure(parameters: string): void {
    this.summary = { ...this.summary, parameters };
    this.#hasNewParameters = true;
    this.#note();
    this.#saveAtPause();
  }

  /** Ends when the database has everything, or has refused it. */
  async save(): Promise<void> {
    clearTimeout(this.#pause);
    this.#pause = undefined;
    if (!this.isSaved) await (this.#saving ??= this.#saveAll());
    if (this.isSaved && this.#hasNewParameters) await this.#saveParameters();
  }

  /** Gives up what is not saved. */
  abandon(): void {
    clearTimeout(this.#pause);
    removeNote(this.journalKey);
  }

  /** Only what the journal has can wait. */
  #saveAtPause(): void {
    clearTimeout(this.#pause);
    if (this.#isNoted) this.#pause = setTimeout(() => void this.save(), PAUSE_MILLISECONDS);
    else void this.save();
  }

  async #saveParameters(): Promise<void> {
    const { summary } = this;
    this.#hasNewParameters = false;
    try {
      await saveParameters(summary);
      if (this.summary === summary) removeNote(this.journalKey);
    } catch (error) {
      this.listener.refused(error);
    }
  }

  async #saveAll(): Promise<void> {
    try {
      await this.#readLog();
      while (!this.isSaved && this.#pause === undefined) await this.#saveLatest();
      if (this.isRefused && this.isSaved) {
        this.listener.accepted(this);
        this.isRefused = false;
      }
    } catch (error) {
      if (!this.isRefused) this.listener.refused(error);
      this.isRefused = true;
    }
    this.#saving = undefined;
  }

  /** A File only points at the disk, where the next run of the compiler overwrites it. */
  async #readLog(): Promise<void> {
    if (!(this.content instanceof File)) return;
    this.content = new Blob([await this.content.arrayBuffer()]);
    const title = titleOf(await this.content.slice(0, LOG_OPENING).text(), this.summary.file);
    this.summary = { ...this.summary, title };
  }

  async #saveLatest(): Promise<void> {
    const { content } = this;
    if (!(content instanceof Blob)) this.summary = { ...this.summary, title: titleOf(content, this.summary.file) };
    const { summary } = this;
    const isLarge = !(content instanceof Blob) && content.length > MAX_WHOLE_TEXT;
    const savedAside = isLarge ? await saveInWorker(summary, content, this.#base) : undefined;
    // Where the worker fails, this succeeds or says why.
    const id = savedAside ?? (await save({ summary, content }, this.#base));
    this.#base = summary.revision;
    this.#splices = this.#splices.filter(({ count }) => count > summary.revision.count);
    if (id !== summary.id) {
      this.writer = randomId();
      const revision = this.isSaved ? summary.revision : { ...this.summary.revision, writer: this.writer };
      this.summary = { ...this.summary, id, revision, name: undefined };
      this.listener.forked(this);
    }
    if (this.isSaved && this.summary.parameters === summary.parameters) removeNote(this.journalKey);
    else this.#note();
  }

  #note(): void {
    const note = { summary: this.summary, base: this.#base, splices: this.#splices };
    this.#isNoted = writeNote(this.journalKey, note) && !this.summary.isLog;
  }
}
