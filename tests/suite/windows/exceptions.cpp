// Throws through destructors and nested handlers, and prints what happens in which order.
extern "C" int printf(const char *, ...);
#define OPAQUE __attribute__((noinline))

volatile int one = 1;

struct Noisy {
    int id;
    Noisy(int id) : id(id) { printf("+%d ", id); }
    Noisy(const Noisy &other) : id(other.id + 100) { printf("copy%d ", id); }
    ~Noisy() { printf("-%d ", id); }
};
struct Base {
    int code;
};
struct Derived : Base {
    double more;
};

// Overwrites every register that a callee must preserve, and then perhaps throws.
OPAQUE void fail(int kind) {
    asm volatile("xorl %%ebx, %%ebx; xorl %%esi, %%esi; xorl %%edi, %%edi; xorl %%r12d, %%r12d; xorl %%r13d, %%r13d;"
                 "xorl %%r14d, %%r14d; xorl %%r15d, %%r15d; xorps %%xmm6, %%xmm6; xorps %%xmm7, %%xmm7;"
                 "xorps %%xmm8, %%xmm8; xorps %%xmm9, %%xmm9; xorps %%xmm15, %%xmm15"
                 ::: "rbx", "rsi", "rdi", "r12", "r13", "r14", "r15", "xmm6", "xmm7", "xmm8", "xmm9", "xmm15");
    switch (kind) {
    case 1: throw 17;
    case 2: throw Derived{{5}, 2.5};
    case 3: throw Noisy(9);
    case 4: throw 1.25;
    }
}

OPAQUE void touch(void *memory, int align) {
    printf("%s ", (unsigned long long)memory % align ? "misaligned" : "aligned");
}

void cleanups(int kind) {
    Noisy a(1);
    fail(kind == 1 ? kind : 0);
    Noisy b(2);
    {
        Noisy c(3);
        fail(kind == 2 ? kind : 0);
    }
    fail(kind);
}

int by_type(int kind) {
    try {
        cleanups(kind);
    } catch (int value) {
        return value;
    } catch (const Base &base) {
        return base.code;
    } catch (Noisy copy) {
        return copy.id;
    } catch (...) {
        return -1;
    }
    return 0;
}

int nested(int kind) {
    int steps = 0;
    try {
        Noisy outer(1);
        try {
            steps += 1;
            fail(kind);
            steps += 10;
            fail(1);
        } catch (Base &base) {
            Noisy inner(2);
            steps += 100;
            base.code++;
            throw;
        } catch (int value) {
            try {
                Noisy inner(3);
                steps += value;
                fail(kind + 3);
            } catch (Noisy &noisy) {
                steps += 1000 * noisy.id;
            }
            steps *= 2;
        }
    } catch (Derived derived) {
        return steps + derived.code * derived.more;
    } catch (double value) {
        return steps + 4 * value;
    } catch (...) {
        return -steps;
    }
    return steps;
}

// The values that reach the handlers differ with the call that throws, and with the round.
int in_a_loop(int kind) {
    int total = 0, last = 0;
    double scale = 1;
    for (int round = 0; round < 6; round++) {
        try {
            try {
                last = round * 3;
                fail((round + kind) % 3);
                last += total;
                scale *= 1.5;
                fail((round * kind) % 5);
                total++;
            } catch (int value) {
                total += value + last;
                if (round == 4)
                    break;
                last = 7;
                fail(kind);
                continue;
            }
        } catch (...) {
            total += last * scale;
        }
        total ^= last;
    }
    return total;
}

int odd_frame(int kind) {
    alignas(64) int aligned[16] = {kind};
    char large[9000];
    char *sized = (char *)__builtin_alloca(5000 * one + kind);
    sized[0] = large[8999] = 3;
    touch(large, 1);
    try {
        Noisy noisy(4);
        touch(aligned, 64);
        fail(kind);
    } catch (Derived derived) {
        touch(aligned, 64);
        printf("%d %d %d %d %d %d ", 1, 2, 3, derived.code, sized[0], aligned[0]);
        aligned[1] = derived.more * 2;
    } catch (...) {
        sized[0]++;
    }
    touch(sized, 16);
    return aligned[0] + aligned[1] + sized[0] + large[8999];
}

// The handler keeps values of its own in the registers that it must preserve.
int busy_handler(int kind) {
    try {
        fail(kind);
    } catch (...) {
        double x = one * 1.5, y = one * 2.5;
        int a = one + 1, b = one + 2;
        for (int round = 0; round < 2 * one; round++) {
            fail(0);
            x += y * a;
            a += b;
        }
        switch (kind) {
        case 1: return x;
        case 2: return y;
        case 3: fail(4); break;
        }
        return a;
    }
    return 0;
}

struct Careful {
    int kind;
    ~Careful() {
        try {
            fail(kind);
        } catch (...) {
            printf("swallowed ");
        }
    }
};

void quiet(int kind) noexcept {
    Noisy noisy(6);
    fail(kind * 0);
}

int in_a_destructor(int kind) {
    Careful careful{kind};
    quiet(kind);
    fail(kind);
    return 1;
}

struct Members {
    Noisy first, rest[2];
    Members(int kind) try : first(1), rest{2, (fail(kind), 3)} {
    } catch (int) {
        printf("constructor ");
    }
};

int in_a_constructor(int kind) {
    return Members(kind).rest[1].id;
}

OPAQUE int attempt(int (*test)(int), int kind) {
    try {
        return test(kind);
    } catch (...) {
        return -99;
    }
}

int main() {
    int (*volatile tests[])(int) = {by_type, nested, in_a_loop, odd_frame, busy_handler, in_a_destructor, in_a_constructor};
    long long a = one, b = 2 * one, c = 3 * one, d = 4 * one;
    double x = one, y = 0.5 * one, z = 0.25 * one;
    for (auto test : tests) {
        for (int kind = 0; kind < 5; kind++) {
            int result = attempt(test, kind);
            a += result, b ^= a, c += b, d -= c;
            x += result, y += x, z -= y;
            printf("= %d\n", result);
        }
    }
    printf("%lld %lld %lld %lld %.2f %.2f %.2f\n", a, b, c, d, x, y, z);
}
