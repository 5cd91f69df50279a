// Enough of HIP to compile a kernel for AMDGPU without ROCm, and to parse the host code around it.
// What is not here is an error, and is never approximated.
#pragma once
#pragma clang system_header

#ifdef __HIP__

#include <stddef.h>
#include <stdint.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define __PL_THREADS(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __PL_THREADS_AND_WAVES(threads, waves) __PL_THREADS(threads) __attribute__((amdgpu_waves_per_eu(waves)))
#define __PL_THIRD(first, second, third, ...) third
#define __launch_bounds__(...) __PL_THIRD(__VA_ARGS__, __PL_THREADS_AND_WAVES, __PL_THREADS, )(__VA_ARGS__)

#define __PL_MEMBER __attribute__((device, always_inline, nodebug))
#define __PL_DEVICE static inline __PL_MEMBER
#define __PL_BOTH __PL_DEVICE __host__

// Vectors. Those of two and four are clang's own, which have HIP's layout and its arithmetic. One of three would be
// padded, so it is a struct.

#define __PL_VECTORS(name, T) \
  typedef T name##2 __attribute__((ext_vector_type(2))); \
  typedef T name##4 __attribute__((ext_vector_type(4))); \
  struct name##3 { T x, y, z; }; \
  __PL_BOTH name##2 make_##name##2(T __x, T __y) { return name##2{__x, __y}; } \
  __PL_BOTH name##3 make_##name##3(T __x, T __y, T __z) { return name##3{__x, __y, __z}; } \
  __PL_BOTH name##4 make_##name##4(T __x, T __y, T __z, T __w) { return name##4{__x, __y, __z, __w}; }

__PL_VECTORS(char, char)
__PL_VECTORS(uchar, unsigned char)
__PL_VECTORS(short, short)
__PL_VECTORS(ushort, unsigned short)
__PL_VECTORS(int, int)
__PL_VECTORS(uint, unsigned)
__PL_VECTORS(long, long)
__PL_VECTORS(ulong, unsigned long)
__PL_VECTORS(longlong, long long)
__PL_VECTORS(ulonglong, unsigned long long)
__PL_VECTORS(float, float)
__PL_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __PL_MEMBER __host__ constexpr dim3(unsigned __x = 1, unsigned __y = 1, unsigned __z = 1) : x(__x), y(__y), z(__z) {}
};

// Where a thread is. The runtime puts the counts of blocks after a kernel's own arguments, from version 5 of the code
// object on.

