// A document as this tab has it. Each change is noted in the journal at once, and then saved.
import { randomId } from "../storage";
import { type Content, isSame, type Revision, save, saveParameters, type Stored, type Summary } from "./database";
import { extended, removeNote, type Splice, writeNote } from "./journal";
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
  #saving?: Promise<void>;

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
    const isLog = typeof content !== "string";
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

  write(content: Content): void {
    const revision = { writer: this.writer, count: this.summary.revision.count + 1 };
    this.summary = { ...this.summary, revision, modified: Date.now() };
    if (typeof content === "string") {
      this.summary.title = titleOf(content, this.summary.file);
      this.summary.size = content.length;
      this.#splices = extended(this.#splices, this.content as string, content, revision.count);
    } else {
      this.summary.size = content.size;
    }
    this.content = content;
    this.#note();
    void this.save();
  }

  async configure(parameters: string): Promise<void> {
    this.summary = { ...this.summary, parameters };
    this.#note();
    await this.#saving;
    if (!this.isSaved) return;
    const { summary } = this;
    try {
      await saveParameters(summary);
      if (this.summary === summary) removeNote(this.journalKey);
    } catch (error) {
      this.listener.refused(error);
    }
  }

  /** Ends when the database has everything, or has refused it. */
  save(): Promise<void> {
    if (this.isSaved) return Promise.resolve();
    return (this.#saving ??= this.#saveAll());
  }

  /** Gives up what is not saved. */
  abandon(): void {
    removeNote(this.journalKey);
  }

  async #saveAll(): Promise<void> {
    try {
      await this.#readLog();
      while (!this.isSaved) await this.#saveLatest();
      if (this.isRefused) this.listener.accepted(this);
      this.isRefused = false;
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
    const { summary, content } = this;
    const id = await save({ summary, content }, this.#base);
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
