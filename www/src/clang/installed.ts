// Finds the compiler in Node. The npm package leaves it out, and has it as an optional dependency.

export const NOT_INSTALLED = "Compiling source needs clang. Install it with `npm install @yowasp/clang@22.0.0-git20695-13`.";

/** The path of its WebAssembly module, if it is installed where this script can see it. */
export function installedCompiler(): string | undefined {
  const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);
  try {
    return require.resolve("@yowasp/clang").replace(/bundle\.js$/, "llvm.core.wasm");
  } catch {
    return undefined;
  }
}
