// Which headers come from where, and which are downloaded together. `src/clang/search-path.ts` names the same folders.
import { join } from "node:path";
import { debianFolder } from "./debian.ts";
import { cache, root } from "./folders.ts";

/** The archive of headers in clang's npm package, unpacked. */
export const resources = join(cache, "resources");

export interface Recipe {
  name: string;
  /** It follows "the headers of". */
  title: string;
  /** Under `/include`. */
  folder: string;
  from: string;
  /** The Debian package that `from` is in, if it is in one. */
  debian?: string;
  /** Which paths within `from` it takes, if not all. A path that an earlier pack has taken is left out. */
  only?: RegExp;
  /** Our own files, which are added to those or replace them. */
  own?: string;
}

const clang = { folder: "clang", from: join(resources, "include") };
const own = (folder: string) => join(root, "www/src/clang/headers", folder);
const debian = (name: string, path: string) => ({ debian: name, from: join(debianFolder(name), path) });
const library = (name: string, title: string) => ({ name, title, folder: name });

/** The npm package lacks the headers that LLVM's build generates for Arm. */
const generated = { folder: "clang", ...debian("libclang-common-22-dev:amd64", "usr/lib/llvm-22/lib/clang/22/include") };
const uapi = (architecture: string, triple: string) => debian(`linux-libc-dev-${architecture}-cross`, `usr/${triple}/include`);

export const RECIPES: Recipe[] = [
  { name: "standard", title: "clang", ...clang, only: /^(std|__std|__float|(float|inttypes|iso646|limits|tgmath|unwind|varargs)\.h)/ },
  { name: "opencl", title: "OpenCL", ...clang, only: /^opencl-c-base\.h/ },
  { name: "opencl-whole", title: "OpenCL's built-in functions", ...clang, only: /^opencl-c\.h/ },
  { name: "gpu-intrinsics", title: "the GPU intrinsics", ...clang, only: /^(amdgpu|gpu|nvptx)intrin\.h/ },
  { name: "acle", title: "Arm's C extensions", ...clang, only: /^(arm\w*|ptrauth)\.h/ },
  { name: "x86", title: "the x86 intrinsics", ...clang, only: /^(?!htm|l[as]|s390|spirv|ve[cl]|hexagon)(\w*intrin\w*|cet|cpuid|mm3dnow|mm_malloc)\.h/ },
  { name: "mve", title: "Arm's MVE", ...generated, only: /^arm_(mve|cde)\.h/ },
  { name: "sve", title: "Arm's SVE", ...generated, only: /^arm_s[vm]e\.h/ },
  { name: "neon", title: "Arm's NEON", ...generated, only: /^arm_\w+\.h/ },
  { ...library("gpu", "OpenCL's and HIP's functions"), from: join(root, "compiler/driver/headers") },
  { ...library("libc++", "libc++"), from: join(resources, "include/c++/v1"), only: /^(?!__cxx03\/|module\.modulemap|libcxx\.imp)/, own: own("libc++") },
  { ...library("musl-x86_64", "musl for x86-64"), ...debian("musl-dev:amd64", "usr/include/x86_64-linux-musl") },
  { ...library("musl-aarch64", "musl for AArch64"), ...debian("musl-dev:arm64", "usr/include/aarch64-linux-musl") },
  { ...library("musl-arm", "musl for Arm"), ...debian("musl-dev:armhf", "usr/include/arm-linux-musleabihf") },
  { ...library("newlib", "newlib"), ...debian("libnewlib-dev", "usr/include/newlib") },
  { ...library("linux", "Linux"), ...uapi("amd64", "x86_64-linux-gnu"), only: /^(linux|asm-generic)\// },
  { ...library("linux-x86_64", "Linux for x86-64"), ...uapi("amd64", "x86_64-linux-gnu"), only: /^asm\// },
  { ...library("linux-aarch64", "Linux for AArch64"), ...uapi("arm64", "aarch64-linux-gnu"), only: /^asm\// },
  { ...library("linux-arm", "Linux for Arm"), ...uapi("armhf", "arm-linux-gnueabihf"), only: /^asm\// },
  { ...library("libbpf", "libbpf"), ...debian("libbpf-dev:amd64", "usr/include") },
  { ...library("bpf", "the BPF target"), from: own("bpf") },
];
