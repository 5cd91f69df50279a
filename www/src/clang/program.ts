// Runs clang's WebAssembly module as a WASI command. Each run uses up an instance.
import { ConsoleStdout, File, type Inode, OpenFile, PreopenDirectory, WASI } from "@bjorn3/browser_wasi_shim";
import { type Bytes, decode, encode, Gathered } from "./bytes";

const OUTPUT_LIMIT_MIB = 256;

export interface Exit {
  succeeded: boolean;
  output: Bytes;
  messages: string;
}

interface Process {
  wasi: WASI;
  instance: Parameters<WASI["start"]>[0];
}

export class Program {
  readonly #module: WebAssembly.Module;
  #next?: Promise<Process>;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  /** Makes the next run's instance ahead of time. If that fails, the run tries again. */
  prepare(): void {
    this.#next ??= instantiate(this.#module);
    this.#next.catch(() => (this.#next = undefined));
  }

  /** `root` is the file system, and the working directory too. */
  async run(args: string[], root: Map<string, Inode>): Promise<Exit> {
    const next = this.#next ?? instantiate(this.#module);
    this.#next = undefined;
    const streams = new Streams();
    try {
      const { wasi, instance } = await next;
      wasi.args = ["clang", ...args];
      wasi.fds = [new OpenFile(new File([])), ...streams.descriptors(), new PreopenDirectory("/", root)];
      const succeeded = wasi.start(instance) === 0;
      return { succeeded, output: streams.output.bytes(), messages: decode(streams.messages.bytes()) };
    } catch (error) {
      throw explained(error, streams);
    }
  }
}

/** It shares the data, which the library's constructor would copy. */
export function readOnlyFile(data: Uint8Array): File {
  return Object.assign(new File([], { readonly: true }), { data });
}

async function instantiate(module: WebAssembly.Module): Promise<Process> {
  const wasi = new WASI([], [], [], { debug: false });
  // The library's own counts characters, and so leaves too little room for arguments beyond ASCII.
  const args_sizes_get = (countAddress: number, sizeAddress: number) => {
    const memory = new DataView(wasi.inst.exports.memory.buffer);
    memory.setUint32(countAddress, wasi.args.length, true);
    memory.setUint32(sizeAddress, encode(wasi.args.join("\0")).length + 1, true);
    return 0;
  };
  const instance = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: { ...wasi.wasiImport, args_sizes_get } });
  return { wasi, instance: instance as unknown as Process["instance"] };
}

/** Standard output and standard error. */
class Streams {
  readonly output = new Gathered();
  readonly messages = new Gathered();

  descriptors(): ConsoleStdout[] {
    return [this.output, this.messages].map((stream) => new ConsoleStdout((piece) => this.#add(stream, piece)));
  }

  #add(stream: Gathered, piece: Uint8Array): void {
    const length = this.output.length + this.messages.length + piece.length;
    if (length > OUTPUT_LIMIT_MIB << 20) throw new Error(`clang was stopped, because it printed more than ${OUTPUT_LIMIT_MIB} MiB.`);
    stream.add(piece);
  }
}

/** Turns what the engine throws into a sentence. Any other error stays as it is. */
function explained(error: unknown, streams: Streams): unknown {
  if (!(error instanceof Error)) return error;
  if (/call stack|too much recursion/i.test(error.message)) {
    return new Error("clang overflowed its stack. The input is nested too deeply for a browser.");
  }
  if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) return error;
  const lastWords = decode(streams.messages.bytes().subarray(-2000));
  if (error instanceof RangeError || /out of memory|bad_alloc/i.test(lastWords)) return new Error("clang ran out of memory.");
  const [reason = error.message] = /(Assertion failed|LLVM ERROR|UNREACHABLE executed).*/.exec(lastWords) ?? [];
  return new Error(`clang crashed (${reason}).`);
}
