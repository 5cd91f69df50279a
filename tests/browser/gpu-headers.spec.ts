// Our headers for OpenCL and HIP, with a native clang. To check what a function computes, macros put constants in place
// of the hardware's answers, and LLVM folds the rest.
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { passlens, root, run } from "./support/tools";

const OPENCL = "#include <passlens/opencl.h>\n";
const HIP = "#include <hip/hip_runtime.h>\n";
const UNOPTIMISED = "-Xclang -disable-llvm-passes";

function compile(source: string, flags: string): string {
  const headers = join(root, "compiler/driver/headers");
  return run("clang-22", [..."-O2 -S -emit-llvm -nogpulib -Werror -o -".split(" "), "-I", headers, ...flags.trim().split(" "), "-"], source).stdout;
}

const opencl = (source: string, flags = "", cpu = "gfx1100") => compile(source, `-x cl --target=amdgcn-amd-amdhsa -mcpu=${cpu} ${flags}`);
const hip = (source: string, flags = "", cpu = "gfx1100") => compile(source, `-x hip --cuda-device-only -nogpuinc --offload-arch=${cpu} ${flags}`);

/** `compile` gets a function for each expression, with `prefix` before it. */
function expectValues(expected: Record<string, number>, prefix: string, compile: (functions: string) => string): void {
  const expressions = Object.keys(expected);
  const ir = compile(expressions.map((expression, index) => `${prefix} long f${index}() { return ${expression}; }`).join("\n"));
  const values = Array.from(ir.matchAll(/ret i64 (.*)/g), ([, value]) => Number(value));
  expect(Object.fromEntries(expressions.map((expression, index) => [expression, values[index]]))).toEqual(expected);
}

const builtins = (values: Record<string, string | number>) => Object.entries(values).map(([name, value]) => `#define __builtin_amdgcn_${name} ${value}\n`).join("");

/** The last, partial group along x. The table has the layout of the hidden arguments, in halves of a word. */
const LAUNCH = `${builtins({ "workitem_id_x()": 3, "workitem_id_y()": 1, "workitem_id_z()": 0, "workgroup_id_x()": 5, "workgroup_id_y()": 2, "workgroup_id_z()": 6 })}
${builtins({ "implicitarg_ptr()": "hidden" })}
static constant __attribute__((aligned(8))) ushort hidden[36] = {
  5, 0, 4, 0, 7, 0, 64, 2, 1, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1000, 0, 0, 0, 20, 0, 0, 0, 0, 0, 0, 0, 3 };
`;

test("OpenCL's work-item functions and arithmetic give the values that the standard asks for", () => {
  const expected = {
    "get_work_dim()": 3,
    "get_global_id(0)": 1000 + 5 * 64 + 3,
    "get_global_id(1)": 20 + 2 * 2 + 1,
    "get_global_id(2)": 6,
    "get_global_id(3)": 0,
    "get_local_size(0)": 10,
    "get_local_size(1)": 2,
    "get_local_size(3)": 1,
    "get_num_groups(0)": 6,
    "get_num_groups(1)": 4,
    "get_global_size(0)": 5 * 64 + 10,
    "get_global_size(3)": 1,
    "min(-1, 1)": -1,
    "min(~0u, 1u)": 1,
    "popcount((char)-1)": 8,
    "clamp((int2)(9, -9), -2, 3).y": -2,
    "dot((float4)(1, 2, 3, 4), (float4)(1, 10, 100, 1000))": 4321,
    "mix(10.f, 20.f, .25f) * 2": 25,
    "vload3(1, (constant ushort *)hidden).y": 7,
    "vload4(1, (constant ushort *)hidden).z": 64,
  };
  expectValues(expected, "", (functions) => opencl(LAUNCH + OPENCL + functions, "-cl-std=CL2.0"));
});

test("HIP's shuffles read the right lanes, and its arithmetic has the right types", () => {
  // Lane 13 of 32, where each lane's value is its number.
  const wave = builtins({ "mbcnt_hi(mask, base)": 13, "wavefrontsize()": 32, "ds_bpermute(address, value)": "((address) / 4)" });
  const expected = {
    "__shfl(0, 34)": 2,
    "__shfl(0, 2, 8)": 10,
    "__shfl_up(0, 5, 8)": 8,
    "__shfl_up(0, 6, 8)": 13,
    "__shfl_down(0, 2, 8)": 15,
    "__shfl_down(0, 3, 8)": 13,
    "__shfl_down(0ll, 16)": 29 * 2 ** 32 + 29,
    "__shfl_xor(0, 8, 8)": 5,
    "__shfl_xor(0, 16, 8)": 13,
    "__shfl_xor(0, 16)": 29,
    "min(-1, 1u)": 1,
    "__clz(0)": 32,
    "__ffs(8)": 4,
    "__mulhi(-1, 1)": -1,
    "sizeof(sqrt(1.f)) * 100 + sizeof(sqrt(1)) * 10 + sizeof(fmax(1.f, 1))": 488,
    "sizeof(float3) * 100 + alignof(float4)": 1216,
  };
  expectValues(expected, "__device__ __attribute__((used))", (functions) => hip(wave + HIP + functions));
});

const OPENCL_KERNEL = `kernel void dot(global float *a, local float *shared, global int *count) {
  size_t i = get_global_id(0);
  shared[get_local_id(0)] = fma(sqrt(a[i]), fabs(a[0]), get_num_groups(0));
  barrier(CLK_LOCAL_MEM_FENCE);
  vstore4(clamp(vload4(i, shared), 0.f, 1.f), i, a);
  atomic_add(count, atomic_cmpxchg(count + 1, 0, get_local_size(0)));
}`;

const HIP_PROGRAM = `__global__ void __launch_bounds__(256, 2) sum(const float4 *in, float *total, int n) {
  __shared__ float partial[8];
  float value = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) value += expf(in[i].x);
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down(value, step);
  partial[threadIdx.x / warpSize] = value;
  __syncthreads();
  if (__any(value > 0)) atomicAdd(total, partial[0]);
}
int main() {
  float4 *in;
  float *total, result;
  if (hipMalloc(&in, 64) != hipSuccess || hipMalloc((void **)&total, 4) != hipSuccess) return 1;
  sum<<<1, dim3(256)>>>(in, total, 4);
  hipLaunchKernelGGL(sum, dim3(1), dim3(256), 0, 0, in, total, 4);
  return hipMemcpy(&result, total, 4, hipMemcpyDeviceToHost);
}`;

for (const cpu of ["gfx1100", "gfx942"]) {
  test(`passlens compiles kernels that use the headers for ${cpu}, and no call is left`, () => {
    for (const ir of [opencl(OPENCL + OPENCL_KERNEL, UNOPTIMISED, cpu), hip(HIP + HIP_PROGRAM, UNOPTIMISED, cpu)]) {
      const assembly = passlens(["llc"], passlens(["opt", "-O2"], ir));
      expect(assembly).toContain("s_barrier");
      expect(assembly).not.toContain("s_swappc");
    }
  });
}

test("the headers add no function and no line of their own", () => {
  const flags = `${UNOPTIMISED} -g`;
  expect(opencl(OPENCL, flags) + hip(HIP, flags)).not.toMatch(/^(define|declare)/m);
  expect(opencl(OPENCL + OPENCL_KERNEL, flags) + hip(HIP + HIP_PROGRAM, flags)).not.toMatch(/distinct !DISubprogram\(name: "(?!dot"|sum"|__clang_ocl)/);
  expect(compile(`${OPENCL}kernel void k(global int *a) { *a = get_global_id(0); }`, "-x cl --target=spir64")).toContain("declare");
});
