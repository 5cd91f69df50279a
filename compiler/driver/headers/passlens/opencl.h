/* OpenCL's work-item functions and its commonest built-ins, for AMDGPU without the device libraries.
 *
 * clang declares a built-in only while nothing else has its name, so a name that is defined here is defined for all of
 * its types. Any other built-in stays a call. */
#pragma once
#pragma clang system_header

#if defined(__AMDGCN__) && defined(_OPENCL_BASE_H_) && !defined(_OPENCL_H_) && \
    (__OPENCL_C_VERSION__ >= 120 || defined(__OPENCL_CPP_VERSION__))

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define __PL_INLINE static inline __attribute__((overloadable, always_inline, nodebug))

/* Work items. The runtime puts these after a kernel's own arguments, from version 5 of the code object on. */

typedef struct {
  uint __whole_groups[3];
  ushort __group_size[3];
  ushort __remainder[3];
  ulong __reserved[2];
  ulong __global_offset[3];
  ushort __dimensions;
} __pl_launch;

#define __PL_LAUNCH ((__constant const __pl_launch *)__builtin_amdgcn_implicitarg_ptr())
#define __PL_ID(builtin, d) (d == 0 ? builtin##_x() : d == 1 ? builtin##_y() : d == 2 ? builtin##_z() : 0)

__PL_INLINE uint get_work_dim(void) { return __PL_LAUNCH->__dimensions; }
__PL_INLINE size_t get_local_id(uint __d) { return __PL_ID(__builtin_amdgcn_workitem_id, __d); }
__PL_INLINE size_t get_group_id(uint __d) { return __PL_ID(__builtin_amdgcn_workgroup_id, __d); }
__PL_INLINE size_t get_global_offset(uint __d) { return __d < 3 ? __PL_LAUNCH->__global_offset[__d] : 0; }
__PL_INLINE size_t get_enqueued_local_size(uint __d) { return __d < 3 ? __PL_LAUNCH->__group_size[__d] : 1; }

__PL_INLINE size_t get_global_id(uint __d) {
  /* The size of a grid has 32 bits. */
  uint __in_grid = (uint)get_group_id(__d) * (uint)get_enqueued_local_size(__d) + (uint)get_local_id(__d);
  return get_global_offset(__d) + __in_grid;
}

/* Since OpenCL 2.0 the last group may be smaller than the others. */
#if __OPENCL_C_VERSION__ == 120
#define __PL_REMAINDER(d) 0u
__PL_INLINE size_t get_local_size(uint __d) { return get_enqueued_local_size(__d); }
#else
#define __PL_REMAINDER(d) __PL_LAUNCH->__remainder[d]
__PL_INLINE size_t get_local_size(uint __d) {
  if (__d >= 3) return 1;
  return (uint)get_group_id(__d) < __PL_LAUNCH->__whole_groups[__d] ? __PL_LAUNCH->__group_size[__d] : __PL_REMAINDER(__d);
}
#endif

__PL_INLINE size_t get_num_groups(uint __d) {
  return __d < 3 ? __PL_LAUNCH->__whole_groups[__d] + (__PL_REMAINDER(__d) != 0) : 1;
}

__PL_INLINE size_t get_global_size(uint __d) {
  return __d < 3 ? __PL_LAUNCH->__whole_groups[__d] * __PL_LAUNCH->__group_size[__d] + __PL_REMAINDER(__d) : 1;
}

/* Barriers and fences. Any flag orders all of memory, which is allowed, and no flag orders nothing. */

#define __PL_FENCE(flags, order) if (flags) __builtin_amdgcn_fence(order, "workgroup")

__PL_INLINE void mem_fence(cl_mem_fence_flags __flags) { __PL_FENCE(__flags, __ATOMIC_ACQ_REL); }
__PL_INLINE void read_mem_fence(cl_mem_fence_flags __flags) { __PL_FENCE(__flags, __ATOMIC_ACQUIRE); }
__PL_INLINE void write_mem_fence(cl_mem_fence_flags __flags) { __PL_FENCE(__flags, __ATOMIC_RELEASE); }

__PL_INLINE void barrier(cl_mem_fence_flags __flags) {
  __PL_FENCE(__flags, __ATOMIC_RELEASE);
  __builtin_amdgcn_s_barrier();
  __PL_FENCE(__flags, __ATOMIC_ACQUIRE);
}

/* Arithmetic. Where a vector's function also takes a scalar, the language widens the scalar. */

#define __PL_WIDTHS(define, T) define(T) define(T##2) define(T##3) define(T##4) define(T##8) define(T##16)
#define __PL_FLOATS(apply, define) apply(define, half) apply(define, float) apply(define, double)
#define __PL_INTEGERS(apply, define) \
  apply(define, char) apply(define, uchar) apply(define, short) apply(define, ushort) \
  apply(define, int) apply(define, uint) apply(define, long) apply(define, ulong)

