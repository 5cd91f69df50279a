// The documents in IndexedDB. `docs/documents.md` describes the format.
import { type DBSchema, type IDBPDatabase, type IDBPTransaction, openDB } from "idb";
import type { Writing } from "../../editor/writing";
import { randomId } from "../storage";

/** A log that is too large to edit is a Blob. */
export type Content = Writing | Blob;

export interface Revision {
  /** The copy that wrote it. Each opening of a document makes a copy. */
  writer: string;
  count: number;
}

export interface Summary {
  id: string;
  revision: Revision;
  /** Taken from the text. */
  title: string;
  /** Given by the user. */
  name?: string;
  /** The name of the file that it came from. */
  file?: string;
  isLog: boolean;
  size: number;
  modified: number;
  parameters: string;
}

export interface Stored {
  summary: Summary;
  content: Content;
}

interface Schema extends DBSchema {
  summaries: { key: string; value: Summary };
  contents: { key: string; value: string | Blob };
}

type Stores = ["summaries", "contents"];
type Transaction = IDBPTransaction<Schema, Stores, "readwrite">;

const VERSION = 1;
const STORES: Stores = ["summaries", "contents"];

let connection: Promise<IDBPDatabase<Schema>> | undefined;

export async function connect(): Promise<IDBPDatabase<Schema>> {
  connection ??= openDB<Schema>("passlens", VERSION, {
    upgrade(database) {
      database.createObjectStore("summaries", { keyPath: "id" });
      database.createObjectStore("contents");
    },
    // A later release in another tab waits for this one to let go.
    blocking(_current, _wanted, event) {
      (event.target as IDBDatabase).close();
      connection = undefined;
    },
    terminated: () => (connection = undefined),
  });
  return connection.catch((error: unknown) => {
    connection = undefined;
    throw error;
  });
}

export async function summaries(): Promise<Summary[]> {
  return (await connect()).getAll("summaries");
}

export async function load(id: string): Promise<Stored | undefined> {
  const transaction = (await connect()).transaction(STORES);
  const [summary, content] = await Promise.all([
    transaction.objectStore("summaries").get(id),
    transaction.objectStore("contents").get(id),
    transaction.done,
  ]);
  return summary && content !== undefined ? { summary, content } : undefined;
}

/**
 * Stores a text that was made from the revision `base`, and gives the id that it got. If another writer has changed the
 * document since, the text becomes a new document, whose id is its writer's. Saving a revision twice does no harm.
 */
export function save({ summary, content }: Stored, base: Revision | undefined): Promise<string> {
  return change(async (transaction) => {
    const { revision } = summary;
    const { id, old } = await findPlace(transaction, summary, base);
    if (old && old.revision.count >= revision.count) return id;
    const name = old || id !== summary.id ? old?.name : summary.name;
    await transaction.objectStore("contents").put(content instanceof Blob ? content : content.toString(), id);
    await transaction.objectStore("summaries").put({ ...summary, id, name });
    return id;
  });
}

/** Changes what is known about a document, and not its text. */
export function amend(id: string, amended: (summary: Summary) => Summary): Promise<void> {
  return change(async (transaction) => {
    const store = transaction.objectStore("summaries");
    const summary = await store.get(id);
    if (summary) await store.put(amended(summary));
  });
}

/** An older copy has no say in the settings of a newer text. */
export function saveParameters({ id, revision, parameters }: Summary): Promise<void> {
  return amend(id, (stored) => (isSame(stored.revision, revision) ? { ...stored, parameters } : stored));
}

export function remove(id: string): Promise<void> {
  return change(async (transaction) => {
    await transaction.objectStore("summaries").delete(id);
    await transaction.objectStore("contents").delete(id);
  });
}

/** Whether `next`, which was made from `base`, carries on from what is stored. */
export function follows(stored: Revision, next: Revision, base: Revision | undefined): boolean {
  return stored.writer === next.writer || isSame(stored, base);
}

export function isSame(one: Revision, other: Revision | undefined): boolean {
  return one.writer === other?.writer && one.count === other.count;
}

async function findPlace(transaction: Transaction, summary: Summary, base: Revision | undefined): Promise<{ id: string; old?: Summary }> {
  for (const id of [summary.id, summary.revision.writer]) {
    const old = await transaction.objectStore("summaries").get(id);
    if (!old || follows(old.revision, summary.revision, base)) return { id, old };
  }
  return { id: randomId() };
}

async function change<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
  const transaction = (await connect()).transaction(STORES, "readwrite");
  const [result] = await Promise.all([work(transaction), transaction.done]);
  return result;
}
