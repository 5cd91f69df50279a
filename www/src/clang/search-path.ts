// Which headers fit a target and a language. The folders are those that the build fills.

export interface Wanted {
  triple: string;
  /** As after `-x`. */
  language: string;
  /** The driver's arguments, which may switch folders off. */
  flags?: string[];
}

/** Each row has a C library whose types are right for its triples. Any other triple gets clang's own headers alone. */
const SYSTEMS: [triple: RegExp, folders: string[]][] = [
  [/^x86_64-.*linux(?!.*x32)/, ["musl-x86_64", "linux-x86_64", "linux", "libbpf"]],
  [/^(aarch64|arm64)-.*linux(?!.*ilp32)/, ["musl-aarch64", "linux-aarch64", "linux", "libbpf"]],
  [/^(arm|thumb)(?!eb|64)[^-]*-.*linux.*eabi/, ["musl-arm", "linux-arm", "linux", "libbpf"]],
  [/^(arm|thumb|aarch64)[^-]*-(unknown|none)-(unknown-|none-)?(eabi|eabihf|elf)$/, ["newlib"]],
  // These have no C library. Their integers and pointers are those of x86-64.
  [/^bpf(el)?(-|$)/, ["bpf", "musl-x86_64", "linux-x86_64", "linux", "libbpf"]],
  [/^amdgcn(-|$)/, ["musl-x86_64"]],
];

/** In the order of the search, as paths from the root. */
export function searchPath({ triple, language, flags = [] }: Wanted): string[] {
  const allows = (...switches: string[]) => !["-nostdinc", ...switches].some((flag) => flags.includes(flag));
  // OpenCL's built-in functions have the names of C's.
  const hasLibrary = !["cl", "clcpp"].includes(language) && allows("-nostdlibinc");
  const system = (hasLibrary ? SYSTEMS.find(([pattern]) => pattern.test(triple))?.[1] : undefined) ?? [];
  const hasCxxLibrary = system.length > 0 && ["c++", "hip"].includes(language) && allows("-nostdinc++");
  const folders = [
    // The page includes these by itself, so no flag takes them away.
    "gpu",
    ...(hasCxxLibrary ? ["libc++"] : []),
    ...(allows("-nobuiltininc") ? ["clang"] : []),
    ...system,
  ];
  return folders.map((folder) => `/include/${folder}`);
}
