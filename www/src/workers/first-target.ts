// Guesses which target an input needs, before the compiler is there to say. A wrong guess costs only time and bytes.
import { preload } from "./parts";

interface Settings {
  target?: string | null;
  cpu?: string | null;
}

interface Request {
  text?: string;
  show?: { settings: Settings };
}

const TARGETS = Object.entries({ "x86-64": /^(x86.64|amd64)/, arm: /^(arm(?!64)|thumb)/, amdgpu: /^amdg/, bpf: /^bpf/ });
/** A triple stands near the top. */
const OPENING_CHARACTERS = 4096;

/** For each session, what takes its settings. Only the first ones count. */
const sessions = new Map<number, (settings: Settings) => void>();
const preloads = new Map<string, Promise<void>>();

/**
 * Settles when the compiler may have this request. A session's first text waits for the settings that follow it, or it
 * would be compiled for the default target, and fetch that.
 */
export async function preloadFirstTarget(session: number, request: unknown): Promise<void> {
  const { text, show } = request as Request;
  if (sessions.has(session)) {
    if (show) sessions.get(session)?.(show.settings);
    return;
  }
  if (text === undefined) {
    sessions.set(session, () => undefined);
    return;
  }
  const { target, cpu } = await new Promise<Settings>((resolve) => sessions.set(session, resolve));
  const triple = target ?? (cpu ? undefined : tripleOf(text.slice(0, OPENING_CHARACTERS)));
  const [name] = TARGETS.find(([, pattern]) => pattern.test(triple ?? "")) ?? [];
  if (name === undefined) return;
  if (!preloads.has(name)) preloads.set(name, preload(name));
  await preloads.get(name);
}

function tripleOf(opening: string): string | undefined {
  const isLog = opening.includes("IR Dump");
  if (isLog) return undefined;
  const hasOtherHints = /target-cpu|target datalayout/.test(opening);
  return /^target triple = "(.*)"/m.exec(opening)?.[1] ?? (hasOtherHints ? undefined : "x86-64");
}
