// What goes around the messages of `compiler/protocol` between a channel and the compiler's worker.

/** Tickets count up within a session, so a reply can say how much of the conversation it reflects. */
export type ToWorker = { session: number; ticket: number } & (
  | { kind: "request"; request: unknown }
  | { kind: "ask"; question: unknown }
  | { kind: "open"; file: File }
  | { kind: "close" }
);

export type FromWorker =
  | { kind: "updates"; session: number; ticket: number; updates: unknown[]; busy: boolean }
  | { kind: "answer"; session: number; ticket: number; answer?: unknown; error?: string }
  /** `exact` is false once there are too many steps to announce each. */
  | { kind: "working"; session: number; activity: string; exact: boolean }
  | { kind: "idle" }
  | { kind: "crashed"; session: number; activity: string; message: string }
  /** With a session, only that one needs what is missing. */
  | { kind: "unavailable"; session?: number; message: string };
