// All of the user's documents: those in the database, and those that it has not got yet or has refused.
import { isSameWriting, type Writing } from "../../editor/writing";
import { Copy, type CopyListener } from "./copy";
import { amend, type Content, load, remove, save, saveParameters, type Stored, summaries, type Summary } from "./database";
import { leftoverDraft } from "./draft";
import { type Leftover, leftovers, replay } from "./journal";

export interface Listed extends Summary {
  isRefused: boolean;
}

/** A leftover that the database would not take. It can be read, and editing it makes a new document. */
interface Stranded extends Stored {
  discard(): void;
}

/** This many saved copies stay in memory, for Undo to return to. */
const RECENT_COPIES = 10;

export class Library {
  /** The latest is last. */
  #copies: Copy[] = [];
  #stranded: Stranded[] = [];

  constructor(private readonly listener: CopyListener) {}

  get isAtRisk(): boolean {
    return this.#copies.some((copy) => copy.isAtRisk);
  }

  create(content: Content, about: Pick<Summary, "parameters" | "file" | "name">): Copy {
    return this.#keep(Copy.create(content, about, this.listener));
  }

  /** The document that this tab left with just this text. */
  resume(text: Writing): Copy | undefined {
    const copy = this.#copies.findLast(({ content }) => isSameWriting(text, content));
    // Another tab may have changed or deleted it since.
    copy?.write(text);
    return copy && this.#keep(copy);
  }

  /** The newest is first. */
  async list(): Promise<Listed[]> {
    await this.#catchUp();
    const stored = await summaries().catch(() => []);
    const refused = [...this.#stranded, ...this.#copies.filter((copy) => copy.isRefused)];
    const listed = new Map(stored.map((summary) => [summary.id, { ...summary, isRefused: false }]));
    for (const { summary } of refused) listed.set(summary.id, { ...summary, isRefused: true });
    return [...listed.values()].sort((one, other) => other.modified - one.modified);
  }

  /** The first of these documents that exists. */
  async open(ids: string[]): Promise<Copy | Stored | undefined> {
    await this.#catchUp();
    for (const id of ids) {
      const unsaved = this.#unsaved(id);
      if (unsaved) return unsaved;
      const stored = await load(id).catch((error: unknown) => {
        if (id === ids.at(-1)) throw error;
      });
      if (stored) return this.#keep(Copy.of(stored, this.listener));
    }
    return undefined;
  }

  /** An empty name brings back the title that the text gives. */
  async rename(id: string, typed: string): Promise<void> {
    const name = typed.trim() || undefined;
    for (const each of [...this.#copies, ...this.#stranded]) {
      if (each.summary.id === id) each.summary = { ...each.summary, name };
    }
    await amend(id, (summary) => ({ ...summary, name }));
  }

  /** Gives what `restore` needs. */
  async remove(id: string): Promise<Stored | undefined> {
    await this.saveCopies();
    const unsaved = this.#unsaved(id);
    const removed = unsaved ?? (await load(id));
    await remove(id).catch((error: unknown) => {
      if (!unsaved) throw error;
    });
    const isRemoved = ({ summary }: Stored) => summary.id === id;
    for (const copy of this.#copies.filter(isRemoved)) copy.abandon();
    for (const stranded of this.#stranded.filter(isRemoved)) stranded.discard();
    this.#copies = this.#copies.filter((copy) => !isRemoved(copy));
    return removed;
  }

  /** Gives the id that the document now has. */
  async restore({ summary, content }: Stored): Promise<string> {
    const { parameters, file, name } = summary;
    return save({ summary, content }, undefined).catch(() => this.create(content, { parameters, file, name }).summary.id);
  }

  /** Saves what closed tabs, and the first release, left behind. */
  async recover(): Promise<void> {
    const isOwn = (key: string) => this.#copies.some((copy) => copy.journalKey === key);
    const outcomes = await Promise.all([...leftoverDraft(), ...leftovers(isOwn)].map(recover));
    this.#stranded = outcomes.filter((stranded) => stranded !== undefined);
  }

  async saveCopies(): Promise<void> {
    await Promise.all(this.#copies.map((copy) => copy.save()));
  }

  async #catchUp(): Promise<void> {
    await Promise.all([this.saveCopies(), this.recover()]);
  }

  #unsaved(id: string): Copy | Stranded | undefined {
    return [...this.#copies.filter((copy) => !copy.isSaved), ...this.#stranded].find(({ summary }) => summary.id === id);
  }

  #keep(kept: Copy): Copy {
    const isWanted = (copy: Copy, index: number) =>
      copy.summary.id !== kept.summary.id && !copy.summary.isLog && index >= this.#copies.length - RECENT_COPIES;
    this.#copies = [...this.#copies.filter((copy, index) => copy !== kept && (!copy.isSaved || isWanted(copy, index))), kept];
    return kept;
  }
}

async function recover(leftover: Leftover): Promise<Stranded | undefined> {
  const { summary, base } = leftover.note;
  let content: string | undefined;
  try {
    content = await replay(leftover.note);
    if (content !== undefined) await save({ summary, content }, base);
    await saveParameters(summary);
    leftover.discard();
    return undefined;
  } catch {
    return content === undefined ? undefined : { summary, content, discard: () => leftover.discard() };
  }
}
