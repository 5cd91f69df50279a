// clang's worker. The client sends it a job only when it has answered the one before.
import type { Activity, Job, Outcome } from "./job";
import { load, type Loaded } from "./load";
import { Runner } from "./runner";
import { useDecoder } from "./unpack";

export interface Request {
  job: Job;
  /** What an earlier worker loaded. */
  loaded?: Loaded;
}

export type Reply = { activity: Activity } | { loaded: Loaded } | { outcome: Outcome } | { failure: string };

const reply = (message: Reply) => postMessage(message);
const report = (activity: Activity) => reply({ activity });
let runner: Runner | undefined;

onmessage = async ({ data: { job, loaded } }: MessageEvent<Request>) => {
  try {
    runner ??= new Runner(await (loaded ? takeOver(loaded) : loadAndShare()));
    reply({ outcome: await runner.run(job, report) });
    runner.prepare();
  } catch (error) {
    reply({ failure: error instanceof Error ? error.message : String(error) });
  }
};

async function loadAndShare(): Promise<Loaded> {
  const loaded = await load(report);
  reply({ loaded });
  return loaded;
}

async function takeOver(loaded: Loaded): Promise<Loaded> {
  await useDecoder(loaded.decoder);
  return loaded;
}
