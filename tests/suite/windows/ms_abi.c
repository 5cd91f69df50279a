// The two sides of calls in Windows' convention. One compiler builds the callees, with `CALLEES`, and another `main`.
int printf(const char *, ...);
#define MS __attribute__((ms_abi))
typedef float Lanes __attribute__((vector_size(16)));
typedef struct { char bytes[3]; } Odd;
typedef struct { float x, y; } Pair;
typedef struct { long long a, b, c; } Triple;

MS double mixed(int a, double b, char c, float d, short e, double f, long long g);
MS int narrow(signed char a, unsigned short b, _Bool c);
MS Triple structures(Odd odd, Pair pair, Triple triple, Triple on_stack);
MS Pair small(Pair pair);
MS __int128 wide(int shift, __int128 a, __int128 b);
MS long double extended(long double a, long double b);
MS Lanes lanes(Lanes a, int b, Lanes c, Lanes d, Lanes e);
MS double variadic(const char *kinds, ...);
MS double overwrites(double (*usual)(double), double x);

#ifdef _WIN32
typedef struct { Lanes a, b; } Two;
typedef struct { double a, b, c, d; } Four;
Four __vectorcall in_vectors(int a, Two b, float c, Lanes d, int e, double f, Lanes g, Two h, float i, int j);
#endif

#ifdef CALLEES
#ifdef _WIN32
Four __vectorcall in_vectors(int a, Two b, float c, Lanes d, int e, double f, Lanes g, Two h, float i, int j) {
    return (Four){a + b.a[1] * b.b[2], c * d[3] + e, f * g[0] - h.b[1], i * j};
}
#endif

MS double mixed(int a, double b, char c, float d, short e, double f, long long g) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
}

MS int narrow(signed char a, unsigned short b, _Bool c) {
    return a + b + c;
}

MS Triple structures(Odd odd, Pair pair, Triple triple, Triple on_stack) {
    // The copy is the callee's own.
    *(volatile long long *)&triple.a += odd.bytes[2];
    return (Triple){triple.a, pair.y + triple.c, on_stack.b};
}

MS Pair small(Pair pair) {
    return (Pair){pair.y, pair.x};
}

MS __int128 wide(int shift, __int128 a, __int128 b) {
    return (a << shift) - b;
}

MS long double extended(long double a, long double b) {
    return a / b;
}

MS Lanes lanes(Lanes a, int b, Lanes c, Lanes d, Lanes e) {
    return a * (float)b + c * d - e;
}

MS double variadic(const char *kinds, ...) {
    __builtin_ms_va_list list, again;
    __builtin_ms_va_start(list, kinds);
    __builtin_ms_va_copy(again, list);
    double total = __builtin_va_arg(again, double);
    for (; *kinds; kinds++) {
        total *= 2;
        if (*kinds == 't')
            total += __builtin_va_arg(list, Triple).c;
        else
            total += *kinds == 'd' ? __builtin_va_arg(list, double) : __builtin_va_arg(list, int);
    }
    return total;
}

MS double overwrites(double (*usual)(double), double x) {
    return usual(x) + x;
}
#else
volatile int one = 1;

static double destroy(double x) {
    __asm__ volatile("xorl %%esi, %%esi; xorl %%edi, %%edi; xorps %%xmm6, %%xmm6; xorps %%xmm7, %%xmm7;"
                     "xorps %%xmm14, %%xmm14; xorps %%xmm15, %%xmm15"
                     ::: "rsi", "rdi", "xmm6", "xmm7", "xmm14", "xmm15");
    return 3 * x;
}

int main(void) {
    printf("%.2f %d\n", mixed(1, 2.5, 3, 4.5f, -5, 6.5, 7), narrow(one * 0x7ff, one * -2, one));
    Triple triple = {10, 20, 30}, result = structures((Odd){{1, 2, 3}}, (Pair){4, 5}, triple, triple);
    printf("%lld %lld %lld %lld %.1f\n", triple.a, result.a, result.b, result.c, small((Pair){1, 2}).x);
    __int128 difference = wide(70, 5, 9);
    printf("%llx %llx %.4f\n", (long long)(difference >> 64), (long long)difference, (double)extended(1, 8));
    Lanes a = {1, 2, 3, 4};
    printf("%.1f %.1f\n", lanes(a, 3, a + 1, a + 2, a + 3)[3], variadic("didtdi", 0.5, 1, 1.5, triple, 2.5, 3));
#ifdef _WIN32
    Four four = in_vectors(1, (Two){a, a + 5}, 2.5f, a * 2, 3, 4.5, a * 7, (Two){a * 3, a * 4}, 5.5f, 6);
    printf("%.1f %.1f %.1f %.1f\n", four.a, four.b, four.c, four.d);
#endif
    double x = one, y = one * 2.5, z = one * 3.5;
    for (int round = 0; round < 3 * one; round++)
        x += overwrites(destroy, y) * z, y += x, z -= round;
    printf("%.1f %.1f %.1f\n", x, y, z);
}
#endif
