// Sessions in the one compiler worker that a document has. A worker that crashes or hangs is replaced.
import { Text } from "@codemirror/state";
import type { Splice, Writing } from "../editor/writing";
import { ClangJobs, type ClangStatus } from "./clang-jobs";
import workerUrl from "./compiler.worker?worker&url";
import type { FromWorker, Request, ToWorker } from "./envelopes";
import { spawn } from "./spawn";

/** No single step takes this long on any input within the limits. */
const HANG_SECONDS = 30;

const channels = new Map<number, Channel>();
let worker: Worker | undefined;
let watchdog: ReturnType<typeof setTimeout> | undefined;
let sessionCount = 0;

interface Reply {
  answer?: Uint8Array;
  text?: Text;
}

interface Asker {
  text?: Text;
  resolve(reply: Reply): void;
  reject(error: Error): void;
}

export class Channel {
  readonly #session = ++sessionCount;
  readonly #asked = new Map<number, Asker>();
  #ticket = 0;
  #lastRequest = 0;
  /** With the latest `show`, it is all that a new worker must be told. A file is a log that is too large to edit. */
  #input: Writing | File = "";
  #carriedIr = "";
  #show: Request = {};
  #isInputSent = false;
  /** Counts the changes of the worker's input. */
  #edition = 0;
  #isWorkerBusy = false;
  readonly clang: ClangJobs;

  constructor(
    private readonly onUpdates: (updates: Uint8Array | undefined, busy: boolean) => void,
    private readonly onCrash: (message: string) => void,
    onClang: (phase: ClangStatus["phase"], message: string, percent: number | undefined, busy: boolean) => void,
    isEmbedded: boolean,
  ) {
    channels.set(this.#session, this);
    this.clang = new ClangJobs(isEmbedded, {
      finished: (number, outcome) => this.#request({ outcome: { number, outcome } }),
      changed: ({ phase, message, percent }) => onClang(phase, message, percent, this.#isBusy),
    });
  }

  get #isBusy(): boolean {
    return this.#isWorkerBusy || this.clang.isUnderWay;
  }

  /** The IR that came with the source. It is sent with the next text. */
  carry(ir: string): void {
    this.#carriedIr = ir;
  }

  /** It is sent with the next `show`, so that it is not compiled under the old settings first. */
  replace(input: Writing | File): void {
    this.#input = input;
    this.#isInputSent = false;
    this.#edition++;
  }

  edit(text: Writing, splice: Splice): void {
    this.clang.noteEdit();
    if (!this.#isInputSent || splice.to - splice.from === splice.length) {
      this.replace(text);
      this.#catchUp();
      return;
    }
    this.#input = text;
    this.#edition++;
    this.#request({ splice });
  }

  show(request: Request): void {
    this.#show = request;
    this.#catchUp();
  }

  async ask(question: unknown): Promise<Uint8Array | undefined> {
    return (await this.#await({ kind: "ask", session: this.#session, ticket: ++this.#ticket, question })).answer;
  }

  /** Makes a file the input. Gives its text, unless it is a log too large to edit. */
  async open(file: File): Promise<Text | undefined> {
    const edition = this.#edition;
    const { text } = await this.#sendFile(file);
    if (edition !== this.#edition) {
      // An edit of the old text has reached the worker after the file.
      this.#isInputSent = false;
      return this.open(file);
    }
    if (!this.#isInputSent) this.#request(this.#show);
    this.#input = text ?? file;
    this.#isInputSent = true;
    return text;
  }

  close(): void {
    channels.delete(this.#session);
    this.clang.want(undefined);
    post({ kind: "close", session: this.#session, ticket: ++this.#ticket });
  }

  receive(message: Extract<FromWorker, { ticket: number }>): void {
    const asker = this.#asked.get(message.ticket);
    switch (message.kind) {
      case "updates":
        this.#isWorkerBusy = message.busy || message.ticket < this.#lastRequest;
        this.onUpdates(message.updates, this.#isBusy);
        break;
      case "job":
        this.clang.want(message.job);
        break;
      case "lines":
        if (asker) asker.text = (asker.text ?? Text.empty).append(decode(message.bytes));
        break;
      case "answer":
        this.#asked.delete(message.ticket);
        if (message.error === undefined) asker?.resolve({ answer: message.answer, text: asker.text });
        else asker?.reject(new Error(message.error));
    }
  }

  /** `blame` is given to the session that the worker was serving. */
  lose(blame: string | undefined): void {
    for (const asker of this.#asked.values()) asker.reject(new Error(blame ?? "The compiler had to be restarted."));
    this.#asked.clear();
    this.#isWorkerBusy = false;
    this.clang.want(undefined);
    const wasSent = this.#isInputSent;
    this.replace(this.#input);
    // After a crash the input is sent again only with the user's next change, or it would crash for ever.
    if (blame !== undefined) this.onCrash(blame);
    else if (wasSent) this.#catchUp();
  }

  #catchUp(): void {
    const unsent = this.#isInputSent ? undefined : this.#input;
    this.#isInputSent = true;
    if (unsent instanceof File) this.#sendLog(unsent);
    if (unsent === undefined || unsent instanceof File) this.#request(this.#show);
    else this.#request({ text: unsent.toString() }, { carry: this.#carriedIr }, this.#show);
  }

  #sendLog(log: File): void {
    const edition = this.#edition;
    this.#sendFile(log).catch((error: unknown) => {
      if (edition === this.#edition) this.onCrash((error as Error).message);
    });
  }

  #sendFile(file: File): Promise<Reply> {
    return this.#await({ kind: "open", session: this.#session, ticket: ++this.#ticket, file });
  }

  #request(...requests: Request[]): void {
    this.#lastRequest = ++this.#ticket;
    this.#isWorkerBusy = true;
    post({ kind: "requests", session: this.#session, ticket: this.#ticket, requests });
  }

  #await(message: ToWorker): Promise<Reply> {
    post(message);
    return new Promise((resolve, reject) => this.#asked.set(message.ticket, { resolve, reject }));
  }
}

function decode(bytes: Uint8Array): Text {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  return Text.of(text.split(text.includes("\r") ? /\r\n?|\n/ : "\n"));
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
