// Prints each kernel's name, a checksum of what it computes, and its best time for one call, in nanoseconds.
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "kernel.h"

// The length leaves a remainder, and the arrays do not share their offsets in a page.
enum { LENGTH = 2003, BYTES = 8 * 8 * 2048 + 320, RUNS = 5, CALLS = 1000 };

extern struct Kernel __start_kernels[], __stop_kernels[];
static unsigned char arrays[3][BYTES] __attribute__((aligned(4096)));

// Floats are small whole numbers, so their sums are the same in any order.
static void fill(unsigned char *array, long float_bytes, uint64_t state) {
    for (int i = 0; i < BYTES; i += float_bytes ? float_bytes : 1) {
        state = state * 6364136223846793005 + 1442695040888963407;
        double whole = (int)(state >> 59) - 16;
        float single = whole;
        if (float_bytes) memcpy(array + i, float_bytes == 4 ? (void *)&single : (void *)&whole, float_bytes);
        else array[i] = state >> 56;
    }
}

static double nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void) {
    for (struct Kernel *kernel = __start_kernels; kernel < __stop_kernels; kernel++) {
        for (int i = 0; i < 3; i++) fill(arrays[i], kernel->float_bytes, i);
        uint64_t checksum = kernel->run(arrays[0], arrays[1], arrays[2], LENGTH);
        for (int i = 0; i < BYTES; i++) checksum = checksum * 1000003 + arrays[0][i];
        double best = 1e18;
        for (int run = 0; run < RUNS; run++) {
            double start = nanoseconds();
            for (int call = 0; call < CALLS; call++) kernel->run(arrays[0], arrays[1], arrays[2], LENGTH);
            double time = (nanoseconds() - start) / CALLS;
            if (time < best) best = time;
        }
        printf("%s %llx %f\n", kernel->name, (unsigned long long)checksum, best);
    }
}
