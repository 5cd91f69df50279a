// The JavaScript API, for browsers and Node. It compiles on the calling thread.
import { Engine } from "#wasm/worker.js";
import { loadDemanglers } from "../workers/demangler";
import { loadWholeCompiler } from "../workers/parts";

export interface Options {
  /** The input is source in this language, and not IR. It needs clang, as does `compiler: "llvm"`. */
  lang?: "c" | "c++" | "opencl" | "hip";
  /** More flags for clang, as in a shell. */
  flags?: string;
  /** Whose IR passes run. LLVM's have no cost model here, and give no assembly. */
  compiler?: "passlens" | "llvm";
  /** `x86-64`, `aarch64`, `arm`, `amdgpu`, `bpf` or a triple. By default, the input's triple decides. */
  target?: string;
  cpu?: string;
  /** A level such as `O2` (the default), `O3` or `Oz`, a pipeline such as `sroa,instcombine`, or `none`. */
  passes?: string;
  ignoreOptnone?: boolean;
  disabledPasses?: string[];
  disabledRules?: string[];
  intelSyntax?: boolean;
  /** As LLVM's `-force-vector-width` and `-force-vector-interleave`. */
  vectorWidth?: number;
  vectorInterleave?: number;
  /** Whether loops with no pragma, and straight-line code, are vectorised. By default the level decides. */
  vectorizeLoops?: boolean;
  vectorizeSlp?: boolean;
}

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  /** Lines and columns count from 1. The line is 0 for a diagnostic about the whole input. */
  line: number;
  column: number;
  length: number;
  message: string;
  help: string | null;
}

export interface Step {
  /** The pass, and for its later runs their number: `instcombine.2`. */
  name: string;
  pass: string;
  level: "ir" | "dag" | "machine" | "assembly";
  changed: boolean;
  sizeBefore: number;
  sizeAfter: number;
  /** One for each verdict of the step's view. */
  judged: { line: number; isLoop: boolean; vectorized: boolean }[];
}

export interface Listing {
  text: string;
  /** For each line of the text, the lines of the input that it came from. */
  origins: number[][];
}

export interface StepView {
  before: Listing;
  after: Listing;
  fired: { rule: string; identity: string; lines: number[] }[];
  declined: { reason: string; lines: number[] }[];
  verdicts: Verdict[];
}

/** Why a loop or some straight-line code was vectorised, or was not. Its sentences have code between backticks. */
export interface Verdict {
  lines: number[];
  isLoop: boolean;
  vectorized: boolean;
  summary: string;
  /** The accesses or the value that are to blame. */
  culprits: { text: string; lines: number[] }[];
  /** What would change the answer, and what that does to the program's meaning. */
  remedies: { advice: string; caution: string | null }[];
  /** Each width that was costed. The cost is that of all its lanes together. */
  widths: { lanes: number; cost: number; chosen: boolean }[];
  /** What is tested before the vector loop is entered. */
  checks: { text: string; lines: number[] }[];
}

export interface Compilation {
  /** The user's own functions come first. */
  readonly functions: string[];
  /** Warnings and notes, and an error for each function that the back end cannot compile. */
  readonly diagnostics: Diagnostic[];
  steps(functionName: string): Step[];
  view(functionName: string, step: string): StepView;
  assembly(functionName: string): string;
  /** Frees the compilation's memory now, without waiting for the garbage collector. */
  close(): void;
}

/** The input was refused. */
export class CompileError extends Error {
  constructor(readonly diagnostics: Diagnostic[]) {
    super(diagnostics.map(({ line, column, message }) => (line ? `${line}:${column}: ${message}` : message)).join("\n"));
    this.name = "CompileError";
  }
}

interface PackedListing {
  text: string;
  /** Both hold 32-bit numbers. */
  origins: Uint8Array;
  originEnds: Uint8Array;
}

/** The latest update of each kind. */
interface Updates {
  program: { diagnostics: Diagnostic[]; contents: { functions: { name: string }[] } | null };
  function: { steps: Step[]; assembly: PackedListing };
  step: { before: PackedListing; after: PackedListing; reasons: Pick<StepView, "fired" | "declined" | "verdicts"> };
}

let loading: Promise<Engine> | undefined;
let sessionCount = 0;
const abandoned = new FinalizationRegistry<number>((session) => void loading?.then((engine) => engine.close(session)));

/** Compiles LLVM IR or source, recording every step. Rejects with a {@link CompileError} if the input is refused. */
export async function compile(input: string, options: Options = {}): Promise<Compilation> {
  const engine = await (loading ??= load());
  await loadDemanglers(engine, input);
  const session = ++sessionCount;
  const settings = structuredClone(options);
  const latest = {} as Updates;
  const show = (view: object) => {
    engine.request(session, { show: { settings, view: { ...view, metadata: true } } });
    while (engine.isCompiling(session)) engine.work(session);
    Object.assign(latest, ...engine.updates(session));
    return latest;
  };
  engine.request(session, { text: input });
  try {
    do show({});
    while (await runAwaitedJob(engine, session));
  } catch (error) {
    engine.close(session);
    throw error;
  }
  const { diagnostics, contents } = latest.program;
  if (!contents) {
    engine.close(session);
    throw new CompileError(diagnostics);
  }
  const functions = contents.functions.map(({ name }) => name);
  let isClosed = false;
  const showFunction = (name: string, step?: string) => {
    if (isClosed) throw new Error("the compilation is closed");
    if (!functions.includes(name)) throw new RangeError(`there is no function @${name}`);
    return show({ function: name, step });
  };
  const compilation: Compilation = {
    functions,
    diagnostics,
    steps: (name) => showFunction(name).function.steps,
    assembly: (name) => showFunction(name).function.assembly.text,
    view(name, step) {
      const shown = showFunction(name, step);
      if (!shown.function.steps.some((known) => known.name === step)) throw new RangeError(`there is no step ${step}`);
      const { before, after, reasons } = shown.step;
      const { fired, declined, verdicts } = reasons;
      return { before: unpack(before), after: unpack(after), fired, declined, verdicts: verdicts.map(withoutInternals) };
    },
    close() {
      isClosed = true;
      engine.close(session);
    },
  };
  // Every method holds this closure, so it lives as long as any of them can be called.
  abandoned.register(showFunction, session);
  return compilation;
}

/** Says whether the session waited for clang. */
async function runAwaitedJob(engine: Engine, session: number): Promise<boolean> {
  const number = engine.awaitedJob(session);
  if (number === undefined) return false;
  const { run } = await import("../clang/direct");
  const outcome = await run(engine.job(session));
  await loadDemanglers(engine, outcome.output);
  engine.request(session, { outcome: { number, outcome } });
  return true;
}

function withoutInternals({ remedies, widths, ...rest }: Verdict): Verdict {
  return {
    ...rest,
    remedies: remedies.map(({ advice, caution }) => ({ advice, caution })),
    widths: widths.map(({ lanes, cost, chosen }) => ({ lanes, cost, chosen })),
  };
}

function unpack({ text, origins, originEnds }: PackedListing): Listing {
  const lines = [...new Uint32Array(origins.buffer)];
  const ends = [...new Uint32Array(originEnds.buffer)];
  return { text, origins: ends.map((end, index) => lines.slice(ends[index - 1] ?? 0, end)) };
}

async function load(): Promise<Engine> {
  await loadWholeCompiler().catch((error: unknown) => {
    // The next call tries again.
    loading = undefined;
    throw error;
  });
  return new Engine(() => undefined);
}
