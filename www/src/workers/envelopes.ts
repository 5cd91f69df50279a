// What goes around the messages of `compiler/protocol` between a channel and the compiler's worker.
import type { Outcome } from "../clang/job";
import type { Splice } from "../editor/writing";
import type { NumberedJob } from "./clang-jobs";

export interface Request {
  text?: string;
  splice?: Splice;
  carry?: string;
  outcome?: { number: number; outcome: Outcome };
  show?: { settings: { target?: string | null; cpu?: string | null; lang?: string | null } };
}

/** Tickets count up within a session, so a reply can say how much of the conversation it reflects. */
export type ToWorker = { session: number; ticket: number } & (
  | { kind: "requests"; requests: Request[] }
  | { kind: "ask"; question: unknown }
  | { kind: "open"; file: File }
  | { kind: "close" }
);

export type FromWorker =
  | { kind: "updates"; session: number; ticket: number; updates?: Uint8Array; busy: boolean }
  /** The run of clang that the session now waits for, if any. */
  | { kind: "job"; session: number; ticket: number; job?: NumberedJob }
  /** Some lines of a file that is being opened, as UTF-8. They come before the answer. A large log has none. */
  | { kind: "lines"; session: number; ticket: number; bytes: Uint8Array }
  | { kind: "answer"; session: number; ticket: number; answer?: Uint8Array; error?: string }
  /** `exact` is false if later steps go unannounced. */
  | { kind: "working"; session: number; activity: string; exact: boolean }
  | { kind: "idle" }
  | { kind: "crashed"; session: number; activity: string; message: string }
  /** With a session, only that one needs what is missing. */
  | { kind: "unavailable"; session?: number; message: string };
