// What clang is asked to do, and what comes of it.

export interface Job {
  /** For clang's driver, without the input file and `-o -`. */
  arguments: string[];
  /** The name of the input, in the working directory. */
  file: string;
  contents: string | Uint8Array;
  /** Other files in that directory. */
  neighbours?: Record<string, Uint8Array>;
}

export interface Outcome {
  succeeded: boolean;
  /** Standard output. */
  output: string;
  /** Standard error. */
  messages: string;
}

export type Activity =
  | { kind: "downloading"; what: string; done: number; total: number }
  | { kind: "precompiling" }
  | { kind: "running" };
