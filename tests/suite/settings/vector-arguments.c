#include <assert.h>

typedef int four __attribute__((vector_size(16)));
typedef int eight __attribute__((vector_size(32)));
typedef float floats __attribute__((vector_size(32)));

four plain(four);
eight with_avx(eight, floats), on_haswell(eight, eight);

eight reversed(eight a) { return __builtin_shuffle(a, (eight){7, 6, 5, 4, 3, 2, 1, 0}); }

int main(void) {
  eight a = {1, 2, 3, 4, 5, 6, 7, 8};
  eight sum = with_avx(a, (floats){10, 20, 30, 40, 50, 60, 70, 80}), square = on_haswell(a, a);
  for (int i = 0; i < 8; i++) assert(sum[i] == 11 * (8 - i) && square[i] == (i + 1) * (i + 1));
  assert(plain((four){1, 2, 3, 4})[3] == 8);
}
