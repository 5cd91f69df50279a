// Gives the compiler its demanglers, the first time that an input may need them.
import init, { demangle } from "#wasm/demangler.js";
import wasmUrl from "#wasm/demangler_bg.wasm?url";
import type { Engine } from "#wasm/worker.js";
import { wasmSource } from "./wasm-source";

const MANGLED = /(@"?|for function )(_[ZR]|\?)/;

/** Without `text`, as for a file that is yet to be read, they are loaded anyway. If they cannot be, names stay mangled. */
export async function loadDemanglers(engine: Engine, text?: string): Promise<void> {
  if (text !== undefined && !MANGLED.test(text)) return;
  await init(wasmSource(wasmUrl)).then(() => engine.useDemangler(demangle), console.warn);
}
