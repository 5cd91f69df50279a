// Linked into a program, this starts a timer whose handler overwrites the stack just below the part that is in use.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SCRIBBLED_BYTES = 4096, TICKS_PER_CASE = 150 };

static volatile unsigned ticks;

#ifdef __linux__
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#ifdef __x86_64__
#define FREE_TOP(state) ((state).gregs[REG_RSP] - 128)
#define PLACE(state) ((state).gregs[REG_RIP])
#elif defined __aarch64__
#define FREE_TOP(state) ((state).sp)
#define PLACE(state) ((state).pc)
#else
#define FREE_TOP(state) ((state).arm_sp)
#define PLACE(state) ((state).arm_pc)
#endif

static void ring_after(long microseconds) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, 0);
}

static void ring(int signal, siginfo_t *info, void *context) {
    static uintptr_t last_place;
    static long delay = 10;
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    memset((char *)FREE_TOP(*state) - SCRIBBLED_BYTES, 0x80 | ticks++, SCRIBBLED_BYTES);
    // As fast as lets the program move on between two signals.
    if (PLACE(*state) == last_place) {
        delay += delay < 1000 ? 4 : 0;
    } else {
        delay -= delay > 5;
    }
    last_place = PLACE(*state);
    ring_after(delay);
}

// The handler has a stack of its own, so that the kernel's frame does not lie where it scribbles.
__attribute__((constructor)) static void start(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = ring, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART}, 0);
    ring_after(10);
}

#else
#define SYSTICK ((volatile struct { uint32_t control, reload, current; } *)0xE000E010)

// The delay varies, so that the interrupts do not keep step with a loop.
__attribute__((constructor)) static void restart(void) {
    SYSTICK->reload = 300 + ticks * 37 % 256;
    SYSTICK->current = 0;
    SYSTICK->control = 7;
}

// The processor has pushed its own frame, and this one follows it.
void systick(void) {
    SYSTICK->control = 0;
    char scribbled[SCRIBBLED_BYTES];
    memset(scribbled, 0x80 | ticks++, sizeof scribbled);
    __asm__ volatile("" : : "r"(scribbled) : "memory");
    restart();
}
#endif

// A short function is seldom interrupted, so this runs it until it has been. A result that differs replaces `out`.
void repeat_while_scribbling(void (*run)(void *, void *), void *in, void *out, unsigned size) {
    char *block = calloc(size + 16, 1);
    char *again = block + (-(uintptr_t)block & 15);
    for (unsigned first = ticks; ticks - first < TICKS_PER_CASE;) {
        run(in, again);
        if (memcmp(again, out, size) != 0) {
            memcpy(out, again, size);
            break;
        }
    }
    free(block);
}
