// Each call is alone on its line and names a function of its own, so a relocation says which line an address is from.
#include "helper.h"

int first(int), second(int), in_loop(int), in_branch(int), elsewhere(int), unseen(int), renamed(int);
void from_wrapper(int);

static inline __attribute__((always_inline, nodebug)) void wrapper(int x) {
    from_wrapper(x);
}

int opens_later(int x)
{
    int y = first(x);
    in_header(y);
    wrapper(y); // from_wrapper(
    return second(y) + x;
}

__attribute__((nodebug)) int without_lines(int x) {
    return unseen(x) + 1;
}

__attribute__((section("other"))) int in_a_section(int x) {
    return elsewhere(x) + 1;
}

int with_blocks(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) {
        sum += in_loop(i);
        if (sum > 9)
            sum -= in_branch(sum);
    }
    return sum;
}

void never_runs(void) {
    __builtin_unreachable();
}

#line 700 "odd \"name\" \\ é.c"
int in_an_odd_file(int x) {
    return renamed(x) + 1;
}
