// The compiler's worker: it works in short slices, and reads its messages in between.
import { Engine } from "#wasm/worker.js";
import { loadDemanglers } from "./demangler";
import type { FromWorker, ToWorker } from "./envelopes";
import { preloadFirstTarget } from "./first-target";
import { DownloadError, loadCompiler } from "./parts";

const SLICE_MILLISECONDS = 12;
/** A key or a click may wait this long while the worker does what nobody has asked for yet. */
const BACKGROUND_SLICE_MILLISECONDS = 2;
const PROGRESS_MILLISECONDS = 100;
/** This many steps of a new text are announced one by one, so that a hang can be put down to its pass. */
const ANNOUNCED_STEPS = 1000;
/** The announcements take as long as the steps, so a longer text does without them, as does typing. */
const MAX_ANNOUNCED_TEXT = 50_000;

const post = (message: FromWorker, ...transfer: ArrayBuffer[]) => postMessage(message, { transfer });
const tickets = new Map<number, number>();
/** The number of the run of clang that each session's page was last told of. */
const jobs = new Map<number, number | undefined>();
const wakeUp = new MessageChannel();
let current = { session: 0, activity: "starting" };
let panic: string | undefined;
let announcementsLeft = 0;
let lastAnnouncement = -Infinity;
let lastProgress = 0;
let isAwake = false;

const loading = loadCompiler().then(() => new Engine((message) => (panic = message)));
loading.catch((error: unknown) => post({ kind: "unavailable", message: String(error) }));

// Reading a file takes a while, and the messages and the work behind it must wait their turn.
let queue: Promise<unknown> = loading;
onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === "requests") queue = Promise.all([queue, preloadFirstTarget(data.session, data.requests)]);
  queue = queue.then(async () => receive(await loading, data).catch(crash));
};
wakeUp.port1.onmessage = () => {
  queue = queue.then(async () => workSlice(await loading)).catch(crash);
};

async function receive(engine: Engine, message: ToWorker): Promise<void> {
  const { session, ticket } = message;
  switch (message.kind) {
    case "requests":
      for (const request of message.requests) {
        const text = request.text ?? request.splice?.text;
        if (text !== undefined) {
          announcementsLeft = request.splice || text.length > MAX_ANNOUNCED_TEXT ? 0 : ANNOUNCED_STEPS;
          await loadDemanglers(engine, text);
        }
        const ir = request.carry ?? request.outcome?.outcome.output;
        if (ir !== undefined) await loadDemanglers(engine, ir);
        engine.request(session, request);
      }
      tickets.set(session, ticket);
      lastProgress = performance.now();
      break;
    case "ask":
      current = { session, activity: "optimising the other functions" };
      while (engine.prepareAnswer(session, message.question)) {
        if (performance.now() - lastAnnouncement > PROGRESS_MILLISECONDS) announce(false);
      }
      answer(message, "replaying a step", () => engine.ask(session, message.question));
      break;
    case "open":
      await open(engine, message);
      break;
    case "close":
      tickets.delete(session);
      jobs.delete(session);
      engine.close(session);
  }
  if (!isAwake) wakeUp.port2.postMessage(null);
  isAwake = true;
}

async function open(engine: Engine, message: Extract<ToWorker, { kind: "open" }>): Promise<void> {
  const { session, ticket, file } = message;
  const refuse = (error: string) => post({ kind: "answer", session, ticket, error });
  if (file.size > Engine.maxFileBytes()) {
    refuse(`This file is larger than the limit of ${Engine.maxFileBytes() >> 20} MiB.`);
    return;
  }
  const buffer = await file.arrayBuffer().catch(() => undefined);
  if (!buffer) {
    refuse("This file could not be read.");
    return;
  }
  announcementsLeft = 0;
  // The list of functions goes out as soon as there is one.
  lastProgress = -Infinity;
  const texts: string[] = [];
  answer(message, "reading the file", () => {
    const pieces = engine.open(session, new Uint8Array(buffer));
    if (pieces?.length === 0) pieces.push(new Uint8Array());
    for (const bytes of pieces ?? []) {
      texts.push(new TextDecoder().decode(bytes));
      post({ kind: "lines", session, ticket, bytes }, bytes.buffer);
    }
    return undefined;
  });
  if (texts.length === 0) await loadDemanglers(engine);
  for (const text of texts) await loadDemanglers(engine, text);
}

/** The engine throws a string for a question that has no answer; anything else is a crash. */
function answer({ session, ticket }: ToWorker, activity: string, compute: () => Uint8Array | undefined): void {
  current = { session, activity };
  announce(true);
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
    lastAnnouncement = -Infinity;
    post({ kind: "idle" });
    return;
  }
  // What a page waits for is sent as soon as it is ready, before the other functions are finished.
  const wasBusy = engine.isAwaited(session);
  const start = performance.now();
  const deadline = start + (wasBusy ? SLICE_MILLISECONDS : BACKGROUND_SLICE_MILLISECONDS);
  let isDue = wasBusy || session !== current.session || start - lastAnnouncement > PROGRESS_MILLISECONDS;
  let busy: boolean;
  do {
    current = { session, activity: engine.activity(session) };
    const isExact = wasBusy && announcementsLeft-- > 0;
    if (isExact || isDue) announce(isExact && announcementsLeft > 0);
    isDue = false;
    engine.work(session);
    busy = engine.isAwaited(session);
  } while (busy === wasBusy && performance.now() < deadline && engine.busiest() === session);

  // A quick compilation arrives whole, and so is drawn once.
  if (!busy || performance.now() - lastProgress > PROGRESS_MILLISECONDS) {
    lastProgress = performance.now();
    const ticket = tickets.get(session) ?? 0;
    const updates = engine.encodedUpdates(session);
    tellOfJob(engine, session, ticket);
    if (updates) post({ kind: "updates", session, ticket, updates, busy }, updates.buffer);
    else if (wasBusy) post({ kind: "updates", session, ticket, busy });
  }
  wakeUp.port2.postMessage(null);
}

function tellOfJob(engine: Engine, session: number, ticket: number): void {
  const number = engine.awaitedJob(session);
  if (number === jobs.get(session)) return;
  jobs.set(session, number);
  post({ kind: "job", session, ticket, job: number === undefined ? undefined : { number, job: engine.job(session) } });
}

/** Tells the page's watchdog what is under way. */
function announce(exact: boolean): void {
  lastAnnouncement = performance.now();
  post({ kind: "working", ...current, exact });
}

function crash(error: unknown): void {
  if (error instanceof DownloadError) post({ kind: "unavailable", session: current.session, message: error.message });
  else post({ kind: "crashed", ...current, message: panic ?? String(error) });
  close();
}
