// Does jobs, one at a time, on the thread that it is on.
import type { Inode } from "@bjorn3/browser_wasi_shim";
import { decode, encode } from "./bytes";
import { type Command, plan } from "./driver";
import { HeaderTree, PackNeeded } from "./header-tree";
import type { Activity, Job, Outcome } from "./job";
import type { Loaded } from "./load";
import { asWithoutShortcut, type Invocation, Precompiler } from "./precompiled";
import { type Exit, Program, readOnlyFile } from "./program";
import { Recent } from "./recent";

const KEPT_COMMANDS = 64;

type Report = (activity: Activity) => void;

export class Runner {
  readonly #program: Program;
  readonly #headers: HeaderTree;
  readonly #precompiler: Precompiler;
  readonly #commands = new Recent<Command | Outcome>(KEPT_COMMANDS);

  constructor({ compiler, catalogue }: Loaded) {
    this.#program = new Program(compiler);
    this.#headers = new HeaderTree(catalogue);
    this.#precompiler = new Precompiler(this.#headers);
  }

  /** Uses idle time to make the next job quicker. */
  prepare(): void {
    this.#program.prepare();
  }

  async run(job: Job, report: Report): Promise<Outcome> {
    const input = { ...job.neighbours, [job.file]: typeof job.contents === "string" ? encode(job.contents) : job.contents };
    const drive = (args: string[]) => this.#invoke({ arguments: args, files: input }, { kind: "running" }, report);
    const command = await this.#commands.get([job.arguments, job.file], () => plan(job.arguments, job.file, drive));
    if ("succeeded" in command) return command;

    const precompile = (invocation: Invocation) => this.#invoke(invocation, { kind: "precompiling" }, report);
    const shortcut = await this.#precompiler.shortcut(command, job, precompile);
    const invocation = { arguments: [...command.arguments, ...(shortcut?.arguments ?? [])], files: { ...shortcut?.files, ...input } };
    const { succeeded, output, messages } = await this.#invoke(invocation, { kind: "running" }, report);
    const note = succeeded ? "" : this.#headers.noteOnLacking(messages, command.folders);
    const said = shortcut ? asWithoutShortcut(messages, job.file) : messages;
    return { succeeded, output: decode(output), messages: command.messages + said + note };
  }

  /** Starts again after each pack of headers that turns out to be needed. */
  async #invoke({ arguments: args, files }: Invocation, activity: Activity, report: Report): Promise<Exit> {
    for (;;) {
      const root = new Map<string, Inode>([["include", this.#headers.root]]);
      for (const [name, data] of Object.entries(files)) root.set(name, readOnlyFile(data));
      report(activity);
      try {
        return await this.#program.run(args, root);
      } catch (error) {
        if (!(error instanceof PackNeeded)) throw error;
        await this.#headers.fetch(error.pack, report);
      }
    }
  }
}
