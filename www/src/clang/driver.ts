// Asks clang's driver for the compiler's own command line. Under WASI the driver cannot start the compiler itself.
import { decode } from "./bytes";
import type { Outcome } from "./job";
import type { Exit } from "./program";
import { searchPath } from "./search-path";

/** In place of WebAssembly, which cannot be HIP's host. A later `--target` overrides it. */
const DEFAULT_TARGET = "--target=x86_64-unknown-linux-gnu";
/** What `-###` prints besides the commands. */
const BANNER = /^(.*clang version |Target: |Thread model: |InstalledDir: |Build config: | \(in-process\))/;
/** The driver's folders of headers, and an option that it gives for HIP, which only AMDGPU's back end knows. */
const DROPPED_PAIR = /^(-internal-(externc-)?isystem |-mllvm -amdgpu-internalize-symbols$)/;
const SEVERAL_COMMANDS = "clang: error: these flags need more than one run of the compiler, or another tool, which a browser does not have\n";

export interface Command {
  /** They start with `-cc1`, and end with `-x`, the language and the input. */
  arguments: string[];
  language: string;
  folders: string[];
  /** The driver's warnings. */
  messages: string;
}

/** Gives an outcome where the driver has done all that there is to do, as for `--version` or a wrong flag. */
export async function plan(flags: string[], file: string, run: (args: string[]) => Promise<Exit>): Promise<Command | Outcome> {
  const args = [DEFAULT_TARGET, ...flags, file, "-o", "-"];
  const { succeeded, output, messages: printed } = await run(["-###", ...args]);
  if (flags.includes("-###")) return { succeeded, output: decode(output), messages: printed };

  const lines = printed.split(/(?<=\n)/);
  const isCommand = (line: string) => line.startsWith(' "');
  const messages = lines.filter((line) => !isCommand(line) && !BANNER.test(line)).join("");
  const [command, ...others] = lines.filter(isCommand).map(wordsOf);
  if (!succeeded || !command) return { succeeded, output: decode(output), messages };
  const start = command.indexOf("-cc1");
  if (start < 0 || others.length > 0) return { succeeded: false, output: "", messages: messages + SEVERAL_COMMANDS };
  return { ...adapted(command.slice(start), flags), messages };
}

function wordsOf(line: string): string[] {
  return Array.from(line.matchAll(/"((?:[^"\\]|\\.)*)"/g), ([, word = ""]) => word.replace(/\\(.)/g, "$1"));
}

/** Puts our folders of headers in place of the driver's, and drops what this build cannot take. */
function adapted(words: string[], flags: string[]): Omit<Command, "messages"> {
  const valueOf = (flag: string) => words[words.lastIndexOf(flag) + 1] ?? "";
  const language = valueOf("-x");
  const triple = valueOf("-triple");
  const folders = searchPath({ triple, language, flags });
  const startsDroppedPair = (index: number) => DROPPED_PAIR.test(words.slice(index, index + 2).join(" "));
  const kept = words.filter((_, index) => !startsDroppedPair(index) && !startsDroppedPair(index - 1));
  const added = [...folders.flatMap((folder) => ["-internal-isystem", folder]), ...workarounds(triple, flags)];
  kept.splice(kept.lastIndexOf("-x"), 0, ...added);
  return { arguments: kept, language, folders };
}

/** For BPF with line tables alone, clang 22 crashes when it describes the parameters of an external function that is called. */
export function workarounds(triple: string, flags: string[]): string[] {
  const level = flags.findLast((flag) => /^-g(gdb|lldb)?[0-3]?$|^-g(line-|mlt$|dwarf(-\d)?$)/.test(flag)) ?? "";
  return triple.startsWith("bpf") && /^-g(line-|mlt|(gdb)?1)/.test(level) ? ["-gno-call-site-info"] : [];
}
