// Finds the text, its language and its flags in those Compiler Explorer links that carry it.
import { decompressFromBase64 } from "lz-string";
import rison from "rison";
import type { Saved } from "./storage";

/** Longer than any real link, and short enough that inflating it cannot exhaust memory. */
const MAX_LENGTH = 100_000;

/** By the id of a compiler. */
const TARGETS = Object.entries({ bpf: /bpf/, aarch64: /arm(64|v8)|aarch64/, arm: /arm/ });
/** By Compiler Explorer's names. */
const LANGUAGES = new Map([["c", "c"], ["c++", "c++"], ["openclc", "opencl"], ["hip", "hip"]]);

/** A part of its state: an editor or a compiler. The keys differ between the two kinds of link. */
interface Part {
  source?: unknown;
  lang?: unknown;
  language?: unknown;
  id?: unknown;
  compiler?: unknown;
  options?: unknown;
}

export async function readCompilerExplorerLink(link: string): Promise<Saved> {
  const payload = /(#g:|#z:|\/clientstate\/)(.*)/.exec(link.replace(/^<(.*)>$/, "$1"));
  if (!payload) {
    throw new Error(
      "A Compiler Explorer short link (/z/…) keeps its code on their server, which passlens never contacts. " +
        "Open it there, and copy either the code or the full link from the Share menu.",
    );
  }
  const [, kind = "", text = ""] = payload;
  const state = text.length > MAX_LENGTH ? undefined : await decode(kind, text).catch(() => undefined);
  const parts = partsOf(state);
  const editors = parts.filter(({ source }) => typeof source === "string");
  const editor = editors.find(({ source }) => /^\s*define\s/m.test(source as string)) ?? editors[0];
  if (!editor) throw new Error("This Compiler Explorer link was cut short, or holds no source text.");
  return { text: editor.source as string, parameters: parametersOf(editor, parts) };
}

function parametersOf(editor: Part, parts: Part[]): string {
  const lang = LANGUAGES.get(String(editor.lang ?? editor.language));
  if (!lang) return "";
  // A compiler either lies in its editor, or names it as its source.
  const candidates = [...partsOf(editor), ...parts.filter(({ source }) => source === (editor.id ?? 1))];
  const compiler = candidates.find(({ options }) => typeof options === "string");
  const name = [compiler?.compiler, compiler?.id].find((name) => typeof name === "string") ?? "";
  const [target = ""] = TARGETS.find(([, pattern]) => pattern.test(name)) ?? [];
  const pairs = Object.entries({ lang, target, flags: (compiler?.options ?? "") as string }).filter(([, value]) => value);
  return pairs.map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&");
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

function partsOf(state: unknown): Part[] {
  return typeof state === "object" && state !== null ? [state, ...Object.values(state).flatMap(partsOf)] : [];
}
