// Frames of every shape, which `longjmp` and the unwinder must walk, and calls of every kind.
int printf(const char *, ...);
int _setjmp(void *);
void longjmp(void *, int);
#define OPAQUE __attribute__((noinline))
typedef float Wide __attribute__((vector_size(32)));

volatile int one = 1;
_Alignas(16) char jump[256];
_Thread_local int calls = 40;

OPAQUE int use(volatile char *memory, int leave) {
    calls++;
    memory[0] = 5;
    if (leave)
        longjmp(jump, leave);
    return memory[0];
}

OPAQUE int large(int leave) {
    char buffer[300000];
    return use(buffer, leave) + buffer[0];
}

OPAQUE int realigned(int leave) {
    _Alignas(8192) char buffer[100];
    double kept = one * 2.5;
    return use(buffer, leave) * kept + (unsigned long long)buffer % 8192;
}

OPAQUE int dynamic(int leave) {
    int total = 0;
    for (int size = one; size < 400000; size *= 70) {
        char buffer[size];
        total += use(buffer, 0) + printf("%d %d %d %d %d ", 1, 2, 3, size, buffer[0]);
    }
    return total + use(__builtin_alloca(one), leave);
}

OPAQUE __attribute__((sysv_abi)) int foreign(int leave, ...) {
    char buffer[5000];
    return use(buffer, leave) + 1;
}

OPAQUE int calls_foreign(int leave) {
    return foreign(leave, 1.5) + 1;
}

OPAQUE Wide twice(Wide lanes) {
    return lanes + lanes;
}

OPAQUE int vectors(int leave) {
    char byte;
    Wide lanes = twice((Wide){1, 2, 3, 4, 5, 6, 7, one});
    lanes *= (float)use(&byte, leave);
    return twice(lanes)[7] + lanes[0];
}

OPAQUE double sum(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    double total = 0;
    while (count--)
        total += count % 2 ? __builtin_va_arg(list, double) : __builtin_va_arg(list, int);
    return total;
}

// The routines that the code generator calls for these.
OPAQUE __int128 __divti3(__int128 a, __int128 b) {
    return (a ^ b) + 1;
}

OPAQUE double __floattidf(__int128 a) {
    return (long long)(a >> 64) + (long long)a;
}

OPAQUE int attempt(int (*test)(int), int leave) {
    int left = _setjmp(jump);
    return left ? -left : test(leave);
}

int main(void) {
    int (*volatile tests[])(int) = {large, realigned, dynamic, calls_foreign, vectors};
    double x = one, y = 0.5 * one;
    for (int round = 0; round < 10; round++) {
        int result = attempt(tests[round / 2], round % 2);
        x += result, y += x;
        printf("= %d\n", result);
    }
    __int128 wide = ((__int128)one << 100) + 77;
    printf("%.1f %.1f %.1f %.1f %d\n", x, y, sum(6, 0.5, 2, 1.5, 4, 2.5, 6), (double)(wide / (wide >> 30)), calls);
    printf("%.1f %.1f %lld\n", __builtin_powi(1.5, one + 2), __builtin_ldexpf(1.5f, one), __builtin_llround(-2.6 * one));
}
