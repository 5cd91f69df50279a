// Finds the source text in those Compiler Explorer links that carry it.
import { decompressFromBase64 } from "lz-string";
import rison from "rison";

/** Longer than any real link, and short enough that inflating it cannot exhaust memory. */
const MAX_LENGTH = 100_000;

export async function readIr(link: string): Promise<string> {
  const payload = /(#g:|#z:|\/clientstate\/)(.*)/.exec(link.replace(/^<(.*)>$/, "$1"));
  if (!payload) {
    throw new Error(
      "A Compiler Explorer short link (/z/…) keeps its code on their server, which passlens never contacts. " +
        "Open it there, and copy either the IR or the full link from the Share menu.",
    );
  }
  const [, kind = "", text = ""] = payload;
  const state = text.length > MAX_LENGTH ? undefined : await decode(kind, text).catch(() => undefined);
  const sources = findSources(state);
  const source = sources.find((source) => /^\s*define\s/m.test(source)) ?? sources[0];
  if (source === undefined) throw new Error("This Compiler Explorer link was cut short, or holds no source text.");
  return source;
}

async function decode(kind: string, text: string): Promise<unknown> {
  if (kind === "/clientstate/") return readClientState(decodeURIComponent(text.replace(/[?#].*/, "")));
  const state = rison.decode(`(${kind.slice(1)}${decodeURIComponent(text.replaceAll("+", "%20"))})`) as { z?: string };
  if (state.z === undefined) return state;
  return rison.decode(`(${decodeURIComponent(decompressFromBase64(state.z).replaceAll("+", "%20"))})`);
}

/** JSON in either alphabet of base64, perhaps deflated first. */
async function readClientState(text: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream();
  const format = ({ 0x78: "deflate", 0x1f: "gzip" } as const)[bytes[0] ?? 0];
  return new Response(format ? stream.pipeThrough(new DecompressionStream(format)) : stream).json();
}

function findSources(state: unknown): string[] {
  if (typeof state !== "object" || state === null) return [];
  const { source } = state as { source?: unknown };
  return typeof source === "string" ? [source] : Object.values(state).flatMap(findSources);
}
