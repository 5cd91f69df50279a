// Saves a large text from a worker. The database copies what it is given in one long task.
import type { Writing } from "../../editor/writing";
import { spawn } from "../../workers/spawn";
import type { Revision, Summary } from "./database";
import workerUrl from "./scribe.worker?worker&url";
import type { FromScribe, ToScribe } from "./scribe.worker";

/** In UTF-16 units. Each piece is a task of its own. */
const PIECE = 1 << 18;

/** As `save`, but gives nothing if it fails. */
export function saveInWorker(summary: Summary, text: Writing, base: Revision | undefined): Promise<string | undefined> {
  return new Promise((resolve) => {
    const worker = spawn(workerUrl);
    let sent = 0;
    const sendNext = () => {
      const message: ToScribe = sent < text.length ? text.slice(sent, sent + PIECE).toString() : { summary, base };
      sent += PIECE;
      worker.postMessage(message);
    };
    const finish = (id?: string) => {
      worker.terminate();
      resolve(id);
    };
    worker.onmessage = ({ data }: MessageEvent<FromScribe>) => (data === "more" ? sendNext() : finish(data.id));
    worker.onerror = () => finish();
    sendNext();
  });
}
