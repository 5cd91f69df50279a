#include <assert.h>

extern int zeroed, filled, fixed, placed(void);
extern int __start_own_bss[], __start_own_data[], __start_own_rodata[], __start_own_text[];
extern int __start_entries[], __stop_entries[];

static int is_at(void *volatile a, void *volatile b) { return a == b; }

int main(void) {
  assert(is_at(&zeroed, __start_own_bss) && is_at(&filled, __start_own_data) && is_at(&fixed, __start_own_rodata));
  assert(is_at(placed, __start_own_text) && zeroed + filled + fixed + placed() == 11);
  assert(is_at(__start_entries + 1, __stop_entries) && __start_entries[0] == 4);
}
