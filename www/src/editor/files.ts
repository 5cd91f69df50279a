// A dropped file, in a form that the compiler reads.
import type { Job, Outcome } from "../clang/job";

/** Plain, and in Apple's wrapper. */
const BITCODE_MAGIC = [0x4243c0de, 0xdec0170b];

export async function asText(file: File, run: (job: Job) => Promise<Outcome>): Promise<File> {
  // The compiler's worker says so if the file cannot be read.
  const start = await file.slice(0, 4).arrayBuffer().catch(() => undefined);
  if (start?.byteLength !== 4 || !BITCODE_MAGIC.includes(new DataView(start).getUint32(0))) return file;
  return (await import("./bitcode")).disassemble(file, run);
}
