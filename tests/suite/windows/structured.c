// `__try` with filters and `__finally`, for faults and for raised exceptions.
int printf(const char *, ...);
__declspec(dllimport) void RaiseException(unsigned, unsigned, unsigned, const void *);
unsigned long _exception_code(void);
int _abnormal_termination(void);
#define OPAQUE __attribute__((noinline))

int *volatile nowhere;

static void fault(int kind) {
    if (kind == 1)
        *nowhere = 1;
}

OPAQUE void fail(int kind) {
    fault(kind);
    if (kind > 1)
        RaiseException(0xe0000000 + kind, 0, 0, 0);
}

OPAQUE void touch(int *value) {
    ++*value;
}

int plain(int kind) {
    __try {
        fault(kind);
    } __except (1) {
        return _exception_code();
    }
    return 0;
}

int nested(int kind) {
    int steps = 0;
    double kept = kind * 1.5;
    __try {
        __try {
            __try {
                touch(&steps);
                fail(kind);
                steps += 10;
            } __finally {
                printf("finally %d %d ", steps, _abnormal_termination());
                steps += 100;
            }
            fail(3);
        } __except (printf("filter %d ", steps), _exception_code() == 0xe0000002 + steps / 100) {
            steps += 1000;
            fail(kind * 2);
        }
    } __except (kind != 3) {
        printf("%lx ", _exception_code());
    }
    return steps + kept;
}

// LLVM's filters look for the locals of a realigned frame in the wrong place.
#ifdef LLVM
#define ALIGNMENT 16
#else
#define ALIGNMENT 64
#endif

int odd_frame(int kind) {
    _Alignas(ALIGNMENT) int aligned[16] = {kind};
    int *sized = __builtin_alloca(4 * kind + 8000);
    sized[0] = 7;
    __try {
        __try {
            touch(aligned);
            fail(kind);
        } __finally {
            aligned[1] = aligned[0] + sized[0];
        }
    } __except (aligned[0] + sized[0] > 9) {
        aligned[1] *= 2;
    }
    return aligned[1];
}

int in_a_loop(int kind) {
    int total = 0;
    for (int round = 0; round < 4; round++) {
        __try {
            fail((round + kind) % 3);
            total += round;
            if (round == 2)
                __leave;
            fail(round);
        } __except (1) {
            total = total * 3 + (_exception_code() & 7);
        }
    }
    return total;
}

int main(void) {
    int (*volatile tests[])(int) = {plain, nested, odd_frame, in_a_loop};
    for (int test = 0; test < 4; test++) {
        for (int kind = 0; kind < 4; kind++) {
            __try {
                printf("= %d\n", tests[test](kind));
            } __except (1) {
                printf("escaped\n");
            }
        }
    }
}
