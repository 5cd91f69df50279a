// What few other programs use: long double, variadic functions, atomics, thread-locals, inline assembly, variable
// arrays, over-aligned locals, setjmp, and unusual symbols.

#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

static volatile long double inputs[] = {0.0L, -0.0L, 1.0L / 3, -2.5L, 0x1.fffffffffffffffep62L, 1e-4000L, INFINITY, NAN};

APART long double polynomial(long double x, double y, float z, long n) { return (x * y - z) / (n + x) - -fabsl(x); }

APART long double complex rotate(long double complex z) { return __builtin_complex(-cimagl(z), creall(z)); }

APART static int comparisons(long double a, long double b) {
    return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | !(a > b) << 4 | !(a >= b) << 5 |
           isunordered(a, b) << 6 | islessgreater(a, b) << 7;
}

static void long_doubles(void) {
    long double sum = 0;
    for (int i = 0; i < 8; i++) {
        long double x = inputs[i];
        polynomial(x, 1, 1, 1);
        for (int j = 0; j < 8; j++) printf("%02x ", comparisons(x, inputs[j]));
        printf("%d %d\n", !!signbit(x), fpclassify(x));
        if (i > 5) continue;
        sum += x > 0 ? sqrtl(x) : copysignl(floorl(x), 1);
        printf("%La %La %a %a ", polynomial(x, 1.5, 0.25f, i + 1), sum, (double)x, (float)x);
        printf("%ld %lu %d\n", (long)x, (unsigned long)(fabsl(x) * 2), i == 4 ? 0 : (signed char)x);
    }
    volatile uint64_t large = 0xfedcba9876543211;
    printf("%La %La %La ", (long double)large, (long double)(uint32_t)large, (long double)(short)large);
    printf("%La %La\n", (long double)((__int128)large << 40), (long double)(__float128)inputs[2]);
    long double complex z = rotate(__builtin_complex(inputs[2], inputs[3]));
    printf("%La %La\n", creall(z), cimagl(z));
}

APART static double total(const char *kinds, double start, ...) {
    va_list list, again;
    va_start(list, start);
    va_copy(again, list);
    for (; *kinds; kinds++) {
        start = 2 * start + (*kinds == 'i' ? va_arg(list, int) : *kinds == 'd' ? va_arg(list, double) : va_arg(list, long double));
    }
    start += va_arg(again, int);
    va_end(again);
    va_end(list);
    return start;
}

static struct { unsigned char byte; short half; unsigned word; long wide; float real; __int128 huge; } shared;
static __thread long own = 5;
__thread int general __attribute__((tls_model("global-dynamic")));
__thread int initial __attribute__((tls_model("initial-exec"))) = 3;

static void *work(void *number) {
    for (int i = 0; i < 20000; i++) {
        __atomic_fetch_add(&shared.byte, 3, __ATOMIC_RELAXED);
        own += __atomic_fetch_sub(&shared.half, 1, __ATOMIC_SEQ_CST) & 0;
        own += __atomic_fetch_xor(&shared.word, i * (long)number, __ATOMIC_ACQ_REL) & 0;
        __atomic_fetch_max(&shared.wide, i * (long)number, __ATOMIC_RELAXED);
        __atomic_fetch_add(&shared.real, 1.0f, __ATOMIC_RELAXED);
        __atomic_fetch_add(&shared.huge, (__int128)1 << 60, __ATOMIC_SEQ_CST);
        general += initial++;
    }
    return (void *)(own + general + (long)number);
}

static void threads(void) {
    pthread_t others[3];
    for (long i = 0; i < 3; i++) pthread_create(&others[i], 0, work, (void *)(i + 1));
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(others[i], &result);
        printf("%ld ", (long)result);
    }
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    long expected = 1;
    int failed = !__atomic_compare_exchange_n(&shared.wide, &expected, 2, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    printf("%d %ld %d %d ", failed, expected, __atomic_exchange_n(&shared.byte, 1, __ATOMIC_SEQ_CST), shared.half);
    printf("%u %g %ld %d\n", shared.word, shared.real, (long)(__atomic_load_n(&shared.huge, __ATOMIC_ACQUIRE) >> 60), initial);
}

APART static void assembly(uint64_t a, uint32_t b, double c) {
    uint64_t low, high, sum;
    uint32_t in_memory = b;
    _Bool carry;
    asm("mulq %3" : "=a"(low), "=d"(high) : "0"(a), "rm"(a) : "cc");
    asm("movq %1, %0\n\taddq %2, %0" : "=&r"(sum) : "r"(a), "r"(high) : "rbx", "r12");
    asm("addl %2, %0" : "+m"(in_memory), "=@ccc"(carry) : "i"(-2));
    asm("roll %%cl, %0; xchgb %h0, %b0" : "+Q"(b) : "c"((char)a));
    asm("addsd %0, %0" : "+x"(c));
    asm volatile("" : "+r,m"(sum) : : "memory");
    asm goto("testl %0, %0; jz %l1" : : "r"(b) : : zero);
    printf("not ");
zero:
    printf("zero %lx %lx %lx %x %d %x %g\n", low, high, sum, in_memory, carry, b, c);
}

static jmp_buf escape;

APART static void leave(char *bytes, int depth) {
    _Alignas(128) char aligned[40];
    char variable[depth * 7 + 1];
    memset(variable, depth, sizeof variable);
    snprintf(aligned, sizeof aligned, "%d %d %d %d %d %d", (int)((uintptr_t)aligned % 128), *bytes, depth, 1, 2, variable[depth]);
    puts(aligned);
    if (depth == 3) longjmp(escape, depth);
    leave(variable, depth + 1);
}

int forty_two(void) { return 42; }
int also_forty_two(void) __attribute__((alias("forty_two")));
static void *choose(void) { return forty_two; }
int chosen(void) __attribute__((ifunc("choose")));
extern int absent(void) __attribute__((weak));
__attribute__((section("numbers"), used)) static int listed = 7;
extern int __start_numbers[];
__attribute__((constructor(200))) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }

int main(int count, char **arguments) {
    long_doubles();
    printf("%a\n", total("iiddlidddddddiiili", 0.5, 1, 2, 3., 4., 5.L, 6, 7., 8., 9., 1., 2., 3., 4., 5, 6, 7, 8.L, 9));
    threads();
    assembly(0xfedcba9876543210, 0x12345678, 1.25);
    assembly(3, 0, -1);
    long kept = strlen(arguments[0]) * 0 + count * 11;
    if (!setjmp(escape)) leave("x", 0);
    printf("%ld %d %d %d %d\n", kept, also_forty_two(), chosen(), absent == 0, __start_numbers[0]);
}
