// The compiler's worker: it works in short slices, and reads its messages in between.
import { Engine } from "#wasm/worker.js";
import { loadDemanglers } from "./demangler";
import type { FromWorker, ToWorker } from "./envelopes";
import { preloadFirstTarget } from "./first-target";
import { DownloadError, loadCompiler } from "./parts";

const SLICE_MILLISECONDS = 12;
const PROGRESS_MILLISECONDS = 100;
/** This many steps after a pause are announced one by one, so that a hang can be put down to its pass. */
const ANNOUNCED_STEPS = 1000;
/** Requests closer than this are typing, and the announcements would take as long as the compiling. */
const PAUSE_MILLISECONDS = 1000;

const post = (message: FromWorker) => postMessage(message);
const tickets = new Map<number, number>();
const wakeUp = new MessageChannel();
let current = { session: 0, activity: "starting" };
let panic: string | undefined;
let announcementsLeft = 0;
let lastRequest = -Infinity;
let lastProgress = 0;
let isAwake = false;

const loading = loadCompiler().then(() => new Engine((message) => (panic = message)));
loading.catch((error: unknown) => post({ kind: "unavailable", message: String(error) }));

// Reading a file takes a while, and the messages behind it must wait their turn.
let queue: Promise<unknown> = loading;
onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === "request") queue = Promise.all([queue, preloadFirstTarget(data.session, data.request)]);
  queue = queue.then(async () => receive(await loading, data).catch(crash));
};
wakeUp.port1.onmessage = () => void loading.then(workSlice).catch(crash);

async function receive(engine: Engine, message: ToWorker): Promise<void> {
  const { session, ticket } = message;
  switch (message.kind) {
    case "request":
      await loadDemanglers(engine, (message.request as { text?: string }).text ?? "");
      tickets.set(session, ticket);
      if (performance.now() - lastRequest > PAUSE_MILLISECONDS) announcementsLeft = ANNOUNCED_STEPS;
      lastRequest = lastProgress = performance.now();
      engine.request(session, message.request);
      break;
    case "ask":
      answer(message, "replaying a step", () => engine.ask(session, message.question));
      break;
    case "open":
      if (message.file.size > Engine.maxFileBytes()) {
        const error = `This file is larger than the limit of ${Engine.maxFileBytes() >> 20} MiB.`;
        post({ kind: "answer", session, ticket, error });
        break;
      }
      await loadDemanglers(engine);
      await message.file.arrayBuffer().then(
        (buffer) => answer(message, "reading the file", () => engine.open(session, new Uint8Array(buffer))),
        () => post({ kind: "answer", session, ticket, error: "This file could not be read." }),
      );
      break;
    case "close":
      tickets.delete(session);
      engine.close(session);
  }
  if (!isAwake) wakeUp.port2.postMessage(null);
  isAwake = true;
}

/** The engine throws a string for a question that has no answer; anything else is a crash. */
function answer({ session, ticket }: ToWorker, activity: string, compute: () => unknown): void {
  current = { session, activity };
  post({ kind: "working", ...current, exact: true });
  try {
    post({ kind: "answer", session, ticket, answer: compute() });
  } catch (error) {
    if (typeof error !== "string") throw error;
    post({ kind: "answer", session, ticket, error });
  }
}

function workSlice(engine: Engine): void {
  const session = engine.busiest();
  if (session === undefined) {
    isAwake = false;
    post({ kind: "idle" });
    return;
  }
  const deadline = performance.now() + SLICE_MILLISECONDS;
  // What a page waits for is sent as soon as it is ready, before the other functions are finished.
  const wasBusy = engine.isAwaited(session);
  let busy: boolean;
  let isFirst = true;
  do {
    current = { session, activity: engine.activity(session) };
    if (announcementsLeft-- > 0 || isFirst) post({ kind: "working", ...current, exact: announcementsLeft > 0 });
    isFirst = false;
    engine.work(session);
    busy = engine.isAwaited(session);
  } while (busy === wasBusy && performance.now() < deadline && engine.busiest() === session);

  // A quick compilation arrives whole, and so is drawn once.
  if (!busy || performance.now() - lastProgress > PROGRESS_MILLISECONDS) {
    lastProgress = performance.now();
    const [ticket, updates] = [tickets.get(session) ?? 0, engine.updates(session)];
    if (wasBusy || updates.length > 0) post({ kind: "updates", session, ticket, updates, busy });
  }
  wakeUp.port2.postMessage(null);
}

function crash(error: unknown): void {
  if (error instanceof DownloadError) post({ kind: "unavailable", session: current.session, message: error.message });
  else post({ kind: "crashed", ...current, message: panic ?? String(error) });
  close();
}