#define __PL_BLOCK_COUNT(axis) ((const __attribute__((address_space(4))) unsigned *)__builtin_amdgcn_implicitarg_ptr())[axis]
#define __PL_AXIS(axis, value) \
  __declspec(property(get = __get_##axis)) unsigned axis; \
  static __PL_MEMBER unsigned __get_##axis() { return value; }
#define __PL_COORDINATES(name, along_x, along_y, along_z) \
  struct __pl_##name { \
    __PL_AXIS(x, along_x) \
    __PL_AXIS(y, along_y) \
    __PL_AXIS(z, along_z) \
    __PL_MEMBER operator dim3() const { return dim3(x, y, z); } \
  }; \
  static constexpr __pl_##name name __attribute__((nodebug)){};
#define __PL_BUILTIN_COORDINATES(name, builtin) __PL_COORDINATES(name, builtin##_x(), builtin##_y(), builtin##_z())

__PL_BUILTIN_COORDINATES(threadIdx, __builtin_amdgcn_workitem_id)
__PL_BUILTIN_COORDINATES(blockIdx, __builtin_amdgcn_workgroup_id)
__PL_BUILTIN_COORDINATES(blockDim, __builtin_amdgcn_workgroup_size)
__PL_COORDINATES(gridDim, __PL_BLOCK_COUNT(0), __PL_BLOCK_COUNT(1), __PL_BLOCK_COUNT(2))

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// It is no constant expression, since the preprocessor is not told the size of a wave.
struct __pl_warp_size {
  __PL_MEMBER operator int() const { return __builtin_amdgcn_wavefrontsize(); }
};
static constexpr __pl_warp_size warpSize __attribute__((nodebug)){};

// Barriers and fences.

__PL_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__PL_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__PL_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__PL_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

// Atomics, which hold across the device and order nothing else.

#define __PL_UPDATE(T, name, builtin) \
  __PL_DEVICE T atomic##name(T *__p, T __v) { return __hip_atomic_##builtin(__p, __v, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
#define __PL_ATOMICS(T) \
  __PL_UPDATE(T, Add, fetch_add) \
  __PL_UPDATE(T, Sub, fetch_sub) \
  __PL_UPDATE(T, Exch, exchange)
#define __PL_INTEGER_ATOMICS(T) \
  __PL_ATOMICS(T) \
  __PL_UPDATE(T, Min, fetch_min) \
  __PL_UPDATE(T, Max, fetch_max) \
  __PL_UPDATE(T, And, fetch_and) \
  __PL_UPDATE(T, Or, fetch_or) \
  __PL_UPDATE(T, Xor, fetch_xor) \
  __PL_DEVICE T atomicCAS(T *__p, T __old, T __new) { \
    __hip_atomic_compare_exchange_strong(__p, &__old, __new, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
    return __old; \
  }

__PL_INTEGER_ATOMICS(int)
__PL_INTEGER_ATOMICS(unsigned)
__PL_INTEGER_ATOMICS(unsigned long)
__PL_INTEGER_ATOMICS(unsigned long long)
__PL_ATOMICS(float)
__PL_ATOMICS(double)

__PL_DEVICE unsigned atomicInc(unsigned *__p, unsigned __limit) { return __builtin_amdgcn_atomic_inc32(__p, __limit, __ATOMIC_RELAXED, "agent"); }
__PL_DEVICE unsigned atomicDec(unsigned *__p, unsigned __limit) { return __builtin_amdgcn_atomic_dec32(__p, __limit, __ATOMIC_RELAXED, "agent"); }

// Votes and shuffles. A wave is cut into parts of `__width` lanes, and a lane keeps its own value where the one that it
// asks for is beyond its part.

__PL_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
__PL_DEVICE unsigned long long __ballot(int __vote) { return __builtin_amdgcn_ballot_w64(__vote != 0); }
__PL_DEVICE int __any(int __vote) { return __ballot(__vote) != 0; }
__PL_DEVICE int __all(int __vote) { return __ballot(!__vote) == 0; }

template <class __T> __PL_DEVICE __T __pl_from_lane(__T __v, unsigned __lane) {
  typedef int __words __attribute__((ext_vector_type(sizeof(__T) / 4)));
  __words __bits = __builtin_bit_cast(__words, __v);
  __bits[0] = __builtin_amdgcn_ds_bpermute(__lane * 4, __bits[0]);
  if constexpr (sizeof(__T) == 8) __bits[1] = __builtin_amdgcn_ds_bpermute(__lane * 4, __bits[1]);
  return __builtin_bit_cast(__T, __bits);
}

#define __PL_SHUFFLES(T) \
  __PL_DEVICE T __shfl(T __v, int __source, int __width = warpSize) { \
    return __pl_from_lane(__v, (__lane_id() & -__width) + (__source & (__width - 1))); \
  } \
  __PL_DEVICE T __shfl_up(T __v, unsigned __delta, int __width = warpSize) { \
    unsigned __self = __lane_id(); \
    return __pl_from_lane(__v, (__self & (__width - 1)) < __delta ? __self : __self - __delta); \
  } \
  __PL_DEVICE T __shfl_down(T __v, unsigned __delta, int __width = warpSize) { \
    unsigned __self = __lane_id(); \
    return __pl_from_lane(__v, (__self & (__width - 1)) + __delta < __width ? __self + __delta : __self); \
  } \
  __PL_DEVICE T __shfl_xor(T __v, int __mask, int __width = warpSize) { \
    unsigned __self = __lane_id(); \
    return __pl_from_lane(__v, (__self ^ __mask) < (__self & -__width) + __width ? __self ^ __mask : __self); \
  }

__PL_SHUFFLES(int)
__PL_SHUFFLES(unsigned)
__PL_SHUFFLES(long)
__PL_SHUFFLES(unsigned long)
__PL_SHUFFLES(long long)
__PL_SHUFFLES(unsigned long long)
__PL_SHUFFLES(float)
__PL_SHUFFLES(double)

// Integers and bits.

#define __PL_ORDER(R, A, B) \
  __PL_BOTH R min(A __a, B __b) { return (R)__a < (R)__b ? (R)__a : (R)__b; } \
  __PL_BOTH R max(A __a, B __b) { return (R)__a > (R)__b ? (R)__a : (R)__b; }
#define __PL_ORDERS(T) \
  __PL_ORDER(T, T, T) \
  __PL_ORDER(unsigned T, unsigned T, unsigned T) \
  __PL_ORDER(unsigned T, unsigned T, T) \
  __PL_ORDER(unsigned T, T, unsigned T) \
  __PL_DEVICE T abs(T __x) { return __builtin_elementwise_abs(__x); }

__PL_ORDERS(int)
__PL_ORDERS(long)
__PL_ORDERS(long long)

__PL_DEVICE unsigned __popc(unsigned __x) { return __builtin_popcount(__x); }
__PL_DEVICE unsigned __popcll(unsigned long long __x) { return __builtin_popcountll(__x); }
__PL_DEVICE int __clz(int __x) { return __builtin_clzg((unsigned)__x, 32); }
__PL_DEVICE int __clzll(long long __x) { return __builtin_clzg((unsigned long long)__x, 64); }
__PL_DEVICE unsigned __ffs(int __x) { return __builtin_ffs(__x); }
__PL_DEVICE unsigned __ffsll(long long __x) { return __builtin_ffsll(__x); }
__PL_DEVICE unsigned __brev(unsigned __x) { return __builtin_bitreverse32(__x); }
__PL_DEVICE unsigned long long __brevll(unsigned long long __x) { return __builtin_bitreverse64(__x); }
__PL_DEVICE int __mulhi(int __a, int __b) { return (long long)__a * __b >> 32; }
__PL_DEVICE unsigned __umulhi(unsigned __a, unsigned __b) { return (unsigned long long)__a * __b >> 32; }

#define __PL_CAST(name, From, To) __PL_DEVICE To name(From __x) { return __builtin_bit_cast(To, __x); }

__PL_CAST(__float_as_int, float, int)
__PL_CAST(__float_as_uint, float, unsigned)
__PL_CAST(__int_as_float, int, float)
__PL_CAST(__uint_as_float, unsigned, float)
__PL_CAST(__double_as_longlong, double, long long)
__PL_CAST(__longlong_as_double, long long, double)

template <class __T> __PL_DEVICE __T __ldg(const __T *__p) { return *__p; }

// Mathematics. Each function comes as `namef`, and as `name` for both types. As in <cmath>, integers and mixed
// arguments make it work in double.

template <bool> struct __pl_double_if {};
template <> struct __pl_double_if<true> { typedef double __type; };
#define __PL_DOUBLE_IF(...) __PL_DEVICE typename __pl_double_if<(__VA_ARGS__)>::__type
#define __PL_WIDENS(T) (__is_integral(T) || __is_same(T, double))

#define __PL_UNARY(name, for_float, for_double) \
  __PL_DEVICE float name##f(float __x) { return for_float(__x); } \
  __PL_DEVICE float name(float __x) { return for_float(__x); } \
  __PL_DEVICE double name(double __x) { return for_double(__x); } \
  template <class __A> __PL_DOUBLE_IF(__is_integral(__A)) name(__A __x) { return for_double(__x); }
#define __PL_BINARY(name, for_float, for_double) \
  __PL_DEVICE float name##f(float __x, float __y) { return for_float(__x, __y); } \
  __PL_DEVICE float name(float __x, float __y) { return for_float(__x, __y); } \
  __PL_DEVICE double name(double __x, double __y) { return for_double(__x, __y); } \
  template <class __A, class __B> \
  __PL_DOUBLE_IF(__PL_WIDENS(__A) || __PL_WIDENS(__B)) name(__A __x, __B __y) { return for_double(__x, __y); }
#define __PL_BUILTIN(arity, name) arity(name, __builtin_##name##f, __builtin_##name)

__PL_BUILTIN(__PL_UNARY, sqrt)
__PL_BUILTIN(__PL_UNARY, fabs)
__PL_BUILTIN(__PL_UNARY, floor)
__PL_BUILTIN(__PL_UNARY, ceil)
__PL_BUILTIN(__PL_UNARY, trunc)
__PL_BUILTIN(__PL_UNARY, rint)
__PL_BUILTIN(__PL_UNARY, round)
__PL_BUILTIN(__PL_BINARY, fmin)
__PL_BUILTIN(__PL_BINARY, fmax)
__PL_BUILTIN(__PL_BINARY, copysign)

#define __PL_FLOAT_FUNCTIONS(T) \
  __PL_BOTH T min(T __a, T __b) { return __builtin_elementwise_minnum(__a, __b); } \
  __PL_BOTH T max(T __a, T __b) { return __builtin_elementwise_maxnum(__a, __b); } \
  __PL_DEVICE T abs(T __x) { return __builtin_elementwise_abs(__x); } \
  __PL_DEVICE T fma(T __x, T __y, T __z) { return __builtin_elementwise_fma(__x, __y, __z); }

__PL_FLOAT_FUNCTIONS(float)
__PL_FLOAT_FUNCTIONS(double)

__PL_BOTH double min(float __a, double __b) { return min((double)__a, __b); }
__PL_BOTH double min(double __a, float __b) { return min(__a, (double)__b); }
__PL_BOTH double max(float __a, double __b) { return max((double)__a, __b); }
__PL_BOTH double max(double __a, float __b) { return max(__a, (double)__b); }

template <class __A, class __B, class __C>
__PL_DOUBLE_IF(__PL_WIDENS(__A) || __PL_WIDENS(__B) || __PL_WIDENS(__C)) fma(__A __x, __B __y, __C __z) {
  return __builtin_fma(__x, __y, __z);
}

__PL_DEVICE float fmaf(float __x, float __y, float __z) { return __builtin_fmaf(__x, __y, __z); }
__PL_DEVICE float __expf(float __x) { return __builtin_amdgcn_exp2f(__x * 0x1.715476p+0f); }
__PL_DEVICE float __logf(float __x) { return __builtin_logf(__x); }
__PL_DEVICE float __fdividef(float __x, float __y) { return __x / __y; }

// No instruction is exact enough for these. They call ROCm's device library, as they do in HIP itself.

#define __PL_DECLARE(name, ...) extern "C" __device__ __attribute__((const, nothrow, nodebug)) name(__VA_ARGS__);
#define __PL_LIBRARY_FOR_DOUBLE(name) \
  __PL_DECLARE(double __ocml_##name##_f64, double) \
  __PL_UNARY(name, __builtin_##name##f, __ocml_##name##_f64)
#define __PL_LIBRARY(name) \
  __PL_DECLARE(float __ocml_##name##_f32, float) \
  __PL_DECLARE(double __ocml_##name##_f64, double) \
  __PL_UNARY(name, __ocml_##name##_f32, __ocml_##name##_f64)
#define __PL_BINARY_LIBRARY(name) \
  __PL_DECLARE(float __ocml_##name##_f32, float, float) \
  __PL_DECLARE(double __ocml_##name##_f64, double, double) \
  __PL_BINARY(name, __ocml_##name##_f32, __ocml_##name##_f64)

__PL_LIBRARY_FOR_DOUBLE(exp)
__PL_LIBRARY_FOR_DOUBLE(exp2)
__PL_LIBRARY_FOR_DOUBLE(log)
__PL_LIBRARY_FOR_DOUBLE(log2)
__PL_LIBRARY_FOR_DOUBLE(log10)
__PL_LIBRARY(rsqrt)
__PL_LIBRARY(sin)
__PL_LIBRARY(cos)
__PL_LIBRARY(tan)
__PL_LIBRARY(tanh)
__PL_LIBRARY(erf)
__PL_BINARY_LIBRARY(pow)
__PL_BINARY_LIBRARY(atan2)
__PL_BINARY_LIBRARY(fmod)

__PL_DECLARE(float __ocml_pown_f32, float, int)
__PL_DECLARE(double __ocml_pown_f64, double, int)
__PL_DEVICE float pow(float __x, int __n) { return __ocml_pown_f32(__x, __n); }
__PL_DEVICE double pow(double __x, int __n) { return __ocml_pown_f64(__x, __n); }

extern "C" __device__ int printf(const char *, ...);

// The host's side. None of it is compiled, so it only has to parse.

enum hipError_t { hipSuccess = 0, hipErrorInvalidValue = 1, hipErrorOutOfMemory = 2, hipErrorNotReady = 600 };
enum hipMemcpyKind { hipMemcpyHostToHost, hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault };
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock;
  int major, minor, clockRate, multiProcessorCount, regsPerBlock, warpSize;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
};

#define hipStreamDefault 0
#define hipHostMallocDefault 0
#define HIP_SYMBOL(symbol) symbol
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, blocks, threads, bytes, stream, ...) kernel<<<(blocks), (threads), (bytes), (stream)>>>(__VA_ARGS__)

extern "C" {
// clang turns `<<<>>>` into calls of these.
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
hipError_t hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0);
hipError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t = 0, hipStream_t = 0);

hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();
const char *hipGetErrorName(hipError_t);
const char *hipGetErrorString(hipError_t);

hipError_t hipGetDevice(int *);
hipError_t hipGetDeviceCount(int *);
hipError_t hipGetDeviceProperties(hipDeviceProp_t *, int);
hipError_t hipSetDevice(int);
hipError_t hipDeviceReset();
hipError_t hipDeviceSynchronize();

hipError_t hipFree(void *);
hipError_t hipHostFree(void *);
hipError_t hipMemcpy(void *, const void *, size_t, hipMemcpyKind);
hipError_t hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind, hipStream_t = 0);
hipError_t hipMemset(void *, int, size_t);
hipError_t hipMemsetAsync(void *, int, size_t, hipStream_t = 0);

hipError_t hipStreamCreate(hipStream_t *);
hipError_t hipStreamDestroy(hipStream_t);
hipError_t hipStreamSynchronize(hipStream_t);

hipError_t hipEventCreate(hipEvent_t *);
hipError_t hipEventDestroy(hipEvent_t);
hipError_t hipEventElapsedTime(float *, hipEvent_t, hipEvent_t);
hipError_t hipEventRecord(hipEvent_t, hipStream_t = 0);
hipError_t hipEventSynchronize(hipEvent_t);
}

template <class __T> hipError_t hipMalloc(__T **, size_t);
template <class __T> hipError_t hipMallocManaged(__T **, size_t, unsigned = 1);
template <class __T> hipError_t hipHostMalloc(__T **, size_t, unsigned = 0);
template <class __T> hipError_t hipMemcpyToSymbol(const __T &, const void *, size_t, size_t = 0, hipMemcpyKind = hipMemcpyHostToDevice);
template <class __T> hipError_t hipMemcpyFromSymbol(void *, const __T &, size_t, size_t = 0, hipMemcpyKind = hipMemcpyDeviceToHost);

#endif
