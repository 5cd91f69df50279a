#include <stdint.h>

// Each array has room for 8 * n elements of any type.
struct Kernel {
    const char *name;
    int64_t (*run)(void *out, void *a, void *b, int n);
    // The size of the inputs' elements if they are floats, and else 0.
    long float_bytes;
} __attribute__((aligned(32)));

// Starts a function, and lists it for the driver. `Out` is the type of a pointer.
#define KERNEL(name, Out, In)                                                                             \
    __attribute__((noinline)) int64_t name(Out out, const In *a, const In *b, int n);                     \
    static int64_t run_##name(void *out, void *a, void *b, int n) { return name(out, a, b, n); }          \
    __attribute__((section("kernels"))) struct Kernel kernel_##name = {#name, run_##name,                 \
                                                                       (In)0.5 != 0 ? sizeof(In) : 0};    \
    int64_t name(Out out, const In *a, const In *b, int n)