#define __PL_UNARY(T, name, builtin) __PL_INLINE T name(T __x) { return __builtin_elementwise_##builtin(__x); }
#define __PL_BINARY(T, name, builtin) \
  __PL_INLINE T name(T __x, T __y) { return __builtin_elementwise_##builtin(__x, __y); }
#define __PL_CLAMP(T) __PL_INLINE T clamp(T __x, T __low, T __high) { return min(max(__x, __low), __high); }

#define __PL_FLOAT_FUNCTIONS(T) \
  __PL_UNARY(T, sqrt, sqrt) \
  __PL_UNARY(T, fabs, abs) \
  __PL_UNARY(T, floor, floor) \
  __PL_UNARY(T, ceil, ceil) \
  __PL_UNARY(T, trunc, trunc) \
  __PL_UNARY(T, rint, roundeven) \
  __PL_BINARY(T, copysign, copysign) \
  __PL_BINARY(T, fmin, minnum) \
  __PL_BINARY(T, fmax, maxnum) \
  __PL_BINARY(T, min, minnum) \
  __PL_BINARY(T, max, maxnum) \
  __PL_CLAMP(T) \
  __PL_INLINE T fma(T __x, T __y, T __z) { return __builtin_elementwise_fma(__x, __y, __z); } \
  __PL_INLINE T mad(T __x, T __y, T __z) { return __x * __y + __z; } \
  __PL_INLINE T mix(T __x, T __y, T __a) { return __x + (__y - __x) * __a; }

#define __PL_INTEGER_FUNCTIONS(T) __PL_BINARY(T, min, min) __PL_BINARY(T, max, max) __PL_CLAMP(T) __PL_UNARY(T, popcount, popcount)

__PL_FLOATS(__PL_WIDTHS, __PL_FLOAT_FUNCTIONS)
__PL_INTEGERS(__PL_WIDTHS, __PL_INTEGER_FUNCTIONS)

#define __PL_DOT(T) \
  __PL_INLINE T dot(T __a, T __b) { return __a * __b; } \
  __PL_INLINE T dot(T##2 __a, T##2 __b) { return mad(__a.y, __b.y, __a.x * __b.x); } \
  __PL_INLINE T dot(T##3 __a, T##3 __b) { return mad(__a.z, __b.z, dot(__a.xy, __b.xy)); } \
  __PL_INLINE T dot(T##4 __a, T##4 __b) { return mad(__a.w, __b.w, dot(__a.xyz, __b.xyz)); }

__PL_DOT(half)
__PL_DOT(float)
__PL_DOT(double)

/* Vector loads and stores, which need only the alignment of an element. */

#define __PL_LOAD(T, n, space) \
  __PL_INLINE T##n vload##n(size_t __i, const space T *__p) { return *(const space __pl_loose_##T##n *)(__p + __i * n); }
#define __PL_STORE(T, n, space) \
  __PL_INLINE void vstore##n(T##n __v, size_t __i, space T *__p) { *(space __pl_loose_##T##n *)(__p + __i * n) = __v; }

/* A vector of three takes the room of four, so its elements move one by one. */
#define __PL_LOAD3(T, n, space) \
  __PL_INLINE T##3 vload3(size_t __i, const space T *__p) { return (T##3)(__p[__i * 3], __p[__i * 3 + 1], __p[__i * 3 + 2]); }
#define __PL_STORE3(T, n, space) \
  __PL_INLINE void vstore3(T##3 __v, size_t __i, space T *__p) { \
    __p[__i * 3] = __v.x; \
    __p[__i * 3 + 1] = __v.y; \
    __p[__i * 3 + 2] = __v.z; \
  }

#ifdef __opencl_c_generic_address_space
#define __PL_WRITABLE(define, T, n) define(T, n, __generic)
#else
#define __PL_WRITABLE(define, T, n) define(T, n, __global) define(T, n, __local) define(T, n, __private)
#endif

#define __PL_MOVES(load, store, T, n) load(T, n, __constant) __PL_WRITABLE(load, T, n) __PL_WRITABLE(store, T, n)
#define __PL_WHOLE_MOVES(T, n) \
  typedef T##n __pl_loose_##T##n __attribute__((aligned(sizeof(T)))); \
  __PL_MOVES(__PL_LOAD, __PL_STORE, T, n)
#define __PL_ALL_MOVES(define, T) \
  define(T, 2) define(T, 4) define(T, 8) define(T, 16) __PL_MOVES(__PL_LOAD3, __PL_STORE3, T, 3)

__PL_FLOATS(__PL_ALL_MOVES, __PL_WHOLE_MOVES)
__PL_INTEGERS(__PL_ALL_MOVES, __PL_WHOLE_MOVES)

/* OpenCL 1.1's atomics, which order nothing else. */

#define __PL_UPDATE(T, space, name, builtin) \
  __PL_INLINE T atomic_##name(volatile space T *__p, T __v) { \
    return __scoped_atomic_##builtin(__p, __v, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
  }

#define __PL_ATOMICS(T, space) \
  __PL_UPDATE(T, space, add, fetch_add) \
  __PL_UPDATE(T, space, sub, fetch_sub) \
  __PL_UPDATE(T, space, min, fetch_min) \
  __PL_UPDATE(T, space, max, fetch_max) \
  __PL_UPDATE(T, space, and, fetch_and) \
  __PL_UPDATE(T, space, or, fetch_or) \
  __PL_UPDATE(T, space, xor, fetch_xor) \
  __PL_UPDATE(T, space, xchg, exchange_n) \
  __PL_INLINE T atomic_inc(volatile space T *__p) { return atomic_add(__p, (T)1); } \
  __PL_INLINE T atomic_dec(volatile space T *__p) { return atomic_sub(__p, (T)1); } \
  __PL_INLINE T atomic_cmpxchg(volatile space T *__p, T __old, T __new) { \
    __scoped_atomic_compare_exchange_n(__p, &__old, __new, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); \
    return __old; \
  }

#define __PL_ATOMICS_IN(space) \
  __PL_ATOMICS(int, space) \
  __PL_ATOMICS(uint, space) \
  __PL_INLINE float atomic_xchg(volatile space float *__p, float __v) { \
    return as_float(atomic_xchg((volatile space uint *)__p, as_uint(__v))); \
  }

__PL_ATOMICS_IN(__global)
__PL_ATOMICS_IN(__local)

#pragma OPENCL EXTENSION cl_khr_fp16 : disable

#endif
