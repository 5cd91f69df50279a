// Precompiles the headers at the start of a source, so that an edit further down need not parse them again.
import { encode } from "./bytes";
import type { Command } from "./driver";
import { DownloadError } from "./download";
import type { HeaderTree } from "./header-tree";
import type { Job } from "./job";
import { preambleOf } from "./preamble";
import type { Exit } from "./program";
import { Recent } from "./recent";

/** One for `<iostream>` takes about 10 MB. */
const KEPT = 6;
const LANGUAGES = ["c", "c++", "cl", "hip"];
/** With these the preprocessor's own work shows, comments have other rules, or another precompiled header is in play. */
const UNSUITABLE_FLAG =
  /^(-H|-v|-Weverything|-Wunused-macros|-debug-info-macro|-dependency-file|-std=(c89|c90|gnu89|gnu90|iso9899:199[04].*)|-fmodules|-imacros|-include-pch)$/;
/** It would lack the `using` declarations of C++'s headers. */
const FULL_DEBUG_INFO = /^-debug-info-kind=(?!line-)/;
const HEADER = "preamble.h";
const PRECOMPILED = "preamble.pch";

/** A run of the compiler, and the files that it finds in its working directory. */
export interface Invocation {
  arguments: string[];
  files: Record<string, Uint8Array>;
}

export class Precompiler {
  readonly #headers: HeaderTree;
  /** Undefined where precompiling failed. */
  readonly #made = new Recent<Uint8Array | undefined>(KEPT);

  constructor(headers: HeaderTree) {
    this.#headers = headers;
  }

  /** What to add to a run of the command, so that it starts from a precompiled header. Nothing if it cannot. */
  async shortcut(command: Command, { file, contents }: Job, run: (invocation: Invocation) => Promise<Exit>): Promise<Invocation | undefined> {
    if (typeof contents !== "string" || !isSuitable(command)) return undefined;
    const { text, length } = preambleOf(contents, (header) => this.#headers.has(header, command.folders));
    if (text === "" && !command.arguments.includes("-include")) return undefined;

    // The directive makes messages name the source, and not this file.
    const header = encode(`#line 1 ${JSON.stringify(file)}\n${text}`);
    const precompiled = await this.#made.get([command.arguments, text], () => precompile(command, header, run));
    const skipped = encode(contents.slice(0, length)).length;
    return precompiled && {
      arguments: ["-include-pch", PRECOMPILED, "-fno-validate-pch", `-preamble-bytes=${skipped},1`],
      files: { [HEADER]: header, [PRECOMPILED]: precompiled },
    };
  }
}

function isSuitable({ language, arguments: args }: Command): boolean {
  const has = (pattern: RegExp) => args.some((flag) => pattern.test(flag));
  const describesHeaders = ["c++", "hip"].includes(language) ? has(FULL_DEBUG_INFO) : args.includes("-debug-info-kind=unused-types");
  return LANGUAGES.includes(language) && args.includes("-emit-llvm") && !has(UNSUITABLE_FLAG) && !describesHeaders;
}

/** clang takes a precompiled header to be included by the source's first line, and makes the paths within it absolute. */
export function asWithoutShortcut(messages: string, file: string): string {
  const from = "In file included from ";
  return messages
    .replaceAll(`${from}${file}:1:\n${from}/${file}:`, `${from}${file}:`)
    .replaceAll(`${from}${file}:1:\n${from}<built-in>:`, `${from}<built-in>:`)
    .replaceAll(`\n/${file}:`, `\n${file}:`);
}

async function precompile(command: Command, header: Uint8Array, run: (invocation: Invocation) => Promise<Exit>): Promise<Uint8Array | undefined> {
  const flags = command.arguments.slice(0, -1).map((flag) => (flag === "-emit-llvm" ? "-emit-pch" : flag));
  try {
    // Otherwise each run would instantiate the templates that the headers themselves use, which is most of its time.
    const args = [...flags, "-fpch-instantiate-templates", HEADER];
    const { succeeded, output, messages } = await run({ arguments: args, files: { [HEADER]: header } });
    // A warning would not be given again by the runs that use the result.
    return succeeded && messages === "" ? output : undefined;
  } catch (error) {
    // A download may work the next time, and the run without the shortcut would need it too.
    if (error instanceof DownloadError) throw error;
    return undefined;
  }
}
