// Edits on their way to the database. That answers too late for a tab that is closing, and localStorage does not.
import type { Splice as Change, Writing } from "../../editor/writing";
import { Slot } from "../storage";
import { follows, load, type Revision, type Stored, type Summary } from "./database";

/** Keeps the first `head` and last `tail` UTF-16 units of a text, and puts `middle` between them. */
export interface Splice {
  /** That of the revision that it makes. */
  count: number;
  head: number;
  middle: Writing;
  tail: number;
}

export interface Note {
  summary: Summary;
  base?: Revision;
  /** With none, only the settings have changed. */
  splices: Splice[];
}

/** A note that some tab left behind. */
export interface Leftover {
  note: Note;
  discard(): void;
}

/** A shorter text is noted whole, so that it can be recovered whatever became of its document. */
export const MAX_WHOLE_TEXT = 200_000;
/** More would hold up typing, and crowd out the notes of other tabs. */
const MAX_NOTED = 1_000_000;

const journal = new Slot("localStorage", "journal.v1");

/** Tells whether there was room. */
export function writeNote(key: string, note: Note): boolean {
  const size = note.splices.reduce((sum, { middle }) => sum + middle.length, 0);
  if (size > MAX_NOTED) return false;
  const splices = note.splices.map((splice) => ({ ...splice, middle: splice.middle.toString() }));
  return journal.write(key, JSON.stringify({ ...note, splices }));
}

export function removeNote(key: string): void {
  journal.remove(key);
}

export function leftovers(isOwn: (key: string) => boolean): Leftover[] {
  const keys = journal.parts().filter((key) => !isOwn(key));
  return keys.flatMap((key) => {
    const json = journal.read(key);
    const discard = () => {
      // Its tab may be alive, and have written a later one.
      if (journal.read(key) === json) journal.remove(key);
    };
    try {
      return json === undefined ? [] : [{ note: JSON.parse(json) as Note, discard }];
    } catch {
      return [];
    }
  });
}

/** Adds the step to `text`, which `change` made if it is known. */
export function extended(splices: Splice[], text: Writing, count: number, change?: Change): Splice[] {
  if (!change || text.length <= MAX_WHOLE_TEXT) return [{ count, head: 0, middle: text, tail: 0 }];
  return [...splices, { count, head: change.from, middle: change.text, tail: change.length - change.to }];
}

/** The text that a note stands for, unless it changes none, or one that is gone. */
export async function replay(note: Note): Promise<string | undefined> {
  const [first] = note.splices;
  if (!first) return undefined;
  if (first.head === 0 && first.tail === 0) return note.splices.reduce(spliced, "");
  const start = await startOf(note);
  if (typeof start?.content !== "string") return undefined;
  return note.splices.filter(({ count }) => count > start.summary.revision.count).reduce(spliced, start.content);
}

async function startOf({ summary, base }: Note): Promise<Stored | undefined> {
  const candidates = await Promise.all([summary.id, summary.revision.writer].map(load));
  return candidates.find((stored) => stored && follows(stored.summary.revision, summary.revision, base));
}

function spliced(text: string, { head, middle, tail }: Splice): string {
  return text.slice(0, head) + middle.toString() + text.slice(text.length - tail);
}
