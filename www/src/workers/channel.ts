// Sessions in the one compiler worker that a document has. A worker that crashes or hangs is replaced.
import workerUrl from "./compiler.worker?worker&url";
import type { FromWorker, ToWorker } from "./envelopes";
import { spawn } from "./spawn";

/** No single step takes this long on any input within the limits. */
const HANG_SECONDS = 30;

const channels = new Map<number, Channel>();
let worker: Worker | undefined;
let watchdog: ReturnType<typeof setTimeout> | undefined;
let sessionCount = 0;

export class Channel {
  readonly #session = ++sessionCount;
  readonly #asked = new Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>();
  #ticket = 0;
  #lastRequest = 0;
  #onUpdates?: (updates: unknown[], busy: boolean) => void;

  listen(onUpdates: (updates: unknown[], busy: boolean) => void): void {
    this.#onUpdates = onUpdates;
    channels.set(this.#session, this);
  }

  send(request: unknown): void {
    this.#lastRequest = ++this.#ticket;
    post({ kind: "request", session: this.#session, ticket: this.#ticket, request });
  }

  ask(question: unknown): Promise<unknown> {
    return this.#await({ kind: "ask", session: this.#session, ticket: ++this.#ticket, question });
  }

  open(file: File): Promise<unknown> {
    return this.#await({ kind: "open", session: this.#session, ticket: ++this.#ticket, file });
  }

  close(): void {
    channels.delete(this.#session);
    post({ kind: "close", session: this.#session, ticket: ++this.#ticket });
  }

  receive(message: FromWorker): void {
    if (message.kind === "updates") {
      this.#onUpdates?.(message.updates, message.busy || message.ticket < this.#lastRequest);
    } else if (message.kind === "answer") {
      const asker = this.#asked.get(message.ticket);
      this.#asked.delete(message.ticket);
      if (message.error === undefined) asker?.resolve(message.answer);
      else asker?.reject(new Error(message.error));
    }
  }

  /** `blame` is given to the session that the worker was serving. */
  lose(blame: string | undefined): void {
    for (const asker of this.#asked.values()) asker.reject(new Error(blame ?? "The compiler had to be restarted."));
    this.#asked.clear();
    this.#onUpdates?.([blame === undefined ? "restarted" : { crashed: blame }], false);
  }

  #await(message: ToWorker): Promise<unknown> {
    post(message);
    return new Promise((resolve, reject) => this.#asked.set(message.ticket, { resolve, reject }));
  }
}

export function startCompiler(): Worker {
  if (!worker) {
    worker = spawn(workerUrl);
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => receive(data);
    worker.onerror = () => receive({ kind: "unavailable", message: "its script did not run" });
  }
  return worker;
}

function post(message: ToWorker): void {
  startCompiler().postMessage(message);
}

function receive(message: FromWorker): void {
  switch (message.kind) {
    case "working": {
      const when = message.exact ? "while" : "while, or soon after,";
      const blame = `The compiler was stopped after ${HANG_SECONDS} seconds without progress ${when} ${message.activity}.`;
      clearTimeout(watchdog);
      watchdog = setTimeout(replaceWorker, HANG_SECONDS * 1000, blame, message.session);
      break;
    }
    case "idle":
      clearTimeout(watchdog);
      break;
    case "crashed":
      replaceWorker(`The compiler crashed while ${message.activity}, which is a bug in passlens: ${message.message}`, message.session);
      break;
    case "unavailable":
      replaceWorker(`The compiler could not be loaded: ${message.message}`, message.session);
      break;
    default:
      channels.get(message.session)?.receive(message);
  }
}

/** With no culprit, every session is told why. The next message starts the new worker. */
function replaceWorker(blame: string, culprit?: number): void {
  clearTimeout(watchdog);
  worker?.terminate();
  worker = undefined;
  for (const [session, channel] of channels) channel.lose(session === (culprit ?? session) ? blame : undefined);
}
