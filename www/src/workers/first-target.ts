// Guesses which target an input needs, before the compiler is there to say. A wrong guess costs only time and bytes.
import type { Request } from "./envelopes";
import { preload } from "./parts";

const TARGETS = Object.entries({
  "x86-64": /^(x86.64|amd64)/,
  aarch64: /^(aarch64|arm64)/,
  arm: /^(arm|thumb)/,
  amdgpu: /^amdg/,
  bpf: /^bpf/,
});
/** A triple stands near the top. */
const OPENING_CHARACTERS = 4096;

const seenSessions = new Set<number>();
const preloads = new Map<string, Promise<void>>();

/** Settles when the compiler may have these requests. Only a session's first ones count, which hold its text and settings. */
export async function preloadFirstTarget(session: number, requests: Request[]): Promise<void> {
  if (seenSessions.has(session)) return;
  seenSessions.add(session);
  const text = requests[0]?.text;
  if (text === undefined) return;
  const { target, cpu, lang } = requests.at(-1)?.show?.settings ?? {};
  const triple = target ?? (cpu || lang ? undefined : tripleOf(text.slice(0, OPENING_CHARACTERS)));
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
