// Runs clang for a page, in one worker for the whole document. A run cannot be interrupted, so stopping it replaces the worker.
import { spawn } from "../workers/spawn";
import type { Activity, Job, Outcome } from "./job";
import type { Loaded } from "./load";
import { release } from "./release";
import workerUrl from "./runner.worker?worker&url";
import type { Reply, Request } from "./runner.worker";
import { isKept } from "./store";

/** How long the worker may be silent. */
const PATIENCE_SECONDS = 60;

let worker: Worker | undefined;
/** Kept here so that a new worker starts with the compiled module. */
let loaded: Loaded | undefined;
/** Settles when all jobs so far have. */
let queue: Promise<unknown> = Promise.resolve();

/** Errors in the input are an outcome. It rejects for any other trouble, with a sentence for the user, and when aborted. */
export function run(job: Job, signal: AbortSignal, onActivity: (activity: Activity) => void): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason as Error);
    signal.addEventListener("abort", abort);
    queue = queue
      .then(() => perform(job, signal, onActivity))
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

/** How much of the compiler a first run would still have to fetch. */
export async function downloadBytes(): Promise<number> {
  const files = release();
  if (!files || loaded) return 0;
  const missing = [files.decoder, files.catalogue, files.compiler].map(async (file) => ((await isKept(file)) ? 0 : file.bytes));
  return (await Promise.all(missing)).reduce((sum, bytes) => sum + bytes);
}

function perform(job: Job, signal: AbortSignal, onActivity: (activity: Activity) => void): Promise<Outcome> {
  signal.throwIfAborted();
  const request: Request = worker ? { job } : { job, loaded };
  const current = (worker ??= spawn(workerUrl));
  let timer: ReturnType<typeof setTimeout> | undefined;
  const finished = new AbortController();

  return new Promise<Outcome>((resolve, reject) => {
    const stop = (message: string) => {
      current.terminate();
      worker = undefined;
      reject(new Error(message));
    };
    const watch = (activity?: Activity) => {
      clearTimeout(timer);
      timer = setTimeout(() => stop(impatienceWith(activity)), PATIENCE_SECONDS * 1000);
    };
    const hear = ({ data }: MessageEvent<Reply>) => {
      if ("outcome" in data) resolve(data.outcome);
      else if ("failure" in data) reject(new Error(data.failure));
      else if ("loaded" in data) loaded = data.loaded;
      else {
        watch(data.activity);
        onActivity(data.activity);
      }
    };
    const untilFinished = { signal: finished.signal };
    signal.addEventListener("abort", () => stop("Cancelled."), untilFinished);
    current.addEventListener("error", () => stop("The worker that runs clang could not be loaded."), untilFinished);
    current.addEventListener("message", hear, untilFinished);
    current.postMessage(request);
    watch();
  }).finally(() => {
    clearTimeout(timer);
    finished.abort();
  });
}

function impatienceWith(activity?: Activity): string {
  if (activity?.kind === "downloading") return `The download of ${activity.what} stalled.`;
  return `clang was stopped, because it had not finished after ${PATIENCE_SECONDS} seconds.`;
}
