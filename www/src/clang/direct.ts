// Runs clang on the calling thread, in Node or in a browser. Nothing can stop a run that hangs.
import type { Job, Outcome } from "./job";
import type { Runner } from "./runner";

const ignore = () => undefined;
let runner: Runner | undefined;
/** Settles when all jobs so far have. */
let queue: Promise<unknown> = Promise.resolve();

/** Errors in the input are an outcome. It rejects for any other trouble, with a sentence for the user. */
export function run(job: Job): Promise<Outcome> {
  const outcome = queue.then(async () => (runner ??= await start()).run(job, ignore));
  queue = outcome.catch(ignore);
  return outcome;
}

async function start(): Promise<Runner> {
  const [{ load }, { Runner }] = await Promise.all([import("./load"), import("./runner")]);
  return new Runner(await load(ignore));
}
