// Has clang print a file of bitcode as text.
import type { Job, Outcome } from "../clang/job";

const PRINT = ["-S", "-emit-llvm", "-O0", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"];
/** The linker's words for the two lines that clang replaces by its own. */
const HEADER_LINES = { "target datalayout": "data layouts", "target triple": "target triples" };
const MAX_BYTES = 16 << 20;

export async function disassemble(file: File, run: (job: Job) => Promise<Outcome>): Promise<File> {
  if (file.size > MAX_BYTES) throw new Error(`This bitcode is larger than the limit of ${MAX_BYTES >> 20} MiB.`);
  const input = { file: "input.bc", contents: new Uint8Array(await file.arrayBuffer()) };
  const printed = await run({ ...input, arguments: PRINT });
  if (!printed.succeeded) {
    const reason = /error: (.*)/.exec(printed.messages)?.[1] ?? printed.messages;
    throw new Error(`LLVM 22 could not read the bitcode in ${file.name}: ${reason}`);
  }
  // clang puts its own machine in the module's place, and names the module's only when it links two that differ.
  const linking = ["-Xclang", "-mlink-bitcode-file", "-Xclang", input.file];
  const { messages } = await run({ file: "empty.c", contents: "", arguments: [...PRINT, ...linking], neighbours: { [input.file]: input.contents } });
  let text = printed.output;
  for (const [key, words] of Object.entries(HEADER_LINES)) {
    const own = new RegExp(`different ${words}: '[^']*' is '([^']*)'`).exec(messages)?.[1];
    text = text.replace(new RegExp(`^${key} = .*\n`, "m"), () => (own ? `${key} = "${own}"\n` : ""));
  }
  return new File([text], file.name);
}
