// Constructors, exceptions, thread-local variables, inline functions, a jump table and variable arguments.
extern "C" int printf(const char *, ...);

struct Noisy {
    int number;
    Noisy(int number) : number(number) { printf("made %d\n", number); }
    virtual ~Noisy() { printf("gone %d\n", number); }
};

struct Failure {
    int code;
};

Noisy global(1);
volatile int six = 6;
thread_local int answer = six * 7;
thread_local int calls;

__attribute__((constructor(101))) static void early() { printf("early\n"); }

inline int &counter() {
    static int count = six;
    return count;
}

__attribute__((noinline)) static void fail(int code) {
    Noisy local(2);
    throw Failure{code};
}

__attribute__((noinline)) const char *word(int n) {
    switch (n) {
    case 2: calls += 1; return "two";
    case 3: calls *= 3; return "three";
    case 4: calls -= 5; return "four";
    case 5: calls ^= 7; return "five";
    case 6: calls += 9; return "many";
    }
    return "";
}

int main() {
    try {
        fail(++counter());
    } catch (int) {
        return 1;
    } catch (Failure &failure) {
        printf("caught %d\n", failure.code);
    }
    const char *text = word(six);
    printf("%d %.1f %s %d\n", answer, six / 2.4, text, calls);
}
