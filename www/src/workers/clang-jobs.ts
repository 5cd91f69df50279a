// Runs clang for one session: only its newest job, and only once the user has asked for clang.
import type { Activity, Job, Outcome } from "../clang/job";

export interface NumberedJob {
  number: number;
  job: Job;
}

/** As `ClangStatus` in `web/page/src/state/clang.rs`. */
export interface ClangStatus {
  phase: "idle" | "asking" | "downloading" | "working" | "stopped";
  message: string;
  percent?: number;
}

interface Running {
  number: number;
  stop: AbortController;
  /** When clang began on the input itself, after any download and precompiling. */
  since: number;
}

interface Listener {
  finished(number: number, outcome: Outcome): void;
  changed(status: ClangStatus): void;
}

/** Only these are quick enough to follow each key. The others wait for a pause in the typing. */
const QUICK_FILES = ["input.c", "input.cl"];
const PAUSE_MILLISECONDS = 400;
/** A quicker run is not announced. */
const NOTICEABLE_MILLISECONDS = 800;
/** A newer job stops a run that has taken this long. For a shorter one, starting clang again would cost more. */
const PATIENCE_MILLISECONDS = 5000;
const NO_SESSIONS_JOB = 0;
const IDLE: ClangStatus = { phase: "idle", message: "" };

/** The embeds that wait for the reader to ask. One click serves them all. */
const unasked = new Set<ClangJobs>();
let isAskedInDocument = false;

export class ClangJobs {
  #wanted?: NumberedJob;
  #running?: Running;
  #status = IDLE;
  #lastEdit = -Infinity;
  #pause?: ReturnType<typeof setTimeout>;
  #isCancelled = false;

  /** On the site, the user has asked by the time that there is a job. */
  constructor(
    private readonly mustAsk: boolean,
    private readonly listener: Listener,
  ) {}

  /** An outcome will come without the user doing anything. */
  get isUnderWay(): boolean {
    return this.#wanted !== undefined && !["asking", "stopped"].includes(this.#status.phase);
  }

  noteEdit(): void {
    this.#lastEdit = performance.now();
  }

  want(job: NumberedJob | undefined): void {
    this.#wanted = job;
    const running = this.#running;
    if (running && performance.now() - running.since > PATIENCE_MILLISECONDS) running.stop.abort();
    if (job) this.#start();
    else this.#rest();
  }

  /** The user asks for clang, or for another try. */
  resume(): void {
    isAskedInDocument = true;
    this.#isCancelled = false;
    for (const jobs of new Set([this, ...unasked])) jobs.#start();
    unasked.clear();
  }

  stop(): void {
    // A download starts again only when it is asked for, and a run with the next edit.
    this.#isCancelled = this.#status.phase === "downloading";
    this.#running?.stop.abort();
    const message = this.#isCancelled ? "The download was cancelled. This input needs clang." : "clang was stopped.";
    this.#report(this.#wanted ? { phase: "stopped", message } : IDLE);
  }

  /** For a job that no session waits for. It rejects with a message for the user. */
  async runNow(job: Job): Promise<Outcome> {
    this.#running?.stop.abort();
    const running = { number: NO_SESSIONS_JOB, stop: new AbortController(), since: Infinity };
    try {
      return await this.#run(job, running);
    } catch (error) {
      throw running.stop.signal.aborted ? new Error("clang was stopped, so the file was not opened.") : error;
    } finally {
      this.#isCancelled = false;
      this.#start();
    }
  }

  #rest(): void {
    const isForFile = this.#running?.number === NO_SESSIONS_JOB;
    if (isForFile) return;
    if (this.#status.phase === "downloading") this.#running?.stop.abort();
    this.#isCancelled = false;
    unasked.delete(this);
    this.#report(IDLE);
  }

  #start(): void {
    clearTimeout(this.#pause);
    const wanted = this.#wanted;
    if (!wanted || this.#running || this.#isCancelled) return;
    if (this.mustAsk && !isAskedInDocument) {
      unasked.add(this);
      this.#report({ phase: "asking", message: "" });
      return;
    }
    this.#report(IDLE);
    const rest = QUICK_FILES.includes(wanted.job.file) ? 0 : this.#lastEdit + PAUSE_MILLISECONDS - performance.now();
    if (rest > 0) this.#pause = setTimeout(() => this.#start(), rest);
    else void this.#serve(wanted);
  }

  async #serve({ number, job }: NumberedJob): Promise<void> {
    const running = { number, stop: new AbortController(), since: Infinity };
    try {
      const outcome = await this.#run(job, running);
      if (this.#wanted?.number === number) this.#wanted = undefined;
      this.listener.finished(number, outcome);
    } catch (error) {
      const hasFailed = this.#wanted?.number === number && !running.stop.signal.aborted;
      if (hasFailed) this.#report({ phase: "stopped", message: (error as Error).message });
    }
    if (this.#status.phase !== "stopped") this.#start();
  }

  async #run(job: Job, running: Running): Promise<Outcome> {
    this.#running = running;
    let announcement: ReturnType<typeof setTimeout> | undefined;
    const follow = (activity: Activity) => {
      clearTimeout(announcement);
      if (running.stop.signal.aborted) return;
      running.since = activity.kind === "running" ? performance.now() : Infinity;
      const isNews = activity.kind !== "running" || this.#status.phase !== "idle";
      if (isNews) this.#report(describe(activity));
      else announcement = setTimeout(() => this.#report(describe(activity)), NOTICEABLE_MILLISECONDS);
    };
    try {
      const { run } = await import("../clang/client").catch(() => {
        throw new Error("The code that runs clang could not be loaded. Reload the page when you are online.");
      });
      return await run(job, running.stop.signal, follow);
    } finally {
      clearTimeout(announcement);
      if (this.#running === running) this.#running = undefined;
      if (this.#status.phase !== "stopped" && !this.#running) this.#report(IDLE);
    }
  }

  #report(status: ClangStatus): void {
    if (status === this.#status) return;
    this.#status = status;
    this.listener.changed(status);
  }
}

function describe(activity: Activity): ClangStatus {
  if (activity.kind === "running") return { phase: "working", message: "clang is running…" };
  if (activity.kind === "precompiling") return { phase: "working", message: "clang is precompiling the headers, once…" };
  const { what, done, total } = activity;
  const size = total < 1e6 ? `${Math.ceil(total / 1e3)} kB` : `${(total / 1e6).toFixed(1)} MB`;
  return { phase: "downloading", message: `Downloading ${what}, ${size}, once.`, percent: Math.floor((100 * done) / (total || 1)) };
}
