// Programs in each language, and what a native clang with passlens makes of them.
import { runNatively } from "./native-clang";
import { passlens } from "./tools";

export interface Sample {
  lang: string;
  source: string;
  target: string;
  /** As a user would type them for a native clang. */
  triple: string;
  flags: string;
}

const WITH_LIBC = `#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry { int32_t key; long weight; size_t count; };

long tally(const struct entry *entries, unsigned n, struct entry *best) {
  long total = INT_MAX / 3;
  for (unsigned i = 0; i < n; i++)
    total += entries[i].weight ^ (uint16_t)entries[i].key;
  memcpy(best, entries, sizeof *best);
  return total == EOF ? EXIT_FAILURE : total;
}
`;

export const CONTAINERS = `#include <algorithm>
#include <vector>

int largest(const std::vector<int> &values) {
  return values.empty() ? 4242 : *std::max_element(values.begin(), values.end());
}
`;

const OPENCL = `kernel void scale(global float *out, global const float *in, float factor) {
  size_t i = get_global_id(0);
  out[i] = in[i] * factor;
  barrier(CLK_GLOBAL_MEM_FENCE);
}
`;

const HIP = `#include <hip/hip_runtime.h>

__global__ void reverse(int *data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = data[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}
`;

const LIBBPF = `#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} counts SEC(".maps");

SEC("xdp") int count_ip(struct xdp_md *ctx) {
  struct ethhdr *frame = (void *)(long)ctx->data;
  if ((void *)(frame + 1) > (void *)(long)ctx->data_end) return XDP_DROP;
  __u32 key = 0;
  __u64 *count = bpf_map_lookup_elem(&counts, &key);
  if (count && frame->h_proto == bpf_htons(ETH_P_IP)) ++*count;
  return XDP_PASS;
}
`;

const NEON = `#include <arm_neon.h>
void brighten(uint8_t *pixels, uint8_t by) {
  uint8x16x3_t colours = vld3q_u8(pixels);
  colours.val[1] = vqaddq_u8(colours.val[1], vdupq_n_u8(by));
  vst3q_u8(pixels, colours);
}
`;

const X86 = { target: "x86-64", triple: "x86_64-unknown-linux-gnu", flags: "" };
const AARCH64 = { target: "aarch64", triple: "aarch64-unknown-linux-gnu", flags: "" };
const ARM = { target: "arm", triple: "thumbv8.1m.main-none-eabihf", flags: "-mcpu=cortex-m55" };
const GPU = { target: "amdgpu", triple: "amdgcn-amd-amdhsa", flags: "-mcpu=gfx1100 -nogpulib" };
const BPF = { target: "bpf", triple: "bpfel", flags: "-mcpu=v3 -g" };

export const SAMPLES: Sample[] = [
  ...[X86, AARCH64, ARM, GPU, BPF].map((machine) => ({ lang: "c", source: WITH_LIBC, ...machine })),
  { lang: "c++", source: CONTAINERS, ...X86 },
  { lang: "opencl", source: OPENCL, ...GPU, flags: `${GPU.flags} -include passlens/opencl.h` },
  { lang: "hip", source: HIP, ...GPU, flags: "--cuda-device-only --offload-arch=gfx1100 -nogpulib -nogpuinc" },
  { lang: "c", source: LIBBPF, ...BPF },
  { lang: "c", source: NEON, ...AARCH64 },
];

/** The whole file, without the lines that only debug info adds. */
export function nativeAssembly({ lang, source, triple, flags }: Sample): string {
  const machine = [lang === "hip" ? "" : `--target=${triple}`, flags].join(" ");
  const line = `-x ${lang === "opencl" ? "cl" : lang} ${machine} -O2 -S -emit-llvm -Xclang -disable-llvm-passes -fno-discard-value-names`;
  const { succeeded, output, messages } = runNatively({ arguments: line.split(/ +/), file: "input", contents: source }, triple);
  if (!succeeded) throw new Error(messages);
  return passlens(["llc"], passlens(["opt", "-O2"], output)).replace(/^(\t\.loc|\t\.file \d|\.Ldebug_begin).*\n/gm, "");
}

export function answering(value: number): string {
  return `int answer(int x) {\n  return x ^ ${value};\n}\n`;
}
